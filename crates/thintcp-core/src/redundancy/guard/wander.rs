//! How far a path's delay moves by itself.
//!
//! A queue that copies build only grows while they flow. So delay that has fallen
//! while they flowed was not theirs, and as much again is no sign of a queue.

/// No more than this is put down to the path: one long stall must not blind the guard.
const MOST: f32 = 150.0;
/// What is kept of the peak and of the largest fall with each sample. At 20 Hz they halve in 35 s.
const KEPT: f32 = 0.999;
const MEAN_WEIGHT: f32 = 1.0 / 64.0;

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
}

impl Wander {
    /// Takes a sample of the delay above the path's least. While copies are `held_back`, a
    /// fall may be their doing, and does not count.
    pub(in crate::redundancy) fn measure(&mut self, delay: f32, held_back: bool) -> Delay {
        self.peak = match held_back {
            true => delay,
            false => delay.max(self.peak * KEPT),
        };
        self.fall = (self.fall * KEPT).max(self.peak - delay).min(MOST);
        self.mean += MEAN_WEIGHT * (delay - self.mean);
        Delay {
            excess: delay,
            queue: (delay - self.fall).max(0.0),
            swing: delay - self.mean,
        }
    }
}
