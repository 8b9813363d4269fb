//! The scoreboard: what was sent, and what has become of it.

use alloc::collections::VecDeque;
use core::ops::Range;

use crate::Instant;
use crate::estimate::Progress;
use crate::support::{Prefetch, RangeSet, prefetch_queue};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    InFlight,
    /// Judged lost, and not sent again since.
    Lost,
    Sacked,
}

/// How a record first left.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// As part of a download, so it gets no copies.
    Bulk,
    /// In a thin stream, by itself.
    Thin,
    /// In a thin stream, behind copies of earlier records.
    Bundled,
}

/// The new bytes of one wire segment.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Record {
    pub(crate) start: u64,
    pub(crate) len: u16,
    /// The payload of the smallest packet that has carried it.
    pub(crate) smallest_packet: u16,
    pub(crate) retransmissions: u8,
    pub(crate) copies: u8,
    pub(crate) fate: Fate,
    pub(crate) kind: Kind,
    pub(crate) first_sent: Instant,
    pub(crate) last_sent: Instant,
    pub(crate) progress: Progress,
}

impl Record {
    pub(crate) fn end(&self) -> u64 {
        self.start + u64::from(self.len)
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.start..self.end()
    }

    /// Whether it may be copied.
    pub(crate) fn is_thin(&self) -> bool {
        self.kind != Kind::Bulk
    }

    pub(crate) fn was_resent(&self) -> bool {
        self.retransmissions > 0 || self.copies > 0
    }
}

/// Records in sequence order, covering everything from the cumulative ACK to the
/// highest position sent. Each operation costs a search plus the records it changes.
#[derive(Debug, Default)]
pub(crate) struct Flight {
    records: VecDeque<Record>,
    acked: u64,
    sent: u64,
    /// Made of whole records, so a peer cannot fragment it with tiny blocks.
    sacked: RangeSet,
    sacked_records: usize,
    lost: RangeSet,
}

impl Flight {
    /// SND.UNA.
    pub(crate) fn acked(&self) -> u64 {
        self.acked
    }

    /// The oldest record, unless a SACK shows that later ones have overtaken it.
    pub(crate) fn unovertaken_head(&self) -> Option<&Record> {
        self.head().filter(|_| self.sacked.is_empty())
    }

    pub(crate) fn prefetch(&self, prefetch: Prefetch) {
        prefetch_queue(prefetch, &self.records);
    }

    /// SND.NXT. It never moves back.
    pub(crate) fn sent(&self) -> u64 {
        self.sent
    }

    /// FlightSize ([RFC 5681 §2]).
    ///
    /// [RFC 5681 §2]: https://www.rfc-editor.org/rfc/rfc5681#section-2
    pub(crate) fn size(&self) -> u64 {
        self.sent - self.acked
    }

    /// The bytes believed to be in the network ([RFC 6675 §4]).
    ///
    /// [RFC 6675 §4]: https://www.rfc-editor.org/rfc/rfc6675#section-4
    pub(crate) fn pipe(&self) -> u64 {
        self.size() - self.sacked.bytes() - self.lost.bytes()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub(crate) fn records(&self) -> &VecDeque<Record> {
        &self.records
    }

    pub(crate) fn head(&self) -> Option<&Record> {
        self.records.front()
    }

    pub(crate) fn sacked_records(&self) -> usize {
        self.sacked_records
    }

    pub(crate) fn sacked(&self) -> &RangeSet {
        &self.sacked
    }

    pub(crate) fn lost(&self) -> &RangeSet {
        &self.lost
    }

    /// The position after the highest one known to have arrived.
    pub(crate) fn forward_ack(&self) -> u64 {
        self.sacked.last().map_or(self.acked, |range| range.end)
    }

    /// The index of the record that holds `position`, or of the first above it.
    pub(crate) fn index_of(&self, position: u64) -> usize {
        match position <= self.acked {
            true => 0,
            false => self
                .records
                .partition_point(|record| record.end() <= position),
        }
    }

    /// Makes room for `count` more records. It starts smaller than [`Self::push`] would.
    pub(crate) fn reserve(&mut self, count: usize) {
        let needed = self.records.len() + count;
        (self.records).reserve_exact(needed.next_power_of_two().max(2) - self.records.len());
    }

    pub(crate) fn push(&mut self, record: Record) {
        debug_assert_eq!(record.start, self.sent);
        self.sent = record.end();
        self.records.push_back(record);
    }

    /// Drops every record, and goes on as if all below `position` had been acknowledged.
    pub(crate) fn skip_to(&mut self, position: u64) {
        self.acknowledge(self.sent, |_| ());
        (self.acked, self.sent) = (position, position);
    }

    /// Drops everything below `position`. `visit` sees each record as it was, or the
    /// acknowledged part of one. Returns whether there was such a part.
    pub(crate) fn acknowledge(&mut self, position: u64, mut visit: impl FnMut(&Record)) -> bool {
        let mut split = false;
        while let Some(head) = self
            .records
            .front_mut()
            .filter(|head| head.start < position)
        {
            if position < head.end() {
                let part = head.split_off_front((position - head.start) as u16);
                visit(&part);
                split = true;
                break;
            }
            visit(head);
            self.sacked_records -= usize::from(head.fate == Fate::Sacked);
            self.records.pop_front();
        }
        self.sacked.remove(self.acked..position);
        self.lost.remove(self.acked..position);
        self.acked = position;
        split
    }

    /// Marks the records that lie wholly in `block`. `visit` sees those newly marked.
    pub(crate) fn sack(&mut self, block: Range<u64>, mut visit: impl FnMut(&Record)) {
        let mut from = block.start;
        while from < block.end {
            let known = self.sacked.at_or_after(from).unwrap_or(u64::MAX..u64::MAX);
            let gap_end = known.start.min(block.end);
            if from < gap_end {
                self.sack_gap(from..gap_end, &mut visit);
            }
            from = known.end;
        }
    }

    #[inline(never)]
    fn sack_gap(&mut self, gap: Range<u64>, visit: &mut impl FnMut(&Record)) {
        let first = self
            .records
            .partition_point(|record| record.start < gap.start);
        let mut marked: Option<Range<u64>> = None;
        for record in self
            .records
            .range_mut(first..)
            .take_while(|record| record.end() <= gap.end)
        {
            visit(record);
            record.fate = Fate::Sacked;
            self.sacked_records += 1;
            marked.get_or_insert(record.range()).end = record.end();
        }
        if let Some(marked) = marked {
            self.lost.remove(marked.clone());
            self.sacked.insert(marked);
        }
    }

    /// Marks a record lost, if it is in flight. Returns its range if so.
    pub(crate) fn mark_lost(&mut self, index: usize) -> Option<Range<u64>> {
        let record = self
            .records
            .get_mut(index)
            .filter(|record| record.fate == Fate::InFlight)?;
        record.fate = Fate::Lost;
        self.lost.insert(record.range());
        Some(record.range())
    }

    /// Returns every record with this fate to flight: the loss was imagined, or the
    /// peer dropped what it had SACKed.
    pub(crate) fn unmark(&mut self, fate: Fate) {
        let marked = match fate {
            Fate::InFlight => return,
            Fate::Lost => core::mem::take(&mut self.lost),
            Fate::Sacked => {
                self.sacked_records = 0;
                core::mem::take(&mut self.sacked)
            }
        };
        let end = marked.last().map_or(0, |range| self.index_of(range.end));
        for record in self
            .records
            .range_mut(..end)
            .filter(|record| record.fate == fate)
        {
            record.fate = Fate::InFlight;
        }
    }

    /// Makes the record at `index` at most `len` long; the rest becomes the next record.
    pub(crate) fn split(&mut self, index: usize, len: u64) {
        if let Some(record) = self
            .records
            .get_mut(index)
            .filter(|record| len < record.len.into())
        {
            self.sacked_records += usize::from(record.fate == Fate::Sacked);
            let front = record.split_off_front(len as u16);
            self.records.insert(index, front);
        }
    }

    /// Notes that the records at `indices` left again, in a packet with `payload` bytes.
    /// `visit` sees each one first, and says whether this is a retransmission or a copy.
    pub(crate) fn resend(
        &mut self,
        indices: Range<usize>,
        now: Instant,
        payload: u16,
        mut visit: impl FnMut(&mut Record) -> bool,
    ) {
        for index in indices {
            let record = &mut self.records[index];
            let count = if visit(record) {
                &mut record.retransmissions
            } else {
                &mut record.copies
            };
            *count = count.saturating_add(1);
            record.last_sent = now;
            record.smallest_packet = record.smallest_packet.min(payload);
            if record.fate == Fate::Lost {
                record.fate = Fate::InFlight;
                self.lost.remove(record.range());
            }
        }
    }

    /// Gives back memory that the scoreboard is not using.
    pub(crate) fn trim(&mut self) {
        self.records.shrink_to(2 * self.records.len());
        self.sacked.trim();
        self.lost.trim();
    }
}

impl Record {
    /// Removes the first `len` positions and returns them as a record of their own.
    fn split_off_front(&mut self, len: u16) -> Self {
        let front = Self { len, ..*self };
        self.start += u64::from(len);
        self.len -= len;
        front
    }
}
