//! Adaptive redundancy for one stream: it joins what the path is like (`history`), what
//! meets the goal (`plan`) and what may be spent (`guard`, by way of `crowd`).

use alloc::boxed::Box;
use core::net::IpAddr;

use super::budget::Budget;
use super::crowd::{Crowd, Seat};
use super::guard::{Allowance, Observation, Timing, Wander};
use super::held_acks::HeldAcks;
use super::history::{Forecast, History, Tally};
use super::overlap::Overlap;
use super::plan::{Goal, Plan, Stream};
use super::reflex::Reflex;
use super::rhythm::Rhythm;
use super::throughput::Throughput;
use super::traffic::Reporter;
use super::{AuditedAck, Repair, View};
use crate::Instant;
use crate::context::Context;
use crate::send::{Kind, Record};
use crate::support::{Prefetch, prefetch_boxed};
use crate::time::Span;

/// A plan is made at most once in this many milliseconds, unless a message is lost.
const PLAN_LIFETIME: u64 = 256;
/// Where streams are in trouble together, a path passes for clean this many times sooner.
const HASTE: u16 = 8;
/// For this many messages after a loss, another is far more likely than usual.
const LATELY: u16 = 20;
/// Losses that are no more messages apart than this may be a policer's.
const CLOSE_LOSSES: u16 = 4;

/// What an ACK showed of a thin record's first transmission.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Outcome {
    /// What became of its copies, if it was lost.
    pub(crate) loss: Option<Repair>,
    /// It arrived, but a copy went unanswered. A lone stream's guard does not count that.
    pub(crate) lost_copy: bool,
    /// How much longer than the least RTT it took, if the ACK timed it.
    pub(crate) delay: Option<Span>,
    /// The sender can hold writes back and merge them. A follower cannot.
    pub(crate) can_merge: bool,
}

#[derive(Debug)]
pub(super) struct Policy {
    history: History,
    pub(super) overlap: Overlap,
    pub(super) plan: Plan,
    active: Option<Box<Active>>,
}

/// What a stream needs only while it writes, so that an idle one takes little memory.
#[derive(Debug)]
struct Active {
    seat: Seat,
    budget: Budget,
    held_acks: HeldAcks,
    wander: Wander,
    reflex: Reflex,
    throughput: Throughput,
    reporter: Reporter,
    /// When the latest message was timed, or found lost.
    heard_at: Instant,
    /// Messages sent before this say nothing about the path's own loss.
    tainted_until: Instant,
    /// Which period of [`PLAN_LIFETIME`] the plan is for, if it is still good. The count wraps.
    planned_in: Option<u16>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            history: History::new(Tally::default()),
            overlap: Overlap::default(),
            plan: Plan::default(),
            active: None,
        }
    }
}

impl Policy {
    /// Starts from what an earlier connection to the same address found.
    pub(super) fn inherit(&mut self, known: Tally) {
        self.history = History::new(known);
    }

    pub(super) fn tally(&self) -> Tally {
        self.history.tally.as_hearsay()
    }

    pub(super) fn prefetch(&self, prefetch: Prefetch) {
        prefetch_boxed(prefetch, &self.active);
    }

    pub(super) fn seat(&self) -> Option<Seat> {
        self.active.as_ref().map(|active| active.seat)
    }

    pub(super) fn is_seated(&self) -> bool {
        self.active.is_some()
    }

    pub(super) fn take_seat(&mut self, cx: &mut Context, address: IpAddr) {
        self.active.get_or_insert_with(|| {
            let seat = cx.shared.crowd.join(cx.now, address);
            Box::new(Active {
                seat,
                budget: Budget::new(),
                held_acks: HeldAcks::default(),
                wander: Wander::default(),
                reflex: Reflex::default(),
                throughput: Throughput::default(),
                reporter: Reporter::default(),
                heard_at: cx.now,
                // An earlier conviction is not about the losses of this stream.
                tainted_until: cx.now,
                planned_in: None,
            })
        });
    }

    pub(super) fn leave_seat(&mut self, crowd: &mut Crowd) {
        if let Some(active) = self.active.take() {
            crowd.leave(active.seat);
        }
    }

    pub(super) fn budget(&mut self) -> Option<&mut Budget> {
        self.active.as_mut().map(|active| &mut active.budget)
    }

    pub(super) fn allowance(&self) -> Allowance {
        (self.active.as_ref()).map_or(Allowance::FULL, |active| active.budget.allowance)
    }

    pub(super) fn merges_writes(&self) -> bool {
        (self.active.as_ref()).is_some_and(|active| active.reflex.merges)
    }

    pub(super) fn expects_held_ack(&self) -> bool {
        (self.active.as_ref()).is_some_and(|active| active.held_acks.longest_hold() > 0.0)
    }

    pub(super) fn has_lost_lately(&self) -> bool {
        self.history.has_lost_within(LATELY)
    }

    pub(super) fn has_never_lost(&self) -> bool {
        self.history.is_unbroken_for(0)
    }

    /// Whether the stream wants copies, and may send some.
    pub(super) fn is_copying(&self) -> bool {
        !self.plan.is_empty() && self.allowance().ratio > 0.0
    }

    /// Brings the allowance and the plan up to date, before a message leaves.
    pub(super) fn refresh(&mut self, cx: &mut Context, view: &View, rhythm: &Rhythm) {
        let Some(active) = &mut self.active else {
            return;
        };
        let advice = cx.shared.crowd.advise(cx.now, active.seat);
        let hold = active.held_acks.wait_of_lone_packet();
        let allowance = active.reflex.apply(cx.now, advice.allowance, view, hold);
        let before = core::mem::replace(&mut active.budget.allowance, allowance);
        if allowance.is_limited() && !before.is_limited() && !self.plan.is_empty() {
            cx.count(|c| &mut c.withdrawals, 1);
        }
        if advice.tainted_until > active.tainted_until {
            (active.tainted_until, active.planned_in) = (advice.tainted_until, None);
            active.wander = Wander::default();
            self.history.withdraw();
        }
        // Nothing has needed its copies so far, and they may be what fills the link.
        let is_lightly_protected = self.plan.copies() <= 1;
        if (advice.is_shared_cut || (is_lightly_protected && active.reflex.drains_slowly()))
            && self
                .history
                .is_unbroken_for(Goal::new(cx.config).clean_run / HASTE)
        {
            active.planned_in = None;
            self.history.withdraw();
        }
        let period = Some((cx.now.tick() / PLAN_LIFETIME) as u16);
        if core::mem::replace(&mut active.planned_in, period) != period {
            self.make_plan(cx, view, rhythm);
        }
    }

    pub(super) fn make_plan(&mut self, cx: &Context, view: &View, rhythm: &Rhythm) {
        let goal = Goal::new(cx.config);
        let stream = Stream {
            gap: rhythm.gap().as_millis_f32(),
            rtt: view.rtt.smoothed_or_default().as_millis_f32(),
            size: rhythm.size() as f32 / view.mss as f32,
            needs_repeats: !view.peer_sends_dsack,
        };
        let prior = cx.shared.crowd.prior(self.seat());
        let forecast = Forecast::new(prior.plus(self.history.tally));
        if let Some(budget) = self.budget() {
            budget.loss_events = forecast.event_rate(stream.gap, stream.rtt);
        }
        let runs = (goal.clean_run, goal.clean_run_after_loss(&stream));
        self.plan = match self.history.is_clean(runs.0, runs.1) {
            true => Plan::default(),
            false => Plan::new(&goal, &forecast, &stream),
        };
    }

    pub(super) fn on_sent(&mut self, wire: u64, redundant: u64) {
        if let Some(active) = &mut self.active {
            active.budget.book(wire - redundant, redundant);
            active.throughput.on_sent(wire, redundant);
            active.reporter.on_sent(wire, redundant);
        }
    }

    pub(super) fn on_delivered(&mut self, cx: &mut Context, ack: &AuditedAck, fresh: u64) {
        if let Some(block) = &ack.duplicate {
            self.overlap.on_duplicate(block.end);
        }
        let Some(active) = &mut self.active else {
            return;
        };
        active.held_acks.on_packet(cx.now, ack);
        let report = active.reporter.on_ack(ack, fresh);
        // Such a peer does not say how much of a bundle has arrived.
        if !ack.peer_sends_dsack {
            return;
        }
        // Without timestamps or bundles, an endpoint guesses its losses from unanswered repeats.
        // They would go with those in any trial.
        let is_guessing = ack.can_bundle && !ack.shows_losses && !self.overlap.passes();
        if !is_guessing {
            cx.shared.crowd.on_report(cx.now, active.seat, &report);
        }
        if let Some(finding) = active.throughput.on_ack(cx.now, ack, fresh)
            && !active.wander.explains(finding)
        {
            (cx.shared.crowd).on_narrow_link(cx.now, active.seat, finding);
        }
    }

    /// Learns from a record that the peer has acknowledged. Writes come about `gap` apart.
    pub(super) fn observe(
        &mut self,
        cx: &mut Context,
        record: &Record,
        outcome: Outcome,
        gap: Span,
    ) {
        let Some(active) = &mut self.active else {
            return;
        };
        // A firewall may have dropped it, which says nothing about the other packets.
        let is_probe = record.kind == Kind::Bundled && !self.overlap.passes();
        let is_tainted = record.first_sent < active.tainted_until;
        let spacing = cx.now.since(active.heard_at).as_millis_f32();
        // A delayed ACK times only the last of its messages, which must not seem to have come at once.
        if outcome.delay.is_some() || outcome.loss.is_some() {
            active.heard_at = cx.now;
        }
        let follows_loss = self.history.has_lost_within(CLOSE_LOSSES);
        let Active {
            budget,
            held_acks,
            wander,
            reflex,
            ..
        } = &mut **active;
        if is_probe || is_tainted {
            return;
        }
        // One ACK reports all of an outage, which the guard need not hear of. Losses that go on
        // from ACK to ACK mean that a full link has locked the stream out.
        if !self.history.count(outcome.loss, budget.loss_events) && spacing == 0.0 {
            return;
        }
        let delay = (outcome.delay).map(|delay| held_acks.discount(cx.now, delay.as_millis_f32()));
        // A young stream's reflex, and that of others, may have cut the copies a moment ago.
        let held_back = budget.allowance.is_limited() || reflex.is_young();
        let timing = delay.map(|delay| Timing {
            delay,
            spacing,
            gap: gap.as_millis_f32(),
            was_lost: outcome.loss.is_some(),
        });
        let (measured, vanished) = timing
            .map(|timing| wander.measure(timing, held_back))
            .unzip();
        let message = Observation {
            sent_at: record.first_sent,
            lost: outcome.loss.is_some(),
            spending: budget.spending(),
            delay: measured,
            vanished: vanished.unwrap_or(0.0),
            can_merge: outcome.can_merge,
            is_witness: false,
        };
        let finding = reflex.observe(record.len, message.queue(), spacing);
        if let Some(delay) = delay {
            active.reflex.on_delay(delay, spacing);
            active.throughput.on_delay(cx.now, delay);
        }
        // Where a follower loses a trailer, an endpoint would have lost the write too.
        if message.lost || (outcome.lost_copy && !outcome.can_merge) {
            active.reporter.on_loss(record.len);
        }
        if message.lost {
            active.planned_in = None;
            (active.throughput).on_loss(cx.now, record.len, follows_loss);
        }
        (cx.shared.crowd).observe(cx.now, active.seat, &message, &outcome);
        if let Some(finding) = finding {
            (cx.shared.crowd).on_narrow_link(cx.now, active.seat, finding);
        }
    }

    pub(super) fn on_false_alarm(&mut self) {
        self.history.uncount_loss();
    }

    pub(super) fn on_stuck_write(&mut self, cx: &mut Context) {
        if let Some(seat) = self.seat() {
            cx.shared.crowd.on_stuck_write(cx.now, seat);
        }
    }

    pub(super) fn on_mark(&mut self, cx: &mut Context) {
        if let Some(seat) = self.seat() {
            cx.shared.crowd.on_mark(cx.now, seat);
        }
    }
}
