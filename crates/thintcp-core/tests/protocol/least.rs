//! LEAST against the true loss, and CETEN's error rate (Eddy 2004).

use thintcp_core::{Config, DropReason, LeastVariant, Recovery, Redundancy};

use crate::support::pair::Setup;
use crate::support::*;

/// Late packets and a short RTO cause needless retransmissions in every variant.
#[test]
fn each_variant_discounts_needless_retransmissions() {
    let variants: [(fn(&mut Config), _, _); 3] = [
        (|_| {}, LeastVariant::Dsack, 0.02),
        (|config| config.dsack = false, LeastVariant::Sack, 0.05),
        (
            |config| (config.recovery, config.frto) = (Recovery::Reno, false),
            LeastVariant::Reno,
            0.10,
        ),
    ];
    for (change, variant, tolerance) in variants {
        let mut pair = Pair::connected(config(change), Faults::delay(ms(20)));
        let reordering = if variant == LeastVariant::Reno {
            0.0
        } else {
            0.02
        };
        pair.server.faults = Faults {
            reordering,
            lateness: ms(200),
            ..Faults::lossy(ms(20), 0.05)
        };
        pair.download(10_000_000);
        pair.run_for(secs(1));

        // PAWS drops some of the late packets, and to the sender those are lost too.
        let stale = pair
            .client
            .endpoint
            .stats()
            .dropped(DropReason::StaleTimestamp);
        let (info, truth) = (pair.server.info(), (pair.server.dropped + stale) as f64);
        let error = |count: u64| (count as f64 / truth - 1.0).abs();
        assert_eq!(info.loss.variant, variant);
        assert!(
            error(info.loss.lost) <= tolerance,
            "{variant}: {} against {truth}",
            info.loss.lost
        );
        // The Reno variant also takes some duplicate ACKs of new losses for needless resends.
        let counted = info.counters.retransmissions;
        assert!(info.loss.lost < counted, "{variant}");
        assert!(
            variant == LeastVariant::Reno || error(info.loss.lost) < error(counted) / 2.0,
            "{variant}"
        );
    }
}

#[test]
fn the_reno_variant_counts_duplicates_after_a_timeout() {
    let mut t = Script::established(config(|config| {
        (config.recovery, config.frto) = (Recovery::Reno, false)
    }));
    t.write(4000).expect_segments(1..4001);
    // Segments 1 and 2 were lost, so going back resends the third for nothing.
    t.at(ms(250))
        .expect(data(1..1001))
        .at(ms(300))
        .inject(ack(1001))
        .expect_segments(1001..3001);
    t.at(ms(350)).inject(ack(4001)).inject(ack(4001));
    t.write(1000)
        .expect(data(4001..5001))
        .at(ms(400))
        .inject(ack(5001));
    t.write(1000)
        .expect(data(5001..6001))
        .at(ms(450))
        .inject(ack(6001));
    assert_eq!((t.counters().retransmissions, t.info().loss.lost), (3, 2));
}

#[test]
fn losses_that_bundles_repaired_count() {
    for timestamps in [true, false] {
        let mut pair = Pair::connected(
            config(|config| (config.redundancy, config.timestamps) = (Redundancy::Rdb, timestamps)),
            Faults::delay(ms(65)),
        );
        pair.server.faults.loss = 0.05;
        pair.play(5000, 100, ms(30));
        let (info, truth) = (pair.server.info(), pair.server.dropped);
        assert!(
            info.counters.retransmissions <= 2 && info.loss.lost.abs_diff(truth) <= 3,
            "{info:#?} against {truth}"
        );
    }
}

#[test]
fn the_recent_estimate_forgets_and_the_total_does_not() {
    let mut pair = Pair::connected(config(|_| {}), Faults::delay(ms(5)));
    pair.server.faults.loss = 0.04;
    pair.download(6_000_000);
    assert!((0.025..0.055).contains(&pair.server.info().loss.recent));
    pair.server.faults.loss = 0.0;
    pair.download(6_000_000);
    let loss = pair.server.info().loss;
    assert!(
        loss.recent < 0.001 && (0.015..0.025).contains(&loss.total),
        "{loss:?}"
    );
}

#[test]
fn routers_report_the_error_rate_only_where_both_ends_opt_in() {
    for (ipv6, client_opts_in, reported, believed) in [
        (false, true, 0.03, Some(0.03)),
        (true, true, 0.03, Some(0.03)),
        (false, true, 0.9, Some(0.2)),
        (false, false, 0.03, None),
    ] {
        let mut setup = Setup {
            ipv6,
            ..Setup::new(
                config(|config| config.ceten_signalling = true),
                Faults::delay(ms(5)),
            )
        };
        setup.configs[0].ceten_signalling = client_opts_in;
        setup.faults[1].reported_errors = Some(reported);
        let mut pair = Pair::new(&setup);
        pair.download(20_000);
        let rounded = |side: &Side| {
            side.info()
                .error_rate
                .map(|rate| (rate * 1e6).round() / 1e6)
        };
        assert_eq!(
            (rounded(&pair.server), rounded(&pair.client)),
            (believed, believed.map(|_| 0.0))
        );
    }
}

#[test]
fn ceten_is_reno_without_an_error_rate_and_faster_with_one() {
    let time = |controller: &str, error_rate| {
        let settings = config(|config| {
            (config.congestion, config.error_rate) = (controller.parse().unwrap(), error_rate)
        });
        let mut pair = Pair::connected(settings, Faults::delay(ms(40)));
        pair.server.faults = Faults {
            bottleneck: Some((625_000, 150)),
            ..Faults::lossy(ms(40), 0.02)
        };
        pair.download(20_000_000)
    };
    let reno = time("reno", None);
    for controller in ["ceten-a", "ceten-c"] {
        assert_eq!(time(controller, None), reno);
        assert!(
            time(controller, Some(0.015)) < reno.mul_f64(0.8),
            "{controller}"
        );
    }
}
