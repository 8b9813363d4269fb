//! What tells each counting recovery mode from its neighbour.

use thintcp_core::{Config, Recovery};

use crate::support::*;

/// Ten segments have left at time zero, and it is now one round trip later.
pub fn flight(recovery: Recovery, total: u64, change: impl FnOnce(&mut Config)) -> Script {
    let mut t = Script::established(config(|config| {
        (config.recovery, config.congestion) = (recovery, "reno".parse().unwrap());
        change(config);
    }));
    t.write(total).expect_segments(1..10_001).at(ms(50));
    t
}

/// Segments 1 and 3 were lost; the first is repaired, and its ACK is partial.
fn two_losses_without_sack(recovery: Recovery) -> Script {
    let mut t = flight(recovery, 10_000, |_| {});
    t.inject(ack(1))
        .inject(ack(1))
        .inject(ack(1))
        .expect(data(1..1001));
    for _ in 0..5 {
        t.inject(ack(1));
    }
    t.at(ms(100)).inject(ack(2001));
    t
}

#[test]
fn reno_needs_a_timeout_for_a_second_loss() {
    let mut t = two_losses_without_sack(Recovery::Reno);
    assert!(!t.info().in_recovery);
    t.at(ms(350)).expect(data(2001..3001));
    assert_eq!(t.counters().timeouts, 1);
}

#[test]
fn newreno_repairs_one_hole_each_round_trip() {
    let mut t = two_losses_without_sack(Recovery::NewReno);
    t.expect(data(2001..3001))
        .at(ms(150))
        .inject(ack(10_001))
        .expect_silence_until(secs(10));
    assert_eq!(
        (t.counters().timeouts, t.info().ssthresh, t.info().cwnd),
        (0, Some(5000), 2000)
    );
}

#[test]
fn sack_repairs_both_holes_in_one_round_trip() {
    let mut t = flight(Recovery::Sack, 10_000, |_| {});
    t.inject(ack(1).sack(1001..2001))
        .inject(ack(1).sack(3001..4001).sack(1001..2001));
    t.inject(ack(1).sack(3001..5001).sack(1001..2001))
        .expect(data(1..1001));
    // The second hole is lost with three above it, and waits until pipe is below five.
    t.inject(ack(1).sack(3001..6001).sack(1001..2001));
    t.inject(ack(1).sack(3001..7001).sack(1001..2001))
        .expect(data(2001..3001));
}

#[test]
fn fack_starts_on_one_distant_sack_where_sack_waits() {
    flight(Recovery::Sack, 10_000, |_| {})
        .inject(ack(1).sack(4001..5001))
        .expect_nothing();
    flight(Recovery::Fack, 10_000, |_| {})
        .inject(ack(1).sack(4001..5001))
        .expect(data(1..1001));
    flight(Recovery::Fack, 10_000, |_| {})
        .inject(ack(1).sack(2001..3001))
        .expect_nothing();
}

#[test]
fn fack_waits_for_the_timeout_where_rack_goes_by_time() {
    for (recovery, repaired_at) in [(Recovery::Fack, 250), (Recovery::Rack, 63)] {
        flight(recovery, 10_000, |_| {})
            .inject(ack(1).sack(1001..2001))
            .at(ms(repaired_at))
            .expect(data(1..1001));
    }
}

#[test]
fn sack_rescues_a_lost_tail_once() {
    let mut t = flight(Recovery::Sack, 10_000, |_| {});
    t.inject(ack(1).sack(1001..8001)).expect(data(1..1001));
    t.at(ms(100))
        .inject(ack(8001))
        .expect(data(9001..10_001))
        .expect_nothing();
    t.at(ms(150))
        .inject(ack(8001).sack(9001..10_001))
        .expect(data(8001..9001));
}

#[test]
fn duplicate_acks_inflate_the_window_until_new_data_flows() {
    let mut t = flight(Recovery::Reno, 20_000, |config| {
        config.limited_transmit = false
    });
    t.inject(ack(1))
        .inject(ack(1))
        .inject(ack(1))
        .expect(data(1..1001));
    t.inject(ack(1))
        .inject(ack(1))
        .inject(ack(1))
        .expect(data(10_001..11_001));
    t.inject(ack(1)).expect(data(11_001..12_001));
    t.at(ms(100))
        .inject(ack(10_001))
        .expect_segments(12_001..15_001)
        .expect_nothing();
}

#[test]
fn limited_transmit_sends_on_the_first_two_duplicates() {
    let mut t = flight(Recovery::NewReno, 20_000, |_| {});
    t.inject(ack(1))
        .expect(data(10_001..11_001))
        .inject(ack(1))
        .expect(data(11_001..12_001));
    t.inject(ack(1)).expect(data(1..1001));
    assert_eq!(t.info().ssthresh, Some(5000));

    flight(Recovery::Sack, 20_000, |_| {})
        .inject(ack(1).sack(1001..2001))
        .expect(data(10_001..11_001));
    flight(Recovery::Sack, 20_000, |config| {
        config.limited_transmit = false
    })
    .inject(ack(1).sack(1001..2001))
    .expect_nothing();
}

#[test]
fn window_updates_and_data_are_no_duplicate_acks() {
    let mut t = flight(Recovery::NewReno, 10_000, |_| {});
    for step in 1..5 {
        t.inject(ack(1).window(60_000 + step)).expect_nothing();
    }
    for step in 0..4 {
        t.inject(data(1 + step..2 + step).window(60_004)).drain();
    }
    assert_eq!(t.counters().retransmissions, 0);
}

#[test]
fn after_a_timeout_newreno_ignores_the_duplicates_that_it_caused() {
    for (recovery, recoveries) in [(Recovery::NewReno, 0), (Recovery::Reno, 1)] {
        let mut t = flight(recovery, 12_000, |config| config.frto = false);
        t.at(ms(250))
            .expect(data(1..1001))
            .at(ms(300))
            .inject(ack(10_001))
            .expect_segments(10_001..12_001);
        t.inject(ack(10_001))
            .inject(ack(10_001))
            .inject(ack(10_001));
        assert_eq!(t.counters().recoveries, recoveries);
    }
}

/// `count` writes of 100 bytes have left at time zero.
pub fn thin(count: i64, change: impl FnOnce(&mut Config)) -> Script {
    let mut t = Script::established(config(|config| {
        config.recovery = Recovery::NewReno;
        change(config);
    }));
    for start in (0..count).map(|index| 1 + 100 * index) {
        t.write(100).expect(data(start..start + 100));
    }
    t
}

#[test]
fn a_thin_stream_may_retransmit_on_the_first_duplicate() {
    thin(4, |_| {}).at(ms(50)).inject(ack(1)).expect_nothing();
    thin(4, |config| config.thin_fast_retransmit = true)
        .at(ms(50))
        .inject(ack(1))
        .expect(data(1..101));
    thin(5, |config| config.thin_fast_retransmit = true)
        .at(ms(50))
        .inject(ack(1))
        .expect_nothing();
    thin(5, |config| {
        (config.thin_fast_retransmit, config.thin_threshold) = (true, 5)
    })
    .at(ms(50))
    .inject(ack(1))
    .expect(data(1..101));
}

#[test]
fn a_thin_streams_retransmission_may_be_filled_with_later_data() {
    thin(4, |_| {}).at(ms(250)).expect(data(1..101));
    thin(4, |config| config.thin_fill = true)
        .at(ms(250))
        .expect(data(1..401))
        .expect_nothing();
    thin(5, |config| config.thin_fill = true)
        .at(ms(250))
        .expect(data(1..101));
}

#[test]
fn vegas_retransmits_an_overdue_segment_on_the_first_duplicate_and_cuts_by_a_quarter() {
    let vegas = |config: &mut Config| config.congestion = "vegas".parse().unwrap();
    flight(Recovery::Reno, 10_000, vegas)
        .at(ms(149))
        .inject(ack(1))
        .expect_nothing();

    let mut t = flight(Recovery::Reno, 10_000, vegas);
    t.at(ms(151)).inject(ack(1)).expect(data(1..1001));
    assert_eq!(t.info().cwnd, 7500);
    // The next hole goes on the first new ACK, and predates the cut.
    t.at(ms(201)).inject(ack(2001)).expect(data(2001..3001));
    assert_eq!(t.info().cwnd, 7500);
}

#[test]
fn a_live_connection_can_change_its_mode_and_controller() {
    let mut t = flight(Recovery::Sack, 10_000, |_| {});
    let changed = config(|config| {
        (config.recovery, config.congestion) = (Recovery::Fack, "scalable".parse().unwrap())
    });
    t.endpoint
        .configure(t.now(), t.id.unwrap(), changed)
        .unwrap();
    t.inject(ack(1).sack(4001..5001)).expect(data(1..1001));
    assert_eq!((t.info().congestion, t.info().cwnd), ("scalable", 8750));
}

#[test]
fn after_two_timeouts_the_filling_fits_any_path() {
    let mut t = thin(0, |config| config.thin_fill = true);
    for _ in 0..4 {
        t.write(200).drain();
    }
    let sizes: Vec<_> = t
        .drain_until(secs(2))
        .iter()
        .map(|(_, segment)| segment.len)
        .collect();
    assert_eq!(sizes, [800, 400, 400, 400, 400]);
}
