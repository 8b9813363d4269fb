//! Shadow mode beside HAProxy, and beside no daemon at all.

use std::thread;
use std::time::{Duration, Instant};

use thintcp_tests::{Site, eventually};

use crate::bulk::{self, Meter};
use crate::players::Players;
use crate::proxy::{Kind, Proxy};
use crate::relay::{Costs, Distance, FAR, PLAYERS};
use crate::row::{Row, Target, medians};

const DEFAULT: Kind<'_> = Kind::Shadow("");
const OBSERVER: Kind<'_> = Kind::Shadow("--observe");
const MESSAGES_PER_SECOND: f64 = 20.0;

pub fn player_rows() -> Vec<Row> {
    let kinds = [Kind::Haproxy, DEFAULT, Kind::Shadow("--copies 3")];
    let [haproxy, mut quiet, mut copied] = Costs::of(kinds, Distance::Far);
    let capture = capture_cost();
    // Each copy draws one more ACK to capture.
    for costs in [&mut quiet, &mut copied] {
        costs.cpu += capture * (1.0 + costs.packets) / 2.0;
    }
    let per_core = |work: &str, costs: &Costs| {
        let players = |costs: &Costs| 1e6 / costs.cpu / MESSAGES_PER_SECOND;
        Row::new(
            work,
            "players",
            players(costs),
            ("HAProxy", players(&haproxy)),
            Target::None,
        )
    };
    let resident = |work, costs: &Costs, target| {
        Row::new(
            work,
            "KiB",
            costs.resident,
            ("HAProxy", haproxy.resident),
            target,
        )
    };
    vec![
        quiet.cpu_row(
            "Shadow, 1,000 players 40 ms away",
            &haproxy,
            Target::RatioAtMost(0.3),
        ),
        Row::new(
            "The kernel's capture, of that",
            "µs",
            capture,
            ("all", quiet.cpu),
            Target::None,
        ),
        per_core("The same: for one core", &quiet),
        resident("The same: resident per player", &quiet, Target::AtMost(2.0)),
        copied.cpu_row("Shadow, `--copies 3`", &haproxy, Target::RatioAtMost(1.0)),
        per_core("The same: for one core", &copied),
        resident(
            "The same: resident per player",
            &copied,
            Target::AtMost(2.0),
        ),
        restart_row(),
    ]
}

/// The microseconds that a message and its ACK take to capture. The kernel does that in the time
/// of whoever sends the packet. Either measure can run low, so the larger counts.
fn capture_cost() -> f64 {
    let mut proxy = Proxy::start(Site::lossy(FAR), OBSERVER);
    let mut players = Players::new(proxy.join_many(&proxy.site.players, PLAYERS));
    sampled_capture(&proxy, &mut players).max(added_to_others(&mut proxy, &mut players))
}

/// By the samples of a profile that fall in the capture. It misses the caches that this empties.
fn sampled_capture(proxy: &Proxy, players: &mut Players) -> f64 {
    const PERIOD_MICROS: u32 = 300;
    const SECONDS: u64 = 8;
    let (file, nanos) = (proxy.site.path("perf.data"), 1000 * PERIOD_MICROS);
    let (host, file) = (&proxy.site.server, file.display());
    let flags = format!(
        "record -q -a -g -e cpu-clock -c {nanos} -o {file} -D 1000 sleep {}",
        SECONDS + 1
    );
    let mut perf = host.spawn("perf", &flags);
    players.play(Duration::from_secs(SECONDS + 3));
    perf.succeed();
    let stacks = host.run(&format!("perf script -i {file} -F ip,sym"));
    let is_capture =
        |stack: &&str| stack.contains("tpacket_rcv") || stack.contains("dev_queue_xmit_nit");
    let samples = stacks.split("\n\n").filter(is_capture).count();
    assert!(samples > 0, "perf does not show the kernel's symbols");
    let messages = PLAYERS as f64 * MESSAGES_PER_SECOND * SECONDS as f64;
    samples as f64 * f64::from(PERIOD_MICROS) / messages
}

/// By what the other processes take more than without a daemon, in many short turns. That is a
/// small difference of large figures, and a daemon that keeps a core awake can hide it.
fn added_to_others(proxy: &mut Proxy, players: &mut Players) -> f64 {
    let [added] = medians(61, |_| {
        let [with, without] = [OBSERVER, Kind::Direct].map(|kind| {
            proxy.restart(kind);
            players.play(Duration::from_millis(100));
            let before = proxy.others_cpu_time();
            let messages = players.play(Duration::from_millis(250)).len() as f64;
            (proxy.others_cpu_time() - before).as_secs_f64() * 1e6 / messages
        });
        [with - without]
    });
    added
}

/// How long a daemon takes from its start until every player has had a copy from it.
fn restart_row() -> Row {
    const COUNT: usize = 200;
    let mut proxy = Proxy::start(Site::lossy("--rtt 130ms"), DEFAULT);
    let mut players = Players::new(proxy.join_many(&proxy.site.players, COUNT));
    let seconds = thread::scope(|scope| {
        // It fails if a message is lost or damaged.
        scope.spawn(|| players.play(Duration::from_secs(6)));
        thread::sleep(Duration::from_secs(2));
        let began = Instant::now();
        proxy.restart(DEFAULT);
        eventually("all are protected", || {
            let status = proxy.site.status().remove(0);
            let connections = status["connections"].as_array().unwrap().iter();
            connections
                .filter(|one| one["redundant_bytes"] != 0)
                .count()
                == COUNT
        });
        began.elapsed().as_secs_f64()
    });
    let work = "Shadow killed under 200 players: until all are protected again";
    Row::new(work, "s", seconds, ("the target", 2.0), Target::AtMost(2.0))
}

pub fn download_rows() -> Vec<Row> {
    let kinds = [DEFAULT, Kind::Direct];
    let download = |proxy: &Proxy, meter: fn() -> Meter| {
        let (server, client) = proxy.join(&proxy.site.players);
        bulk::transfer(server, client, meter())
    };
    let wired =
        [DEFAULT, Kind::Elsewhere, Kind::Direct].map(|kind| Proxy::start(Site::wired(), kind));
    // Where the threads happen to run moves a turn by a fifth, so there are many short ones.
    let brief = || Meter::new(Duration::from_millis(100), Duration::from_millis(500));
    let [unlimited, elsewhere, bare] = medians(101, |_| {
        wired.each_ref().map(|proxy| download(proxy, brief))
    });
    let shaped = kinds.map(|kind| {
        let site = Site::wired();
        (site.server).run("tc qdisc add dev wan0 root tbf rate 10gbit burst 2m latency 5ms");
        Proxy::start(site, kind)
    });
    let fast = medians(9, |_| {
        shaped.each_ref().map(|proxy| download(proxy, Meter::local))
    });
    let lossy = medians(5, |run| {
        let link = &format!(
            "--rate 50Mbit --rtt 50ms --queue 250 --loss 1% --seed {}",
            run + 1
        );
        let meter = || Meter::new(Duration::ZERO, Duration::from_secs(6));
        let megabits = |kind| 1000.0 * download(&Proxy::start(Site::lossy(link), kind), meter);
        thread::scope(|scope| {
            let runs = kinds.map(|kind| scope.spawn(move || megabits(kind)));
            runs.map(|thread| thread.join().unwrap())
        })
    });
    let row = |work, unit, [ours, bare]: [f64; 2]| {
        Row::new(
            work,
            unit,
            ours,
            ("no daemon", bare),
            Target::RatioAtLeast(0.95),
        )
    };
    vec![
        row("Download on a shadowed port, at 10 Gbit/s", "Gbit/s", fast),
        row(
            "The same over a veth pair, as fast as the CPU allows",
            "Gbit/s",
            [unlimited, bare],
        ),
        Row::new(
            "The same on a port that is not watched",
            "Gbit/s",
            elsewhere,
            ("no daemon", bare),
            Target::None,
        ),
        row("The same at 50 Mbit/s, 50 ms, 1% loss", "Mbit/s", lossy),
    ]
}
