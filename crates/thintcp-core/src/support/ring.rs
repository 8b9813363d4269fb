//! Stream bytes at 64-bit positions, in memory that follows need.

use alloc::boxed::Box;
use alloc::vec;
use core::ops::Range;

/// The memory that all rings of an endpoint share.
#[derive(Debug)]
pub(crate) struct Memory {
    pub(crate) used: usize,
    pub(crate) limit: usize,
}

/// A window onto a stream. It allocates on first use and grows in powers of two, to at
/// most the 1 GiB that a buffer may be set to.
#[derive(Debug, Default)]
pub(crate) struct Ring {
    bytes: Box<[u8]>,
    start: u64,
    /// The index of `start` in `bytes`.
    head: u32,
    len: u32,
    /// The most bytes held since the last [`Self::trim`].
    peak: u32,
}

impl Ring {
    const SMALLEST: usize = 256;
    /// A ring may always hold this much, so that a few large streams cannot stall the rest.
    const GUARANTEED: usize = 4096;

    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + u64::from(self.len)
    }

    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    /// The most bytes that the ring could hold, given what memory is left.
    pub(crate) fn reach(&self, memory: &Memory) -> usize {
        let left = memory.limit.saturating_sub(memory.used);
        self.bytes.len().saturating_add(left).max(Self::GUARANTEED)
    }

    /// Stores `data` at `position`, at or above [`Self::start`]. A gap before it holds stale
    /// bytes of the same stream. The caller keeps within [`Self::reach`].
    #[inline]
    pub(crate) fn write(&mut self, position: u64, data: &[u8], memory: &mut Memory) {
        let offset = (position - self.start) as usize;
        let needed = offset + data.len();
        if needed > self.bytes.len() {
            let capacity = Self::capacity_for(needed).min(self.reach(memory));
            self.reallocate(capacity.max(needed), memory);
        }
        let (at, until_wrap) = self.locate(offset, data.len());
        let (front, back) = data.split_at(until_wrap);
        self.bytes[at..][..front.len()].copy_from_slice(front);
        if !back.is_empty() {
            self.bytes[..back.len()].copy_from_slice(back);
        }
        self.len = self.len.max(needed as u32);
        self.peak = self.peak.max(self.len);
    }

    /// The bytes of `range` that the ring holds, in order.
    #[inline]
    pub(crate) fn get(&self, range: Range<u64>) -> (&[u8], &[u8]) {
        let (from, to) = (self.offset_of(range.start), self.offset_of(range.end));
        let (at, until_wrap) = self.locate(from, to - from);
        (
            &self.bytes[at..][..until_wrap],
            &self.bytes[..to - from - until_wrap],
        )
    }

    /// Forgets the bytes below `position`.
    #[inline]
    pub(crate) fn release(&mut self, position: u64) {
        let count = self.offset_of(position);
        self.start += count as u64;
        self.len -= count as u32;
        self.head = if self.len == 0 {
            0
        } else {
            self.locate(count, 0).0 as u32
        };
    }

    /// Forgets all bytes, and goes on from `position`.
    pub(crate) fn skip_to(&mut self, position: u64) {
        (self.start, self.head, self.len) = (position, 0, 0);
    }

    /// Whether [`Self::trim`] would free memory if the ring stayed as it is.
    pub(crate) fn is_oversized(&self) -> bool {
        self.bytes.len() > Self::capacity_for(self.len())
    }

    /// Shrinks to the most that was needed since the last call.
    pub(crate) fn trim(&mut self, memory: &mut Memory) {
        let capacity = Self::capacity_for(self.peak.max(self.len) as usize);
        if capacity < self.bytes.len() {
            self.reallocate(capacity, memory);
        }
        self.peak = 0;
    }

    /// Forgets all bytes and frees the memory.
    pub(crate) fn discard(&mut self, memory: &mut Memory) {
        self.release(self.end());
        self.reallocate(0, memory);
    }

    fn offset_of(&self, position: u64) -> usize {
        position.saturating_sub(self.start).min(self.len.into()) as usize
    }

    /// The index of the byte at `offset`, and how many of `len` lie between it and the wrap.
    fn locate(&self, offset: usize, len: usize) -> (usize, usize) {
        let unwrapped = self.head as usize + offset;
        let at = unwrapped.checked_sub(self.bytes.len()).unwrap_or(unwrapped);
        (at, len.min(self.bytes.len() - at))
    }

    fn capacity_for(len: usize) -> usize {
        match len {
            0 => 0,
            _ => len.next_power_of_two().max(Self::SMALLEST),
        }
    }

    #[cold]
    fn reallocate(&mut self, capacity: usize, memory: &mut Memory) {
        let mut bytes = vec![0; capacity];
        let (front, back) = self.get(self.start..self.end());
        bytes[..front.len()].copy_from_slice(front);
        bytes[front.len()..][..back.len()].copy_from_slice(back);
        memory.used = memory.used - self.bytes.len() + capacity;
        (self.bytes, self.head) = (bytes.into(), 0);
    }
}
