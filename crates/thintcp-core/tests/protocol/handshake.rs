//! Opening connections (RFC 9293 §3.5) and negotiating options.

use thintcp_core::{Error, Event, Recovery, State};

use crate::support::*;

fn plain() -> thintcp_core::Config {
    config(|_| {})
}

#[test]
fn active_open_offers_every_option_and_completes() {
    let mut t = Script::connecting(plain());
    t.expect(
        syn()
            .with(ECE | CWR)
            .mss(1460)
            .scale(7)
            .sack_permitted(true)
            .window(65_535),
    )
    .expect_state(State::SynSent);
    t.at(ms(30))
        .inject(syn_ack().mss(1200).scale(2).sack_permitted(true).echo(0))
        .expect(ack(1).seq(1).echo(10_030));

    assert_eq!(t.events(), [Event::Connected(t.id.unwrap())]);
    let info = t.info();
    assert_eq!(
        (info.state, info.mss, info.srtt),
        (State::Established, 1188, Some(ms(30)))
    );
    assert_eq!(
        (info.sack, info.timestamps, info.ecn, info.window_scale),
        (true, true, false, Some((2, 7)))
    );
    t.expect_silence_until(secs(100_000));
}

#[test]
fn passive_open_answers_only_the_options_offered() {
    let mut t = Script::listening(plain());
    t.inject(syn());
    let answer = t.drain().remove(0);
    assert_eq!(
        (
            answer.flags,
            answer.scale,
            answer.sack_permitted,
            answer.stamp
        ),
        (SYN | ACK, None, Some(false), None)
    );
    assert_eq!(t.events(), []);

    t.at(ms(10)).inject(ack(1));
    assert_eq!(t.events(), [Event::Acceptable(t.listener.unwrap())]);
    let info = t.accept().info();
    assert_eq!((info.mss, info.recovery), (536, Recovery::NewReno));
}

#[test]
fn ipv6_has_its_own_segment_sizes() {
    let mut t = Script::listening(plain()).over_ipv6();
    t.inject(syn())
        .expect(syn_ack().mss(1440))
        .inject(ack(1))
        .accept();
    t.write(1300).expect(data(1..1221)).expect(data(1221..1301));
}

#[test]
fn absurd_segment_sizes_are_replaced() {
    for (offered, used) in [(0, 524), (8, 76), (u16::MAX, 1448)] {
        let t = Script::listening(plain()).open(syn().mss(offered).stamp(1));
        assert_eq!(t.info().mss, used, "for an MSS of {offered}");
        assert_eq!(t.endpoint.stats().tiny_mss_offers, u64::from(offered == 8));
    }
}

#[test]
fn simultaneous_open() {
    let mut t = Script::connecting(plain());
    t.expect(syn());
    t.at(ms(10))
        .inject(syn())
        .expect(syn_ack())
        .expect_state(State::SynReceived);
    t.at(ms(30))
        .inject(syn_ack())
        .expect(ack(1))
        .expect_state(State::Established);
    t.write(5).expect(data(1..6));
}

#[test]
fn syn_backs_off_drops_ecn_and_gives_up() {
    let mut t = Script::connecting(plain());
    t.expect(syn().with(ECE | CWR));
    for second in [1, 3, 7, 15] {
        t.at(secs(second)).expect(syn().ecn(0));
    }
    t.expect_silence_until(ms(29_999))
        .expect_state(State::SynSent);
    t.expect_silence_until(secs(30));
    assert_eq!(
        (t.events(), t.error()),
        (vec![Event::Failed(t.id.unwrap())], Some(Error::TimedOut))
    );
}

#[test]
fn a_lost_syn_leaves_one_segment_and_a_long_rto() {
    let mut t = Script::connecting(config(|config| config.recovery = Recovery::NewReno));
    t.expect(syn()).write(3000).at(secs(1)).expect(syn());
    t.at(ms(1050))
        .inject(syn_ack().mss(1000))
        .expect(data(1..1001));
    t.at(ms(4050)).expect(data(1..1001));
}

#[test]
fn a_repeated_syn_draws_the_syn_ack_again() {
    let mut t = Script::listening(plain());
    t.inject(syn()).expect(syn_ack());
    t.at(ms(300)).inject(syn()).expect(syn_ack());
    t.at(secs(1)).expect(syn_ack());
}

#[test]
fn a_repeated_syn_ack_draws_the_ack_again() {
    let mut t = Script::connecting(plain());
    t.expect(syn()).inject(syn_ack()).expect(ack(1));
    t.at(secs(1)).inject(syn_ack()).expect(ack(1));
}

#[test]
fn data_stands_in_for_a_lost_final_ack() {
    let mut t = Script::listening(plain());
    t.inject(syn()).expect(syn_ack());
    t.at(ms(80)).inject(data(1..11).with(FIN)).expect(ack(12));
    t.accept().read(1..11).expect_state(State::CloseWait);
}

#[test]
fn a_wrong_ack_is_reset_and_the_handshake_goes_on() {
    let mut t = Script::listening(plain());
    t.inject(syn()).expect(syn_ack());
    t.inject(ack(77)).expect(rst(77));
    t.inject(ack(1)).accept();

    let mut t = Script::connecting(plain());
    t.expect(syn())
        .inject(syn_ack().ack(5))
        .expect(rst(5))
        .expect_state(State::SynSent);
}

#[test]
fn only_a_reset_that_acknowledges_the_syn_refuses() {
    let mut t = Script::connecting(plain());
    t.expect(syn())
        .inject(rst(0))
        .inject(rst(0).with(ACK).ack(9))
        .expect_state(State::SynSent);
    t.inject(rst(0).with(ACK).ack(1)).expect_nothing();
    assert_eq!(t.error(), Some(Error::Refused));
}

#[test]
fn a_reset_frees_a_half_open_connection() {
    let mut t = Script::listening(plain());
    t.inject(syn())
        .expect(syn_ack())
        .inject(rst(1))
        .expect_silence_until(secs(100));
    assert_eq!((t.events(), t.endpoint.stats().connections), (vec![], 0));
}

#[test]
fn a_closed_port_resets_all_but_resets() {
    let mut t = Script::new(|_| {});
    t.inject(syn()).expect(rst(0).with(ACK).ack(1));
    t.inject(data(1..5).ack(9)).expect(rst(9));
    t.inject(rst(1)).expect_nothing();
}

#[test]
fn many_handshakes_run_at_once() {
    let mut t = Script::new(|_| {}).listen(500);
    let mut acks = Vec::new();
    for port in 1..=500 {
        t.peer.set_port(port);
        acks.push(t.inject(syn()).expect(syn_ack()).packet(ack(1)));
    }
    for packet in acks.iter().rev() {
        t.inject_packet(packet);
    }
    for port in (1..=500).rev() {
        assert_eq!(t.accept().info().remote.port(), port);
    }
    assert_eq!(
        t.endpoint.accept(t.listener.unwrap()),
        Err(Error::WouldBlock)
    );
    assert_eq!(t.endpoint.stats().syn_cookies_sent, 0);
}

#[test]
fn a_full_accept_queue_drops_syns_until_there_is_room() {
    let mut t = Script::new(|_| {}).listen(1);
    t.inject(syn()).expect(syn_ack()).inject(ack(1));
    t.peer.set_port(2);
    t.inject(syn()).expect_nothing();
    t.accept().inject(syn()).expect(syn_ack());
}

#[test]
fn unlisten_resets_what_was_not_accepted() {
    let mut t = Script::listening(plain());
    t.inject(syn()).expect(syn_ack()).inject(ack(1));
    t.endpoint.unlisten(t.listener.unwrap());
    t.expect(rst(1).with(ACK)).expect_nothing();
    assert_eq!((t.events(), t.endpoint.stats().connections), (vec![], 0));
}

#[test]
fn initial_sequence_numbers_follow_a_clock_and_a_secret() {
    let initial = |port, time| {
        let mut t = Script::listening(plain());
        t.peer.set_port(port);
        t.at(time).inject(syn()).expect(syn_ack());
        u32::from_be_bytes(t.last_packet[24..28].try_into().unwrap())
    };
    assert_eq!(initial(1, secs(1)).wrapping_sub(initial(1, ms(0))), 250_000);
    assert!(initial(1, ms(0)).abs_diff(initial(2, ms(0))) > 1_000_000);
}

#[test]
fn connections_with_equal_settings_share_them_but_change_alone() {
    let mut t = Script::established(plain());
    let settings = config(|config| config.ttl = 9);
    let (now, remote) = (t.now(), "192.0.2.99:80".parse().unwrap());
    let [a, b] = [(); 2].map(|()| {
        let settings = Some(settings.clone());
        t.endpoint.connect(now, None, remote, settings).unwrap()
    });
    let held = |id| t.endpoint.connection_config(id).unwrap();
    assert!(std::ptr::eq(held(a), held(b)));
    t.endpoint
        .configure(now, a, config(|config| config.ttl = 7))
        .unwrap();
    let ttls = [a, b].map(|id| t.endpoint.connection_config(id).unwrap().ttl);
    assert_eq!(ttls, [7, 9]);
}

#[test]
fn bad_addresses_and_stale_ids_are_errors() {
    let mut t = Script::established(plain());
    let (now, id) = (t.now(), t.id.unwrap());
    assert_eq!(
        t.endpoint.listen("[::]:7000".parse().unwrap(), 1, None),
        Err(Error::AddrInUse)
    );
    assert_eq!(
        t.endpoint.listen("192.0.2.9:80".parse().unwrap(), 1, None),
        Err(Error::AddrNotAvailable)
    );
    assert_eq!(
        t.endpoint.connect(now, Some(t.local), t.peer, None),
        Err(Error::AddrInUse)
    );
    assert_eq!(
        t.endpoint
            .connect(now, None, "224.0.0.1:80".parse().unwrap(), None),
        Err(Error::AddrNotAvailable)
    );

    t.endpoint.abort(id);
    t.expect(rst(1).with(ACK)).expect_nothing();
    let reused = t.endpoint.connect(now, None, t.peer, None).unwrap();
    assert_eq!(
        (reused.index(), t.endpoint.write(now, id, b"x")),
        (id.index(), Err(Error::Closed))
    );
}
