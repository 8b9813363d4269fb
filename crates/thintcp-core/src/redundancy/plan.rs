//! What meets the lateness goal most cheaply?
//!
//! The answer is a list of *marks*: the ages by which a message should have had one more
//! copy. A write that comes before a mark carries that copy, and costs no packet. Only if
//! none comes does a repeat leave, at the mark itself.

use super::history::Forecast;
use crate::send::Record;
use crate::time::Span;
use crate::{Config, Protection};

const MAX_MARKS: usize = 6;
/// Marks are at least this far apart. [RFC 4828] asks that of small packets.
///
/// [RFC 4828]: https://www.rfc-editor.org/rfc/rfc4828
const SPACING: f32 = 10.0;
/// Plans aim below each bound by this factor, since the loss rate is only an estimate.
const MARGIN: f32 = 0.8;
/// From this length on, spells of loss make it matter when a copy leaves.
const LONG_SPELL: f32 = 5.0;
/// From this mean length on, spells are outages. The estimate runs short, since an outage
/// counts only in part, so where loss is heavy any long spell is taken for one.
const OUTAGE: f32 = 15.0;

/// What the user asked for: the goal, and the odds of a [`Protection`] level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Goal {
    /// A message is late when it takes this much longer than the path itself.
    limit: f32,
    /// The share of messages that may miss a quarter of the limit, and the limit.
    tardy: f32,
    late: f32,
    /// The chance that a message is lost with all its copies.
    all_lost: f32,
    max_marks: usize,
    /// Messages without a loss after which copies stop. Whatever the loss rate, at most
    /// one message in 2.7 times this many is then lost with no copy behind it.
    pub(super) clean_run: u16,
}

impl Goal {
    pub(super) fn new(config: &Config) -> Self {
        let (tardy, late, all_lost, max_marks, clean_run) = match config.protection {
            Protection::Low => (1.0, 1e-2, 1.0 / 200.0, 2, 200),
            Protection::Normal => (1e-2, 1e-3, 1.0 / 3000.0, 4, 1400),
            Protection::High => (1e-3, 1e-4, 1e-5, MAX_MARKS, 40_000),
        };
        Self {
            limit: Span::from(config.lateness_goal).as_millis_f32(),
            tardy,
            late,
            all_lost,
            max_marks,
            clean_run,
        }
    }

    /// The clean run that a stream needs once it has lost a message. Where one loss makes
    /// many messages late, losses must be rarer to be left to retransmission.
    pub(super) fn clean_run_after_loss(&self, stream: &Stream) -> u16 {
        (f32::from(self.clean_run) * (stream.stall() / 3.0).clamp(1.0, 4.0)) as u16
    }

    /// The age at which a copy still meets `share` of the limit. The rest is for jitter.
    fn mark(&self, share: f32) -> f32 {
        (self.limit * (share - 1.0 / 12.0)).max(SPACING)
    }
}

/// How a stream writes, and how soon it hears back.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stream {
    pub(super) gap: f32,
    pub(super) rtt: f32,
    /// The size of a write, in segments.
    pub(super) size: f32,
    /// The peer does not say what a bundle repaired, so only repeats measure its loss.
    pub(super) needs_repeats: bool,
}

impl Stream {
    fn packets(&self) -> f32 {
        libm::ceilf(self.size).max(1.0)
    }

    /// The messages that are late when one has to wait for a retransmission.
    fn stall(&self) -> f32 {
        self.packets() * (2.0 + 1.25 * self.rtt / self.gap)
    }

    /// Whether the next write usually comes within `age`, with room for a copy.
    fn carries_by(&self, age: f32) -> bool {
        self.gap <= age && self.size <= 0.5
    }
}

/// The copies that each message is owed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Plan {
    /// In milliseconds, rising; zero where there is none.
    marks: [u16; MAX_MARKS],
    /// Loss comes in spells, so a copy that rides too early does not settle a mark.
    pub(super) in_spells: bool,
    /// Spells often outlast the marks. So every bundle carries the records that are young or
    /// whose ACK is due, and the first packet after an outage ends the stall.
    pub(super) expects_outages: bool,
    /// Writes come often enough to bring a copy in time, so repeats are an extra.
    pub(super) rides_suffice: bool,
}

impl Plan {
    pub(super) fn new(goal: &Goal, path: &Forecast, stream: &Stream) -> Self {
        let mut draft = Draft::new(path, goal.max_marks);
        let [soon, midway, in_time] = [0.25, 7.0 / 12.0, 1.0].map(|share| goal.mark(share));
        let is_heavy = path.loss() * stream.packets() > MARGIN * goal.tardy;
        // A repeat inside a spell would only be lost with its original.
        let soon_helps = path.loss_after(soon, 1) < 0.5;
        let repeats_anyway = !stream.carries_by(in_time) && stream.rtt > in_time;

        if stream.needs_repeats || (soon_helps && (is_heavy || repeats_anyway)) {
            draft.add(soon);
        } else if is_heavy {
            draft.add(midway);
        }
        let deadline = if is_heavy && soon_helps {
            midway
        } else {
            in_time
        };
        draft = draft.spread_until(deadline, MARGIN * goal.late / stream.packets());

        // Copies after the limit are too late for their own message, but keep its loss
        // from stalling those behind it.
        let tolerable = (MARGIN * goal.all_lost).min(goal.late / 2.0 / stream.stall());
        let mut age = in_time;
        while draft.has_room() && (draft.all_lost > tolerable || draft.count == 0) {
            if age >= draft.last + SPACING {
                draft.add(age);
            }
            age *= 2.0;
        }
        Self {
            marks: draft.marks,
            in_spells: path.spell > LONG_SPELL,
            expects_outages: path.spell > if is_heavy { LONG_SPELL } else { OUTAGE },
            rides_suffice: stream.carries_by(in_time),
        }
    }

    pub(super) fn copies(&self) -> u8 {
        self.marks.iter().filter(|&&mark| mark > 0).count() as u8
    }

    pub(super) fn is_empty(&self) -> bool {
        self.marks[0] == 0
    }

    /// Whether it is for random loss, and has the first copy leave as soon as one may.
    pub(super) fn repeats_at_once(&self) -> bool {
        !self.in_spells && f32::from(self.marks[0]) <= 1.5 * SPACING
    }

    /// The age by which `record` needs its next copy, if it needs one.
    pub(super) fn next_mark(&self, record: &Record) -> Option<Span> {
        let covered = record.last_sent.since(record.first_sent);
        let marks = self.marks.iter().take_while(|&&mark| mark > 0);
        marks
            .map(|&mark| Span::from_millis(mark.into()))
            .zip(1..)
            .find(|&(mark, nth)| record.copies < nth || (self.in_spells && covered < mark / 2))
            .map(|(mark, _)| mark)
    }
}

/// A plan in the making.
#[derive(Clone, Copy)]
struct Draft<'a> {
    path: &'a Forecast,
    marks: [u16; MAX_MARKS],
    count: usize,
    max_count: usize,
    last: f32,
    /// The chance that a message is lost, and its copies at all these marks.
    all_lost: f32,
}

impl<'a> Draft<'a> {
    fn new(path: &'a Forecast, max_count: usize) -> Self {
        Self {
            path,
            marks: [0; MAX_MARKS],
            count: 0,
            max_count,
            last: 0.0,
            all_lost: path.loss(),
        }
    }

    fn has_room(&self) -> bool {
        self.count < self.max_count
    }

    fn add(&mut self, age: f32) {
        self.marks[self.count] = libm::roundf(age) as u16;
        self.count += 1;
        self.all_lost *= self.path.loss_after(age - self.last, self.count);
        self.last = age;
    }

    /// Adds the fewest marks, evenly up to `deadline`, that bring the chance of losing all
    /// down to `wanted`. Where that is out of reach, it stops once one more gains little.
    fn spread_until(self, deadline: f32, wanted: f32) -> Self {
        let span = deadline - self.last;
        let most = ((span / SPACING + 0.01) as usize).min(self.max_count - self.count);
        let mut best = self;
        for count in 1..=most {
            if best.all_lost <= wanted {
                break;
            }
            let mut denser = self;
            (1..=count).for_each(|nth| denser.add(self.last + span * nth as f32 / count as f32));
            if count > 1 && denser.all_lost > best.all_lost / 2.0 {
                break;
            }
            best = denser;
        }
        best
    }
}
