//! When a repeat leaves, and which records it holds.

use core::ops::Range;

use super::room::Room;
use super::schedule::Schedule;
use super::{Copier, SPACING, View, is_adaptive, rhythm};
use crate::context::Context;
use crate::send::{Fate, Kind, Record};
use crate::{Config, Instant};

/// A probe is repeated within one spacing, and more writes than this in that time are rare.
const PROBE_SCAN: usize = 32;

/// Whether the ACK of `record` is far on its way back. A firewall that has passed it may drop a
/// repeat, and the missing answer would be no sign of loss.
fn may_meet_its_ack(cx: &Context, view: &View, record: &Record) -> bool {
    let age = cx.now.since(record.first_sent);
    age > cx.config.lateness_goal.into()
        && (view.rtt.min()).is_some_and(|rtt| rtt * 2 / 3 < age && age < rtt)
}

impl Copier {
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.repeat_at
    }

    /// Whether no repeat is pending, and none can become so.
    pub(crate) fn is_quiet(&self, config: &Config) -> bool {
        self.repeat_at.is_none()
            && matches!(self.schedule(config), Schedule::Nothing | Schedule::Bundles)
    }

    fn next_repeat(
        &self,
        cx: &Context,
        view: &View,
        wanted: impl Fn(&Record) -> bool,
    ) -> Option<(Instant, usize)> {
        let schedule = self.schedule(cx.config);
        let newest = view.flight.records().back()?;
        let is_thin =
            newest.is_thin() && (!is_adaptive(cx.config) || self.protects(cx.config, newest.start));
        // A stream that has fallen behind needs its share of the path to catch up.
        let is_behind = view.unsent > rhythm::LUMP * view.mss;
        if !is_thin || is_behind || newest.end() > view.limit || view.is_silent(cx.now, cx.config) {
            return None;
        }
        let probe = self.unbacked_probe(cx.config, view);
        let may_repeat = !is_adaptive(cx.config) || self.policy.allowance().repeats;
        let planned = may_repeat.then(|| schedule.next_repeat(view, &self.rhythm, wanted));
        // In the tick of a write, it would have that write's timestamp. The write's ACK would then
        // pass for the repeat's, and show a loss.
        let earliest = (self.not_before).max(Instant::from_tick(newest.first_sent.tick() + 1));
        let planned = (planned.flatten()).map(|(at, index)| (at.max(earliest), index));
        planned.into_iter().chain(probe).min()
    }

    /// When to repeat a bundle's new bytes alone, in case a firewall has dropped it.
    /// That does not wait for funds, since the bundle was our own risk, but it is charged to them.
    fn unbacked_probe(&self, config: &Config, view: &View) -> Option<(Instant, usize)> {
        if self.may_overlap(config) {
            return None;
        }
        let recent = view
            .flight
            .records()
            .iter()
            .enumerate()
            .rev()
            .take(PROBE_SCAN);
        recent
            .filter(|(_, record)| record.kind == Kind::Bundled && record.fate == Fate::InFlight)
            .filter(|(_, record)| !record.was_resent() && Room::new(config, view.mss).take(record))
            .map(|(index, record)| (record.first_sent + SPACING, index))
            .min()
    }

    /// The records to repeat now, if any are due and can be afforded. Otherwise it sets the
    /// [deadline](Self::deadline).
    pub(crate) fn repeat(&mut self, cx: &mut Context, view: &View) -> Option<Range<usize>> {
        let next = self.next_repeat(cx, view, |_| true);
        self.repeat_at = next.map(|(at, _)| at);
        let (_, index) = next.filter(|&(at, _)| at <= cx.now)?;
        let is_probe = (self.unbacked_probe(cx.config, view)).is_some_and(|(_, at)| at == index);
        let indices = match is_probe {
            true => Some(index..index + 1),
            // A repeat that is refused must not hold up the cheaper ones behind it.
            false => self
                .afford_repeat(cx, view, index)
                .or_else(|| self.afford_first_repeat(cx, view)),
        };
        match &indices {
            Some(indices) => {
                let records = view.flight.records();
                let (first, last) = (&records[indices.start], &records[indices.end - 1]);
                let nth = match may_meet_its_ack(cx, view, first) {
                    true => 0,
                    false => last.copies.saturating_add(1),
                };
                (self.audit).on_repeat(cx.now, view.flight.sent(), last.end(), nth);
            }
            None => {
                self.not_before = cx.now + SPACING;
                self.repeat_at = Some(self.not_before);
            }
        }
        indices
    }

    fn afford_first_repeat(&mut self, cx: &mut Context, view: &View) -> Option<Range<usize>> {
        let is_cheap =
            |record: &Record| record.copies == 0 && Room::new(cx.config, view.mss).take(record);
        let (_, index) = (self.next_repeat(cx, view, is_cheap)).filter(|&(at, _)| at <= cx.now)?;
        self.afford_repeat(cx, view, index)
    }

    fn afford_repeat(
        &mut self,
        cx: &mut Context,
        view: &View,
        index: usize,
    ) -> Option<Range<usize>> {
        let funds = self.funds(cx, view);
        let record = &view.flight.records()[index];
        // Where funds are short, bundles come first, and then each record's first repeat.
        let could_ride = self.policy.plan.rides_suffice && u64::from(record.len) <= view.mss / 2;
        let is_dear = could_ride || record.copies > 0 || self.policy.allowance().is_limited();
        if is_dear && !funds.plentiful && is_adaptive(cx.config) {
            return None;
        }
        let bytes = funds
            .bytes
            .saturating_sub(view.headers)
            .min(view.largest_repeat);
        let mut room = Room::new(cx.config, bytes);
        room.take(record).then_some(())?;
        if !self.may_overlap(cx.config) {
            return Some(index..index + 1);
        }
        let schedule = self.schedule(cx.config);
        // A write that has only just left would need its copy again later. Until a loss, that is waste.
        let is_thrifty = self.policy.has_never_lost() && schedule.has_one_late_copy();
        let is_too_early = |later: &Record| {
            later.first_sent.since(record.first_sent) > SPACING
                && cx.now.since(later.first_sent) < SPACING
        };
        let end = room.extend_forward(view, index + 1, |later| {
            later.is_thin() && !(is_thrifty && is_too_early(later))
        });
        // Older records ride along only where they would need a repeat of their own.
        let is_owed = |record: &Record| !is_adaptive(cx.config) && schedule.owes(record);
        Some(room.extend_back(view.flight, index, is_owed)..end)
    }
}
