//! UDP, and the packets that the stack leaves to the application.

use std::net::SocketAddr;

use thintcp_core::{Checksum, DropReason, Error, Event, UdpId, Verdict};

use crate::support::*;

const UDP: u8 = 17;
const GRE: u8 = 47;

/// A packet with smoltcp's checksums.
fn datagram(from: SocketAddr, to: SocketAddr, payload: &[u8]) -> Vec<u8> {
    let header = [from.port(), to.port(), 8 + payload.len() as u16, 0].map(u16::to_be_bytes);
    let body = [header.as_flattened(), payload].concat();
    ip_packet(from.ip(), to.ip(), UDP, 0, 6, &body)
}

fn in_each_family() -> [Script; 2] {
    [Script::new(|_| {}), Script::new(|_| {}).over_ipv6()]
}

fn bind(t: &mut Script) -> UdpId {
    t.endpoint.bind_udp("[::]:7000".parse().unwrap()).unwrap()
}

fn from_peer(t: &mut Script, payload: &[u8]) -> Verdict {
    let packet = datagram(t.peer, t.local, payload);
    t.inject_packet(&packet).verdict.clone()
}

#[test]
fn datagrams_agree_with_an_independent_encoder() {
    for mut t in in_each_family() {
        let id = bind(&mut t);
        from_peer(&mut t, b"question");
        assert_eq!(t.events(), [Event::Datagram(id)]);
        let (envelope, payload) = t.endpoint.recv_udp(id).unwrap();
        assert_eq!((envelope.from, envelope.to), (t.peer, t.local));
        assert_eq!(payload, b"question");

        t.endpoint.send_udp(id, None, t.peer, 64, b"reply").unwrap();
        let (sent, expected) = (
            t.next_packet().unwrap(),
            datagram(t.local, t.peer, b"reply"),
        );
        // IPv4's id and Don't Fragment differ, and come before the addresses.
        assert_eq!(sent[12..], expected[12..]);
    }
}

#[test]
fn a_checksum_is_verified_unless_the_device_has_or_ipv4_omits_it() {
    for mut t in in_each_family() {
        bind(&mut t);
        let bad = Verdict::Dropped(DropReason::Checksum);
        let omitted = if t.local.is_ipv4() {
            Verdict::Handled
        } else {
            bad.clone()
        };
        for (field, state, verdict) in [
            (1, Checksum::Unverified, bad),
            (1, Checksum::Trusted, Verdict::Handled),
            (0, Checksum::Unverified, omitted),
        ] {
            let mut packet = datagram(t.peer, t.local, b"");
            packet.splice(packet.len() - 2.., [0, field]);
            assert_eq!(t.endpoint.handle_packet(t.now(), &packet, state), verdict);
        }
    }
}

#[test]
fn a_sum_of_zero_is_not_sent_as_a_missing_checksum() {
    let mut t = Script::new(|_| {}).over_ipv6();
    let id = bind(&mut t);
    // A payload that equals the checksum without it brings the sum to zero.
    let payload = datagram(t.local, t.peer, &[0, 0])[46..48].to_vec();
    t.endpoint.send_udp(id, None, t.peer, 64, &payload).unwrap();
    assert_eq!(t.next_packet().unwrap()[46..48], [0xff, 0xff]);
}

#[test]
fn the_longest_datagram_crosses_in_fragments() {
    for (mut t, limit) in in_each_family().into_iter().zip([65_507, 65_527]) {
        let mut peer = Script::new(|config| config.any_address = true);
        let all = peer.endpoint.bind_udp_on_all_ports().unwrap();
        let (id, payload) = (bind(&mut t), bytes(0..limit as u64 + 1));
        let mut send = |payload| t.endpoint.send_udp(id, None, t.peer, 64, payload);
        assert_eq!(send(&payload), Err(Error::TooLong { limit }));
        assert_eq!(send(&payload[..limit]), Ok(()));
        while let Some(piece) = t.next_packet() {
            peer.inject_packet(&piece);
        }
        assert_eq!(peer.endpoint.recv_udp(all).unwrap().1, payload[..limit]);
    }
}

#[test]
fn a_socket_sends_only_from_addresses_that_it_receives_for() {
    let mut t = Script::new(|_| {});
    let (one, all) = (bind(&mut t), t.endpoint.bind_udp_on_all_ports().unwrap());
    for (id, from, works) in [
        (one, Some("192.0.2.2:7000"), true),
        (one, Some("192.0.2.2:53"), false),
        (all, Some("192.0.2.2:53"), true),
        (all, Some("192.0.2.3:53"), false),
        (all, Some("[2001:db8::2]:53"), false),
        (all, None, false),
    ] {
        let from = from.map(|from| from.parse().unwrap());
        let sent = t.endpoint.send_udp(id, from, t.peer, 64, b"");
        assert_eq!(sent.err(), (!works).then_some(Error::AddrNotAvailable));
    }
}

#[test]
fn a_closed_port_is_reported_once_to_a_connected_socket() {
    for mut t in in_each_family() {
        let (id, mut peer) = (bind(&mut t), Script::new(|it| it.any_address = true));
        t.endpoint.connect_udp(id, t.peer).unwrap();
        t.endpoint.send_udp(id, None, t.peer, 64, b"hello").unwrap();
        peer.inject_packet(&t.next_packet().unwrap());
        t.inject_packet(&peer.next_packet().unwrap());
        assert_eq!(t.events(), [Event::Datagram(id)]);
        assert_eq!(t.endpoint.recv_udp(id), Err(Error::Refused));
        assert_eq!(t.endpoint.recv_udp(id), Err(Error::WouldBlock));
    }
}

#[test]
fn errors_for_a_closed_port_are_limited_in_rate() {
    let mut t = Script::new(|_| {});
    for (at, answered) in [(0, 50), (10, 10), (5000, 50)] {
        t.at(ms(at));
        let draws_error = |_: &u32| {
            from_peer(&mut t, b"anyone?");
            t.next_packet().is_some()
        };
        assert_eq!((0..100).filter(draws_error).count(), answered);
    }
}

#[test]
fn even_empty_datagrams_fill_a_socket() {
    let mut t = Script::new(|config| config.datagram_buffer = 1024);
    let id = bind(&mut t);
    for _ in 0..8 {
        assert_eq!(from_peer(&mut t, b""), Verdict::Handled);
    }
    assert_eq!(
        from_peer(&mut t, b""),
        Verdict::Dropped(DropReason::BufferLimit)
    );
    t.endpoint.recv_udp(id).unwrap();
    assert_eq!(from_peer(&mut t, b""), Verdict::Handled);
}

#[test]
fn what_the_stack_has_no_use_for_is_kept_on_request() {
    let mut t = Script::new(|config| config.any_address = true);
    let (peer, stranger) = (t.peer.ip(), "198.51.100.7".parse().unwrap());
    let ping = |to| ip_packet(peer, to, 1, 0, 2, &[8, 0, 0, 0, 0, 1, 0, 1]);
    for (packet, is_answered_otherwise) in [
        (ip_packet(peer, stranger, GRE, 0, 0, &[0; 8]), false),
        (
            datagram(t.peer, "224.0.0.251:5353".parse().unwrap(), b"?"),
            false,
        ),
        (datagram(t.peer, t.local, b"closed port"), true),
        (ping(stranger), true),
    ] {
        t.endpoint.keep_unhandled(false);
        let answer = t.inject_packet(&packet).next_packet();
        assert_eq!(answer.is_some(), is_answered_otherwise);

        t.endpoint.keep_unhandled(true);
        let padded = [&packet[..], &[0; 4]].concat();
        t.inject_packet(&padded).expect_nothing();
        assert_eq!(t.events(), [Event::Unhandled]);
        assert_eq!(t.endpoint.next_unhandled(), Ok(packet));
    }
    let own = ping(t.local.ip());
    assert!(t.inject_packet(&own).next_packet().is_some());
    t.inject_packet(&own[..24]);
    assert_eq!(t.endpoint.next_unhandled(), Err(Error::WouldBlock));
}

#[test]
fn a_checksum_that_offload_left_undone_is_finished() {
    let mut t = Script::new(|_| {});
    t.local = "198.51.100.7:53".parse().unwrap();
    t.endpoint.keep_unhandled(true);
    for (sound, at) in [
        (datagram(t.peer, t.local, b"odd"), 26),
        (t.packet(data(1..4)), 36),
    ] {
        let mut packet = sound.clone();
        packet[at] ^= 0x55;
        t.endpoint
            .handle_packet(t.now(), &packet, Checksum::Trusted);
        assert_eq!(t.endpoint.next_unhandled(), Ok(sound));
    }
}

#[test]
fn a_packet_of_the_application_leaves_unchanged_if_it_can() {
    let mut t = Script::new(|_| {});
    let packet = |len| ip_packet(t.local.ip(), t.peer.ip(), GRE, 0, 0, &vec![7; len]);
    let (longest, too_long) = (packet(1480), packet(1481));
    assert_eq!(
        t.endpoint.send_packet(&too_long),
        Err(Error::TooLong { limit: 1500 })
    );
    assert_eq!(t.endpoint.send_packet(&longest[1..]), Err(Error::NotIp));
    t.endpoint.send_packet(&longest).unwrap();
    assert_eq!(t.next_packet(), Some(longest));
}
