//! Vegas (Brakmo 1996): keeps a few segments in the bottleneck's queue, and no more.

use alloc::boxed::Box;
use core::time::Duration;

use super::algorithm::{BuiltIn, Parameter};
use super::{Ack, Cause, Congestion, Controller, Window};
use crate::Instant;

pub(super) const VEGAS: BuiltIn = BuiltIn {
    name: "vegas",
    parameters: &[
        Parameter::number("alpha", 1.0, 0.0..=1000.0),
        Parameter::number("beta", 3.0, 0.0..=1000.0),
        Parameter::number("gamma", 1.0, 0.0..=1000.0),
        Parameter::switch("early-retransmit", true),
    ],
    build: |[alpha, beta, gamma, early_retransmit, ..]| {
        Box::new(Vegas {
            alpha,
            beta,
            gamma,
            early_retransmit: early_retransmit != 0.0,
            base_rtt: Duration::MAX,
            round_rtt: None,
            doubling: true,
            trend: 0.0,
            reduced_at: None,
        })
    },
};

#[derive(Debug)]
struct Vegas {
    /// Grow while at most this many segments are queued.
    alpha: f64,
    /// Shrink while at least this many are.
    beta: f64,
    /// Leave slow start once more than this many are.
    gamma: f64,
    early_retransmit: bool,
    /// The lowest RTT of a full segment.
    base_rtt: Duration,
    /// The lowest RTT of this round, which no delayed ACK inflates.
    round_rtt: Option<Duration>,
    /// Slow start doubles in every other round, and measures in the rounds between.
    doubling: bool,
    /// Segments to gain over this round.
    trend: f64,
    reduced_at: Option<Instant>,
}

/// The expected less the actual rate at this RTT, as segments in the queue.
fn queued(window: &Window, base: Duration, rtt: Duration) -> f64 {
    window.segments() * (1.0 - base.div_duration_f64(rtt))
}

impl Vegas {
    /// `latest` is the RTT of the first segment that the ended round sent.
    fn end_round(&mut self, window: &mut Window, latest: Option<Duration>, min_rtt: Duration) {
        let Some(lowest) = self.round_rtt else {
            return;
        };
        self.trend = 0.0;
        if !window.in_slow_start() {
            let queued = queued(window, self.base_rtt, lowest);
            if queued <= self.alpha {
                self.trend = 1.0;
            } else if queued >= self.beta {
                window.reduce_to(window.segments() - 1.0);
            }
        } else if !self.doubling {
            // Only this segment has met the steady window's queue. Waiting for the
            // others' ACKs would let the window double once more. For the same reason the
            // base is the least RTT of any packet: leaving early costs little, and late a loss.
            let queued = queued(window, min_rtt, latest.unwrap_or(lowest));
            if queued > self.gamma {
                window.reduce_to(window.segments() - queued + self.gamma);
            }
        }
        self.doubling = !self.doubling;
    }
}

impl Controller for Vegas {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        // A SYN or a small write spends less time on the wire than a full segment. With
        // its RTT as the base, the difference would pass for a queue.
        let is_full = ack.delivered >= window.mss().into();
        let rtt = ack.rtt.filter(|rtt| is_full && !rtt.is_zero());
        if ack.round_start {
            if !ack.in_recovery {
                self.end_round(window, rtt, ack.min_rtt);
            }
            self.round_rtt = None;
        }
        if let Some(rtt) = rtt {
            self.base_rtt = self.base_rtt.min(rtt);
            self.round_rtt = Some(self.round_rtt.map_or(rtt, |lowest| lowest.min(rtt)));
        }
        let acked = window.segments_in(ack.delivered);
        match (ack.may_grow, window.in_slow_start()) {
            (true, true) if self.doubling => {
                window.slow_start(window.slow_start_credit(ack.delivered))
            }
            (true, false) => window.grow(self.trend * acked / window.segments()),
            _ => {}
        }
    }

    fn on_congestion(&mut self, window: &mut Window, event: &Congestion) {
        // A segment sent before the last cut says nothing about the new window.
        if event.cause != Cause::Timeout && self.reduced_at.is_some_and(|at| event.sent_at < at) {
            return;
        }
        self.reduced_at = Some(event.now);
        let factor = if event.cause == Cause::EarlyLoss {
            0.75
        } else {
            0.5
        };
        window.reduce_to(factor * window.segments());
    }

    fn retransmits_early(&self) -> bool {
        self.early_retransmit
    }
}
