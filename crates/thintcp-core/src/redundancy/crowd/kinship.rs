//! Whether one address shares the trouble of a group.
//!
//! A path that loses at random has a bad run now and then. If that meets a trial, its address
//! joins by chance, and would be without copies for as long as the group is. So each trial
//! of a minority is harder to join than the last, and loss that outlasts the group's lets it go.
//! One that is let go by mistake returns to a full link with all its copies, so that must be rare.

use crate::redundancy::guard::{Delay, Observation};

/// This many losses in 16 messages are trouble: at 5% loss, that happens in 1 of 140. Each reason
/// for doubt adds one, up to the second number.
const HEAVY_LOSSES: u32 = 4;
const MOST_LOSSES: u32 = 7;
/// With a queue this long, an address may be behind the same link as a group on trial.
const SHARED_QUEUE: f32 = 15.0;
/// A short queue that overflows moves like a path's own wander. So beside loss, this delay counts in full.
const OVERFLOW_DELAY: f32 = 30.0;
/// With less, it has not waited behind another packet at all.
const ANY_DELAY: f32 = 1.0;
/// A member's loss is its own when the log-likelihood ratio for so many times the group's
/// exceeds this (Page's CUSUM test), among two members.
const OWN_LOSS_FACTOR: f32 = 2.5;
const OWN_LOSS_EVIDENCE: f32 = 5.0;
/// Heavy loss takes that ratio no higher than this.
const VICTIMS_EVIDENCE: f32 = 3.0;
/// The group is taken to lose at least this share, or a few stray losses would do.
const LEAST_LOSS: f32 = 0.005;

#[derive(Debug, Default)]
pub(super) struct Kinship {
    /// A bit for each of the latest messages, set if it was lost.
    latest: u16,
    /// That of the latest that was timed.
    delay: Delay,
    /// It has waited in the queue that its group was tried for, so it is on that link.
    has_shared_queue: bool,
    own_loss_score: f32,
}

impl Kinship {
    pub(super) fn note(&mut self, message: &Observation) {
        self.latest = self.latest << 1 | u16::from(message.lost);
        self.delay = message.delay.unwrap_or(self.delay);
    }

    /// Whether it loses enough to join a group, in spite of so many reasons for `doubt`.
    pub(super) fn loses_heavily(&self, doubt: u8) -> bool {
        self.latest.count_ones() >= MOST_LOSSES.min(HEAVY_LOSSES + u32::from(doubt))
    }

    pub(super) fn is_queued(&self) -> bool {
        self.delay.queue > SHARED_QUEUE
    }

    pub(super) fn may_meet_queue(&self) -> bool {
        self.delay.excess > ANY_DELAY
    }

    pub(super) fn may_overflow_queue(&self) -> bool {
        self.delay.excess > OVERFLOW_DELAY && self.latest != 0
    }

    pub(super) fn on_joined(&mut self) {
        (self.own_loss_score, self.has_shared_queue) = (0.0, false);
    }

    /// Notes that its group is on trial behind a long queue.
    pub(super) fn on_group_queue(&mut self) {
        self.has_shared_queue |= self.is_queued();
    }

    /// Takes a member's message, and the share that its group has lately lost.
    pub(super) fn compare(&mut self, message: &Observation, group_loss: f32) {
        let ratio = f32::from(message.lost) * libm::logf(OWN_LOSS_FACTOR)
            - group_loss.max(LEAST_LOSS) * (OWN_LOSS_FACTOR - 1.0);
        // A full link's victim must not be let go at the first lull, for the loss that it had before.
        let most = match self.loses_heavily(0) {
            true => VICTIMS_EVIDENCE,
            false => f32::INFINITY,
        };
        self.own_loss_score = (self.own_loss_score + ratio).clamp(0.0, most);
    }

    /// Whether its loss shows that it is on another path than the other `members`.
    pub(super) fn is_elsewhere(&self, members: usize) -> bool {
        // Each member is one more chance for a run of bad luck to pass the test.
        let evidence = OWN_LOSS_EVIDENCE + libm::logf(members as f32 / 2.0);
        self.own_loss_score > evidence && !self.has_shared_queue
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Instant;

    /// Whether a member with these losses is ever let go by a group of ten that loses 2%.
    fn is_let_go(mut losses: impl Iterator<Item = bool>) -> bool {
        let mut kinship = Kinship::default();
        losses.any(|lost| {
            let message = Observation {
                lost,
                ..Observation::stuck(Instant::ZERO, 0.0)
            };
            kinship.compare(&message, 0.02);
            let is_elsewhere = kinship.is_elsewhere(10);
            kinship.note(&message);
            is_elsewhere
        })
    }

    #[test]
    fn moderate_loss_that_lasts_lets_a_member_go_but_a_lull_in_heavy_loss_does_not() {
        assert!(is_let_go((0..200).map(|nth| nth % 10 == 0)));
        assert!(!is_let_go((0..200).map(|nth| nth < 100 && nth % 2 == 0)));
    }
}
