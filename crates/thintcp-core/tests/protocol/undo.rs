//! Which reports take a reduction back (RFC 3708, RFC 3522), and which prove nothing.

use thintcp_core::{Recovery, Redundancy};

use crate::modes::flight;
use crate::support::*;

/// From `start` on, at `time`: a segment is late and is retransmitted, and then all is acknowledged.
fn late_segment(t: &mut Script, start: i64, time: u64) {
    t.at(ms(time))
        .write(4000)
        .expect_segments(start..start + 4000);
    t.at(ms(time + 50))
        .inject(ack(start).sack(start + 1000..start + 4000));
    assert_eq!(t.drain_until(ms(time + 80)).len(), 1);
    t.inject(ack(start + 4000));
}

#[test]
fn each_retransmission_needs_a_report_of_its_own() {
    let mut t = flight(Recovery::Sack, 10_000, |_| {});
    t.inject(ack(1).sack(2001..10_001))
        .expect_segments(1..2001)
        .inject(ack(10_001));
    t.inject(ack(10_001).sack(1..1001))
        .inject(ack(10_001).sack(1..1001));
    assert_eq!(
        (t.counters().needless_retransmissions, t.counters().undos),
        (1, 0)
    );
    t.inject(ack(10_001).sack(1001..2001));
    assert_eq!(
        (t.counters().needless_retransmissions, t.counters().undos),
        (2, 1)
    );
}

#[test]
fn a_mark_keeps_the_reduction_whatever_is_reported() {
    let hello = syn().with(ECE | CWR).mss(1000).sack_permitted(true);
    let mut t = Script::listening(config(|_| {})).open(hello);
    late_segment(&mut t, 1, 0);
    t.inject(ack(4001).with(ECE))
        .inject(ack(4001).sack(1..1001));
    assert_eq!(t.counters().undos, 0);
}

#[test]
fn a_duplicate_of_data_that_left_once_discredits_later_reports() {
    let mut t = Script::established(config(|_| {}));
    t.write(100)
        .expect(data(1..101))
        .at(ms(50))
        .inject(ack(101).sack(1..101));
    late_segment(&mut t, 101, 100);
    assert_eq!(t.inject(ack(4101).sack(101..1101)).counters().undos, 0);
}

#[test]
fn a_report_of_a_forgotten_retransmission_does_not() {
    let mut t = Script::established(config(|_| {}));
    late_segment(&mut t, 1, 0);
    t.at(secs(10)).inject(ack(4001).sack(1..1001));
    assert_eq!(t.counters().undos, 0);
    late_segment(&mut t, 4001, 10_000);
    assert_eq!(t.inject(ack(8001).sack(4001..5001)).counters().undos, 1);
}

#[test]
fn where_data_was_copied_too_only_the_echo_names_the_retransmission() {
    for (echo, needless) in [(10, 0), (250, 1)] {
        let mut t =
            Script::with_timestamps(config(|config| config.redundancy = Redundancy::Fixed(2)));
        t.write(100).drain_until(ms(300));
        t.inject(ack(101).sack(1..101).echo(echo));
        assert_eq!(t.counters().needless_retransmissions, needless);
    }
}

#[test]
fn a_timeout_stands_if_it_was_the_acks_that_were_lost() {
    let mut t = Script::with_timestamps(config(|config| {
        (config.recovery, config.frto) = (Recovery::Sack, false)
    }));
    t.write(2000).drain_until(ms(300));
    assert_eq!(
        (
            t.info().backoff,
            t.inject(ack(2001).echo(0)).counters().undos
        ),
        (1, 0)
    );
}

#[test]
fn the_reordering_window_narrows_again_after_sixteen_recoveries() {
    // With these settings, no loss narrows the congestion window.
    let mut t = Script::established(config(|config| {
        config.congestion = "ceten-c:optimistic=1".parse().unwrap();
        config.error_rate = Some(1.0);
    }));
    late_segment(&mut t, 1, 0);
    t.inject(ack(4001).sack(1..1001));

    let waits: Vec<_> = (1..=17)
        .map(|round| {
            let (start, time) = (1 + 4000 * round as i64, 200 * round);
            t.at(ms(time)).write(4000).drain_until(ms(time + 50));
            let sent = t
                .inject(ack(start).sack(start + 1000..start + 4000))
                .drain_until(ms(time + 130));
            t.inject(ack(start + 4000));
            sent[0].0 - time - 50
        })
        .collect();
    assert_eq!((&waits[..16], waits[16]), (&[25; 16][..], 13));
}
