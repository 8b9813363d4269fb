//! How many copies the path needs.
//!
//! A sparse stream takes minutes to measure its path, so it starts as if the path were
//! lossy, withdraws as it proves clean, and starts over at the first loss after that.

use super::guard::{DelaySample, Guard};
use crate::context::Context;
use crate::estimate::LossWindow;
use crate::time::Span;
use crate::{Instant, Protection};

/// The belief before any evidence: this many losses in this many messages.
const PRIOR: LossWindow = LossWindow {
    lost: 2.0,
    sent: 40.0,
};

/// What a small write is owed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Plan {
    /// Copies that it gets in any case, on a timer if need be.
    pub(super) repeats: u8,
    /// It rides on later writes until it has this many copies; `u8::MAX` for as long as it
    /// is unacknowledged.
    pub(super) rides: u8,
    /// It gets one more copy if its ACK is late.
    pub(super) overdue: bool,
}

impl Plan {
    pub(super) const NONE: Self = Self::fixed(0);
    pub(super) const BUNDLES: Self = Self {
        rides: u8::MAX,
        ..Self::NONE
    };

    pub(super) const fn fixed(copies: u8) -> Self {
        Self {
            repeats: copies,
            rides: copies,
            overdue: false,
        }
    }
}

/// What a [`Protection`] level stands for.
struct Goal {
    /// The chance that a message and all its timed copies are lost.
    residual: f32,
    max_repeats: u8,
    /// Messages without a loss after which the path counts as clean. With 600, the loss
    /// rate is below 0.5% at 95% confidence.
    clean_run: u32,
}

impl From<Protection> for Goal {
    fn from(protection: Protection) -> Self {
        let (residual, max_repeats, clean_run) = match protection {
            Protection::Low => (5e-3, 2, 200),
            Protection::Normal => (3e-4, 4, 600),
            Protection::High => (1e-5, 6, 3000),
        };
        Self {
            residual,
            max_repeats,
            clean_run,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Policy {
    /// Messages lost while the path showed no congestion.
    losses: LossWindow,
    /// Of the lost messages that had a copy, those whose first copy was lost too.
    pairs: LossWindow,
    /// Messages since the last such loss.
    clean_run: u32,
    guard: Guard,
}

impl Policy {
    pub(super) fn start(&mut self, cx: &Context, known_loss: Option<f64>) {
        // An earlier connection's loss can only make this one more careful.
        if let Some(loss) = known_loss
            .map(|loss| loss as f32)
            .filter(|&loss| loss > PRIOR.lost / PRIOR.sent)
        {
            self.losses = LossWindow {
                lost: loss.min(0.1) * PRIOR.sent,
                sent: PRIOR.sent,
            };
        }
        self.guard.on_start(cx);
    }

    /// The share of messages lost, leaning towards no loss while evidence is scarce.
    pub(super) fn measured_loss(&self) -> f64 {
        f64::from(self.losses.lost / (self.losses.sent + PRIOR.sent))
    }

    /// Whether the path has gone so long without a loss that it needs no copies.
    pub(super) fn is_clean(&self, protection: Protection) -> bool {
        self.clean_run >= Goal::from(protection).clean_run
    }

    pub(super) fn plan(&self, now: Instant, protection: Protection) -> Plan {
        let goal = Goal::from(protection);
        if self.is_clean(protection) || self.guard.forbids_copies(now) {
            return Plan::NONE;
        }
        let loss = (self.losses.lost + PRIOR.lost) / (self.losses.sent + PRIOR.sent);
        let (mut repeats, mut residual) = (1, loss * loss);
        while residual > goal.residual && repeats < goal.max_repeats {
            (repeats, residual) = (repeats + 1, residual * loss);
        }

        // In an outage the first copy dies with the original. Until losses have shown
        // themselves independent, assume that half of them come in pairs.
        let paired = (self.pairs.lost + 0.5) / (self.pairs.sent + 1.0);
        if protection != Protection::Low && paired > 0.15 + loss {
            return Plan {
                repeats: repeats.max(3),
                rides: u8::MAX,
                overdue: true,
            };
        }
        // A hole stalls every message behind it, so a stream with several in flight
        // needs one more copy, and has the writes to carry it.
        Plan {
            repeats,
            rides: repeats + 1,
            overdue: true,
        }
    }

    pub(super) fn on_message(&mut self, cx: &mut Context) {
        self.clean_run = self.clean_run.saturating_add(1);
        self.losses.on_sent(1);
        if self.guard.on_message(cx, &self.losses) {
            self.withdraw(cx);
        }
    }

    /// `copy_lost` says whether the first copy was lost too, if there was one.
    pub(super) fn on_loss(&mut self, now: Instant, sent_at: Instant, copy_lost: Option<bool>) {
        if self.guard.explains_loss(now, sent_at) {
            return;
        }
        self.count_loss(1.0);
        if let Some(lost) = copy_lost {
            self.pairs.on_sent(1);
            self.pairs.on_lost(lost.into());
        }
    }

    /// Each unanswered repeat was lost in one direction or the other, and a message has
    /// about two repeats.
    pub(super) fn on_unanswered(&mut self, now: Instant, repeats: u32) {
        if !self.guard.sees_congestion(now) {
            self.count_loss(repeats as f32 / 4.0);
        }
    }

    fn count_loss(&mut self, weight: f32) {
        // After a long clean run the path has changed, and its history misleads.
        if self.clean_run >= Goal::from(Protection::Low).clean_run {
            self.losses.lost *= (PRIOR.sent / self.losses.sent).min(1.0);
            self.losses.sent = self.losses.sent.min(self.clean_run as f32 / 8.0);
        }
        self.clean_run = 0;
        self.losses.on_lost(weight);
    }

    pub(super) fn on_false_alarm(&mut self, count: u32) {
        self.losses.on_lost(-(count as f32));
    }

    pub(super) fn on_delay(&mut self, cx: &mut Context, sample: DelaySample, min_rtt: Span) {
        if self.guard.on_delay(cx, sample, min_rtt) {
            self.withdraw(cx);
        }
    }

    /// Stands down, and blames the losses so far on congestion. Only a loss on an
    /// uncongested path brings copies back.
    pub(super) fn withdraw(&mut self, cx: &mut Context) {
        cx.counters.withdrawals += u64::from(self.plan(cx.now, cx.config.protection) != Plan::NONE);
        (self.losses, self.pairs, self.clean_run) =
            (LossWindow::default(), LossWindow::default(), u32::MAX);
        self.guard.hold(cx.now);
    }
}
