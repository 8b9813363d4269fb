//! A game on one machine: a server and its players, in namespaces joined by a lossy link.

mod contender;
mod echo;
mod lane;
mod namespace;
mod passage;
mod simulated;
pub(crate) mod trial;
mod wire;
mod worker;

use std::net::Ipv4Addr;
use std::ops::Range;
use std::thread;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use thintcp_link::LinkConfig;
use thintcp_sim::latency::{Latencies, Percentiles};
use thintcp_sim::traffic::Profile;

pub use self::contender::{Contender, Daemon, Kernel, Server, Shadowed, routed_device};
use self::lane::Lane;
pub use self::namespace::{Namespace, gain_privilege};
pub use self::passage::{Passage, Protected};
pub use self::wire::{Plug, Wire};
pub use self::worker::Worker;
pub(crate) use self::worker::runtime;
use crate::error::Result;

/// The address of the players' host.
pub const PLAYERS: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 1);
const SERVER: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 2);
/// What a player sends, if anything: a small input at 20 Hz.
const INPUT: &str = "20B every 50ms";

/// The conditions under which contenders are compared.
#[derive(Debug, Clone)]
pub struct Game {
    /// Each direction of the path. Each player has a stretch of its recording.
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

/// An [`Outcome`], and how its messages did against their path's own delay.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// Latency and cost.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The messages in each thousand whose excess is above 60 ms, or that never arrived.
    pub late_per_1000: f64,
    /// A message's latency less its path's fixed and recorded delay when it was written.
    pub excess_ms: Percentiles,
}

impl Game {
    /// Like [`play`](Self::play), with only the outcomes.
    pub fn compare(&self, contenders: &[&dyn Contender]) -> Result<Vec<Outcome>> {
        let scores = self.play(contenders)?;
        Ok(scores.into_iter().map(|score| score.outcome).collect())
    }

    /// What each player sends, if anything.
    fn input(&self) -> Option<Profile> {
        self.input.then(|| INPUT.parse().expect("it is a profile"))
    }

    /// Plays once for each contender, all at the same time and each on a link of its own.
    pub fn play(&self, contenders: &[&dyn Contender]) -> Result<Vec<Score>> {
        self.run(contenders, |one, period| Lane::new(self, *one, period))
    }

    /// Like [`play`](Self::play), but the players send the profile and the server echoes it.
    /// Latency is that of the round trip, and bytes are those of both directions.
    pub fn play_round_trips(&self, passages: &[&dyn Passage]) -> Result<Vec<Score>> {
        self.run(passages, |one, period| Lane::echoing(self, *one, period))
    }

    fn run<T>(
        &self,
        entrants: &[T],
        set_up: impl Fn(&T, &Range<SystemTime>) -> Result<Lane>,
    ) -> Result<Vec<Score>> {
        crate::limits::raise_descriptor_limit();
        // All are set up first, so that a failure is reported at once.
        let start = SystemTime::now() + self.warm_up;
        let period = start..start + self.duration;
        let lanes = entrants.iter().map(|entrant| set_up(entrant, &period));
        let lanes: Vec<Lane> = lanes.collect::<Result<_>>()?;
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
