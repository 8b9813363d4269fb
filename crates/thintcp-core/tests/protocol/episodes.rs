//! Where one episode of recovery ends and the next begins, and what each may conclude.

use thintcp_core::{Config, Recovery, Redundancy};

use crate::modes::{flight, thin};
use crate::support::*;

fn reno(recovery: Recovery) -> Config {
    config(|config| (config.recovery, config.congestion) = (recovery, "reno".parse().unwrap()))
}

fn duplicates(t: &mut Script, count: usize) {
    for _ in 0..count {
        t.inject(ack(1)).drain();
    }
}

#[test]
fn only_newrenos_first_partial_ack_restarts_the_timer() {
    let mut t = flight(Recovery::NewReno, 10_000, |_| {});
    duplicates(&mut t, 5);
    for (time, hole) in [(100, 2001), (150, 4001), (200, 6001), (250, 8001)] {
        t.at(ms(time))
            .inject(ack(hole))
            .expect(data(hole..hole + 1000));
    }
    t.at(ms(350)).expect(data(8001..9001));
}

#[test]
fn a_partial_ack_deflates_the_window_by_all_but_one_segment() {
    let mut t = flight(Recovery::NewReno, 30_000, |config| {
        config.limited_transmit = false
    });
    duplicates(&mut t, 8);
    t.at(ms(100)).inject(ack(2001)).expect(data(2001..3001));
    t.expect(data(13_001..14_001)).expect_nothing();
}

#[test]
fn three_sacked_segments_prove_a_loss_also_in_one_ack() {
    for (sacked_to, retransmissions) in [(3001, 0), (4001, 1)] {
        let mut t = flight(Recovery::Sack, 10_000, |_| {});
        t.inject(ack(1).sack(1001..sacked_to)).drain();
        assert_eq!(t.counters().retransmissions, retransmissions);
    }
}

#[test]
fn fack_measures_from_the_cumulative_ack_and_counts_small_segments() {
    flight(Recovery::Fack, 10_000, |_| {})
        .inject(ack(2001).sack(3001..5001))
        .expect_nothing();

    let mut t = thin(5, |config| config.recovery = Recovery::Fack);
    t.at(ms(50))
        .inject(ack(1).sack(101..201))
        .inject(ack(1).sack(301..401).sack(101..201));
    t.inject(ack(1).sack(301..501).sack(101..201))
        .expect(data(1..101))
        .expect(data(201..301));
}

/// A mark has halved the window, with ten segments sent.
fn marked() -> Script {
    let hello = syn().with(ECE | CWR).mss(1000).sack_permitted(true);
    let mut t = Script::listening(reno(Recovery::Sack)).open(hello);
    t.write(10_000).expect_segments(1..10_001);
    t.at(ms(50)).inject(ack(2001).with(ECE));
    assert_eq!(t.info().ssthresh, Some(4000));
    t
}

#[test]
fn a_loss_reduces_again_only_if_it_was_sent_after_the_mark() {
    let mut t = marked();
    t.inject(ack(2001).sack(3001..6001))
        .expect(data(2001..3001));
    assert_eq!(t.info().ssthresh, Some(4000));

    let mut t = marked();
    t.inject(ack(10_001)).inject(ack(10_001).with(ECE));
    assert_eq!(t.info().ssthresh, Some(4000));
    t.write(4000).expect_segments(10_001..14_001);
    t.at(ms(100))
        .inject(ack(10_001).sack(11_001..14_001))
        .expect(data(10_001..11_001));
    assert_eq!(t.info().ssthresh, Some(2000));
}

#[test]
fn so_does_a_timeout() {
    let mut t = marked();
    t.at(ms(300)).expect(data(2001..3001));
    assert_eq!(t.info().ssthresh, Some(4000));

    let mut t = marked();
    t.inject(ack(10_001))
        .write(4000)
        .expect_segments(10_001..14_001);
    t.at(ms(300)).expect(data(10_001..11_001));
    assert_eq!(t.info().ssthresh, Some(2000));
}

#[test]
fn at_a_timeout_only_rack_spares_what_has_just_left() {
    for (recovery, timeout, resent) in [(Recovery::Rack, 600, 0), (Recovery::Sack, 850, 1)] {
        let mut t = Script::established(reno(recovery));
        t.write(100)
            .expect(data(1..101))
            .at(ms(50))
            .inject(ack(101));
        t.at(ms(100)).write(100).drain_until(ms(timeout - 10));
        t.write(100)
            .expect(data(201..301))
            .at(ms(timeout))
            .expect(data(101..201));
        assert_eq!(t.drain().len(), resent, "{recovery}");
    }
}

#[test]
fn frto_tests_a_second_timeout_but_none_within_a_recovery() {
    let mut t = flight(Recovery::Sack, 30_000, |_| {});
    t.drain_until(ms(760));
    t.inject(ack(1001)).expect_segments(10_001..12_001);

    let mut t = flight(Recovery::Sack, 30_000, |_| {});
    t.inject(ack(1).sack(7001..10_001)).drain_until(ms(810));
    assert_eq!(t.counters().timeouts, 2);
    t.inject(ack(1001).sack(7001..10_001))
        .expect(data(1001..2001));
}

#[test]
fn no_second_probe_goes_until_the_rtt_has_been_measured_again() {
    for (measured, probes) in [(false, 1), (true, 2)] {
        let mut t = Script::established(reno(Recovery::Rack));
        t.write(40).drain_until(ms(300));
        t.inject(ack(41).sack(1..41));
        if measured {
            t.write(40).drain_until(ms(350));
            t.inject(ack(81));
        }
        t.write(2000).drain_until(ms(500));
        assert_eq!(t.counters().tail_probes, probes);
    }
}

#[test]
fn a_probe_is_judged_only_by_an_ack_beyond_it() {
    let mut t = Script::established(reno(Recovery::Rack));
    t.write(40).drain_until(ms(300));
    assert_eq!(t.inject(ack(41)).info().ssthresh, None);
    // The original's ACK was only late, and here is the probe's.
    t.inject(ack(41).sack(1..41)).write(40).drain_until(ms(350));
    assert_eq!(t.inject(ack(81)).info().ssthresh, None);
}

#[test]
fn an_ack_that_is_too_soon_for_the_retransmission_condemns_nothing() {
    let mut t = Script::established(reno(Recovery::Rack));
    t.write(4000).expect_segments(1..4001);
    t.at(ms(20)).write(1000).expect(data(4001..5001));
    t.at(ms(50))
        .inject(ack(1).sack(1001..4001))
        .expect(data(1..1001));
    t.at(ms(55)).inject(ack(4001)).expect_silence_until(ms(100));
}

#[test]
fn reordering_shows_also_in_an_ack_for_several_segments() {
    let mut t = Script::established(reno(Recovery::Rack));
    t.write(3000).expect_segments(1..3001);
    t.at(ms(50))
        .inject(ack(1).sack(1001..2001))
        .inject(ack(3001));
    t.write(4000).expect_segments(3001..7001);
    t.at(ms(100)).inject(ack(3001).sack(4001..7001));
    t.at(ms(113)).expect(data(3001..4001));
}

#[test]
fn without_timestamps_copied_data_bounds_the_rtt_from_above() {
    let mut t = Script::established(config(|config| config.redundancy = Redundancy::Fixed(2)));
    t.write(100).drain_until(ms(90));
    let info = t.inject(ack(101)).info();
    assert_eq!((info.srtt, info.min_rtt), (Some(ms(55)), Some(ms(50))));
}
