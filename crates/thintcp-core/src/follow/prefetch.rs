//! Warms the cache for a batch of packets.
//!
//! With many players, each has left the cache by its next packet, and waiting for memory takes
//! longer than the work. Loads for different players can overlap, but those of one follow its
//! pointers. So each level of pointers gets a pass over the whole batch.

use super::Follower;
use crate::conn::Flow;
use crate::support::{Prefetch, prefetch_boxed};
use crate::wire::captured;

impl Follower {
    /// The most packets or streams in a batch.
    #[doc(hidden)]
    pub const LOOKAHEAD: usize = 32;

    /// Has it show `prefetch` the memory that it will soon need.
    #[doc(hidden)]
    pub fn set_prefetch(&mut self, prefetch: Prefetch) {
        self.prefetch = Some(prefetch);
    }

    /// Loads the memory that these packets will need. Each says whether it is outgoing.
    #[doc(hidden)]
    pub fn prefetch<'a>(&self, packets: impl Iterator<Item = (&'a [u8], bool)>) {
        let hashes = packets.filter_map(|(packet, is_outgoing)| self.hash_of(packet, is_outgoing));
        let (mut all_hashes, mut slots) = ([0; Self::LOOKAHEAD], [0; Self::LOOKAHEAD]);
        let hashes = fill(&mut all_hashes, hashes);
        let guesses = hashes.iter().filter_map(|&hash| self.table.guess(hash));
        self.prefetch_streams(fill(&mut slots, guesses));
    }

    fn hash_of(&self, packet: &[u8], is_outgoing: bool) -> Option<u64> {
        let (source, destination) = captured::ends(packet)?;
        let flow = match is_outgoing {
            true => Flow::new(source, destination),
            false => Flow::new(destination, source),
        };
        Some(self.table.hash(&flow))
    }

    pub(super) fn prefetch_streams(&self, slots: &[usize]) {
        let Some(prefetch) = self.prefetch else {
            return;
        };
        let entries = slots.iter().filter_map(|&slot| self.table.get(slot));
        for entry in entries.clone() {
            entry.prefetch(prefetch);
        }
        let streams = entries.map(|entry| &entry.stream);
        for stream in streams.clone() {
            stream.copier.prefetch(prefetch);
            stream.held.flight.prefetch(prefetch);
            stream.held.log.prefetch(prefetch);
            prefetch_boxed(prefetch, &stream.fair_rate);
        }
        for stream in streams {
            stream.copier.prefetch_further(&self.shared.crowd, prefetch);
        }
    }
}

/// Puts as many `items` into `room` as fit.
fn fill<T>(room: &mut [T], items: impl Iterator<Item = T>) -> &[T] {
    let count = (room.iter_mut().zip(items))
        .map(|(place, item)| *place = item)
        .count();
    &room[..count]
}
