//! Notices a queue that is too short for an alarm, but never falls.
//!
//! Copies that only just overfill a link build their queue slowly, and a short buffer then holds it
//! level. That can make every message late without losing any. A radio link's delay comes and goes.

use super::sample::Sample;

/// The queue is averaged over about this many periods.
const PERIODS: f32 = 8.0;
/// It has fallen once it is below this share of its peak.
const FALLEN: f32 = 0.9;
/// It is put on trial after so many periods without a fall.
const PATIENCE: u8 = 25;
/// A full link may spare some of its streams. But one peer's long queue must not pass for everyone's.
const LEAST_QUEUED_SHARE: f32 = 0.2;

#[derive(Debug, Default)]
pub(super) struct Plateau {
    queue: f32,
    peak: f32,
    periods: u8,
}

impl Plateau {
    /// Takes a period whose messages met this `queue`. Returns whether it has stayed above `limit`
    /// for long enough.
    pub(super) fn judge(&mut self, period: &Sample, queue: f32, limit: f32) -> bool {
        self.queue += (queue - self.queue) / PERIODS;
        let is_widespread = !period.is_shared() || period.queued_share() > LEAST_QUEUED_SHARE;
        match is_widespread && self.queue > limit.max(FALLEN * self.peak) {
            true => {
                self.peak = self.peak.max(self.queue);
                self.periods = self.periods.saturating_add(1);
            }
            false => (self.peak, self.periods) = (self.queue, 0),
        }
        self.periods >= PATIENCE
    }
}
