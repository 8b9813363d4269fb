//! From the stack's IP packets to the carrier's segments, and back.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use smoltcp::wire::{Icmpv4Packet, Icmpv6Packet, IpProtocol, Ipv4Packet, Ipv6Packet};

use super::segment::{self, CWR, FIN, FIXED_LEN, FLAGS_AT, OMITTED_LEN, PSH, Segment, Summary};
use crate::device::Outgoing;

const V4_HEADER_LEN: usize = 20;
const V6_HEADER_LEN: usize = 40;
const TCP_HEADER_LEN: usize = FIXED_LEN + OMITTED_LEN;
const HOP_LIMIT: u8 = 64;

/// A connection's addresses as the stack sees them. Both are of one family.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ends {
    pub(super) local: SocketAddr,
    pub(super) remote: SocketAddr,
}

/// A TCP packet from the stack, which may hold the data of many segments.
pub(super) struct Outbound<'a> {
    pub(super) ends: Ends,
    fixed: [u8; FIXED_LEN],
    options: &'a [u8],
    data: &'a [u8],
    /// The data in each segment but the last.
    step: usize,
}

impl<'a> Outbound<'a> {
    /// `None` if it is not TCP.
    pub(super) fn parse(packet: Outgoing<'a>) -> Option<Self> {
        let (source, tcp) = strip_ip_header(packet.bytes)?;
        let (&[a, b, c, d, fixed @ .., _, _, _, _], rest) =
            tcp.split_first_chunk::<TCP_HEADER_LEN>()?;
        let options_len = segment::tcp_header_len(&fixed).checked_sub(TCP_HEADER_LEN)?;
        let (options, data) = rest.split_at_checked(options_len)?;
        let step = packet.offload.and_then(|offload| offload.segment_size);
        Some(Self {
            ends: Ends {
                local: (source, u16::from_be_bytes([a, b])).into(),
                remote: (packet.destination, u16::from_be_bytes([c, d])).into(),
            },
            fixed,
            options,
            data,
            step: step.map_or(data.len(), usize::from).max(1),
        })
    }

    pub(super) fn summary(&self) -> Summary {
        Summary::new(&self.fixed, self.data.len())
    }

    /// Appends each of its segments to `out`, behind a `prefix`. Returns the length of each but
    /// the last, which may be shorter.
    pub(super) fn cut(&self, prefix: &[u8], out: &mut Vec<u8>) -> usize {
        let sequence = self.summary().sequence;
        for start in (0..self.data.len().max(1)).step_by(self.step) {
            let end = self.data.len().min(start + self.step);
            let mut fixed = self.fixed;
            fixed[..4].copy_from_slice(&sequence.wrapping_add(start as u32).to_be_bytes());
            // As a network card does: CWR stays on the first segment, FIN and PSH on the last.
            if start > 0 {
                fixed[FLAGS_AT] &= !CWR;
            }
            if end < self.data.len() {
                fixed[FLAGS_AT] &= !(FIN | PSH);
            }
            for part in [prefix, &fixed, self.options, &self.data[start..end]] {
                out.extend_from_slice(part);
            }
        }
        prefix.len() + FIXED_LEN + self.options.len() + self.step
    }
}

fn strip_ip_header(packet: &[u8]) -> Option<(IpAddr, &[u8])> {
    let (source, protocol, payload) = if packet.first()? >> 4 == 4 {
        let ip = Ipv4Packet::new_checked(packet).ok()?;
        (ip.src_addr().into(), ip.next_header(), ip.payload())
    } else {
        let ip = Ipv6Packet::new_checked(packet).ok()?;
        match (ip.next_header(), ip.payload()) {
            // CETEN's option for routers, which is not carried.
            (IpProtocol::HopByHop, &[next, 0, _, _, _, _, _, _, ref rest @ ..]) => {
                (ip.src_addr().into(), next.into(), rest)
            }
            (protocol, payload) => (ip.src_addr().into(), protocol, payload),
        }
    };
    (protocol == IpProtocol::Tcp).then_some((source, payload))
}

/// Makes `out` the packet in which `segment` reaches the stack. Its TCP checksum is left zero.
pub(super) fn inbound(ends: Ends, segment: Segment<'_>, out: &mut Vec<u8>) {
    let tcp: [&[u8]; 5] = [
        &ends.remote.port().to_be_bytes(),
        &ends.local.port().to_be_bytes(),
        segment.fixed,
        &[0; 4],
        segment.options_and_data(),
    ];
    build(
        ends.remote.ip(),
        ends.local.ip(),
        IpProtocol::Tcp,
        &tcp,
        out,
    );
}

/// The packet that resets a connection which expects `sequence` next.
pub(super) fn reset(ends: Ends, sequence: u32) -> Vec<u8> {
    let (reset, mut packet) = (segment::reset(sequence), Vec::new());
    let reset = Segment::parse(&reset).expect("it is a whole header");
    inbound(ends, reset, &mut packet);
    packet
}

/// The ICMP "host unreachable" that fails the handshake whose SYN had `sequence`.
pub(super) fn unreachable(ends: Ends, sequence: u32) -> Vec<u8> {
    let (local, remote) = (ends.local.ip(), ends.remote.ip());
    let (mut quote, mut packet) = (Vec::new(), Vec::new());
    let tcp: [&[u8]; 3] = [
        &ends.local.port().to_be_bytes(),
        &ends.remote.port().to_be_bytes(),
        &sequence.to_be_bytes(),
    ];
    build(local, remote, IpProtocol::Tcp, &tcp, &mut quote);
    if local.is_ipv4() {
        let icmp = [&[3, 1, 0, 0, 0, 0, 0, 0], &quote[..]];
        build(remote, local, IpProtocol::Icmp, &icmp, &mut packet);
        Icmpv4Packet::new_unchecked(&mut packet[V4_HEADER_LEN..]).fill_checksum();
    } else {
        let icmp = [&[1, 3, 0, 0, 0, 0, 0, 0], &quote[..]];
        build(remote, local, IpProtocol::Icmpv6, &icmp, &mut packet);
        Icmpv6Packet::new_unchecked(&mut packet[V6_HEADER_LEN..])
            .fill_checksum(&as_v6(remote), &as_v6(local));
    }
    packet
}

fn build(from: IpAddr, to: IpAddr, protocol: IpProtocol, payload: &[&[u8]], out: &mut Vec<u8>) {
    let len: usize = payload.iter().map(|part| part.len()).sum();
    out.clear();
    if let (IpAddr::V4(from), IpAddr::V4(to)) = (from, to) {
        out.resize(V4_HEADER_LEN, 0);
        let mut ip = Ipv4Packet::new_unchecked(&mut out[..]);
        ip.set_version(4);
        ip.set_header_len(V4_HEADER_LEN as u8);
        ip.set_total_len((V4_HEADER_LEN + len) as u16);
        ip.set_hop_limit(HOP_LIMIT);
        ip.set_next_header(protocol);
        ip.set_src_addr(from);
        ip.set_dst_addr(to);
        ip.fill_checksum();
    } else {
        out.resize(V6_HEADER_LEN, 0);
        let mut ip = Ipv6Packet::new_unchecked(&mut out[..]);
        ip.set_version(6);
        ip.set_payload_len(len as u16);
        ip.set_hop_limit(HOP_LIMIT);
        ip.set_next_header(protocol);
        ip.set_src_addr(as_v6(from));
        ip.set_dst_addr(as_v6(to));
    }
    payload.iter().for_each(|part| out.extend_from_slice(part));
}

pub(super) fn as_v6(address: IpAddr) -> Ipv6Addr {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    }
}
