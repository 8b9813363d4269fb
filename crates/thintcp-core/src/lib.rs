//! The thintcp protocol: TCP with redundant copies for thin streams.

#![no_std]
#![forbid(unsafe_code)]
#![expect(
    dead_code,
    unused_imports,
    reason = "the endpoint that reads TCP segments comes next"
)]

extern crate alloc;

mod error;
pub mod router;
mod stats;
mod time;
mod wire;

pub use error::{ConfigError, Error};
pub use stats::{Counters, DropReason, Stats};
pub use time::Instant;
pub use wire::Checksum;
