//! What the sender makes of an ACK.

use core::ops::Range;

use super::Sender;
use crate::cc::{self, Cause};
use crate::context::Context;
use crate::recovery::{Delivery, Dsack};
use crate::redundancy::AuditedAck;
use crate::time::Span;
use crate::{LeastVariant, Recovery, Redundancy, Trace};

/// Below this many segments in flight a loss may draw no fast retransmit ([RFC 7765]).
///
/// [RFC 7765]: https://www.rfc-editor.org/rfc/rfc7765
const RTO_RESTART_THRESHOLD: usize = 4;

/// An acceptable segment's news for the sender, in stream positions.
#[derive(Debug)]
pub(in crate::conn) struct Feedback<'a> {
    /// At most the highest position sent.
    pub(in crate::conn) ack: u64,
    pub(in crate::conn) window: u64,
    /// How far the segment reaches in the peer's own stream.
    pub(in crate::conn) peer_position: u64,
    pub(in crate::conn) carries_data: bool,
    /// Non-empty, and within what was sent.
    pub(in crate::conn) sacks: &'a [Range<u64>],
    pub(in crate::conn) duplicate: Option<Range<u64>>,
    pub(in crate::conn) echoed_tick: Option<u64>,
    pub(in crate::conn) congestion_echo: bool,
    pub(in crate::conn) error_rate: Option<f64>,
}

impl Sender {
    pub(in crate::conn) fn on_ack(&mut self, cx: &mut Context, feedback: &Feedback) {
        let before = self.outbox.flight.acked();
        if feedback.ack < before {
            return;
        }
        let window_before = *self.control.window();
        let window_moved = self.update_peer_window(feedback);
        self.path.echoed_error_rate = feedback
            .error_rate
            .map(|rate| rate as f32)
            .or(self.path.echoed_error_rate);

        let mut delivery = self.begin_delivery(cx, feedback);
        let audited = self.audited(feedback, &delivery);
        let answers_repeat = self.copier.on_ack(cx.now, &audited, |_| ());
        self.find_outcomes(cx, feedback, &mut delivery);
        self.update_scoreboard(cx, feedback, &mut delivery);
        self.copier.on_delivered(cx, &audited, delivery.bytes);
        self.judge_duplicate(
            feedback.carries_data || window_moved || answers_repeat,
            &mut delivery,
        );
        self.measure_rtt(cx, &delivery);
        self.count_needless(cx, feedback, &delivery);
        if delivery.advance > 0 {
            cx.count_up_to(
                |c| &mut c.bytes_acked,
                feedback.ack.min(self.outbox.queue.written()),
            );
            cx.trace(|| Trace::Acked {
                up_to: feedback.ack,
                rtt: delivery.rtt().map(Into::into),
            });
        }

        let (lost_before, was_fast) = (
            self.outbox.flight.lost().bytes(),
            self.recovery.in_fast_recovery(),
        );
        let outcome = self.recovery.on_ack(
            cx,
            &mut self.outbox.board(&self.path, &self.control),
            &delivery,
        );
        let recovered = outcome.recovered && was_fast;
        self.apply(cx, outcome);
        self.heed_silent_signals(cx, feedback, &delivery);
        let may_grow =
            !recovered && self.recovery.allows_growth() && self.control.governor.was_in_use(before);
        self.inform_controller(
            cx,
            &delivery,
            self.outbox
                .flight
                .lost()
                .bytes()
                .saturating_sub(lost_before),
            may_grow,
        );

        self.update_timers(cx, &delivery);
        if *self.control.window() != window_before {
            self.control.trace_window(cx);
        }
    }

    fn update_peer_window(&mut self, feedback: &Feedback) -> bool {
        let (acked, was_closed) = (self.outbox.flight.acked(), self.outbox.is_window_closed());
        let moved = self.outbox.queue.update_window(
            feedback.peer_position,
            feedback.ack,
            feedback.ack > acked,
            feedback.window,
        );
        if (was_closed || self.outbox.flight.is_empty()) && moved && feedback.window > 0 {
            // Probing is over, and the backoff that it built up says nothing about the path.
            self.timer.on_progress(true);
            self.timer.stop();
        }
        moved
    }

    fn begin_delivery(&mut self, cx: &Context, feedback: &Feedback) -> Delivery {
        let acked = self.outbox.flight.acked();
        let duplicate = feedback.duplicate.clone().filter(|_| cx.config.dsack);
        self.peer.sends_dsack |= duplicate.is_some();
        // The repeats of one write leave in the same tick, and only one of them made the repair.
        let has_copies = cx.config.redundancy != Redundancy::Off;
        let sacked = |at| has_copies && self.outbox.flight.sacked().containing(at).is_some();
        Delivery {
            now: cx.now,
            echoed_tick: feedback.echoed_tick,
            witness: (self.outbox.log).witness(feedback.echoed_tick, acked, feedback.ack, sacked),
            min_rtt: self.path.rtt.min().unwrap_or_default(),
            previous_forward_ack: self.outbox.flight.forward_ack(),
            dsack: duplicate.map(|block| self.recovery.classify(block, feedback.echoed_tick)),
            advance: feedback.ack - acked,
            bytes: 0,
            records: 0,
            is_duplicate: false,
            is_redundant: false,
            repaired: false,
            newest: None,
            lowest_original: None,
        }
    }

    fn update_scoreboard(
        &mut self,
        cx: &mut Context,
        feedback: &Feedback,
        delivery: &mut Delivery,
    ) {
        if delivery.advance > 0 {
            if self
                .outbox
                .flight
                .acknowledge(feedback.ack, |record| delivery.add(record, true))
            {
                cx.shared.stats.split_acks += 1;
            }
            self.outbox.queue.ring_mut().release(feedback.ack);
            self.outbox.log.release(feedback.ack);
        }
        let cumulative = delivery.bytes;
        for block in feedback.sacks.iter().filter(|_| self.recovery.uses_sack()) {
            self.outbox
                .flight
                .sack(block.clone(), |record| delivery.add(record, false));
        }
        delivery.is_duplicate = delivery.bytes > cumulative;
    }

    fn audited(&self, feedback: &Feedback, delivery: &Delivery) -> AuditedAck {
        AuditedAck {
            position: feedback.ack,
            carries_data: feedback.carries_data,
            advance: delivery.advance,
            duplicate: feedback.duplicate.clone(),
            headers: self.path.headers().into(),
            can_bundle: true,
            shows_losses: self.peer.sends_dsack && feedback.echoed_tick.is_some(),
            shows_holes: false,
            peer_sends_dsack: self.peer.sends_dsack,
            echoed_tick: feedback.echoed_tick,
            min_rtt: delivery.min_rtt,
        }
    }

    /// An ACK that delivers nothing hints at a loss, unless it had another reason to be sent.
    fn judge_duplicate(&self, has_other_reason: bool, delivery: &mut Delivery) {
        let answers_probe = self.outbox.is_window_closed();
        delivery.is_redundant = delivery.bytes == 0 && !(has_other_reason || answers_probe);
        if !self.recovery.uses_sack() {
            delivery.is_duplicate = delivery.is_redundant && !self.outbox.flight.is_empty();
        }
    }

    fn measure_rtt(&mut self, cx: &Context, delivery: &Delivery) {
        if let Some(rtt) = delivery.rtt() {
            self.path.rtt.sample(cx.now, rtt);
        } else if let Some(rtt) = delivery.rough_rtt() {
            self.path.rtt.rough_sample(rtt);
        }
        if let Some(newest) = &delivery.newest
            && self.path.on_delivery(cx.now, &newest.record)
        {
            self.control.resize_segments(&self.path);
        }
    }

    fn count_needless(&mut self, cx: &mut Context, feedback: &Feedback, delivery: &Delivery) {
        let needless = match (self.peer.least_variant(), delivery.dsack) {
            (LeastVariant::Dsack, Some(Dsack::Needless(count))) => count,
            (LeastVariant::Dsack, _) => 0,
            (LeastVariant::Sack, _) => delivery.is_redundant.into(),
            (LeastVariant::Reno, _) => self
                .path
                .least
                .on_ack_without_sack(feedback.ack, delivery.is_redundant),
        };
        if needless == 0 {
            return;
        }
        let counted = self.path.least.on_needless(needless, cx.counters());
        cx.count(|c| &mut c.needless_retransmissions, counted);
        // Otherwise the policy never took this retransmission for a loss.
        if let Some(block) = feedback
            .duplicate
            .as_ref()
            .filter(|_| feedback.echoed_tick.is_none() && !self.counts_only_holes(feedback))
            && self.copier.protects(cx.config, block.start)
        {
            self.copier.on_false_alarm();
        }
    }

    /// Passes on the signs of congestion that call for no retransmission.
    #[inline(always)]
    fn heed_silent_signals(&mut self, cx: &mut Context, feedback: &Feedback, delivery: &Delivery) {
        if feedback.congestion_echo {
            self.copier.on_congestion_mark(cx);
            if self.recovery.begin_reduction(&self.outbox.flight) {
                cx.count(|c| &mut c.ecn_reductions, 1);
                self.reduce(cx, Cause::Ecn);
            }
        }
        if delivery.repaired && self.recovery.begin_reduction(&self.outbox.flight) {
            self.reduce(cx, Cause::RepairedLoss);
        }
    }

    fn inform_controller(&mut self, cx: &Context, delivery: &Delivery, lost: u64, may_grow: bool) {
        let delivered =
            self.control
                .count_delivered(delivery, &self.outbox.flight, self.recovery.uses_sack());
        if delivered == 0 && lost == 0 {
            return;
        }
        self.path.rate.on_delivered(cx.now, delivered);
        let min_rtt = self
            .path
            .rtt
            .min()
            .unwrap_or(self.path.rtt.smoothed_or_default());
        let newest = delivery.newest.as_ref();
        let app_limited = newest.and_then(|newest| {
            self.path
                .rate
                .sample(&newest.record.progress, newest.sent_at, min_rtt)
        });
        let round_start =
            newest.is_some_and(|newest| self.path.rate.starts_round(&newest.record.progress));
        let may_grow = may_grow && delivery.bytes > 0 && !delivery.is_duplicate;
        if !may_grow && !self.control.governor.watches_every_ack {
            return;
        }
        let ack = cc::Ack {
            now: cx.now,
            delivered: self.window_freed(cx.config, delivery, delivered),
            lost,
            in_flight: self
                .outbox
                .flight
                .pipe()
                .saturating_sub(self.control.delivered_early.into()),
            rtt: delivery.rtt().map(Into::into),
            srtt: self.path.rtt.smoothed_or_default().into(),
            min_rtt: min_rtt.into(),
            rate: app_limited.map(|app_limited| cc::RateSample {
                bytes_per_second: self.path.rate.bytes_per_second(),
                app_limited,
            }),
            round_start,
            in_recovery: self.recovery.in_fast_recovery(),
            may_grow,
            paced: self.control.pacing_rate(cx.config, &self.path).is_some(),
        };
        self.control.governor.on_ack(&ack);
    }

    fn update_timers(&mut self, cx: &Context, delivery: &Delivery) {
        self.peer.on_ack(
            cx.now,
            delivery.advance > 0,
            !self.outbox.flight.is_empty(),
            self.outbox.is_window_closed(),
        );
        if delivery.advance > 0 {
            self.timer
                .on_progress(delivery.rtt().or(delivery.rough_rtt()).is_some());
            self.restart_timer(cx);
        }
        if delivery.bytes > 0 {
            self.recovery.arm_probe(
                cx,
                &self.outbox.flight,
                &self.path.rtt,
                self.timer.deadline(),
            );
        }
    }

    fn restart_timer(&mut self, cx: &Context) {
        let Some(head) = self.outbox.flight.head() else {
            return self.timer.stop();
        };
        match self.recovery.mode() {
            // Only the first partial ACK restarts it: with many holes a timeout is the
            // quicker way out (RFC 6582 §3.2).
            Recovery::NewReno if self.recovery.partial_acks() > 1 => {}
            Recovery::Rack
                if self.outbox.flight.records().len() < RTO_RESTART_THRESHOLD
                    && head.retransmissions == 0 =>
            {
                self.timer
                    .restart(cx, &self.path.rtt, cx.now.since(head.first_sent));
            }
            _ => self.timer.restart(cx, &self.path.rtt, Span::ZERO),
        }
    }
}
