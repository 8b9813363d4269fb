//! A lossy path between two hosts, made by `thintcp link`.

use crate::{Host, Process, binary};

/// A running link emulator.
///
/// Each host gets an interface `wan0` and default routes through it. The left one
/// is 10.77.0.1 and fd77::1, the right one 10.77.0.2 and fd77::2. A host that
/// relays to a device of its own must have forwarding switched on.
#[derive(Debug)]
pub struct LossyLink(Process);

impl LossyLink {
    /// Joins two hosts. `flags` are those of `thintcp link`: `"--rtt 20ms --loss 5%"`.
    pub fn new(left: &Host, right: &Host, flags: &str) -> Self {
        let (near, far) = (left.path(), right.path());
        let flags = format!("link --left {near} --right {far} --json {flags}");
        let process = left.spawn(binary("thintcp"), &flags);
        process.wait_for("link is up");
        Self(process)
    }

    /// The id of its process.
    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Takes the link down, and returns its counts of packets for each direction.
    pub fn stop(mut self) -> serde_json::Value {
        self.0.signal("SIGTERM");
        self.0.json()
    }
}
