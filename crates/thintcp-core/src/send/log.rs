//! Transmissions of old bytes, in time order.
//!
//! First transmissions need no log: for them, sequence order is time order.

use super::Record;
use crate::Instant;
use crate::support::{LazyDeque, Prefetch};

/// Entries kept at most. The RTO still covers a transmission that falls out.
const MAX_ENTRIES: usize = 1 << 16;
/// Bounds each search, whatever a peer echoes.
const CANDIDATES: usize = 64;

/// A packet that carried bytes which had been sent before.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Transmission {
    pub(crate) sent_at: Instant,
    pub(crate) start: u64,
    /// Where its new bytes began; `end` if it had none.
    pub(crate) new_from: u64,
    pub(crate) end: u64,
}

#[derive(Debug, Default)]
pub(crate) struct ResendLog {
    entries: LazyDeque<Transmission>,
    /// How many entries at the front loss detection has finished with.
    judged: usize,
}

impl ResendLog {
    pub(crate) fn push(&mut self, transmission: Transmission) {
        if self.entries.len() == MAX_ENTRIES {
            self.pop();
        }
        self.entries.push_back(transmission);
    }

    fn pop(&mut self) {
        self.entries.pop_front();
        self.judged = self.judged.saturating_sub(1);
    }

    /// Forgets the oldest entries, as far as they are acknowledged.
    #[inline(always)]
    pub(crate) fn release(&mut self, acked: u64) {
        while self.entries.front().is_some_and(|entry| entry.end <= acked) {
            self.pop();
        }
    }

    /// The transmission that drew an ACK which advanced from `from` to `to`.
    ///
    /// An echoed timestamp names its millisecond. Without one, only a bundle can be
    /// recognised: by its new bytes being the last acknowledged. One that begins with bytes
    /// that were `sacked` before has filled no hole.
    pub(crate) fn witness(
        &self,
        echoed_tick: Option<u64>,
        from: u64,
        to: u64,
        sacked: impl Fn(u64) -> bool,
    ) -> Option<Transmission> {
        let entries = &*self.entries;
        if from == to || entries.is_empty() {
            return None;
        }
        let found = match echoed_tick {
            Some(tick) => {
                let (began, ended) = (Instant::from_tick(tick), Instant::from_tick(tick + 1));
                // Try the oldest entry first: it is the match unless packets were lost.
                let after = match entries.get(1) {
                    Some(second) if second.sent_at < ended => {
                        entries.partition_point(|entry| entry.sent_at < ended)
                    }
                    _ => usize::from(entries[0].sent_at < ended),
                };
                (after.saturating_sub(CANDIDATES)..after)
                    .rev()
                    .map(|index| &entries[index])
                    .take_while(|entry| entry.sent_at >= began)
                    .find(|entry| from < entry.end && entry.end <= to && !sacked(entry.start))
            }
            None => entries
                .iter()
                .take(CANDIDATES)
                .find(|entry| entry.new_from < to && entry.end == to),
        };
        found.copied()
    }

    /// The packets that carried `record` again, up to and including the time `until`.
    pub(crate) fn resends_of(
        &self,
        record: &Record,
        until: Instant,
    ) -> impl Iterator<Item = &Transmission> {
        let start = record.start;
        let first = self
            .entries
            .partition_point(|entry| entry.sent_at < record.first_sent);
        (self.entries.range(first..).take(CANDIDATES))
            .take_while(move |entry| entry.sent_at <= until)
            .filter(move |entry| (entry.start..entry.new_from).contains(&start))
    }

    /// The oldest entry that loss detection has not finished with.
    pub(crate) fn unjudged(&self) -> Option<Transmission> {
        self.entries.get(self.judged).copied()
    }

    pub(crate) fn finish_judging(&mut self) {
        self.judged += 1;
    }

    pub(crate) fn judge_again(&mut self) {
        self.judged = 0;
    }

    pub(crate) fn prefetch(&self, prefetch: Prefetch) {
        self.entries.prefetch(prefetch);
    }

    pub(crate) fn trim(&mut self) {
        self.entries.trim();
    }
}
