//! Which records ride on a packet that leaves anyway.

use core::ops::Range;

use super::room::Room;
use super::schedule::Schedule;
use super::{Copier, View, is_adaptive};
use crate::Redundancy;
use crate::context::Context;
use crate::send::{Fate, Record};

impl Copier {
    /// The records to put in front of `fresh` bytes of new data.
    pub(crate) fn bundle(&mut self, cx: &mut Context, view: &View, fresh: u64) -> Range<usize> {
        self.riders(cx, view, view.flight.records().len(), fresh, 0)
    }

    /// The records below `end` that go with `fresh` bytes, if that costs `overhead` besides.
    #[inline(always)]
    pub(super) fn riders(
        &mut self,
        cx: &mut Context,
        view: &View,
        end: usize,
        fresh: u64,
        overhead: u64,
    ) -> Range<usize> {
        let may_bundle = match cx.config.redundancy {
            Redundancy::Off => false,
            Redundancy::Rdb => true,
            Redundancy::Fixed(_) => !view.is_silent(cx.now, cx.config),
            Redundancy::Adaptive => {
                self.policy.refresh(cx, view, &self.rhythm);
                self.policy.is_copying()
                    && self.policy.overlap.allows_bundle(cx.now)
                    && !view.is_silent(cx.now, cx.config)
                    // Before the first ACK, a probe would not show whether a bundle may begin
                    // below what the peer has acknowledged.
                    && (self.policy.overlap.passes() || view.flight.acked() > 0)
            }
        };
        if end == 0 || !may_bundle {
            return end..end;
        }
        let funds = self.funds(cx, view);
        let schedule = self.schedule(cx.config);
        // After an outage, the first packet to get through should end the stall.
        let is_stalled = funds.plentiful && schedule.is_overdue(cx.now, view);
        let is_probe = !self.may_overlap(cx.config);
        let affordable = funds.bytes.saturating_sub(overhead);
        let mut room = Room::new(cx.config, view.mss.saturating_sub(fresh).min(affordable));
        let start = match matches!(schedule, Schedule::Bundles) || is_stalled || is_probe {
            true => room.extend_back(view.flight, end, |_| true),
            false => room.extend_back(view.flight, end, |record| {
                let age = cx.now.since(record.first_sent);
                schedule.owes(record) || (funds.plentiful && schedule.offers_ride(age, view))
            }),
        };
        if start < end && is_adaptive(cx.config) {
            self.policy.overlap.on_bundle_sent(cx.now);
        }
        start..end
    }

    /// The records to send in one packet with the one at `index`, which is being retransmitted.
    pub(crate) fn fill(&mut self, cx: &mut Context, view: &View, index: usize) -> Range<usize> {
        let records = view.flight.records();
        let bundling =
            records[index].is_thin() && self.would_copy(cx.config) && self.may_overlap(cx.config);
        let filling = cx.config.thin_fill && records.len() <= cx.config.thin_threshold as usize;
        let free = view.mss.saturating_sub(records[index].len.into());
        if !bundling && !filling {
            // Lost neighbours must go anyway, and together they spare a full link their headers.
            let joins =
                cx.config.imitates_linux || (is_adaptive(cx.config) && self.may_overlap(cx.config));
            let is_lost = |record: &Record| joins && record.is_thin() && record.fate == Fate::Lost;
            return index..Room::new(cx.config, free).extend_forward(view, index + 1, is_lost);
        }
        let funds = self.funds(cx, view);
        let mut room = Room::new(cx.config, free.min(funds.bytes));
        let may_join = |record: &Record| filling || record.is_thin();
        // Lost records come first. Otherwise each would need a packet, full of those just sent.
        let lost_end = room.extend_forward(view, index + 1, |record| {
            record.fate == Fate::Lost && may_join(record)
        });
        let start = if bundling {
            room.extend_back(view.flight, index, |_| true)
        } else {
            index
        };
        start..room.extend_forward(view, lost_end, may_join)
    }
}
