//! The sender's timers.

use super::Sender;
use crate::context::Context;
use crate::recovery::Backoff;
use crate::redundancy::LONGEST_THIN_TIMEOUT;
use crate::send::Record;
use crate::time::{Span, earliest};
use crate::{Config, Instant, Redundancy, Trace};

impl Sender {
    pub(in crate::conn) fn deadline(&self) -> Option<Instant> {
        earliest([
            self.timer.deadline(),
            self.recovery.deadline(),
            self.control.pacer.deadline(),
            self.copier.deadline(),
        ])
    }

    /// Keeps a host that slept from blaming its peer for the silence.
    pub(in crate::conn) fn excuse_sleep(&mut self, now: Instant) {
        if let Some(due) = self.timer.deadline() {
            self.peer.excuse_sleep(now, due);
        }
    }

    pub(in crate::conn) fn on_timeout(&mut self, cx: &mut Context) {
        let window_before = *self.control.window();
        self.control.pacer.on_timeout(cx.now);
        let outcome = self
            .recovery
            .on_timeout(cx, &mut self.outbox.board(&self.path, &self.control));
        self.apply(cx, outcome);

        if self.recovery.expire_probe(cx.now) {
            self.timer.restart(cx, &self.path.rtt, Span::ZERO);
            self.suspect_black_hole(cx);
        } else if self.timer.expire(cx.now) {
            if self.outbox.flight.is_empty()
                || self.outbox.queue.limit() <= self.outbox.flight.acked()
            {
                self.on_persist_timeout(cx);
            } else {
                self.on_retransmit_timeout(cx);
            }
        }
        if *self.control.window() != window_before {
            self.control.trace_window(cx);
        }
    }

    fn on_persist_timeout(&mut self, cx: &mut Context) {
        // A peer that shrank its window has dropped what lay beyond it (RFC 9293 §3.8.6).
        if !self.outbox.flight.is_empty() {
            self.recovery
                .resend_from(cx, &mut self.outbox.board(&self.path, &self.control), 0);
        }
        self.timer.request_window_probe();
        self.timer.back_off(Backoff::Exponential);
    }

    fn backoff(&self, config: &Config) -> Backoff {
        let flight = &self.outbox.flight;
        let is_protected =
            config.redundancy == Redundancy::Adaptive && flight.head().is_some_and(Record::is_thin);
        let is_thin =
            flight.records().len() <= config.thin_threshold as usize && !self.outbox.backlogged;
        if is_protected && self.timer.timeout(config, &self.path.rtt) * 2 > LONGEST_THIN_TIMEOUT {
            Backoff::Level
        } else if is_thin && config.thin_linear_timeouts {
            Backoff::LinearAtFirst
        } else {
            Backoff::Exponential
        }
    }

    fn on_retransmit_timeout(&mut self, cx: &mut Context) {
        cx.count(|c| &mut c.timeouts, 1);
        cx.trace(|| Trace::Timeout);
        if !self.peer.sack {
            self.path
                .least
                .on_timeout_without_sack(self.outbox.flight.acked(), self.outbox.flight.sent());
        }
        let outcome = self.recovery.on_rto(
            cx,
            &mut self.outbox.board(&self.path, &self.control),
            self.timer.expiries() > 0,
        );
        self.timer.back_off(self.backoff(cx.config));
        self.apply(cx, outcome);
        self.control.governor.on_timeout();
        self.control.delivered_early = 0;
        self.timer.start(cx, &self.path.rtt);
    }
}
