//! What a call comes to, as a number and in words.

use std::ffi::CStr;
use std::io;

use thintcp_core::Error;

/// The outcome of a call. Everything but `OK` is negative, and later releases may add more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
#[non_exhaustive]
pub enum Code {
    /// It was done.
    Ok = 0,
    /// Nothing can be done yet: try again in the next frame.
    WouldBlock = -1,
    /// The peer has closed, and all that it sent has been received.
    EndOfStream = -2,
    /// A pointer is null, a port is 0, or a text is no address.
    InvalidArgument = -3,
    /// The socket was closed or never opened, or is a listener in place of a connection or the reverse.
    InvalidSocket = -4,
    /// The host's name could not be found.
    UnknownHost = -5,
    /// UDP got no answer: it may be blocked, so try plain TCP.
    NoAnswer = -6,
    /// The server has no listener on that port, or no room.
    Refused = -7,
    /// The peer has reset or forgotten the connection.
    Reset = -8,
    /// The peer stopped answering.
    TimedOut = -9,
    /// Sending was shut down.
    ShutDown = -10,
    /// Another socket has that UDP port.
    AddressInUse = -11,
    /// The address is not this machine's, or the port needs privilege.
    AddressNotAvailable = -12,
    /// The system refused a socket or a thread.
    System = -13,
    /// A fault in thintcp. The context can only be freed.
    Internal = -14,
}

const TEXTS: [(Code, &CStr); 15] = [
    (Code::Ok, c"done"),
    (Code::WouldBlock, c"not yet; try again later"),
    (Code::EndOfStream, c"the peer has closed the connection"),
    (
        Code::InvalidArgument,
        c"a pointer is null, a port is 0, or a text is no address",
    ),
    (
        Code::InvalidSocket,
        c"the socket is closed, or of the wrong kind for this call",
    ),
    (
        Code::UnknownHost,
        c"cannot find that host; check its spelling",
    ),
    (
        Code::NoAnswer,
        c"no answer over UDP; check the carrier's port, or use plain TCP",
    ),
    (
        Code::Refused,
        c"the server refused the connection; check the game's port",
    ),
    (Code::Reset, c"the connection was reset"),
    (Code::TimedOut, c"the peer stopped answering"),
    (Code::ShutDown, c"cannot send after a shutdown"),
    (
        Code::AddressInUse,
        c"that UDP port is in use; choose another",
    ),
    (
        Code::AddressNotAvailable,
        c"cannot listen there; use a local address and a port from 1024",
    ),
    (Code::System, c"the system refused a socket or a thread"),
    (
        Code::Internal,
        c"a fault in thintcp; free the context, and please report it",
    ),
];

/// C may pass any number, which as a [`Code`] would be undefined behaviour.
pub(crate) fn text(number: i32) -> &'static CStr {
    let found = TEXTS.iter().find(|(code, _)| *code as i32 == number);
    found.map_or(c"an unknown result", |(_, text)| text)
}

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        match error {
            Error::WouldBlock => Self::WouldBlock,
            Error::Closed => Self::InvalidSocket,
            Error::Reset => Self::Reset,
            Error::Refused => Self::Refused,
            Error::TimedOut => Self::TimedOut,
            Error::HostUnreachable | Error::NetworkUnreachable => Self::NoAnswer,
            Error::Shutdown => Self::ShutDown,
            Error::AddrInUse => Self::AddressInUse,
            Error::AddrNotAvailable | Error::Config(_) => Self::InvalidArgument,
            _ => Self::System,
        }
    }
}

impl From<io::Error> for Code {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{AddrInUse, AddrNotAvailable, PermissionDenied};
        match error.kind() {
            AddrInUse => Self::AddressInUse,
            AddrNotAvailable | PermissionDenied => Self::AddressNotAvailable,
            _ => Self::System,
        }
    }
}
