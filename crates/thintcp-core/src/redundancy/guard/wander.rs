//! How far a path's delay moves by itself.
//!
//! A queue that copies build only grows while they flow. So delay that has fallen
//! while they flowed was not theirs, and as much again is no sign of a queue.
//! The same holds for a queue that has [vanished](Collapse).

use super::Narrowness;
use super::collapse::{Collapse, Timing};

/// Without such proof, no more than this is put down to the path: one long stall must not blind the guard.
const MOST: f32 = 150.0;
/// What is kept of the peak and of the largest fall with each sample. At 20 Hz they halve in 35 s.
const KEPT: f32 = 0.999;
/// More than [`MOST`] halves in two minutes, since a household's downloads come back.
const PROOF_KEPT: f32 = 0.9997;
/// Their queue may be this many times as long then.
const NEXT_TIME: f32 = 1.5;
const MEAN_WEIGHT: f32 = 1.0 / 64.0;
/// A shorter delay is no queue to speak of.
const PROMPT: f32 = 30.0;

/// How long one message took.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::redundancy) struct Delay {
    /// Above the least RTT.
    pub(in crate::redundancy) excess: f32,
    /// The part of that which the path's own wandering does not explain.
    pub(in crate::redundancy) queue: f32,
    /// Above the stream's mean. Unlike the least RTT, that does not depend on how long the
    /// queue was when the stream began.
    pub(in crate::redundancy) swing: f32,
}

impl Delay {
    /// Whether it has met no queue, be it the path's own or not.
    pub(super) fn is_prompt(self) -> bool {
        self.excess < PROMPT
    }

    pub(super) fn all_as_queue(self) -> Self {
        Self {
            queue: self.excess,
            ..self
        }
    }
}

#[derive(Debug, Default)]
pub(in crate::redundancy) struct Wander {
    peak: f32,
    fall: f32,
    mean: f32,
    collapse: Collapse,
}

impl Wander {
    /// Takes a sample of the delay. While copies are `held_back`, a fall may be their doing, and does
    /// not count. Also returns how much of someone else's queue has vanished with it.
    pub(in crate::redundancy) fn measure(
        &mut self,
        timing: Timing,
        held_back: bool,
    ) -> (Delay, f32) {
        let (delay, vanished) = (timing.delay, self.collapse.measure(timing));
        if let Some(queue) = self.collapse.whole_queue().filter(|_| vanished > 0.0) {
            self.fall = self.fall.max(queue);
        }
        self.peak = match held_back {
            true => delay,
            false => delay.max(self.peak * KEPT),
        };
        let kept = if self.fall > MOST { PROOF_KEPT } else { KEPT };
        self.fall = (self.fall * kept).max((self.peak - delay).min(self.fall.max(MOST)));
        self.mean += MEAN_WEIGHT * (delay - self.mean);
        let delay = Delay {
            excess: delay,
            queue: (delay - self.fall).max(0.0),
            swing: delay - self.mean,
        };
        (delay, vanished)
    }

    /// Whether such a queue could be all that a stream has found of its `link`. While it grows,
    /// the path falls behind like a narrow one.
    pub(in crate::redundancy) fn explains(&self, link: Narrowness) -> bool {
        matches!(link, Narrowness::Overrun { queue } if self.fall > MOST && queue < NEXT_TIME * self.fall)
    }
}
