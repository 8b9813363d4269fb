//! RACK-TLP (RFC 8985), PRR (RFC 6937) and undo (RFC 3708).

use crate::support::*;

fn established() -> Script {
    Script::established(config(|config| config.congestion = "reno".parse().unwrap()))
}

#[test]
fn a_lost_tail_is_repaired_before_the_rto() {
    let mut t = established();
    t.write(40).expect(data(1..41));
    t.at(ms(20)).write(40).expect(data(41..81));
    t.at(ms(122)).expect(data(41..81));
    t.at(ms(172))
        .inject(ack(1).sack(41..81))
        .expect(data(1..41));
    t.at(ms(222)).inject(ack(81)).expect_silence_until(secs(5));
    assert_eq!((t.counters().timeouts, t.counters().tail_probes), (0, 1));
}

#[test]
fn the_probe_prefers_new_data_and_is_sent_once() {
    let mut t = established();
    t.write(12_000).expect_segments(1..10_001);
    t.at(ms(102)).expect(data(10_001..11_001));
    t.at(ms(352)).expect(data(1..1001));
    assert_eq!((t.counters().timeouts, t.counters().tail_probes), (1, 1));
}

#[test]
fn a_probe_that_repaired_a_loss_reduces_the_window_and_a_needless_one_does_not() {
    for (answer, threshold) in [(ack(41), Some(2000)), (ack(41).sack(1..41), None)] {
        let mut t = established();
        t.write(40)
            .expect(data(1..41))
            .at(ms(250))
            .expect(data(1..41));
        t.at(ms(300)).inject(answer).write(40).expect(data(41..81));
        t.at(ms(350)).inject(ack(81));
        assert_eq!(t.info().ssthresh, threshold);
    }
}

#[test]
fn reordering_within_the_window_is_no_loss() {
    let mut t = established();
    t.write(3000).expect_segments(1..3001);
    t.at(ms(50)).inject(ack(1).sack(1001..3001));
    t.at(ms(62)).inject(ack(3001)).expect_silence_until(secs(5));
}

#[test]
fn three_sacks_skip_the_wait_until_reordering_has_been_seen() {
    let mut t = established();
    t.write(4000)
        .expect_segments(1..4001)
        .at(ms(50))
        .inject(ack(1).sack(1001..4001))
        .expect(data(1..1001));

    let mut t = established();
    t.write(2000)
        .expect_segments(1..2001)
        .at(ms(50))
        .inject(ack(1).sack(1001..2001))
        .inject(ack(2001));
    t.write(4000).expect_segments(2001..6001);
    t.at(ms(100))
        .inject(ack(2001).sack(3001..6001))
        .at(ms(113))
        .expect(data(2001..3001));
}

#[test]
fn a_lost_retransmission_is_found_without_a_timeout() {
    let mut t = established();
    t.write(4000)
        .expect_segments(1..4001)
        .at(ms(50))
        .inject(ack(1).sack(1001..4001))
        .expect(data(1..1001));
    t.at(ms(60)).write(1000).expect(data(4001..5001));
    t.at(ms(110))
        .inject(ack(1).sack(1001..5001))
        .expect(data(1..1001));
    assert_eq!((t.counters().timeouts, t.counters().recoveries), (0, 1));
}

#[test]
fn prr_sends_on_every_other_ack_and_ends_at_the_threshold() {
    let mut t = Script::established(config(|config| {
        (
            config.congestion,
            config.initial_window,
            config.limited_transmit,
        ) = ("reno".parse().unwrap(), 20, false);
    }));
    t.write(60_000).expect_segments(1..20_001).at(ms(50));
    let sent: Vec<_> = (3..=20)
        .map(|top| {
            t.inject(ack(1).sack(1001..top * 1000 + 1 - 1000))
                .drain()
                .len()
        })
        .collect();
    assert_eq!(sent[..12], [0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0]);
    t.at(ms(100)).inject(ack(20_001)).drain();
    assert_eq!((t.info().cwnd, t.info().in_flight), (10_000, 10_000));
}

/// Segment 1 was only late, and has been retransmitted.
fn needless_retransmission() -> Script {
    let mut t = established();
    t.write(4000)
        .expect_segments(1..4001)
        .at(ms(50))
        .inject(ack(1).sack(1001..4001))
        .expect(data(1..1001));
    t.at(ms(55)).inject(ack(4001));
    assert_eq!(t.info().cwnd, 2000);
    t
}

#[test]
fn a_dsack_takes_back_the_reduction_and_widens_the_reordering_window() {
    let mut t = needless_retransmission();
    t.at(ms(100)).inject(ack(4001).sack(1..1001));
    assert_eq!(
        (t.info().cwnd, t.info().ssthresh, t.info().loss.lost),
        (10_000, None, 0)
    );

    t.write(4000).expect_segments(4001..8001);
    t.at(ms(150))
        .inject(ack(4001).sack(5001..8001))
        .at(ms(175))
        .expect(data(4001..5001));
}

#[test]
fn once_the_network_has_duplicated_a_packet_dsacks_undo_nothing() {
    let mut t = needless_retransmission();
    t.inject(ack(4001).sack(2001..3001))
        .at(ms(100))
        .inject(ack(4001).sack(1..1001));
    assert_eq!(t.counters().undos, 0);
}

/// A follower's copies pass for such duplicates, and must not slow the sender's own repairs.
#[test]
fn once_the_network_has_duplicated_a_packet_dsacks_leave_the_reordering_window_alone() {
    let wait_after = |network_duplicates| {
        let mut t = needless_retransmission();
        if network_duplicates {
            t.inject(ack(4001).sack(2001..3001));
        }
        t.at(ms(100)).inject(ack(4001).sack(1..1001));
        t.write(2000).expect_segments(4001..6001);
        t.at(ms(150)).inject(ack(4001).sack(5001..6001));
        t
    };
    wait_after(true).at(ms(163)).expect(data(4001..5001));
    wait_after(false).at(ms(175)).expect(data(4001..5001));
}

#[test]
fn a_few_late_packets_cost_little() {
    let transfer = |reordering| {
        let mut pair = Pair::connected(config(|_| {}), Faults::delay(ms(15)));
        pair.server.faults = Faults {
            reordering,
            lateness: ms(5),
            bottleneck: Some((2_500_000, 1000)),
            ..Faults::delay(ms(15))
        };
        (
            pair.download(10_000_000),
            pair.server.info().counters.needless_retransmissions,
        )
    };
    let ((steady, _), (reordered, needless)) = (transfer(0.0), transfer(0.02));
    assert!(
        reordered < steady.mul_f64(1.05) && needless <= 5,
        "{reordered:?} against {steady:?}, {needless} needless"
    );
}
