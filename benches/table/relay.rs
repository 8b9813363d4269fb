//! The daemon beside HAProxy.

use std::thread;
use std::time::Duration;

use thintcp_tests::Site;

use crate::bulk::{self, Meter};
use crate::players::Players;
use crate::proxy::{Kind, Proxy};
use crate::row::{Row, Target, medians, quantile};

const PLAYERS: usize = 1000;
const WARM_UP: Duration = Duration::from_secs(1);
const SPAN: Duration = Duration::from_secs(3);

fn start(kind: Kind<'_>) -> Proxy {
    Proxy::start(Site::wired(), kind)
}

pub fn bulk_rows() -> Vec<Row> {
    let proxies = [Kind::Thintcp(""), Kind::Haproxy].map(start);
    let row = |work, downloading| {
        let rate = |proxy: &Proxy| match (proxy.join_locally(), downloading) {
            ((from, to), true) | ((to, from), false) => bulk::transfer(from, to, Meter::local()),
        };
        let [ours, theirs] = medians(7, |_| proxies.each_ref().map(rate));
        Row::new(
            work,
            "Gbit/s",
            ours,
            ("HAProxy", theirs),
            Target::RatioAtLeast(1.0),
        )
    };
    vec![
        row("Bulk through the daemon, download", true),
        row("Bulk through the daemon, upload", false),
    ]
}

/// Per message: µs of CPU, median µs of delay, and packets. Per player: resident KiB.
fn player_costs(kind: Kind<'_>) -> [f64; 4] {
    let proxy = start(kind);
    let empty = proxy.resident_kib();
    let mut players = Players::new(PLAYERS, || proxy.join_locally());
    players.play(WARM_UP);
    let (cpu, packets) = (proxy.cpu_time(), proxy.packets_sent());
    let delays = players.play(SPAN);
    let messages = delays.len() as f64;
    [
        (proxy.cpu_time() - cpu).as_secs_f64() * 1e6 / messages,
        quantile(delays, 0.5),
        (proxy.packets_sent() - packets) / messages,
        (proxy.resident_kib() - empty) / PLAYERS as f64,
    ]
}

pub fn player_rows() -> Vec<Row> {
    let kinds = ["--redundancy off", "--copies 3", ""].map(Kind::Thintcp);
    let figures: [f64; 20] = medians(3, |_| {
        let costs = [Kind::Direct, Kind::Haproxy, kinds[0], kinds[1], kinds[2]].map(player_costs);
        costs.as_flattened().try_into().unwrap()
    });
    let &[direct, haproxy, plain, copied, adaptive] = figures.as_chunks::<4>().0 else {
        unreachable!()
    };
    let cpu = |work: &str, [cpu, _, packets, _]: [f64; 4], target| {
        let work = format!("{work}: CPU per message, at {packets:.2} packets each");
        Row::new(work, "µs", cpu, ("HAProxy", haproxy[0]), target)
    };
    let (added, by_haproxy) = (plain[1] - direct[1], ("HAProxy", haproxy[1] - direct[1]));
    vec![
        cpu(
            "1,000 players, `--redundancy off`",
            plain,
            Target::RatioAtMost(1.0),
        ),
        Row::new(
            "The same: median added delay",
            "µs",
            added,
            by_haproxy,
            Target::ExcessAtMost(50.0),
        ),
        Row::new(
            "The same: resident per player",
            "KiB",
            plain[3],
            ("HAProxy", haproxy[3]),
            Target::AtMost(4.0),
        ),
        cpu(
            "1,000 players, `--copies 3`",
            copied,
            Target::RatioAtMost(2.0),
        ),
        cpu("1,000 players, default settings", adaptive, Target::None),
    ]
}

/// The players are across a veth pair, and the download runs as fast as the daemon's own host takes it.
pub fn neighbour_rows() -> Vec<Row> {
    let proxy = start(Kind::Thintcp(""));
    let mut players = Players::new(20, || proxy.join(&proxy.site.players));
    players.play(WARM_UP);
    let [alone, beside, rate] = medians(3, |_| {
        let alone = quantile(players.play(SPAN), 0.99);
        let (server, client) = proxy.join_locally();
        let download = thread::spawn(|| {
            // The download's two ends are not under test, and should not keep the players from a core.
            rustix::process::nice(19).unwrap();
            bulk::transfer(server, client, Meter::new(Duration::ZERO, SPAN))
        });
        [
            alone,
            quantile(players.play(SPAN), 0.99),
            download.join().unwrap(),
        ]
    });
    let work = format!("A player's p99 beside a download of {rate:.1} Gbit/s");
    vec![Row::new(
        work,
        "µs",
        beside,
        ("alone", alone),
        Target::ExcessAtMost(1000.0),
    )]
}

pub fn thread_rows() -> Vec<Row> {
    let kinds = [
        "--threads 2 --redundancy off",
        "--threads 1 --redundancy off",
    ]
    .map(Kind::Thintcp);
    let downloads = |kind| {
        let proxy = start(kind);
        let streams = [(); 8].map(|()| proxy.join_locally());
        let threads =
            streams.map(|(from, to)| thread::spawn(|| bulk::transfer(from, to, Meter::local())));
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    };
    let [two, one] = medians(5, |_| kinds.map(downloads));
    let [cpu_of_two, cpu_of_one] = medians(3, |_| kinds.map(|kind| player_costs(kind)[0]));
    let players = "`--threads 2`, 1,000 players: CPU per message";
    vec![
        Row::new(
            "`--threads 2`, eight downloads",
            "Gbit/s",
            two,
            ("one thread", one),
            Target::None,
        ),
        Row::new(
            players,
            "µs",
            cpu_of_two,
            ("one thread", cpu_of_one),
            Target::None,
        ),
    ]
}
