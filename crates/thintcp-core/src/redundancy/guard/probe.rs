//! Asks a link whether it has room for copies, without filling it.
//!
//! Where the delay wanders, a queue that copies build shows only once it is long. But a path seldom
//! wanders at just the moment that we choose. So copies are let through in short *pulses*, each a
//! little larger than the last, until one shows in the delay or the loss of its own messages.

use super::ramp::UNLIMITED;
use super::sample::NEGLIGIBLE_SPENDING;
use super::{Allowance, Observation};
use crate::Instant;
use crate::time::Span;

/// The first pulse lasts for this many milliseconds, and pays for one copy of each write.
const FIRST_LENGTH: f32 = 30.0;
const FIRST_RATIO: f32 = 1.05;
/// Each level multiplies them by this. Larger steps would jump from no queue to a late one.
const LENGTH_GROWTH: f32 = 1.3;
const RATIO_GROWTH: f32 = 1.2;
/// A shorter pulse may not last until it has paid for a copy.
const CARRIES_COPIES: f32 = 60.0;
/// A pulse of this many milliseconds shows any queue. A policer's bucket needs longer to empty.
const LONG_ENOUGH: f32 = 500.0;
const LONG_ENOUGH_FOR_POLICER: f32 = 2000.0;
/// The path is measured for this long before a pulse. News of it is awaited for the second figure.
const LEAD: Span = Span::from_millis(300);
const NEWS: Span = Span::from_millis(700);
/// A bad spell could hide a pulse, or pass for it. So one may wait for this long, until the delay is
/// within so many milliseconds of the least.
const LONGEST_WAIT: Span = Span::from_secs(10);
const CALM: f32 = 25.0;
/// Messages still meet a pulse's queue if they leave this soon after it.
const TAIL: Span = Span::from_millis(60);
/// A pulse shows if it adds this many milliseconds, or loses this many more messages, and this share.
const RISE: f32 = 15.0;
const EXTRA_LOSSES: f32 = 1.5;
const EXTRA_LOSS: f32 = 0.1;
/// So many messages of each stream are averaged: the delay before a pulse and at its end, and the loss.
const DELAYS_BEFORE: f32 = 3.0;
const DELAYS_DURING: f32 = 2.0;
const LOSSES_BEFORE: f32 = 20.0;
const LOSSES_DURING: f32 = 10.0;
/// A pulse that shows in so many messages of each stream is cut short.
const FIRST_NEWS: f32 = 1.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Answer {
    Room,
    /// The pulse of this level has shown.
    Full(u8),
}

/// When each pulse begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// For a delay that stays.
    AtOnce,
    /// For one that comes and goes. A spell may still begin just then, so a pulse must show twice.
    WhenCalm,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    Before { until: Instant },
    Pulse { began: Instant },
    After { began: Instant, ended: Instant },
}

#[derive(Debug)]
pub(super) struct Probe {
    level: u8,
    long_enough: f32,
    start: Start,
    /// The pulse of this level has shown once.
    has_shown: bool,
    /// A message of the latest pulse has had copies.
    has_copies: bool,
    phase: Phase,
    excess_before: Mean,
    delay_before: Mean,
    delay: Mean,
    loss_before: Mean,
    loss: Mean,
}

impl Probe {
    pub(super) fn new(now: Instant, level: u8, may_be_policed: bool, start: Start) -> Self {
        Self {
            level,
            long_enough: match may_be_policed {
                true => LONG_ENOUGH_FOR_POLICER,
                false => LONG_ENOUGH,
            },
            start,
            has_shown: false,
            has_copies: false,
            phase: Phase::Before { until: now + LEAD },
            excess_before: Mean::default(),
            delay_before: Mean::default(),
            delay: Mean::default(),
            loss_before: Mean::default(),
            loss: Mean::default(),
        }
    }

    /// What the streams may spend, while a pulse lasts.
    pub(super) fn pulse(&self) -> Option<Allowance> {
        let ratio = FIRST_RATIO * libm::powf(RATIO_GROWTH, self.level.into());
        matches!(self.phase, Phase::Pulse { .. }).then(|| Allowance::up_to(ratio.min(UNLIMITED)))
    }

    /// Takes a message of one of so many `streams`.
    pub(super) fn observe(
        &mut self,
        now: Instant,
        message: &Observation,
        streams: usize,
    ) -> Option<Answer> {
        let streams = streams as f32;
        self.measure(message, streams);
        match self.phase {
            Phase::Before { until } if now >= until + self.wait() => {
                self.phase = Phase::Pulse { began: now }
            }
            Phase::Pulse { began } => {
                let has_shown = self.delay.count >= FIRST_NEWS * streams && self.shows();
                if has_shown || now.since(began).as_millis_f32() >= self.length() {
                    self.phase = Phase::After { began, ended: now };
                }
            }
            Phase::After { ended, .. } if now.since(ended) > NEWS => return self.conclude(now),
            Phase::Before { .. } | Phase::After { .. } => {}
        }
        None
    }

    fn wait(&self) -> Span {
        match self.start == Start::WhenCalm && self.excess_before.value() > CALM {
            true => LONGEST_WAIT,
            false => Span::ZERO,
        }
    }

    fn measure(&mut self, message: &Observation, streams: f32) {
        let (is_before, is_after) = match self.phase {
            Phase::Before { .. } => (true, false),
            Phase::Pulse { began } => (message.sent_at < began, false),
            Phase::After { began, ended } => {
                (message.sent_at < began, message.sent_at > ended + TAIL)
            }
        };
        // Each stream has a route of its own, which its swing leaves out.
        let swing = message.delay.map(|delay| delay.swing);
        let lost = Some(f32::from(message.lost));
        self.has_copies |= !is_before && message.spending > NEGLIGIBLE_SPENDING;
        if is_before {
            let excess = message.delay.map(|delay| delay.excess);
            self.excess_before.add(excess, DELAYS_BEFORE * streams);
            self.delay_before.add(swing, DELAYS_BEFORE * streams);
            self.loss_before.add(lost, LOSSES_BEFORE * streams);
        } else if !is_after || self.delay.count == 0.0 {
            self.delay.add(swing, DELAYS_DURING * streams);
            self.loss.add(lost, LOSSES_DURING * streams);
        }
    }

    fn shows(&self) -> bool {
        let extra_losses = self.loss.sum - self.loss.count * self.loss_before.value();
        (self.delay.count > 0.0 && self.delay.value() > self.delay_before.value() + RISE)
            || extra_losses > EXTRA_LOSSES.max(EXTRA_LOSS * self.loss.count)
    }

    fn conclude(&mut self, now: Instant) -> Option<Answer> {
        let shows = self.shows();
        if shows && (self.has_shown || self.start == Start::AtOnce) {
            return Some(Answer::Full(self.level));
        }
        self.has_shown = shows;
        // Streams without loss plan no copies, and an empty pulse says nothing of the link.
        let counts = core::mem::take(&mut self.has_copies) || self.length() < CARRIES_COPIES;
        let has_passed = counts && !shows;
        self.level += u8::from(has_passed);
        self.phase = Phase::Before { until: now + LEAD };
        (self.delay_before, self.delay, self.loss) = Default::default();
        (has_passed && self.length() > self.long_enough).then_some(Answer::Room)
    }

    fn length(&self) -> f32 {
        FIRST_LENGTH * libm::powf(LENGTH_GROWTH, self.level.into())
    }
}

/// The mean of the latest values.
#[derive(Debug, Default)]
struct Mean {
    sum: f32,
    count: f32,
}

impl Mean {
    /// Keeps about so many `values`.
    fn add(&mut self, value: Option<f32>, values: f32) {
        if let Some(value) = value {
            let kept = 1.0 - 1.0 / values;
            (self.sum, self.count) = (self.sum * kept + value, self.count * kept + 1.0);
        }
    }

    fn value(&self) -> f32 {
        self.sum / self.count.max(1.0)
    }
}
