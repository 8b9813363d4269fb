//! Notices congestion, so that copies never add to it.
//!
//! Loss alone cannot tell a bad radio link from a full queue, and many players who each
//! answer loss with copies would keep a shared queue full for ever. Three signs tell the
//! two apart: rising delay, other connections' delay at the time that this one joined,
//! and loss that ends when copies pause.

use alloc::boxed::Box;

use crate::Instant;
use crate::context::Context;
use crate::estimate::LossWindow;
use crate::time::Span;

/// Without jitter, a queue is an eighth above the minimum RTT (as in RFC 9406 §4.2),
/// within these bounds.
const MIN_QUEUE_DELAY: Span = Span::from_millis(8);
const MAX_QUEUE_DELAY: Span = Span::from_millis(16);
/// Jitter adds this many times its mean fall to that, but at most so many microseconds.
const JITTER_FACTOR: u32 = 8;
const MAX_JITTER_ALLOWANCE: u32 = 50_000;
/// The samples that the mean covers.
const JITTER_MEMORY: u8 = 64;
/// A queue must show in this many samples in a row, each at least this long after the last.
/// One hiccup delays a message and all its copies, so closer samples count as one.
const QUEUE_SAMPLES: u8 = 6;
const SAMPLE_SPACING: Span = Span::from_millis(40);
/// Copies stay away for this long after congestion; it doubles each time that their
/// return brings congestion back.
const HOLD: Span = Span::from_secs(2);
const MAX_HOLD_DOUBLINGS: u8 = 4;
/// How long others' word counts against a connection that has seen no queue itself.
const HEARSAY_TIME: Span = Span::from_secs(30);
/// Loss so heavy that the copies themselves may be causing it.
const SUSPICIOUS_LOSS: f32 = 0.1;

/// Bounds on one round trip. They differ where the peer may have held its ACK back,
/// or where it is unclear which transmission arrived.
#[derive(Debug, Clone, Copy)]
pub(crate) struct DelaySample {
    pub(crate) at_least: Span,
    pub(crate) at_most: Span,
}

/// A pause in copies, to see whether loss goes with them.
#[derive(Debug)]
struct Trial {
    /// Messages from this time on count: queues have drained by then.
    counts_from: Instant,
    ends_at: Instant,
    loss_before: f32,
    result: LossWindow,
}

#[derive(Debug, Default)]
pub(super) struct Guard {
    /// The samples in a row that show a queue, and when the last of them counted.
    queue_samples: u8,
    counted_at: Instant,
    /// The last exact sample, and the smoothed fall between such samples, in microseconds.
    last_sample: u32,
    jitter: u32,
    jitter_samples: u8,
    hold_until: Instant,
    hold_doublings: u8,
    /// It joined a congested crowd, so its minimum RTT may include a full queue.
    doubted_until: Instant,
    last_vote: u32,
    trial: Option<Box<Trial>>,
}

impl Guard {
    pub(super) fn on_start(&mut self, cx: &Context) {
        self.doubted_until = cx.now + Span::from_secs(1);
    }

    pub(super) fn forbids_copies(&self, now: Instant) -> bool {
        now < self.hold_until || self.trial.as_ref().is_some_and(|trial| now < trial.ends_at)
    }

    pub(super) fn sees_congestion(&self, now: Instant) -> bool {
        now < self.hold_until || self.queue_samples >= QUEUE_SAMPLES / 2
    }

    /// Whether the loss of a message sent at `sent_at` is no reason for copies.
    pub(super) fn explains_loss(&mut self, now: Instant, sent_at: Instant) -> bool {
        if let Some(trial) = self
            .trial
            .as_mut()
            .filter(|trial| sent_at >= trial.counts_from)
        {
            trial.result.on_lost(1.0);
        }
        self.sees_congestion(now) || sent_at < self.hold_until
    }

    pub(super) fn hold(&mut self, now: Instant) {
        let span = |doublings: u8| HOLD * (1 << doublings);
        if now >= self.hold_until {
            let relapse = self.hold_until > Instant::ZERO
                && now.since(self.hold_until) < span(self.hold_doublings) * 4;
            self.hold_doublings = if relapse {
                (self.hold_doublings + 1).min(MAX_HOLD_DOUBLINGS)
            } else {
                0
            };
        }
        self.hold_until = now + span(self.hold_doublings);
        self.trial = None;
    }

    /// Returns whether the path has a standing queue.
    pub(super) fn on_delay(
        &mut self,
        cx: &mut Context,
        sample: DelaySample,
        min_rtt: Span,
    ) -> bool {
        if sample.at_least == sample.at_most {
            self.measure_jitter(sample.at_most);
        }
        let allowance = Span::from_micros(
            (JITTER_FACTOR * self.jitter)
                .min(MAX_JITTER_ALLOWANCE)
                .into(),
        );
        let limit = min_rtt + (min_rtt / 8).clamp(MIN_QUEUE_DELAY, MAX_QUEUE_DELAY) + allowance;

        if sample.at_most <= limit {
            self.queue_samples = 0;
        } else if sample.at_least > limit && cx.now >= self.counted_at + SAMPLE_SPACING {
            (self.queue_samples, self.counted_at) = (self.queue_samples.saturating_add(1), cx.now);
        }
        let queued = sample.at_least > limit && self.queue_samples >= QUEUE_SAMPLES;
        cx.shared.crowd.vote(
            cx.now,
            &mut self.last_vote,
            queued || (self.queue_samples > 0 && cx.now < self.hold_until),
        );
        queued
    }

    /// A queue rises and stays, while jitter falls as often as it rises. So only falls count.
    fn measure_jitter(&mut self, rtt: Span) {
        let micros = rtt.min(Span::from_secs(60)).as_micros() as u32;
        let fall = core::mem::replace(&mut self.last_sample, micros).saturating_sub(micros);
        self.jitter_samples = (self.jitter_samples + 1).min(JITTER_MEMORY);
        let weight = u32::from(self.jitter_samples);
        self.jitter = ((weight - 1) * self.jitter + fall.min(MAX_JITTER_ALLOWANCE)) / weight;
    }

    /// Returns whether other connections, or a trial, show that the path is congested.
    pub(super) fn on_message(&mut self, cx: &mut Context, losses: &LossWindow) -> bool {
        if cx.now < self.doubted_until && cx.shared.crowd.is_congested(cx.now) {
            if cx.now >= self.hold_until {
                self.doubted_until = cx.now + HEARSAY_TIME;
            }
            return true;
        }
        self.run_trial(cx, losses)
    }

    fn run_trial(&mut self, cx: &mut Context, losses: &LossWindow) -> bool {
        if let Some(trial) = self.trial.take_if(|trial| cx.now >= trial.ends_at) {
            let expected = trial.loss_before * trial.result.sent;
            return expected >= 3.0 && trial.result.lost < expected / 4.0;
        }
        if let Some(trial) = &mut self.trial {
            trial.result.on_sent((cx.now >= trial.counts_from).into());
            return false;
        }
        if losses.lost < 4.0 || losses.lost < SUSPICIOUS_LOSS * losses.sent {
            return false;
        }
        // A pause costs latency, so only loss that is heavy beyond doubt may call for one.
        let certain = losses.lost - 3.0 * libm::sqrtf(losses.lost) > SUSPICIOUS_LOSS * losses.sent;
        self.trial = cx
            .shared
            .crowd
            .pause(cx.now, certain)
            .map(|(counts_from, ends_at)| {
                Box::new(Trial {
                    counts_from,
                    ends_at,
                    loss_before: losses.share() as f32,
                    result: LossWindow::default(),
                })
            });
        false
    }
}
