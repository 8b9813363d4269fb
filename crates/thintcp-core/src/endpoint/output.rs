//! Hands out packets, from each connection in turn.

use super::Endpoint;
use crate::conn::Emitted;
use crate::{Instant, Transmit};

impl Endpoint {
    /// Writes the next IP packet to send into `buffer`.
    ///
    /// With segmentation offload, a buffer of 65,535 bytes makes the largest packets.
    ///
    /// # Panics
    ///
    /// If `buffer` is shorter than the MTU.
    #[inline]
    pub fn poll_transmit(&mut self, now: Instant, buffer: &mut [u8]) -> Option<Transmit> {
        // Drivers poll until nothing comes, so this case is frequent and must be cheap.
        if self.ready.is_empty() && self.replies.is_empty() {
            self.advance_clock(now);
            return None;
        }
        self.next_whole_packet(now, buffer)
    }

    fn next_whole_packet(&mut self, now: Instant, buffer: &mut [u8]) -> Option<Transmit> {
        let (transmit, payload) = self.poll_transmit_vectored(now, buffer)?;
        transmit.gather(buffer, payload);
        Some(transmit)
    }

    /// Like [`poll_transmit`](Self::poll_transmit), but saves a copy where it can.
    ///
    /// Of a packet with an [`offload`](Transmit::offload), only the headers are written to
    /// `buffer`, and its payload is lent in two parts. For any other, those are empty.
    #[inline(always)]
    pub fn poll_transmit_vectored(
        &mut self,
        now: Instant,
        buffer: &mut [u8],
    ) -> Option<(Transmit, [&[u8]; 2])> {
        self.advance_clock(now);
        if !self.replies.is_empty() {
            return self
                .next_reply(buffer)
                .map(|transmit| (transmit, [&[][..]; 2]));
        }
        while let Some(slot) = self.ready.pop_front().map(|slot| slot as usize) {
            if let Some(packet) = self.take_turn(slot, buffer) {
                let offload = self.shared.config.checksum_offload;
                return Some(self.table[slot].conn.describe(packet, offload));
            }
        }
        None
    }

    #[cold]
    fn next_reply(&mut self, buffer: &mut [u8]) -> Option<Transmit> {
        let (destination, packet) = self.replies.pop_front()?;
        buffer[..packet.len()].copy_from_slice(&packet);
        Some(Transmit {
            len: packet.len(),
            destination,
            offload: None,
        })
    }

    #[inline]
    fn take_turn(&mut self, slot: usize, buffer: &mut [u8]) -> Option<Emitted> {
        let mut more = false;
        let packet = self.lend(slot, |conn, cx| {
            let packet = if conn.is_quiet(cx) {
                None
            } else {
                conn.next_segment(cx, buffer)
            };
            more = packet.is_some() && !conn.is_quiet(cx);
            if !more {
                conn.on_pause();
                conn.arm_timers(cx);
            }
            packet
        });
        if more {
            self.ready.push_back(slot as u32);
        } else {
            self.rest(slot);
        }
        packet
    }
}

impl Transmit {
    /// Makes a packet from [`Endpoint::poll_transmit_vectored`] whole, by copying the `payload`
    /// that was lent with it behind its headers in `buffer`.
    #[inline]
    pub fn gather(&self, buffer: &mut [u8], [front, back]: [&[u8]; 2]) {
        if let Some(offload) = self.offload {
            let room = &mut buffer[offload.header_len.into()..self.len];
            let (first, second) = room.split_at_mut(front.len());
            first.copy_from_slice(front);
            second.copy_from_slice(back);
        }
    }
}
