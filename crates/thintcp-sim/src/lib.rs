//! A network simulator that runs the real thintcp stack on a virtual clock.

pub mod latency;
pub mod traffic;
