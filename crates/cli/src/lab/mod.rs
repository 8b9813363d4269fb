//! A game on one machine: a server and its players, in namespaces joined by a lossy link.

mod contender;
mod namespace;
mod simulated;
mod wire;
mod worker;

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use thintcp_link::LinkConfig;
use thintcp_sim::latency::{Latencies, Percentiles};
use thintcp_sim::traffic::{Profile, Write};
use thintcp_tun::IpNet;

pub use self::contender::{Contender, Daemon, Kernel, Server, routed_device};
pub use self::namespace::{Namespace, gain_privilege};
pub use self::wire::{Plug, Wire};
pub use self::worker::Worker;
pub(crate) use self::worker::runtime;
use crate::error::{Error, Result};
use crate::traffic::{self, Measured, Part, Tally};

const PLAYERS: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 1);
const SERVER: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 2);
/// How long the last measured messages are waited for, beyond a round trip.
const GRACE: Duration = Duration::from_secs(5);
/// What a player sends, if anything: a small input at 20 Hz.
const INPUT: &str = "20B every 50ms";

/// The conditions under which contenders are compared.
#[derive(Debug, Clone)]
pub struct Game {
    /// Each direction of the path.
    pub link: LinkConfig,
    /// What the server sends to each player.
    pub profile: Profile,
    /// How many connections there are.
    pub players: u64,
    /// Whether the players send input too.
    pub input: bool,
    /// Whether a download by the kernel's CUBIC shares the link.
    pub download: bool,
    /// How long the game runs before it is measured.
    pub warm_up: Duration,
    /// How long it is measured.
    pub duration: Duration,
    /// Fixes the traffic, and the link's random draws.
    pub seed: u64,
}

/// How one contender did.
#[derive(Debug, Clone, Serialize)]
pub struct Outcome {
    /// The contender's name.
    pub name: String,
    /// From the server's write to the player's read.
    pub latency_ms: Percentiles,
    /// All those latencies, for plots. Only a live game keeps them.
    #[serde(skip)]
    pub latencies: Latencies,
    /// IP bytes that the server sent, per message. A download makes this unknown.
    pub bytes_per_message: Option<f64>,
    /// Messages still under way at the end. Each counts with the time that it had taken.
    pub undelivered: u64,
    /// Players who could not join, or lost their connection.
    pub dropped_players: u64,
    /// The download's goodput.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_mbit_s: Option<f64>,
}

impl Game {
    /// Plays once for each contender, all at the same time and each on a link of its own.
    pub fn compare(&self, contenders: &[&dyn Contender]) -> Result<Vec<Outcome>> {
        crate::limits::raise_descriptor_limit();
        // All are set up first, so that a failure is reported at once.
        let start = SystemTime::now() + self.warm_up;
        let period = start..start + self.duration;
        let set_up = |contender: &&dyn Contender| Lane::new(self, *contender, &period);
        let lanes: Vec<Lane> = contenders.iter().map(set_up).collect::<Result<_>>()?;
        thread::scope(|scope| {
            let watch = |lane: Lane| scope.spawn(|| lane.measure(self, &period));
            let watchers: Vec<_> = lanes.into_iter().map(watch).collect();
            let outcomes = watchers.into_iter().map(|watcher| watcher.join());
            outcomes
                .map(|outcome| outcome.expect("measuring does not panic"))
                .collect()
        })
    }
}

/// Whether this process can play a [`Game`]. Call it before starting any thread.
pub fn check_access() -> Result {
    gain_privilege()?;
    Plug::new(&Namespace::new()?, "wan0", &[]).map(drop)
}

/// One contender's game.
struct Lane {
    name: String,
    sent: Tally,
    received: Tally,
    downloaded: Tally,
    _parts: Vec<Box<dyn Send>>,
    wire: Wire,
}

impl Lane {
    fn new(game: &Game, contender: &dyn Contender, period: &Range<SystemTime>) -> Result<Self> {
        let (near, far) = (Namespace::new()?, Namespace::new()?);
        let plug =
            |host, ip: Ipv4Addr| Plug::new(host, "wan0", &[IpNet::new_assert(ip.into(), 24)]);
        let wire = Wire::new(
            [plug(&near, SERVER)?, plug(&far, PLAYERS)?],
            &game.link,
            game.seed,
        )?;
        let part = |profile, seed| Part::following(profile, seed, Measured::During(period.clone()));
        let mut parts = Vec::new();
        let mut start = |contender: &dyn Contender, server: Part, client: Part, count| -> Result {
            let server = near.enter(|| contender.serve(server))?;
            let clients = far.enter(|| join(server.address, client, count))?;
            parts.extend([Box::new(clients), server.parts]);
            Ok(())
        };

        let input = game.input.then(|| INPUT.parse().expect("it is a profile"));
        let (server, players) = (part(Some(game.profile), game.seed), part(input, !game.seed));
        let (sent, received) = (server.tally.clone(), players.tally.clone());
        start(contender, server, players, game.players)?;

        let (mut source, sink) = (part(None, 0), part(None, 0));
        let downloaded = sink.tally.clone();
        if game.download {
            let (at, size) = (Duration::ZERO, 1 << 16);
            source.writes = Arc::new(move |_| Box::new(std::iter::repeat(Write { at, size })));
            let Ok(cubic) = "cubic".parse::<Kernel>();
            start(&cubic, source, sink, 1)?;
        }
        Ok(Self {
            name: contender.to_string(),
            sent,
            received,
            downloaded,
            _parts: parts,
            wire,
        })
    }

    fn measure(self, game: &Game, period: &Range<SystemTime>) -> Result<Outcome> {
        let counts_at = |time: SystemTime| {
            sleep(time.duration_since(SystemTime::now()).unwrap_or_default());
            let downloaded = self.downloaded.update(|report| report.bytes_received);
            [self.wire.stats()[0].bytes, downloaded].map(|count| count as f64)
        };
        let (before, after) = (counts_at(period.start), counts_at(period.end));
        let [wire_bytes, downloaded] = [0, 1].map(|i| after[i] - before[i]);

        let sent = || self.sent.update(|report| report.measured_sent);
        let missing = || sent().saturating_sub(self.received.update(|r| r.latency.count()));
        let waited = || period.end.elapsed().unwrap_or_default();
        while missing() > 0 && waited() < GRACE + 2 * game.link.delay {
            sleep(Duration::from_millis(20));
        }

        let mut report = self.received.snapshot();
        let undelivered = sent().saturating_sub(report.latency.count());
        (0..undelivered).for_each(|_| report.latency.record(waited()));
        let latency_ms = report.latency.percentiles().ok_or_else(|| {
            let cause = report.first_failure.as_deref();
            Error::new(format!(
                "{} sent no message while it was measured",
                self.name
            ))
            .cause(cause.unwrap_or("no player had joined, or none was due a message"))
            .fix("use a longer --duration or --warm-up, or less --loss")
        })?;
        let absent = game.players - report.connections;
        Ok(Outcome {
            name: self.name.clone(),
            latency_ms,
            latencies: report.latency,
            bytes_per_message: (!game.download).then(|| wire_bytes / sent() as f64),
            undelivered,
            dropped_players: report.failures.max(absent),
            download_mbit_s: (game.download)
                .then(|| downloaded * 8e-6 / game.duration.as_secs_f64()),
        })
    }
}

fn join(server: SocketAddr, part: Part, count: u64) -> Result<Worker> {
    Worker::start(|| Ok(async move || part.dial(count, || traffic::connect(server, None)).await))
}
