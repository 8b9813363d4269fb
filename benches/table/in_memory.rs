//! The rows that need no device: the works of the criterion benches, timed in turns.

use thintcp_benches::{Smoltcp, Stack, Tape, Thintcp, Work, idle_cost};
use thintcp_core::Redundancy;

use crate::row::{Row, Target, medians};

/// Something that gives the nanoseconds for each unit of `work`.
fn timer<S: Stack>(work: Work) -> impl Fn() -> f64 {
    let units = work.units() as f64;
    let tape = Tape::<S>::record(work);
    move || tape.time().as_nanos() as f64 / units
}

pub fn rows() -> Vec<Row> {
    let row = |work, ours, peer, target| Row::new(work, "ns", ours, peer, target);
    let messages = Work::messages(Redundancy::Off);
    let timers = (
        timer::<Thintcp>(messages.clone()),
        timer::<Thintcp>(Work::messages(Redundancy::Rdb)),
        timer::<Smoltcp>(messages.clone()),
    );
    let [plain, bundled, smoltcp] = medians(201, |_| [timers.0(), timers.1(), timers.2()]);

    let among = |open: usize| messages.clone().among(open, open / 100);
    let timers = [100, 10_000, 100_000].map(|open| timer::<Thintcp>(among(open).lasting(50_000)));
    let [few, many, most] = medians(7, |_| timers.each_ref().map(|timer| timer()));
    let crowded = timer::<Smoltcp>(among(10_000).lasting(500))();

    let timers = [100, 10_000].map(|segments| timer::<Thintcp>(Work::scoreboard(segments)));
    let [small, large] = medians(15, |_| timers.each_ref().map(|timer| timer()));

    let (idle, wakes) = idle_cost(10_000);
    assert!(!wakes, "an idle connection has set a timer");
    vec![
        row(
            "A 100 B write, its packet and its ACK",
            plain,
            ("smoltcp", smoltcp),
            Target::RatioAtMost(1.0),
        ),
        row(
            "The same, bundled",
            bundled,
            ("plain", plain),
            Target::RatioAtMost(1.3),
        ),
        row(
            "The same, 10,000 connections, 1% active",
            many,
            ("smoltcp", crowded),
            Target::RatioAtMost(0.05),
        ),
        row(
            "The same, 100,000 connections",
            most,
            ("100 connections", few),
            Target::RatioAtMost(3.0),
        ),
        row(
            "An ACK with SACK blocks, 10,000 segments in flight",
            large,
            ("100 in flight", small),
            Target::RatioAtMost(3.0),
        ),
        Row::new(
            "An idle connection in the core",
            "B",
            idle as f64,
            ("the limit", 1536.0),
            Target::RatioAtMost(1.0),
        ),
    ]
}
