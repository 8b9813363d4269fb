//! Packet buffers, used again and again.

/// ACKs and thin streams fit in this, and do not take the buffers of full segments.
const SMALL: usize = 256;
const MAX_KEPT: usize = 64;

/// The buffers of packets that have arrived. The newest is still in the processor's cache,
/// which those that the allocator would merge and hand out are not.
#[derive(Debug, Default)]
pub(super) struct Spares([Vec<Vec<u8>>; 2]);

impl Spares {
    pub(super) fn copy_of(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut packet = self.of_size(bytes.len()).pop().unwrap_or_default();
        packet.clear();
        packet.reserve_exact(bytes.len());
        packet.extend_from_slice(bytes);
        packet
    }

    pub(super) fn keep(&mut self, packet: Vec<u8>) {
        let spares = self.of_size(packet.len());
        if spares.len() < MAX_KEPT {
            spares.push(packet);
        }
    }

    fn of_size(&mut self, len: usize) -> &mut Vec<Vec<u8>> {
        &mut self.0[usize::from(len > SMALL)]
    }
}
