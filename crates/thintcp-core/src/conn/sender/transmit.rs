//! What goes into the next packet.
//!
//! In order of urgency: a tail probe, lost data, new data, and a timed repeat.

use core::ops::Range;

use super::Sender;
use crate::context::Context;
use crate::redundancy::View;
use crate::send::{Fate, Kind, Record, Transmission};
use crate::time::Span;
use crate::{Recovery, Redundancy, SendKind, Trace};

/// A range of the stream to put on the wire. An empty one is a window probe.
#[derive(Debug)]
pub(in crate::conn) struct Packet {
    pub(in crate::conn) range: Range<u64>,
    /// It carries new data, so routers may mark it instead of dropping it ([RFC 3168 §6.1.5]).
    /// That includes a bundle: the receiver accepts it, and so echoes its mark.
    ///
    /// [RFC 3168 §6.1.5]: https://www.rfc-editor.org/rfc/rfc3168#section-6.1.5
    pub(in crate::conn) is_fresh: bool,
    pub(in crate::conn) announces_reduction: bool,
}

impl Sender {
    /// Whether [`Self::next_packet`] is certain to find nothing to send, and no timer to set.
    #[inline(always)]
    pub(in crate::conn) fn is_quiet(&self, cx: &Context) -> bool {
        self.outbox.unsent() == 0
            && !(self.recovery.is_repairing()
                || self.recovery.probe_is_due()
                || self.timer.window_probe_is_due())
            && (self.outbox.flight.is_empty() || self.timer.deadline().is_some())
            && self.copier.is_quiet(cx.config)
    }

    pub(in crate::conn) fn on_pause(&mut self) {
        self.control.pacer.on_pause();
    }

    /// Chooses the next packet and books it as sent. With segmentation offload it may
    /// hold up to `max_payload` bytes; one segment is always allowed.
    pub(in crate::conn) fn next_packet(
        &mut self,
        cx: &mut Context,
        max_payload: u64,
    ) -> Option<Packet> {
        let persist = self.timer.take_window_probe();
        if let Some(packet) = self.choose(cx, max_payload, persist) {
            return Some(packet);
        }
        let packet = self.repeat(cx);
        if packet.is_some() || self.outbox.is_drained() {
            return packet;
        }
        self.timer.start(cx, &self.path.rtt);
        persist.then(|| self.probe_window(cx))
    }

    fn choose(&mut self, cx: &mut Context, max_payload: u64, persist: bool) -> Option<Packet> {
        if self.recovery.probe_is_due() {
            return self.probe_tail(cx);
        }
        if self.outbox.unsent() == 0 && !self.recovery.is_repairing() {
            return None;
        }
        if self.outbox.flight.is_empty() {
            self.control.governor.after_idle(
                cx.now.since(self.control.last_sent),
                self.path.rtt.rto(cx.config),
                cx.config.initial_window,
            );
        }
        let allowance = self.allowance(cx);
        match self.recovery.next_lost(&self.outbox.flight) {
            Some((index, urgent)) => {
                self.retransmit(cx, index, if urgent { u64::MAX } else { allowance })
            }
            None => self
                .send_new(cx, allowance, max_payload, persist)
                .or_else(|| {
                    let index = (allowance >= self.path.mss() && self.outbox.offered() == 0)
                        .then(|| self.recovery.last_resort(&self.outbox.flight))??;
                    self.retransmit(cx, index, allowance)
                }),
        }
    }

    /// The bytes that congestion control lets into the network now.
    fn allowance(&mut self, cx: &Context) -> u64 {
        let Self {
            outbox,
            path,
            control,
            ..
        } = self;
        let own_model = control.governor.has_own_model;
        let usual =
            (self.recovery).allowance(&outbox.flight, control.window(), own_model, cx.config);
        if cx.config.imitates_linux {
            return self.limit_to_packets(usual);
        }
        if cx.config.redundancy != Redundancy::Adaptive {
            return usual;
        }
        let initial = u64::from(cx.config.initial_window) * path.mss();
        let floor = initial.saturating_sub(outbox.flight.pipe());
        let is_limit = usual < floor.min(outbox.unsent() + outbox.flight.lost().bytes());
        // After a timeout, one packet first finds out whether the path is there at all.
        let may_exceed = is_limit
            && self.timer.expiries() == 0
            && self
                .copier
                .may_exceed_window(cx, &outbox.view(path, &self.peer));
        if may_exceed { floor } else { usual }
    }

    /// New data if there is any, else the last segment again ([RFC 8985 §7.3]).
    ///
    /// [RFC 8985 §7.3]: https://www.rfc-editor.org/rfc/rfc8985#section-7.3
    #[cold]
    fn probe_tail(&mut self, cx: &mut Context) -> Option<Packet> {
        cx.count(|c| &mut c.tail_probes, 1);
        let fresh = self.outbox.offered().min(self.path.mss());
        let packet = match fresh {
            0 => self.resend_tail(cx),
            _ => {
                let thin = self.copier.protects(cx.config, self.outbox.flight.sent());
                Some(self.commit_new(cx, fresh, thin))
            }
        };
        self.recovery
            .on_probe_sent(self.outbox.flight.sent(), fresh == 0);
        packet
    }

    fn resend_tail(&mut self, cx: &mut Context) -> Option<Packet> {
        let last = self.outbox.flight.records().len().checked_sub(1)?;
        self.outbox.fit_record(last, self.path.mss())?;
        let indices = self
            .copier
            .fill(cx, &self.outbox.view(&self.path, &self.peer), last);
        Some(self.commit_resend(cx, indices, Some(last), SendKind::Probe))
    }

    /// An old sequence number with no data draws an ACK, and with it the current window.
    fn probe_window(&mut self, cx: &mut Context) -> Packet {
        cx.shared.stats.window_probes += 1;
        self.peer.on_window_probe(cx.now);
        Packet {
            range: 0..0,
            is_fresh: false,
            announces_reduction: false,
        }
    }

    #[inline(never)]
    fn retransmit(&mut self, cx: &mut Context, index: usize, allowance: u64) -> Option<Packet> {
        let len = self
            .outbox
            .fit_record(index, self.path.mss())
            .filter(|&len| len <= allowance)?;
        if !self.outbox.flight.records()[index].is_thin() && allowance != u64::MAX {
            self.control.pace(cx, &self.path, len)?;
        }
        // After two timeouts in a row, the filling itself may be what does not get through.
        let mss = match self.timer.expiries() {
            0 | 1 => self.path.mss(),
            _ => self.path.safe_mss(),
        };
        let indices = self.copier.fill(
            cx,
            &View {
                mss,
                ..self.outbox.view(&self.path, &self.peer)
            },
            index,
        );
        if index == 0
            && self.recovery.in_fast_recovery()
            && self.recovery.mode() != Recovery::NewReno
        {
            // The timer was set for the first transmission, and would expire before this one's ACK.
            self.timer.restart(cx, &self.path.rtt, Span::ZERO);
        }
        Some(self.commit_resend(cx, indices, Some(index), SendKind::Retransmission))
    }

    fn repeat(&mut self, cx: &mut Context) -> Option<Packet> {
        let indices = self
            .copier
            .repeat(cx, &self.outbox.view(&self.path, &self.peer))?;
        Some(self.commit_resend(cx, indices, None, SendKind::Repeat))
    }

    fn send_new(
        &mut self,
        cx: &mut Context,
        allowance: u64,
        max_payload: u64,
        persist: bool,
    ) -> Option<Packet> {
        let (unsent, mss) = (self.outbox.unsent(), self.path.mss());
        // Only the first segment of an offloaded packet would carry the CWR flag.
        let largest = if self.control.announce_reduction {
            mss
        } else {
            max_payload.max(mss)
        };
        let mut len = self.outbox.offered().min(allowance).min(largest);
        if len < unsent && len >= mss {
            len -= len % mss;
        } else if len == 0 || (len < mss && !self.may_send_short(cx, len, persist)) {
            return None;
        }

        let alone = len == unsent && len < mss && !self.outbox.backlogged;
        let thin = self.copier.is_thin(cx, self.outbox.flight.sent(), alone);
        let len = if thin {
            len
        } else {
            self.control.pace(cx, &self.path, len)?
        };
        let packet = self.commit_new(cx, len, thin);
        self.recovery.arm_probe(
            cx,
            &self.outbox.flight,
            &self.path.rtt,
            self.timer.deadline(),
        );
        Some(packet)
    }

    fn may_send_short(&mut self, cx: &mut Context, len: u64, persist: bool) -> bool {
        let nagle = cx.config.nagle
            || (self.copier.merges_writes()
                && self
                    .copier
                    .still_merges(cx, &self.outbox.view(&self.path, &self.peer)));
        self.outbox
            .may_send_short(len, &self.control, nagle, persist)
    }

    /// Books `len` new positions, behind copies of earlier ones if the stream is `thin`.
    #[inline(always)]
    fn commit_new(&mut self, cx: &mut Context, len: u64, thin: bool) -> Packet {
        let (from, mss) = (self.outbox.flight.sent(), self.path.mss());
        let end = from + len;
        let count = self.outbox.flight.records().len();
        let copies = if thin && cx.config.redundancy != Redundancy::Off {
            self.copier
                .bundle(cx, &self.outbox.view(&self.path, &self.peer), len)
        } else {
            count..count
        };
        let start = self
            .outbox
            .flight
            .records()
            .get(copies.start)
            .map_or(from, |record| record.start);
        if !copies.is_empty() {
            cx.count(|c| &mut c.bundles, 1);
            self.book_resend(cx, copies, None, start..end, from);
        }
        if count == 0 {
            self.timer.stop();
        }

        self.outbox.backlogged = end < self.outbox.queue.end();
        let pipe = self.outbox.flight.pipe() + len;
        if !self.outbox.backlogged && pipe < self.control.window().bytes() {
            self.path.rate.on_app_limited(pipe);
        }
        let progress = self.path.rate.on_send(cx.now, count == 0);
        let kind = match (thin, start < from) {
            (false, _) => Kind::Bulk,
            (true, false) => Kind::Thin,
            (true, true) => Kind::Bundled,
        };
        let mut packets = 0;
        while self.outbox.flight.sent() < end {
            let record_len = (end - self.outbox.flight.sent()).min(mss);
            self.outbox.flight.push(Record {
                start: self.outbox.flight.sent(),
                len: record_len as u16,
                smallest_packet: (record_len + from - start) as u16,
                retransmissions: 0,
                copies: 0,
                fate: Fate::InFlight,
                kind,
                first_sent: cx.now,
                last_sent: cx.now,
                progress,
            });
            packets += 1;
        }

        if len < mss {
            self.outbox.short_segment_end = end;
        }
        self.recovery.on_new_data(len, packets);
        self.path
            .least
            .on_new_data(packets, self.outbox.flight.acked(), end);
        cx.count_up_to(|c| &mut c.bytes_sent, end.min(self.outbox.queue.written()));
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
            announces_reduction: core::mem::take(&mut self.control.announce_reduction),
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
        let records = self.outbox.flight.records();
        let range = records[indices.start].start..records[indices.end - 1].end();
        let subject = records[target.unwrap_or(indices.start)];
        if target.is_some() {
            cx.count(|c| &mut c.retransmissions, 1);
            self.path.least.on_retransmission(subject.start);
            self.recovery
                .on_retransmission(cx.now, &subject, kind == SendKind::Probe);
            if subject.kind == Kind::Bundled && subject.retransmissions == 0 {
                self.copier.on_bundle_lost();
            }
        } else {
            cx.count(|c| &mut c.repeats, 1);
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
            self.path.headers().into()
        } else {
            0
        };
        self.on_sent(cx, range.clone(), 1, subject.is_thin(), copied + overhead);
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
        let target = target.map(|index| self.outbox.flight.records()[index].start);
        let progress = self.path.rate.on_send(cx.now, false);
        let (mut copied, mut retransmitted) = (0, 0);
        self.outbox.flight.resend(
            indices,
            cx.now,
            (range.end - range.start) as u16,
            |record| {
                let is_retransmission = Some(record.start) == target || record.fate == Fate::Lost;
                if is_retransmission {
                    record.progress = progress;
                    if cx.config.redundancy == Redundancy::Adaptive {
                        // Its earlier copies were lost too, so the retransmission gets its own.
                        record.copies = 0;
                    }
                    retransmitted += u64::from(record.len);
                } else {
                    copied += u64::from(record.len);
                }
                is_retransmission
            },
        );
        cx.count(|c| &mut c.bytes_retransmitted, retransmitted);
        cx.count(|c| &mut c.redundant_bytes, copied);
        if has_company {
            self.recovery.on_copy(new_from);
        }
        self.outbox.log.push(Transmission {
            sent_at: cx.now,
            start: range.start,
            new_from,
            end: range.end,
        });
        copied
    }

    /// What every data packet sets in motion.
    #[inline(always)]
    fn on_sent(
        &mut self,
        cx: &mut Context,
        range: Range<u64>,
        packets: u32,
        thin: bool,
        redundant: u64,
    ) {
        cx.count(
            |c| &mut c.data_packets_sent,
            u64::from(range.start < self.outbox.queue.written()) * u64::from(packets),
        );
        self.copier.on_sent(
            cx,
            thin,
            range.end - range.start + u64::from(self.path.headers()),
            redundant,
        );
        let in_use = self.window_in_use(cx.config);
        (self.control.governor).on_sent(self.outbox.flight.sent(), in_use);
        self.timer.start(cx, &self.path.rtt);
        self.control.last_sent = cx.now;
        self.peer.on_data_sent(cx.now);
    }
}
