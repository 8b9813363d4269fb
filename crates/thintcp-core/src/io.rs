//! The values that pass between an endpoint and its driver.

use alloc::vec::Vec;
use core::net::IpAddr;

use crate::DropReason;

/// Defines an id made of a slot and a generation.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) slot: u32,
            pub(crate) generation: u32,
        }

        impl $name {
            /// A small number for indexing side tables. It is reused after a release.
            pub fn index(self) -> usize {
                self.slot as usize
            }
        }
    };
}

id! {
    /// Names a connection. Once released, it never names another.
    ConnectionId
}

id! {
    /// Names a listener. Once released, it never names another.
    ListenerId
}

id! {
    /// Names a UDP socket. Once closed, it never names another.
    UdpId
}

/// Something that the application may want to act on.
///
/// A connection reports nothing before it is accepted or after it is released, so try to
/// read right after [`accept`](crate::Endpoint::accept).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The listener has connections to accept, or requests to decide on.
    Acceptable(ListenerId),
    /// A connection opened by [`connect`](crate::Endpoint::connect) or
    /// [`admit`](crate::Endpoint::admit) is established.
    Connected(ConnectionId),
    /// More data, or the end of the stream, has arrived.
    Readable(ConnectionId),
    /// There is room again, after a write that was short or refused.
    Writable(ConnectionId),
    /// The peer acknowledged our FIN, and so everything written.
    Finished(ConnectionId),
    /// The connection ended early; [`error`](crate::Endpoint::error) says why.
    Failed(ConnectionId),
    /// A datagram or an error has arrived for the UDP socket.
    Datagram(UdpId),
    /// [`next_unhandled`](crate::Endpoint::next_unhandled) has packets.
    Unhandled,
}

/// What became of an incoming packet.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It was processed.
    Handled,
    /// It was discarded and counted. A reset or an ACK may have been queued in answer.
    Dropped(DropReason),
    /// It belongs to another [`Shard`](crate::Shard), whose endpoint should be given it.
    Elsewhere {
        /// That shard's index.
        shard: usize,
        /// The packet, reassembled if it came in fragments.
        packet: Vec<u8>,
    },
}

/// A packet that has been written to the caller's buffer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transmit {
    /// Its length, from the start of the IP header.
    pub len: usize,
    /// Its destination address.
    pub destination: IpAddr,
    /// The work left to the device, if any.
    pub offload: Option<Offload>,
}

/// Work left to the device. The TCP checksum field holds only the pseudo-header's sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offload {
    /// Where the TCP header starts.
    pub ip_header_len: u16,
    /// Where the payload starts.
    pub header_len: u16,
    /// If the packet must be cut into segments: the payload of each.
    pub segment_size: Option<u16>,
}
