//! The copies that a followed stream sends.
//!
//! A write has left by the time that it is seen. So what an endpoint would bundle in front of
//! it follows in a packet of its own, the *trailer*. Repeats are as an endpoint's.
//! A *nudge* stands for the retransmission that an endpoint's shorter timeout would send.

use core::ops::Range;

use super::Route;
use super::stream::{Resend, Stream};
use crate::context::Context;
use crate::redundancy::Copier;
use crate::time::Span;
use crate::{Instant, Redundancy};

/// The first two repeats have usually left by this age.
pub(super) const FIRST_REPEATS: Span = Span::from_millis(35);
/// For this long, a new stream gets no more than one repeat for each write.
const CAUTION: Span = Span::from_secs(1);
/// How often a stream that is stuck is taken to write.
const UNSEEN_WRITE: Span = Span::from_millis(50);

pub(super) type Sender<'a> = &'a mut dyn FnMut(&Route, &[u8]);

impl Stream {
    /// Sends what is due, and notes when more will be.
    pub(super) fn send_copies(&mut self, cx: &mut Context, buffer: &mut [u8], send: Sender) {
        self.repeat_at = None;
        if core::mem::take(&mut self.has_written) {
            let may_copy = !self.is_held_to_one_repeat(cx) && self.may_copy(cx);
            // Asking keeps the plan up to date, even where nothing may be sent.
            let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
            let indices = self.copier.trailer(cx, &view);
            if may_copy && !indices.is_empty() {
                cx.count(|c| &mut c.bundles, 1);
                for _ in 0..self.send_records(cx, indices, Resend::Copy, buffer, send) {
                    self.copier.on_trailer(cx.now, self.held.flight.sent());
                }
            }
        }
        while !self.copier.is_quiet(cx.config) && self.may_copy(cx) {
            let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
            let Some(indices) = self.copier.repeat(cx, &view) else {
                self.repeat_at = self.copier.deadline();
                break;
            };
            cx.count(|c| &mut c.repeats, 1);
            self.send_records(cx, indices, Resend::Copy, buffer, send);
        }
        if self.recovery.is_some() && self.is_protected() {
            self.nudge(cx, buffer, send);
        }
        self.report_if_stuck(cx);
    }

    /// Sends a nudge if one is due, to a peer that has left the host's retransmission unanswered.
    fn nudge(&mut self, cx: &mut Context, buffer: &mut [u8], send: Sender) {
        let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
        let Some(at) = Copier::nudge_at(cx, &view, self.rival.leads_until()) else {
            return;
        };
        if at > cx.now {
            return self.wake_by(at);
        }
        let indices = self.copier.nudge(cx, &view);
        if !indices.is_empty() {
            cx.count(|c| &mut c.repeats, 1);
            self.send_records(cx, indices, Resend::Retransmission, buffer, send);
            // The ACK echoes an old timestamp, which lengthens the host's timeout. So the rest
            // of what is in flight must not be left to that.
            if let Some(recovery) = &mut self.recovery {
                recovery.until = self.held.flight.sent();
            }
        }
        self.wake_by(cx.now + UNSEEN_WRITE);
    }

    fn wake_by(&mut self, at: Instant) {
        self.repeat_at = Some(self.repeat_at.map_or(at, |earlier| earlier.min(at)));
    }

    /// The writes of a stream that is stuck wait in the host, unseen. A timer stands in for them.
    fn report_if_stuck(&mut self, cx: &mut Context) {
        let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
        if self.is_protected() && self.copier.report_if_stuck(cx, &view, 0) {
            self.wake_by(cx.now + UNSEEN_WRITE);
        }
    }

    /// A follower cannot drain a queue that its copies have built, so the adaptive policy begins
    /// slowly.
    ///
    /// Each copy also draws a duplicate ACK. Without SACK the host cannot tell these from signs of
    /// loss ([RFC 5681 §3.2]), and Linux learns from a few to retransmit at the second.
    ///
    /// [RFC 5681 §3.2]: https://www.rfc-editor.org/rfc/rfc5681#section-3.2
    fn is_held_to_one_repeat(&self, cx: &Context) -> bool {
        let is_adaptive = cx.config.redundancy == Redundancy::Adaptive;
        !self.peer.sack || (is_adaptive && cx.now.since(self.began) < CAUTION)
    }

    fn may_copy(&mut self, cx: &Context) -> bool {
        let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
        self.is_protected()
            && !self.rival.leads(cx.now)
            && !(self.has_copied && self.is_held_to_one_repeat(cx))
            && self.fair_rate.as_mut().is_none_or(|budget| {
                budget.loss_events = self.loss.share() as f32;
                budget.is_within_fair_rate(cx, &view)
            })
    }

    /// Returns the number of packets that it took.
    fn send_records(
        &mut self,
        cx: &mut Context,
        indices: Range<usize>,
        kind: Resend,
        buffer: &mut [u8],
        send: Sender,
    ) -> u64 {
        let records = self.held.flight.records();
        let (mss, mut wire) = (self.sizes.safe_mss(), 0);
        let range = records[indices.start].start..records[indices.end - 1].end();
        for start in range.clone().step_by(mss as usize) {
            let payload = self.held.bytes.get(start..range.end.min(start + mss));
            let len = (self.template).emit(&self.flow, self.origin + start, payload, buffer);
            send(&self.route, &buffer[..len]);
            wire += len as u64;
            cx.count(|c| &mut c.packets_sent, 1);
            cx.count(|c| &mut c.data_packets_sent, 1);
        }
        cx.count(|c| &mut c.wire_bytes_sent, wire);
        cx.count(|c| &mut c.redundant_bytes, range.end - range.start);
        self.book_resend(cx, indices, range.clone(), kind);
        self.charge(cx, wire, wire);
        self.has_copied = true;
        self.rival.on_own_copy(cx.now);
        (range.end - range.start).div_ceil(mss)
    }
}
