//! The send queue. It holds bytes, not packets: a packet is a range of the stream,
//! chosen when it is sent.

mod flight;
mod log;
mod mtu;
mod pacer;
mod peer;
mod queue;

pub(crate) use flight::{Fate, Flight, Kind, Record};
pub(crate) use log::{ResendLog, Transmission};
pub(crate) use mtu::PathMtu;
pub(crate) use pacer::Pacer;
pub(crate) use peer::Peer;
pub(crate) use queue::SendQueue;

/// The most bytes in one packet, with segmentation offload.
pub(crate) const MAX_PACKET: usize = u16::MAX as usize;
