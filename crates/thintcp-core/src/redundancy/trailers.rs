//! What a follower sends in place of a bundle.
//!
//! A write has left by the time that it is seen, so its riders follow in a *trailer*. After a
//! spell of loss both packets must arrive, where one bundle would do. So while spells are about,
//! a trailer carries the write as well. In calm times it is the shorter for that.

use core::ops::Range;

use super::guard::Allowance;
use super::room::Room;
use super::{Copier, SPACING, View, is_adaptive};
use crate::context::Context;
use crate::send::Record;

impl Copier {
    /// The records to send behind the latest write.
    pub(crate) fn trailer(&mut self, cx: &mut Context, view: &View) -> Range<usize> {
        let records = view.flight.records();
        // The write may have waited in the capture, so its age says nothing.
        let written_at = records.back().map_or(cx.now, |newest| newest.first_sent);
        let is_fresh = |record: &&Record| written_at.since(record.first_sent) < SPACING / 2;
        let end = records.len() - records.iter().rev().take_while(is_fresh).count();
        let fresh = (records.get(end)).map_or(0, |first| view.flight.sent() - first.start);
        let riders = self.riders(cx, view, end, fresh, view.headers);
        if riders.is_empty() || !is_adaptive(cx.config) {
            return riders;
        }
        let schedule = self.schedule(cx.config);
        let is_overdue = schedule.is_overdue(cx.now, view);
        if !is_overdue && (self.repeats_write_at_once() || self.may_be_spared(cx, view, &riders)) {
            return end..end;
        }
        if !self.policy.plan.expects_outages {
            return riders;
        }
        if is_overdue || self.policy.has_lost_lately() {
            return self.with_write(cx, view, riders);
        }
        let can_wait = |record: &&Record| {
            schedule.can_wait_for_ack(record, cx.now.since(record.first_sent), view)
        };
        riders.start + records.range(riders.clone()).take_while(can_wait).count()..end
    }

    /// Then one packet can carry the write and the older records.
    fn repeats_write_at_once(&self) -> bool {
        self.policy.plan.repeats_at_once() && self.policy.allowance() == Allowance::FULL
    }

    /// Whether their own repeat is about to leave, and their ACK may yet come first. Waiting
    /// leaves less room for jitter, so it ends with a stream's first loss.
    fn may_be_spared(&self, cx: &Context, view: &View, riders: &Range<usize>) -> bool {
        let oldest = &view.flight.records()[riders.start];
        let age = cx.now.since(oldest.first_sent);
        let quick_rtt = (view.rtt.smoothed_or_default()).saturating_sub(view.rtt.variation());
        self.policy.allowance() == Allowance::FULL
            && self.policy.has_never_lost()
            && (self.policy.plan.next_mark(oldest))
                .is_some_and(|mark| quick_rtt < mark && mark < age + SPACING)
    }

    /// Extends `riders` over the write behind them, if the funds and the caps have room for all.
    fn with_write(&mut self, cx: &mut Context, view: &View, riders: Range<usize>) -> Range<usize> {
        let funds = self.funds(cx, view);
        let bytes = funds.bytes.saturating_sub(view.headers).min(view.mss);
        let (records, mut room) = (view.flight.records(), Room::new(cx.config, bytes));
        let fits = |record: &Record| record.is_thin() && room.take(record);
        match funds.plentiful && records.range(riders.start..).all(fits) {
            true => riders.start..records.len(),
            false => riders,
        }
    }
}
