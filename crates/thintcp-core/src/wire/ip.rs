//! IPv4 and IPv6 headers, with CETEN's forward field.

use core::net::IpAddr;

use smoltcp::wire::{Ipv4Packet, Ipv6Packet};

pub(crate) use super::fragment::{allow_fragmenting, fragment};
use super::{Survival, be_u16, be_u32, checksum, options};
use crate::DropReason;

pub(crate) const TCP: u8 = 6;
pub(crate) const UDP: u8 = 17;
pub(crate) const ICMP_V4: u8 = 1;
pub(crate) const ICMP_V6: u8 = 58;
const HOP_BY_HOP: u8 = 0;
const ROUTING: u8 = 43;
pub(super) const FRAGMENT: u8 = 44;
const DESTINATION_OPTIONS: u8 = 60;

pub(crate) const V4_HEADER_LEN: usize = 20;
pub(crate) const V6_HEADER_LEN: usize = 40;
pub(crate) const DEFAULT_TTL: u8 = 64;

/// Experimental code points ([RFC 4727]). The IPv6 one says "skip if unknown, may
/// change en route".
///
/// [RFC 4727]: https://www.rfc-editor.org/rfc/rfc4727
const CETEN_V4_OPTION: u8 = 30;
const CETEN_V6_OPTION: u8 = 0x3e;
/// What the forward field adds to a header of either family.
pub(crate) const CETEN_LEN: usize = 8;
/// Tells our use of a shared experimental code point from others' ([RFC 6994]).
///
/// [RFC 6994]: https://www.rfc-editor.org/rfc/rfc6994
pub(crate) const CETEN_EXPERIMENT: [u8; 2] = [0xce, 0x7e];

/// The ECN field ([RFC 3168 §5]).
///
/// [RFC 3168 §5]: https://www.rfc-editor.org/rfc/rfc3168#section-5
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ecn {
    NotCapable = 0b00,
    Capable = 0b10,
    Congested = 0b11,
}

impl Ecn {
    fn from_bits(bits: u8) -> Self {
        match bits & 0b11 {
            0b00 => Self::NotCapable,
            0b11 => Self::Congested,
            _ => Self::Capable,
        }
    }
}

/// The fields of an IP header that TCP cares about. Both addresses are of one family.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Header {
    pub(crate) src: IpAddr,
    pub(crate) dst: IpAddr,
    pub(crate) protocol: u8,
    pub(crate) ttl: u8,
    /// The traffic class; its ECN bits are ignored.
    pub(crate) tos: u8,
    pub(crate) ecn: Ecn,
    pub(crate) survival: Option<Survival>,
}

/// Where a fragment belongs in its datagram.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fragment {
    pub(crate) id: u32,
    pub(crate) offset: usize,
    pub(crate) more: bool,
}

#[derive(Debug)]
pub(crate) struct Packet<'a> {
    pub(crate) header: Header,
    pub(crate) fragment: Option<Fragment>,
    /// The offset of [`Header::survival`] in the packet.
    pub(crate) survival_at: Option<usize>,
    pub(crate) payload: &'a [u8],
}

/// Whether an address names one host, so that it may be answered ([RFC 1122 §3.2.1.3]).
///
/// [RFC 1122 §3.2.1.3]: https://www.rfc-editor.org/rfc/rfc1122#section-3.2.1.3
pub(crate) fn is_unicast(address: IpAddr) -> bool {
    let broadcast = matches!(address, IpAddr::V4(v4) if v4.is_broadcast());
    !(broadcast || address.is_multicast() || address.is_unspecified())
}

/// The length of a header without options.
pub(crate) fn base_len(address: IpAddr) -> usize {
    match address {
        IpAddr::V4(_) => V4_HEADER_LEN,
        IpAddr::V6(_) => V6_HEADER_LEN,
    }
}

/// The most that a packet without options can carry. IPv4's length field counts the header too.
pub(crate) fn max_payload(address: IpAddr) -> usize {
    match address {
        IpAddr::V4(_) => usize::from(u16::MAX) - V4_HEADER_LEN,
        IpAddr::V6(_) => u16::MAX.into(),
    }
}

/// The length that a well-formed packet states.
pub(crate) fn total_len(packet: &[u8]) -> usize {
    match version(packet) {
        Some(4) => Ipv4Packet::new_unchecked(packet).total_len().into(),
        _ => Ipv6Packet::new_unchecked(packet).total_len(),
    }
}

/// The smallest path MTU that is believed ([RFC 1122 §3.3.3], [RFC 8200 §5]).
///
/// [RFC 1122 §3.3.3]: https://www.rfc-editor.org/rfc/rfc1122#section-3.3.3
/// [RFC 8200 §5]: https://www.rfc-editor.org/rfc/rfc8200#section-5
pub(crate) fn min_mtu(address: IpAddr) -> u16 {
    match address {
        IpAddr::V4(_) => 576,
        IpAddr::V6(_) => 1280,
    }
}

impl<'a> Packet<'a> {
    #[inline(always)]
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self, DropReason> {
        let len = match version(bytes) {
            Some(4) => {
                let view = Ipv4Packet::new_checked(bytes).map_err(|_| DropReason::Malformed)?;
                // A length that the compiler knows unrolls the loop.
                let sum = match usize::from(view.header_len()) {
                    V4_HEADER_LEN => checksum::sum(0, &bytes[..V4_HEADER_LEN]),
                    len => checksum::sum(0, &bytes[..len]),
                };
                if sum != !0 {
                    return Err(DropReason::Checksum);
                }
                usize::from(view.total_len())
            }
            _ => Ipv6Packet::new_checked(bytes)
                .map_err(|_| DropReason::Malformed)?
                .total_len(),
        };
        Self::parse_prefix(&bytes[..len]).ok_or(DropReason::Malformed)
    }

    /// Parses a packet that may be cut short, as one quoted by ICMP is.
    #[inline(always)]
    pub(crate) fn parse_prefix(bytes: &'a [u8]) -> Option<Self> {
        let mut packet = match version(bytes)? {
            4 => Self::parse_v4(bytes)?,
            6 => Self::parse_v6(bytes)?,
            _ => return None,
        };
        let survival = packet.survival_at.and_then(|at| be_u32(&bytes[at..]));
        packet.header.survival = survival.map(Survival);
        Some(packet)
    }

    #[inline(always)]
    fn parse_v4(bytes: &'a [u8]) -> Option<Self> {
        let view = Ipv4Packet::new_unchecked(bytes.get(..V4_HEADER_LEN)?);
        let (header, payload) = bytes.split_at_checked(usize::from(view.header_len()))?;
        let survival_at = match header.get(V4_HEADER_LEN..)? {
            [] => None,
            options => find_v4_survival(options),
        };
        let fragment = Fragment {
            id: u32::from(view.ident()),
            offset: usize::from(view.frag_offset()),
            more: view.more_frags(),
        };
        Some(Self {
            header: Header {
                ecn: Ecn::from_bits(view.ecn()),
                ..Header::new(
                    view.src_addr().into(),
                    view.dst_addr().into(),
                    view.next_header().into(),
                )
            },
            fragment: fragment.if_partial(),
            survival_at,
            payload,
        })
    }

    fn parse_v6(bytes: &'a [u8]) -> Option<Self> {
        let (header, payload) = bytes.split_at_checked(V6_HEADER_LEN)?;
        let view = Ipv6Packet::new_unchecked(header);
        let mut packet = Self {
            header: Header {
                ecn: Ecn::from_bits(view.traffic_class()),
                ..Header::new(
                    view.src_addr().into(),
                    view.dst_addr().into(),
                    view.next_header().into(),
                )
            },
            fragment: None,
            survival_at: None,
            payload,
        };
        while packet.fragment.is_none() {
            let extension = packet.payload;
            let len = match (packet.header.protocol, extension) {
                (HOP_BY_HOP, [_, 0, CETEN_V6_OPTION, 4, ..]) => {
                    packet.survival_at = Some(bytes.len() - extension.len() + 4);
                    CETEN_LEN
                }
                // A routing header with hops left is not for us (RFC 8200 §4.4).
                (HOP_BY_HOP | DESTINATION_OPTIONS, [_, len, ..])
                | (ROUTING, [_, len, _, 0, ..]) => 8 + 8 * usize::from(*len),
                (FRAGMENT, [_, _, fields @ ..]) => {
                    let place = be_u16(fields)?;
                    let fragment = Fragment {
                        id: be_u32(&fields[2..])?,
                        offset: usize::from(place & !7),
                        more: place & 1 != 0,
                    };
                    packet.fragment = fragment.if_partial();
                    8
                }
                _ => break,
            };
            packet.payload = extension.get(len..)?;
            packet.header.protocol = extension[0];
        }
        Some(packet)
    }
}

impl Fragment {
    fn if_partial(self) -> Option<Self> {
        (self.more || self.offset != 0).then_some(self)
    }
}

pub(super) fn version(bytes: &[u8]) -> Option<u8> {
    bytes.first().map(|first| first >> 4)
}

impl Header {
    pub(crate) fn new(src: IpAddr, dst: IpAddr, protocol: u8) -> Self {
        Self {
            src,
            dst,
            protocol,
            ttl: DEFAULT_TTL,
            tos: 0,
            ecn: Ecn::NotCapable,
            survival: None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        base_len(self.src) + self.survival.map_or(0, |_| CETEN_LEN)
    }

    /// The sum of the pseudo-header for `len` bytes of payload ([RFC 9293 §3.1]).
    ///
    /// [RFC 9293 §3.1]: https://www.rfc-editor.org/rfc/rfc9293#section-3.1
    #[inline(always)]
    pub(crate) fn pseudo_sum(&self, len: usize) -> u64 {
        let words = |address| match address {
            IpAddr::V4(address) => u64::from(address.to_bits()),
            IpAddr::V6(address) => checksum::sum(0, &address.octets()).into(),
        };
        words(self.src) + words(self.dst) + u64::from(self.protocol) + len as u64
    }

    /// Writes the header at the front of `packet`, which is the whole packet.
    #[inline(always)]
    pub(crate) fn emit(&self, packet: &mut [u8]) {
        let (total, len) = (packet.len(), self.len());
        let class = self.tos & !0b11 | self.ecn as u8;
        match (self.src, self.dst) {
            (IpAddr::V4(src), IpAddr::V4(dst)) => {
                if self.survival.is_some() {
                    let [high, low] = CETEN_EXPERIMENT;
                    packet[V4_HEADER_LEN..][..4].copy_from_slice(&[
                        CETEN_V4_OPTION,
                        CETEN_LEN as u8,
                        high,
                        low,
                    ]);
                }
                let [high, low] = (total as u16).to_be_bytes();
                // Don't Fragment is always set, so the id may be zero (RFC 6864 §4.1).
                let fixed = [
                    0x40 | (len / 4) as u8,
                    class,
                    high,
                    low,
                    0,
                    0,
                    0x40,
                    0,
                    self.ttl,
                    self.protocol,
                ];
                packet[..10].copy_from_slice(&fixed);
                // Sum the values, since reading back bytes just written would stall the CPU.
                let addresses = u64::from(src.to_bits()) + u64::from(dst.to_bits());
                packet[10..12].copy_from_slice(&(!checksum::sum(addresses, &fixed)).to_be_bytes());
                packet[12..16].copy_from_slice(&src.octets());
                packet[16..20].copy_from_slice(&dst.octets());
            }
            (IpAddr::V6(src), IpAddr::V6(dst)) => {
                let mut next = self.protocol;
                if self.survival.is_some() {
                    packet[V6_HEADER_LEN..][..4].copy_from_slice(&[next, 0, CETEN_V6_OPTION, 4]);
                    next = HOP_BY_HOP;
                }
                let [high, low] = ((total - V6_HEADER_LEN) as u16).to_be_bytes();
                let fixed = [
                    0x60 | class >> 4,
                    class << 4,
                    0,
                    0,
                    high,
                    low,
                    next,
                    self.ttl,
                ];
                packet[..8].copy_from_slice(&fixed);
                packet[8..24].copy_from_slice(&src.octets());
                packet[24..40].copy_from_slice(&dst.octets());
            }
            _ => debug_assert!(false, "addresses of two families"),
        }
        if let Some(survival) = self.survival {
            packet[len - 4..len].copy_from_slice(&survival.0.to_be_bytes());
            seal(packet);
        }
    }
}

/// Renews the header checksum of a well-formed packet, if its family has one.
pub(crate) fn seal(packet: &mut [u8]) {
    if version(packet) == Some(4) {
        let len = Ipv4Packet::new_unchecked(&*packet).header_len().into();
        packet[10..12].fill(0);
        let sum = !checksum::sum(0, &packet[..len]);
        packet[10..12].copy_from_slice(&sum.to_be_bytes());
    }
}

/// Where CETEN's value is in an IPv4 packet that has these bytes of options.
#[cold]
fn find_v4_survival(bytes: &[u8]) -> Option<usize> {
    options(bytes)
        .find(|&(_, kind, value)| {
            kind == CETEN_V4_OPTION && value.len() == 6 && value[..2] == CETEN_EXPERIMENT
        })
        .map(|(at, ..)| V4_HEADER_LEN + at + 2)
}
