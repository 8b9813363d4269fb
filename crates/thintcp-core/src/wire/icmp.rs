//! ICMP and ICMPv6: echo, and the errors that concern TCP and UDP.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use super::{SeqNum, be_u16, be_u32, checksum, ip};
use crate::DropReason;

const HEADER_LEN: usize = 8;

#[derive(Debug)]
pub(crate) enum Message<'a> {
    /// A ping; holds everything after the checksum.
    EchoRequest(&'a [u8]),
    /// An error about a segment that claims to be ours.
    Error {
        problem: Problem,
        local: SocketAddr,
        remote: SocketAddr,
        seq: SeqNum,
    },
    /// An error about a datagram that claims to be ours.
    UdpError {
        problem: Problem,
        local: SocketAddr,
        remote: SocketAddr,
    },
}

/// What a packet could not reach.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Unreachable {
    Network,
    Host,
    Port,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Problem {
    /// The next hop's MTU; zero from a router that predates [RFC 1191].
    ///
    /// [RFC 1191]: https://www.rfc-editor.org/rfc/rfc1191
    TooBig(u32),
    NetworkUnreachable,
    HostUnreachable,
    Refused,
}

fn sum(ip: &ip::Header, message: &[u8]) -> u16 {
    let pseudo = if ip.src.is_ipv6() {
        ip.pseudo_sum(message.len())
    } else {
        0
    };
    checksum::sum(pseudo, message)
}

impl<'a> Message<'a> {
    pub(crate) fn parse(packet: &ip::Packet<'a>) -> Result<Self, DropReason> {
        let message = packet.payload;
        let (header, quote) = message
            .split_first_chunk::<HEADER_LEN>()
            .ok_or(DropReason::Malformed)?;
        if sum(&packet.header, message) != !0 {
            return Err(DropReason::Checksum);
        }
        let [kind, code, _, _, a, b, c, d] = *header;
        let problem = match (packet.header.src, packet.header.protocol, kind, code) {
            (IpAddr::V4(_), ip::ICMP_V4, 8, 0) | (IpAddr::V6(_), ip::ICMP_V6, 128, 0) => {
                return Ok(Self::EchoRequest(&message[4..]));
            }
            (IpAddr::V4(_), ip::ICMP_V4, 3, 4) => Problem::TooBig(u32::from_be_bytes([0, 0, c, d])),
            (IpAddr::V6(_), ip::ICMP_V6, 2, _) => Problem::TooBig(u32::from_be_bytes([a, b, c, d])),
            (IpAddr::V4(_), ip::ICMP_V4, 3, 0 | 6 | 9 | 11)
            | (IpAddr::V6(_), ip::ICMP_V6, 1, 0) => Problem::NetworkUnreachable,
            (IpAddr::V4(_), ip::ICMP_V4, 3, 2 | 3) | (IpAddr::V6(_), ip::ICMP_V6, 1, 4) => {
                Problem::Refused
            }
            // The other unreachable codes, time exceeded and parameter problem.
            (IpAddr::V4(_), ip::ICMP_V4, 3 | 11 | 12, _)
            | (IpAddr::V6(_), ip::ICMP_V6, 1 | 3 | 4, _) => Problem::HostUnreachable,
            _ => return Err(DropReason::Unsupported),
        };
        Self::about(problem, quote).ok_or(DropReason::Unsupported)
    }

    fn about(problem: Problem, quote: &[u8]) -> Option<Self> {
        let quoted = ip::Packet::parse_prefix(quote)?;
        let header = quoted.payload.get(..8)?;
        let local = SocketAddr::new(quoted.header.src, be_u16(header)?);
        let remote = SocketAddr::new(quoted.header.dst, be_u16(&header[2..])?);
        match quoted.header.protocol {
            ip::TCP => Some(Self::Error {
                problem,
                local,
                remote,
                seq: SeqNum(be_u32(&header[4..])?),
            }),
            ip::UDP => Some(Self::UdpError {
                problem,
                local,
                remote,
            }),
            _ => None,
        }
    }
}

/// A whole packet that holds one message; `kinds` is its type and code in each family.
fn build(src: IpAddr, dst: IpAddr, kinds: [[u8; 2]; 2], parts: [&[u8]; 2]) -> Vec<u8> {
    let (protocol, kind) = match src {
        IpAddr::V4(_) => (ip::ICMP_V4, kinds[0]),
        IpAddr::V6(_) => (ip::ICMP_V6, kinds[1]),
    };
    let header = ip::Header::new(src, dst, protocol);
    let at = header.len();
    let mut packet = [
        &[0; ip::V6_HEADER_LEN][..at],
        &kind,
        &[0, 0],
        parts[0],
        parts[1],
    ]
    .concat();
    header.emit(&mut packet);
    let checksum = !sum(&header, &packet[at..]);
    packet[at + 2..at + 4].copy_from_slice(&checksum.to_be_bytes());
    packet
}

pub(crate) fn echo_reply(request: &ip::Header, body: &[u8]) -> Vec<u8> {
    build(request.dst, request.src, [[0, 0], [129, 0]], [body, &[]])
}

/// The error with which a packet's destination sends it back. It is at most `mtu` bytes long.
pub(crate) fn unreachable(of: &ip::Header, what: Unreachable, packet: &[u8], mtu: u16) -> Vec<u8> {
    let kinds = match what {
        Unreachable::Network => [[3, 0], [1, 0]],
        Unreachable::Host => [[3, 1], [1, 3]],
        Unreachable::Port => [[3, 3], [1, 4]],
    };
    build(of.dst, of.src, kinds, [&[0; 4], quote(of.dst, packet, mtu)])
}

/// As much of `packet` as an error may hold (RFC 1812 §4.3.2.3, RFC 4443 §2.4).
fn quote(from: IpAddr, packet: &[u8], mtu: u16) -> &[u8] {
    let room = usize::from(ip::min_mtu(from).min(mtu)) - ip::base_len(from) - HEADER_LEN;
    &packet[..packet.len().min(room)]
}

pub(crate) fn too_big(router: IpAddr, sender: IpAddr, mtu: u16, packet: &[u8]) -> Vec<u8> {
    let quote = quote(router, packet, u16::MAX);
    build(
        router,
        sender,
        [[3, 4], [2, 0]],
        [&u32::from(mtu).to_be_bytes(), quote],
    )
}
