//! The devices that carry thintcp's packets, and the engine that joins one to the protocol.
//!
//! [`device`] and, on Linux, `interface` are for users, who get them from `thintcp-tun` or
//! `thintcp-sockets`. [`plumbing`] only joins thintcp's own crates.

// Android has no raw socket, and so leaves some helpers unused.
#![cfg_attr(target_os = "android", allow(dead_code))]

mod clock;
pub mod device;
mod engine;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub mod interface;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod netlink;
#[cfg(target_os = "linux")]
mod packet;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod sys;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod timer;
mod util;
#[cfg(unix)]
mod watch;
#[cfg(windows)]
mod windows;

/// What the sockets, the relay and the daemon share. Not for users: any release may change it.
pub mod plumbing {
    pub use crate::clock::is_tokio;
    pub use crate::engine::{Engine, SetupError, Stray, io_error};
    pub use crate::util::{lock, random_bytes, wait};
    #[cfg(unix)]
    pub use crate::watch::watch;
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub use crate::{netlink::request as netlink_request, sys::unacknowledged_bytes, timer::Timer};

    /// The socket that shadow mode watches through.
    #[cfg(target_os = "linux")]
    pub mod packet {
        pub use crate::packet::{MAX_DOWNLOADS, MAX_RANGES, PacketSocket, Seen, enable_prefetch};
    }

    /// The carrier's protocol without its socket, for the fuzzer.
    pub mod carrier {
        pub use crate::device::carrier::{Path, Protocol, Timeouts, Wire};
    }
}
