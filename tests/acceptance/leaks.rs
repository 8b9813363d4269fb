//! Connections that end, however they end, leave nothing behind.

use std::io::Read;
use std::thread::sleep;
use std::time::{Duration, Instant};

use thintcp_tests::{Process, Site, eventually};

use crate::*;

/// A daemon that is ready may still hold some for its checks of the host.
fn descriptors_at_rest(daemon: &Process) -> usize {
    sleep(Duration::from_secs(1));
    daemon.descriptors()
}

#[test]
fn idle_players_who_vanish_take_their_backend_sockets_with_them() {
    const TIMEOUT: Duration = Duration::from_secs(10);
    let site = Site::wired();
    let backend = site.listen("127.0.0.1:7000");
    let daemon = site.daemon(&format!("{STEERED} --dead-peer-timeout {TIMEOUT:?}"));
    let at_rest = descriptors_at_rest(&daemon);
    let pairs: Vec<_> = (0..200).map(|_| site.join(PUBLIC, &backend)).collect();

    let (gone, staying) = pairs.split_at(100);
    let port = |pair: &thintcp_tests::Pair| pair.player.local_addr().unwrap().port().to_string();
    let ports = gone.iter().map(port).collect::<Vec<_>>().join(",");
    site.players.run(&format!(
        "nft 'add table ip t; add chain ip t in {{ type filter hook input priority 0; }}
              add rule ip t in tcp dport {{ {ports} }} drop'"
    ));
    let vanished = Instant::now();
    for pair in gone {
        let outcome = (&pair.server).read(&mut [0]).map_err(|error| error.kind());
        assert_eq!(outcome, Err(std::io::ErrorKind::ConnectionReset));
    }
    let took = vanished.elapsed();
    println!("100 of 200 were dropped within {took:.1?}, with a timeout of {TIMEOUT:?}");
    assert!(took < TIMEOUT + Duration::from_secs(1));

    sleep(TIMEOUT);
    assert_eq!(site.relayed(), [100]);
    eventually("only their sockets are left", || {
        daemon.descriptors() == at_rest + 100
    });
    staying.iter().for_each(|pair| pair.talk());
}

#[test]
fn memory_does_not_climb_over_five_rounds_of_five_thousand_connections() {
    let site = Site::wired();
    let daemon = site.daemon(STEERED);
    let at_rest = descriptors_at_rest(&daemon);
    let _game = site.game("--listen 127.0.0.1:7000 --size 120B --gap 2s");
    let peaks = [1, 2, 3, 4, 5].map(|round| {
        let flags = format!("gen --json --connect {PUBLIC} --connections 5000 --size 20B --gap 5s");
        let mut players = site.tool(&site.players, &flags);
        eventually("all have joined", || daemon.descriptors() >= at_rest + 5000);
        sleep(Duration::from_secs(2));
        let peak = daemon.resident_kib();
        players.signal("SIGTERM");
        assert_eq!(report(&mut players)["connections"], 5000);
        eventually("all have left", || daemon.descriptors() == at_rest);
        println!(
            "round {round}: {peak} KiB with all, {} KiB after",
            daemon.resident_kib()
        );
        peak
    });
    // A tenth is 500 bytes for each connection of one round, and leaves the allocator some play.
    assert!(peaks[4] <= peaks[0] * 11 / 10, "memory climbs");
}
