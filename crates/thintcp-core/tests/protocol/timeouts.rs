//! The retransmission timeout (RFC 6298), spurious ones, keepalive and the user timeout.

use thintcp_core::{Config, Error, Keepalive, Recovery};

use crate::support::*;

/// Without tail probes, so that the RTO is the only timer.
fn sack(change: impl FnOnce(&mut Config)) -> Config {
    config(|config| {
        (config.recovery, config.congestion) = (Recovery::Sack, "reno".parse().unwrap());
        change(config);
    })
}

fn times(sent: &[(u64, Segment)]) -> Vec<u64> {
    sent.iter().map(|(at, _)| *at).collect()
}

#[test]
fn the_rto_follows_rfc_6298() {
    let mut t = Script::established(sack(|config| config.min_rto = ms(1)));
    assert_eq!(t.info().rto, ms(50 + 4 * 25));
    t.write(10).expect(data(1..11)).at(ms(130)).inject(ack(11));
    // RTTVAR = ¾·25 + ¼·80 and SRTT = ⅞·50 + ⅛·130.
    assert_eq!((t.info().srtt, t.info().rto), (Some(ms(60)), ms(60 + 155)));
}

#[test]
fn it_doubles_and_the_user_timeout_ends_it() {
    let mut t = Script::established(sack(|config| config.user_timeout = secs(5)));
    let sent = t.write(10).drain_until(secs(100));
    assert_eq!(times(&sent), [0, 250, 750, 1750, 3750, 5000]);
    assert_eq!(
        (sent[5].1.flags, t.error()),
        (RST | ACK, Some(Error::TimedOut))
    );
}

#[test]
fn new_data_does_not_postpone_it_and_an_ack_does() {
    let mut t = Script::established(sack(|_| {}));
    t.write(10)
        .expect(data(1..11))
        .at(ms(50))
        .write(10)
        .expect(data(11..21))
        .inject(ack(11));
    t.at(ms(200)).write(10).expect(data(21..31));
    t.at(ms(300)).expect(data(11..21));
}

#[test]
fn a_retransmitted_segment_gives_no_sample_so_the_backoff_stays() {
    let mut t = Script::established(sack(|_| {}));
    t.write(10)
        .expect(data(1..11))
        .at(ms(250))
        .expect(data(1..11))
        .at(ms(400))
        .inject(ack(11));
    assert_eq!(t.info().srtt, Some(ms(50)));
    t.write(10)
        .expect(data(11..21))
        .at(ms(900))
        .expect(data(11..21));
}

#[test]
fn with_timestamps_it_does_give_one() {
    let mut t = Script::with_timestamps(sack(|_| {}));
    t.write(10)
        .expect(data(1..11))
        .at(ms(250))
        .expect(data(1..11))
        .at(ms(380))
        .inject(ack(11).echo(250));
    assert_eq!(t.info().srtt, Some(ms(60)));
}

#[test]
fn a_coarse_timer_fires_on_its_ticks() {
    let mut t = Script::established(sack(|config| config.timer_granularity = ms(500)));
    t.at(ms(120))
        .write(10)
        .expect(data(1..11))
        .at(secs(1))
        .expect(data(1..11));
}

#[test]
fn a_timeout_restarts_from_one_segment_and_halves_the_threshold_once() {
    let mut t = Script::established(sack(|_| {}));
    t.write(10_000).expect_segments(1..10_001);
    t.at(ms(250))
        .expect(data(1..1001))
        .at(ms(750))
        .expect(data(1..1001));
    assert_eq!((t.info().cwnd, t.info().ssthresh), (1000, Some(5000)));
    t.at(ms(800))
        .inject(ack(1001))
        .expect_segments(1001..3001)
        .expect_nothing();
}

#[test]
fn sacked_data_is_resent_only_if_the_peer_reneges() {
    let mut t = Script::established(sack(|_| {}));
    t.write(2000)
        .expect_segments(1..2001)
        .at(ms(50))
        .inject(ack(1).sack(1001..2001));
    t.at(ms(250))
        .expect(data(1..1001))
        .at(ms(300))
        .inject(ack(1001));
    t.at(ms(800)).expect(data(1001..2001));
}

/// Ten segments are delayed past the RTO, with more data waiting.
fn delayed_flight(config: Config) -> Script {
    let mut t = Script::established(config);
    t.write(30_000)
        .expect_segments(1..10_001)
        .at(ms(250))
        .expect(data(1..1001))
        .at(ms(260))
        .inject(ack(1001));
    t
}

#[test]
fn frto_sends_new_data_and_takes_back_a_spurious_timeout() {
    let mut t = delayed_flight(sack(|_| {}));
    t.expect_segments(10_001..12_001)
        .at(ms(261))
        .inject(ack(2001));
    assert!(t.drain().iter().all(|segment| segment.seq > Some(12_000)));
    assert_eq!(
        (
            t.counters().undos,
            t.counters().retransmissions,
            t.info().ssthresh
        ),
        (1, 1, None)
    );
}

#[test]
fn frto_falls_back_when_the_data_was_lost() {
    let mut t = delayed_flight(sack(|_| {}));
    t.expect_segments(10_001..12_001)
        .at(ms(310))
        .inject(ack(1001).sack(10_001..11_001))
        .expect(data(1001..2001));
    assert_eq!(t.counters().undos, 0);
}

#[test]
fn without_frto_a_spurious_timeout_goes_back_n() {
    delayed_flight(sack(|config| config.frto = false)).expect_segments(1001..3001);
}

#[test]
fn an_echo_from_before_the_timeout_takes_it_back() {
    for (undo, undos) in [(true, 1), (false, 0)] {
        let mut t =
            Script::with_timestamps(sack(|config| (config.frto, config.undo) = (false, undo)));
        t.write(5000)
            .expect_segments(1..5001)
            .at(ms(250))
            .expect(data(1..1001));
        t.at(ms(260)).inject(ack(1001).echo(0));
        assert_eq!((t.counters().undos, t.drain().is_empty()), (undos, undo));
    }
}

#[test]
fn a_thin_stream_skips_the_backoff_six_times_and_a_thick_one_never() {
    let mut t = Script::established(sack(|config| config.thin_linear_timeouts = true));
    assert_eq!(
        times(&t.write(10).drain_until(secs(4))),
        [0, 250, 500, 750, 1000, 1250, 1500, 1750, 2250, 3250]
    );

    let mut t = Script::established(sack(|config| config.thin_linear_timeouts = true));
    t.write(5000).expect_segments(1..5001);
    assert_eq!(times(&t.drain_until(secs(1))), [250, 750]);
}

#[test]
fn keepalive_keeps_a_quiet_peer_and_drops_a_dead_one() {
    let mut t = Script::established(sack(|config| {
        config.keepalive = Some(Keepalive::new(secs(10), secs(2), 3))
    }));
    t.at(secs(10))
        .expect(ack(1).seq(0))
        .at(secs(11))
        .inject(ack(1));
    assert_eq!(
        times(&t.drain_until(secs(100))),
        [21_000, 23_000, 25_000, 27_000]
    );
    assert_eq!(t.error(), Some(Error::TimedOut));
}

#[test]
fn after_an_hour_asleep_keepalive_probes_before_it_judges() {
    let mut t = Script::established(sack(|config| {
        config.keepalive = Some(Keepalive::new(secs(10), secs(2), 3))
    }));
    t.wake_at(secs(3600))
        .expect(ack(1).seq(0))
        .inject(ack(1))
        .write(10)
        .expect(data(1..11));
}

#[test]
fn after_an_hour_asleep_data_in_flight_gets_another_try() {
    let mut t = Script::established(sack(|_| {}));
    t.write(10)
        .expect(data(1..11))
        .wake_at(secs(3600))
        .expect(data(1..11));
    t.at(ms(3_600_050)).inject(ack(11));
    assert_eq!(t.error(), None);
}

#[test]
fn a_busy_stream_on_a_clean_one_second_path_never_times_out() {
    for timestamps in [true, false] {
        let mut pair = Pair::connected(
            config(|config| config.timestamps = timestamps),
            Faults::delay(ms(500)),
        );
        pair.play(3000, 100, ms(30));
        pair.download(3_000_000);
        assert_eq!(
            (
                pair.server.info().counters.timeouts,
                pair.server.info().counters.retransmissions
            ),
            (0, 0)
        );
    }
}

#[test]
fn transfers_work_across_weeks_and_the_wrap_of_our_timestamps() {
    let mut pair = Pair::connected(config(|_| {}), Faults::lossy(ms(10), 0.01));
    // The millisecond clock wraps in 49.7 days.
    for _ in 0..8 {
        assert!(pair.download(300_000) < secs(5));
        pair.run_for(secs(7 * 24 * 3600));
    }
}
