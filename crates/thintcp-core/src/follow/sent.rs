//! What a segment of the host's adds to a stream, and when it casts doubt on it.

use alloc::boxed::Box;
use core::ops::Range;

use super::Outgoing;
use super::copies::FIRST_REPEATS;
use super::stream::{Life, Recovery, Resend, Role, Stream};
use crate::Redundancy;
use crate::context::Context;
use crate::estimate::Progress;
use crate::redundancy::Write;
use crate::send::{Fate, Kind, Record, Transmission};
use crate::time::Span;
use crate::wire::captured::Captured;
use crate::wire::tcp::Flags;

/// The most records that one stream holds. It bounds the work for an ACK.
const MAX_RECORDS: usize = 256;
/// A segment from further back than any window reaches is another connection's.
const MAX_WINDOW: i64 = 64 << 20;
/// No TCP retransmits this soon, unless it has measured a short round trip.
const SHORTEST_RTO: Span = Span::from_millis(200);
/// A host's timestamp clock has ticked within this.
const TICK: Span = Span::from_millis(5);

impl Stream {
    pub(super) fn on_sent(&mut self, cx: &mut Context, seen: &Captured, how: &Outgoing) -> Life {
        let sent = self.held.flight.sent().cast_signed();
        let start = self.position(seen.segment.tcp.seq);
        let end = start + seen.len.cast_signed();
        let is_new = seen.len > 0 && end > sent;
        let fits = seen.template.may_follow(&self.template);
        if start < sent - MAX_WINDOW || (is_new && (!fits || self.sent_fin)) {
            return Life::Over;
        }
        if !seen.is_plain {
            self.role = Role::Foreign;
            self.forget();
        }
        if start < sent && seen.len > 0 {
            // Stacked interfaces show one packet twice, and a follower its own copies.
            if !is_new && how.route != self.route {
                return Life::GoesOn;
            }
            if self.on_resent(cx, seen, start) == Life::Over {
                return Life::Over;
            }
        }
        let unseen = start - sent - i64::from(self.sent_fin);
        if unseen > 0 {
            self.sizes.on_unseen(unseen.cast_unsigned());
            self.skip_to(start.cast_unsigned());
        }
        if is_new {
            self.route = how.route;
            self.on_new_data(cx, seen, how, end.cast_unsigned());
        }
        if end >= sent {
            self.sent_fin |= seen.segment.has(Flags::FIN);
            self.adopt_headers(cx, seen);
        }
        cx.count(|c| &mut c.packets_sent, 1);
        cx.count(|c| &mut c.wire_bytes_sent, seen.len + self.sizes.headers());
        cx.count_up_to(|c| &mut c.bytes_sent, self.held.flight.sent());
        Life::GoesOn
    }

    fn adopt_headers(&mut self, cx: &Context, seen: &Captured) {
        if seen.template.may_follow(&self.template) {
            self.template = seen.template;
            self.marks.on_host_echo(seen.template.echo);
            self.note_activity(cx.now);
        }
    }

    /// Takes the bytes of `seen` that are new, which reach to `end`.
    fn on_new_data(&mut self, cx: &mut Context, seen: &Captured, how: &Outgoing, end: u64) {
        let start = self.held.flight.sent();
        let bytes = end - start;
        let is_download = self.sizes.on_data(seen, how.segment_size);
        let mss = self.sizes.likely_mss();
        let segments = bytes.div_ceil(mss);
        cx.count(|c| &mut c.data_packets_sent, segments);
        if self.role == Role::Foreign {
            return self.skip_to(end);
        }
        let write = Write {
            bytes,
            mss,
            unsent: start..end,
            fills_buffer: is_download,
        };
        let view = || self.held.view(&self.rtt, &self.peer, &self.sizes);
        self.copier.on_write(cx, self.flow.remote_ip, &write, view);
        self.copier.on_host_write(cx.now, end);
        let held = &mut self.held;
        let has_room = held.flight.records().len() + segments as usize <= MAX_RECORDS
            && held.bytes.len() + bytes as usize <= held.bytes.reach(&cx.shared.memory);
        if self.copier.is_download(start) || !has_room || !seen.is_whole() {
            return self.skip_to(end);
        }

        let payload = &seen.segment.payload[(seen.len - bytes) as usize..];
        held.bytes.write(start, payload, &mut cx.shared.memory);
        let is_thin = self.copier.is_thin(cx, start, bytes < mss);
        held.flight.reserve(segments as usize);
        for segment in payload.chunks(mss as usize) {
            held.flight.push(Record {
                start: held.flight.sent(),
                len: segment.len() as u16,
                smallest_packet: segment.len() as u16,
                retransmissions: 0,
                copies: 0,
                fate: Fate::InFlight,
                kind: if is_thin { Kind::Thin } else { Kind::Bulk },
                first_sent: cx.now,
                last_sent: cx.now,
                progress: Progress::default(),
            });
        }
        self.charge(cx, bytes + segments * self.sizes.headers(), 0);
        (self.has_written, self.has_copied) = (true, false);
        self.acks_of_unseen = 0;
    }

    /// Takes the bytes of `seen`, from `start` on, that had been sent before.
    fn on_resent(&mut self, cx: &mut Context, seen: &Captured, start: i64) -> Life {
        let flight = &self.held.flight;
        let end = (start + seen.len.cast_signed()).min(flight.sent().cast_signed());
        let held =
            start.max(flight.acked().cast_signed()).cast_unsigned()..end.max(0).cast_unsigned();
        if held.is_empty() || !seen.is_whole() {
            // Only a download's bytes are unacknowledged and not held.
            if end > self.acked.cast_signed() {
                count_retransmission(cx, seen);
            }
            return Life::GoesOn;
        }
        let (front, back) = self.held.bytes.get(held.clone());
        let again = &seen.segment.payload[(held.start.cast_signed() - start) as usize..];
        if !(again.starts_with(front) && again[front.len()..].starts_with(back)) {
            return Life::Over;
        }

        let indices = flight.index_of(held.start)..flight.index_of(held.end - 1) + 1;
        let kind = match self.is_rival_copy(cx, seen, &flight.records()[indices.start]) {
            true => Resend::Copy,
            false => Resend::Retransmission,
        };
        self.book_resend(cx, indices, held.clone(), kind);
        let wire = seen.len + self.sizes.headers();
        if kind == Resend::Copy {
            self.rival.on_its_copy(cx.now, &mut cx.shared.random);
            self.charge(cx, wire, wire);
        } else {
            let recovery = self.recovery.get_or_insert_with(|| {
                Box::new(Recovery {
                    began: cx.now,
                    timestamp: None,
                    until: 0,
                })
            });
            recovery.timestamp = seen.template.timestamps.map(|stamps| stamps.value);
            recovery.until = recovery.until.max(held.end);
            count_retransmission(cx, seen);
            self.charge(cx, wire, 0);
        }
        self.adopt_headers(cx, seen);
        Life::GoesOn
    }

    /// Whether another follower sent `record` again. It keeps the newest timestamp, where the host
    /// would have read its clock anew.
    fn is_rival_copy(&self, cx: &Context, seen: &Captured, record: &Record) -> bool {
        let stamps = seen.template.timestamps.zip(self.template.timestamps);
        match stamps.map(|(new, old)| new.value.since(old.value) > 0) {
            Some(true) => false,
            Some(false) if cx.now.since(self.last_sent) > TICK => true,
            _ => record.start >= self.held.flight.forward_ack() && !self.may_have_timed_out(cx),
        }
    }

    /// Without a SACK, the host resends nothing until its oldest record has waited two round trips
    /// or an RTO. Its tail probe then holds the newest, however young ([RFC 8985 §7.2]).
    ///
    /// [RFC 8985 §7.2]: https://www.rfc-editor.org/rfc/rfc8985#section-7.2
    fn may_have_timed_out(&self, cx: &Context) -> bool {
        let soonest = (self.rtt.min()).map_or(SHORTEST_RTO, |rtt| {
            (rtt + rtt.min(SHORTEST_RTO)).max(FIRST_REPEATS)
        });
        (self.held.flight.head()).is_some_and(|head| cx.now.since(head.first_sent) >= soonest)
    }

    /// Notes that the records at `indices` left again, in a packet that spans `range`.
    pub(super) fn book_resend(
        &mut self,
        cx: &Context,
        indices: Range<usize>,
        range: Range<u64>,
        kind: Resend,
    ) {
        let is_copy = kind == Resend::Copy;
        let len = (range.end - range.start) as u16;
        self.held.flight.resend(indices, cx.now, len, |record| {
            if !is_copy && cx.config.redundancy == Redundancy::Adaptive {
                // Its earlier copies were lost too, so the retransmission gets its own.
                record.copies = 0;
            }
            !is_copy
        });
        self.held.log.push(Transmission {
            sent_at: cx.now,
            start: range.start,
            new_from: range.end,
            end: range.end,
        });
    }

    /// Books a packet of `wire` bytes in all, `redundant` of them spent on copies.
    pub(super) fn charge(&mut self, cx: &mut Context, wire: u64, redundant: u64) {
        self.copier.on_sent(cx, true, wire, redundant);
        if let Some(budget) = &mut self.fair_rate {
            budget.book(wire - redundant, redundant);
        }
        self.peer.on_data_sent(cx.now);
    }
}

fn count_retransmission(cx: &mut Context, seen: &Captured) {
    cx.count(|c| &mut c.retransmissions, 1);
    cx.count(|c| &mut c.data_packets_sent, 1);
    cx.count(|c| &mut c.bytes_retransmitted, seen.len);
}
