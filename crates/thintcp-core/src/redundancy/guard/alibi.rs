//! A second look at a conviction. A download's queue or heavy random loss can pass for
//! congestion in a trial, but then stays for as long as the copies are away.
//!
//! A longer route stays too, and says nothing of the link's room. A wrong pardon floods that link
//! again. So against a *firm* conviction, a queue counts only if every message meets it, and only as
//! far as there is loss to hide. It counts least if the copies were blamed for far worse.
//! Even then it only earns a [`Probe`]. So does a [`Recurrence`] of the queue.

use alloc::boxed::Box;

use super::probe::{Probe, Start};
use super::recurrence::Recurrence;
use super::sample::Sample;
use super::symptoms::PLAUSIBLE_LOSS;
use super::verdict::Conviction;
use crate::Instant;

/// The trouble must outlast the copies by this many seconds. A link that the streams nearly
/// fill by themselves has spells of it too, so each pardon adds three times as many.
const WATCH: f32 = 10.0;
/// Senders that cannot merge their writes may keep the queue of their own backlog for that long.
const SWAMPED_WATCH: f32 = 20.0;
/// Even a firm conviction can be wrong, and must not cost a whole game its copies. So it is firm
/// only for this many seconds, which each pardon lengthens too.
const FIRM_FOR: f32 = 120.0;
/// A probe that finds the link full delays the next by this many seconds, which double this many times.
const PROBE_REST: f32 = 30.0;
const MOST_DOUBLINGS: u8 = 4;
/// A probe risks some delay, which is worth it only once so many messages have been lost.
const LOSSES_TO_HIDE: f32 = 2.0;
/// Copies that caused this much loss may have met a policer.
const POLICED_LOSS: f32 = 0.25;
/// A second without the trouble undoes this many with it.
const SETBACK: f32 = 4.0;
/// A queue of this many milliseconds may be a download's.
const FOREIGN_QUEUE: f32 = 40.0;
/// On a link that one stream can fill, a message takes up to this much longer than the least RTT,
/// even without a queue.
const NARROW_WIRE: f32 = 60.0;
/// Against a firm conviction, a queue counts in full from this much loss on, and always for this share.
const WORTHWHILE_LOSS: f32 = 0.02;
const SLOWEST_PACE: f32 = 0.15;
/// A download's queue does not explain this much loss.
const HEAVY_LOSS: f32 = 0.15;
/// Copies are not the cause if this share of the trouble outlasts them.
const OUTLASTING: f32 = 0.65;
/// Loss is averaged over about this many messages.
const MESSAGES: f32 = 100.0;

pub(super) enum Ruling {
    Pardon,
    Probe(Box<Probe>),
}

#[derive(Debug, Default)]
pub(super) struct Alibi {
    /// The worst loss and queue that copies were convicted of.
    blamed_loss: f32,
    blamed_queue: f32,
    loss: f32,
    queue: f32,
    /// The queue when the trouble began to last.
    first_queue: f32,
    seconds: f32,
    pardons: u8,
    was_swamped: bool,
    was_firm: bool,
    /// A stream has measured that the link is narrow.
    was_measured: bool,
    recurrence: Recurrence,
    losses: f32,
    /// The seconds for which copies have been held back, since any pardon.
    held: f32,
    /// The worst loss among messages that had copies.
    loss_with_copies: f32,
    /// The level that the next probe starts from, the seconds until it may, and how many have failed.
    level: u8,
    rest: f32,
    failed_probes: u8,
}

impl Alibi {
    pub(super) fn on_conviction(
        &mut self,
        conviction: &Conviction,
        had_copies: bool,
        is_firm: bool,
    ) {
        if had_copies {
            self.loss_with_copies = self.loss_with_copies.max(conviction.loss);
        }
        (self.blamed_loss, self.seconds) = (self.blamed_loss.max(conviction.loss), 0.0);
        self.blamed_queue = self.blamed_queue.max(conviction.peak);
        self.was_measured |= conviction.is_attested || conviction.narrowness.is_some();
        self.was_swamped |= conviction.is_swamped;
        self.was_firm |= is_firm || self.pardons > 0;
    }

    /// Whether so much `loss` without copies is about what they were blamed for.
    pub(super) fn explains(&self, loss: f32) -> bool {
        loss > OUTLASTING * self.blamed_loss
    }

    /// Takes a period in which copies were held back.
    pub(super) fn hear(&mut self, now: Instant, period: &Sample, seconds: f32) -> Option<Ruling> {
        (self.held, self.rest) = (self.held + seconds, self.rest - seconds);
        self.loss += (period.messages / MESSAGES).min(0.5) * (period.loss() - self.loss);
        let queue = match self.is_firm() {
            true => period.shortest_queue(),
            false => period.queue(),
        };
        self.queue = queue.unwrap_or(self.queue);
        if self.seconds == 0.0 {
            self.first_queue = self.queue;
        }
        self.seconds = (self.seconds + seconds * self.pace(period)).max(0.0);
        self.losses += period.lost;
        self.recurrence.hear(period, seconds, self.blamed_queue);
        if self.rest > 0.0 {
            None
        } else if self.may_have_been_chance() && self.recurrence.take() {
            self.probe(now, Start::WhenCalm)
        } else if !self.take_outlasting_trouble() {
            None
        } else if self.was_firm && !self.has_kept_its_loss() {
            self.probe(now, Start::AtOnce)
        } else {
            Some(Ruling::Pardon)
        }
    }

    /// Heavy loss is unlikely to have been a bad spell's. For a while, so are a link's measured rate
    /// and a queue that has swamped several streams.
    fn may_have_been_chance(&self) -> bool {
        let is_fresh_proof = (self.was_measured || self.was_swamped) && self.held < FIRM_FOR;
        self.loss_with_copies < HEAVY_LOSS && !is_fresh_proof
    }

    /// Whether the trouble has stayed for long enough. It then counts afresh.
    fn take_outlasting_trouble(&mut self) -> bool {
        let watch = if self.was_swamped {
            SWAMPED_WATCH
        } else {
            WATCH
        };
        if self.seconds < watch * self.backoff() {
            return false;
        }
        self.seconds = 0.0;
        // A backlog of the copies' own may still be draining.
        self.queue > self.first_queue - FOREIGN_QUEUE
    }

    fn probe(&self, now: Instant, start: Start) -> Option<Ruling> {
        let may_be_policed = self.loss_with_copies > POLICED_LOSS;
        (self.losses >= LOSSES_TO_HIDE)
            .then(|| Ruling::Probe(Box::new(Probe::new(now, self.level, may_be_policed, start))))
    }

    pub(super) fn on_pardon(&mut self) {
        (self.pardons, self.held) = (self.pardons.saturating_add(1), 0.0);
    }

    /// A probe has failed at this `level`. That may have been chance, so the next goes on from there.
    pub(super) fn on_full_link(&mut self, level: u8) {
        self.level = level.saturating_sub(1);
        self.rest = PROBE_REST * f32::from(1u8 << self.failed_probes);
        self.failed_probes = MOST_DOUBLINGS.min(self.failed_probes + 1);
    }

    fn has_kept_its_loss(&self) -> bool {
        self.blamed_loss > PLAUSIBLE_LOSS && self.explains(self.loss)
    }

    fn backoff(&self) -> f32 {
        1.0 + 3.0 * f32::from(self.pardons)
    }

    fn is_firm(&self) -> bool {
        self.was_firm && self.held < FIRM_FOR * self.backoff()
    }

    /// How fast the time of `period` counts towards a pardon.
    fn pace(&self, period: &Sample) -> f32 {
        let on_wire = if period.is_shared() { 0.0 } else { NARROW_WIRE };
        if self.has_kept_its_loss() {
            1.0
        } else if self.queue <= FOREIGN_QUEUE + on_wire {
            -SETBACK
        } else if !self.is_firm() {
            1.0
        } else if self.queue < OUTLASTING * self.blamed_queue || self.blamed_loss > HEAVY_LOSS {
            SLOWEST_PACE
        } else {
            (self.loss / WORTHWHILE_LOSS).clamp(SLOWEST_PACE, 1.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redundancy::guard::{Delay, Observation};

    /// Whether 30 s of a queue that comes and goes earn a probe, if the first `losses` messages are lost.
    fn is_probed(losses: u32) -> bool {
        let mut alibi = Alibi {
            blamed_queue: 200.0,
            ..Alibi::default()
        };
        (0..300).any(|nth| {
            let queue = if nth % 40 < 20 { 0.0 } else { 200.0 };
            let message = Observation {
                lost: nth < losses,
                delay: Some(Delay {
                    excess: queue,
                    queue,
                    swing: 0.0,
                }),
                ..Observation::stuck(Instant::ZERO, 0.0)
            };
            let mut period = Sample::default();
            period.add(&message, FOREIGN_QUEUE, 1);
            let ruling = alibi.hear(Instant::ZERO, &period, 0.1);
            matches!(ruling, Some(Ruling::Probe(_)))
        })
    }

    #[test]
    fn a_probe_is_risked_only_where_there_is_loss_to_hide() {
        assert_eq!([0, 1, 2].map(is_probed), [false, false, true]);
    }
}
