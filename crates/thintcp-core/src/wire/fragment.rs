//! Cuts outgoing packets into fragments ([RFC 791], [RFC 8200 §4.5]).
//!
//! [RFC 791]: https://www.rfc-editor.org/rfc/rfc791
//! [RFC 8200 §4.5]: https://www.rfc-editor.org/rfc/rfc8200#section-4.5

use alloc::vec::Vec;

use smoltcp::wire::{Ipv4Packet, Ipv6Packet};

use super::ip::{FRAGMENT, Header, Packet, V4_HEADER_LEN, V6_HEADER_LEN, version};

/// Lets routers cut a packet that we built, if its family allows that.
pub(crate) fn allow_fragmenting(packet: &mut [u8], id: u32) {
    if version(packet) == Some(4) {
        let mut view = Ipv4Packet::new_unchecked(packet);
        view.set_ident(id as u16);
        view.set_dont_frag(false);
        view.fill_checksum();
    }
}

/// Cuts a packet that we built, without options, into pieces of at most `mtu` bytes.
pub(crate) fn fragment(packet: Vec<u8>, mtu: usize, id: u32) -> Vec<Vec<u8>> {
    let Some(whole) = Packet::parse_prefix(&packet).filter(|_| packet.len() > mtu) else {
        return alloc::vec![packet];
    };
    let step = (mtu - V6_HEADER_LEN - 8) & !7;
    let piece = |(index, payload): (usize, &[u8])| {
        let offset = (index * step) as u16;
        let more = usize::from(offset) + payload.len() < whole.payload.len();
        if whole.header.src.is_ipv6() {
            let place = (offset | u16::from(more)).to_be_bytes();
            let extension = [&[whole.header.protocol, 0], &place[..], &id.to_be_bytes()].concat();
            let mut piece = [&packet[..V6_HEADER_LEN], &extension, payload].concat();
            Header {
                protocol: FRAGMENT,
                ttl: Ipv6Packet::new_unchecked(&packet).hop_limit(),
                ..whole.header
            }
            .emit(&mut piece);
            return piece;
        }
        let mut piece = [&packet[..V4_HEADER_LEN], payload].concat();
        let mut view = Ipv4Packet::new_unchecked(&mut piece);
        view.set_total_len((V4_HEADER_LEN + payload.len()) as u16);
        view.set_ident(id as u16);
        view.set_dont_frag(false);
        view.set_more_frags(more);
        view.set_frag_offset(offset);
        view.fill_checksum();
        piece
    };
    whole.payload.chunks(step).enumerate().map(piece).collect()
}
