//! The bytes that the application wrote, and what has become of each.

use super::{Control, Path};
use crate::recovery::Board;
use crate::redundancy::View;
use crate::send::{Flight, Peer, ResendLog, SendQueue};
use crate::support::Memory;

/// The window counts bytes, so tiny writes could fill it with thousands of packets.
/// Beyond this many, or two for each segment of the window, they wait and merge.
const MAX_SMALL_PACKETS: usize = 256;

#[derive(Debug, Default)]
pub(in crate::conn) struct Outbox {
    pub(in crate::conn) queue: SendQueue,
    pub(in crate::conn) flight: Flight,
    pub(super) log: ResendLog,
    /// The end of the last short segment, for Nagle's algorithm.
    pub(super) short_segment_end: u64,
    /// The last packet of new data left more behind.
    pub(super) backlogged: bool,
}

impl Outbox {
    /// What recovery may read and mark.
    pub(super) fn board<'a>(&'a mut self, path: &'a Path, control: &Control) -> Board<'a> {
        Board {
            mss: path.mss(),
            retransmit_early: control.governor.retransmits_early,
            has_new_data: self.offered() > 0,
            flight: &mut self.flight,
            log: &mut self.log,
            rtt: &path.rtt,
        }
    }

    /// What redundancy may read.
    pub(super) fn view<'a>(&'a self, path: &'a Path, peer: &Peer) -> View<'a> {
        View {
            flight: &self.flight,
            rtt: &path.rtt,
            mss: path.mss(),
            largest_repeat: path.mss(),
            headers: path.headers().into(),
            limit: self.queue.limit(),
            unsent: self.unsent(),
            peer_sends_dsack: peer.sends_dsack,
            unanswered_since: peer.unanswered_since(),
            stalled_since: peer.stalled_since(),
        }
    }

    /// The positions that have yet to be sent for the first time, a FIN's included.
    pub(super) fn unsent(&self) -> u64 {
        self.queue.end() - self.flight.sent()
    }

    /// Those of them that the peer has room for.
    pub(super) fn offered(&self) -> u64 {
        self.queue.limit().saturating_sub(self.flight.sent())
    }

    /// Whether everything written, and the FIN if there is one, is acknowledged.
    pub(in crate::conn) fn is_drained(&self) -> bool {
        self.flight.acked() == self.queue.end()
    }

    /// Whether the peer has no room even for the oldest unacknowledged byte.
    pub(super) fn is_window_closed(&self) -> bool {
        self.queue.edge() <= self.flight.acked()
    }

    /// Whether a segment of `len`, less than a full one, should leave now: silly window
    /// avoidance and Nagle's algorithm ([RFC 9293 §3.8.6.2.1], §3.7.4).
    ///
    /// [RFC 9293 §3.8.6.2.1]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6.2.1
    pub(super) fn may_send_short(
        &self,
        len: u64,
        control: &Control,
        nagle: bool,
        persist: bool,
    ) -> bool {
        if len < self.unsent() {
            return len == self.offered() && (persist || len >= self.queue.largest_window() / 2);
        }
        let held =
            nagle && self.short_segment_end > self.flight.acked() && !self.queue.is_finished();
        let packets = self.flight.records().len();
        !held && (packets < MAX_SMALL_PACKETS || packets < 2 * control.window().segments() as usize)
    }

    /// Cuts a record to `mss` and to the peer's window, and returns its length.
    pub(super) fn fit_record(&mut self, index: usize, mss: u64) -> Option<u64> {
        let start = self.flight.records()[index].start;
        let room = self.queue.limit().checked_sub(start)?;
        (room > 0).then(|| {
            self.flight.split(index, room.min(mss));
            self.flight.records()[index].len.into()
        })
    }

    /// Gives back memory that has not been needed lately.
    pub(super) fn trim(&mut self, memory: &mut Memory) {
        self.queue.ring_mut().trim(memory);
        self.flight.trim();
        self.log.trim();
    }
}
