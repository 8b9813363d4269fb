//! Packets to values and back. Nothing here knows about connections.
//!
//! Parsing uses smoltcp's packet views but not its `Repr` types, which drop
//! ECN, unknown options and the fourth SACK block.

pub(crate) mod captured;
mod checksum;
mod fragment;
pub(crate) mod icmp;
pub(crate) mod ip;
mod numbers;
mod offload;
pub(crate) mod tcp;
pub(crate) mod udp;

pub(crate) use numbers::{RawWindow, SeqNum, Survival, Timestamp, WindowScale};
pub(crate) use offload::finish_checksum;

/// What the device knows about an incoming packet's TCP or UDP checksum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checksum {
    /// The endpoint must verify it.
    Unverified,
    /// It was verified already, or the packet never left this machine and has none.
    Trusted,
}

fn be_u16(bytes: &[u8]) -> Option<u16> {
    bytes.first_chunk().copied().map(u16::from_be_bytes)
}

fn be_u32(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_be_bytes)
}

/// Walks IPv4 or TCP options, which share one layout, yielding the offset of
/// each option's value, its kind and the value. Stops at the first bad length.
fn options(bytes: &[u8]) -> impl Iterator<Item = (usize, u8, &[u8])> {
    const END: u8 = 0;
    const PADDING: u8 = 1;
    let mut at = 0;
    core::iter::from_fn(move || {
        while *bytes.get(at)? == PADDING {
            at += 1;
        }
        let kind = Some(bytes[at]).filter(|&kind| kind != END)?;
        let value_at = at + 2;
        let end = at + usize::from(*bytes.get(at + 1)?);
        let value = bytes.get(value_at..end)?;
        at = end;
        Some((value_at, kind, value))
    })
}
