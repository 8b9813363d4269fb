//! The classic BPF program by which the kernel picks the packets to show.
//!
//! It reads from the IP header on, so it holds for any link header, or none.

use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use libc::{
    BPF_A, BPF_ABS, BPF_ALU, BPF_B, BPF_H, BPF_IMM, BPF_IND, BPF_JA, BPF_JEQ, BPF_JGE, BPF_JGT,
    BPF_JMP, BPF_JSET, BPF_LD, BPF_LDX, BPF_LEN, BPF_MISC, BPF_MSH, BPF_RET, BPF_RSH, BPF_TXA,
    BPF_W, ETH_P_8021AD, ETH_P_8021Q, ETH_P_IP, ETH_P_IPV6, IPPROTO_TCP, PACKET_OUTGOING,
    SKF_AD_OFF, SKF_AD_PKTTYPE, SKF_AD_PROTOCOL, SKF_NET_OFF,
};
use socket2::SockFilter;

/// The most ranges of ports. The program must fit the 20 kB that older kernels allow a socket,
/// twice over while it is replaced.
pub const MAX_RANGES: usize = 256;
/// The most downloads that are left out. Each costs every other packet a test.
pub const MAX_DOWNLOADS: usize = 8;
/// Anything larger is a download's, and costs least if it is never seen.
pub(super) const LARGEST_PACKET: u32 = 16 * 1024;
/// The longest link, IP and TCP headers, which is all that is needed of an incoming packet.
const HEADERS: u32 = 22 + 60 + 60;
const FIN_SYN_RST: u32 = 0b111;

const DROP: SockFilter = op(BPF_RET, 0);

const fn op(code: u32, operand: u32) -> SockFilter {
    SockFilter::new(code as u16, 0, 0, operand)
}

/// Skips one of two numbers of instructions, as the `test` holds or not.
fn branch(test: u32, operand: impl TryInto<u32>, if_so: usize, if_not: usize) -> SockFilter {
    let operand = operand.try_into().unwrap_or_default();
    SockFilter::new((BPF_JMP | test) as u16, if_so as u8, if_not as u8, operand)
}

fn skip(count: usize) -> SockFilter {
    op(BPF_JMP | BPF_JA, count as u32)
}

/// An instruction that reads at `offset` from the IP header.
fn ip(code: u32, offset: i32) -> SockFilter {
    op(code, (SKF_NET_OFF + offset).cast_unsigned())
}

/// Loads what the kernel knows about the packet.
fn load_fact(fact: i32) -> SockFilter {
    op(
        BPF_LD | BPF_W | BPF_ABS,
        (SKF_AD_OFF + fact).cast_unsigned(),
    )
}

/// Runs `then` if the accumulator equals `value`, and else `otherwise`.
fn choose(value: u32, then: Vec<SockFilter>, otherwise: Vec<SockFilter>) -> Vec<SockFilter> {
    let test = branch(BPF_JEQ, value, 0, then.len() + 1);
    let past_otherwise = skip(otherwise.len());
    [vec![test], then, vec![past_otherwise], otherwise]
        .into_iter()
        .flatten()
        .collect()
}

/// Drops a segment that the host's `port` sends to `peer`, or else one that it receives from
/// there, unless it opens or closes the connection.
fn drop_download(&(port, peer): &(u16, SocketAddr), is_outgoing: bool) -> [SockFilter; 7] {
    // The last word of an IPv6 address tells peers apart well enough.
    let (as_source, as_destination, address) = match peer.ip() {
        IpAddr::V4(ip) => (12, 16, ip.to_bits()),
        IpAddr::V6(ip) => (20, 36, ip.to_bits() as u32),
    };
    let (offset, from, to) = match is_outgoing {
        true => (as_destination, port, peer.port()),
        false => (as_source, peer.port(), port),
    };
    [
        ip(BPF_LD | BPF_W | BPF_IND, 0),
        branch(BPF_JEQ, u32::from(from) << 16 | u32::from(to), 0, 5),
        ip(BPF_LD | BPF_W | BPF_ABS, offset),
        branch(BPF_JEQ, address, 0, 3),
        ip(BPF_LD | BPF_B | BPF_IND, 13),
        branch(BPF_JSET, FIN_SYN_RST, 1, 0),
        DROP,
    ]
}

/// Picks the segments of the host's `ports`, but for those of some `downloads`.
pub(super) fn for_ports(
    ports: &[RangeInclusive<u16>],
    downloads: &[(u16, SocketAddr)],
) -> Vec<SockFilter> {
    // A tag that is already in the frame hides the protocol, but not the IP header.
    let mut program = vec![
        load_fact(SKF_AD_PROTOCOL),
        branch(BPF_JEQ, ETH_P_IP, 4, 0),
        branch(BPF_JEQ, ETH_P_IPV6, 3, 0),
        branch(BPF_JEQ, ETH_P_8021Q, 2, 0),
        branch(BPF_JEQ, ETH_P_8021AD, 1, 0),
        DROP,
        ip(BPF_LD | BPF_B | BPF_ABS, 0),
        op(BPF_ALU | BPF_RSH, 4),
    ];
    // Each leaves the protocol in the accumulator, and the IP header's length in the index.
    let v4 = vec![
        ip(BPF_LD | BPF_H | BPF_ABS, 6),
        branch(BPF_JSET, 0x3fff, 0, 1),
        DROP, // a fragment
        ip(BPF_LDX | BPF_B | BPF_MSH, 0),
        ip(BPF_LD | BPF_B | BPF_ABS, 9),
    ];
    let v6 = vec![op(BPF_LDX | BPF_IMM, 40), ip(BPF_LD | BPF_B | BPF_ABS, 6)];
    program.extend(choose(4, v4, v6));
    program.extend([
        branch(BPF_JEQ, IPPROTO_TCP, 1, 0),
        DROP,
        load_fact(SKF_AD_PKTTYPE),
    ]);

    // Each leaves the host's port in the accumulator, and the bytes to keep in the index.
    let drops = |is_outgoing| {
        (downloads.iter().take(MAX_DOWNLOADS)).flat_map(move |it| drop_download(it, is_outgoing))
    };
    let mut outgoing = vec![
        op(BPF_LD | BPF_LEN, 0),
        branch(BPF_JGT, LARGEST_PACKET, 0, 1),
        DROP,
    ];
    outgoing.extend(drops(true));
    outgoing.extend([
        ip(BPF_LD | BPF_H | BPF_IND, 0),
        op(BPF_LDX | BPF_IMM, LARGEST_PACKET),
    ]);
    let mut incoming: Vec<_> = drops(false).collect();
    incoming.extend([
        ip(BPF_LD | BPF_H | BPF_IND, 2),
        op(BPF_LDX | BPF_IMM, HEADERS),
    ]);
    program.extend(choose(PACKET_OUTGOING.into(), outgoing, incoming));

    for (later, range) in ports.iter().enumerate().rev() {
        program.extend([
            branch(BPF_JGE, *range.start(), 0, 2),
            branch(BPF_JGT, *range.end(), 1, 0),
            skip(3 * later + 1),
        ]);
    }
    program.extend([DROP, op(BPF_MISC | BPF_TXA, 0), op(BPF_RET | BPF_A, 0)]);
    program
}
