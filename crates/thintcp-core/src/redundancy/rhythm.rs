//! How the application writes: whether it is thin, and when it will write next.

use super::SPACING;
use crate::Instant;
use crate::time::Span;

#[derive(Debug, Default)]
pub(super) struct Rhythm {
    last_write: Instant,
    /// When a link that carries one segment per [`SPACING`] would have sent all writes.
    drained_at: Instant,
    /// The smoothed gap between writes and its mean deviation, in microseconds.
    gap: u32,
    deviation: u32,
}

impl Rhythm {
    pub(super) fn on_write(&mut self, now: Instant, bytes: usize, mss: u64) {
        let cost = (bytes as u64).min(2 * mss) * SPACING.as_nanos() / mss;
        // However large a burst was, the stream is thin again one spacing after it.
        self.drained_at =
            (self.drained_at.max(now) + Span::from_nanos(cost)).min(now + SPACING * 3 / 2);

        // Writes within a millisecond are parts of one message.
        let gap = (now.since(self.last_write))
            .min(Span::from_secs(60))
            .as_micros() as u32;
        if gap >= 1000 {
            self.deviation = (3 * self.deviation + self.gap.abs_diff(gap)) / 4;
            self.gap = (3 * self.gap + gap) / 4;
        }
        self.last_write = now;
    }

    /// A stream is thin while it writes less than a segment per [`SPACING`].
    pub(super) fn is_thin(&self, now: Instant) -> bool {
        self.drained_at.since(now) < SPACING
    }

    /// By when the next write should have come, if writes are regular.
    pub(super) fn next_write(&self) -> Option<Instant> {
        let latest = self.gap + 2 * self.deviation + 500;
        (self.deviation < self.gap / 8).then(|| self.last_write + Span::from_micros(latest.into()))
    }
}
