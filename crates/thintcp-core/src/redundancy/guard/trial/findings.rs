//! What a trial's current step shows, and what follows from that.

use super::{LATE_QUEUE, LONG_QUEUE, RECOVERY, Trial};
use crate::Instant;
use crate::redundancy::guard::case::Suspicion;
use crate::redundancy::guard::symptoms::{PLAUSIBLE_LOSS, Trouble};
use crate::redundancy::guard::verdict::{Conviction, Verdict};
use crate::redundancy::guard::{FEW, Narrowness, Scope};
use crate::time::Span;

/// A change in loss counts from this many standard deviations, and is beyond doubt from this many.
pub(super) const SIGNIFICANT: f32 = 2.5;
const CERTAIN: f32 = 4.0;
/// An alarm picks the worst moments, so loss has eased only below this share of what it was.
const EASED: f32 = 0.6;
/// Evenness that is chance comes with a loss that is overstated, so there it must fall below this share.
const GONE: f32 = 0.25;
/// A queue must halve. But a plateau gets only a gentle cut, so among suspects this share will do.
const EASED_PLATEAU: f32 = 0.75;
/// Above this loss, or that at the alarm, a link may be so full that only the last step shows anything.
const HEAVY_LOSS: f32 = 0.15;
const HEAVY_ALARM: f32 = 0.22;
/// Loss that stays above this without copies may be that of streams that catch up.
const OVERFLOW_LOSS: f32 = 0.1;
/// Streams that lose this much together fall so far behind that catching up outlasts any trial.
const CRUSHING_LOSS: f32 = 0.3;
/// Their packets are large then. So behind a policer, their loss may grow by this factor instead.
const WORSENED: f32 = 1.5;
/// A policer is suspected from this loss on, with less than this queue.
const POLICER_HINT: f32 = 0.2;
const NO_QUEUE: f32 = 3.0;
/// Only an overload leaves streams losing together for this long after their copies, and then ends.
const AFTERMATH: Span = Span::from_secs(3);
/// A queue that falls by this much was a backlog. A bad spell or a new route adds less.
const BACKLOG: f32 = 250.0;

impl Trial {
    pub(super) fn is_suspect(&self) -> bool {
        self.suspicion > Suspicion::Slight
    }

    pub(super) fn is_stuck(&self, now: Instant) -> bool {
        self.stuck_at.is_some_and(|at| now.since(at) < RECOVERY)
    }

    pub(super) fn is_lossy(&self) -> bool {
        (self.alarm.usual_loss).is_some_and(|usual| self.step.result.loss() > 1.5 * usual + 0.01)
    }

    pub(super) fn is_queued(&self) -> bool {
        self.alarm.queued && self.step.low > self.alarm.evidence.queue_limit / 2.0
    }

    /// By how many standard deviations the loss has fallen since the alarm.
    pub(super) fn fall(&self) -> f32 {
        self.alarm.evidence.fall_in_loss(&self.step.result)
    }

    pub(super) fn is_for_evenness(&self) -> bool {
        matches!(self.alarm.narrowness, Some(Narrowness::Even { .. }))
    }

    pub(super) fn has_loss_gone(&self) -> bool {
        self.step.result.loss() < GONE * self.alarm.evidence.loss()
    }

    pub(super) fn has_eased(&self) -> bool {
        if self.is_for_evenness() {
            return self.fall() > SIGNIFICANT && self.has_loss_gone();
        }
        let (before, after) = (self.alarm.evidence.loss(), self.step.result.loss());
        let is_gentle =
            self.alarm.is_plateau && self.is_suspect() && self.alarm.evidence.is_shared();
        let shortened = if is_gentle { EASED_PLATEAU } else { 0.5 };
        (self.alarm.queued && (!self.is_queued() || self.step.queue < shortened * self.peak))
            || (self.fall() > SIGNIFICANT && after < EASED * before)
    }

    /// Whether it is clear already that copies make no difference.
    pub(super) fn is_unmoved(&self) -> bool {
        let (before, after) = (self.alarm.evidence.loss(), self.step.result.loss());
        let may_be_full = self.alarm.evidence.is_shared()
            || self.suspicion == Suspicion::Strong
            || (self.is_suspect() && (self.alarm.queued || self.stuck_at.is_some()));
        // The first few messages may be too few to prove a fall, and an acquittal would undo earlier verdicts.
        let may_have_eased = self.is_relapse && self.is_for_loss() && after < EASED * before;
        !self.has_eased()
            && match may_be_full {
                // Its loss may still be rising from before the cut, which proves nothing.
                true if may_have_eased => false,
                true => self.fall() > -SIGNIFICANT && after < HEAVY_LOSS && before < HEAVY_ALARM,
                // Its cut was deep enough to end any loss of its own making.
                false => !self.is_for_loss() || (after > before / 3.0 && !self.may_be_policed()),
            }
    }

    /// A policer may have less room than a partial cut leaves. Unlike a bad spell, it adds no delay.
    fn may_be_policed(&self) -> bool {
        let step = &self.step;
        let is_dropping = step.result.loss() > POLICER_HINT && step.queue < NO_QUEUE;
        self.is_suspect() && step.is_partial() && is_dropping
    }

    /// Whether streams under suspicion met crushing loss, and have had all their copies cut.
    fn is_crushed(&self) -> bool {
        let before = &self.alarm.evidence;
        let is_heavy = before.is_shared() && before.loss() > CRUSHING_LOSS;
        is_heavy && self.is_suspect() && self.had_copies() && self.has_cut_all()
    }

    fn had_long_queue(&self) -> bool {
        self.alarm.queued && self.peak > LONG_QUEUE
    }

    /// Unless writes can merge, a long queue drains too slowly to be seen draining, or to risk another.
    fn is_swamped(&self) -> bool {
        let stands = self.is_queued() && self.step.low > LATE_QUEUE;
        self.is_suspect() && !self.can_merge && (stands || self.had_long_queue())
    }

    /// Whether the queue has gone too suddenly for the cut to be the cause, or was not one queue at all.
    fn was_foreign(&self) -> bool {
        let fall = (self.peak - self.step.queue).max(self.peak / 2.0);
        let has_vanished = self.vanished > fall / 2.0;
        self.alarm.queued && (has_vanished || self.is_scattered()) && self.fall() < SIGNIFICANT
    }

    /// Streams with queues of their own may share another. Then all waited at the alarm, or it overflowed.
    fn is_scattered(&self) -> bool {
        let (before, after) = (&self.alarm.evidence, &self.step.result);
        let may_overflow = before.loss() > HEAVY_LOSS || after.loss() > OVERFLOW_LOSS;
        self.scatter.is_clear() && before.has_prompt && !may_overflow
    }

    pub(super) fn verdict(&self, scope: Scope) -> Verdict {
        let (before, step, loss) = (&self.alarm.evidence, &self.step, self.step.result.loss());
        let is_foreign = self.was_foreign();
        // Random loss would have stayed where it was, and neither fallen nor risen.
        let is_locked_out = self.is_crushed() && loss > WORSENED * before.loss();
        let is_catching_up = is_locked_out || (self.is_crushed() && loss < EASED * before.loss());
        let by_all = self.before_wide.as_ref().is_some_and(|earlier| {
            (earlier.was_stuck_or_queued && !self.is_queued() && self.has_eased())
                || earlier.result.fall_in_loss(&step.result) > SIGNIFICANT
                || (is_locked_out && scope.streams + scope.others <= FEW)
        });
        let is_swamped = scope.streams > 1 && self.is_swamped();
        let (narrowness, delay) = (self.alarm.narrowness, step.queue);
        let is_overrun = matches!(narrowness, Some(Narrowness::Overrun { .. }));
        let is_policed = matches!(narrowness, Some(Narrowness::Policer { .. }));
        let needs_no_relief = is_swamped || is_overrun || is_policed || is_catching_up;
        if is_foreign || !(by_all || needs_no_relief || self.has_eased()) {
            let queue = if self.alarm.queued { self.peak } else { 0.0 };
            return Verdict::NotOurs {
                stayed: Trouble { loss, queue, delay },
                is_level: is_foreign
                    || (self.alarm.queued && queue < 2.0 * step.low && loss < PLAUSIBLE_LOSS),
                is_certain: is_foreign || step.is_partial(),
            };
        }
        let queue = if self.is_queued() { step.queue } else { 0.0 };
        let took = match step.is_partial() {
            true => Span::ZERO,
            false => self.troubled_at.max(step.fell_at).since(self.began),
        };
        let loss_has_fallen = self.is_for_loss() && self.fall() > SIGNIFICANT;
        let was_overload = self.fall() > CERTAIN || (self.is_for_loss() && took > AFTERMATH);
        Verdict::Ours(Conviction {
            loss: if self.is_for_loss() {
                before.loss()
            } else {
                0.0
            },
            left: Trouble { loss, queue, delay },
            peak: self.peak,
            spending: (!before.is_shared() && !loss_has_fallen).then(|| before.spending()),
            safe: step.allowance.ratio,
            took,
            is_certain: is_swamped
                || self.alarm.is_plateau
                || narrowness.is_some()
                || (self.alarm.queued && step.has_drained_steadily())
                || (was_overload && before.is_shared()),
            drained_shared_queue: before.is_shared() && self.had_long_queue() && !self.is_queued(),
            drained_backlog: self.alarm.queued && self.peak - step.low > BACKLOG,
            is_swamped,
            is_attested: is_overrun || self.testimony > 0,
            has_lingered: self.is_for_lingering_loss() && self.had_copies(),
            narrowness,
            by_all: match scope.streams {
                // They take seconds to recover from their own copies, and that may end in the wide
                // step by chance. So few must not decide for others on that.
                2..=FEW => by_all && !self.had_copies(),
                _ => by_all || (self.is_wide() && scope.is_large_majority()),
            },
        })
    }
}
