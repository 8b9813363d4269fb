//! Any bytes as a packet: it is handled or counted, and draws only sound packets, and few.

#![no_main]

use smoltcp::wire::{Ipv4Packet, Ipv6Packet, checksum};
use thintcp_core::{Checksum, DropReason, Verdict, router};
use thintcp_fuzz::Input;
use thintcp_fuzz::support::*;

/// A sound packet to start from, since few random ones would get past the first check.
fn draw_packet(input: &mut Input, t: &mut Script) -> Vec<u8> {
    let (peer, local) = (t.peer.ip(), t.local.ip());
    let (icmp, echo) = if peer.is_ipv4() { (1, 8) } else { (58, 128) };
    let mut message = match input.below(7) {
        0 => return input.bytes(200).to_vec(),
        1 => return t.packet(syn().mss(1400).scale(7).sack_permitted(true).stamp(1)),
        2 => return t.packet(data(1..9).ack(1).sack(1001..2001).echo(0)),
        3 => {
            let (protocol, body) = (input.below(256) as u8, input.bytes(120));
            return ip_packet(peer, local, protocol, 0, 0, &[&[0, 0], body].concat());
        }
        4 => {
            let payload = input.bytes(120);
            let header = [5000, 7000, 8 + payload.len() as u16, 0].map(u16::to_be_bytes);
            let body = [header.as_flattened(), payload].concat();
            return ip_packet(peer, local, 17, 0, 6, &body);
        }
        5 => vec![echo, 0, 0, 0, 0, 1, 0, 1],
        _ => {
            let error = router::packet_too_big(&t.last_packet, peer, 1300).unwrap();
            error[if peer.is_ipv4() { 20 } else { 40 }..][..80].to_vec()
        }
    };
    input.damage(&mut message);
    message.resize(message.len().max(4), 0);
    ip_packet(peer, local, icmp, 0, 2, &message)
}

/// Mends the IPv4 header's checksum, if there is such a header.
fn reseal(packet: Vec<u8>) -> Vec<u8> {
    match Ipv4Packet::new_checked(&packet) {
        Ok(view) if view.version() == 4 => seal(packet),
        _ => packet,
    }
}

fn check_sound(packet: &[u8]) {
    let (from, to, protocol, body) = if packet[0] >> 4 == 4 {
        let view = Ipv4Packet::new_checked(packet).unwrap();
        assert!(view.verify_checksum() && usize::from(view.total_len()) == packet.len());
        let (from, to) = (view.src_addr().into(), view.dst_addr().into());
        (from, to, view.next_header(), view.payload())
    } else {
        let view = Ipv6Packet::new_checked(packet).unwrap();
        assert_eq!(view.total_len(), packet.len());
        let (from, to) = (view.src_addr().into(), view.dst_addr().into());
        (from, to, view.next_header(), view.payload())
    };
    let pseudo = match u8::from(protocol) {
        1 => 0,
        _ => checksum::pseudo_header(&from, &to, protocol, body.len() as u32),
    };
    assert_eq!(checksum::combine(&[pseudo, checksum::data(body)]), !0);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = Input::new(bytes);
    let mut t = Script::listening(config(|_| {}));
    if input.flip() {
        t = t.over_ipv6();
    }
    let mut t = t.open(syn().mss(1012).sack_permitted(true).stamp(9_000));
    t.write(2000).expect_segments(1..2001);

    t.endpoint.keep_unhandled(input.flip());
    if input.flip() {
        t.endpoint.bind_udp_on_all_ports().unwrap();
        t.endpoint.intercept(1, None).unwrap();
    }

    let mut packet = draw_packet(&mut input, &mut t);
    input.damage(&mut packet);
    let packet = reseal(packet);
    let checksum = input.pick(&[Checksum::Trusted, Checksum::Unverified]);
    let verdict = t.endpoint.handle_packet(t.now(), &packet, checksum);

    let stats = t.endpoint.stats();
    for &reason in DropReason::ALL {
        let expected = verdict == Verdict::Dropped(reason);
        assert_eq!(stats.dropped(reason), u64::from(expected));
    }
    let answers: Vec<_> = std::iter::from_fn(|| t.next_packet()).collect();
    answers.iter().for_each(|answer| check_sound(answer));
    // Only the peer can have data resent. A stranger gets one packet, of about its own size.
    if t.counters().retransmissions == 0 {
        assert!(answers.len() <= 1 && answers.concat().len() <= packet.len() + 48);
    }
});
