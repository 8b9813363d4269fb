//! What an ACK shows of first transmissions: which were lost, though a copy hid it.

use core::ops::Range;

use super::{Feedback, Sender};
use crate::context::Context;
use crate::recovery::{Delivery, Dsack};
use crate::redundancy::{Outcome, Repair};
use crate::send::{Fate, Kind, Record, Transmission};
use crate::{Instant, Redundancy, Trace};

impl Sender {
    /// Looks at the records that an ACK covers, before they leave the scoreboard.
    pub(super) fn find_outcomes(
        &mut self,
        cx: &mut Context,
        feedback: &Feedback,
        delivery: &mut Delivery,
    ) {
        let is_adaptive = cx.config.redundancy == Redundancy::Adaptive;
        let repaired = self.repaired_range(feedback, delivery);
        let inferred = (delivery.advance > 0)
            .then(|| self.copier.take_inferred_loss())
            .flatten();
        if inferred.is_some() {
            self.count_repair(cx, delivery);
        }
        let is_thin = self.outbox.flight.head().is_some_and(Record::is_thin);
        if !repaired.is_empty() || (is_adaptive && is_thin) {
            self.judge_records(cx, feedback, delivery, repaired, inferred);
        }
    }

    /// Judges each record that the ACK covers. The first that arrived takes an `inferred` loss.
    #[inline(never)]
    fn judge_records(
        &mut self,
        cx: &mut Context,
        feedback: &Feedback,
        delivery: &mut Delivery,
        repaired: Range<u64>,
        mut inferred: Option<Repair>,
    ) {
        let is_adaptive = cx.config.redundancy == Redundancy::Adaptive;
        // Otherwise a later packet may have drawn this ACK, after the record's own was lost.
        let is_prompt =
            feedback.sacks.is_empty() && !matches!(delivery.dsack, Some(Dsack::Needless(_)));
        let mut was_held_up = false;
        for index in 0..self.outbox.flight.index_of(feedback.ack) {
            let record = &self.outbox.flight.records()[index];
            let by_copy = repaired.contains(&record.start) && record.fate != Fate::Sacked;
            if !(by_copy || record.is_thin()) {
                continue;
            }
            let record = *record;
            if by_copy && record.retransmissions == 0 {
                self.count_repair(cx, delivery);
                cx.trace(|| Trace::Repaired {
                    range: record.range(),
                });
            }
            if !(is_adaptive && record.is_thin()) {
                continue;
            }
            let is_overtaken =
                record.start < self.outbox.flight.forward_ack() || !feedback.sacks.is_empty();
            let may_count = is_overtaken || !self.counts_only_holes(feedback);
            let lost = by_copy || (may_count && needed_retransmission(&record, feedback));
            self.judge_bundle(&record, lost, feedback, delivery.witness);
            if !lost && self.skipped_a_repeat(&record, delivery) {
                self.copier.on_hidden_loss();
            }
            was_held_up |= lost || record.fate == Fate::Sacked;
            let is_known = delivery.witness.is_some() && feedback.echoed_tick.is_some();
            let is_timed = record.end() == feedback.ack && (is_known || !was_held_up) && is_prompt;
            let arrived = delivery.witness.map(|witness| witness.sent_at);
            let loss = match lost {
                true => Some(Repair::of(&record, &self.outbox.log, arrived)),
                false => inferred.take(),
            };
            let outcome = Outcome {
                can_merge: true,
                lost_copy: loss.is_none() && self.copier.take_doubtful_loss(),
                loss,
                delay: (departure(&record, delivery).filter(|_| is_timed))
                    .zip(self.path.rtt.baseline())
                    .map(|(sent_at, least)| cx.now.since(sent_at).saturating_sub(least)),
            };
            self.copier.on_outcome(cx, &record, outcome);
        }
    }

    /// Without timestamps, a stall's retransmissions look needed until their DSACKs come, which is
    /// too late for the guard. So where a loss would leave a hole, nothing else counts.
    pub(super) fn counts_only_holes(&self, feedback: &Feedback) -> bool {
        feedback.echoed_tick.is_none()
            && self.peer.sends_dsack
            && (self.copier).writes_within(self.path.rtt.smoothed_or_default())
    }

    /// The old bytes that the packet behind this ACK was the first to deliver.
    ///
    /// If a packet's old bytes had all arrived before, the ACK that it draws reports them in
    /// a DSACK. Those that the DSACK leaves out were new to the peer.
    fn repaired_range(&self, feedback: &Feedback, delivery: &Delivery) -> Range<u64> {
        let Some(witness) = delivery.witness.filter(|_| self.peer.sends_dsack) else {
            return 0..0;
        };
        let first_new = match &feedback.duplicate {
            Some(block) if block.start >= witness.start => block.end,
            Some(_) => return 0..0,
            None => witness.start,
        };
        // Had a later packet arrived too, the DSACK would be about that one.
        let sacked = self.outbox.flight.sacked();
        let is_last = witness.end == feedback.ack
            || (sacked.containing(feedback.ack - 1)).is_some_and(|run| run.start <= witness.end);
        first_new..if is_last { witness.new_from } else { first_new }
    }

    /// Whether a repeat of `record` drew no ACK. With peers that lack timestamps or DSACK, the
    /// copier counts all such repeats anyway.
    fn skipped_a_repeat(&self, record: &Record, delivery: &Delivery) -> bool {
        let is_exact = self.peer.sends_dsack && delivery.echoed_tick.is_some();
        let witness = delivery
            .witness
            .filter(|witness| witness.sent_at > record.first_sent);
        witness
            .filter(|_| is_exact && record.fate != Fate::Sacked && record.retransmissions == 0)
            .is_some_and(|witness| {
                (self.outbox.log.resends_of(record, witness.sent_at))
                    .any(|resend| resend.new_from == resend.end && resend.sent_at < witness.sent_at)
            })
    }

    fn count_repair(&mut self, cx: &mut Context, delivery: &mut Delivery) {
        delivery.repaired = true;
        cx.count(|c| &mut c.losses_repaired, 1);
        self.path.least.on_repair();
    }

    /// Tells the copier whether bundles get through.
    fn judge_bundle(
        &mut self,
        record: &Record,
        lost: bool,
        feedback: &Feedback,
        witness: Option<Transmission>,
    ) {
        if record.kind != Kind::Bundled {
            return;
        }
        // Without timestamps, a repeat of the new bytes would draw the same ACK but for its DSACK.
        let drew_this_ack = witness.is_some_and(|witness| {
            let reported = feedback.duplicate.as_ref().map(|block| block.end);
            (witness.new_from..witness.end).contains(&record.start)
                && (feedback.echoed_tick.is_some() || reported == Some(witness.new_from))
        });
        if drew_this_ack || !record.was_resent() {
            self.copier.on_bundle_arrived();
        } else if lost && record.retransmissions == 0 {
            self.copier.on_bundle_lost();
        } else if record.retransmissions == 0 && self.copier.doubts_bundles() {
            let resends = self.outbox.log.resends_of(record, record.last_sent);
            let repeats = resends.filter(|resend| resend.new_from == resend.end);
            (self.copier).on_bundle_or_repeat_arrived(record.end(), repeats.count());
        }
    }
}

/// When the packet that drew this ACK for `record` left, if that can be told. Copies follow
/// their original so closely that it may stand for them.
fn departure(record: &Record, delivery: &Delivery) -> Option<Instant> {
    match (delivery.echoed_tick, delivery.witness) {
        // A delayed ACK echoes the first of the packets that it covers (RFC 7323 §4.3).
        (Some(_), Some(witness)) => Some(witness.sent_at.max(record.first_sent)),
        (Some(tick), None) if tick == record.first_sent.tick() => Some(record.first_sent),
        _ => (record.retransmissions == 0).then_some(record.first_sent),
    }
}

/// Whether `record` was retransmitted, and nothing shows that it had arrived anyway.
fn needed_retransmission(record: &Record, feedback: &Feedback) -> bool {
    let echoes_a_resend = (feedback.echoed_tick).is_none_or(|tick| tick > record.first_sent.tick());
    record.retransmissions > 0
        && (record.fate == Fate::Sacked || (feedback.duplicate.is_none() && echoes_a_resend))
}
