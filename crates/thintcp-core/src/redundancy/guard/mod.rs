//! What may be spent? Notices congestion that copies cause, and holds them back.
//!
//! Neither loss nor delay tells a bad radio link from a link that copies have filled. So
//! when either is out of the ordinary, the guard runs a *trial*: it cuts the copies for a
//! moment. If the trouble goes with them, they return slowly. If it stays, it is the
//! path's own, and they return at once.

mod allowance;
mod ramp;
mod symptoms;
mod trial;
mod wander;
mod wide;

use alloc::boxed::Box;

pub(super) use allowance::Allowance;
pub(super) use trial::Trial;
pub(super) use wander::{Delay, Wander};

use self::ramp::Ramp;
use self::symptoms::{PLAUSIBLE_LOSS, Sample, Symptoms};
use self::trial::Verdict;
use crate::Instant;
use crate::time::Span;

/// Messages are judged together in periods of this length.
const PERIOD: Span = Span::from_millis(100);
/// A conviction counts towards the next for this long after the copies are all back.
const PROBATION: Span = Span::from_secs(15);
/// A peer echoes one ECN mark for a round trip or more.
const MARK_ECHO: Span = Span::from_secs(1);
/// Among so few streams, one that is locked out may be the only sign of a full link.
pub(super) const FEW: usize = 3;

/// What became of one message.
#[derive(Debug, Clone, Copy)]
pub(super) struct Observation {
    pub(super) sent_at: Instant,
    pub(super) lost: bool,
    /// The bytes spent on copies at that time, for each byte of a plain stream.
    pub(super) spending: f32,
    /// Absent unless the ACK timed it.
    pub(super) delay: Option<Delay>,
}

impl Observation {
    pub(super) fn queue(&self) -> Option<f32> {
        self.delay.map(|delay| delay.queue)
    }

    /// A message that could not even be tried, because its stream is stuck.
    pub(super) fn stuck(now: Instant, spending: f32) -> Self {
        Self {
            sent_at: now,
            lost: true,
            spending,
            delay: None,
        }
    }
}

/// Whom a guard watches.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scope {
    pub(super) streams: usize,
    /// A trial that ends with more loss than this may stop the copies of all other streams.
    pub(super) widen_above: f32,
}

impl Scope {
    pub(super) fn of(streams: usize) -> Self {
        Self {
            streams,
            widen_above: f32::INFINITY,
        }
    }
}

/// How sure it is that copies congest the path, since they were last all back.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Guilt {
    #[default]
    Unproven,
    /// A conviction was lifted, because a queue stayed without the copies.
    Pardoned,
    /// The trouble came back with the copies, so there is no further pardon.
    Proven,
}

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Open,
    /// With the ramp to go back to, if the trial interrupted one. Boxed, since every address has a
    /// guard, and few a trial.
    Trial(Box<Trial>, Option<Ramp>),
    Limited(Ramp),
}

/// Watches the streams to one address, or all of an endpoint's.
#[derive(Debug, Default)]
pub(super) struct Guard {
    stage: Stage,
    symptoms: Symptoms,
    period: Sample,
    period_began: Instant,
    /// Convictions that each came soon after the last.
    strikes: u8,
    /// When copies were last held back.
    limited_at: Instant,
    /// Copies are known to have caused the losses of messages sent before this.
    tainted_until: Instant,
    guilt: Guilt,
    blames_all: bool,
}

impl Guard {
    pub(super) fn allowance(&self) -> Allowance {
        match &self.stage {
            Stage::Open => Allowance::FULL,
            Stage::Trial(trial, _) => trial.allowance(),
            Stage::Limited(ramp) => ramp.allowance(),
        }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open)
    }

    /// Whether copies are known to congest this path, so that less is enough for an alarm.
    fn is_wary(&self) -> bool {
        matches!(self.stage, Stage::Limited(_)) && self.strikes > 1
    }

    /// Hands a trial that has just begun to a guard of its own, and goes on watching.
    pub(super) fn split_off_trial(&mut self) -> Option<Self> {
        self.trial()?;
        let mut successor = Self::default();
        successor.symptoms.copy_baseline(&self.symptoms);
        Some(core::mem::replace(self, successor))
    }

    /// Takes over the streams of a guard that has set them free, with what it has learnt.
    pub(super) fn inherit(&mut self, other: &Self) {
        if other.is_open() {
            self.symptoms.tolerate(&other.symptoms);
            (self.strikes, self.limited_at) = (other.strikes, other.limited_at);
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

    /// Whether a wide step has just found that other streams' copies cause the trouble.
    pub(super) fn take_blame_for_all(&mut self) -> bool {
        core::mem::take(&mut self.blames_all)
    }

    pub(super) fn observe(&mut self, now: Instant, message: &Observation, scope: Scope) {
        let streams = scope.streams;
        let elapsed = now.since(self.period_began);
        if elapsed >= PERIOD {
            let period = core::mem::take(&mut self.period);
            self.period_began = now;
            self.close_period(now, &period, elapsed, scope);
        }
        if let Stage::Trial(trial, _) = &mut self.stage
            && !trial.admits(now, message)
        {
            return;
        }
        let is_suspect = streams > 1 || (self.strikes > 0 && !self.is_open());
        let limit = self.symptoms.queue_limit(is_suspect, self.is_wary());
        self.period.add(message, limit, streams);
    }

    /// A policer that copies keep empty can lock a stream out altogether. But a peer that
    /// has gone looks the same, so this only adds to a suspicion, unless the streams are so
    /// few that the others may lose nothing at all.
    pub(super) fn on_stuck_write(&mut self, now: Instant, scope: Scope) {
        if let Stage::Trial(trial, _) = &mut self.stage {
            trial.on_stuck_write(now, scope.widen_above);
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
            self.convict(now, 0.0, true, None);
        }
    }

    fn close_period(&mut self, now: Instant, period: &Sample, elapsed: Span, scope: Scope) {
        let wary = self.is_wary();
        match &mut self.stage {
            Stage::Open => {
                if let Some(alarm) = self.symptoms.judge(period, false) {
                    self.stage = Stage::Trial(Box::new(Trial::new(now, alarm)), None);
                }
            }
            Stage::Limited(ramp) => {
                self.limited_at = now;
                if let Some(alarm) = self.symptoms.judge(period, wary) {
                    if alarm.evidence.loss() > 2.0 * PLAUSIBLE_LOSS {
                        self.guilt = Guilt::Proven;
                    }
                    self.stage = Stage::Trial(Box::new(Trial::new(now, alarm)), Some(*ramp));
                } else if !self.symptoms.are_present()
                    && ramp.climb(self.symptoms.own_loss(), elapsed)
                {
                    (self.stage, self.guilt) = (Stage::Open, Guilt::Unproven);
                }
            }
            Stage::Trial(trial, interrupted) => {
                let interrupted = *interrupted;
                if let Some(verdict) = trial.judge(now, period, scope.widen_above) {
                    self.carry_out(now, verdict, interrupted);
                }
            }
        }
    }

    fn carry_out(&mut self, now: Instant, verdict: Verdict, interrupted: Option<Ramp>) {
        match verdict {
            Verdict::Ours {
                safe,
                loss,
                certain,
                by_all,
            } => {
                self.blames_all = by_all;
                if self.guilt == Guilt::Pardoned {
                    self.guilt = Guilt::Proven;
                }
                (self.symptoms).excuse(loss.min(self.symptoms.own_loss()), 0.0);
                self.convict(now, safe, certain, interrupted);
            }
            Verdict::NotOurs {
                loss,
                queue,
                certain,
            } => {
                self.symptoms.excuse(loss, queue);
                match interrupted {
                    // Loss that came back with the copies is evidence enough. A queue is
                    // not: one of ours would have drained.
                    Some(_) if queue == 0.0 => self.convict(now, 0.0, false, interrupted),
                    Some(ramp) if self.guilt == Guilt::Proven => self.stage = Stage::Limited(ramp),
                    None if certain => self.stage = Stage::Open,
                    _ => self.release(),
                }
            }
        }
    }

    /// Lets the copies back within seconds, and sees whether the trouble comes with them.
    fn release(&mut self) {
        if core::mem::take(&mut self.strikes) > 1 {
            self.guilt = Guilt::Pardoned;
        }
        self.stage = Stage::Limited(Ramp::new(1, 0.0, None));
    }

    /// Limits the copies, of which the ratio `safe` is known to pass. Trouble also ends by
    /// itself, so one conviction on thin evidence costs little and forgets nothing.
    fn convict(&mut self, now: Instant, safe: f32, certain: bool, failed: Option<Ramp>) {
        if now.since(self.limited_at) > PROBATION {
            self.strikes = 0;
        }
        self.strikes = self
            .strikes
            .saturating_add(1)
            .max(if certain || failed.is_some() { 2 } else { 1 });
        self.limited_at = now;
        if self.strikes > 1 {
            self.tainted_until = now;
        }
        self.stage = Stage::Limited(Ramp::new(self.strikes, safe, failed));
    }
}
