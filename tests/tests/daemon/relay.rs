//! The relay behind the fixed command line.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::time::Duration;

use thintcp_tests::{Pair, Site};

use crate::*;

#[test]
#[ignore = "needs root"]
fn a_dead_backend_resets_the_player_and_may_start_later() {
    let site = Site::wired().routed();
    let daemon = site.daemon(Site::ROUTED);
    assert_turned_away(&site, RELAY);
    assert_says(
        &daemon.wait_for("cannot reach the backend"),
        &["127.0.0.1:7000"],
    );

    let backend = site.listen("127.0.0.1:7000");
    assert_eq!(site.join(RELAY, &backend).seen_as(), LOOPBACK);
}

#[test]
#[ignore = "needs root"]
fn a_half_close_and_a_reset_pass_through() {
    let site = Site::wired().routed();
    let backend = site.listen("127.0.0.1:7000");
    let daemon = site.daemon(Site::ROUTED);

    let Pair {
        mut player,
        mut server,
    } = site.join(RELAY, &backend);
    player.shutdown(Shutdown::Write).unwrap();
    assert_eq!(server.read(&mut [0]).unwrap(), 0);
    server.write_all(b"farewell").unwrap();
    drop(server);
    assert_eq!(std::io::read_to_string(&mut player).unwrap(), "farewell");
    daemon.wait_for("reason=client_closed");

    let Pair { player, server } = site.join(RELAY, &backend);
    socket2::SockRef::from(&server)
        .set_linger(Some(Duration::ZERO))
        .unwrap();
    drop(server);
    assert_reset(&player);
    daemon.wait_for("reason=backend_reset");
}

#[test]
#[ignore = "needs root"]
fn bulk_crosses_a_lossy_link_both_ways_in_every_mode() {
    let site = Site::lossy("--rtt 2ms --loss 2%").routed();
    let _game = site.game("--listen 127.0.0.1:7000 --bulk 500kB");
    for flags in [
        "--redundancy off --offload off",
        "--redundancy rdb",
        "--copies 3 --threads 2",
    ] {
        let mut daemon = site.daemon(&format!("{} {flags}", Site::ROUTED));
        let client = format!("gen --json --connect {RELAY} --connections 2 --bulk 500kB");
        let report = site.tool(&site.players, &client).json();
        assert!(
            report["bytes_received"].as_u64() >= Some(1_000_000),
            "{report}"
        );
        daemon.signal("SIGTERM");
        daemon.succeed();
    }
}

#[test]
#[ignore = "needs root"]
fn a_raw_socket_serves_a_spare_address_of_the_network() {
    let site = Site::wired();
    let backend = site.listen("127.0.0.1:7000");
    let _daemon = site.daemon("--raw wan0 --listen 10.77.0.9:7000 --backend 127.0.0.1:7000");
    site.join("10.77.0.9:7000", &backend);
}

#[test]
#[ignore = "needs root"]
fn client_mode_dials_out_from_the_hosts_own_address() {
    let site = Site::wired();
    let backend = site.listen("[::]:7000");
    for (server, seen_as) in [(PUBLIC, PLAYER), ("[fd77::1]:7000", "fd77::2")] {
        let flags = format!("--client --listen 6000 --backend {server}");
        let mut daemon = site.launch(&site.players, &flags).ready();
        assert_eq!(site.join("127.0.0.1:6000", &backend).seen_as(), seen_as);
        daemon.stop();
    }
}

#[test]
#[ignore = "needs root"]
fn deleting_the_device_ends_the_daemon_with_a_message() {
    let site = Site::wired();
    let mut daemon = site.daemon(STEERED);
    site.server.run("ip link delete thin0");
    assert_says(&daemon.fail(), &["error: ", "thin0"]);
    assert_eq!(
        site.server.run("sysctl -n net.ipv4.conf.wan0.forwarding"),
        "0\n"
    );
}

#[test]
#[ignore = "needs root"]
fn a_player_whose_acks_always_wait_gets_bundles() {
    let site = Site::lossy("--rtt 104ms").routed();
    let backend = site.listen("127.0.0.1:7000");
    let _daemon = site.daemon(Site::ROUTED);
    let Pair { player, mut server } = site.join(RELAY, &backend);
    server.set_nodelay(true).unwrap();
    let mut bundles_after_more_ticks = || {
        for millisecond in 0..3000 {
            // Linux forgets this at each duplicate.
            (socket2::SockRef::from(&player).set_tcp_quickack(false)).unwrap();
            if millisecond % 50 == 0 {
                server.write_all(&[0; 120]).unwrap();
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        site.status()[0]["connections"][0]["bundles"].as_u64()
    };
    // Until one is known to have arrived, only ten are tried in a minute.
    assert!((0..8).any(|_| bundles_after_more_ticks() > Some(20)));
}
