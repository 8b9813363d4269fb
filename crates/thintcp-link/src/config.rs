//! What a link does to packets.

use std::ops::Range;
use std::time::Duration;

use thintcp_core::Instant;

use crate::{Capacity, Direction, Recording};

/// The settings of one direction of a link. The default is a perfect wire.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LinkConfig {
    /// Bits of IP packet per second. Without a rate, no queue forms.
    pub rate: Option<u64>,
    /// A rate that changes with time. It takes the place of [`rate`](Self::rate).
    pub capacity: Option<Capacity>,
    /// Time from one end to the other.
    pub delay: Duration,
    /// Each packet's delay varies evenly by up to this much either way, but
    /// never so that it overtakes another packet.
    pub jitter: Duration,
    /// The share of packets that are held back, so that later ones pass them.
    pub reorder: f64,
    /// How long those packets are held back. 10 ms by default.
    pub reorder_delay: Duration,
    /// The share of packets that arrive twice.
    pub duplicate: f64,
    /// Larger packets are dropped.
    pub mtu: Option<u16>,
    /// Drop packets above the MTU without an ICMP answer.
    pub black_hole: bool,
    /// Loss for reasons that the link's router does not know.
    pub loss: Loss,
    /// The share of packets that are damaged on the wire and discarded. Unlike
    /// [`loss`](Self::loss), a CETEN router reports it.
    pub corruption: f64,
    /// Spare packets without payload from loss and corruption.
    pub data_only: bool,
    /// Write the corruption rate into packets that carry a CETEN field.
    pub ceten: bool,
    /// Where packets wait for the wire.
    pub queue: Queue,
    /// Keep dropped packets for [`Link::take_dropped`](crate::Link::take_dropped).
    pub keep_dropped: bool,
    /// Delay and loss over time, on top of all other settings. Each connection
    /// is a player with a stretch of its own, and is not held up by others.
    pub recording: Option<Recording>,
    /// Which half of the recording applies.
    pub direction: Direction,
    /// How many players share the recording: player i of n starts i/n of the
    /// way in. Without a number they start at 0, 1/2, 1/4, 3/4, 1/8 and so on.
    pub players: Option<u32>,
    /// A policer in front of the queue drops what exceeds these bits per second.
    pub police: Option<u64>,
    /// The bytes that the policer lets through at once. 15,000 by default.
    pub police_burst: u64,
    /// Drops some TCP segments that carry old bytes.
    pub firewall: Option<Firewall>,
}

impl Default for LinkConfig {
    fn default() -> Self {
        Self {
            rate: None,
            capacity: None,
            delay: Duration::ZERO,
            jitter: Duration::ZERO,
            reorder: 0.0,
            reorder_delay: Duration::from_millis(10),
            duplicate: 0.0,
            mtu: None,
            black_hole: false,
            loss: Loss::None,
            corruption: 0.0,
            data_only: false,
            ceten: false,
            queue: Queue::default(),
            keep_dropped: false,
            recording: None,
            direction: Direction::Down,
            players: None,
            police: None,
            police_burst: 15_000,
            firewall: None,
        }
    }
}

impl LinkConfig {
    /// The same settings for the way back, which has the other half of the recording.
    #[must_use]
    pub fn reversed(&self) -> Self {
        let direction = match self.direction {
            Direction::Down => Direction::Up,
            Direction::Up => Direction::Down,
        };
        Self {
            direction,
            ..self.clone()
        }
    }

    /// The bytes that the link can carry in a period, if it has a rate.
    pub fn bytes_during(&self, period: Range<Instant>) -> Option<f64> {
        let seconds = (period.end - period.start).as_secs_f64();
        match &self.capacity {
            Some(capacity) => Some(capacity.bytes_between(period.start, period.end)),
            None => self.rate.map(|rate| rate as f64 / 8.0 * seconds),
        }
    }

    /// Checks that every setting is in its range.
    pub fn validate(&self) -> Result<(), ConfigError> {
        require(self.rate != Some(0), "rate", "above zero")?;
        require(self.jitter <= self.delay, "jitter", "at most the delay")?;
        require(self.mtu.is_none_or(|mtu| mtu >= 68), "mtu", "at least 68")?;
        require(self.players != Some(0), "players", "at least 1")?;
        require(self.police != Some(0), "police", "above zero")?;
        let burst = self.police_burst;
        require(burst >= 1500, "police_burst", "at least 1500 bytes")?;
        require_share(self.reorder, "reorder")?;
        require_share(self.duplicate, "duplicate")?;
        require_share(self.corruption, "corruption")?;
        self.loss.validate()?;
        self.queue.validate()
    }
}

/// What a stateful firewall drops.
///
/// It stands halfway along the link, with the loss on its far side. So it
/// sees all the data that is sent, and the ACKs that will reach the sender,
/// before the sender does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Firewall {
    /// A segment that mixes bytes which it has passed with new ones. Exact repeats pass.
    NoOverlap,
    /// A data segment that begins below the last ACK. It sees ACKs only in a
    /// [`Link::pair`](crate::Link::pair).
    NoOldBytes,
}

/// Which packets are lost.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// None are.
    #[default]
    None,
    /// Each packet, independently, with this probability.
    Random(f64),
    /// A good and a bad state, which may change at each packet.
    GilbertElliott {
        /// The probability of going from the good state to the bad.
        enter: f64,
        /// The probability of going from the bad state to the good.
        leave: f64,
        /// The share of packets lost in the good state.
        good: f64,
        /// The share of packets lost in the bad state.
        bad: f64,
    },
    /// Outages at random times, of exponentially distributed length.
    Bursts {
        /// The share of the time that is spent in outages.
        share: f64,
        /// The mean length of an outage.
        mean: Duration,
        /// Each connection has outages of its own, as if each player were on
        /// a different radio link.
        per_connection: bool,
    },
    /// All packets in these periods, counted from the clock's origin.
    Outages(Vec<Range<Duration>>),
    /// The packets with these numbers, counting from 1.
    Scripted(Vec<u64>),
}

impl Loss {
    fn validate(&self) -> Result<(), ConfigError> {
        match *self {
            Self::None => Ok(()),
            Self::Random(share) => require_share(share, "loss"),
            Self::GilbertElliott {
                enter,
                leave,
                good,
                bad,
            } => [enter, leave, good, bad]
                .into_iter()
                .try_for_each(|share| require_share(share, "loss")),
            Self::Bursts { share, mean, .. } => {
                require(!mean.is_zero(), "burst", "longer than zero")?;
                require_share(share, "loss")
            }
            Self::Outages(ref periods) => {
                let forward = periods.iter().all(|period| !period.is_empty());
                require(forward, "outages", "periods that end after they start")
            }
            Self::Scripted(ref numbers) => {
                require(!numbers.contains(&0), "drop", "packet numbers from 1 up")
            }
        }
    }
}

/// The buffer in front of the wire.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Queue {
    /// How many packets can wait. 1,000 by default.
    pub limit: usize,
    /// What is dropped before the limit is reached.
    pub discipline: Discipline,
    /// A discipline that drops early marks ECN-capable packets instead.
    /// On by default.
    pub ecn: bool,
    /// The average lengths between which RED and CHOKe drop at random. By
    /// default from a sixth of the limit to half of it.
    pub thresholds: Option<Range<usize>>,
    /// The standing delay that CoDel and FQ-CoDel accept. 5 ms by default.
    pub target: Duration,
    /// How long they let the delay exceed that. 100 ms by default.
    pub interval: Duration,
    /// The mean delay that PIE aims at. 15 ms by default.
    pub pie_target: Duration,
}

impl Queue {
    /// A queue of `limit` packets with the discipline's default settings.
    pub fn new(discipline: Discipline, limit: usize) -> Self {
        Self {
            limit,
            discipline,
            ecn: true,
            thresholds: None,
            target: Duration::from_millis(5),
            interval: Duration::from_millis(100),
            pie_target: Duration::from_millis(15),
        }
    }

    fn validate(&self) -> Result<(), ConfigError> {
        require(self.limit > 0, "queue", "at least 1 packet")?;
        require(!self.interval.is_zero(), "interval", "longer than zero")?;
        require(!self.pie_target.is_zero(), "pie_target", "longer than zero")?;
        let fits = |range: &Range<usize>| !range.is_empty() && range.end <= self.limit;
        require(
            self.thresholds.as_ref().is_none_or(fits),
            "thresholds",
            "two rising lengths within the queue",
        )
    }
}

impl Default for Queue {
    fn default() -> Self {
        Self::new(Discipline::DropTail, 1000)
    }
}

/// How a queue signals congestion.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Discipline {
    /// It drops arrivals when it is full.
    #[default]
    DropTail,
    /// Random Early Detection (Floyd and Jacobson 1993), in its gentle form.
    Red,
    /// Controlled Delay ([RFC 8289]).
    ///
    /// [RFC 8289]: https://www.rfc-editor.org/rfc/rfc8289
    CoDel,
    /// RED that also drops an arrival and a random waiting packet if both
    /// belong to one flow (Pan, Prabhakar and Psounis 2000).
    Choke,
    /// CoDel on a queue for each flow. The queues take turns, and sparse flows go first
    /// ([RFC 8290]).
    ///
    /// [RFC 8290]: https://www.rfc-editor.org/rfc/rfc8290
    FqCoDel,
    /// Drops arrivals at random, so as to hold the delay at a target ([RFC 8033]).
    ///
    /// [RFC 8033]: https://www.rfc-editor.org/rfc/rfc8033
    Pie,
}

/// A link setting is out of range.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{setting} must be {allowed}")]
#[non_exhaustive]
pub struct ConfigError {
    /// The setting's name.
    pub setting: &'static str,
    /// The values that it may have.
    pub allowed: &'static str,
}

fn require(holds: bool, setting: &'static str, allowed: &'static str) -> Result<(), ConfigError> {
    holds.then_some(()).ok_or(ConfigError { setting, allowed })
}

fn require_share(share: f64, setting: &'static str) -> Result<(), ConfigError> {
    require((0.0..=1.0).contains(&share), setting, "from 0% to 100%")
}
