//! Secrets and chance, all derived from the caller's seed.

use core::hash::{Hash, Hasher};

use siphasher::sip::SipHasher13;

/// A secret that makes hashes unpredictable to peers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key(pub(crate) [u8; 16]);

impl Key {
    #[inline]
    pub(crate) fn hash(&self, value: impl Hash) -> u64 {
        let mut hasher = SipHasher13::new_with_key(&self.0);
        value.hash(&mut hasher);
        hasher.finish()
    }
}

impl core::fmt::Debug for Key {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str("Key(..)")
    }
}

/// A keyed hash of a counter: one output tells nothing about the next.
#[derive(Debug)]
pub(crate) struct Random {
    key: Key,
    stream: u128,
}

impl Random {
    pub(crate) fn new(seed: [u8; 32]) -> Self {
        let halves = seed.as_chunks().0;
        Self {
            key: Key(halves[0]),
            stream: u128::from_le_bytes(halves[1]),
        }
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.stream = self.stream.wrapping_add(1);
        self.key.hash(self.stream)
    }

    /// Uniform in [0, 1).
    pub(crate) fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(crate) fn key(&mut self) -> Key {
        Key((u128::from(self.bits()) << 64 | u128::from(self.bits())).to_le_bytes())
    }
}
