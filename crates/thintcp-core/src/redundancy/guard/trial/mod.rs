//! The experiment: cut the copies in steps, and see whether the trouble follows.
//!
//! The streams in trouble first keep only their bundles, and then nothing. But a full link may
//! spare the very streams that fill it, so in a last, *wide* step all others are cut too.

mod findings;
mod scatter;

use self::findings::SIGNIFICANT;
use self::scatter::Scatter;
use super::case::Suspicion;
use super::narrowness::FILL;
use super::sample::Sample;
use super::step::Step;
use super::symptoms::Alarm;
use super::verdict::Verdict;
use super::{Allowance, FEW, Narrowness, Observation, Scope};
use crate::Instant;
use crate::time::Span;

/// A step lasts until the earlier loss rate would have lost this many messages.
const ENOUGH_LOSSES: f32 = 12.0;
/// It ends after this even with fewer. The last step waits as long for trouble to end, since
/// streams that have fallen behind keep a link full while they catch up.
const PATIENCE: Span = Span::from_secs(4);
/// A stream that was stuck counts as trouble for this long after.
const RECOVERY: Span = Span::from_secs(1);
/// A queue that grows by this much is not helped by the step.
const GROWTH: f32 = 40.0;
/// A link whose queue only creeps has nearly enough room, so a cut to this share of the bytes drains it.
const GENTLE_CUT: f32 = 0.65;
/// That takes about three times the queue's length. A fall that takes this many times, and so many
/// milliseconds more, is the end of a bad spell.
const GENTLE_DRAIN: f32 = 4.0;
const DRAIN_SLACK: f32 = 500.0;
/// Behind a long queue every message is late, so merging writes costs little. But a stall or a new
/// route can add as much, and seldom more than the second figure.
const LONG_QUEUE: f32 = 100.0;
const VERY_LONG_QUEUE: f32 = 350.0;
/// A link that streams have filled keeps more than this share of their messages waiting.
const NEARLY_ALL: f32 = 0.75;
/// This much queue makes messages late by itself.
const LATE_QUEUE: f32 = 60.0;
/// A group's conviction needs no other after it if one in so many of its messages is a witness's.
/// In a larger group, one peer must not decide for the others.
const MESSAGES_PER_WITNESS: i32 = FEW as i32;

#[derive(Debug)]
pub(in crate::redundancy) struct Trial {
    alarm: Alarm,
    suspicion: Suspicion,
    /// The trouble came while copies were only beginning to return.
    is_relapse: bool,
    can_merge: bool,
    /// The queue behaves like a backlog of our own. Behind any other, merging only adds delay.
    merging_helps: bool,
    /// Positive while witnesses have sent enough of the messages.
    testimony: i32,
    began: Instant,
    step: Step,
    /// The longest queue since the alarm.
    peak: f32,
    /// How much of it has [vanished](super::collapse), for each stream.
    vanished: f32,
    scatter: Scatter,
    stuck_at: Option<Instant>,
    troubled_at: Instant,
    before_wide: Option<BeforeWide>,
}

/// How things stood when the wide step began.
#[derive(Debug)]
struct BeforeWide {
    result: Sample,
    was_stuck_or_queued: bool,
}

/// What the guard and the groups see of it.
impl Trial {
    pub(super) fn new(now: Instant, alarm: Alarm, suspicion: Suspicion, is_relapse: bool) -> Self {
        Self {
            alarm,
            suspicion,
            is_relapse,
            can_merge: true,
            merging_helps: alarm.evidence.is_shared() && alarm.evidence.is_queued(),
            testimony: 0,
            began: now,
            step: Step::new(now, first_cut(&alarm)),
            peak: alarm.evidence.queue().unwrap_or(0.0),
            vanished: 0.0,
            scatter: Scatter::default(),
            stuck_at: None,
            troubled_at: now,
            before_wide: None,
        }
    }

    pub(super) fn allowance(&self) -> Allowance {
        let mut allowance = self.step.allowance;
        // On a nearly full link, a queue of a second would take twenty to drain.
        if self.alarm.queued && self.had_copies() && self.has_cut_all() && self.merging_helps {
            allowance.merge_above = match self.is_suspect() {
                true => self.long_queue(),
                false => VERY_LONG_QUEUE,
            };
        }
        allowance
    }

    pub(super) fn has_cut_all(&self) -> bool {
        !self.step.is_partial()
    }

    pub(super) fn had_copies(&self) -> bool {
        self.alarm.evidence.has_copies()
    }

    pub(in crate::redundancy) fn age(&self, now: Instant) -> Span {
        now.since(self.began)
    }

    pub(in crate::redundancy) fn is_for_loss(&self) -> bool {
        self.alarm.usual_loss.is_some()
    }

    pub(super) fn is_for_lingering_loss(&self) -> bool {
        self.alarm.has_lingered
    }

    pub(super) fn is_for_narrow_link(&self) -> bool {
        self.alarm.narrowness.is_some()
    }

    /// Whether the link's rate alone speaks against the copies.
    pub(super) fn is_for_measured_limit(&self) -> bool {
        self.alarm.narrowness.is_some_and(Narrowness::is_proof)
    }

    /// Whether the trouble came with a queue, if only a short one.
    pub(in crate::redundancy) fn has_queue(&self) -> bool {
        self.alarm.queued || self.peak > self.alarm.evidence.queue_limit / 2.0
    }

    /// Whether that queue was long enough to make messages late.
    pub(in crate::redundancy) fn has_late_queue(&self) -> bool {
        self.peak > LATE_QUEUE
    }

    pub(in crate::redundancy) fn is_wide(&self) -> bool {
        self.before_wide.is_some()
    }

    /// Whether other streams must cut their copies too. Streams that have fallen silent end no
    /// step, and must not hold them up.
    pub(in crate::redundancy) fn cuts_others(&self, now: Instant) -> bool {
        let Step {
            began, alive_at, ..
        } = self.step;
        self.is_wide()
            && now.since(alive_at.unwrap_or(began)) < PATIENCE
            && now.since(began) < PATIENCE * 4
    }

    /// Whether nothing has been heard of its streams in this step, so that their peers may be gone.
    pub(in crate::redundancy) fn is_deserted(&self, now: Instant) -> bool {
        self.step.alive_at.is_none() && self.is_stuck(now)
    }
}

/// Its course.
impl Trial {
    /// A stream that is locked out reports nothing, so the next steps cannot wait for results.
    pub(super) fn on_stuck_write(&mut self, now: Instant, scope: Scope) {
        self.stuck_at = Some(now);
        self.widen_if_without_copies(now, scope);
        if self.step.is_partial() {
            self.cut_to_nothing(now);
        } else if self.may_widen(scope) && now.since(self.step.began) > RECOVERY {
            self.widen(now, self.step.result);
        }
    }

    /// Whether a message of one of so many `streams` was sent under the current step, and so says
    /// something about it.
    pub(super) fn admits(&mut self, now: Instant, message: &Observation, streams: usize) -> bool {
        self.vanished += message.vanished / streams as f32;
        self.can_merge &= message.can_merge;
        self.testimony += i32::from(message.is_witness) * MESSAGES_PER_WITNESS - 1;
        let is_admitted = self.step.admits(now, message.sent_at);
        if is_admitted {
            self.scatter.add(message);
        }
        // News of the step is a whole queue away, which is too long to wait if that is long.
        if !is_admitted && self.alarm.queued && message.queue() > Some(3.0 * self.long_queue()) {
            self.step.allowance = Allowance::NOTHING;
        }
        is_admitted
    }

    /// Takes the messages of one period.
    pub(super) fn judge(&mut self, now: Instant, period: &Sample, scope: Scope) -> Option<Verdict> {
        self.widen_if_without_copies(now, scope);
        self.scatter.close_period(period);
        let enough = ENOUGH_LOSSES / self.alarm.evidence.loss();
        let watched = self.step.count(now, period, enough)?;
        if let Some(queue) = scatter::common_queue(period) {
            self.alarm.queued |= period.is_queued() && period.is_shared();
            self.peak = self.peak.max(queue);
            self.step.follow_queue(now, queue, self.peak);
            self.merging_helps = self.may_be_backlog(now, period);
        }
        let may_cut = self.step.is_partial() && self.may_cut_to_nothing();
        let first_queue = self.alarm.evidence.queue().unwrap_or(0.0);
        if may_cut && self.alarm.queued && self.step.queue > first_queue + GROWTH {
            self.cut_to_nothing(now);
            return None;
        }
        let (messages, is_overdue) = (self.step.result.messages, watched >= self.patience());
        let has_enough = !self.is_for_loss() || messages >= enough || is_overdue;
        if messages > 0.0 && self.drains_too_slowly(watched) {
            return Some(self.verdict(scope));
        }
        if messages == 0.0 || !has_enough || (self.alarm.queued && self.step.is_draining(now)) {
            return None;
        }

        let is_troubled = self.is_lossy() || self.is_queued() || self.is_stuck(now);
        if is_troubled {
            self.troubled_at = now;
        }
        let is_unclear = (is_troubled || !self.has_eased()) && !self.is_unmoved();
        let waits = (is_unclear && !is_overdue) || (self.is_stuck(now) && watched < PATIENCE * 2);
        // A short queue that is full stays level through a partial cut.
        let may_be_full = self.is_suspect() && self.is_queued();
        match self.step.is_partial() {
            true if (is_unclear || may_be_full) && may_cut => self.cut_to_nothing(now),
            false if is_troubled && self.may_widen(scope) => self.widen(now, self.step.result),
            false if waits => {}
            _ => return Some(self.verdict(scope)),
        }
        None
    }

    /// A sparse stream needs longer to show that mild loss has gone. While it has, waiting costs nothing.
    fn patience(&self) -> Span {
        match self.is_for_evenness() && self.has_loss_gone() {
            true => PATIENCE * 3,
            false => PATIENCE,
        }
    }

    /// Several streams may not be all that fills their link, so nothing says how fast their plateau falls.
    fn drains_too_slowly(&self, watched: Span) -> bool {
        self.alarm.is_plateau
            && !self.alarm.evidence.is_shared()
            && watched.as_millis_f32() > DRAIN_SLACK + GENTLE_DRAIN * self.peak
            && !self.has_eased()
    }

    /// A lone stream sees its backlog fall from the cut on. Several streams measure from different
    /// least RTTs, which hides a slow fall.
    fn may_be_backlog(&self, now: Instant, period: &Sample) -> bool {
        self.step.is_draining(now)
            && match period.is_shared() {
                true => period.queued_share() > NEARLY_ALL,
                false => self.step.has_begun_to_drain(),
            }
    }

    fn may_widen(&self, scope: Scope) -> bool {
        scope.may_widen && !self.is_wide()
    }

    /// Such streams have none to cut, so their alarm serves as the result of their own steps.
    fn widen_if_without_copies(&mut self, now: Instant, scope: Scope) {
        if !self.had_copies() && self.may_widen(scope) {
            self.widen(now, self.alarm.evidence);
        }
    }

    fn widen(&mut self, now: Instant, result: Sample) {
        self.before_wide = Some(BeforeWide {
            result,
            was_stuck_or_queued: self.is_stuck(now) || self.is_queued(),
        });
        self.cut_to_nothing(now);
    }

    fn cut_to_nothing(&mut self, now: Instant) {
        // Loss may have gone on rising after the alarm.
        if self.step.result.messages > 0.0 && self.fall() < -SIGNIFICANT {
            let result = self.step.result;
            self.alarm.evidence = (self.alarm.evidence).with_loss(result.messages, result.loss());
        }
        self.step = Step::new(now, Allowance::NOTHING);
    }

    /// A bad spell of a radio link brings delay and loss, in which a lone stream without any
    /// copies would stall for many seconds. A plateau may be such a spell too, and needs no more than
    /// its first cut.
    fn may_cut_to_nothing(&self) -> bool {
        let is_called_for = self.alarm.evidence.is_shared()
            || self.is_suspect()
            || !self.alarm.queued
            || self.step.queue > self.long_queue();
        is_called_for && !self.alarm.is_plateau
    }

    /// A lone stream's may be a stall of its path.
    fn long_queue(&self) -> f32 {
        match self.alarm.evidence.is_shared() {
            true => LONG_QUEUE,
            false => VERY_LONG_QUEUE,
        }
    }
}

/// Except for a plateau, a cut must be deep for its effect, or the lack of one, to mean something.
fn first_cut(alarm: &Alarm) -> Allowance {
    let evidence = &alarm.evidence;
    if alarm.is_plateau {
        return Allowance::up_to((GENTLE_CUT * (1.0 + evidence.spending()) - 1.0).max(0.0));
    }
    let is_deep = evidence.spending() > 2.0 * Allowance::BUNDLES.ratio;
    // A queue that is this far beyond its limit leaves no time for two steps.
    let is_urgent = (evidence.queue()).is_some_and(|queue| queue >= 3.0 * evidence.queue_limit);
    match alarm.narrowness {
        Some(link @ (Narrowness::Policer { .. } | Narrowness::Even { .. })) => {
            return link.allowance();
        }
        _ if !is_deep || is_urgent => return Allowance::NOTHING,
        Some(link) => return link.allowance(),
        None => {}
    }
    // A lone stream is most likely in a bad spell, and keeps what a full link would still carry.
    let carried = FILL * (1.0 + evidence.spending()) * (1.0 - evidence.loss()) - 1.0;
    match evidence.is_shared() || carried < Allowance::BUNDLES.ratio {
        true => Allowance::BUNDLES,
        false => Allowance::up_to(carried),
    }
}
