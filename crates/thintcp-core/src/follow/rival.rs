//! Two followers of one connection, as during an upgrade: only one sends its copies.
//!
//! Each sees the other's copies leave, and stands back for as long as they keep coming. So
//! they need no channel between them, and one that hangs is replaced like one that has gone.

use crate::Instant;
use crate::support::Random;
use crate::time::Span;

/// How long a follower stands back after the other's last copy.
const PATIENCE: Span = Span::from_millis(500);
/// Copies this close were sent before either follower could see the other's.
const COLLISION: Span = Span::from_millis(5);
/// After a collision both stand back, for a random part of this, and the first to return leads.
const BACKOFF_MICROS: u64 = 150_000;

#[derive(Debug, Default)]
pub(super) struct Rival {
    /// Until then, the other's copy would have crossed one of its own.
    collides_until: Instant,
    leads_until: Instant,
}

impl Rival {
    pub(super) fn leads(&self, now: Instant) -> bool {
        now < self.leads_until
    }

    pub(super) fn leads_until(&self) -> Instant {
        self.leads_until
    }

    pub(super) fn on_own_copy(&mut self, now: Instant) {
        self.collides_until = now + COLLISION;
    }

    pub(super) fn on_its_copy(&mut self, now: Instant, random: &mut Random) {
        self.leads_until = match now < self.collides_until {
            true => now + Span::from_micros(random.bits() % BACKOFF_MICROS),
            false => now + PATIENCE,
        };
    }
}
