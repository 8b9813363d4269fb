//! Notices a queue that comes back although the copies have not.
//!
//! Bad spells and other people's downloads come and go. Sooner or later, a few of them end just as the
//! copies are cut, and so convict them. But they then go on without the copies.

use super::sample::Sample;

/// The queue is back at this share of the one that the copies were blamed for, within these bounds.
const SHARE_OF_BLAMED: f32 = 0.65;
const SHORTEST: f32 = 40.0;
const LONGEST: f32 = 100.0;
/// It must be so for this many seconds in all. A stall is a single period, and counts for the second figure.
const SECONDS: f32 = 1.0;
const LONGEST_PERIOD: f32 = 0.2;

#[derive(Debug, Default)]
pub(super) struct Recurrence {
    /// What the copies had left behind has drained, and none have flowed since.
    has_drained: bool,
    seconds: f32,
}

impl Recurrence {
    /// Takes a period after the copies were `blamed` for so long a queue.
    pub(super) fn hear(&mut self, period: &Sample, seconds: f32, blamed: f32) {
        self.has_drained &= !period.has_copies();
        let Some(queue) = period.queue().filter(|_| blamed > SHORTEST) else {
            return;
        };
        let limit = (SHARE_OF_BLAMED * blamed).clamp(SHORTEST, LONGEST);
        self.has_drained |= queue < limit / 2.0 && !period.has_copies();
        if self.has_drained && queue > limit {
            self.seconds += seconds.min(LONGEST_PERIOD);
        }
    }

    /// Whether it has seen enough. It then counts afresh.
    pub(super) fn take(&mut self) -> bool {
        let is_enough = self.seconds > SECONDS;
        if is_enough {
            self.seconds = 0.0;
        }
        is_enough
    }
}
