//! Notices that the copies which were blamed for a queue now flow without building one.
//!
//! A lone stream that can fill its link does so within a second or two. If it does not, the queue was a bad
//! spell's, and must not count towards the conviction that the next spell may bring.

use super::sample::Sample;

/// It takes this share of the copies, for so many hundredths of a second.
const AS_BLAMED: f32 = 0.8;
const LONG_ENOUGH: u8 = 200;

/// In two bytes, to keep an address small.
#[derive(Debug, Default)]
pub(super) struct Refutation {
    /// The ratio that would do, in tenths. Zero if there is nothing to refute.
    needed: u8,
    hundredths: u8,
}

impl Refutation {
    pub(super) fn of(blamed_spending: Option<f32>) -> Self {
        Self {
            needed: blamed_spending.map_or(0, |ratio| (10.0 * AS_BLAMED * ratio) as u8),
            hundredths: 0,
        }
    }

    /// Takes a `period` without a queue. Returns whether it has seen enough.
    pub(super) fn hear(&mut self, period: &Sample, seconds: f32) -> bool {
        if self.needed > 0 && 10.0 * period.spending() >= self.needed.into() {
            self.hundredths = self.hundredths.saturating_add((100.0 * seconds) as u8);
        }
        let is_enough = self.hundredths > LONG_ENOUGH;
        if is_enough {
            *self = Self::default();
        }
        is_enough
    }
}
