//! thintcp on real devices.

mod clock;
pub mod device;
pub mod interface;
mod sys;
mod util;

pub use ipnet::IpNet;
pub use thintcp_core as proto;
