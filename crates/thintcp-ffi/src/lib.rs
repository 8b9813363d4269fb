//! thintcp for C, and for any language that can call it: connections over the UDP carrier.
//!
//! `include/thintcp.h` is generated from this crate, and `docs/c-api.md` is its manual. Only
//! `api` handles pointers; `sockets` does the work, and `context` decides who drives that.

mod api;
mod code;
mod context;
mod sockets;
mod statistics;

pub use api::*;
pub use code::Code;
pub use context::Context;
pub use sockets::Handle;
pub use statistics::Statistics;
