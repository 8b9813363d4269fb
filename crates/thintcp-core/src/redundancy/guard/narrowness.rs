//! What a stream has measured of a link that is too narrow for its copies.

use super::Allowance;

/// Copies may fill this share of what the link has carried.
const FILL: f32 = 0.8;
/// Fewer copies than this, for each other byte, are not worth the risk.
const LEAST_RATIO: f32 = 0.4;

/// How the link has shown it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::redundancy) enum Sign {
    /// It has fallen far behind. That is proof, and a trial only drains the queue.
    Overrun,
    /// It steadily drops a little. So does a lossy path behind a download's queue.
    Overflow,
    /// It delivers at one rate and drops the rest. Very heavy random loss can look the same.
    Policer,
}

#[derive(Debug, Clone, Copy)]
pub(in crate::redundancy) struct Narrowness {
    pub(in crate::redundancy) sign: Sign,
    /// The milliseconds of queue that came with it.
    pub(in crate::redundancy) queue: f32,
    /// The bytes that arrived, for each that would have left without copies.
    pub(in crate::redundancy) carried: f32,
}

impl Narrowness {
    /// Whether the stream nearly fills the link by itself.
    pub(super) fn leaves_no_room(&self) -> bool {
        FILL * self.carried < 1.0
    }

    /// The copies that the link would carry.
    pub(super) fn allowance(&self) -> Allowance {
        match FILL * self.carried - 1.0 {
            ..LEAST_RATIO => Allowance::NOTHING,
            ratio => Allowance::up_to(ratio),
        }
    }
}
