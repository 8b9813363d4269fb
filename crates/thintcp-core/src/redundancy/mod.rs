//! Copies for thin streams: bundles, timed repeats, and how many of each.
//!
//! A *bundle* is a new write with earlier unacknowledged bytes in front of it
//! (Evensen 2008). A *repeat* is a packet of such bytes alone, sent when no write comes
//! soon enough to carry them. Both are ordinary segments, and need nothing from the peer.

mod audit;
mod budget;
mod bundles;
mod crowd;
mod guard;
mod held_acks;
mod history;
mod nudges;
mod overlap;
mod plan;
mod policy;
mod reflex;
mod repair;
mod repeats;
mod rhythm;
mod room;
mod schedule;
mod throughput;
mod traffic;
mod trailers;
mod view;

use core::net::IpAddr;

pub(crate) use audit::{Ack as AuditedAck, TrailerFate};
pub(crate) use budget::Budget;
pub(crate) use crowd::Crowd;
pub(crate) use history::Tally;
pub(crate) use policy::Outcome;
pub(crate) use repair::Repair;
pub(crate) use rhythm::{LUMP, Write};
pub(crate) use view::View;

use self::audit::RepeatAudit;
use self::budget::{Caps, Funds};
use self::policy::Policy;
use self::rhythm::Rhythm;
use self::schedule::Schedule;
use crate::context::Context;
use crate::send::Record;
use crate::support::Prefetch;
use crate::time::Span;
use crate::{Config, Instant, Redundancy};

/// The usual time between two transmissions of a byte. [RFC 4828] asks this of small packets, and
/// copies any closer tend to be lost together.
///
/// [RFC 4828]: https://www.rfc-editor.org/rfc/rfc4828
pub(crate) const SPACING: Span = Span::from_millis(10);
/// A protected stream's timeout stops doubling below this. One packet in that time is far
/// less than the stream sent before, so a longer wait would relieve no congestion.
pub(crate) const LONGEST_THIN_TIMEOUT: Span = Span::from_secs(1);
/// A stream that has not written for this long leaves the crowd. One whose copies are held
/// back stays longer, or a pause would free it of its limit.
const IDLE: Span = Span::from_secs(2);
const IDLE_WHILE_LIMITED: Span = Span::from_secs(30);

/// Chooses one connection's copies, in any mode.
#[derive(Debug, Default)]
pub(crate) struct Copier {
    rhythm: Rhythm,
    policy: Policy,
    caps: Caps,
    audit: RepeatAudit,
    /// No repeat leaves before this.
    not_before: Instant,
    repeat_at: Option<Instant>,
}

fn is_adaptive(config: &Config) -> bool {
    config.redundancy == Redundancy::Adaptive
}

/// The connection's life.
impl Copier {
    /// Starts from what an earlier connection to the same address found, if anything.
    pub(crate) fn start(&mut self, cx: &mut Context, view: &View, known: Option<Tally>) {
        self.policy.inherit(known.unwrap_or_default());
        self.on_reconfigured(cx, view);
    }

    pub(crate) fn on_reconfigured(&mut self, cx: &mut Context, view: &View) {
        if is_adaptive(cx.config) {
            self.policy.make_plan(cx, view, &self.rhythm);
        } else {
            self.retire(&mut cx.shared.crowd);
        }
    }

    /// What a later connection to the same address may start from.
    pub(crate) fn tally(&self) -> Tally {
        self.policy.tally()
    }

    pub(crate) fn copies_planned(&self, config: &Config) -> u8 {
        match self.schedule(config) {
            Schedule::Nothing | Schedule::Bundles => 0,
            Schedule::Fixed(copies) => copies,
            Schedule::Planned(plan, _) => plan.copies(),
        }
    }

    /// Whether [`Self::trim`] may yet have something to give back.
    pub(crate) fn needs_trim(&self) -> bool {
        self.policy.is_seated()
    }

    pub(crate) fn trim(&mut self, cx: &mut Context, is_drained: bool) {
        self.audit.trim();
        let idle = match self.policy.allowance().is_limited() {
            true => IDLE_WHILE_LIMITED,
            false => IDLE,
        };
        // Its last message may still need copies, and tell of a loss.
        if is_drained && self.rhythm.idle_for(cx.now) >= idle {
            self.retire(&mut cx.shared.crowd);
        }
    }

    /// Leaves the crowd, until the next write.
    pub(crate) fn retire(&mut self, crowd: &mut Crowd) {
        self.policy.leave_seat(crowd);
    }
}

/// What may be copied.
impl Copier {
    fn schedule(&self, config: &Config) -> Schedule<'_> {
        match config.redundancy {
            Redundancy::Rdb => Schedule::Bundles,
            Redundancy::Fixed(transmissions @ 2..) => Schedule::Fixed(transmissions - 1),
            Redundancy::Adaptive if self.policy.is_copying() => {
                Schedule::Planned(&self.policy.plan, config.lateness_goal.into())
            }
            _ => Schedule::Nothing,
        }
    }

    #[inline(always)]
    fn funds(&mut self, cx: &mut Context, view: &View) -> Funds {
        let mut funds = Funds::UNLIMITED;
        self.caps.limit(&mut funds, cx, view.mss);
        if let Some(budget) = self.policy.budget() {
            budget.limit(&mut funds, cx, view);
        }
        funds
    }

    /// Whether a packet may hold more than one record.
    fn may_overlap(&self, config: &Config) -> bool {
        !is_adaptive(config) || self.policy.overlap.passes()
    }

    /// Notes a write to `address`. Only the adaptive policy needs the `view`, so it is made on demand.
    #[inline(always)]
    pub(crate) fn on_write<'a>(
        &mut self,
        cx: &mut Context,
        address: IpAddr,
        write: &Write,
        view: impl FnOnce() -> View<'a>,
    ) {
        self.rhythm.on_write(cx.now, write);
        if self.protects(cx.config, write.unsent.end - write.bytes) {
            self.policy.take_seat(cx, address);
            let waiting = (write.unsent.end - write.unsent.start).saturating_sub(write.bytes);
            self.report_if_stuck(cx, &view(), waiting);
        }
    }

    /// Tells the guard if the stream has fallen far behind its writes, of which so many bytes
    /// are `waiting` for their first packet. Returns whether it has.
    pub(crate) fn report_if_stuck(&mut self, cx: &mut Context, view: &View, waiting: u64) -> bool {
        let is_stuck = self.policy.is_seated() && view.is_stuck(cx.now, cx.config, waiting);
        if is_stuck {
            self.policy.on_stuck_write(cx);
        }
        is_stuck
    }

    /// Whether the adaptive policy looks after the byte at `position`: all but downloads.
    pub(crate) fn protects(&self, config: &Config, position: u64) -> bool {
        is_adaptive(config) && !self.rhythm.is_bulk(position)
    }

    /// Whether the next write follows so soon that a SACK shows a loss before any timer fires.
    pub(crate) fn writes_within(&self, round_trip: Span) -> bool {
        self.rhythm.gap() < round_trip
    }

    pub(crate) fn is_download(&self, position: u64) -> bool {
        self.rhythm.is_bulk(position)
    }

    /// Whether a thin record would get a copy now.
    pub(crate) fn would_copy(&self, config: &Config) -> bool {
        !matches!(self.schedule(config), Schedule::Nothing)
    }

    /// Whether new data at `position` may be copied. Outside the adaptive policy it must be
    /// `alone`: less than a segment, with nothing waiting before or behind it.
    pub(crate) fn is_thin(&self, cx: &Context, position: u64, alone: bool) -> bool {
        match is_adaptive(cx.config) {
            true => !self.rhythm.is_bulk(position),
            false => alone && self.rhythm.writes_are_small(cx.now),
        }
    }

    /// Whether the stream may send an initial window, however small losses have made its
    /// own. That window only serves to hold it to a fair rate, and it is below that already.
    pub(crate) fn may_exceed_window(&mut self, cx: &Context, view: &View) -> bool {
        self.protects(cx.config, view.flight.acked())
            && !self.policy.allowance().is_scarce()
            && (self.policy.budget()).is_some_and(|budget| budget.is_within_fair_rate(cx, view))
    }

    /// Whether small writes should wait for an ACK, to relieve a link that copies have filled.
    pub(crate) fn merges_writes(&self) -> bool {
        self.policy.merges_writes()
    }

    /// Whether the link has no room for any copies, and so little for packets of an ACK alone.
    pub(crate) fn is_link_full(&self) -> bool {
        self.policy.allowance().ratio == 0.0
    }

    /// Asks the guard again, since writes that are held back never would.
    pub(crate) fn still_merges(&mut self, cx: &mut Context, view: &View) -> bool {
        self.policy.refresh(cx, view, &self.rhythm);
        self.merges_writes()
    }

    /// Notes a data packet of `wire` bytes in all, `redundant` of them spent on copies.
    pub(crate) fn on_sent(&mut self, cx: &mut Context, thin: bool, wire: u64, redundant: u64) {
        self.caps.charge(cx, redundant);
        if !is_adaptive(cx.config) {
            self.not_before = cx.now + SPACING;
        } else if thin {
            self.policy.on_sent(wire, redundant);
        }
    }
}

/// What comes back.
impl Copier {
    /// Returns whether a repeat explains the ACK. What it shows of trailers goes to `report`.
    #[inline(always)]
    pub(crate) fn on_ack(
        &mut self,
        now: Instant,
        ack: &AuditedAck,
        report: impl FnMut(TrailerFate),
    ) -> bool {
        self.audit.awaits_answers()
            && (self.audit).on_ack(now, ack, self.policy.expects_held_ack(), report)
    }

    /// Notes that `ack` is the first to acknowledge or SACK so many `fresh` bytes.
    #[inline(always)]
    pub(crate) fn on_delivered(&mut self, cx: &mut Context, ack: &AuditedAck, fresh: u64) {
        self.policy.on_delivered(cx, ack, fresh);
    }

    /// Notes a trailer, whose answer could pass for a repeat's. The stream reached to `sent`.
    pub(crate) fn on_trailer(&mut self, now: Instant, sent: u64) {
        self.audit.on_trailer(now, sent);
    }

    /// Notes that a followed host has written up to `end`, perhaps ahead of the latest copies.
    pub(crate) fn on_host_write(&mut self, now: Instant, end: u64) {
        self.audit.on_host_write(now, end);
    }

    /// Notes that an ACK has shown the loss of `record`, so that it is not inferred as well.
    pub(crate) fn on_known_loss(&mut self, record: &Record, repair: Repair) {
        let repeats = record.copies.max(repair.failed as u8);
        self.audit
            .on_known_loss(repeats.min(repair.failed as u8 + 1));
    }

    pub(crate) fn prefetch(&self, prefetch: Prefetch) {
        self.policy.prefetch(prefetch);
        self.audit.prefetch(prefetch);
    }

    /// Follows the pointers that [`Self::prefetch`] has loaded.
    pub(crate) fn prefetch_further(&self, crowd: &Crowd, prefetch: Prefetch) {
        self.audit.prefetch_further(prefetch);
        if let Some(seat) = self.policy.seat() {
            crowd.prefetch(seat, prefetch);
        }
    }

    /// Expects no more answers to the repeats so far.
    pub(crate) fn forget_repeats(&mut self) {
        self.audit.forget();
    }

    pub(crate) fn on_hidden_loss(&mut self) {
        self.audit.on_hidden_loss();
    }

    /// Takes a repaired loss that no ACK showed, if unanswered repeats have added up to one.
    pub(crate) fn take_inferred_loss(&mut self) -> Option<Repair> {
        self.audit.take_inferred_loss()
    }

    /// Takes a loss that unanswered repeats only suggest.
    pub(crate) fn take_doubtful_loss(&mut self) -> bool {
        self.audit.take_doubtful_loss()
    }

    /// Learns what became of a thin record's first transmission.
    pub(crate) fn on_outcome(&mut self, cx: &mut Context, record: &Record, outcome: Outcome) {
        self.policy.observe(cx, record, outcome, self.rhythm.gap());
    }

    pub(crate) fn expects_held_ack(&self) -> bool {
        self.policy.expects_held_ack()
    }

    pub(crate) fn doubts_bundles(&self) -> bool {
        !self.policy.overlap.passes()
    }

    pub(crate) fn on_bundle_arrived(&mut self) {
        self.policy.overlap.on_bundle_arrived();
    }

    /// Notes that the bytes before `end` have arrived, in their bundle or in one of so many `repeats`.
    pub(crate) fn on_bundle_or_repeat_arrived(&mut self, end: u64, repeats: usize) {
        self.policy.overlap.count_duplicates(end, repeats);
    }

    pub(crate) fn on_bundle_lost(&mut self) {
        self.policy.overlap.on_bundle_lost();
    }

    /// Takes back the loss of a thin record whose retransmission proved needless.
    pub(crate) fn on_false_alarm(&mut self) {
        self.policy.on_false_alarm();
    }

    pub(crate) fn on_congestion_mark(&mut self, cx: &mut Context) {
        self.policy.on_mark(cx);
    }
}
