//! Pairs repeats with the ACKs that they draw.
//!
//! A receiver answers a duplicate segment at once ([RFC 9293 §3.10.7.4]). That answer is no
//! sign of loss, though it looks like one without SACK. And where a peer lacks timestamps or
//! DSACK, only missing answers show the losses that repeats have repaired.
//!
//! [RFC 9293 §3.10.7.4]: https://www.rfc-editor.org/rfc/rfc9293#section-3.10.7.4

use core::ops::Range;

use super::Repair;
use crate::Instant;
use crate::support::{LazyDeque, Prefetch, prefetch_queue};
use crate::time::Span;

/// Unanswered repeats remembered at most.
const MAX_PENDING: usize = 64;
/// An answer may seem this much faster than the minimum RTT, which a busy sender overstates.
const TOLERANCE: Span = Span::from_millis(2);
/// A follower's copy may leave after a write of the host's that is seen this much later.
const RACE: Span = Span::from_millis(5);
/// The counts of missing ACKs are halved when one reaches this.
const MEMORY: u8 = 128;
/// A firewall beside the peer may drop every needless repeat. So only this many missing answers
/// count after one that shows otherwise, and one after any other.
const CREDIT: u8 = 16;

/// The parts of an ACK that tell what drew it.
#[derive(Debug)]
pub(crate) struct Ack {
    pub(crate) position: u64,
    pub(crate) carries_data: bool,
    /// The bytes that it is the first to acknowledge.
    pub(crate) advance: u64,
    /// The bytes that a DSACK says came twice.
    pub(crate) duplicate: Option<Range<u64>>,
    /// The bytes of IP and TCP header on each of our packets.
    pub(crate) headers: u64,
    /// One packet can hold both new bytes and old ones. A follower's cannot.
    pub(crate) can_bundle: bool,
    /// It shows by itself which of the bytes that it covers were lost.
    pub(crate) shows_losses: bool,
    /// SACK holes show the loss of any but the last segment of a write.
    pub(crate) shows_holes: bool,
    pub(crate) peer_sends_dsack: bool,
    pub(crate) echoed_tick: Option<u64>,
    pub(crate) min_rtt: Span,
}

impl Ack {
    /// The bytes on the wire that drew it, if so many `fresh` ones were among them.
    pub(super) fn delivered(&self, fresh: u64) -> u64 {
        let again = (self.duplicate.as_ref()).map_or(0, |block| block.end - block.start);
        match fresh + again {
            0 if self.carries_data => 0,
            payload if fresh > 0 && again > 0 && !self.may_answer_bundle(fresh) => {
                payload + 2 * self.headers
            }
            payload => payload + self.headers,
        }
    }

    /// Otherwise the peer has held back the ACK of a write, as it does while it sends data of its
    /// own, and a copy has drawn one for both.
    fn may_answer_bundle(&self, fresh: u64) -> bool {
        let joins_up = self.duplicate_end() == Some(self.position - self.advance);
        self.can_bundle && (joins_up || self.advance != fresh)
    }

    pub(super) fn advances(&self) -> bool {
        self.advance > 0
    }

    /// Whether it is for two packets: one with new bytes, and one with a copy.
    pub(super) fn answers_write_and_copy(&self) -> bool {
        self.advances() && self.duplicate.is_some() && !self.may_answer_bundle(self.advance)
    }

    /// Whether it is the first to acknowledge the byte before `end`.
    fn is_first_for(&self, end: u64) -> bool {
        self.position - self.advance < end && end <= self.position
    }

    /// A firewall that drops old bytes passes only a copy that is needed, or above a hole.
    fn answers_needless_copy(&self) -> bool {
        !self.advances() && self.duplicate_end().is_none_or(|end| end <= self.position)
    }

    /// A firewall that drops old bytes passes none that an earlier ACK has covered.
    fn reports_acknowledged_bytes(&self) -> bool {
        (self.duplicate.as_ref()).is_some_and(|block| block.start < self.position - self.advance)
    }

    fn duplicate_end(&self) -> Option<u64> {
        self.duplicate.as_ref().map(|block| block.end)
    }
}

/// What came back for a trailer.
#[derive(Debug, Clone, Copy)]
pub(crate) enum TrailerFate {
    /// It was needless, and no firewall has dropped it for that.
    Answered,
    /// The ACK of the write before it did not come.
    AnsweredAlone,
    Unanswered,
}

#[derive(Debug, Clone, Copy)]
struct Repeat {
    sent_at: Instant,
    /// The highest position sent by then. An ACK beyond it has overtaken the answer.
    end: u64,
    /// How far short of that its own bytes end, as those of a lump's first segments do.
    short_by: u16,
    /// The bytes beyond `end` that may have left before it, so that their ACK overtakes nothing.
    leeway: u16,
    /// Which repeat of those bytes it is, from 1, or 0 if a missing answer says nothing.
    nth: u8,
    is_trailer: bool,
    /// Which repeat since the last write it is.
    since_write: u8,
}

impl Repeat {
    fn own_end(self) -> u64 {
        self.end - u64::from(self.short_by)
    }
}

/// Fractions of lost messages, in two bytes.
#[derive(Debug, Default)]
struct Losses(u16);

impl Losses {
    /// Halves, thirds and so on up to eighths add up to it exactly.
    const ONE: u16 = 840;

    fn add(&mut self, losses: f32) {
        let parts = libm::roundf(losses * f32::from(Self::ONE)) as u16;
        self.0 = self.0.saturating_add(parts);
    }

    fn take_one(&mut self) -> bool {
        let has_one = self.0 >= Self::ONE;
        self.0 -= Self::ONE * u16::from(has_one);
        has_one
    }
}

#[derive(Debug, Default)]
pub(super) struct RepeatAudit {
    /// The repeats that await their answers.
    pending: LazyDeque<Repeat>,
    /// Losses that missing answers stand for, and that nobody has collected yet.
    inferred: Losses,
    /// How many of those lost their first repeat too, in hundredths.
    failed_repeats: u8,
    /// Like `inferred`, for writes whose own ACK was missing too. That is mostly an outage, whose
    /// losses a bundle's DSACK shows. But with a peer that delays its ACKs, it may be a full link.
    doubtful: Losses,
    /// Answers that never came, and how many of them the way back is thought to have lost.
    unanswered: u8,
    lost_on_way_back: u8,
    /// How many more missing answers may count.
    credit: u8,
}

impl RepeatAudit {
    pub(super) fn on_repeat(&mut self, now: Instant, end: u64, own_end: u64, nth: u8) {
        self.push(now, end, own_end, nth, false);
    }

    fn push(&mut self, now: Instant, end: u64, own_end: u64, nth: u8, is_trailer: bool) {
        if self.pending.len() == MAX_PENDING {
            self.pending.pop_front();
        }
        let earlier = (self.pending.back()).filter(|last| last.end == end);
        let since_write = earlier
            .map_or(0, |last| last.since_write)
            .saturating_add(nth.min(1));
        self.pending.push_back(Repeat {
            sent_at: now,
            end,
            short_by: (end - own_end).try_into().unwrap_or(u16::MAX),
            leeway: 0,
            nth,
            is_trailer,
            since_write,
        });
    }

    /// A trailer draws an answer too. If none comes, that says nothing of the originals: the
    /// write before it would have shown their loss.
    pub(super) fn on_trailer(&mut self, now: Instant, end: u64) {
        self.push(now, end, end, 0, true);
    }

    /// Notes that the host has written up to `end`. It does not wait for a follower's copies to leave.
    pub(super) fn on_host_write(&mut self, now: Instant, end: u64) {
        if self.awaits_answers() {
            let is_recent = |repeat: &&mut Repeat| now.since(repeat.sent_at) < RACE;
            for repeat in self.pending.iter_mut().rev().take_while(is_recent) {
                repeat.leeway = (end - repeat.end).try_into().unwrap_or(u16::MAX);
            }
        }
    }

    /// Notes that an ACK has shown a loss, which cost so many answers. They must not count again.
    pub(super) fn on_known_loss(&mut self, mut answers: u8) {
        if self.awaits_answers() {
            self.pending.retain(|repeat| {
                let is_explained = repeat.nth > 0 && answers > 0;
                answers -= u8::from(is_explained);
                !is_explained
            });
        }
    }

    pub(super) fn forget(&mut self) {
        self.pending = LazyDeque::default();
    }

    pub(super) fn awaits_answers(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Returns whether a repeat explains this ACK, which the peer `may_have_held` back. What it shows
    /// of trailers goes to `report`.
    pub(super) fn on_ack(
        &mut self,
        now: Instant,
        ack: &Ack,
        may_have_held: bool,
        mut report: impl FnMut(TrailerFate),
    ) -> bool {
        let mut previous: Option<Repeat> = None;
        while let Some(&repeat) = self.pending.front()
            && repeat.end + u64::from(repeat.leeway) < ack.position
        {
            self.pending.pop_front();
            if repeat.is_trailer {
                report(TrailerFate::Unanswered);
            }
            if !ack.shows_losses && repeat.nth > 0 && self.credit > 0 {
                self.credit -= 1;
                self.on_unanswered(repeat, ack);
                if previous.is_some_and(|other| other.end == repeat.end && other.nth < repeat.nth) {
                    self.on_unanswered_again(repeat);
                }
                previous = Some(repeat);
            }
        }
        // A trailer holds older bytes than the newest, so its DSACK is unlike a repeat's.
        while let Some(&Repeat { end, .. }) = self.pending.front().filter(|it| it.is_trailer)
            && ack.peer_sends_dsack
        {
            let Some(duplicate_end) = ack.duplicate_end() else {
                return false;
            };
            self.pending.pop_front();
            if duplicate_end < end {
                if ack.advances() {
                    self.on_lost_ack(end);
                }
                if ack.advances() && !may_have_held {
                    report(TrailerFate::AnsweredAlone);
                } else if ack.answers_needless_copy() || ack.reports_acknowledged_bytes() {
                    report(TrailerFate::Answered);
                }
                self.on_answer(ack);
                return true;
            }
        }
        let Some(oldest) = self.pending.front() else {
            return false;
        };
        let own_end = ack.position.min(oldest.own_end());
        let came_twice = ack.duplicate_end().is_some_and(|end| end >= own_end);
        // Without timestamps, the least RTT may be just the handshake's, and far too long.
        let is_possible = came_twice || oldest.sent_at + ack.min_rtt <= now + TOLERANCE;
        // Behind a queue the original's ACK comes late enough to pass for an answer.
        let is_original = ack.advances()
            && !came_twice
            && (ack.echoed_tick).map_or(ack.peer_sends_dsack, |tick| tick < oldest.sent_at.tick());
        let is_answer = !ack.carries_data && is_possible && !is_original;
        if is_answer {
            if ack.advances() && came_twice {
                self.on_lost_ack(oldest.end);
            }
            self.pending.pop_front();
            self.on_answer(ack);
        }
        is_answer
    }

    fn on_answer(&mut self, ack: &Ack) {
        let was_needless = ack.answers_needless_copy();
        self.credit = self.credit.max(if was_needless { CREDIT } else { 1 });
        self.fade();
    }

    /// The write that reaches to `end` has arrived, but its ACK has not. The answers to its
    /// repeats are lost as often.
    fn on_lost_ack(&mut self, end: u64) {
        let its_own = self.pending.iter().take_while(|repeat| repeat.end == end);
        self.lost_on_way_back += its_own.filter(|repeat| repeat.nth > 0).count() as u8;
    }

    /// A message with r repeats misses an answer if one of its packets is lost, or one of the
    /// r answers. So a missing answer is only a fraction of a lost original.
    fn on_unanswered(&mut self, repeat: Repeat, ack: &Ack) {
        // This rounds the count. Waiting for a whole loss would hide many of a sparse stream's few.
        let rounding = if self.unanswered == 0 { 0.5 } else { 0.0 };
        self.unanswered += 1;
        // Answers are matched oldest first, so it is the last repeat that goes without.
        let repeats = f32::from(match ack.shows_holes {
            true => repeat.since_write,
            false => repeat.nth,
        });
        let packets = repeats + f32::from(ack.peer_sends_dsack);
        // A delayed ACK looks like a lost one, so the way back is blamed for no more than
        // its half. Without DSACK there is no telling, and it is blamed for just that.
        let least = packets / (packets + repeats);
        // That bound would turn the count's noise into loss, so the count gets its error added.
        let on_way_back = f32::from(self.lost_on_way_back);
        let on_way_back = on_way_back + libm::sqrtf(on_way_back + 1.0);
        let on_way_out = match ack.peer_sends_dsack {
            true => 1.0 - on_way_back / f32::from(self.unanswered),
            false => least,
        };
        let losses = rounding + on_way_out.max(least) / packets;
        match ack.can_bundle && ack.peer_sends_dsack && ack.is_first_for(repeat.own_end()) {
            // Two answers are missing then: the write's and the repeat's.
            true => self.doubtful.add(2.0 * losses),
            false => self.inferred.add(losses),
        }
        self.fade();
    }

    /// Two of a message's packets and answers were lost. Of all such pairs, only the original
    /// and its first repeat show that a loss lasts.
    fn on_unanswered_again(&mut self, repeat: Repeat) {
        let pairs = u32::from(repeat.nth) * (2 * u32::from(repeat.nth) + 1);
        let share = (100 + pairs / 2) / pairs;
        self.failed_repeats = self.failed_repeats.saturating_add(share as u8);
    }

    /// Notes that a record was not acknowledged until a packet after its repeat. The peer held
    /// its ACK back, and the original was lost, or the repeat, or the answer.
    pub(super) fn on_hidden_loss(&mut self) {
        self.inferred.add(1.0 / 3.0);
    }

    fn fade(&mut self) {
        if self.unanswered.max(self.lost_on_way_back) >= MEMORY {
            self.unanswered /= 2;
            self.lost_on_way_back /= 2;
        }
    }

    /// Takes one lost original, if the missing answers have added up to one.
    pub(super) fn take_inferred_loss(&mut self) -> Option<Repair> {
        self.inferred.take_one().then(|| {
            let first_failed = self.failed_repeats >= 100;
            self.failed_repeats -= 100 * u8::from(first_failed);
            Repair::inferred(first_failed)
        })
    }

    pub(super) fn take_doubtful_loss(&mut self) -> bool {
        self.doubtful.take_one()
    }

    pub(super) fn prefetch(&self, prefetch: Prefetch) {
        self.pending.prefetch(prefetch);
    }

    pub(super) fn prefetch_further(&self, prefetch: Prefetch) {
        prefetch_queue(prefetch, &self.pending);
    }

    pub(super) fn trim(&mut self) {
        self.pending.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ack(position: u64, advance: u64, duplicate: Range<u64>) -> Ack {
        Ack {
            position,
            carries_data: false,
            advance,
            duplicate: Some(duplicate),
            headers: 52,
            can_bundle: true,
            shows_losses: true,
            shows_holes: true,
            peer_sends_dsack: true,
            echoed_tick: None,
            min_rtt: Span::ZERO,
        }
    }

    #[test]
    fn one_ack_for_a_write_and_a_copy_counts_the_headers_of_both() {
        let (one_packet, two_packets) = (252, 304);
        assert_eq!(ack(400, 100, 200..300).delivered(100), one_packet);
        assert_eq!(ack(400, 100, 100..200).delivered(100), two_packets);
        assert_eq!(ack(400, 100, 300..400).delivered(100), two_packets);
        let for_trailer = Ack {
            can_bundle: false,
            ..ack(400, 100, 200..300)
        };
        assert_eq!(for_trailer.delivered(100), two_packets);
    }

    #[test]
    fn a_trailer_that_passes_above_a_hole_does_not_rule_out_a_firewall() {
        for (position, rules_out) in [(400, true), (100, false)] {
            let ack = ack(position, 0, 200..300);
            let (mut audit, mut is_answered) = (RepeatAudit::default(), false);
            audit.on_trailer(Instant::ZERO, 400);
            let note = |fate| is_answered = matches!(fate, TrailerFate::Answered);
            assert!(audit.on_ack(Instant::ZERO, &ack, false, note));
            assert_eq!(is_answered, rules_out);
        }
    }
}
