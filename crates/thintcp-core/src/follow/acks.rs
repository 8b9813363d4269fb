//! What the peer's ACKs show of a followed stream.
//!
//! A copy carries its original's timestamp, so an echo does not say which of them arrived.
//! A loss shows as a hole below SACKed bytes, as a retransmission that was needed, or as a
//! repeat that drew no answer.

use core::ops::Range;

use super::copies::FIRST_REPEATS;
use super::stream::{Life, Stream};
use crate::Instant;
use crate::context::Context;
use crate::redundancy::{AuditedAck, Outcome, Repair, SPACING};
use crate::send::{Fate, Record, Transmission};
use crate::time::Span;
use crate::wire::Timestamp;
use crate::wire::captured::{Captured, EcnEcho};
use crate::wire::tcp::Flags;

/// Records that leave within this are parts of one message.
const ONE_MESSAGE: Span = Span::from_millis(1);
/// An ACK may take this much longer than the RTT and its variation suggest.
const TOLERANCE: Span = Span::from_millis(2);

/// An ACK, in stream positions.
struct Ack<'a> {
    position: u64,
    sacks: &'a [Range<u64>],
    duplicate: Option<Range<u64>>,
    echo: Option<Timestamp>,
}

/// Reads the peer's reports of ECN marks, in either of their forms.
#[derive(Debug, Default)]
pub(super) struct Marks {
    /// The bits are a counter, as only Accurate ECN sets the AE bit.
    are_counted: bool,
    last: Option<EcnEcho>,
}

impl Marks {
    pub(super) fn on_host_echo(&mut self, echo: EcnEcho) {
        self.are_counted |= echo.ae;
    }

    /// Returns whether the peer reports congestion.
    fn on_peer_echo(&mut self, echo: EcnEcho) -> bool {
        self.are_counted |= echo.ae;
        let has_changed = self.last.replace(echo).is_some_and(|last| last != echo);
        if self.are_counted {
            has_changed
        } else {
            echo.ece
        }
    }
}

impl Stream {
    pub(super) fn on_received(&mut self, cx: &mut Context, seen: &Captured) -> Life {
        let header = &seen.segment.tcp;
        if header.flags.has(Flags::RST) {
            // The host heeds no other (RFC 5961 §3.2).
            return match header.seq == self.template.ack {
                true => Life::Over,
                false => Life::GoesOn,
            };
        }
        // Someone who cannot see the connection is unlikely to guess a number in this range.
        let sent = self.held.flight.sent();
        let acceptable = self.acked..=sent + u64::from(self.sent_fin);
        let position_of = |seq| u64::try_from(self.position(seq)).ok();
        let Some(position) = position_of(header.ack)
            .filter(|position| header.flags.has(Flags::ACK) && acceptable.contains(position))
        else {
            let is_download = self.copier.is_download(sent.saturating_sub(1));
            self.acks_of_unseen = self.acks_of_unseen.saturating_add(is_download.into());
            return Life::GoesOn;
        };
        let mut blocks = Default::default();
        let (sacks, duplicate) = header.sack.read(position, sent, position_of, &mut blocks);
        let ack = Ack {
            position: position.min(sent),
            sacks,
            duplicate,
            echo: header.timestamps.map(|stamps| stamps.echo),
        };
        self.peer.sack |= !header.sack.as_slice().is_empty();
        self.on_ack(cx, &ack, seen.len > 0);
        if self.marks.on_peer_echo(seen.template.echo) {
            self.copier.on_congestion_mark(cx);
        }
        match position > sent {
            true => Life::Over,
            false => Life::GoesOn,
        }
    }

    fn on_ack(&mut self, cx: &mut Context, ack: &Ack, carries_data: bool) {
        let advance = ack.position.saturating_sub(self.acked);
        self.acked = ack.position;
        let advances = advance > 0;
        cx.count(|c| &mut c.packets_received, 1);
        cx.count_up_to(|c| &mut c.bytes_acked, ack.position);
        self.peer.sends_dsack |= ack.duplicate.is_some();
        let audited = AuditedAck {
            position: ack.position,
            carries_data,
            advance,
            duplicate: ack.duplicate.clone(),
            headers: self.sizes.headers(),
            can_bundle: false,
            shows_losses: self.was_deaf(cx.now, ack.position),
            shows_holes: self.peer.sack,
            peer_sends_dsack: self.peer.sends_dsack,
            echoed_tick: None,
            min_rtt: self.rtt.min().unwrap_or_default(),
        };
        let fresh = self.find_outcomes(cx, ack);
        (self.copier).on_ack(cx.now, &audited, |fate| self.dropped_trailers.note(fate));
        self.copier.on_delivered(cx, &audited, fresh);

        let held = &mut self.held;
        if ack.position > held.flight.acked() {
            held.flight.acknowledge(ack.position, |_| ());
            held.bytes.release(ack.position);
            held.log.release(ack.position);
        }
        for block in ack.sacks {
            held.flight.sack(block.clone(), |_| ());
        }
        (self.recovery).take_if(|recovery| recovery.until <= ack.position);
        (self.peer).on_ack(cx.now, advances, !held.flight.is_empty(), false);
    }

    /// Whether the oldest record has waited for longer than a lost packet or two would explain,
    /// with no sign of its loss. Then the way back was down, and answers are missing for that.
    fn was_deaf(&self, now: Instant, acked: u64) -> bool {
        let flight = &self.held.flight;
        let Some(head) = flight.unovertaken_head() else {
            return false;
        };
        // Jitter can hide the wait, but not that it and its repeats left the ACK to a later write.
        let was_skipped = self.peer.sack
            && head.copies >= 2
            && (flight.records().range(..flight.index_of(acked)).next_back())
                .is_some_and(|last| last.first_sent.since(head.first_sent) > FIRST_REPEATS);
        was_skipped || now.since(head.first_sent) > self.rtt.fine_rto() + FIRST_REPEATS
    }

    /// Looks at the records that an ACK covers, before the scoreboard changes. Returns the bytes that
    /// it is the first to report.
    fn find_outcomes(&mut self, cx: &mut Context, ack: &Ack) -> u64 {
        let highest = (ack.sacks.iter()).fold(ack.position, |high, block| high.max(block.end));
        let (mut was_held_up, mut fresh) = (false, 0);
        for index in 0..self.held.flight.index_of(highest) {
            let records = self.held.flight.records();
            let record = records[index];
            let ends_message = (records.get(index + 1))
                .is_none_or(|next| next.first_sent.since(record.first_sent) >= ONE_MESSAGE);
            let is_acked = record.end() <= ack.position;
            let is_sacked =
                |block: &Range<u64>| block.start <= record.start && record.end() <= block.end;
            if record.fate != Fate::Sacked && (is_acked || ack.sacks.iter().any(is_sacked)) {
                let filler = self.filler(cx.now, &record, ack);
                was_held_up |= filler.is_some();
                fresh += u64::from(record.len);
                // The first bytes that were seen may have been a resend, of bytes sent earlier.
                let is_timed = record.end() == highest
                    && record.start > 0
                    && !was_held_up
                    && record.retransmissions == 0;
                self.on_delivered(cx, &record, filler, is_timed);
            }
            if is_acked && ends_message {
                let goal = cx.config.lateness_goal.into();
                (self.meter).on_message(record.first_sent, goal, self.is_protected());
            }
        }
        fresh
    }

    /// The resend that delivered `record`, if its first transmission is known to be lost.
    fn filler(&self, now: Instant, record: &Record, ack: &Ack) -> Option<Transmission> {
        let flight = &self.held.flight;
        // Whatever left before a segment that has been SACKed would have arrived before it.
        let failed_before = if record.start < flight.forward_ack() {
            flight.records()[flight.index_of(flight.forward_ack() - 1)].first_sent
        } else if self.needed_retransmission(record, ack) {
            record.first_sent
        } else {
            return None;
        };
        let fastest = self.rtt.min().unwrap_or_default() / 2;
        let candidates = (self.held.log.resends_of(record, now))
            .filter(|resend| resend.sent_at >= failed_before)
            .take_while(|resend| now.since(resend.sent_at) >= fastest);
        let mut filler = None;
        for &resend in candidates {
            filler = Some(resend);
            if now.since(resend.sent_at) <= self.rtt.fine_rto() + TOLERANCE {
                break;
            }
        }
        filler
    }

    /// Whether the host retransmitted `record`, and nothing shows that it had arrived anyway.
    /// An echo of an earlier timestamp would ([RFC 3522 §3.2]).
    ///
    /// [RFC 3522 §3.2]: https://www.rfc-editor.org/rfc/rfc3522#section-3.2
    fn needed_retransmission(&self, record: &Record, ack: &Ack) -> bool {
        let stamps = ack.echo.zip(
            self.recovery
                .as_ref()
                .and_then(|recovery| recovery.timestamp),
        );
        record.retransmissions > 0
            && ack.duplicate.is_none()
            && stamps.is_none_or(|(echo, retransmitted)| echo.since(retransmitted) >= 0)
    }

    fn on_delivered(
        &mut self,
        cx: &mut Context,
        record: &Record,
        filler: Option<Transmission>,
        is_timed: bool,
    ) {
        // If a repeat drew the ACK, this is a little too long, which a minimum can bear.
        let rtt = is_timed.then(|| cx.now.since(record.first_sent));
        let loss = match filler {
            Some(filler) => Some(self.on_loss(cx, record, filler)),
            None => (self.copier.take_inferred_loss())
                .inspect(|_| cx.count(|c| &mut c.losses_repaired, 1)),
        };
        self.loss.on_sent(1);
        self.loss.on_lost(loss.is_some().into());
        if let Some(rtt) = rtt {
            self.rtt.sample(cx.now, rtt);
        }
        let delay = (rtt.zip(self.rtt.min())).map(|(rtt, least)| rtt.saturating_sub(least));
        let holds_acks = self.copier.expects_held_ack();
        let outcome = Outcome {
            loss,
            lost_copy: self.dropped_trailers.take(loss.is_some(), holds_acks),
            delay,
            can_merge: false,
        };
        self.copier.on_outcome(cx, record, outcome);
    }

    fn on_loss(&mut self, cx: &mut Context, record: &Record, filler: Transmission) -> Repair {
        let by_copy = record.retransmissions == 0
            || (self.recovery.as_ref()).is_some_and(|recovery| filler.sent_at < recovery.began);
        cx.count(|c| &mut c.losses_repaired, by_copy.into());

        // Some firewalls drop a segment that spans several of the host's.
        let is_bundle = |resend: &Transmission| resend.end - resend.start > record.len.into();
        let mut resends = self.held.log.resends_of(record, filler.sent_at);
        if by_copy && is_bundle(&filler) {
            self.copier.on_bundle_arrived();
        } else if resends.any(|resend| is_bundle(resend) && resend.sent_at < filler.sent_at) {
            self.copier.on_bundle_lost();
        }

        let could_have = match self.copier.would_copy(cx.config) && record.is_thin() {
            true => self.end_of_spell(record) + SPACING,
            false => filler.sent_at,
        };
        self.meter.on_loss(filler.sent_at, could_have);
        let repair = Repair::of(record, &self.held.log, Some(filler.sent_at));
        self.copier.on_known_loss(record, repair);
        repair
    }

    /// When the last record left of those that were lost in a row with `record`.
    fn end_of_spell(&self, record: &Record) -> Instant {
        let flight = &self.held.flight;
        (flight.sacked().at_or_after(record.start))
            .map_or(record, |next| {
                &flight.records()[flight.index_of(next.start - 1)]
            })
            .first_sent
    }
}
