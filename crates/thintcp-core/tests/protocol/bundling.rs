//! Redundant Data Bundling, and timed repeats on a fixed schedule.

use thintcp_core::{Config, Recovery, Redundancy};

use crate::support::*;

fn with(redundancy: Redundancy, change: impl FnOnce(&mut Config)) -> Config {
    config(|config| {
        config.redundancy = redundancy;
        change(config);
    })
}

fn rdb() -> Script {
    Script::established(with(Redundancy::Rdb, |_| {}))
}

fn copies(transmissions: u8) -> Script {
    Script::established(with(Redundancy::Fixed(transmissions), |_| {}))
}

/// The starts of the packets that five writes of 100 bytes make, 10 ms apart.
fn starts(t: &mut Script) -> Vec<i64> {
    (0..5)
        .flat_map(|step| t.at(ms(10 * step)).write(100).drain())
        .map(|segment| segment.seq.unwrap())
        .collect()
}

#[test]
fn a_small_write_leaves_at_once_behind_the_unacknowledged_bytes() {
    let mut t = rdb();
    t.write(100).expect(data(1..101));
    t.at(ms(20)).write(100).expect(data(1..201));
    t.at(ms(40)).write(100).expect(data(1..301));
    t.at(ms(50)).inject(ack(101));
    t.at(ms(60)).write(100).expect(data(101..401));
    let counters = t.counters();
    assert_eq!(
        (
            counters.bundles,
            counters.redundant_bytes,
            counters.retransmissions
        ),
        (3, 500, 0)
    );
}

#[test]
fn a_bundle_never_exceeds_the_mss_and_keeps_the_newest() {
    let mut t = rdb();
    t.write(400)
        .expect(data(1..401))
        .at(ms(20))
        .write(400)
        .expect(data(1..801));
    t.at(ms(40)).write(400).expect(data(401..1201));
}

#[test]
fn bundles_can_be_limited_in_segments_and_in_bytes() {
    let limited =
        |change: fn(&mut Config)| starts(&mut Script::established(with(Redundancy::Rdb, change)));
    assert_eq!(
        limited(|config| config.max_bundle_segments = Some(1)),
        [1, 1, 101, 201, 301]
    );
    assert_eq!(
        limited(|config| config.max_bundle_bytes = Some(250)),
        [1, 1, 1, 101, 201]
    );
    assert_eq!(
        limited(|config| config.redundancy = Redundancy::Off),
        [1, 101, 201, 301, 401]
    );
}

#[test]
fn it_can_be_switched_on_for_one_connection() {
    let mut t = Script::established(config(|_| {}));
    t.endpoint
        .configure(t.now(), t.id.unwrap(), with(Redundancy::Rdb, |_| {}))
        .unwrap();
    assert_eq!(starts(&mut t), [1; 5]);
}

#[test]
fn a_retransmission_carries_copies_too() {
    let mut t = rdb();
    t.write(100)
        .expect(data(1..101))
        .at(ms(20))
        .write(100)
        .expect(data(1..201));
    t.at(ms(122)).expect(data(1..201));
    t.at(ms(372)).expect(data(1..201)).expect_nothing();
}

#[test]
fn a_bundle_reaches_over_sacked_data_to_a_hole() {
    let mut t = Script::established(with(Redundancy::Rdb, |config| {
        config.max_bundle_bytes = Some(0)
    }));
    t.write(100)
        .expect(data(1..101))
        .at(ms(1))
        .write(100)
        .expect(data(101..201));
    t.endpoint
        .configure(t.now(), t.id.unwrap(), with(Redundancy::Rdb, |_| {}))
        .unwrap();
    t.at(ms(51))
        .inject(ack(1).sack(101..201))
        .write(100)
        .expect(data(1..301));
}

#[test]
fn a_hole_that_bundles_no_longer_reach_is_still_repaired() {
    let mut t = Script::established(with(Redundancy::Rdb, |config| {
        config.max_bundle_segments = Some(1)
    }));
    assert_eq!(starts(&mut t), [1, 1, 101, 201, 301]);
    t.at(ms(70))
        .inject(ack(1).sack(101..301))
        .at(ms(73))
        .expect(data(1..101));
}

#[test]
fn bulk_flows_are_unaffected() {
    let run = |redundancy| {
        let mut pair = Pair::connected(with(redundancy, |_| {}), Faults::lossy(ms(10), 0.02));
        (pair.download(2_000_123), pair.server.info().counters)
    };
    for redundancy in [Redundancy::Rdb, Redundancy::Adaptive, Redundancy::Fixed(3)] {
        assert_eq!(run(redundancy), run(Redundancy::Off));
    }
}

#[test]
fn a_burst_gets_no_copies_and_the_next_message_does() {
    let mut t = copies(2);
    t.write(2500)
        .expect_segments(1..2501)
        .expect_silence_until(ms(15));
    t.write(100)
        .expect(data(2501..2601))
        .at(ms(25))
        .expect(data(2501..2601));
}

#[test]
fn a_burst_of_small_writes_is_a_burst_too() {
    let mut t = rdb();
    let sizes: Vec<_> = (0..20)
        .flat_map(|_| t.write(300).drain())
        .map(|segment| segment.len)
        .collect();
    assert_eq!(sizes[3..], [300; 17]);
}

/// The peer has shown that it sends DSACKs. Two messages are in flight, sent at 100 and 120 ms.
fn two_bundles() -> Script {
    let mut t = Script::with_timestamps(with(Redundancy::Rdb, |_| {}));
    t.write(100)
        .expect(data(1..101))
        .at(ms(20))
        .write(100)
        .expect(data(1..201));
    t.at(ms(70)).inject(ack(201).sack(1..101).echo(20));
    t.at(ms(100))
        .write(100)
        .expect(data(201..301))
        .at(ms(120))
        .write(100)
        .expect(data(201..401));
    t
}

#[test]
fn the_dsack_of_a_bundle_is_neither_loss_nor_needless_retransmission() {
    let mut t = two_bundles();
    t.at(ms(170)).inject(ack(401).sack(201..301).echo(120));
    let info = t.info();
    assert_eq!(
        (
            info.loss.lost,
            info.counters.needless_retransmissions,
            info.ssthresh
        ),
        (0, 0, None)
    );
    assert_eq!(info.min_rtt, Some(ms(50)));
}

#[test]
fn a_repaired_loss_counts_and_reaches_the_controller() {
    let mut t = two_bundles();
    t.at(ms(170))
        .inject(ack(401).echo(120))
        .expect_silence_until(secs(5));
    let info = t.info();
    assert_eq!(
        (info.counters.losses_repaired, info.loss.lost, info.ssthresh),
        (1, 1, Some(7000))
    );
}

#[test]
fn bundle_dsacks_do_not_disable_a_later_undo() {
    let mut t = two_bundles();
    t.at(ms(170)).inject(ack(401).sack(201..301).echo(120));
    t.write(4000).expect_segments(401..4401);
    t.at(ms(220))
        .inject(ack(401).sack(1401..4401).echo(120))
        .expect(data(401..1401));
    t.at(ms(270)).inject(ack(4401).sack(401..1401).echo(220));
    assert_eq!(t.counters().undos, 1);
}

#[test]
fn repeats_follow_on_a_timer_until_the_data_is_acknowledged() {
    let mut t = copies(3);
    t.write(100)
        .expect(data(1..101))
        .at(ms(10))
        .expect(data(1..101))
        .at(ms(30))
        .expect(data(1..101));
    t.at(ms(50)).inject(ack(101));
    t.at(ms(100))
        .write(100)
        .expect(data(101..201))
        .at(ms(105))
        .inject(ack(201))
        .expect_silence_until(secs(5));
    assert_eq!((t.counters().repeats, t.counters().retransmissions), (2, 0));
}

#[test]
fn a_write_carries_the_copy_that_a_timer_would_have_sent() {
    let mut t = copies(2);
    t.write(100)
        .expect(data(1..101))
        .at(ms(6))
        .write(100)
        .expect(data(1..201));
    t.at(ms(16))
        .expect(data(101..201))
        .at(ms(30))
        .write(100)
        .expect(data(201..301));
}

#[test]
fn messages_too_large_to_share_a_packet_are_each_repeated() {
    let mut t = copies(2);
    t.write(600)
        .expect(data(1..601))
        .at(ms(8))
        .write(600)
        .expect(data(601..1201));
    t.at(ms(18))
        .expect(data(1..601))
        .at(ms(28))
        .expect(data(601..1201));
}

#[test]
fn the_last_data_and_the_fin_are_covered() {
    let mut t = copies(2);
    t.write(100)
        .expect(data(1..101))
        .at(ms(5))
        .close()
        .expect(data(1..101).with(FIN));
    t.at(ms(15)).expect(fin(101));
}

#[test]
fn no_copy_goes_before_the_handshake_or_into_a_closed_window() {
    let mut t = Script::connecting(with(Redundancy::Fixed(3), |_| {}));
    t.write(100).expect(syn()).expect_silence_until(ms(900));

    let mut t = copies(3);
    t.write(100)
        .expect(data(1..101))
        .at(ms(5))
        .inject(ack(1).window(0))
        .expect_silence_until(ms(200));
}

#[test]
fn no_copy_goes_to_a_peer_that_has_gone_silent() {
    let mut t = copies(3);
    let mut repeats_by_second = [0; 3];
    for step in 0..30 {
        let before = t.counters().repeats;
        t.write(10).drain_until(ms(100 * step + 100));
        repeats_by_second[step as usize / 10] += t.counters().repeats - before;
    }
    assert_eq!(repeats_by_second, [6, 0, 0]);
}

#[test]
fn copies_do_not_postpone_the_timers() {
    let mut t = Script::established(with(Redundancy::Fixed(3), |config| {
        config.recovery = Recovery::Sack
    }));
    let times: Vec<_> = t
        .write(100)
        .drain_until(ms(300))
        .iter()
        .map(|(at, _)| *at)
        .collect();
    assert_eq!(times, [0, 10, 30, 250]);
}

#[test]
fn without_sack_the_answers_to_repeats_are_no_duplicate_acks() {
    let mut t = Script::listening(with(Redundancy::Fixed(5), |_| {})).open(syn().mss(1000));
    t.write(100).drain_until(ms(50));
    t.inject(ack(101)).write(100);
    for time in [60, 80, 100] {
        t.drain_until(ms(time));
        t.inject(ack(101));
    }
    assert_eq!(t.counters().retransmissions, 0);
}

#[test]
fn caps_bound_the_redundant_bytes_of_a_connection_and_of_an_endpoint() {
    for per_endpoint in [false, true] {
        let mut pair = Pair::connected(
            with(Redundancy::Fixed(4), |config| {
                config.max_redundant_rate = (!per_endpoint).then_some(2000)
            }),
            Faults::delay(ms(60)),
        );
        let mut limits = pair.server.endpoint.config().clone();
        limits.max_redundant_rate = per_endpoint.then_some(2000);
        pair.server.endpoint.reconfigure(limits).unwrap();
        pair.play(400, 120, ms(50));
        let counters = pair.server.info().counters;
        let spent = counters.redundant_bytes + 52 * counters.repeats;
        assert!((35_000..=42_000).contains(&spent), "{spent} bytes in 20 s");
    }
}
