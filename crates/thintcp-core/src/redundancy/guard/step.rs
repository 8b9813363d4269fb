//! One step of a trial: an allowance, and what became of the messages sent under it.

use super::Allowance;
use super::sample::Sample;
use crate::Instant;
use crate::time::Span;

/// A loss is reported later than an arrival, by about this and a round trip.
const REPAIR_TIME: Span = Span::from_millis(250);
/// That round trip counts as at most this.
const LONGEST_REPAIR: Span = Span::from_millis(500);
/// The weight that earlier periods keep, once there are more than enough.
const KEPT: f32 = 0.85;
/// A queue is draining while it falls by this much within that time and its own length.
const DRAIN: f32 = 5.0;
const DRAIN_TIME: Span = Span::from_millis(600);
/// A download lets its queue drain now and then. One that is back at this share of its peak has not gone.
const RETURN: f32 = 0.65;
/// It may do so for ever, so its falls then count only for this long into the step.
const LONGEST_SWINGING: Span = Span::from_secs(12);
/// A backlog on a nearly full link falls in at least so many steps. A stall or a download ends in a few.
const STEADY_FALLS: u8 = 12;
/// It has begun to fall after so many.
const FIRST_FALLS: u8 = 3;

#[derive(Debug)]
pub(super) struct Step {
    pub(super) allowance: Allowance,
    pub(super) began: Instant,
    /// When any message was last heard of, even one from before the step.
    pub(super) alive_at: Option<Instant>,
    /// When its own first message was heard of.
    heard_at: Option<Instant>,
    pub(super) result: Sample,
    /// The latest queue, the shortest since the peak, and when that last fell.
    pub(super) queue: f32,
    pub(super) low: f32,
    pub(super) fell_at: Instant,
    /// How often it has fallen since the peak.
    falls: u8,
    /// It has gone and come back.
    has_returned: bool,
}

impl Step {
    pub(super) fn new(now: Instant, allowance: Allowance) -> Self {
        Self {
            allowance,
            began: now,
            alive_at: None,
            heard_at: None,
            result: Sample::default(),
            queue: 0.0,
            low: f32::INFINITY,
            fell_at: now,
            falls: 0,
            has_returned: false,
        }
    }

    /// Whether it leaves some copies.
    pub(super) fn is_partial(&self) -> bool {
        self.allowance.ratio > 0.0
    }

    /// Whether a message that was `sent_at` that time says something about this step.
    pub(super) fn admits(&mut self, now: Instant, sent_at: Instant) -> bool {
        self.alive_at = Some(now);
        if sent_at >= self.began && self.heard_at.is_none() {
            (self.heard_at, self.fell_at) = (Some(now), now);
        }
        sent_at >= self.began
    }

    /// Counts the losses of a period, of which `enough` messages would do. Returns for how long
    /// the step has been heard of, if at all.
    pub(super) fn count(&mut self, now: Instant, period: &Sample, enough: f32) -> Option<Span> {
        let heard_at = self.heard_at?;
        let (watched, round_trip) = (now.since(heard_at), heard_at.since(self.began));
        // A loss is heard of later than an arrival, so the first news would flatter the step.
        if watched > round_trip.min(LONGEST_REPAIR) + REPAIR_TIME {
            let fades = self.result.messages > 2.0 * enough;
            self.result.extend(if fades { KEPT } else { 1.0 }, period);
        }
        Some(watched)
    }

    /// Takes the queue of a period, and the longest of the whole trial.
    pub(super) fn follow_queue(&mut self, now: Instant, queue: f32, peak: f32) {
        self.queue = queue;
        let has_returned = self.low < peak / 2.0 && queue > RETURN * peak;
        self.has_returned |= has_returned;
        if queue >= peak || has_returned {
            (self.low, self.falls) = (queue, 0);
        } else if queue < self.low.min(peak) - DRAIN {
            (self.low, self.fell_at) = (queue, now);
            self.falls = self.falls.saturating_add(1);
        }
    }

    pub(super) fn has_drained_steadily(&self) -> bool {
        self.falls >= STEADY_FALLS
    }

    pub(super) fn has_begun_to_drain(&self) -> bool {
        self.falls >= FIRST_FALLS
    }

    pub(super) fn is_draining(&self, now: Instant) -> bool {
        let swings = self.has_returned && now.since(self.began) > LONGEST_SWINGING;
        !swings && now.since(self.fell_at) < DRAIN_TIME + Span::from_millis(self.queue as u64)
    }
}
