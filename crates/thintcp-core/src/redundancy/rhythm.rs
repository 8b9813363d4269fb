//! How the application writes: whether it is thin, and when it will write next.

use core::ops::Range;

use super::SPACING;
use crate::Instant;
use crate::time::Span;

/// The largest lump, in segments: the initial window of [RFC 6928], which may leave at once.
///
/// [RFC 6928]: https://www.rfc-editor.org/rfc/rfc6928
pub(crate) const LUMP: u64 = 10;
/// The gap that is assumed until there have been two writes.
const UNKNOWN_GAP: Span = Span::from_secs(1);

/// One call of the application's.
pub(crate) struct Write {
    pub(crate) bytes: u64,
    pub(crate) mss: u64,
    /// The positions that now wait for their first packet, these included.
    pub(crate) unsent: Range<u64>,
    /// It left no room for more, so TCP sets the pace and not the application.
    pub(crate) fills_buffer: bool,
}

#[derive(Debug, Default)]
pub(super) struct Rhythm {
    last_write: Instant,
    /// The bytes below this position belong to a download, or came before one.
    bulk_until: u64,
    /// What a link that carries one segment per [`SPACING`] had yet to send after the last
    /// write, in microseconds. It forgets all but a spacing and a half of a burst.
    burst: u16,
    /// The smoothed size of a message.
    size: u16,
    /// The same as `burst`, but it remembers a whole lump.
    lump: u32,
    /// The smoothed gap between writes and its mean deviation, in microseconds.
    gap: u32,
    deviation: u32,
}

impl Rhythm {
    pub(super) fn on_write(&mut self, now: Instant, write: &Write) {
        let Write {
            bytes,
            mss,
            ref unsent,
            ..
        } = *write;
        let (spacing, is_first) = (SPACING.as_micros(), unsent.end == bytes);
        let gap = now.since(self.last_write).as_micros().min(60_000_000);
        let cost = bytes * spacing / mss;
        self.burst = (u64::from(self.burst).saturating_sub(gap) + cost).min(spacing * 3 / 2) as u16;
        let lump = u64::from(self.lump).saturating_sub(gap) + cost;
        self.lump = lump.min(LUMP * spacing) as u32;
        let joins_bulk = unsent.start < self.bulk_until;
        if joins_bulk || lump > LUMP * spacing || write.fills_buffer {
            self.bulk_until = unsent.end;
        }

        // Writes within a millisecond are parts of one message.
        let begins_message = gap >= 1000;
        let kept = u64::from(self.size) * if begins_message { 7 } else { 8 };
        self.size = ((kept + bytes.min(LUMP * mss)) / 8)
            .min(LUMP * mss)
            .min(u16::MAX.into()) as u16;
        if begins_message && !is_first {
            let (gap, smoothed) = (gap as u32, self.gap);
            self.gap = if smoothed == 0 {
                gap
            } else {
                (3 * smoothed + gap) / 4
            };
            self.deviation = (3 * self.deviation + smoothed.abs_diff(gap)) / 4;
        }
        self.last_write = now;
    }

    /// Whether recent writes come to less than a segment per [`SPACING`], with no burst.
    pub(super) fn writes_are_small(&self, now: Instant) -> bool {
        Span::from_micros(self.burst.into()).saturating_sub(now.since(self.last_write)) < SPACING
    }

    /// Whether the byte at `position` is part of a download: of more than a lump at once, or
    /// of more than a segment per [`SPACING`] over time.
    pub(super) fn is_bulk(&self, position: u64) -> bool {
        position < self.bulk_until
    }

    pub(super) fn idle_for(&self, now: Instant) -> Span {
        now.since(self.last_write)
    }

    pub(super) fn gap(&self) -> Span {
        match self.gap {
            0 => UNKNOWN_GAP,
            micros => Span::from_micros(micros.into()),
        }
    }

    pub(super) fn size(&self) -> u16 {
        self.size
    }

    /// By when the next write should have come, if writes are regular.
    pub(super) fn next_write(&self) -> Option<Instant> {
        let latest = self.gap + 2 * self.deviation + 500;
        (self.deviation < self.gap / 8).then(|| self.last_write + Span::from_micros(latest.into()))
    }
}
