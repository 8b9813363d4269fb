//! What may be spent? Notices congestion that copies cause, and holds them back.
//!
//! Neither loss nor delay tells a bad radio link from a link that copies have filled. So
//! when either is out of the ordinary, the guard runs a *trial*: it cuts the copies for a
//! moment. If the trouble goes with them, they return slowly. If it stays, it is the
//! path's own, and they return at once.

mod alibi;
mod allowance;
mod case;
mod collapse;
mod lingering;
mod narrowness;
mod observation;
mod plateau;
mod probe;
mod ramp;
mod recurrence;
mod refutation;
mod sample;
mod step;
mod symptoms;
mod trial;
mod verdict;
mod wander;

use alloc::boxed::Box;

pub(super) use allowance::Allowance;
pub(super) use collapse::Timing;
pub(super) use narrowness::Narrowness;
pub(super) use observation::{Observation, Scope};
pub(super) use trial::Trial;
pub(super) use wander::{Delay, Wander};

use self::alibi::{Alibi, Ruling};
use self::case::{Case, Suspicion};
use self::lingering::Lingering;
use self::probe::{Answer, Probe};
use self::ramp::Ramp;
use self::refutation::Refutation;
use self::sample::Sample;
use self::symptoms::{Alarm, PLAUSIBLE_LOSS, Stance, Symptoms, WARY_QUEUE};
use self::verdict::{Conviction, Verdict};
use crate::Instant;
use crate::time::Span;

/// Messages are judged together in periods of this length.
const PERIOD: Span = Span::from_millis(100);
/// A stream that was silent for long has tested nothing, so a period counts as at most this.
const LONGEST_PERIOD: Span = Span::from_secs(1);
/// A peer echoes one ECN mark for a round trip or more.
const MARK_ECHO: Span = Span::from_secs(1);
/// A link that copies have congested is busy enough behind a queue of this many milliseconds.
const BUSY_QUEUE: f32 = 15.0;
/// Among so few streams, one that is locked out may be the only sign of a full link.
pub(super) const FEW: usize = 8;

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Open,
    /// With the ramp to go back to, if the trial interrupted one. Boxed, since every address has a
    /// guard, and few a trial.
    Trial(Box<Trial>, Option<Ramp>),
    Limited(Ramp),
    /// With the ramp that it has interrupted.
    Probe(Box<Probe>, Ramp),
}

/// Watches the streams to one address, or all of an endpoint's.
#[derive(Debug, Default)]
pub(super) struct Guard {
    stage: Stage,
    symptoms: Symptoms,
    lingering: Lingering,
    period: Sample,
    period_began: Instant,
    case: Case,
    refutation: Refutation,
    /// Boxed, since most addresses are never tried.
    alibi: Option<Box<Alibi>>,
    /// Copies are known to have caused the losses of messages sent before this.
    tainted_until: Instant,
    blames_all: bool,
}

impl Guard {
    pub(super) fn allowance(&self) -> Allowance {
        match &self.stage {
            Stage::Open => Allowance::FULL,
            Stage::Trial(trial, _) => trial.allowance(),
            Stage::Limited(ramp) => ramp.allowance(),
            // Nothing raises an alarm during a probe, so even the ramp's few copies could fill the link.
            Stage::Probe(probe, _) => probe.pulse().unwrap_or(Allowance::NOTHING),
        }
    }

    pub(super) fn is_in_pulse(&self) -> bool {
        matches!(&self.stage, Stage::Probe(probe, _) if probe.pulse().is_some())
    }

    /// The ramp that holds the copies, or did until a trial began.
    fn ramp(&self) -> Option<Ramp> {
        match self.stage {
            Stage::Open => None,
            Stage::Trial(_, ramp) => ramp,
            Stage::Limited(ramp) | Stage::Probe(_, ramp) => Some(ramp),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open)
    }

    /// Whether copies are known to congest this path, so that less is enough for an alarm.
    fn is_wary(&self) -> bool {
        matches!(self.stage, Stage::Limited(_)) && self.case.is_proven()
    }

    /// Whether copies are known to fill this link, from a trial or from its rate.
    pub(super) fn knows_link_is_narrow(&self) -> bool {
        self.holds_proof() || self.trial().is_some_and(Trial::is_for_measured_limit)
    }

    /// Whether it has proven its case, and the copies are not all back yet.
    fn holds_proof(&self) -> bool {
        !self.is_open() && self.case.is_proven()
    }

    fn alibi(&mut self) -> &mut Alibi {
        self.alibi.get_or_insert_default()
    }

    fn stance(&self, streams: usize) -> Stance {
        match (self.is_wary(), self.case.is_unfamiliar(streams)) {
            (true, _) => Stance::Wary,
            (false, true) => Stance::NewLoad,
            (false, false) => Stance::Usual,
        }
    }

    /// Hands a trial that has just begun to a guard of its own, and goes on watching.
    pub(super) fn split_off_trial(&mut self) -> Option<Self> {
        self.trial()?;
        let mut successor = Self {
            case: self.case.successor(),
            lingering: self.lingering.successor(),
            ..Self::default()
        };
        successor.symptoms.copy_baseline(&self.symptoms);
        Some(core::mem::replace(self, successor))
    }

    /// Takes over the streams of a guard that has set them free, with what it has learnt.
    /// A verdict of its own stands.
    pub(super) fn inherit(&mut self, other: &Self) {
        if other.is_open() && !self.holds_proof() {
            self.symptoms.tolerate(&other.symptoms);
            self.case.inherit(&other.case);
            self.lingering.inherit(&other.lingering);
        }
    }

    pub(super) fn trial(&self) -> Option<&Trial> {
        match &self.stage {
            Stage::Trial(trial, _) => Some(trial),
            _ => None,
        }
    }

    pub(super) fn tainted_until(&self) -> Instant {
        self.tainted_until
    }

    /// Whether a trial has found heavy loss that stays when these streams' copies go.
    pub(super) fn has_lasting_loss(&self) -> bool {
        self.symptoms.own_loss() > PLAUSIBLE_LOSS
    }

    /// Whether loss that never ends has had its trial, and was not the copies' doing.
    pub(super) fn has_cleared_lasting_loss(&self) -> bool {
        self.lingering.has_outlasted_a_trial()
    }

    /// Whether a wide step has just found that other streams' copies cause the trouble.
    pub(super) fn take_blame_for_all(&mut self) -> bool {
        core::mem::take(&mut self.blames_all)
    }

    pub(super) fn observe(&mut self, now: Instant, message: &Observation, scope: Scope) {
        let streams = scope.streams;
        if let Stage::Probe(probe, ramp) = &mut self.stage {
            let (answer, ramp) = (probe.observe(now, message, streams), *ramp);
            self.case.limited_at = now;
            return match answer {
                Some(Answer::Room) => self.pardon(),
                Some(Answer::Full(level)) => {
                    self.alibi().on_full_link(level);
                    self.stage = Stage::Limited(ramp);
                }
                None => {}
            };
        }
        let mut message = *message;
        let may_be_narrow = match streams {
            1 => self.case.is_unfamiliar(1) || self.trial().is_some_and(Trial::is_for_narrow_link),
            _ => self.lingering.suggests_overflow(),
        };
        if may_be_narrow {
            // On a narrow link, what looks like the path's wandering is the queue of the copies.
            message.delay = message.delay.map(Delay::all_as_queue);
        }
        let elapsed = now.since(self.period_began);
        if elapsed >= PERIOD {
            let period = core::mem::take(&mut self.period);
            self.period_began = now;
            let seconds = elapsed.min(LONGEST_PERIOD).as_secs_f64() as f32;
            self.close_period(now, &period, seconds, scope);
        }
        if let Stage::Trial(trial, _) = &mut self.stage
            && !trial.admits(now, &message, streams)
        {
            return;
        }
        let is_doubted = !self.is_open() && !self.case.is_clean() && self.case.is_suspect();
        let limit = (self.symptoms).queue_limit(streams > 1 || is_doubted, self.stance(streams));
        self.period.add(&message, limit, streams);
    }

    /// A policer that copies keep empty can lock a stream out altogether. But a peer that
    /// has gone looks the same, so this only adds to a suspicion, unless the streams are so
    /// few that the others may lose nothing at all.
    pub(super) fn on_stuck_write(&mut self, now: Instant, scope: Scope) {
        if let Stage::Trial(trial, _) = &mut self.stage {
            trial.on_stuck_write(now, scope);
        } else if self.is_wary() || self.symptoms.are_present() || scope.streams <= FEW {
            let message = Observation::stuck(now, self.symptoms.spending());
            self.observe(now, &message, scope);
        }
    }

    /// A router has said that it is congested, which needs no trial ([RFC 3168]).
    ///
    /// [RFC 3168]: https://www.rfc-editor.org/rfc/rfc3168
    pub(super) fn on_mark(&mut self, now: Instant) {
        if self.is_open() || now.since(self.tainted_until) >= MARK_ECHO {
            self.alibi()
                .on_conviction(&Conviction::default(), false, false);
            self.convict(now, &Conviction::default(), true, None);
        }
    }

    /// Bytes arrive more slowly than they leave.
    pub(super) fn on_narrow_link(&mut self, now: Instant, link: Narrowness) {
        let suspicion = match link {
            Narrowness::Overflow { .. } | Narrowness::Even { .. } => Suspicion::Slight,
            Narrowness::Overrun { .. } => Suspicion::Fair,
            Narrowness::Policer { .. } => Suspicion::Strong,
        };
        if self.trial().is_some() && !link.is_proof() {
            return;
        }
        if let Some(alarm) = self.symptoms.judge_narrow_link(link) {
            if self.is_open() {
                self.case.on_first_finding();
            }
            self.begin_trial(now, alarm, suspicion);
        }
    }

    fn close_period(&mut self, now: Instant, period: &Sample, seconds: f32, scope: Scope) {
        if self.holds_proof()
            && let Some(ruling) = self.alibi().hear(now, period, seconds)
        {
            return match (ruling, self.ramp()) {
                (Ruling::Probe(probe), Some(ramp)) => self.stage = Stage::Probe(probe, ramp),
                _ => self.pardon(),
            };
        }
        let stance = self.stance(scope.streams);
        // More copies would only lengthen a queue that they are known to feed.
        let is_full = stance == Stance::Wary
            && (self.symptoms.own_queue() > WARY_QUEUE || period.queue() > Some(BUSY_QUEUE));
        let alarm = self.find_alarm(period, seconds, stance);
        let is_idle = period.queue().is_some_and(|queue| queue < BUSY_QUEUE);
        let is_calm = is_idle && self.trial().is_none() && self.symptoms.are_absent();
        if is_calm && self.refutation.hear(period, seconds) {
            self.case.refute();
        }
        match &mut self.stage {
            Stage::Open => {
                if let Some(alarm) = alarm {
                    self.case.on_first_alarm(now, scope.streams);
                    self.on_alarm(now, alarm);
                } else if self.symptoms.are_absent() {
                    self.case.on_calm(scope.streams, seconds);
                }
            }
            Stage::Limited(ramp) => {
                self.case.limited_at = now;
                ramp.sink(period, seconds);
                if let Some(alarm) = alarm {
                    self.on_alarm(now, alarm);
                } else if !(is_full || self.symptoms.are_present())
                    && ramp.climb(self.symptoms.own_loss(), period, seconds)
                {
                    (self.stage, self.alibi) = (Stage::Open, None);
                }
            }
            Stage::Trial(trial, interrupted) => {
                let (interrupted, had_copies) = (*interrupted, trial.had_copies());
                if let Some(verdict) = trial.judge(now, period, scope) {
                    self.lingering.on_verdict(trial, &verdict);
                    self.carry_out(now, verdict, interrupted, had_copies);
                }
            }
            Stage::Probe(..) => {}
        }
    }

    fn find_alarm(&mut self, period: &Sample, seconds: f32, stance: Stance) -> Option<Alarm> {
        if self.trial().is_some() || period.messages == 0.0 {
            return None;
        }
        let has_lingered = self.lingering.judge(period, seconds);
        let alarm = self.symptoms.judge(period, stance);
        alarm.or_else(|| has_lingered.then(|| self.symptoms.alarm_for(self.lingering.loss())))
    }

    fn on_alarm(&mut self, now: Instant, alarm: Alarm) {
        let suspicion = match alarm.has_lingered && self.lingering.has_outlasted_a_trial() {
            true => Suspicion::Strong,
            false => self.case.suspicion(),
        };
        self.begin_trial(now, alarm, suspicion);
    }

    fn begin_trial(&mut self, now: Instant, alarm: Alarm, suspicion: Suspicion) {
        let ramp = self.ramp();
        let is_relapse = alarm.evidence.has_copies() && ramp.is_some_and(Ramp::is_low);
        let trial = Trial::new(now, alarm, suspicion, is_relapse);
        self.stage = Stage::Trial(Box::new(trial), ramp);
    }

    fn carry_out(&mut self, now: Instant, verdict: Verdict, ramp: Option<Ramp>, had_copies: bool) {
        let (conviction, is_proof) = match verdict {
            Verdict::Ours(conviction) => {
                self.blames_all = conviction.by_all;
                let is_firm = self.case.is_firm(&conviction, ramp.filter(|_| had_copies));
                self.alibi().on_conviction(&conviction, had_copies, is_firm);
                self.symptoms.on_conviction(&conviction);
                (conviction, self.case.is_proof(&conviction, ramp.is_some()))
            }
            Verdict::NotOurs {
                stayed,
                is_level,
                is_certain,
            } => {
                self.symptoms.accept(stayed);
                if ramp.is_none() && is_certain {
                    self.stage = Stage::Open;
                    return;
                }
                let is_own =
                    is_level || (stayed.queue == 0.0 && self.alibi().explains(stayed.loss));
                // Trouble that came back with the copies counts against them, even if it stays.
                let counts = self.case.is_proven() || (self.case.is_on_last_try() && !is_own);
                if ramp.is_none() || !counts {
                    return self.release();
                }
                (Conviction::default(), true)
            }
        };
        match ramp {
            // It was not this ramp that failed, but the copies of others may have caused the losses.
            Some(ramp) if !had_copies => self.limit(now, ramp),
            _ => self.convict(now, &conviction, is_proof, ramp),
        }
    }

    fn pardon(&mut self) {
        self.alibi().on_pardon();
        self.release();
    }

    /// Lets the copies back within seconds, and sees whether the trouble comes with them.
    fn release(&mut self) {
        self.stage = Stage::Limited(self.case.acquit());
    }

    fn convict(
        &mut self,
        now: Instant,
        conviction: &Conviction,
        is_proof: bool,
        failed: Option<Ramp>,
    ) {
        self.refutation = Refutation::of(conviction.spending);
        let ramp = self.case.convict(now, conviction, is_proof, failed);
        self.limit(now, ramp);
    }

    /// Holds the copies to `ramp`. Once the case is proven, the losses so far are put down to copies.
    fn limit(&mut self, now: Instant, ramp: Ramp) {
        self.stage = Stage::Limited(ramp);
        if self.case.is_proven() {
            self.tainted_until = now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_outlasts_the_release_of_a_group_even_during_a_trial() {
        let mut guard = Guard::default();
        guard.on_mark(Instant::ZERO);
        guard.on_narrow_link(Instant::ZERO, Narrowness::Policer { carried: 1.0 });
        assert!(guard.trial().is_some());
        guard.inherit(&Guard::default());
        assert!(guard.holds_proof());
    }
}
