//! Datagrams or packets that wait for the application, in bounded memory.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use crate::{DropReason, Error};

/// What an entry is charged beyond its bytes, so that empty datagrams cannot pile up for free.
const OVERHEAD: usize = 128;

/// Byte strings, oldest first, each with a label.
#[derive(Debug)]
pub(super) struct Inbox<T> {
    entries: VecDeque<(T, Vec<u8>)>,
    charged: usize,
    /// An event about it is waiting to be polled.
    pub(super) in_news: bool,
}

impl<T> Inbox<T> {
    pub(super) fn new() -> Self {
        Self {
            entries: VecDeque::new(),
            charged: 0,
            in_news: false,
        }
    }

    /// Adds a copy of `bytes`, unless `limit` has been reached, and lends it for changes.
    pub(super) fn push(
        &mut self,
        label: T,
        bytes: &[u8],
        limit: usize,
    ) -> Result<&mut [u8], DropReason> {
        if self.charged >= limit {
            return Err(DropReason::BufferLimit);
        }
        self.charged += bytes.len() + OVERHEAD;
        let index = self.entries.len();
        self.entries.push_back((label, bytes.to_vec()));
        Ok(&mut self.entries[index].1)
    }

    pub(super) fn front(&self) -> Result<(&T, &[u8]), Error> {
        let (label, bytes) = self.entries.front().ok_or(Error::WouldBlock)?;
        Ok((label, bytes))
    }

    pub(super) fn pop(&mut self) -> Result<(T, Vec<u8>), Error> {
        let (label, bytes) = self.entries.pop_front().ok_or(Error::WouldBlock)?;
        self.charged -= bytes.len() + OVERHEAD;
        Ok((label, bytes))
    }
}
