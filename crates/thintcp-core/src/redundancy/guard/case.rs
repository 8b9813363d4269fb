//! How much speaks against the copies.
//!
//! Trouble also ends by itself, so one conviction proves little. On a path that has carried the
//! streams for a while it takes three in a row. Trouble that comes with a new load is more
//! likely the load's doing, and there two will do. A last one that is beyond doubt counts twice.
//! A link that a stream has overrun needs only one, and so do a policer and lingering loss. So does
//! a group with a *witness*: a member that has proven the case on its own.

use super::ramp::Ramp;
use super::verdict::Conviction;
use super::{Allowance, Narrowness};
use crate::Instant;
use crate::time::Span;

const PROVEN: u8 = 3;
/// A conviction counts towards the next for this long after the copies are all back.
const PROBATION: Span = Span::from_secs(15);
/// Trouble that came back with the copies, and took this long to go with them, was their backlog.
const BACKLOG: Span = Span::from_secs(1);
/// The streams that a path carries without trouble are averaged over this many seconds. A load
/// is new while that average is below this share of it, which is for its first eight.
const MEMORY: f32 = 5.0;
const FAMILIAR: f32 = 0.8;
/// Bad spells come in clusters, so the third try waits for this many calm seconds.
const BETWEEN_SPELLS: f32 = 5.0;
/// The fuller a link, the longer trouble outlasts the copies, and the more the next try may
/// cost. So that waits for this many times the square of those seconds, up to a limit. A link
/// that has shown no room for copies gets the limit.
const REST: f32 = 6.0;
const LONGEST_REST: f32 = 120.0;

/// How much reason there is to doubt the copies, before a trial begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspicion {
    Slight,
    /// Even a lone stream may lose them all, behind a queue.
    Fair,
    /// It may for loss alone, too. A policer's can outlast a cut to bundles.
    Strong,
}

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Case {
    carried_streams: f32,
    is_new_load: bool,
    /// Convictions that each came soon after the last.
    strikes: u8,
    /// The last of them was another guard's.
    is_inherited: bool,
    /// When copies were last held back.
    pub(super) limited_at: Instant,
}

impl Case {
    /// For a guard that goes on watching the same path.
    pub(super) fn successor(&self) -> Self {
        Self {
            carried_streams: self.carried_streams,
            ..Self::default()
        }
    }

    pub(super) fn inherit(&mut self, other: &Self) {
        self.carried_streams = self.carried_streams.max(other.carried_streams);
        (self.strikes, self.limited_at) = (other.strikes, other.limited_at);
        self.is_inherited = true;
    }

    /// Notes some `seconds` in which so many `streams` had all their copies and no trouble.
    pub(super) fn on_calm(&mut self, streams: usize, seconds: f32) {
        self.carried_streams += seconds / MEMORY * (streams as f32 - self.carried_streams);
    }

    /// The convictions so far were chance, unless they have proven the case.
    pub(super) fn refute(&mut self) {
        if !self.is_proven() {
            self.strikes = 0;
        }
    }

    /// Whether the path has yet to carry so many `streams` for a while.
    pub(super) fn is_unfamiliar(&self, streams: usize) -> bool {
        self.carried_streams < FAMILIAR * streams as f32
    }

    pub(super) fn on_first_alarm(&mut self, now: Instant, streams: usize) {
        self.forget_old_strikes(now);
        self.is_new_load = self.is_unfamiliar(streams);
    }

    /// A lone stream's load may have been new at an earlier alarm, and is so no more.
    pub(super) fn on_first_finding(&mut self) {
        self.is_new_load &= self.is_unfamiliar(1);
    }

    fn forget_old_strikes(&mut self, now: Instant) {
        if now.since(self.limited_at) > PROBATION {
            self.strikes = 0;
        }
    }

    pub(super) fn is_clean(&self) -> bool {
        self.strikes == 0
    }

    /// Whether one more conviction could prove the case.
    pub(super) fn is_suspect(&self) -> bool {
        self.is_new_load || self.strikes > 1
    }

    /// Whether trouble that comes back with the copies proves the case by itself.
    pub(super) fn is_on_last_try(&self) -> bool {
        self.is_new_load && !self.is_clean()
    }

    pub(super) fn suspicion(&self) -> Suspicion {
        match (self.is_on_last_try(), self.is_suspect()) {
            (true, _) => Suspicion::Strong,
            (false, true) => Suspicion::Fair,
            (false, false) => Suspicion::Slight,
        }
    }

    pub(super) fn is_proven(&self) -> bool {
        self.strikes >= PROVEN
    }

    /// Clears the copies, and returns how they are to come back.
    pub(super) fn acquit(&mut self) -> Ramp {
        self.strikes = 0;
        match self.is_new_load {
            true => Ramp::hasty(0.0, 0.0),
            false => Ramp::hasty(Allowance::BUNDLES.ratio, 0.0),
        }
    }

    /// Whether `conviction` needs no other after it. It is a `relapse` if it ended a ramp.
    pub(super) fn is_proof(&self, conviction: &Conviction, relapse: bool) -> bool {
        let is_certain = conviction.is_certain
            || (relapse && conviction.took > BACKLOG)
            || (conviction.drained_shared_queue && (relapse || !self.is_clean()));
        let is_overflow = matches!(conviction.narrowness, Some(Narrowness::Overflow { .. }));
        match self.is_new_load {
            // A verdict on a shared link does not confirm that one stream overflows its own.
            _ if is_overflow && self.is_inherited => false,
            _ if conviction.is_attested || conviction.has_lingered => true,
            true => is_certain || relapse || !self.is_clean(),
            false => is_certain && !self.is_clean(),
        }
    }

    /// Whether `conviction` is more than two bad spells could have brought on a path that was fine
    /// before. It may have ended a ramp, which has then `failed`.
    pub(super) fn is_firm(&self, conviction: &Conviction, failed: Option<Ramp>) -> bool {
        let is_measured = conviction.narrowness.is_some() || conviction.drained_backlog;
        let is_prompt = failed.is_some_and(Ramp::is_low);
        self.is_new_load || conviction.is_attested || is_measured || is_prompt
    }

    /// Notes a conviction, and returns how the copies are to come back.
    pub(super) fn convict(
        &mut self,
        now: Instant,
        conviction: &Conviction,
        is_proof: bool,
        failed: Option<Ramp>,
    ) -> Ramp {
        self.forget_old_strikes(now);
        self.strikes = (self.strikes.saturating_add(1)).max(if is_proof { PROVEN } else { 1 });
        (self.limited_at, self.is_inherited) = (now, false);
        let (safe, outlasted) = (conviction.safe, conviction.took.as_secs_f64() as f32);
        let rest = match conviction.narrowness {
            Some(link) if link.leaves_no_room() => LONGEST_REST,
            _ => (REST * outlasted * outlasted).min(LONGEST_REST),
        };
        match self.strikes.checked_sub(PROVEN) {
            Some(relapses) => Ramp::slow(safe, rest, relapses, failed),
            None if self.strikes == 1 => Ramp::hasty(safe.max(Allowance::BUNDLES.ratio), 0.0),
            None => Ramp::hasty(safe, BETWEEN_SPELLS),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_that_was_new_at_an_early_alarm_is_not_new_at_a_later_finding() {
        for (calm_seconds, is_new) in [(2, true), (10, false)] {
            let mut case = Case::default();
            case.on_first_alarm(Instant::ZERO, 1);
            (0..calm_seconds).for_each(|_| case.on_calm(1, 1.0));
            case.on_first_finding();
            assert_eq!(case.is_suspect(), is_new);
        }
    }
}
