//! Notices loss that is too mild for an alarm, but never ends.
//!
//! Copies that overfill a link cause loss, and that loss lowers their fair rate. The two can
//! settle at a tenth or a fifth of the messages, which looks like a bad spell. But spells end.

use super::sample::Sample;
use super::trial::Trial;
use super::verdict::Verdict;

/// Loss is averaged over about this many messages, and no fewer than this many periods.
const MESSAGES: f32 = 100.0;
const PERIODS: f32 = 10.0;
/// With this much loss, a queue that streams share has probably overflowed.
const OVERFLOW_LOSS: f32 = 0.04;
/// This much is put on trial once it has lasted for so many seconds.
const LOSS: f32 = 0.1;
const PATIENCE: f32 = 25.0;
/// Each acquittal multiplies the wait by this.
const BACKOFF: f32 = 3.0;
/// A second with less loss undoes this many with it.
const SETBACK: f32 = 2.0;
/// A policer loses nothing until its bucket is empty. So after this many messages in a row without
/// loss, time counts so much faster.
const CLEAN_RUN: f32 = 40.0;
const PACE_AFTER_CLEAN_RUN: f32 = 2.5;

#[derive(Debug, Clone, Copy)]
pub(super) struct Lingering {
    loss: f32,
    seconds: f32,
    patience: f32,
    /// The messages in a row without loss, which stay once they reach [`CLEAN_RUN`].
    clean_run: f32,
}

impl Default for Lingering {
    fn default() -> Self {
        Self::with_patience(PATIENCE)
    }
}

impl Lingering {
    fn with_patience(patience: f32) -> Self {
        Self {
            loss: 0.0,
            seconds: 0.0,
            patience,
            clean_run: 0.0,
        }
    }

    /// Takes the messages of a period. Returns whether it is time for a trial.
    pub(super) fn judge(&mut self, period: &Sample, seconds: f32) -> bool {
        let weight = (period.messages / MESSAGES).min(1.0 / PERIODS);
        self.loss += weight * (period.loss() - self.loss);
        if self.clean_run < CLEAN_RUN {
            self.clean_run = match period.lost > 0.0 {
                true => 0.0,
                false => self.clean_run + period.messages,
            };
        }
        self.seconds = (self.seconds + seconds * self.pace()).max(0.0);
        self.seconds > self.patience
    }

    fn pace(&self) -> f32 {
        if self.loss <= LOSS {
            -SETBACK
        } else if self.clean_run >= CLEAN_RUN {
            PACE_AFTER_CLEAN_RUN
        } else {
            1.0
        }
    }

    pub(super) fn has_outlasted_a_trial(&self) -> bool {
        self.patience > PATIENCE
    }

    pub(super) fn loss(&self) -> f32 {
        self.loss
    }

    pub(super) fn suggests_overflow(&self) -> bool {
        self.loss > OVERFLOW_LOSS
    }

    /// Starts to wait afresh, unless the trial says nothing of this loss.
    pub(super) fn on_verdict(&mut self, trial: &Trial, verdict: &Verdict) {
        let patience = match *verdict {
            Verdict::Ours(_) if trial.is_for_lingering_loss() => PATIENCE,
            Verdict::Ours(_) => self.patience,
            _ if trial.is_for_lingering_loss() => self.patience * BACKOFF,
            // Another alarm has had all copies cut for the same loss.
            Verdict::NotOurs { stayed, .. } if stayed.loss > LOSS && trial.has_cut_all() => {
                self.patience.max(PATIENCE * BACKOFF)
            }
            Verdict::NotOurs { .. } => return,
        };
        *self = Self::with_patience(patience);
    }

    /// For a guard that goes on watching the same path.
    pub(super) fn successor(&self) -> Self {
        Self::with_patience(self.patience)
    }

    /// Takes over streams that `other` has watched, and tried if need be.
    pub(super) fn inherit(&mut self, other: &Self) {
        self.patience = self.patience.max(other.patience);
    }
}
