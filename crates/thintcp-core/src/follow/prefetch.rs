//! Warms the cache for a batch of packets.
//!
//! With many players, each has left the cache by its next packet, and waiting for memory takes
//! longer than the work. Loads for different players can overlap, but those of one follow its
//! pointers. So each level of pointers gets a pass over the whole batch.

use super::Follower;
use crate::Checksum;
use crate::support::{Prefetch, prefetch_value};
use crate::wire::captured::Captured;

impl Follower {
    /// The most packets that [`Self::prefetch`] looks at.
    #[doc(hidden)]
    pub const LOOKAHEAD: usize = 32;

    /// Shows `prefetch` the memory that these packets will need. Each says whether it is outgoing.
    #[doc(hidden)]
    pub fn prefetch<'a>(
        &self,
        packets: impl Iterator<Item = (&'a [u8], bool)>,
        prefetch: Prefetch,
    ) {
        let mut slots = [None; Self::LOOKAHEAD];
        for (slot, (packet, is_outgoing)) in slots.iter_mut().zip(packets) {
            *slot = self.likely_slot(packet, is_outgoing);
        }
        self.prefetch_slots(&slots, prefetch);
    }

    fn likely_slot(&self, packet: &[u8], is_outgoing: bool) -> Option<usize> {
        let captured = Captured::parse(packet, Checksum::Trusted)?;
        let flow = match is_outgoing {
            true => captured.outgoing_flow(),
            false => captured.incoming_flow(),
        };
        self.table.guess(self.table.hash(&flow))
    }

    fn prefetch_slots(&self, slots: &[Option<usize>], prefetch: Prefetch) {
        let entries = slots.iter().flatten().map(|&slot| &self.table[slot]);
        for entry in entries.clone() {
            prefetch_value(prefetch, entry);
        }
        for stream in entries.clone().map(|entry| &entry.stream) {
            stream.copier.prefetch(prefetch);
            stream.held.flight.prefetch(prefetch);
            stream.held.bytes.prefetch(prefetch);
        }
        for entry in entries {
            (entry.stream.copier).prefetch_address(&self.shared.crowd, prefetch);
        }
    }
}
