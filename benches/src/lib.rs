//! Times a TCP stack alone, in memory.
//!
//! A [`Work`] is first played between the stack and a real peer over a simulated link, and
//! all that the stack takes in is recorded on a [`Tape`]. Both thintcp and smoltcp are
//! deterministic, so the tape can then be fed to a fresh stack with no peer and no link
//! in the measurement.

mod record;
mod smol;
mod stack;
mod tape;
mod work;

pub use smol::Smoltcp;
pub use stack::{Stack, Thintcp};
pub use tape::{Cued, Tape};
pub use work::Work;

/// The heap that thintcp holds for each connection once all have been idle for a while,
/// in bytes, and whether a timer is still set.
pub fn idle_cost(connections: usize) -> (usize, bool) {
    let work = Work::messages(thintcp_core::Redundancy::Adaptive)
        .among(connections, connections)
        .lasting(2 * connections);
    let tape = Tape::<Thintcp>::record(work.until_idle());
    let mut stack = None;
    let heap = allocation_counter::measure(|| stack = Some(tape.cue().play()));
    let wakes = stack.is_some_and(|stack| stack.next_deadline().is_some());
    (heap.bytes_current as usize / connections, wakes)
}
