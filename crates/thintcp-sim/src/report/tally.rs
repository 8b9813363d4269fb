//! Raw sums from a simulation, which add up across flows and seeds.

use std::ops::{AddAssign, Range};
use std::time::Duration;

use thintcp_core::{Counters, Info, Instant};
use thintcp_link::{Arrival, Link, LinkStats};

use super::figures::ratio;
use super::{Detail, FlowTrace, Series};
use crate::latency::{Latencies, Lateness};
use crate::scenario::{Scenario, Traffic};

/// All that one simulation yields.
pub(crate) struct Outcome {
    pub(crate) groups: Vec<Tally>,
    pub(crate) hops: Vec<HopTally>,
    /// The first flow of some groups, by group.
    pub(crate) traces: Vec<(usize, FlowTrace)>,
    pub(crate) packets: u64,
    /// How long was measured: less than planned if all flows finished.
    pub(crate) measured: Duration,
    pub(crate) detail: Option<Detail>,
}

impl Outcome {
    pub(crate) fn all_tcp(&self, scenario: &Scenario) -> Tally {
        let tallies = scenario.groups.iter().zip(&self.groups);
        let tcp = tallies.filter(|(group, _)| !matches!(group.traffic, Traffic::Datagrams { .. }));
        Tally::sum(tcp.map(|(_, tally)| tally))
    }
}

macro_rules! sender_counts {
    ($($field:ident),+) => {
        /// The stack's counters that the figures use.
        #[derive(Debug, Clone, Copy, Default)]
        pub(crate) struct SenderCounts {
            $(pub(super) $field: u64,)+
        }

        impl From<&Counters> for SenderCounts {
            fn from(counters: &Counters) -> Self {
                Self { $($field: counters.$field,)+ }
            }
        }

        impl SenderCounts {
            pub(crate) fn since(&self, earlier: &Self) -> Self {
                Self { $($field: self.$field - earlier.$field,)+ }
            }
        }

        impl AddAssign for SenderCounts {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)+
            }
        }
    };
}

sender_counts!(
    wire_bytes_sent,
    data_packets_sent,
    bytes_sent,
    retransmissions,
    bytes_retransmitted,
    timeouts,
    bundles,
    repeats,
    redundant_bytes,
    losses_repaired,
    withdrawals
);

/// Losses over whole connections, warm-up included, as LEAST counts them.
#[derive(Debug, Clone, Default)]
pub(crate) struct LossTally {
    pub(super) data_packets: u64,
    pub(super) repeats: u64,
    pub(super) dropped: u64,
    pub(super) estimated: u64,
    /// The connections that lost anything; the sums below are over these.
    pub(super) lossy: u64,
    pub(super) least_error: f64,
    pub(super) least_far_off: u64,
    pub(super) counting_error: f64,
}

impl LossTally {
    pub(crate) fn record(&mut self, sender: &Info, shadow_copies: u64, dropped: u64) {
        let packets = sender.counters.data_packets_sent + shadow_copies;
        let repeats = sender.counters.repeats + shadow_copies;
        self.data_packets += packets;
        self.repeats += repeats;
        self.dropped += dropped;
        self.estimated += sender.loss.lost;
        if dropped > 0 {
            // LEAST leaves out timed repeats, and so their share of the drops.
            let truth = dropped as f64 * (1.0 - repeats as f64 / packets.max(repeats + 1) as f64);
            let error = |estimate: u64| (estimate as f64 - truth).abs() / truth;
            self.lossy += 1;
            self.least_error += error(sender.loss.lost);
            self.least_far_off += u64::from(error(sender.loss.lost) > 0.1);
            self.counting_error += error(sender.counters.retransmissions);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.data_packets += other.data_packets;
        self.repeats += other.repeats;
        self.dropped += other.dropped;
        self.estimated += other.estimated;
        self.lossy += other.lossy;
        self.least_error += other.least_error;
        self.least_far_off += other.least_far_off;
        self.counting_error += other.counting_error;
    }
}

/// The goodput of each flow, in bits per second.
#[derive(Debug, Clone, Default)]
pub(crate) struct Goodputs {
    pub(super) flows: u64,
    pub(super) sum: f64,
    pub(super) sum_of_squares: f64,
    /// Of all flows together, over the whole measured time.
    pub(crate) total: f64,
}

impl Goodputs {
    pub(crate) fn record(&mut self, goodput: f64) {
        self.flows += 1;
        self.sum += goodput;
        self.sum_of_squares += goodput * goodput;
    }
}

/// The measurements of some flows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    pub(crate) latency: Latencies,
    pub(crate) lateness: Lateness,
    pub(crate) reply_latency: Latencies,
    pub(crate) ack_latency: Latencies,
    pub(crate) completion: Latencies,
    /// The last one holds the fourth and all later attempts.
    pub(crate) by_attempt: [Latencies; 4],
    pub(crate) writes: u64,
    pub(crate) undelivered: u64,
    pub(crate) unfinished: u64,
    pub(crate) failed: u64,
    /// Whether a sender had filled its receiver's window when it was last looked at.
    pub(crate) held_by_receiver: bool,
    pub(crate) sent: SenderCounts,
    pub(crate) loss: LossTally,
    pub(crate) goodput: Goodputs,
}

impl Tally {
    pub(crate) fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.merge(part);
        }
        sum
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.latency.merge(&other.latency);
        self.lateness.merge(&other.lateness);
        self.reply_latency.merge(&other.reply_latency);
        self.ack_latency.merge(&other.ack_latency);
        self.completion.merge(&other.completion);
        for (ours, theirs) in self.by_attempt.iter_mut().zip(&other.by_attempt) {
            ours.merge(theirs);
        }
        self.writes += other.writes;
        self.undelivered += other.undelivered;
        self.unfinished += other.unfinished;
        self.failed += other.failed;
        self.held_by_receiver |= other.held_by_receiver;
        self.sent += other.sent;
        self.loss.merge(&other.loss);
        self.goodput.total += other.goodput.total;
        self.goodput.flows += other.goodput.flows;
        self.goodput.sum += other.goodput.sum;
        self.goodput.sum_of_squares += other.goodput.sum_of_squares;
    }
}

/// The measurements of one direction of a link.
#[derive(Debug, Clone, Default)]
pub(crate) struct HopTally {
    pub(crate) packets: u64,
    pub(crate) congested: u64,
    pub(crate) lost: u64,
    pub(crate) marked: u64,
    pub(crate) delivered: u64,
    pub(crate) delivered_bytes: u64,
    /// The time that delivered packets spent in the queue.
    pub(crate) waited: Duration,
    pub(crate) capacity_bytes: f64,
    /// The queue lengths that arriving packets found.
    pub(crate) queue_sum: u64,
    pub(crate) queue_max: u64,
    pub(crate) history: Option<Series>,
}

impl HopTally {
    pub(crate) fn count_offer(&mut self, found_waiting: u64) {
        self.queue_sum += found_waiting;
        self.queue_max = self.queue_max.max(found_waiting);
    }

    pub(crate) fn count_delivery(&mut self, arrival: &Arrival) {
        self.delivered += 1;
        self.delivered_bytes += arrival.packet.len() as u64;
        self.waited = self.waited.saturating_add(arrival.waited);
    }

    /// Adds what the link has counted in a period, which began with the counters `before`.
    pub(crate) fn close(&mut self, link: &Link, before: &LinkStats, period: Range<Instant>) {
        let after = link.stats();
        self.packets = after.packets - before.packets;
        self.congested = after.congested - before.congested;
        self.lost = after.dropped() - before.dropped() - self.congested;
        self.marked = after.marked - before.marked;
        self.capacity_bytes = link.config().bytes_during(period).unwrap_or(0.0);
    }

    pub(crate) fn queue_delay_ms(&self) -> Option<f64> {
        ratio(1e3 * self.waited.as_secs_f64(), self.delivered as f64)
    }

    /// Adds a later seed. Only the first has a history.
    pub(super) fn merge(&mut self, other: Self) {
        self.packets += other.packets;
        self.congested += other.congested;
        self.lost += other.lost;
        self.marked += other.marked;
        self.delivered += other.delivered;
        self.waited = self.waited.saturating_add(other.waited);
        self.delivered_bytes += other.delivered_bytes;
        self.capacity_bytes += other.capacity_bytes;
        self.queue_sum += other.queue_sum;
        self.queue_max = self.queue_max.max(other.queue_max);
        self.history = self.history.take().or(other.history);
    }
}
