//! The thintcp protocol: a TCP that hides loss on thin streams by sending redundant
//! copies inside ordinary segments.
//!
//! This crate does no I/O, reads no clock and draws no entropy, so the same code runs on a
//! real device and in a simulator. Start at [`Endpoint`]. For sockets on a device, use the
//! `thintcp-tun` crate.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

#[doc(hidden)]
pub mod cache;
pub mod cc;
mod choices;
mod config;
mod conn;
mod context;
mod endpoint;
mod error;
mod estimate;
pub mod follow;
mod info;
mod io;
mod recovery;
mod recv;
mod redundancy;
pub mod router;
mod send;
mod stats;
mod support;
mod time;
mod wire;

pub use choices::{AckMode, Protection, Recovery, Redundancy};
pub use config::{Config, EndpointConfig, Keepalive};
pub use context::Observer;
pub use endpoint::{Endpoint, Envelope, Refusal, Request, Shard};
pub use error::{ConfigError, Error};
pub use info::{Info, LeastVariant, LossEstimate, SendKind, State, Trace};
pub use io::{ConnectionId, Event, ListenerId, Offload, Transmit, UdpId, Verdict};
pub use stats::{Counters, DropReason, Stats};
pub use time::Instant;
pub use wire::Checksum;
