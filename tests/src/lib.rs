//! A harness for tests on real devices.
//!
//! Every [`Host`] is a network namespace without a name, so nothing outlives the
//! test, and the machine's own network is never touched. Making one needs root:
//! mark such tests `#[ignore = "needs root"]`.

mod binaries;
mod host;
mod json;
mod link;
pub mod openttd;
pub mod originals;
mod process;
mod site;
mod user;

use std::time::{Duration, Instant};

pub use binaries::{binary, example, unpacked, workspace_root};
pub use host::{Host, veth};
pub use json::parse_json;
pub use link::LossyLink;
pub use process::Process;
pub use site::{Pair, Site, accept, connect};
pub use user::User;

/// How long a test waits for something that should be prompt. Generous, since
/// the machine may be loaded: only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Polls until `probe` gives a value, or `None` once [`PATIENCE`] runs out.
pub fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let value = probe();
        if value.is_some() || Instant::now() > deadline {
            return value;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until `condition` holds, and fails the test if it never does.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let held = poll(|| condition().then_some(()));
    assert!(held.is_some(), "gave up waiting until {what}");
}
