//! The numbers that a user reads, worked out from a tally.

use serde::Serialize;

use super::Tally;
use crate::latency::{Latencies, Percentiles};

/// What some flows did in the measured time, over all seeds.
///
/// A figure is `None` where there was nothing to measure. Counts of packets
/// and events are the sender's, as a mean per flow.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// From the time a message was due until the receiver had read all of it.
    pub latency_ms: Option<Percentiles>,
    /// The messages in each thousand whose `excess_ms` is above 60, or that never arrived.
    pub late_per_1000: Option<f64>,
    /// A message's latency less its path's own delay when it was due. That is the
    /// links' fixed and recorded delays, without queues, time on the wire or `jitter`.
    pub excess_ms: Option<Percentiles>,
    /// The latency of the receiver's own messages.
    pub reply_latency_ms: Option<Percentiles>,
    /// From a segment's first transmission to its cumulative ACK.
    pub ack_latency_ms: Option<Percentiles>,
    /// From connecting to the last byte of a transfer or a response.
    pub completion_ms: Option<Percentiles>,
    /// For each retransmission, the time since that segment was last sent.
    pub retransmission_delay_ms: Option<Percentiles>,
    /// The same for the first, the second, the third and all later attempts.
    pub retransmission_delay_by_attempt_ms: [Option<Percentiles>; 4],
    /// Payload delivered in order, in Mbit/s per flow. Handshakes and pauses between responses do not count as time.
    pub goodput_mbit: Option<f64>,
    /// All flows' payload over the whole measured time, in Mbit/s.
    pub total_goodput_mbit: Option<f64>,
    /// Jain's index of the flows' goodput, as a mean over the seeds.
    pub fairness: Option<f64>,
    /// All IP bytes from the sender, its ACKs included, for each message. Lumps add bytes, but are no messages.
    pub wire_bytes_per_message: Option<f64>,
    /// The mean payload of a data packet, copies included.
    pub payload_bytes_per_packet: Option<f64>,
    /// Copied bytes, against new bytes.
    pub redundancy_percent: Option<f64>,
    /// Retransmissions, against data packets.
    pub retransmitted_percent: Option<f64>,
    /// Retransmitted payload, in kB.
    pub retransmitted_kb: Option<f64>,
    /// Packets with payload.
    pub data_packets: Option<f64>,
    /// Retransmission timeouts.
    pub timeouts: Option<f64>,
    /// Packets that carried both copies and new data.
    pub bundles: Option<f64>,
    /// Packets that carried only copies.
    pub repeats: Option<f64>,
    /// Losses that the sender saw a copy repair.
    pub losses_repaired: Option<f64>,
    /// Times that the sender withdrew its copies.
    pub withdrawals: Option<f64>,
    /// Data packets that the network really dropped, over whole connections.
    pub loss_percent: Option<f64>,
    /// LEAST's estimate of the same.
    pub least_percent: Option<f64>,
    /// The mean relative error of a connection's LEAST count.
    pub least_error_percent: Option<f64>,
    /// The connections for which that error exceeds 10%.
    pub least_far_off_percent: Option<f64>,
    /// The mean relative error of taking each retransmission for a loss.
    pub counting_error_percent: Option<f64>,
    /// Messages that never arrived. The latencies hold each with the time it had waited.
    pub undelivered: u64,
    /// Transfers that the end of the run cut short.
    pub unfinished: u64,
    /// Connections that were reset or timed out.
    pub failed: u64,
}

pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

pub(crate) fn percent(part: u64, whole: u64) -> Option<f64> {
    ratio(100.0 * part as f64, whole as f64)
}

impl Figures {
    /// `tally` is the sum of so many `seeds`.
    pub(crate) fn new(tally: &Tally, seeds: usize) -> Self {
        let Tally {
            sent,
            loss,
            goodput,
            ..
        } = tally;
        let flows = goodput.flows as f64;
        let per_flow =
            |count: u64| ratio(count as f64, flows).filter(|_| sent.data_packets_sent > 0);
        let payload = sent.bytes_sent + sent.bytes_retransmitted + sent.redundant_bytes;
        let jain = ratio(goodput.sum * goodput.sum, flows * goodput.sum_of_squares);
        let mut resent = Latencies::default();
        tally
            .by_attempt
            .iter()
            .for_each(|delays| resent.merge(delays));
        Self {
            latency_ms: tally.latency.percentiles(),
            late_per_1000: tally.lateness.per_1000(),
            excess_ms: tally.lateness.excess(),
            reply_latency_ms: tally.reply_latency.percentiles(),
            ack_latency_ms: tally.ack_latency.percentiles(),
            completion_ms: tally.completion.percentiles(),
            retransmission_delay_ms: resent.percentiles(),
            retransmission_delay_by_attempt_ms: tally
                .by_attempt
                .each_ref()
                .map(|delays| delays.percentiles()),
            goodput_mbit: ratio(goodput.sum / 1e6, flows),
            total_goodput_mbit: (flows > 0.0).then(|| goodput.total / 1e6 / seeds as f64),
            fairness: jain.filter(|_| flows > seeds as f64),
            wire_bytes_per_message: ratio(sent.wire_bytes_sent as f64, tally.writes as f64),
            payload_bytes_per_packet: ratio(payload as f64, sent.data_packets_sent as f64),
            redundancy_percent: percent(sent.redundant_bytes, sent.bytes_sent),
            retransmitted_percent: percent(sent.retransmissions, sent.data_packets_sent),
            retransmitted_kb: per_flow(sent.bytes_retransmitted).map(|bytes| bytes / 1e3),
            data_packets: per_flow(sent.data_packets_sent),
            timeouts: per_flow(sent.timeouts),
            bundles: per_flow(sent.bundles),
            repeats: per_flow(sent.repeats),
            losses_repaired: per_flow(sent.losses_repaired),
            withdrawals: per_flow(sent.withdrawals),
            loss_percent: percent(loss.dropped, loss.data_packets),
            least_percent: percent(
                loss.estimated,
                loss.data_packets.saturating_sub(loss.repeats),
            ),
            least_error_percent: ratio(100.0 * loss.least_error, loss.lossy as f64),
            least_far_off_percent: percent(loss.least_far_off, loss.lossy),
            counting_error_percent: ratio(100.0 * loss.counting_error, loss.lossy as f64),
            undelivered: tally.undelivered,
            unfinished: tally.unfinished,
            failed: tally.failed,
        }
    }
}
