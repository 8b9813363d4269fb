//! What a stream does by itself about a full link, faster than any trial could.

use super::View;
use super::guard::{Allowance, Narrowness};
use crate::Instant;
use crate::send::{Fate, Record};

/// Until so many messages have been heard of, a stream copies on a guess, which on a narrow link
/// builds seconds of queue. So it stops at a queue of this many milliseconds.
const YOUTH: u8 = 40;
const YOUTH_QUEUE: u16 = 50;
/// The link is overrun if so many messages in a row, among the first few, each add this share of
/// the time between their ACKs to the queue. A download's slow start adds at most half.
const STEEP_MESSAGES: u8 = 3;
const FIRST_MESSAGES: u8 = 8;
const STEEP: f32 = 0.55;
/// At any age, copies pause while so many in a row add this share. A link that has just been throttled
/// would have seconds of queue before the guard has heard enough.
const RISING: f32 = 0.3;
/// Messages that are larger than this, or closer together, are most likely a lump or a game's first
/// state. The ticks that follow may well fit.
const LARGEST_TICK: u16 = 500;
const APART: f32 = 8.0;
/// A wide link clears a stall's backlog at once. One that copies nearly fill keeps this many
/// milliseconds of it for that long, while the guard takes them for the path's wandering.
const BACKLOG: f32 = 50.0;
const LASTING: u16 = 700;
/// A longer route stays level, and a backlog falls by at least this much.
const FALLEN: f32 = 20.0;
/// The stall itself counts for no more than this.
const LONGEST_SPACING: f32 = 100.0;
/// A hole that outlasts two round trips by this many milliseconds has had its repair dropped too.
const OLD_HOLE: f32 = 300.0;
/// A full link drops that for its size or timing, if so many of the next writes and this share of
/// them have passed. Heavy random loss would take those too.
const PASSED: usize = 5;
const PASSED_SHARE: f32 = 0.8;
/// So does a queue that overflows, but only that delays them by this many milliseconds.
const OVERFLOW_QUEUE: u16 = 50;
/// Someone else's long queue makes a hole old too, but passes its repair in fewer tries than this.
const DROPPED_REPAIRS: u8 = 2;
const NEXT_WRITES: usize = 64;
/// A write's SACK may take this many milliseconds more than the least round trip.
const SACK_SLACK: f32 = 20.0;

#[derive(Debug, Default)]
pub(super) struct Reflex {
    /// The messages heard of, up to [`YOUTH`].
    age: u8,
    /// How many in a row have lengthened the queue by [`STEEP`], and by [`RISING`].
    steep: u8,
    rising: u8,
    /// The milliseconds that the latest timed one spent in a queue.
    queue: u16,
    /// The same for the one before. One long wait alone may be a stall.
    earlier_queue: u16,
    /// The longest delay since one was below [`BACKLOG`], and the time since then that it has been falling.
    peak: u16,
    draining_for: u16,
    /// Small writes wait for an ACK, and leave together.
    pub(super) merges: bool,
}

impl Reflex {
    /// Takes a message of `len` bytes, whose ACK came `spacing` milliseconds after the one before.
    /// The reflex ends the first copies too soon for any other measurement, so it reports what they
    /// have shown.
    pub(super) fn observe(
        &mut self,
        len: u16,
        queue: Option<f32>,
        spacing: f32,
    ) -> Option<Narrowness> {
        let is_among_first = (1..FIRST_MESSAGES).contains(&self.age);
        self.age = YOUTH.min(self.age + 1);
        let queue = queue?;
        self.earlier_queue = core::mem::replace(&mut self.queue, libm::roundf(queue) as u16);
        let rise = queue - f32::from(self.earlier_queue);
        let is_tick = len <= LARGEST_TICK && spacing - rise > APART;
        let is_steep = is_among_first && is_tick && rise > STEEP * spacing;
        let is_rising = is_tick && rise > RISING * spacing;
        self.rising = if is_rising {
            self.rising.saturating_add(1)
        } else {
            0
        };
        self.steep = if is_steep { self.steep + 1 } else { 0 };
        (self.steep == STEEP_MESSAGES).then_some(Narrowness::Overrun { queue })
    }

    /// Takes a message's whole `delay` above the least, and the `spacing` of its ACK.
    pub(super) fn on_delay(&mut self, delay: f32, spacing: f32) {
        if delay <= BACKLOG {
            (self.peak, self.draining_for) = (0, 0);
        } else if delay + FALLEN < self.peak.into() {
            let spacing = spacing.min(LONGEST_SPACING) as u16;
            self.draining_for = self.draining_for.saturating_add(spacing);
        } else {
            self.peak = self.peak.max(delay as u16);
        }
    }

    pub(super) fn drains_slowly(&self) -> bool {
        self.draining_for > LASTING
    }

    pub(super) fn is_young(&self) -> bool {
        self.age < YOUTH
    }

    /// What is left of `allowance`. The peer may `hold` the ACK of merged writes for so long, which must
    /// not pass for the queue that calls for merging them.
    pub(super) fn apply(
        &mut self,
        now: Instant,
        allowance: Allowance,
        view: &View,
        hold: f32,
    ) -> Allowance {
        let round_trip = view.rtt.min().unwrap_or_default().as_millis_f32();
        // Merging costs up to a round trip, and leaves as much queue behind when it ends.
        let limit = match self.merges {
            true => allowance.merge_above / 3.0 + round_trip / 2.0,
            false => allowance.merge_above + round_trip,
        };
        self.merges = f32::from(self.queue) > limit + hold
            || (allowance.is_scarce() && writes_starve_repair(now, view, round_trip, self.queue));
        let is_queued = self.queue > YOUTH_QUEUE && self.earlier_queue > YOUTH_QUEUE / 2;
        // An ACK that is missing tells of a queue sooner than one that has crossed it.
        let is_overdue = || view.overdue(now).as_millis_f32() > YOUTH_QUEUE.into();
        match self.rising >= STEEP_MESSAGES || (self.is_young() && (is_queued || is_overdue())) {
            true => allowance.min(Allowance::NOTHING),
            false => allowance,
        }
    }
}

/// Whether new writes use up the room that the repair of a hole needs. The peer cannot read them
/// before that anyway.
fn writes_starve_repair(now: Instant, view: &View, round_trip: f32, queue: u16) -> bool {
    let age = |record: &Record| now.since(record.first_sent).as_millis_f32();
    let mut records = view.flight.records().iter();
    let Some(hole) = (records.next()).filter(|hole| age(hole) > OLD_HOLE + 2.0 * round_trip) else {
        return false;
    };
    let is_stall = view.flight.unovertaken_head().is_some();
    if queue > OVERFLOW_QUEUE && !is_stall && hole.retransmissions >= DROPPED_REPAIRS {
        return true;
    }
    let due = (records.take(NEXT_WRITES)).filter(|record| age(record) > round_trip + SACK_SLACK);
    let has_passed = |record: &&Record| record.fate == Fate::Sacked && record.retransmissions == 0;
    let passed = due.clone().filter(has_passed).count();
    passed >= PASSED && passed as f32 >= PASSED_SHARE * due.count() as f32
}
