//! Whether bundles get through.
//!
//! Some firewalls drop a segment that mixes old bytes with new ones, or that begins below
//! the last ACK. Exact repeats pass them. So a stream sends only those until a *probe* has
//! arrived: a bundle of all that is unacknowledged. Its new bytes are then repeated alone, so
//! that its loss costs nothing.
//!
//! A peer that delays its ACKs sends one for both the probe and that repeat. But then the probe
//! has arrived if each of the repeats is reported as a duplicate.

use crate::Instant;
use crate::time::Span;

/// After this many bundles in a row have failed, they are in doubt again.
const STRIKES: u8 = 3;
/// The wait between probes starts here, and doubles this many times, to about a minute.
const FIRST_WAIT: Span = Span::from_millis(100);
const MAX_DOUBLINGS: u8 = 9;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    /// So many probes have left, the last in that millisecond of a clock that wraps after the longest wait.
    InDoubt {
        probes: u8,
        probed_at: u16,
        /// So many more duplicates that end at this position, which wraps, would prove one.
        duplicates: u8,
        end: u16,
    },
    Passes {
        strikes: u8,
    },
}

impl Default for Overlap {
    fn default() -> Self {
        Self::InDoubt {
            probes: 0,
            probed_at: 0,
            duplicates: 0,
            end: 0,
        }
    }
}

impl Overlap {
    pub(super) fn passes(self) -> bool {
        matches!(self, Self::Passes { .. })
    }

    pub(super) fn allows_bundle(self, now: Instant) -> bool {
        match self {
            Self::Passes { .. } | Self::InDoubt { probes: 0, .. } => true,
            Self::InDoubt {
                probes, probed_at, ..
            } => {
                let waited = (now.tick() as u16).wrapping_sub(probed_at);
                Span::from_millis(waited.into()) >= FIRST_WAIT * (1 << (probes - 1))
            }
        }
    }

    pub(super) fn on_bundle_sent(&mut self, now: Instant) {
        if let Self::InDoubt {
            probes, probed_at, ..
        } = self
        {
            (*probes, *probed_at) = ((*probes).min(MAX_DOUBLINGS) + 1, now.tick() as u16);
        }
    }

    /// Begins to count for a probe that reaches to `position`, and has had so many `repeats`.
    pub(super) fn count_duplicates(&mut self, position: u64, repeats: usize) {
        if let Self::InDoubt {
            duplicates, end, ..
        } = self
        {
            (*duplicates, *end) = (repeats as u8, position as u16);
        }
    }

    /// Takes a DSACK that reaches to `position`.
    pub(super) fn on_duplicate(&mut self, position: u64) {
        if let Self::InDoubt {
            duplicates: duplicates @ 1..,
            end,
            ..
        } = self
            && *end == position as u16
        {
            *duplicates -= 1;
            if *duplicates == 0 {
                self.on_bundle_arrived();
            }
        }
    }

    pub(super) fn on_bundle_arrived(&mut self) {
        *self = Self::Passes { strikes: 0 };
    }

    pub(super) fn on_bundle_lost(&mut self) {
        if let Self::Passes { strikes } = *self {
            *self = match strikes + 1 {
                STRIKES => Self::default(),
                strikes => Self::Passes { strikes },
            };
        }
    }
}
