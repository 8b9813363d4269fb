//! Several endpoints behind the same addresses, one to a thread.

use core::net::SocketAddr;

use crate::ConfigError;
use crate::conn::Flow;
use crate::support::Key;

/// An endpoint's place among several that share the same addresses and listeners.
///
/// A connection belongs to the shard that its addresses hash to, so any shard can tell
/// where a packet should go without asking the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: usize,
    count: usize,
    key: Key,
}

impl Shard {
    /// Shard number `index` of `count`. All must have the same `key`; keep it secret, so that
    /// peers cannot aim at one shard.
    pub fn new(index: usize, count: usize, key: [u8; 16]) -> Self {
        Self {
            index,
            count,
            key: Key(key),
        }
    }

    /// The index of the shard that a connection between these addresses belongs to.
    pub fn owner(&self, local: SocketAddr, remote: SocketAddr) -> usize {
        match self.count {
            0 | 1 => 0,
            count => (self.key.hash(Flow::new(local, remote)) % count as u64) as usize,
        }
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        ConfigError::check("the number of shards", self.count, 1..=1024)?;
        ConfigError::check("the shard index", self.index, 0..=self.count - 1)
    }
}
