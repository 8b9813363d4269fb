//! The protocol in memory. Throughput counts messages, or else arriving packets.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use thintcp_benches::{Smoltcp, Stack, Tape, Thintcp, Work};
use thintcp_core::cc::Algorithm;
use thintcp_core::{Recovery, Redundancy};

fn bench<S: Stack>(criterion: &mut Criterion, group: &str, name: &str, work: Work) {
    let mut group = criterion.benchmark_group(group);
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(work.units() as u64));
    let tape = LazyCell::new(|| Tape::<S>::record(work));
    group.bench_function(name, |bencher| {
        bencher.iter_batched(
            || tape.cue(),
            |cued| cued.play(),
            criterion::BatchSize::PerIteration,
        )
    });
}

fn send(criterion: &mut Criterion) {
    for (name, redundancy) in [
        ("plain", Redundancy::Off),
        ("bundled", Redundancy::Rdb),
        ("repeated", Redundancy::Fixed(3)),
    ] {
        bench::<Thintcp>(criterion, "send", name, Work::messages(redundancy));
    }
    bench::<Thintcp>(
        criterion,
        "send",
        "adaptive at 5% loss",
        Work::messages(Redundancy::Adaptive).losing(0.05),
    );
    bench::<Smoltcp>(
        criterion,
        "send",
        "plain, smoltcp",
        Work::messages(Redundancy::Off),
    );
    bench::<Thintcp>(criterion, "send", "bulk", Work::download());
    bench::<Smoltcp>(criterion, "send", "bulk, smoltcp", Work::download());
}

fn receive(criterion: &mut Criterion) {
    bench::<Thintcp>(criterion, "receive", "in order", Work::upload());
    bench::<Smoltcp>(criterion, "receive", "in order, smoltcp", Work::upload());
    bench::<Thintcp>(
        criterion,
        "receive",
        "with holes",
        Work::upload().losing(0.05),
    );
}

fn acks(criterion: &mut Criterion) {
    for name in Recovery::NAMES {
        let mode = name.parse().expect("a listed name");
        bench::<Thintcp>(
            criterion,
            "ack",
            name,
            Work::scoreboard(100).recovering_by(mode),
        );
    }
    bench::<Thintcp>(
        criterion,
        "ack",
        "rack, 10000 in flight",
        Work::scoreboard(10_000),
    );
}

fn controllers(criterion: &mut Criterion) {
    for name in Algorithm::NAMES {
        let algorithm = name.parse().expect("a listed name");
        bench::<Thintcp>(
            criterion,
            "controller",
            name,
            Work::download().losing(0.002).controlled_by(algorithm),
        );
    }
}

fn table(criterion: &mut Criterion) {
    let work = |connections| Work::messages(Redundancy::Off).among(connections, connections / 100);
    for connections in [100, 10_000, 100_000] {
        bench::<Thintcp>(
            criterion,
            "table",
            &connections.to_string(),
            work(connections).lasting(20_000),
        );
    }
    // Unoptimised, smoltcp would take minutes to scan that many sockets.
    let connections = if cfg!(debug_assertions) { 100 } else { 10_000 };
    bench::<Smoltcp>(
        criterion,
        "table",
        &format!("{connections}, smoltcp"),
        work(connections).lasting(500),
    );
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    for group in [send, receive, acks, controllers, table] {
        group(&mut criterion);
    }
    criterion.final_summary();
}
