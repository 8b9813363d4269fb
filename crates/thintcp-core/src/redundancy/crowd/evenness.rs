//! Tells a policer from random loss, by how evenly bytes arrive.
//!
//! A policer drops only when its bucket is empty. So between any two drops it passes just what it
//! has earned in that time. Random loss passes more at one time and less at another.

use alloc::boxed::Box;

use crate::Instant;
use crate::redundancy::guard::Narrowness;
use crate::redundancy::traffic::{HARDLY_COPIED, Report, Traffic};
use crate::time::Span;

/// A *stretch* runs from one drop to another, and its length lies between these.
const SHORTEST_STRETCH: Span = Span::from_millis(250);
const LONGEST_STRETCH: Span = Span::from_secs(3);
/// A run of stretches begins anew if it is uneven from so many on, and in any case after so many.
const TELLING_RUN: f32 = 3.0;
const LONGEST_RUN: f32 = 48.0;
/// Fewer stretches than this prove nothing, however even they are.
const CONVINCING_RUN: f32 = 5.0;
/// A run is even below this share of the variance that random loss would cause.
const EVEN: f32 = 0.3;
/// Chance must explain that at most once in e to this power. An acquittal doubles it.
const EVIDENCE: f32 = 7.0;
/// Copies hide less loss than this, even where they cause it.
const LEAST_LOSS: f32 = 0.07;
/// Some firewalls drop needless copies, and do so evenly too. So no more of the bytes are taken
/// to be dropped at random than this many times the loss.
const DROPS_PER_LOSS: f32 = 3.0;

/// Boxed, since most paths seldom drop anything.
#[derive(Debug, Default)]
pub(super) struct Evenness(Option<Box<Run>>);

impl Evenness {
    /// Takes one stream's `report`. After a trial that `has_acquitted` the copies, it is harder to convince.
    #[inline]
    pub(super) fn observe(
        &mut self,
        now: Instant,
        report: &Report,
        has_acquitted: impl FnOnce() -> bool,
    ) -> Option<Narrowness> {
        (self.0).take_if(|run| now.since(run.stretch_began) > LONGEST_STRETCH);
        let Some(run) = &mut self.0 else {
            self.0 = report.follows_drop.then(|| Box::new(Run::new(now)));
            return None;
        };
        run.stretch += report.traffic;
        if !report.follows_drop || now.since(run.stretch_began) < SHORTEST_STRETCH {
            return None;
        }
        run.end_stretch(now);
        let finding = run.finding(EVIDENCE * if has_acquitted() { 2.0 } else { 1.0 });
        if finding.is_some() || run.is_spent() {
            **run = Run::new(now);
        }
        finding
    }
}

#[derive(Debug, Default)]
struct Run {
    /// The stretch that is under way.
    stretch_began: Instant,
    stretch: Traffic,
    /// Those that have ended.
    stretches: f32,
    millis: f32,
    total: Traffic,
    /// The sum of the squares of what each delivered beyond the common rate (Welford's method).
    scatter: f32,
}

impl Run {
    fn new(now: Instant) -> Self {
        Self {
            stretch_began: now,
            ..Self::default()
        }
    }

    fn end_stretch(&mut self, now: Instant) {
        let began = core::mem::replace(&mut self.stretch_began, now);
        let (millis, stretch) = (
            now.since(began).as_millis_f32(),
            core::mem::take(&mut self.stretch),
        );
        if self.stretches > 0.0 {
            let excess = stretch.delivered - millis * self.total.delivered / self.millis;
            self.scatter += excess * excess * self.millis / (self.millis + millis);
        }
        self.stretches += 1.0;
        self.millis += millis;
        self.total += stretch;
    }

    fn loss(&self) -> f32 {
        self.total.lost / self.total.fresh.max(1.0)
    }

    /// The variance of the stretches over that of random loss, if it is low.
    fn even_share(&self) -> Option<f32> {
        let total = &self.total;
        let dropped = (1.0 - total.delivered / total.sent).min(DROPS_PER_LOSS * self.loss());
        let packet = total.delivered / total.packets;
        let by_chance = total.delivered / self.stretches * dropped * packet;
        let share = self.scatter / (self.stretches - 1.0) / by_chance;
        (by_chance > 0.0 && share < EVEN).then_some(share)
    }

    fn is_spent(&self) -> bool {
        self.stretches >= LONGEST_RUN
            || (self.stretches >= TELLING_RUN && self.even_share().is_none())
    }

    fn finding(&self, least_evidence: f32) -> Option<Narrowness> {
        let (share, loss, total) = (self.even_share()?, self.loss(), &self.total);
        // Chernoff's bound on the lower tail of the chi-squared distribution.
        let evidence = (self.stretches - 1.0) / 2.0 * (share - 1.0 - libm::logf(share));
        let is_convincing = self.stretches >= CONVINCING_RUN && evidence > least_evidence;
        let may_be_ours = loss > LEAST_LOSS && total.sent > HARDLY_COPIED * total.plain;
        let carried = total.delivered / total.plain.max(1.0);
        (is_convincing && may_be_ours).then_some(Narrowness::Even {
            carried,
            loss: loss.min(1.0),
        })
    }
}
