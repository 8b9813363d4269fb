//! Shadow mode, beside the kernel's own TCP.

mod hosts;
mod operating;
mod programs;

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::Value;
use thintcp_tests::originals::{assert_nothing_arrives, deliver, lose_originals};
use thintcp_tests::{Pair, Site, eventually};

/// A long timeout keeps a stall of the machine from passing for a silent peer.
const SHADOW: &str = "--shadow wan0 --ports 7000,7100-7199 --min-rto 30s";

/// The figures of the first daemon's first range of ports.
fn figures(site: &Site) -> Value {
    site.status()[0]["ports"][0].take()
}

#[track_caller]
fn wait_for_copies(site: &Site) {
    eventually("copies are sent", || figures(site)["redundant_bytes"] != 0);
}
