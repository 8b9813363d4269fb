//! The sender's timers.

use super::{Sender, board};
use crate::context::Context;
use crate::time::{Span, earliest};
use crate::{Config, Instant, Trace};

impl Sender {
    pub(in crate::conn) fn deadline(&self) -> Option<Instant> {
        earliest([
            self.timer.deadline(),
            self.recovery.deadline(),
            self.pacer.deadline(),
            self.copier.deadline(),
        ])
    }

    /// When the user timeout runs out.
    pub(in crate::conn) fn give_up_at(&self, config: &Config) -> Option<Instant> {
        self.stalled_since.map(|since| since + config.user_timeout)
    }

    /// Stops the user timeout's clock for as long as this host slept through a
    /// retransmission: the peer had nothing to answer.
    pub(in crate::conn) fn excuse_sleep(&mut self, now: Instant) {
        if let Some((since, due)) = self.stalled_since.as_mut().zip(self.timer.deadline()) {
            *since = *since + now.since(due);
        }
    }

    pub(in crate::conn) fn on_timeout(&mut self, cx: &mut Context) {
        let window_before = *self.governor.window();
        self.pacer.on_timeout(cx.now);
        let outcome = self.recovery.on_timeout(cx, board!(self));
        self.apply(cx, outcome);

        if self.recovery.expire_probe(cx.now) {
            self.timer.restart(cx, &self.rtt, Span::ZERO);
            self.suspect_black_hole(cx);
        } else if self.timer.expire(cx.now) {
            if self.flight.is_empty() || self.queue.limit() <= self.flight.acked() {
                self.on_persist_timeout(cx);
            } else {
                self.on_retransmit_timeout(cx);
            }
        }
        if *self.governor.window() != window_before {
            self.trace_window(cx);
        }
    }

    fn on_persist_timeout(&mut self, cx: &mut Context) {
        // A peer that shrank its window has dropped what lay beyond it (RFC 9293 §3.8.6).
        if !self.flight.is_empty() {
            self.recovery.resend_from(cx, board!(self), 0);
        }
        self.persist_due = true;
        self.timer.back_off(false);
    }

    fn on_retransmit_timeout(&mut self, cx: &mut Context) {
        cx.counters.timeouts += 1;
        cx.trace(|| Trace::Timeout);
        if !self.sack {
            self.least
                .on_timeout_without_sack(self.flight.acked(), self.flight.sent());
        }
        let outcome = self
            .recovery
            .on_rto(cx, board!(self), self.timer.expiries() > 0);
        let thin =
            self.flight.records().len() <= cx.config.thin_threshold as usize && !self.backlogged;
        self.timer.back_off(thin && cx.config.thin_linear_timeouts);
        self.apply(cx, outcome);
        self.governor.on_timeout();
        self.delivered_early = 0;
        self.timer.start(cx, &self.rtt);
    }
}
