//! The daemon beside HAProxy.

use std::thread;
use std::time::Duration;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use thintcp_tests::Site;

use crate::bulk::{self, Meter};
use crate::players::Players;
use crate::proxy::{Kind, Proxy};
use crate::row::{Row, Target, medians, quantile};

pub const PLAYERS: usize = 1000;
pub const FAR: &str = "--rtt 40ms --queue 100000";
const WARM_UP: Duration = Duration::from_millis(100);
const SPAN: Duration = Duration::from_secs(1);
const TURNS: usize = 11;
const PLAIN: Kind<'_> = Kind::Thintcp("--redundancy off");
const COPIED: Kind<'_> = Kind::Thintcp("--copies 3");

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

/// Where the players are.
#[derive(Clone, Copy)]
pub enum Distance {
    /// On the proxy's own host. Each ACK is back before a copy is due.
    Local,
    /// Across a link whose round trip outlasts the gaps between three copies.
    Far,
}

pub struct Costs {
    /// Microseconds for each message.
    pub cpu: f64,
    median_delay: f64,
    /// For each message.
    pub packets: f64,
    /// KiB for each player.
    pub resident: f64,
}

impl Costs {
    /// The `kinds` take short turns, so that the machine's moods hit them alike.
    pub fn of<const N: usize>(kinds: [Kind<'_>; N], distance: Distance) -> [Self; N] {
        let mut games = kinds.map(|kind| Game::new(kind, distance));
        let turns = [(); TURNS].map(|()| games.each_mut().map(Game::turn));
        std::array::from_fn(|kind| {
            let [cpu, median_delay, packets, resident] = medians(TURNS, |turn| turns[turn][kind]);
            Self {
                cpu,
                median_delay,
                packets,
                resident,
            }
        })
    }

    pub fn cpu_row(&self, work: &str, haproxy: &Self, target: Target) -> Row {
        let work = format!(
            "{work}: CPU per message, at {:.2} packets each",
            self.packets
        );
        Row::new(work, "µs", self.cpu, ("HAProxy", haproxy.cpu), target)
    }
}

/// A proxy with its players.
struct Game {
    players: Players,
    proxy: Proxy,
    empty_kib: f64,
}

impl Game {
    fn new(kind: Kind<'_>, distance: Distance) -> Self {
        let proxy = match distance {
            Distance::Local => start(kind),
            Distance::Far => Proxy::start(Site::lossy(FAR), kind),
        };
        let host = match distance {
            Distance::Local => &proxy.site.server,
            Distance::Far => &proxy.site.players,
        };
        let empty_kib = proxy.resident_kib();
        let mut players = Players::new(proxy.join_many(host, PLAYERS));
        players.play(SPAN);
        Self {
            players,
            proxy,
            empty_kib,
        }
    }

    /// The fields of [`Costs`].
    fn turn(&mut self) -> [f64; 4] {
        let Self {
            players,
            proxy,
            empty_kib,
        } = self;
        players.play(WARM_UP);
        let (cpu, packets) = (proxy.cpu_time(), proxy.packets_sent());
        let delays = players.play(SPAN);
        let messages = delays.len() as f64;
        [
            (proxy.cpu_time() - cpu).as_secs_f64() * 1e6 / messages,
            quantile(delays, 0.5),
            (proxy.packets_sent() - packets) / messages,
            (proxy.resident_kib() - *empty_kib) / PLAYERS as f64,
        ]
    }
}

pub fn player_rows() -> Vec<Row> {
    let kinds = [Kind::Direct, Kind::Haproxy, PLAIN, COPIED];
    let [direct, haproxy, plain, copied] = Costs::of(kinds, Distance::Local);
    let added = |costs: &Costs| costs.median_delay - direct.median_delay;
    vec![
        plain.cpu_row(
            "1,000 local players, `--redundancy off`",
            &haproxy,
            Target::RatioAtMost(1.0),
        ),
        Row::new(
            "The same: median added delay",
            "µs",
            added(&plain),
            ("HAProxy", added(&haproxy)),
            Target::ExcessAtMost(50.0),
        ),
        Row::new(
            "The same: resident per player",
            "KiB",
            plain.resident,
            ("HAProxy", haproxy.resident),
            Target::AtMost(4.0),
        ),
        copied.cpu_row(
            "1,000 local players, `--copies 3`",
            &haproxy,
            Target::RatioAtMost(2.0),
        ),
    ]
}

pub fn far_player_rows() -> Vec<Row> {
    let kinds = [Kind::Haproxy, PLAIN, COPIED, Kind::Thintcp("")];
    let [haproxy, plain, copied, adaptive] = Costs::of(kinds, Distance::Far);
    vec![
        plain.cpu_row(
            "1,000 players 40 ms away, `--redundancy off`",
            &haproxy,
            Target::RatioAtMost(1.0),
        ),
        copied.cpu_row("The same, `--copies 3`", &haproxy, Target::RatioAtMost(2.0)),
        adaptive.cpu_row("The same, default settings", &haproxy, Target::None),
    ]
}

/// The players are across a veth pair, and the download runs as fast as the daemon's own host takes it.
/// An endless local download keeps three threads busy. In the second row the daemon has a
/// core to itself, which leaves only the delay that it causes, and not the scheduler's.
pub fn neighbour_rows() -> Vec<Row> {
    let shared = neighbour_row(
        "A player's p99 beside a download",
        &start(Kind::Thintcp("")),
    );
    let cores = sched_getaffinity(None).unwrap();
    let mut usable = (0..CpuSet::MAX_CPU).filter(|&core| cores.is_set(core));
    let (mut own, mut others) = (CpuSet::new(), cores);
    if let (Some(first), Some(_)) = (usable.next(), usable.next()) {
        own.set(first);
        others.unset(first);
    } else {
        return vec![shared];
    }
    // Processes and threads inherit the affinity of the thread that starts them.
    sched_setaffinity(None, &own).unwrap();
    let proxy = start(Kind::Thintcp(""));
    sched_setaffinity(None, &others).unwrap();
    let apart = neighbour_row("The same, with a core for the daemon", &proxy);
    sched_setaffinity(None, &cores).unwrap();
    vec![shared, apart]
}

fn neighbour_row(work: &str, proxy: &Proxy) -> Row {
    let mut players = Players::new(proxy.join_many(&proxy.site.players, 20));
    players.play(WARM_UP);
    let [alone, beside, rate] = medians(11, |_| {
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
    let work = format!("{work}, at {rate:.1} Gbit/s");
    Row::new(
        work,
        "µs",
        beside,
        ("alone", alone),
        Target::ExcessAtMost(1000.0),
    )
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
    let [cpu_of_two, cpu_of_one] = Costs::of(kinds, Distance::Local).map(|costs| costs.cpu);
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
