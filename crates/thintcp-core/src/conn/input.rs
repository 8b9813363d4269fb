//! A segment arrives ([RFC 9293 §3.10.7]), with the defences of [RFC 5961].
//!
//! [RFC 9293 §3.10.7]: https://www.rfc-editor.org/rfc/rfc9293#section-3.10.7
//! [RFC 5961]: https://www.rfc-editor.org/rfc/rfc5961

use core::ops::Range;

use super::sender::Feedback;
use super::{Connection, Failure, Release};
use crate::context::Context;
use crate::recv::Arrival;
use crate::wire::icmp::Problem;
use crate::wire::ip::Ecn;
use crate::wire::tcp::{self, Flags, Segment};
use crate::wire::{SeqNum, Survival};
use crate::{DropReason, Instant, State};

impl Connection {
    /// [`DropReason::NoConnection`] asks the endpoint to answer with a reset.
    pub(crate) fn handle_segment(
        &mut self,
        cx: &mut Context,
        segment: &Segment,
    ) -> Result<(), DropReason> {
        cx.count(|c| &mut c.packets_received, 1);
        match self.state {
            State::Closed => return Err(DropReason::NoConnection),
            State::SynSent => return self.handle_in_syn_sent(cx, segment),
            _ => {}
        }
        let start = segment
            .tcp
            .seq
            .position(self.session.recv_origin, self.stream.next());
        if segment.has(Flags::RST) {
            return self.handle_reset(cx, start);
        }
        if segment.has(Flags::SYN) {
            let repeated =
                self.state == State::SynReceived && self.handle_repeated_syn(cx, segment);
            return if repeated {
                Ok(())
            } else {
                self.challenge(cx, DropReason::Challenged)
            };
        }
        if !segment.has(Flags::ACK) {
            return Err(DropReason::Malformed);
        }
        let span = self.check_sequence(cx, segment, start)?;
        if self.state == State::SynReceived {
            if segment.tcp.ack != self.session.send_origin {
                return Err(DropReason::NoConnection);
            }
            self.establish(cx, segment, self.session.peer_window(segment.tcp.window));
        }
        let ack = self.check_ack(cx, segment)?;
        // Old bytes are answered, since the sender counts on the DSACK. But so wide a range
        // is easy to guess, so nothing else in the segment is believed (RFC 9293 §3.10.7.4).
        if span.end < self.acks.acknowledged() {
            return self.handle_data(cx, segment, span.start);
        }

        self.on_received(cx.now);
        // Echo the stamp of the earliest unacknowledged segment (RFC 7323 §4.3), but never
        // one that is older than the stamp we hold.
        let is_current = self
            .session
            .timestamp_lead(cx.now, &segment.tcp)
            .is_none_or(|lead| lead >= 0);
        if is_current && span.start <= self.acks.acknowledged() {
            self.session.remember_timestamp(cx.now, &segment.tcp);
        }
        self.handle_ack(cx, segment, ack, span.end);
        self.read_marks(segment);
        if span.is_empty() {
            Ok(())
        } else {
            self.handle_data(cx, segment, span.start)
        }
    }

    /// Only the exact next sequence number resets a connection ([RFC 5961 §3.2]).
    ///
    /// [RFC 5961 §3.2]: https://www.rfc-editor.org/rfc/rfc5961#section-3.2
    fn handle_reset(&mut self, cx: &mut Context, position: i64) -> Result<(), DropReason> {
        let Ok(position) = u64::try_from(position) else {
            return Err(DropReason::OutOfWindow);
        };
        // A peer that aborts after its FIN may not count the FIN, and one that answers our
        // last ACK uses the number in it.
        if [
            self.stream.next(),
            self.stream.ready(),
            self.acks.acknowledged(),
        ]
        .contains(&position)
        {
            // TIME-WAIT outlives a reset (RFC 1337).
            self.fail(
                if self.is_handshaking() {
                    Failure::Refused
                } else {
                    Failure::Reset
                },
                false,
            );
            Ok(())
        } else if (self.stream.next()..self.window.edge()).contains(&position) {
            self.challenge(cx, DropReason::Challenged)
        } else {
            Err(DropReason::OutOfWindow)
        }
    }

    /// Drops a segment, and answers with an ACK unless that happened too often lately.
    fn challenge<T>(&mut self, cx: &mut Context, reason: DropReason) -> Result<T, DropReason> {
        if self.timers.may_challenge(cx.now) {
            cx.shared.stats.challenge_acks += 1;
            match self.state {
                State::SynReceived => self.resend_syn(),
                _ => self.acks.send_now(),
            }
        }
        Err(reason)
    }

    /// The positions of a segment that is worth an answer. That includes recent duplicates:
    /// a bundle begins with one, a repeat is one, and each must be answered.
    fn check_sequence(
        &mut self,
        cx: &mut Context,
        segment: &Segment,
        start: i64,
    ) -> Result<Range<u64>, DropReason> {
        let (next, len) = (self.stream.next(), segment.len());
        let oldest = if len == 0 {
            self.acks.acknowledged()
        } else {
            next.saturating_sub(self.session.largest_window())
        };
        let Some(start) = u64::try_from(start)
            .ok()
            .filter(|start| (oldest..=self.window.edge().max(next)).contains(start))
        else {
            // A keepalive or a window probe is one byte short of the window. A forger would
            // hardly hit that byte, so the answer needs no rate limit, which could end a live
            // connection.
            if start + 1 == next.cast_signed() && !self.is_handshaking() {
                self.acks.send_now();
                return Err(DropReason::OutOfWindow);
            }
            return self.challenge(cx, DropReason::OutOfWindow);
        };
        // PAWS (RFC 7323 §5.3) guards against old data that would pass for new.
        let stale = self
            .session
            .timestamp_lead(cx.now, &segment.tcp)
            .is_some_and(|lead| lead < 0);
        match (stale, len) {
            (true, 0) => Err(DropReason::StaleTimestamp),
            (true, _) if start + len > next => self.challenge(cx, DropReason::StaleTimestamp),
            _ => Ok(start..start + len),
        }
    }

    /// The position acknowledged, if it is plausible ([RFC 5961 §5.2]).
    ///
    /// [RFC 5961 §5.2]: https://www.rfc-editor.org/rfc/rfc5961#section-5.2
    #[inline(always)]
    fn check_ack(&mut self, cx: &mut Context, segment: &Segment) -> Result<u64, DropReason> {
        let flight = &self.sender.outbox.flight;
        let plausible = flight
            .acked()
            .saturating_sub(self.sender.outbox.queue.largest_window())
            ..=flight.sent();
        match self
            .sent_position(segment.tcp.ack)
            .filter(|ack| plausible.contains(ack))
        {
            Some(ack) => Ok(ack),
            None => self.challenge(cx, DropReason::BadAck),
        }
    }

    fn sent_position(&self, seq: SeqNum) -> Option<u64> {
        seq.position(self.session.send_origin, self.sender.outbox.flight.acked())
            .try_into()
            .ok()
    }

    fn handle_ack(&mut self, cx: &mut Context, segment: &Segment, ack: u64, peer_position: u64) {
        let mut blocks = [const { 0..0 }; 4];
        let (sacks, duplicate) = self.read_sack(&segment.tcp, ack, &mut blocks);
        if self.session.sack {
            let believed = sacks.len() + usize::from(duplicate.is_some());
            cx.shared.stats.bad_sack_blocks +=
                (segment.tcp.sack.as_slice().len() - believed) as u64;
        }
        let feedback = Feedback {
            ack,
            window: self.session.peer_window(segment.tcp.window),
            peer_position,
            carries_data: segment.len() > 0,
            sacks,
            duplicate,
            echoed_tick: self.session.echoed_tick(cx.now, &segment.tcp),
            congestion_echo: self.session.ecn && segment.has(Flags::ECE),
            error_rate: self
                .session
                .survival
                .and(segment.tcp.ceten_echo)
                .map(Survival::error_rate),
        };
        let advanced = ack > self.sender.outbox.flight.acked();
        self.sender.on_ack(cx, &feedback);
        // Sending makes room too, and goes on while a hole holds the cumulative ACK back.
        self.offer_room(cx);
        if !advanced {
            return;
        }
        self.soft_failure = None;
        self.timers.on_progress(cx);
        if self.sender.outbox.queue.is_finished() && self.sender.outbox.is_drained() {
            self.news.finished = true;
            match self.state {
                State::FinWait1 => self.state = State::FinWait2,
                State::Closing => self.enter_time_wait(cx.now),
                _ => self.state = State::Closed,
            }
        }
    }

    /// The SACK blocks that make sense, and the DSACK block ([RFC 2883 §5]).
    ///
    /// [RFC 2883 §5]: https://www.rfc-editor.org/rfc/rfc2883#section-5
    fn read_sack<'a>(
        &self,
        header: &tcp::Header,
        ack: u64,
        blocks: &'a mut [Range<u64>; 4],
    ) -> (&'a [Range<u64>], Option<Range<u64>>) {
        let position = |seq| self.sent_position(seq).filter(|_| self.session.sack);
        (header.sack).read(ack, self.sender.outbox.flight.sent(), position, blocks)
    }

    /// Notes what routers wrote into the packet, to echo it.
    #[inline(always)]
    fn read_marks(&mut self, segment: &Segment) {
        self.echo_congestion &= !segment.has(Flags::CWR);
        if self.session.ecn && segment.ip.ecn == Ecn::Congested && !self.echo_congestion {
            self.echo_congestion = true;
            self.acks.send_now();
        }
        if let Some((echo, survival)) = self.session.survival.as_mut().zip(segment.ip.survival) {
            *echo = survival;
        }
    }

    /// On a full link, the ACKs of a player's input can take the room that a backlog needs to drain.
    /// So there they wait for a write, unless they report a first hole or a duplicate. That departs from
    /// [RFC 5681 §4.2], whose duplicate ACKs a peer with SACK does not need.
    ///
    /// [RFC 5681 §4.2]: https://www.rfc-editor.org/rfc/rfc5681#section-4.2
    #[inline(always)]
    fn schedule_ack(&mut self, cx: &Context, arrival: Arrival, len: u32, had_holes: bool) {
        let (next, sack) = (self.stream.next(), self.session.sack);
        let is_urgent = match arrival {
            Arrival::InOrder => false,
            Arrival::FilledHole | Arrival::OutOfOrder => {
                !(sack && had_holes) || self.stream.has_duplicate()
            }
            Arrival::Duplicate | Arrival::Refused => true,
        };
        let should_wait = !is_urgent && self.sender.is_link_full();
        if !(should_wait && self.acks.defer(cx.now, len, next, cx.config)) {
            let mss = self.sender.path.mss() as u32;
            (self.acks).on_data(cx.now, arrival, len, next, (mss, sack), cx.config);
        }
    }

    fn handle_data(
        &mut self,
        cx: &mut Context,
        segment: &Segment,
        start: u64,
    ) -> Result<(), DropReason> {
        if self.state == State::Closed {
            return Ok(());
        }
        let room = self.window.edge().saturating_sub(start);
        let data = &segment.payload[..segment.payload.len().min(room as usize)];
        let whole = data.len() == segment.payload.len();
        let (ready, next) = (self.stream.ready(), self.stream.next());
        if !whole {
            self.acks.send_now();
            if data.is_empty() {
                return Err(DropReason::OutOfWindow);
            }
        }

        let had_holes = self.stream.has_holes();
        let arrival = self.stream.insert(
            start,
            data,
            whole && segment.has(Flags::FIN),
            &mut cx.shared.memory,
        );
        self.schedule_ack(cx, arrival, data.len() as u32, had_holes);
        cx.count_up_to(|c| &mut c.bytes_received, self.stream.ready());
        self.news.readable |= self.stream.next() > next;
        if self.release.is_some() && self.stream.ready() > ready {
            // The application has closed, so a reset must tell the peer that this data is
            // lost. It waits until our own data has arrived, which it would destroy.
            self.release = Some(Release::ResetAfterDelivery);
            self.stream.consume(u64::MAX);
        }
        if self.stream.is_finished() && (self.stream.next() > next || segment.has(Flags::FIN)) {
            self.handle_fin(cx.now);
        }
        if arrival == Arrival::Refused {
            Err(DropReason::BufferLimit)
        } else {
            Ok(())
        }
    }

    fn handle_fin(&mut self, now: Instant) {
        self.acks.send_now();
        match self.state {
            State::Established => self.state = State::CloseWait,
            State::FinWait1 => self.state = State::Closing,
            State::FinWait2 | State::TimeWait => self.enter_time_wait(now),
            _ => {}
        }
    }

    fn enter_time_wait(&mut self, now: Instant) {
        self.state = State::TimeWait;
        self.timers.on_time_wait(now);
    }

    /// Whether a SYN may end TIME-WAIT and open a new connection ([RFC 6191]).
    ///
    /// [RFC 6191]: https://www.rfc-editor.org/rfc/rfc6191
    pub(crate) fn yields_to(&self, now: Instant, syn: &Segment) -> bool {
        let later = syn
            .tcp
            .seq
            .since(self.session.recv_origin + self.stream.next())
            > 0;
        self.state == State::TimeWait
            && match self.session.timestamp_lead(now, &syn.tcp) {
                Some(0) | None => later,
                Some(lead) => lead > 0,
            }
    }

    /// Handles an ICMP error, if it is about a segment in flight ([RFC 5927 §4.1]).
    ///
    /// [RFC 5927 §4.1]: https://www.rfc-editor.org/rfc/rfc5927#section-4.1
    pub(crate) fn handle_icmp(
        &mut self,
        cx: &mut Context,
        problem: Problem,
        seq: SeqNum,
    ) -> Result<(), DropReason> {
        let position = self
            .sent_position(seq)
            .filter(|position| self.sender.is_outstanding(*position));
        let about_syn = self.is_handshaking() && seq + 1 == self.session.send_origin;
        let failure = match (problem, position) {
            (Problem::TooBig(mtu), Some(position)) => {
                self.sender.on_too_big(cx, position, mtu);
                return Ok(());
            }
            (Problem::TooBig(_), None) => return Err(DropReason::BadIcmp),
            (_, None) if !about_syn => return Err(DropReason::BadIcmp),
            (Problem::NetworkUnreachable, _) => Failure::NetworkUnreachable,
            (Problem::HostUnreachable, _) => Failure::HostUnreachable,
            (Problem::Refused, _) => Failure::Refused,
        };
        // Fail at once, or the caller would wait for the whole timeout (RFC 5461 §4.1).
        if about_syn {
            self.fail(failure, false);
        }
        self.soft_failure = Some(failure);
        Ok(())
    }
}
