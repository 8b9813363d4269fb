//! Pairs repeats with the ACKs that they draw.
//!
//! A receiver answers a duplicate segment at once (RFC 9293 §3.10.7.4). That answer is no
//! sign of loss, though it looks like one without SACK; it measures the RTT with no ACK
//! delay in it; and its absence shows loss even where the peer reports no duplicates.

use super::DelaySample;
use crate::Instant;
use crate::support::LazyDeque;
use crate::time::Span;

/// Unanswered repeats remembered at most.
const MAX_PENDING: usize = 64;
/// An answer may seem this much faster than the minimum RTT, which a busy sender overstates.
const TOLERANCE: Span = Span::from_millis(2);

/// The parts of an ACK that tell what drew it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ack {
    pub(crate) position: u64,
    pub(crate) carries_data: bool,
    /// It moved the cumulative ACK, and no DSACK says that the newest bytes came twice.
    pub(crate) for_new_data: bool,
    pub(crate) peer_sends_dsack: bool,
    pub(crate) echoed_tick: Option<u64>,
    pub(crate) min_rtt: Span,
}

/// An ACK that a repeat explains.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Answer {
    pub(crate) delay: Option<DelaySample>,
}

#[derive(Debug, Default)]
pub(super) struct RepeatAudit {
    /// The send time and end of each repeat that awaits its answer.
    pending: LazyDeque<(Instant, u64)>,
}

impl RepeatAudit {
    pub(super) fn on_repeat(&mut self, now: Instant, end: u64) {
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        self.pending.push_back((now, end));
    }

    /// Returns the answer that this ACK is, and how many repeats it shows to have had none.
    pub(super) fn on_ack(&mut self, now: Instant, ack: Ack) -> (Option<Answer>, u32) {
        let mut unanswered = 0;
        while self
            .pending
            .front()
            .is_some_and(|&(_, end)| end < ack.position)
        {
            self.pending.pop_front();
            unanswered += 1;
        }
        let possible = |&(sent_at, _): &(Instant, u64)| sent_at + ack.min_rtt <= now + TOLERANCE;
        // Behind a queue the original's ACK comes late enough to pass for an answer.
        let is_original = |&(sent_at, _): &(Instant, u64)| {
            ack.for_new_data
                && ack
                    .echoed_tick
                    .map_or(ack.peer_sends_dsack, |tick| tick < sent_at.tick())
        };
        let Some((oldest, end)) = self
            .pending
            .front()
            .copied()
            .filter(|repeat| !ack.carries_data && possible(repeat) && !is_original(repeat))
        else {
            return (None, unanswered);
        };

        let train = || {
            self.pending
                .iter()
                .take_while(|repeat| repeat.1 == end && possible(repeat))
                .map(|repeat| repeat.0)
        };
        let echoed = train().find(|sent_at| Some(sent_at.tick()) == ack.echoed_tick);
        let delay = DelaySample {
            at_least: now.since(echoed.or(train().last()).unwrap_or(oldest)),
            at_most: now.since(echoed.unwrap_or(oldest)),
        };
        self.pending.pop_front();
        let delay = (end == ack.position && !ack.for_new_data).then_some(delay);
        (Some(Answer { delay }), unanswered)
    }

    pub(super) fn trim(&mut self) {
        self.pending.trim();
    }
}
