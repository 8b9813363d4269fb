//! The receiving half: reassembly, the window, and when to acknowledge.

mod acks;
mod reassembly;
mod window;

pub(crate) use acks::AckTimer;
pub(crate) use reassembly::{Arrival, Reassembly};
pub(crate) use window::ReceiveWindow;
