//! Turns what is due into a packet.

use core::ops::Range;

use super::sender::Packet;
use super::{Connection, Release};
use crate::context::Context;
use crate::send::MAX_PACKET;
use crate::wire::Survival;
use crate::wire::ip::{self, Ecn};
use crate::wire::tcp::{self, Flags, Segment};
use crate::{Offload, State, Transmit};

/// The reset that answers a segment for no connection (RFC 9293 §3.10.7.1).
pub(crate) fn reset_for(segment: &Segment) -> tcp::Header {
    match segment.has(Flags::ACK) {
        true => tcp::Header {
            seq: segment.tcp.ack,
            flags: Flags::RST,
            ..tcp::Header::default()
        },
        false => tcp::Header {
            ack: segment.tcp.seq + segment.len(),
            flags: Flags::RST | Flags::ACK,
            ..tcp::Header::default()
        },
    }
}

/// A packet in the caller's buffer, and the part of the stream that has yet to follow it there.
pub(crate) type Emitted = (Transmit, Range<u64>);

impl Connection {
    /// The bytes that an [`Emitted`] has left in the ring.
    pub(crate) fn payload(&self, range: Range<u64>) -> [&[u8]; 2] {
        self.sender.queue.get(range).into()
    }

    /// The next packet, and whether another may follow.
    pub(crate) fn poll_transmit(
        &mut self,
        cx: &mut Context,
        buffer: &mut [u8],
    ) -> (Option<Emitted>, bool) {
        let transmit = if self.is_quiet(cx) {
            None
        } else {
            self.next_segment(cx, buffer)
        };
        let more = transmit.is_some() && !self.is_quiet(cx);
        if !more {
            self.arm_timers(cx);
        }
        (transmit, more)
    }

    /// A quick test that nothing is due, which is so after most packets in either direction.
    #[inline(always)]
    fn is_quiet(&self, cx: &Context) -> bool {
        self.sender.is_quiet(cx)
            && self.state == State::Established
            && self.release.is_none()
            && !self.acks.is_due()
            && !self.timers.keepalive_due
    }

    #[inline(never)]
    fn next_segment(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Option<Emitted> {
        if self.release == Some(Release::ResetAfterDelivery) && self.sender.is_drained() {
            self.abort();
        }
        let header = match self.state {
            State::SynSent | State::SynReceived => self.next_syn(cx)?,
            State::Closed => {
                core::mem::take(&mut self.reset_due).then_some(())?;
                cx.shared.stats.resets_sent += 1;
                self.header(cx, Flags::RST, 0)
            }
            _ if self.acks.owes_duplicate() => {
                self.header(cx, Flags::default(), tcp::MAX_OPTIONS_LEN)
            }
            _ => match self.sender.next_packet(cx, self.max_payload(cx, buffer)) {
                Some(packet) if packet.range.is_empty() => self.probe(cx),
                Some(packet) => return Some(self.emit_data(cx, &packet, buffer)),
                None if core::mem::take(&mut self.timers.keepalive_due) => self.probe(cx),
                None if self.acks.is_due() => {
                    self.header(cx, Flags::default(), tcp::MAX_OPTIONS_LEN)
                }
                None => return None,
            },
        };
        Some(self.emit(cx, header, 0..0, Ecn::NotCapable, buffer))
    }

    /// The payload that one offloaded packet can hold; zero without offload.
    fn max_payload(&self, cx: &Context, buffer: &[u8]) -> u64 {
        // Devices need not cope with the IP option of CETEN.
        let possible = cx.shared.config.segmentation_offload && self.session.survival.is_none();
        let headers = ip::V6_HEADER_LEN + tcp::HEADER_LEN + tcp::MAX_OPTIONS_LEN;
        if possible {
            buffer.len().min(MAX_PACKET).saturating_sub(headers) as u64
        } else {
            0
        }
    }

    /// An old sequence number draws an ACK: for keepalive, or to learn the window.
    fn probe(&mut self, cx: &Context) -> tcp::Header {
        tcp::Header {
            seq: (self.session.send_origin + self.sender.flight.acked()).previous(),
            ..self.bare_header(cx)
        }
    }

    /// A header that acknowledges what has arrived, and offers the current window.
    #[inline(always)]
    fn bare_header(&mut self, cx: &Context) -> tcp::Header {
        let next = self.stream.next();
        self.window.advance(self.possible_edge(cx));
        // Beyond a window that has shrunk, the peer would drop even an ACK.
        let sender = &self.sender;
        let position = sender
            .flight
            .sent()
            .min(sender.queue.limit().max(sender.flight.acked()));
        tcp::Header {
            seq: self.session.send_origin + position,
            ack: self.session.recv_origin + next,
            flags: Flags::ACK | Flags::ECE.when(self.echo_congestion),
            window: self
                .session
                .own_scale()
                .round_down(self.window.edge().saturating_sub(next)),
            timestamps: self.session.timestamps(cx.now),
            ceten_echo: self.session.survival,
            ..tcp::Header::default()
        }
    }

    /// A header that settles the ACK we owe, with as many SACK blocks as `room` allows.
    #[inline(always)]
    fn header(&mut self, cx: &Context, flags: Flags, room: usize) -> tcp::Header {
        let mut header = self.bare_header(cx);
        header.flags = header.flags | flags;
        if self.session.sack && self.stream.has_blocks() {
            let (origin, free) = (
                self.session.recv_origin,
                tcp::HEADER_LEN + tcp::MAX_OPTIONS_LEN - header.len(),
            );
            self.stream.blocks(cx.config.dsack, |block| {
                header.sack.push(origin + block.start, origin + block.end)
            });
            let wanted = header.sack.wire_len();
            header.sack.fit(room.min(free));
            if wanted > 0 && header.sack.wire_len() == 0 && self.acks.is_due() {
                // The blocks follow in an ACK of their own.
                return header;
            }
        }
        self.stream.on_blocks_sent();
        self.acks.on_ack_sent(self.stream.next());
        header
    }

    fn emit_data(&mut self, cx: &mut Context, packet: &Packet, buffer: &mut [u8]) -> Emitted {
        let Range { start, end } = packet.range;
        let written = self.sender.queue.written();
        let flags = Flags::PSH.when(end >= written && start < written)
            | Flags::FIN.when(end > written)
            | Flags::CWR.when(self.session.ecn && packet.announces_reduction);
        let mut header = self.header(
            cx,
            flags,
            self.sender.mss().saturating_sub(end - start) as usize,
        );
        header.seq = self.session.send_origin + start;
        self.acks.on_data_sent(cx.now, cx.config);
        let capable = self.session.ecn && packet.is_fresh && start < written;
        self.emit(
            cx,
            header,
            start..end,
            if capable {
                Ecn::Capable
            } else {
                Ecn::NotCapable
            },
            buffer,
        )
    }

    fn emit(
        &self,
        cx: &mut Context,
        mut header: tcp::Header,
        range: Range<u64>,
        ecn: Ecn,
        buffer: &mut [u8],
    ) -> Emitted {
        (header.src_port, header.dst_port) = (self.flow.local.port(), self.flow.remote.port());
        let ip = ip::Header {
            ttl: cx.config.ttl,
            tos: cx.config.tos,
            ecn,
            // Until the peer has agreed, an IP option might only get the packet dropped.
            survival: self
                .session
                .survival
                .filter(|_| !self.is_handshaking())
                .map(|_| Survival::CERTAIN),
            ..ip::Header::new(self.flow.local.ip(), self.flow.remote.ip(), ip::TCP)
        };
        let offload = cx.shared.config.checksum_offload;
        let payload = self.sender.queue.get(range.clone());
        let (len, left) = match offload {
            true => (
                tcp::emit_headers(&ip, &header, payload.0.len() + payload.1.len(), buffer),
                range,
            ),
            false => (tcp::emit(&ip, &header, payload, false, buffer), 0..0),
        };

        let (header_len, mss) = (ip.len() + header.len(), self.sender.mss() as usize);
        let segments = if len - header_len > mss {
            (len - header_len).div_ceil(mss)
        } else {
            1
        };
        cx.counters.packets_sent += segments as u64;
        cx.counters.wire_bytes_sent += (len + (segments - 1) * header_len) as u64;
        let transmit = Transmit {
            len,
            destination: ip.dst,
            offload: offload.then_some(Offload {
                ip_header_len: ip.len() as u16,
                header_len: header_len as u16,
                segment_size: (segments > 1).then_some(mss as u16),
            }),
        };
        (transmit, left)
    }
}
