//! `--steer`: the public address stays, and the host is left as it was found.

use std::net::{TcpStream, UdpSocket};
use std::thread::sleep;
use std::time::Duration;

use thintcp_tests::{Host, PATIENCE, Site, accept, connect, eventually, veth};

use crate::*;

#[test]
#[ignore = "needs root"]
fn new_players_are_steered_and_all_else_is_left_alone() {
    let site = Site::wired();
    let before = settings(&site.server);
    let (backend, other) = (site.listen("[::]:7000"), site.listen("[::]:7001"));
    let earlier = site.join(PUBLIC, &backend);

    let mut daemon = site.daemon(STEERED);
    for address in [PUBLIC, "[fd77::1]:7000"] {
        assert_eq!(site.join(address, &backend).seen_as(), LOOPBACK);
    }
    earlier.talk();
    assert_eq!(site.join("10.77.0.1:7001", &other).seen_as(), PLAYER);
    let udp = site.server.enter(|| UdpSocket::bind(PUBLIC)).unwrap();
    udp.set_read_timeout(Some(PATIENCE)).unwrap();
    site.players
        .enter(|| UdpSocket::bind("0.0.0.0:0")?.send_to(b"x", PUBLIC))
        .unwrap();
    assert_eq!(udp.recv_from(&mut [0]).unwrap().1.ip().to_string(), PLAYER);

    daemon.stop();
    earlier.talk();
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), PLAYER);
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn players_reach_the_game_directly_after_a_hang_and_after_a_crash() {
    let site = Site::wired();
    let before = settings(&site.server);
    let backend = site.listen("0.0.0.0:7000");
    let mut daemon = site.daemon(STEERED);
    let relayed = site.join(PUBLIC, &backend);

    daemon.signal("SIGSTOP");
    sleep(Duration::from_secs(3));
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), PLAYER);
    daemon.signal("SIGCONT");
    relayed.talk();
    eventually("steering resumes", || {
        site.join(PUBLIC, &backend).seen_as() == LOOPBACK
    });

    daemon.signal("SIGKILL");
    daemon.wait();
    eventually("the table is gone", || {
        site.server.run("nft list tables").is_empty()
    });
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), PLAYER);
    site.launch(&site.server, "--clean-up").succeed();
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn steering_survives_a_firewall_flush_and_the_death_of_nft() {
    let site = Site::wired();
    let backend = site.listen("0.0.0.0:7000");
    let daemon = site.daemon(STEERED);
    site.server.run("nft flush ruleset");
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), LOOPBACK);

    site.server.run(&format!(
        "kill $(cat /proc/{0}/task/{0}/children)",
        daemon.id()
    ));
    daemon.wait_for("reloading the nftables table");
    eventually("steering resumes", || {
        site.join(PUBLIC, &backend).seen_as() == LOOPBACK
    });
}

#[test]
#[ignore = "needs root"]
fn a_rollout_takes_a_share_or_some_networks() {
    let site = Site::wired();
    let backend = site.listen("[::]:7000");
    let steered = |address, count| {
        let seen = (0..count).map(|_| site.join(address, &backend).seen_as());
        seen.filter(|peer| peer == LOOPBACK).count()
    };

    let mut daemon = site.daemon(&format!("{STEERED} --steer-share 25%"));
    let share = steered(PUBLIC, 100);
    assert!((3..=50).contains(&share), "{share} of 100");
    daemon.stop();

    let _daemon = site.daemon(&format!(
        "{STEERED} --steer-from 192.0.2.0/24,fd77::/64,fd77::2"
    ));
    assert_eq!([steered(PUBLIC, 1), steered("[fd77::1]:7000", 1)], [0, 1]);
}

#[test]
#[ignore = "needs root"]
fn the_host_does_not_become_a_router() {
    let (site, inside) = (Site::wired(), Host::new());
    veth(
        "lan0",
        (&site.server, "10.99.0.1/24"),
        (&inside, "10.99.0.2/24"),
    );
    inside.run("ip route add default via 10.99.0.1");
    let _private = inside
        .enter(|| std::net::TcpListener::bind("10.99.0.2:22"))
        .unwrap();
    let _daemon = site.daemon(STEERED);

    let (address, moment) = ("10.99.0.2:22".parse().unwrap(), Duration::from_millis(500));
    assert!(
        site.players
            .enter(|| TcpStream::connect_timeout(&address, moment))
            .is_err()
    );
    connect(&site.server, "10.99.0.2:22").unwrap();
}

#[test]
#[ignore = "needs root"]
fn players_get_in_through_a_later_interface_and_after_forwarding_is_switched_off() {
    let (site, tunnel) = (Site::wired(), Host::new());
    let backend = site.listen("0.0.0.0:7000");
    let mut daemon = site.daemon(STEERED);

    veth(
        "vpn0",
        (&site.server, "10.99.0.1/24"),
        (&tunnel, "10.99.0.2/24"),
    );
    let _player = connect(&tunnel, "10.99.0.1:7000").unwrap();
    assert!(accept(&backend).peer_addr().unwrap().ip().is_loopback());

    site.server.set_sysctl("net/ipv4/conf/wan0/forwarding", "0");
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), LOOPBACK);

    daemon.signal("SIGINT");
    daemon.stop();
    assert!(!settings(&site.server).contains("forwarding:1"));
}
