//! Serves the streams that a packet has touched, and those whose timers are due.

use super::copies::Sender;
use super::stream::{Life, Stream};
use super::{Follower, Route};
use crate::Instant;

impl Follower {
    /// Gives `send` each copy that is due, as an IP packet with the route of its original.
    /// Call it after the packets at hand, and at [`next_deadline`](Self::next_deadline).
    pub fn transmit(&mut self, now: Instant, mut send: impl FnMut(&Route, &[u8])) {
        self.transmit_to(now, &mut send);
    }

    fn transmit_to(&mut self, now: Instant, send: Sender) {
        self.now = self.now.max(now);
        let mut slots = core::mem::take(&mut self.ready);
        let mut buffer = core::mem::take(&mut self.buffer);
        for batch in slots.chunks(Self::LOOKAHEAD) {
            self.prefetch_streams(batch);
            for &slot in batch {
                if self.table.get(slot).is_some_and(|entry| entry.is_ready) {
                    self.send_copies(slot, &mut buffer, send);
                }
            }
        }
        slots.clear();
        slots.extend(core::iter::from_fn(|| self.timers.pop_due(self.now)));
        for batch in slots.chunks(Self::LOOKAHEAD) {
            self.prefetch_streams(batch);
            for &slot in batch {
                self.table[slot].deadline = None;
                match self.lend(slot, Stream::on_timeout) {
                    Life::GoesOn => self.send_copies(slot, &mut buffer, send),
                    Life::Over => self.remove(slot),
                }
            }
        }
        slots.clear();
        (self.ready, self.buffer) = (slots, buffer);
    }

    fn send_copies(&mut self, slot: usize, buffer: &mut [u8], send: Sender) {
        self.lend(slot, |stream, cx| stream.send_copies(cx, buffer, send));
        self.table[slot].is_ready = false;
        self.set_timer(slot);
    }

    pub(super) fn set_timer(&mut self, slot: usize) {
        let entry = &mut self.table[slot];
        let deadline = Some(entry.stream.deadline());
        if core::mem::replace(&mut entry.deadline, deadline) != deadline {
            self.timers.set(slot, deadline);
        }
    }

    /// When [`transmit`](Self::transmit) is next due, if no packet comes first.
    pub fn next_deadline(&self) -> Option<Instant> {
        match self.ready.is_empty() {
            true => self.timers.next(),
            false => Some(self.now),
        }
    }
}
