//! Stream bytes at 64-bit positions, in memory that follows need.

use alloc::collections::VecDeque;
use core::ops::Range;

/// The memory that all rings of an endpoint share.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(crate) used: usize,
    pub(crate) limit: usize,
}

/// A window onto a stream. It allocates on first use and grows in powers of two.
#[derive(Debug, Default)]
pub(crate) struct Ring {
    bytes: VecDeque<u8>,
    start: u64,
    /// The most bytes held since the last [`Self::trim`].
    peak: usize,
}

impl Ring {
    const SMALLEST: usize = 256;
    /// A ring may always hold this much, so that a few large streams cannot stall the rest.
    const GUARANTEED: usize = 4096;

    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// The most bytes that the ring could hold, given what memory is left.
    pub(crate) fn reach(&self, memory: &Memory) -> usize {
        let left = memory.limit.saturating_sub(memory.used);
        self.bytes
            .capacity()
            .saturating_add(left)
            .max(Self::GUARANTEED)
    }

    /// Stores `data` at `position`, at or above [`Self::start`]. Any gap before it reads
    /// as zeros. The caller keeps within [`Self::reach`].
    pub(crate) fn write(&mut self, position: u64, data: &[u8], memory: &mut Memory) {
        let offset = (position - self.start) as usize;
        let needed = offset + data.len();
        if needed > self.bytes.capacity() {
            let capacity = Self::capacity_for(needed)
                .min(self.reach(memory))
                .max(needed);
            self.reallocate(memory, |bytes| bytes.reserve_exact(capacity - bytes.len()));
        }
        if offset > self.len() {
            self.bytes.resize(offset, 0);
        }
        let (inside, beyond) = data.split_at(data.len().min(self.len() - offset));
        if !inside.is_empty() {
            let (front, back) = self.bytes.as_mut_slices();
            let (in_front, in_back) = split(offset..offset + inside.len(), front.len());
            let (first, second) = inside.split_at(in_front.len());
            front[in_front].copy_from_slice(first);
            back[in_back].copy_from_slice(second);
        }
        self.bytes.extend(beyond);
        self.peak = self.peak.max(self.len());
    }

    /// The bytes of `range` that the ring holds, in order.
    pub(crate) fn get(&self, range: Range<u64>) -> (&[u8], &[u8]) {
        let offset = |position: u64| (position.clamp(self.start, self.end()) - self.start) as usize;
        let (front, back) = self.bytes.as_slices();
        let (in_front, in_back) = split(offset(range.start)..offset(range.end), front.len());
        (&front[in_front], &back[in_back])
    }

    /// Forgets the bytes below `position`.
    pub(crate) fn release(&mut self, position: u64) {
        let position = position.clamp(self.start, self.end());
        self.bytes.drain(..(position - self.start) as usize);
        self.start = position;
    }

    /// Whether [`Self::trim`] would free memory if the ring stayed as it is.
    pub(crate) fn is_oversized(&self) -> bool {
        self.bytes.capacity() > Self::capacity_for(self.len())
    }

    /// Shrinks to the most that was needed since the last call.
    pub(crate) fn trim(&mut self, memory: &mut Memory) {
        let capacity = Self::capacity_for(self.peak.max(self.len()));
        self.reallocate(memory, |bytes| bytes.shrink_to(capacity));
        self.peak = 0;
    }

    /// Forgets all bytes and frees the memory.
    pub(crate) fn discard(&mut self, memory: &mut Memory) {
        self.start = self.end();
        self.reallocate(memory, |bytes| *bytes = VecDeque::new());
    }

    fn capacity_for(len: usize) -> usize {
        match len {
            0 => 0,
            _ => len.next_power_of_two().max(Self::SMALLEST),
        }
    }

    fn reallocate(&mut self, memory: &mut Memory, change: impl FnOnce(&mut VecDeque<u8>)) {
        memory.used -= self.bytes.capacity();
        change(&mut self.bytes);
        memory.used += self.bytes.capacity();
    }
}

/// Divides `range` between a first slice of `len` items and the slice that follows it.
fn split(range: Range<usize>, len: usize) -> (Range<usize>, Range<usize>) {
    (
        range.start.min(len)..range.end.min(len),
        range.start.saturating_sub(len)..range.end.saturating_sub(len),
    )
}
