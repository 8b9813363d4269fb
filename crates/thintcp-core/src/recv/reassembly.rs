//! Puts segments in order, and describes what is missing ([RFC 2018], [RFC 2883]).
//!
//! [RFC 2018]: https://www.rfc-editor.org/rfc/rfc2018
//! [RFC 2883]: https://www.rfc-editor.org/rfc/rfc2883

use core::num::NonZeroU64;
use core::ops::Range;

use crate::support::{LazyDeque, Memory, RangeSet, Ring};

/// The most separate runs of data held beyond a hole. A 4 MiB window of full
/// segments, every other one lost, has fewer than 1,500.
const MAX_ISLANDS: usize = 2048;
/// The most blocks in a SACK option.
const MAX_BLOCKS: usize = 4;

/// What a segment's data did to the stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    /// It extended the stream, with nothing waiting beyond.
    InOrder,
    /// It extended the stream into or towards data that was waiting.
    FilledHole,
    /// It lies beyond a hole.
    OutOfOrder,
    /// All of it had arrived in order before.
    Duplicate,
    /// It would have taken too much memory or made too many holes.
    Refused,
}

#[derive(Debug, Default)]
pub(crate) struct Reassembly {
    /// Starts at the first unread byte.
    ring: Ring,
    /// The end of the data that has arrived in order.
    ready: u64,
    islands: RangeSet,
    /// A position in each of the islands that grew most recently, newest first.
    recent: LazyDeque<u64>,
    /// What the last segment repeated; empty for nothing.
    duplicate: Range<u64>,
    /// The position after the FIN.
    end: Option<NonZeroU64>,
}

impl Reassembly {
    /// The position to acknowledge: RCV.NXT, which counts the FIN.
    pub(crate) fn next(&self) -> u64 {
        self.ready + u64::from(self.is_finished())
    }

    /// Whether the FIN and everything before it have arrived.
    pub(crate) fn is_finished(&self) -> bool {
        self.fin() == Some(self.ready)
    }

    fn fin(&self) -> Option<u64> {
        self.end.map(|end| end.get() - 1)
    }

    pub(crate) fn ready(&self) -> u64 {
        self.ready
    }

    /// The position of the first unread byte.
    pub(crate) fn consumed(&self) -> u64 {
        self.ring.start().min(self.ready)
    }

    pub(crate) fn unread(&self) -> u64 {
        self.ready - self.consumed()
    }

    pub(crate) fn ring(&self) -> &Ring {
        &self.ring
    }

    pub(crate) fn peek(&self) -> (&[u8], &[u8]) {
        self.ring.get(self.consumed()..self.ready)
    }

    pub(crate) fn consume(&mut self, count: u64) {
        self.ring
            .release(self.consumed() + count.min(self.unread()));
    }

    /// Takes a segment that the receive window admits.
    pub(crate) fn insert(
        &mut self,
        start: u64,
        data: &[u8],
        fin: bool,
        memory: &mut Memory,
    ) -> Arrival {
        let (next, had_hole) = (self.next(), !self.islands.is_empty());
        let data_end = start + data.len() as u64;
        let end = data_end + u64::from(fin);
        self.duplicate = self.first_duplicate(start..end).unwrap_or_default();
        if end <= next || self.is_finished() {
            return Arrival::Duplicate;
        }

        let fresh = start.max(self.ready)..data_end.min(self.fin().unwrap_or(u64::MAX));
        if !fresh.is_empty() {
            let data = &data[(fresh.start - start) as usize..(fresh.end - start) as usize];
            if !self.store(fresh, data, memory) {
                return Arrival::Refused;
            }
        }
        // A FIN cannot take back data that has arrived.
        if fin && self.end.is_none() && data_end >= self.ring.end() {
            self.end = NonZeroU64::new(end);
        }
        match (self.next() > next, had_hole) {
            (true, false) => Arrival::InOrder,
            (true, true) => Arrival::FilledHole,
            (false, _) => Arrival::OutOfOrder,
        }
    }

    fn store(&mut self, range: Range<u64>, data: &[u8], memory: &mut Memory) -> bool {
        if range.end - self.ring.start() > self.ring.reach(memory) as u64 {
            return false;
        }
        if range.start == self.ready && self.islands.is_empty() {
            self.ring.write(range.start, data, memory);
            self.ready = range.end;
            return true;
        }
        let touches = |island: Range<u64>| island.start <= range.end;
        let adds_island = range.start > self.ready
            && !self
                .islands
                .at_or_after(range.start - 1)
                .is_some_and(touches);
        if adds_island && self.islands.len() >= MAX_ISLANDS {
            return false;
        }
        self.ring.write(range.start, data, memory);
        self.islands.insert(range.clone());
        match self.islands.containing(range.start) {
            Some(island) if island.start == self.ready => {
                self.ready = island.end;
                self.islands.remove(island);
            }
            Some(island) => {
                self.recent
                    .retain(|at| *at >= self.ready && !island.contains(at));
                self.recent.truncate(MAX_BLOCKS - 1);
                self.recent.push_front(range.start);
            }
            None => {}
        }
        true
    }

    /// The first part of `segment` that had arrived before ([RFC 2883 §4]).
    ///
    /// [RFC 2883 §4]: https://www.rfc-editor.org/rfc/rfc2883#section-4
    fn first_duplicate(&self, segment: Range<u64>) -> Option<Range<u64>> {
        let held = match segment.start < self.next() {
            true => 0..self.next(),
            false => self.islands.at_or_after(segment.start)?,
        };
        Some(held.start.max(segment.start)..held.end.min(segment.end))
            .filter(|both| !both.is_empty())
    }

    pub(crate) fn has_holes(&self) -> bool {
        !self.islands.is_empty()
    }

    pub(crate) fn has_duplicate(&self) -> bool {
        !self.duplicate.is_empty()
    }

    pub(crate) fn has_blocks(&self) -> bool {
        self.has_duplicate() || self.has_holes()
    }

    /// Passes the blocks of the next SACK option to `add`, most important first.
    pub(crate) fn blocks(&self, dsack: bool, mut add: impl FnMut(Range<u64>)) {
        if dsack && !self.duplicate.is_empty() {
            add(self.duplicate.clone());
        }
        for &position in self.recent.iter() {
            if let Some(island) = self.islands.containing(position) {
                add(island.start..island.end + u64::from(self.fin() == Some(island.end)));
            }
        }
    }

    /// A duplicate is reported only once ([RFC 2883 §4]).
    ///
    /// [RFC 2883 §4]: https://www.rfc-editor.org/rfc/rfc2883#section-4
    pub(crate) fn on_blocks_sent(&mut self) {
        self.duplicate = 0..0;
    }

    pub(crate) fn trim(&mut self, memory: &mut Memory) {
        self.ring.trim(memory);
        self.islands.trim();
        if self.islands.is_empty() {
            self.recent = LazyDeque::default();
        }
    }

    /// Frees everything, unread data included. Nothing may be inserted afterwards.
    pub(crate) fn discard(&mut self, memory: &mut Memory) {
        self.ring.discard(memory);
        self.islands = RangeSet::default();
    }
}
