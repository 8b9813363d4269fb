//! The results of a study.

mod detail;
mod figures;
mod metric;
mod pool;
mod tally;
mod trace;

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Serialize, Serializer};

pub(crate) use self::detail::{Detail, FlowSample, HopSample};
pub use self::figures::Figures;
pub(crate) use self::figures::{percent, ratio};
pub(crate) use self::metric::{METRIC_BLOCKS, Metric, Spread};
pub(crate) use self::pool::Pool;
pub(crate) use self::tally::{HopTally, Outcome, SenderCounts, Tally};
pub(crate) use self::trace::{FlowTrace, MarkKind, Series};

/// The results of a study. It serializes as the JSON output.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The scenario's name, or else its file's.
    pub name: String,
    /// One for each combination of settings; the last sweep changes fastest.
    pub runs: Vec<Run>,
}

/// One combination of settings, over all of its seeds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// Each swept key with its value, as they were written.
    #[serde(serialize_with = "as_map")]
    pub settings: Vec<(String, String)>,
    /// How many seeds were run. In the JSON it is `seeds`, since `repeats` is a figure.
    #[serde(rename = "seeds")]
    pub repeats: u32,
    /// Packets that hosts sent, in all.
    pub simulated_packets: u64,
    /// All TCP flows together.
    #[serde(flatten)]
    pub all: FlowReport,
    /// Each `[[flow]]` table.
    pub flows: Vec<FlowReport>,
    /// Each direction of each link.
    pub links: Vec<LinkReport>,
}

/// The [`Figures`] of some flows, to which it dereferences.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FlowReport {
    /// The name of the `[[flow]]` table, or `all`.
    pub name: String,
    /// The figures, from the samples of all seeds together.
    #[serde(flatten)]
    pub figures: Figures,
    /// Half the width of each figure's 95% confidence interval, from its
    /// spread over the seeds, under a key such as `latency_ms.p99`.
    pub ci95: BTreeMap<&'static str, f64>,
    /// Each figure as a mean of the seeds' own, under the same keys.
    #[serde(skip)]
    pub(crate) seed_means: BTreeMap<&'static str, f64>,
    /// Latencies in milliseconds, each with the share of messages that took no longer.
    #[serde(skip)]
    pub(crate) distribution: Vec<(f64, f64)>,
    #[serde(skip)]
    pub(crate) trace: Option<FlowTrace>,
}

/// One direction of a link, in the measured time.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LinkReport {
    /// Where it begins.
    pub from: String,
    /// Where it ends.
    pub to: String,
    /// Delivered bytes, against its rate.
    pub utilization_percent: Option<f64>,
    /// The mean number of packets that an arriving one found waiting.
    pub queue_mean: Option<f64>,
    /// The most.
    pub queue_max: u64,
    /// The mean time that delivered packets spent in the queue. The JSON does not have it.
    #[serde(skip)]
    pub queue_delay_ms: Option<f64>,
    /// Packets that the queue or the policer dropped.
    pub congestion_drop_percent: Option<f64>,
    /// Packets that were lost, corrupted, too big or refused by the firewall.
    pub other_drop_percent: Option<f64>,
    /// Packets marked with ECN.
    pub marked_percent: Option<f64>,
    #[serde(skip)]
    pub(crate) history: Option<Series>,
}

fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Run {
    /// Whether each of `values` is the value of one of this run's settings.
    pub fn has(&self, values: &[&str]) -> bool {
        values
            .iter()
            .all(|wanted| self.settings.iter().any(|(_, value)| value == wanted))
    }

    /// The `[[flow]]` table with this name.
    pub fn flow(&self, name: &str) -> Option<&FlowReport> {
        self.flows.iter().find(|flow| flow.name == name)
    }
}

impl FlowReport {
    /// The figure whose path in the JSON output is `key`, such as `latency_ms.p99`.
    pub fn get(&self, key: &str) -> Option<f64> {
        (Metric::named(key)?.get)(&self.figures)
    }
}

impl Deref for FlowReport {
    type Target = Figures;

    fn deref(&self) -> &Figures {
        &self.figures
    }
}

impl LinkReport {
    /// Whether packets had to wait here for more than a chance collision.
    pub(crate) fn had_queue(&self) -> bool {
        self.queue_mean.is_some_and(|mean| mean >= 0.1)
            || self
                .congestion_drop_percent
                .is_some_and(|share| share > 0.0)
    }
}
