//! From a captured frame to its TCP header.
//!
//! A snap length cuts most frames short, and offloading leaves lengths and
//! checksums unfinished, so the parsers for live packets would refuse them.

use std::net::{IpAddr, SocketAddr};

use crate::Micros;

const NULL: u32 = 0;
const ETHERNET: u32 = 1;
const LOOP: u32 = 108;
const COOKED: u32 = 113;
const COOKED_2: u32 = 276;
/// Raw IP: two numbers of old systems, today's, and one for each version.
const RAW: [u32; 5] = [12, 14, 101, 228, 229];

const IP_TYPES: [u16; 2] = [0x0800, 0x86dd];
const VLAN_TYPES: [u16; 3] = [0x8100, 0x88a8, 0x9100];
const TCP: u8 = 6;
/// Linux's largest offloaded packet has 512 KiB.
const MAX_PACKET: usize = 1 << 20;

pub(crate) const FIN: u8 = 0x01;
pub(crate) const SYN: u8 = 0x02;
pub(crate) const RST: u8 = 0x04;
pub(crate) const ACK: u8 = 0x10;

pub(crate) struct Frame<'a> {
    pub(crate) at: Micros,
    pub(crate) link: u32,
    pub(crate) interface: u32,
    /// Its length before the snap length cut it.
    pub(crate) len: u32,
    pub(crate) bytes: &'a [u8],
}

/// Why a packet gives no segment.
pub(crate) enum Skip {
    Other,
    Malformed,
    Fragment,
    Untimed,
    Link(u32),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Segment {
    pub(crate) at: Micros,
    /// Differs between the interfaces, ways and VLANs on which a packet may be captured.
    pub(crate) vantage: u64,
    pub(crate) src: SocketAddr,
    pub(crate) dst: SocketAddr,
    /// Zero if it has none.
    pub(crate) ip_id: u16,
    pub(crate) seq: u32,
    pub(crate) ack: u32,
    pub(crate) flags: u8,
    pub(crate) window: u16,
    /// The bytes of payload.
    pub(crate) len: u32,
    pub(crate) options: Options,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Options {
    pub(crate) len: u8,
    pub(crate) mss: Option<u16>,
    pub(crate) sack_permitted: bool,
    /// The value and the echo.
    pub(crate) timestamps: Option<(u32, u32)>,
    blocks: [(u32, u32); 4],
    block_count: u8,
}

impl Segment {
    /// Whether any of these flags is set.
    pub(crate) fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// The sequence number of the first byte of payload.
    pub(crate) fn data_seq(&self) -> u32 {
        self.seq.wrapping_add(self.has(SYN).into())
    }

    pub(crate) fn stamp(&self) -> Option<u32> {
        self.options.timestamps.map(|(value, _)| value)
    }

    pub(crate) fn sack_blocks(&self) -> &[(u32, u32)] {
        &self.options.blocks[..self.options.block_count.into()]
    }
}

/// How far `later` is ahead of `earlier`, in a space that wraps.
pub(crate) fn ahead(later: u32, earlier: u32) -> i64 {
    later.wrapping_sub(earlier).cast_signed().into()
}

pub(crate) fn knows(link: u32) -> bool {
    [NULL, ETHERNET, LOOP, COOKED, COOKED_2].contains(&link) || RAW.contains(&link)
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N], Skip> {
    let field = bytes.get(at..).and_then(<[u8]>::first_chunk);
    field.copied().ok_or(Skip::Malformed)
}

fn be16(bytes: &[u8], at: usize) -> Result<u16, Skip> {
    field(bytes, at).map(u16::from_be_bytes)
}

fn be32(bytes: &[u8], at: usize) -> Result<u32, Skip> {
    field(bytes, at).map(u32::from_be_bytes)
}

pub(crate) fn decode(frame: &Frame<'_>) -> Result<Segment, Skip> {
    let (offset, vantage) = find_ip(frame)?;
    let packet = frame.bytes.get(offset..).ok_or(Skip::Malformed)?;
    let ip = match field::<1>(packet, 0)?[0] >> 4 {
        4 => ipv4(packet)?,
        6 => ipv6(packet)?,
        _ => return Err(Skip::Other),
    };
    // An offloaded packet may leave its length at zero, and must if it is over 64 KiB.
    let whole = (frame.len as usize).saturating_sub(offset);
    let total = ip.total.unwrap_or(whole);

    let tcp = packet.get(ip.header..).ok_or(Skip::Malformed)?;
    let [words, flags] = field(tcp, 12)?;
    let header = usize::from(words >> 4) * 4;
    let len = total.checked_sub(ip.header + header);
    let len = len.filter(|&len| header >= 20 && len <= MAX_PACKET);
    let len = len.ok_or(Skip::Malformed)?;
    let captured_options = tcp.get(20..header.min(tcp.len())).unwrap_or_default();
    Ok(Segment {
        at: frame.at,
        vantage,
        src: SocketAddr::new(ip.src, be16(tcp, 0)?),
        dst: SocketAddr::new(ip.dst, be16(tcp, 2)?),
        ip_id: ip.id,
        seq: be32(tcp, 4)?,
        ack: be32(tcp, 8)?,
        flags,
        window: be16(tcp, 14)?,
        len: len as u32,
        options: options(captured_options, header - 20),
    })
}

/// Where the IP header begins, and the frame's vantage.
fn find_ip(frame: &Frame<'_>) -> Result<(usize, u64), Skip> {
    let bytes = frame.bytes;
    let (mut kind, mut offset, place) = match frame.link {
        ETHERNET => (be16(bytes, 12)?, 14, 0),
        COOKED => (be16(bytes, 14)?, 16, be16(bytes, 0)?.into()),
        COOKED_2 => {
            let [way] = field(bytes, 10)?;
            (be16(bytes, 0)?, 20, be32(bytes, 4)? << 8 | u32::from(way))
        }
        // The address family's number differs between systems; the IP version says the same.
        NULL | LOOP => (IP_TYPES[0], 4, 0),
        link if RAW.contains(&link) => (IP_TYPES[0], 0, 0),
        link => return Err(Skip::Link(link)),
    };
    let mut vantage = u64::from(frame.interface) << 32 | u64::from(place);
    while VLAN_TYPES.contains(&kind) {
        vantage = vantage.rotate_left(12) ^ u64::from(be16(bytes, offset)? & 0xfff);
        kind = be16(bytes, offset + 2)?;
        offset += 4;
    }
    let is_ip = IP_TYPES.contains(&kind);
    is_ip.then_some((offset, vantage)).ok_or(Skip::Other)
}

struct Ip {
    src: IpAddr,
    dst: IpAddr,
    id: u16,
    header: usize,
    total: Option<usize>,
}

fn ipv4(packet: &[u8]) -> Result<Ip, Skip> {
    let fixed: [u8; 20] = field(packet, 0)?;
    let (header, total) = (usize::from(fixed[0] & 0xf) * 4, be16(packet, 2)?);
    match fixed[9] {
        TCP if be16(packet, 6)? & 0x3fff != 0 => Err(Skip::Fragment),
        TCP if header < fixed.len() => Err(Skip::Malformed),
        TCP => Ok(Ip {
            src: field::<4>(packet, 12)?.into(),
            dst: field::<4>(packet, 16)?.into(),
            id: be16(packet, 4)?,
            header,
            total: (total > 0).then_some(total.into()),
        }),
        _ => Err(Skip::Other),
    }
}

fn ipv6(packet: &[u8]) -> Result<Ip, Skip> {
    const HOP_BY_HOP: u8 = 0;
    const ROUTING: u8 = 43;
    const FRAGMENT: u8 = 44;
    const DESTINATION: u8 = 60;
    let (payload, [mut next]) = (be16(packet, 4)?, field(packet, 6)?);
    let mut header = 40;
    while next != TCP {
        if ![HOP_BY_HOP, ROUTING, FRAGMENT, DESTINATION].contains(&next) {
            return Err(Skip::Other);
        }
        let [following, words] = field(packet, header)?;
        match (next, following) {
            (FRAGMENT, TCP) => return Err(Skip::Fragment),
            (FRAGMENT, _) => return Err(Skip::Other),
            _ => (next, header) = (following, header + 8 + 8 * usize::from(words)),
        }
    }
    Ok(Ip {
        src: field::<16>(packet, 8)?.into(),
        dst: field::<16>(packet, 24)?.into(),
        id: 0,
        header,
        total: (payload > 0).then_some(40 + usize::from(payload)),
    })
}

/// Reads as much as was captured of options that were `len` bytes long.
fn options(mut bytes: &[u8], len: usize) -> Options {
    let mut options = Options {
        len: len as u8,
        ..Options::default()
    };
    let pair = |bytes: &[u8]| Some((be32(bytes, 0).ok()?, be32(bytes, 4).ok()?));
    loop {
        let (kind, size) = match *bytes {
            [1, ..] => (1, 1),
            [kind @ 2..=u8::MAX, size @ 2..=u8::MAX, ..] => (kind, usize::from(size)),
            _ => return options,
        };
        let (option, rest) = bytes.split_at(size.min(bytes.len()));
        let value = option.get(2..).unwrap_or_default();
        match kind {
            2 => options.mss = be16(value, 0).ok(),
            4 => options.sack_permitted = true,
            5 => {
                let blocks = value.chunks(8).map_while(pair);
                for (count, (slot, block)) in (1..).zip(options.blocks.iter_mut().zip(blocks)) {
                    (*slot, options.block_count) = (block, count);
                }
            }
            8 => options.timestamps = pair(value),
            _ => {}
        }
        bytes = rest;
    }
}
