//! Which records are owed a copy, and when a repeat must bring it.

use super::plan::Plan;
use super::rhythm::Rhythm;
use super::{SPACING, View};
use crate::Instant;
use crate::send::{Fate, Record};
use crate::time::Span;

/// The most records looked at. One packet seldom holds more.
const MAX_SCAN: usize = 64;
/// How much later than the RTT an ACK is overdue: by then the first two copies would
/// have drawn theirs too.
const OVERDUE_MARGIN: Span = Span::from_millis(35);
/// A round trip this far above the least is spent in a backlog. A bad spell seldom adds as much.
const BACKLOG: Span = Span::from_millis(300);
/// A retransmission is late already, so its copies only keep it from being later still.
const COPIES_OF_RETRANSMISSION: u8 = 2;

/// What a mode owes each thin record.
#[derive(Debug, Clone, Copy)]
pub(super) enum Schedule<'a> {
    Nothing,
    /// A ride on every write, for as long as it is unacknowledged.
    Bundles,
    /// This many copies.
    Fixed(u8),
    /// What meets a goal of this lateness.
    Planned(&'a Plan, Span),
}

impl Schedule<'_> {
    /// Whether a packet that leaves anyway should carry `record`.
    pub(super) fn owes(self, record: &Record) -> bool {
        match self {
            Self::Nothing => false,
            Self::Bundles => true,
            Self::Fixed(copies) => record.copies < copies,
            Self::Planned(plan, _) if record.retransmissions > 0 => {
                record.copies < plan.copies().min(COPIES_OF_RETRANSMISSION)
            }
            Self::Planned(plan, _) => plan.next_mark(record).is_some(),
        }
    }

    /// Whether each record is owed one copy, and not right behind its original.
    pub(super) fn has_one_late_copy(self) -> bool {
        matches!(self, Self::Planned(plan, _) if plan.in_spells && plan.copies() == 1)
    }

    /// Whether a record of this `age` is worth a ride, although it is owed none.
    pub(super) fn offers_ride(self, age: Span, view: &View) -> bool {
        let is_overdue = || age > view.rtt.smoothed_or_default() + SPACING && !is_backlogged(view);
        matches!(self, Self::Planned(plan, goal) if plan.expects_outages
            && (age < goal * 2 || is_overdue()))
    }

    /// Whether a record of this `age` is too late already, and its ACK due before its next copy.
    pub(super) fn can_wait_for_ack(self, record: &Record, age: Span, view: &View) -> bool {
        matches!(self, Self::Planned(plan, goal) if age >= goal * 2
            && plan.next_mark(record).is_none_or(|mark| mark > view.rtt.smoothed_or_default()))
    }

    /// When the oldest record's ACK is so late that all its copies may be lost. One more
    /// costs nothing while ACKs come on time, and beats the tail probe by a round trip.
    fn overdue_at(self, view: &View) -> Option<Instant> {
        let head = view.flight.head().filter(|head| head.is_thin())?;
        matches!(self, Self::Planned(plan, _) if plan.copies() > 1 && !is_backlogged(view))
            .then_some(head.first_sent + (view.rtt.smoothed()? + OVERDUE_MARGIN))
    }

    pub(super) fn is_overdue(self, now: Instant, view: &View) -> bool {
        self.overdue_at(view).is_some_and(|at| at <= now)
    }

    /// The earliest repeat that a `wanted` record calls for, and the index of that record.
    pub(super) fn next_repeat(
        self,
        view: &View,
        rhythm: &Rhythm,
        wanted: impl Fn(&Record) -> bool,
    ) -> Option<(Instant, usize)> {
        let newest = view.flight.records().iter().enumerate().rev();
        let timed = (newest.take(MAX_SCAN))
            .take_while(|(_, record)| record.is_thin())
            .filter(|(_, record)| record.fate == Fate::InFlight && wanted(record))
            .filter_map(|(index, record)| Some((self.due(record, rhythm)?, index)));
        let overdue = self.overdue_at(view).zip(view.flight.head());
        let overdue = overdue
            .filter(|(at, head)| {
                head.fate == Fate::InFlight && head.last_sent < *at && wanted(head)
            })
            .map(|(at, head)| (at.max(head.last_sent + SPACING), 0));
        timed.chain(overdue).min()
    }

    fn due(self, record: &Record, rhythm: &Rhythm) -> Option<Instant> {
        let gap = fixed_gap(record.copies);
        let (due, patience) = match self {
            Self::Planned(plan, goal) if record.retransmissions == 0 => {
                let mark = plan.next_mark(record)?;
                let due = (record.first_sent + mark).max(record.last_sent + SPACING / 2);
                (due, if mark > goal { mark / 2 } else { mark / 16 })
            }
            Self::Planned(..) | Self::Fixed(_) if self.owes(record) => {
                let patience = gap / if record.copies < 2 { 8 } else { 2 };
                (record.last_sent + gap, patience)
            }
            _ => return None,
        };
        // A copy that can ride on a write that is about to come costs no packet.
        let write = rhythm.next_write();
        Some((write.filter(|&write| due < write && write <= due + patience)).unwrap_or(due))
    }
}

/// Behind a growing backlog every ACK seems overdue. The full packets that would follow add seconds
/// to it, before the guard hears of them.
fn is_backlogged(view: &View) -> bool {
    (view.rtt.min()).is_some_and(|least| view.rtt.latest() > least + BACKLOG)
}

/// The time from a record's previous transmission to copy number `copies + 1`, where no plan
/// says. The first comes soon, for latency; later ones spread out, to outlast an outage.
fn fixed_gap(copies: u8) -> Span {
    match copies {
        0 => SPACING,
        1..=3 => SPACING * 2,
        _ => SPACING * 4,
    }
}
