//! Why a call failed.

use alloc::string::String;
use core::fmt::Display;
use core::ops::RangeInclusive;

use alloc::format;

/// Why a call on an [`Endpoint`](crate::Endpoint) failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing can be done now; an [`Event`](crate::Event) will say when.
    #[error("the operation would block")]
    WouldBlock,
    /// The id names a connection or listener that has been released.
    #[error("the socket is closed")]
    Closed,
    /// The peer reset the connection.
    #[error("connection reset by peer")]
    Reset,
    /// Nothing listens at the remote address.
    #[error("connection refused")]
    Refused,
    /// The peer stopped answering.
    #[error("connection timed out")]
    TimedOut,
    /// This side reset the connection.
    #[error("connection aborted")]
    Aborted,
    /// A router reported that the host cannot be reached.
    #[error("host unreachable")]
    HostUnreachable,
    /// A router reported that the network cannot be reached.
    #[error("network unreachable")]
    NetworkUnreachable,
    /// The stream was shut down for writing.
    #[error("cannot write after shutdown")]
    Shutdown,
    /// The address is taken, or no port is free.
    #[error("address in use")]
    AddrInUse,
    /// The local address is not one of the endpoint's, or the remote one names no host.
    #[error("address not available")]
    AddrNotAvailable,
    /// The endpoint holds `max_connections` already.
    #[error("too many connections")]
    TooManyConnections,
    /// A setting was refused.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A datagram or a packet cannot be sent in one piece.
    #[error("message too long: send at most {limit} bytes at a time")]
    TooLong {
        /// The most bytes that can.
        limit: usize,
    },
    /// The bytes are not an IPv4 or IPv6 packet.
    #[error("not an IP packet: check its version, its lengths and its header checksum")]
    NotIp,
}

/// A setting that was refused. The message names the values that would do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

impl ConfigError {
    pub(crate) fn unknown<T: Display>(
        what: &str,
        name: &str,
        valid: impl IntoIterator<Item = T>,
    ) -> Self {
        let valid: alloc::vec::Vec<String> =
            valid.into_iter().map(|name| format!("{name}")).collect();
        Self(format!(
            "unknown {what} {name:?}: choose one of {}",
            valid.join(", ")
        ))
    }

    pub(crate) fn check<T: PartialOrd + core::fmt::Debug>(
        name: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        let (low, high) = range.into_inner();
        Err(Self(format!(
            "{name} is {value:?}, but must be from {low:?} to {high:?}"
        )))
    }
}
