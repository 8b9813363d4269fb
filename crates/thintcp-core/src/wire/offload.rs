//! Finishes what checksum offload left undone, for a packet that leaves the stack unread.

use smoltcp::wire::{TcpPacket, UdpPacket};

use super::{checksum, ip, udp};

/// Computes the TCP or UDP checksum of a packet that the device vouched for. One that never
/// left this machine holds only the pseudo-header's sum, and any other host would drop it.
pub(crate) fn finish_checksum(packet: &mut [u8]) -> Option<()> {
    let parsed = ip::Packet::parse(packet).ok()?;
    // A host finishes the checksum before it cuts a packet into fragments.
    parsed.fragment.is_none().then_some(())?;
    let (header, len) = (parsed.header, parsed.payload.len());
    let start = ip::total_len(packet) - len;
    let body = &mut packet[start..][..len];
    match header.protocol {
        ip::TCP => {
            TcpPacket::new_checked(&mut *body).ok()?.set_checksum(0);
            let sum = !checksum::sum(header.pseudo_sum(len), body);
            TcpPacket::new_unchecked(body).set_checksum(sum);
        }
        ip::UDP => {
            let view = UdpPacket::new_checked(&*body).ok()?;
            (view.checksum() != udp::NO_CHECKSUM).then_some(())?;
            let len = view.len().into();
            udp::fill_checksum(&header, &mut body[..len]);
        }
        _ => {}
    }
    Some(())
}
