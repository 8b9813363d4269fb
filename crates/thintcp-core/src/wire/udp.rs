//! UDP headers ([RFC 768]).
//!
//! [RFC 768]: https://www.rfc-editor.org/rfc/rfc768

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};

use smoltcp::wire::UdpPacket;

use super::{Checksum, checksum, ip};
use crate::DropReason;

pub(crate) const HEADER_LEN: usize = 8;
/// In the checksum field, it says that the sender computed none.
pub(super) const NO_CHECKSUM: u16 = 0;

#[derive(Debug)]
pub(crate) struct Datagram<'a> {
    pub(crate) src: SocketAddr,
    pub(crate) dst: SocketAddr,
    pub(crate) payload: &'a [u8],
}

/// The most that one datagram to or from `address` can carry.
pub(crate) fn max_payload(address: IpAddr) -> usize {
    ip::max_payload(address) - HEADER_LEN
}

impl<'a> Datagram<'a> {
    pub(crate) fn parse(packet: &ip::Packet<'a>, state: Checksum) -> Result<Self, DropReason> {
        let view = UdpPacket::new_checked(packet.payload).map_err(|_| DropReason::Malformed)?;
        let (header, bytes) = (&packet.header, &packet.payload[..view.len().into()]);
        let is_intact = match view.checksum() {
            _ if state == Checksum::Trusted => true,
            // IPv6 has no header checksum, so it may not go without this one (RFC 8200 §8.1).
            NO_CHECKSUM => header.src.is_ipv4(),
            _ => checksum::sum(header.pseudo_sum(bytes.len()), bytes) == !0,
        };
        if !is_intact {
            return Err(DropReason::Checksum);
        }
        if view.dst_port() == 0 {
            return Err(DropReason::Malformed);
        }
        Ok(Self {
            src: SocketAddr::new(header.src, view.src_port()),
            dst: SocketAddr::new(header.dst, view.dst_port()),
            payload: &bytes[HEADER_LEN..],
        })
    }

    /// The whole packet. The addresses are of one family, and the payload is within
    /// [`max_payload`].
    pub(crate) fn emit(&self, ttl: u8) -> Vec<u8> {
        let header = ip::Header {
            ttl,
            ..ip::Header::new(self.src.ip(), self.dst.ip(), ip::UDP)
        };
        let len = HEADER_LEN + self.payload.len();
        let mut packet = Vec::with_capacity(header.len() + len);
        packet.resize(header.len(), 0);
        for field in [self.src.port(), self.dst.port(), len as u16, NO_CHECKSUM] {
            packet.extend(field.to_be_bytes());
        }
        packet.extend_from_slice(self.payload);
        header.emit(&mut packet);
        fill_checksum(&header, &mut packet[header.len()..]);
        packet
    }
}

/// Computes the checksum of `bytes`, which are a header and its payload.
pub(super) fn fill_checksum(ip: &ip::Header, bytes: &mut [u8]) {
    UdpPacket::new_unchecked(&mut *bytes).set_checksum(NO_CHECKSUM);
    let sum = match !checksum::sum(ip.pseudo_sum(bytes.len()), bytes) {
        // One's complement has a second zero, which is not taken for a missing checksum.
        NO_CHECKSUM => !0,
        sum => sum,
    };
    UdpPacket::new_unchecked(bytes).set_checksum(sum);
}
