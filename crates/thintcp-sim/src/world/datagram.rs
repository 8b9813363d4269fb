//! UDP packets for sources that ignore congestion.

use std::net::{IpAddr, SocketAddr};

use smoltcp::phy::ChecksumCapabilities;
use smoltcp::wire::{IpProtocol, IpRepr, UDP_HEADER_LEN, UdpRepr};

const HOP_LIMIT: u8 = 64;

/// A packet of `size` bytes in all.
pub(super) fn datagram(from: SocketAddr, to: SocketAddr, size: u16) -> Vec<u8> {
    let address = |ip: IpAddr| match ip {
        IpAddr::V4(ip) => ip.into(),
        IpAddr::V6(ip) => ip.into(),
    };
    let (source, destination) = (address(from.ip()), address(to.ip()));
    let mut ip = IpRepr::new(source, destination, IpProtocol::Udp, 0, HOP_LIMIT);
    let mut packet = vec![0; size.into()];
    let udp_len = packet.len() - ip.header_len();
    ip.set_payload_len(udp_len);

    let checksums = ChecksumCapabilities::default();
    ip.emit(&mut packet[..], &checksums);
    let mut udp = smoltcp::wire::UdpPacket::new_unchecked(&mut packet[ip.header_len()..]);
    let ports = UdpRepr {
        src_port: from.port(),
        dst_port: to.port(),
    };
    ports.emit(
        &mut udp,
        &source,
        &destination,
        udp_len - UDP_HEADER_LEN,
        |_| {},
        &checksums,
    );
    packet
}
