//! What goes into the next packet.
//!
//! In order of urgency: a tail probe, lost data, new data, and a timed repeat.

use core::ops::Range;

use super::{Sender, view};
use crate::context::Context;
use crate::redundancy::Path;
use crate::send::{Fate, Record, Transmission};
use crate::time::Span;
use crate::{Recovery, SendKind, Trace};

/// The window counts bytes, so tiny writes could fill it with thousands of packets.
/// Beyond this many, or two for each segment of the window, they wait and merge.
const MAX_SMALL_PACKETS: u64 = 256;

/// A range of the stream to put on the wire. An empty one is a window probe.
#[derive(Debug)]
pub(in crate::conn) struct Packet {
    pub(in crate::conn) range: Range<u64>,
    /// It carries new data, so routers may mark it instead of dropping it (RFC 3168 §6.1.5).
    pub(in crate::conn) is_fresh: bool,
    pub(in crate::conn) announces_reduction: bool,
}

impl Sender {
    /// Whether [`Self::next_packet`] is certain to find nothing to send, and no timer to set.
    #[inline(always)]
    pub(in crate::conn) fn is_quiet(&self, cx: &Context) -> bool {
        self.flight.sent() == self.queue.end()
            && !(self.recovery.is_repairing() || self.recovery.probe_is_due() || self.persist_due)
            && (self.flight.is_empty() || self.timer.deadline().is_some())
            && self.copier.is_quiet(cx.config)
    }

    /// Chooses the next packet and books it as sent. With segmentation offload it may
    /// hold up to `max_payload` bytes; one segment is always allowed.
    pub(in crate::conn) fn next_packet(
        &mut self,
        cx: &mut Context,
        max_payload: u64,
    ) -> Option<Packet> {
        let persist = core::mem::take(&mut self.persist_due);
        let packet = self
            .choose(cx, max_payload, persist)
            .or_else(|| self.repeat(cx));
        if packet.is_none() {
            self.pacer.on_pause();
        }
        if packet.is_some() || self.is_drained() {
            return packet;
        }
        self.timer.start(cx, &self.rtt);
        persist.then(|| self.probe_window(cx))
    }

    fn choose(&mut self, cx: &mut Context, max_payload: u64, persist: bool) -> Option<Packet> {
        if self.recovery.probe_is_due() {
            return self.probe_tail(cx);
        }
        if self.flight.sent() == self.queue.end() && !self.recovery.is_repairing() {
            return None;
        }
        if self.flight.is_empty() {
            self.governor.after_idle(
                cx.now.since(self.last_sent),
                self.rtt.rto(cx.config),
                cx.config.initial_window,
            );
        }
        let own_model = self.governor.has_own_model;
        let allowance =
            self.recovery
                .allowance(&self.flight, self.governor.window(), own_model, cx.config);

        match self.recovery.next_lost(&self.flight) {
            Some((index, urgent)) => {
                self.retransmit(cx, index, if urgent { u64::MAX } else { allowance })
            }
            None => self
                .send_new(cx, allowance, max_payload, persist)
                .or_else(|| {
                    let index = (allowance >= self.mss()
                        && self.flight.sent() >= self.queue.limit())
                    .then(|| self.recovery.last_resort(&self.flight))??;
                    self.retransmit(cx, index, allowance)
                }),
        }
    }

    /// New data if there is any, else the last segment again (RFC 8985 §7.3).
    fn probe_tail(&mut self, cx: &mut Context) -> Option<Packet> {
        cx.counters.tail_probes += 1;
        let fresh = self
            .queue
            .limit()
            .saturating_sub(self.flight.sent())
            .min(self.mss());
        let packet = match fresh {
            0 => self.resend_tail(cx),
            _ => Some(self.commit_new(cx, fresh, false)),
        };
        self.recovery.on_probe_sent(self.flight.sent(), fresh == 0);
        packet
    }

    fn resend_tail(&mut self, cx: &mut Context) -> Option<Packet> {
        let last = self.flight.records().len().checked_sub(1)?;
        self.fit_record(last)?;
        let indices = self.copier.fill(cx, view!(self), last);
        Some(self.commit_resend(cx, indices, Some(last), SendKind::Probe))
    }

    /// An old sequence number with no data draws an ACK, and with it the current window.
    fn probe_window(&mut self, cx: &mut Context) -> Packet {
        cx.shared.stats.window_probes += 1;
        self.stalled_since.get_or_insert(cx.now);
        Packet {
            range: 0..0,
            is_fresh: false,
            announces_reduction: false,
        }
    }

    /// Cuts a record to the current segment size and the peer's window, and returns its length.
    fn fit_record(&mut self, index: usize) -> Option<u64> {
        let start = self.flight.records()[index].start;
        let room = self
            .queue
            .limit()
            .checked_sub(start)
            .filter(|&room| room > 0)?;
        self.flight.split(index, room.min(self.mss()));
        Some(self.flight.records()[index].len.into())
    }

    fn retransmit(&mut self, cx: &mut Context, index: usize, allowance: u64) -> Option<Packet> {
        let len = self.fit_record(index).filter(|&len| len <= allowance)?;
        if !self.flight.records()[index].thin && allowance != u64::MAX {
            self.pace(cx, len)?;
        }
        // After two timeouts in a row, the filling itself may be what does not get through.
        let mss = match self.timer.expiries() {
            0 | 1 => self.mss(),
            _ => self
                .mss()
                .min((self.mtu.floor() - self.framing.headers).into()),
        };
        let indices = self.copier.fill(
            cx,
            &Path {
                mss,
                ..*view!(self)
            },
            index,
        );
        if index == 0
            && self.recovery.in_fast_recovery()
            && self.recovery.mode() != Recovery::NewReno
        {
            // The timer was set for the first transmission, and would expire before this one's ACK.
            self.timer.restart(cx, &self.rtt, Span::ZERO);
        }
        Some(self.commit_resend(cx, indices, Some(index), SendKind::Retransmission))
    }

    fn repeat(&mut self, cx: &mut Context) -> Option<Packet> {
        let indices = self.copier.repeat(cx, view!(self))?;
        let packet = self.commit_resend(cx, indices, None, SendKind::Repeat);
        self.copier.on_repeat(cx.now, packet.range.end);
        Some(packet)
    }

    /// How much of `len` the pacer lets through now.
    fn pace(&mut self, cx: &Context, len: u64) -> Option<u64> {
        let Some(rate) = self.pacing_rate(cx.config) else {
            return Some(len);
        };
        let burst = self.pacer.admit(cx.now, rate, self.mss())?;
        let len = len.min(burst - burst % self.mss());
        self.pacer.on_sent(cx.now, len, rate);
        Some(len)
    }

    fn send_new(
        &mut self,
        cx: &mut Context,
        allowance: u64,
        max_payload: u64,
        persist: bool,
    ) -> Option<Packet> {
        let (sent, mss) = (self.flight.sent(), self.mss());
        let unsent = self.queue.end() - sent;
        let offered = self.queue.limit().saturating_sub(sent);
        // Only the first segment of an offloaded packet would carry the announcement.
        let largest = if self.announce_reduction {
            mss
        } else {
            max_payload.max(mss)
        };
        let mut len = offered.min(allowance).min(largest);
        if len < unsent && len >= mss {
            len -= len % mss;
        } else if len == 0 || (len < mss && !self.may_send_short(cx, len, unsent, offered, persist))
        {
            return None;
        }

        let thin =
            len == unsent && len < mss && !self.backlogged && self.copier.writes_are_small(cx.now);
        let len = if thin { len } else { self.pace(cx, len)? };
        let packet = self.commit_new(cx, len, thin);
        self.recovery
            .arm_probe(cx, &self.flight, &self.rtt, self.timer.deadline());
        Some(packet)
    }

    /// Silly window avoidance and Nagle's algorithm (RFC 9293 §3.8.6.2.1, §3.7.4).
    fn may_send_short(
        &self,
        cx: &Context,
        len: u64,
        unsent: u64,
        offered: u64,
        persist: bool,
    ) -> bool {
        if len < unsent {
            return len == offered && (persist || len >= self.queue.largest_window() / 2);
        }
        let nagle = cx.config.nagle
            && self.short_segment_end > self.flight.acked()
            && !self.queue.is_finished();
        let packets = self.flight.records().len() as u64;
        !nagle
            && (packets < MAX_SMALL_PACKETS
                || packets < 2 * self.governor.window().segments() as u64)
    }

    /// Books `len` new positions, behind copies of earlier ones if the stream is `thin`.
    fn commit_new(&mut self, cx: &mut Context, len: u64, thin: bool) -> Packet {
        let (from, mss) = (self.flight.sent(), self.mss());
        let end = from + len;
        let count = self.flight.records().len();
        let copies = if thin {
            self.copier.bundle(cx, view!(self), len)
        } else {
            count..count
        };
        let start = self
            .flight
            .records()
            .get(copies.start)
            .map_or(from, |record| record.start);
        if !copies.is_empty() {
            cx.counters.bundles += 1;
            self.book_resend(cx, copies, None, start..end, from);
        }
        if count == 0 {
            self.timer.stop();
        }

        self.backlogged = end < self.queue.end();
        let pipe = self.flight.pipe() + len;
        if !self.backlogged && pipe < self.governor.window().bytes() {
            self.rate.on_app_limited(pipe);
        }
        let progress = self.rate.on_send(cx.now, count == 0);
        let mut packets = 0;
        while self.flight.sent() < end {
            let record_len = (end - self.flight.sent()).min(mss);
            self.flight.push(Record {
                start: self.flight.sent(),
                len: record_len as u16,
                smallest_packet: (record_len + from - start) as u16,
                retransmissions: 0,
                copies: 0,
                fate: Fate::InFlight,
                thin,
                first_sent: cx.now,
                last_sent: cx.now,
                progress,
            });
            packets += 1;
        }

        if len < mss {
            self.short_segment_end = end;
        }
        if thin {
            self.copier.on_message(cx);
        }
        self.recovery.on_new_data(len, packets);
        self.least.on_new_data(packets, self.flight.acked(), end);
        cx.counters.bytes_sent = end.min(self.queue.written());
        let kind = if start < from {
            SendKind::Bundle
        } else {
            SendKind::New
        };
        cx.trace(|| Trace::Sent {
            range: start..end,
            new_from: from,
            kind,
            attempt: 0,
        });
        self.on_sent(cx, start..end, packets, thin, from - start);
        Packet {
            range: start..end,
            is_fresh: true,
            announces_reduction: core::mem::take(&mut self.announce_reduction),
        }
    }

    /// Books a packet of old records. `target` is the one being retransmitted, if any.
    fn commit_resend(
        &mut self,
        cx: &mut Context,
        indices: Range<usize>,
        target: Option<usize>,
        kind: SendKind,
    ) -> Packet {
        let records = self.flight.records();
        let range = records[indices.start].start..records[indices.end - 1].end();
        let subject = records[target.unwrap_or(indices.start)];
        if target.is_some() {
            cx.counters.retransmissions += 1;
            self.least.on_retransmission(subject.start);
            self.recovery
                .on_retransmission(cx.now, &subject, kind == SendKind::Probe);
            if subject.retransmissions == 0 {
                self.copier
                    .on_loss(cx.now, &subject, (subject.copies > 0).then_some(true));
            }
        } else {
            cx.counters.repeats += 1;
        }
        let copied = self.book_resend(cx, indices, target, range.clone(), range.end);
        let attempt = target.map_or(0, |_| u32::from(subject.retransmissions) + 1);
        cx.trace(|| Trace::Sent {
            range: range.clone(),
            new_from: range.end,
            kind,
            attempt,
        });
        let overhead = if target.is_none() {
            self.framing.headers.into()
        } else {
            0
        };
        self.on_sent(cx, range.clone(), 1, subject.thin, copied + overhead);
        Packet {
            range,
            is_fresh: false,
            announces_reduction: false,
        }
    }

    /// Notes that old records left in a packet that spans `range`. Returns the bytes copied.
    fn book_resend(
        &mut self,
        cx: &mut Context,
        indices: Range<usize>,
        target: Option<usize>,
        range: Range<u64>,
        new_from: u64,
    ) -> u64 {
        let has_company = indices.len() > usize::from(target.is_some());
        let target = target.map(|index| self.flight.records()[index].start);
        let progress = self.rate.on_send(cx.now, false);
        let (mut copied, mut retransmitted) = (0, 0);
        self.flight.resend(
            indices,
            cx.now,
            (range.end - range.start) as u16,
            |record| {
                let is_retransmission = Some(record.start) == target || record.fate == Fate::Lost;
                if is_retransmission {
                    record.progress = progress;
                    retransmitted += u64::from(record.len);
                } else {
                    copied += u64::from(record.len);
                }
                is_retransmission
            },
        );
        cx.counters.bytes_retransmitted += retransmitted;
        cx.counters.redundant_bytes += copied;
        if has_company {
            self.recovery.on_copy(new_from);
        }
        self.log.push(Transmission {
            sent_at: cx.now,
            start: range.start,
            new_from,
            end: range.end,
        });
        copied
    }

    /// What every data packet sets in motion.
    fn on_sent(
        &mut self,
        cx: &mut Context,
        range: Range<u64>,
        packets: u32,
        thin: bool,
        redundant: u64,
    ) {
        cx.counters.data_packets_sent +=
            u64::from(range.start < self.queue.written()) * u64::from(packets);
        self.copier.on_sent(
            cx,
            thin,
            range.end - range.start + u64::from(self.framing.headers),
            redundant,
        );
        self.governor
            .on_sent(self.flight.sent(), self.flight.pipe());
        self.timer.start(cx, &self.rtt);
        self.last_sent = cx.now;
        self.stalled_since.get_or_insert(cx.now);
        self.unanswered_since.get_or_insert(cx.now);
    }
}
