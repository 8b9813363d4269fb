//! The thintcp protocol: TCP with redundant copies for thin streams.

#![no_std]
#![forbid(unsafe_code)]

mod time;

pub use time::Instant;
