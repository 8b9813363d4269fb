//! What has been measured of a link that is too narrow for the copies.

use super::Allowance;

/// A stream that is cut may fill this share of the bytes that have been getting through.
pub(super) const FILL: f32 = 0.8;
/// Fewer copies than this, for each other byte, are not worth the risk.
const LEAST_RATIO: f32 = 0.4;

/// Queues are in milliseconds.
#[derive(Debug, Clone, Copy)]
pub(in crate::redundancy) enum Narrowness {
    /// It has fallen far behind. That is proof, and a trial only drains the queue.
    Overrun { queue: f32 },
    /// It steadily drops a little. So does a lossy path behind a download's queue.
    Overflow { queue: f32 },
    /// It has `carried` so many bytes for each that would have left without copies, at one rate,
    /// and dropped the rest. Very heavy random loss can look the same, and has its alibi.
    Policer { carried: f32 },
    /// It has `carried` so many, more evenly than random `loss` would let it. That may be chance, so
    /// a trial must confirm it.
    Even { carried: f32, loss: f32 },
}

impl Narrowness {
    /// The copies that the link would carry.
    pub(super) fn allowance(self) -> Allowance {
        match self {
            Self::Overflow { .. } => Allowance::BUNDLES,
            Self::Policer { carried } | Self::Even { carried, .. }
                if FILL * carried > 1.0 + LEAST_RATIO =>
            {
                Allowance::up_to(FILL * carried - 1.0)
            }
            Self::Overrun { .. } | Self::Policer { .. } | Self::Even { .. } => Allowance::NOTHING,
        }
    }

    /// Whether it speaks against the copies by itself. A lossy spell can pass for the others.
    pub(super) fn is_proof(self) -> bool {
        matches!(self, Self::Overrun { .. } | Self::Policer { .. })
    }

    /// Whether the stream takes nearly all that a policer allows, so that any copy empties its bucket.
    pub(super) fn leaves_no_room(self) -> bool {
        matches!(self, Self::Policer { carried } | Self::Even { carried, .. } if FILL * carried < 1.0)
    }
}
