//! Another TCP's segments as a capture shows them, and copies that pass for its own.

use core::net::SocketAddr;

use smoltcp::wire::{Ipv4Packet, Ipv6Packet, TcpPacket};

use super::tcp::{self, Flags, Segment, Timestamps};
use super::{Checksum, RawWindow, SeqNum, be_u16, checksum, ip, options};
use crate::conn::Flow;

/// The options that a copy may leave out or renew: those of the handshake, SACK, timestamps,
/// and the counters of Accurate ECN. Any other may sign the bytes or map them, as MD5, TCP-AO
/// and Multipath TCP do.
const PLAIN_OPTIONS: [u8; 7] = [2, 3, 4, 5, 8, 172, 174];
/// The low bit of the data offset's byte. Accurate ECN counts marks in it, CWR and ECE.
const AE: u8 = 0x01;
const RESERVED: u8 = 0x0e;
const URG: u8 = 0x20;

/// A segment whose payload may have been cut short.
#[derive(Debug)]
pub(crate) struct Captured<'a> {
    pub(crate) segment: Segment<'a>,
    /// The length of the payload on the wire.
    pub(crate) len: u64,
    /// Nothing in its headers would be wrong or missing in a copy.
    pub(crate) is_plain: bool,
    pub(crate) template: Template,
}

/// What a copy takes over from the headers of a host's newest segment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Template {
    pub(crate) ack: SeqNum,
    pub(crate) timestamps: Option<Timestamps>,
    pub(crate) echo: EcnEcho,
    window: RawWindow,
    /// Routers choose among equal paths by it, so it keeps a copy behind its original.
    flow_label: u32,
    class: u8,
    ttl: u8,
}

/// The three header bits in which a receiver reports ECN marks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct EcnEcho {
    pub(crate) ae: bool,
    pub(crate) ece: bool,
    cwr: bool,
}

impl<'a> Captured<'a> {
    /// Returns `None` for anything but an unfragmented TCP segment. The checksum is verified
    /// only if the whole segment is there.
    #[inline]
    pub(crate) fn parse(bytes: &'a [u8], checksum: Checksum) -> Option<Self> {
        let (total_len, class, ttl, flow_label) = match bytes.first()? >> 4 {
            4 => {
                let view = Ipv4Packet::new_unchecked(bytes.get(..ip::V4_HEADER_LEN)?);
                (
                    view.total_len().into(),
                    view.dscp() << 2,
                    view.hop_limit(),
                    0,
                )
            }
            _ => {
                let view = Ipv6Packet::new_unchecked(bytes.get(..ip::V6_HEADER_LEN)?);
                let (class, label) = (view.traffic_class(), view.flow_label());
                (view.total_len(), class, view.hop_limit(), label)
            }
        };
        // Ethernet pads short frames.
        let bytes = &bytes[..bytes.len().min(total_len)];
        let missing = total_len - bytes.len();
        let packet = ip::Packet::parse_prefix(bytes)
            .filter(|packet| packet.header.protocol == ip::TCP && packet.fragment.is_none())?;
        let checksum = if missing > 0 {
            Checksum::Trusted
        } else {
            checksum
        };
        let (mut segment, tcp_options) = Segment::parse(&packet, checksum).ok()?;
        segment.tcp.read_options(tcp_options);

        let (offset, flags) = (packet.payload[12], packet.payload[13]);
        let is_plain = bytes.len() - packet.payload.len() == ip::base_len(packet.header.src)
            && (offset & RESERVED) | (flags & URG) == 0
            && options(tcp_options).all(|(_, kind, _)| PLAIN_OPTIONS.contains(&kind));
        let template = Template {
            ack: segment.tcp.ack,
            timestamps: segment.tcp.timestamps,
            echo: EcnEcho {
                ae: offset & AE != 0,
                ece: segment.has(Flags::ECE),
                cwr: segment.has(Flags::CWR),
            },
            window: segment.tcp.window,
            flow_label,
            class,
            ttl,
        };
        Some(Self {
            len: (segment.payload.len() + missing) as u64,
            segment,
            is_plain,
            template,
        })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.segment.payload.len() as u64 == self.len
    }

    /// Its connection, if the host sent it.
    pub(crate) fn outgoing_flow(&self) -> Flow {
        let Segment { ip, tcp, .. } = &self.segment;
        Flow::new((ip.src, tcp.src_port).into(), (ip.dst, tcp.dst_port).into())
    }

    /// Its connection, if the host received it.
    pub(crate) fn incoming_flow(&self) -> Flow {
        let Segment { ip, tcp, .. } = &self.segment;
        Flow::new((ip.dst, tcp.dst_port).into(), (ip.src, tcp.src_port).into())
    }
}

/// The source and the destination of a segment, without a look at the rest.
#[inline]
pub(crate) fn ends(bytes: &[u8]) -> Option<(SocketAddr, SocketAddr)> {
    let ip::Packet {
        header, payload, ..
    } = ip::Packet::parse_prefix(bytes)?;
    let (source, destination) = (be_u16(payload)?, be_u16(payload.get(2..)?)?);
    Some((
        (header.src, source).into(),
        (header.dst, destination).into(),
    ))
}

impl Template {
    /// Whether the same connection could have sent this after `earlier`.
    pub(crate) fn may_follow(&self, earlier: &Self) -> bool {
        self.ack.since(earlier.ack) >= 0
            && match (self.timestamps, earlier.timestamps) {
                (Some(new), Some(old)) => new.value.since(old.value) >= 0,
                (new, old) => new.is_some() == old.is_some(),
            }
    }

    /// The bytes of IP and TCP header on a copy.
    pub(crate) fn len(&self, flow: &Flow) -> usize {
        let options = self.timestamps.map_or(0, |_| tcp::TIMESTAMPS_LEN);
        ip::base_len(flow.local_ip) + tcp::HEADER_LEN + options
    }

    /// Writes a copy of `payload` at `seq` into `buffer`, and returns its length.
    ///
    /// The timestamp stays as the host sent it. PAWS would reject a copy with an older one,
    /// and after a newer one it could reject the host's next segment ([RFC 7323 §5.3]).
    /// Like a retransmission, a copy is not ECN-capable ([RFC 3168 §6.1.5]).
    ///
    /// [RFC 7323 §5.3]: https://www.rfc-editor.org/rfc/rfc7323#section-5.3
    /// [RFC 3168 §6.1.5]: https://www.rfc-editor.org/rfc/rfc3168#section-6.1.5
    pub(crate) fn emit(
        &self,
        flow: &Flow,
        seq: SeqNum,
        payload: (&[u8], &[u8]),
        buffer: &mut [u8],
    ) -> usize {
        let ip = ip::Header {
            ttl: self.ttl,
            tos: self.class,
            ..ip::Header::new(flow.local_ip, flow.remote_ip, ip::TCP)
        };
        let echo = Flags::ECE.when(self.echo.ece) | Flags::CWR.when(self.echo.cwr);
        let tcp = tcp::Header {
            src_port: flow.local_port,
            dst_port: flow.remote_port,
            seq,
            ack: self.ack,
            flags: Flags::ACK | Flags::PSH | echo,
            window: self.window,
            timestamps: self.timestamps,
            ..tcp::Header::default()
        };
        let len = tcp::emit(&ip, &tcp, payload, buffer);
        if flow.local_ip.is_ipv6() {
            Ipv6Packet::new_unchecked(&mut *buffer).set_flow_label(self.flow_label);
        }
        if self.echo.ae {
            let segment = &mut buffer[ip.len()..];
            segment[12] |= AE;
            let mut view = TcpPacket::new_unchecked(segment);
            let sum = u64::from(!view.checksum()) + (u64::from(AE) << 8);
            view.set_checksum(!checksum::fold(sum));
        }
        len
    }
}
