//! Shadow mode, beside the kernel's own TCP.

mod hosts;
mod operating;
mod programs;

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::Value;
use thintcp_tests::{Host, Pair, Site, eventually};

/// A long timeout keeps a stall of the machine from passing for a silent peer.
const SHADOW: &str = "--shadow wan0 --ports 7000,7100-7199 --min-rto 30s";

/// From now on, the data that the server's kernel sends is lost at `players`, and only copies
/// arrive: they pass no netfilter hook on their way out, and are never ECN-capable.
fn lose_originals(site: &Site, players: &Host) {
    site.server.run(
        "nft 'add table inet brand
              add chain inet brand out { type filter hook postrouting priority 0; }
              add rule inet brand out tcp flags & psh != 0 ip ecn set ect0
              add rule inet brand out tcp flags & psh != 0 ip6 ecn set ect0'",
    );
    players.run(
        "nft 'add table inet lose
              add chain inet lose in { type filter hook prerouting priority 0; }
              add rule inet lose in ip ecn ect0 drop
              add rule inet lose in ip6 ecn ect0 drop'",
    );
}

/// Sends `len` bytes to the player, and fails unless exactly those arrive.
#[track_caller]
fn deliver(pair: &Pair, len: usize) {
    let message: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..))
        .take(len)
        .collect();
    let mut received = vec![0; len];
    (&pair.server).write_all(&message).unwrap();
    (&pair.player)
        .read_exact(&mut received)
        .expect("a copy arrives");
    assert!(received == message);
}

#[track_caller]
fn assert_nothing_arrives(pair: &Pair) {
    (&pair.server).write_all(b"lost").unwrap();
    pair.player
        .set_read_timeout(Some(Duration::from_millis(300)))
        .unwrap();
    assert!((&pair.player).read(&mut [0]).is_err());
}

/// The figures of the first daemon's first range of ports.
fn figures(site: &Site) -> Value {
    site.status()[0]["ports"][0].take()
}

#[track_caller]
fn wait_for_copies(site: &Site) {
    eventually("copies are sent", || figures(site)["redundant_bytes"] != 0);
}
