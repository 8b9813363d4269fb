//! A path on which only shadow mode's copies arrive.

use std::io::{Read, Write};
use std::time::Duration;

use crate::{Host, Pair, Site};

/// From now on, the data that the server's kernel sends is lost at `players`, and only copies
/// arrive: they pass no netfilter hook on their way out, and are never ECN-capable.
pub fn lose_originals(site: &Site, players: &Host) {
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
pub fn deliver(pair: &Pair, len: usize) {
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

/// Fails if a message gets through.
#[track_caller]
pub fn assert_nothing_arrives(pair: &Pair) {
    (&pair.server).write_all(b"lost").unwrap();
    pair.player
        .set_read_timeout(Some(Duration::from_millis(300)))
        .unwrap();
    assert!((&pair.player).read(&mut [0]).is_err());
}
