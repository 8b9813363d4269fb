//! Windows in both directions, silly window avoidance and Nagle (RFC 9293 §3.7.4, §3.8.6).

use thintcp_core::{AckMode, Error, Event};

use crate::support::*;

fn established() -> Script {
    Script::established(config(|_| {}))
}

/// A window probe: no data, one before the first unacknowledged byte.
fn probe(unacknowledged: i64) -> Segment {
    ack(1).seq(unacknowledged - 1)
}

#[test]
fn a_closed_window_is_probed_so_a_lost_update_does_no_harm() {
    let mut t = established();
    t.inject(ack(1).window(0)).write(100);
    t.at(ms(250)).expect(probe(1)).inject(ack(1).window(0));
    t.at(ms(750)).expect(probe(1)).inject(ack(1).window(0));
    t.at(ms(1750))
        .expect(probe(1))
        .inject(ack(1).window(5000))
        .expect(data(1..101));
    assert_eq!((t.counters().timeouts, t.info().backoff), (0, 0));
}

#[test]
fn a_peer_that_answers_probes_is_kept_for_ever_and_a_silent_one_is_not() {
    let mut t = established();
    t.inject(ack(1).window(0)).write(100);
    for second in 1..3600 {
        if !t.drain_until(secs(second)).is_empty() {
            t.inject(ack(1).window(0));
        }
    }
    assert_eq!(t.error(), None);
    assert!((30..50).contains(&t.endpoint.stats().window_probes));
    t.drain_until(secs(3900));
    assert_eq!(t.error(), Some(Error::TimedOut));
}

#[test]
fn the_window_shrinks_below_the_flight_to_zero_and_reopens() {
    let mut t = established();
    t.write(4000).expect_segments(1..4001);
    t.at(ms(50)).inject(ack(1001).window(0));
    let sent = t.drain_until(secs(2));
    assert!(
        !sent.is_empty() && sent.iter().all(|(_, segment)| probe(1001).matches(segment)),
        "{sent:?}"
    );

    t.inject(ack(1001).window(1500))
        .expect(data(1001..2001))
        .expect(data(2001..2501))
        .expect_nothing();
    t.at(ms(2050))
        .inject(ack(2501).window(9000))
        .expect(data(2501..3001))
        .expect(data(3001..4001));
    t.at(ms(2100))
        .inject(ack(4001))
        .expect_silence_until(secs(100));
    assert_eq!(t.info().ssthresh, None, "a closed window is not congestion");
}

#[test]
fn an_old_segment_does_not_update_the_window() {
    let mut t = established();
    t.inject(data(101..201).window(3000)).drain();
    t.inject(data(1..101).window(0)).drain();
    assert_eq!(t.info().peer_window, 3000);
}

#[test]
fn the_peers_window_is_scaled() {
    let mut t = Script::listening(config(|_| {})).open(syn().mss(1000).scale(3));
    t.inject(ack(1).window(250))
        .write(5000)
        .expect_segments(1..2001)
        .expect_nothing();
}

#[test]
fn a_silly_window_is_used_only_after_a_timeout() {
    let mut t = established();
    t.inject(ack(1).window(100)).write(3000);
    t.at(ms(250)).expect(data(1..101));
}

#[test]
fn our_window_closes_and_reopens_in_worthwhile_steps() {
    let mut t = Script::established(config(|config| {
        (config.recv_buffer, config.acks) = (3000, AckMode::Immediate)
    }));
    t.inject(data(1..1001)).expect(ack(1001).window(2000));
    t.inject(data(1001..3501)).expect(ack(3001).window(0));
    t.inject(data(3001..3002)).expect(ack(3001).window(0));
    t.inject(ack(1).seq(3000)).expect(ack(3001).window(0));

    t.endpoint.consume(t.id.unwrap(), 999);
    t.expect_nothing();
    t.endpoint.consume(t.id.unwrap(), 1);
    t.expect(ack(3001).window(1000))
        .read(1001..3001)
        .expect(ack(3001).window(3000));
}

#[test]
fn a_full_window_still_takes_acks_and_a_fin() {
    let mut t = Script::established(config(|config| config.recv_buffer = 1024));
    t.inject(data(1..1025))
        .expect(ack(1025).window(0))
        .write(10)
        .expect(data(1..11));
    t.inject(fin(1025).ack(11)).expect(ack(1026));
    assert_eq!(t.info().in_flight, 0);
}

#[test]
fn nagle_holds_small_writes_while_one_is_unacknowledged() {
    let mut t = Script::established(config(|config| config.nagle = true));
    t.write(10).expect(data(1..11));
    t.at(ms(5)).write(10).at(ms(10)).write(10);
    t.at(ms(50)).inject(ack(11)).expect(data(11..31));
    t.write(1005).expect(data(31..1031)).expect_nothing();
    t.shutdown().expect(data(1031..1036).with(FIN));
}

#[test]
fn a_full_send_buffer_blocks_until_there_is_real_room() {
    let mut t = Script::established(config(|config| config.send_buffer = 6000));
    let id = t.id.unwrap();
    t.write(6000).expect_segments(1..6001);
    assert_eq!(t.endpoint.write(t.now(), id, b"x"), Err(Error::WouldBlock));
    assert_eq!(t.at(ms(50)).inject(ack(1001)).events(), []);
    assert_eq!(t.inject(ack(2001)).events(), [Event::Writable(id)]);
    assert_eq!(t.endpoint.send_capacity(id), Ok(2000));
}

#[test]
fn a_writer_is_woken_while_a_hole_holds_the_cumulative_ack_back() {
    let config = config(|config| config.initial_window = 100);
    let mut t = Script::listening(config).open(syn().mss(1000).sack_permitted(true).scale(7));
    let id = t.endpoint.connections().next().unwrap();
    let taken = t.endpoint.write(t.now(), id, &bytes(0..300_000));
    assert_eq!(taken, Ok(256 << 10));
    t.drain();
    assert_eq!(
        t.inject(ack(1).sack(1001..2001)).events(),
        [Event::Writable(id)]
    );
}

#[test]
fn tiny_writes_merge_once_too_many_packets_are_in_flight() {
    let mut t = established();
    let packets: usize = (0..1000).map(|_| t.write(1).drain().len()).sum();
    assert_eq!(packets, 256);
    t.at(ms(50)).inject(ack(2)).expect(data(257..1001));
}
