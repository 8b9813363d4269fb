//! The little that a link needs to know about a packet.

use std::net::{IpAddr, SocketAddr};

use fastrand::Rng;
use smoltcp::wire::{IpProtocol, Ipv4Packet, Ipv6ExtHeader, Ipv6Packet, TcpPacket, UdpPacket};

/// An IP packet's flow, and how much it carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The sender. The port is 0 unless the packet is TCP or UDP.
    pub source: SocketAddr,
    /// The receiver. The port is 0 unless the packet is TCP or UDP.
    pub destination: SocketAddr,
    /// Bytes of TCP or UDP payload.
    pub payload_len: usize,
    /// The TCP sequence number, or 0.
    pub sequence: u32,
}

/// One direction of a connection, or `None` for all that is not IP.
pub(crate) type Flow = Option<(SocketAddr, SocketAddr)>;

/// What a firewall needs to know of a TCP segment, beyond its [`Summary`].
pub(crate) struct TcpHeader {
    pub(crate) syn: bool,
    pub(crate) ack: Option<u32>,
}

/// An IP packet's source, destination, protocol and payload.
type Datagram<'a> = (IpAddr, IpAddr, IpProtocol, &'a [u8]);

fn parse_ip(packet: &[u8]) -> Option<Datagram<'_>> {
    match packet.first()? >> 4 {
        4 => parse_ipv4(packet),
        6 => parse_ipv6(packet),
        _ => None,
    }
}

fn parse_ipv4(packet: &[u8]) -> Option<Datagram<'_>> {
    let ip = Ipv4Packet::new_checked(packet).ok()?;
    let transport = if ip.frag_offset() == 0 {
        ip.payload()
    } else {
        &[]
    };
    let (source, destination) = (ip.src_addr().into(), ip.dst_addr().into());
    Some((source, destination, ip.next_header(), transport))
}

fn parse_ipv6(packet: &[u8]) -> Option<Datagram<'_>> {
    let ip = Ipv6Packet::new_checked(packet).ok()?;
    let (mut protocol, mut transport) = (ip.next_header(), ip.payload());
    if protocol == IpProtocol::HopByHop {
        let options = Ipv6ExtHeader::new_checked(transport).ok()?;
        protocol = options.next_header();
        transport = transport.get((usize::from(options.header_len()) + 1) * 8..)?;
    }
    let (source, destination) = (ip.src_addr().into(), ip.dst_addr().into());
    Some((source, destination, protocol, transport))
}

impl Summary {
    /// Reads the headers of `packet`, if it is IPv4 or IPv6.
    pub fn of(packet: &[u8]) -> Option<Self> {
        parse_ip(packet).map(Self::of_datagram)
    }

    pub(crate) fn of_tcp(packet: &[u8]) -> Option<(Self, TcpHeader)> {
        let datagram @ (_, _, IpProtocol::Tcp, bytes) = parse_ip(packet)? else {
            return None;
        };
        let tcp = TcpPacket::new_checked(bytes).ok()?;
        let header = TcpHeader {
            syn: tcp.syn(),
            ack: tcp.ack().then(|| tcp.ack_number().0.cast_unsigned()),
        };
        Some((Self::of_datagram(datagram), header))
    }

    fn of_datagram((from, to, protocol, bytes): Datagram<'_>) -> Self {
        let fields = match protocol {
            IpProtocol::Tcp => TcpPacket::new_checked(bytes).ok().map(|tcp| {
                let sequence = tcp.seq_number().0.cast_unsigned();
                (
                    tcp.src_port(),
                    tcp.dst_port(),
                    tcp.payload().len(),
                    sequence,
                )
            }),
            IpProtocol::Udp => UdpPacket::new_checked(bytes)
                .ok()
                .map(|udp| (udp.src_port(), udp.dst_port(), udp.payload().len(), 0)),
            _ => None,
        };
        let (from_port, to_port, payload_len, sequence) = fields.unwrap_or_default();
        Self {
            source: SocketAddr::new(from, from_port),
            destination: SocketAddr::new(to, to_port),
            payload_len,
            sequence,
        }
    }
}

pub(crate) fn flow(packet: &[u8]) -> Flow {
    Summary::of(packet).map(|summary| (summary.source, summary.destination))
}

/// A hash of the protocol, addresses and ports. Unlike the standard library's, it is the same
/// with every compiler, so a seed keeps its results.
pub(crate) fn flow_hash(packet: &[u8], salt: u64) -> u64 {
    let Some(datagram @ (_, _, protocol, _)) = parse_ip(packet) else {
        return salt;
    };
    let summary = Summary::of_datagram(datagram);
    let words = [summary.source, summary.destination].map(|end| {
        let address = match end.ip() {
            IpAddr::V4(ip) => ip.to_bits().into(),
            IpAddr::V6(ip) => ip.to_bits(),
        };
        [(address >> 64) as u64, address as u64, end.port().into()]
    });
    let mix = |hash, word: &u64| Rng::with_seed(hash ^ word).u64(..);
    let start = mix(salt, &u8::from(protocol).into());
    words.as_flattened().iter().fold(start, mix)
}

pub(crate) fn carries_data(packet: &[u8]) -> bool {
    Summary::of(packet).is_some_and(|summary| summary.payload_len > 0)
}
