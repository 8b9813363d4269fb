//! Relays connections between thintcp and the kernel's TCP, so that unchanged
//! programs get thintcp's protection.
//!
//! Each queue of the device has a thread with one event loop, which owns its
//! share of the connections. There is no task, buffer or channel per connection:
//! bytes go straight between the kernel's socket and thintcp's rings, and one
//! side is not read while the other is full. No runtime is needed.
//!
//! [`shadow`] protects the kernel's own connections instead, without standing in their way.
//!
//! All of it is for users, as `thintcp_tun::relay`.
//!
//! ```no_run
//! # mod thintcp_tun { pub use {thintcp_relay as relay, thintcp_sockets::*}; }
//! use thintcp_tun::EndpointConfig;
//! use thintcp_tun::device::Tun;
//! use thintcp_tun::relay::{Relay, Route};
//!
//! let queues = Tun::builder("thin0").address("10.78.0.1/24".parse()?).open_queues(2)?;
//! let route = Route::inbound("10.78.0.2:7000".parse()?, vec!["127.0.0.1:7000".parse()?]);
//! let relay = Relay::builder(queues, EndpointConfig::default())
//!     .on_event(|event| println!("{event:?}"))
//!     .start(vec![route])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod capture;
mod handle;
mod kernel;
mod lag;
mod listeners;
mod pipe;
mod plan;
mod proxy;
mod report;
mod route;
mod session;
mod sessions;
pub mod shadow;
mod shard;

use std::io;
use std::net::SocketAddr;

use thintcp_core::ConfigError;
use thintcp_io::plumbing::SetupError;

pub use handle::{Builder, Relay};
pub use proxy::{ParseProxyProtocolError, ProxyProtocol};
pub use report::{CloseReason, Connection, Event, Stats};
pub use route::{Direction, Route};

/// Why a [`Relay`] could not start, change or answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A route's address could not be bound.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// The route's `listen` address.
        address: SocketAddr,
        /// What stood in the way.
        source: io::Error,
    },
    /// A route has no backend.
    #[error("the listener on {route} has no backend")]
    NoBackend {
        /// The route's `listen` address.
        route: SocketAddr,
    },
    /// Two routes listen on the same address.
    #[error("there are two listeners on {route}")]
    DuplicateRoute {
        /// Their `listen` address.
        route: SocketAddr,
    },
    /// The device cannot serve these addresses.
    #[error(transparent)]
    Device(io::Error),
    /// The system refused a thread or a descriptor.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The relay is draining, and takes no new settings.
    #[error("the relay is draining")]
    Draining,
    /// A packet loop did not answer in time.
    #[error("a packet loop does not answer")]
    Unresponsive,
    /// A packet loop has ended.
    #[error("a packet loop has ended")]
    Stopped,
}

impl From<SetupError> for Error {
    fn from(error: SetupError) -> Self {
        match error {
            SetupError::Config(error) => Self::Config(error),
            SetupError::Device(error) => Self::Device(error),
        }
    }
}
