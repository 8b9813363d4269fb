//! `--steer`: the public address stays, and the host is left as it was found.

use std::net::{TcpStream, UdpSocket};
use std::thread::sleep;
use std::time::Duration;

use thintcp_tests::{Host, PATIENCE, Site, binary, connect, eventually, veth};

use crate::*;

/// Everything that the daemon may change on a host.
pub fn settings(host: &Host) -> String {
    host.run(
        "nft list ruleset; ip -o link | cut -d: -f2; ip rule; ip -6 rule
         ip route list table all | grep -v fe80:
         grep . /proc/sys/net/ipv?/conf/*/*forwarding /proc/sys/net/ipv6/conf/*/accept_ra",
    )
}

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
    assert_eq!(settings(&site.server), before);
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
    assert_eq!(settings(&site.server), before);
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
fn two_hosts_share_an_address_behind_a_multipath_route() {
    let (site, second, players) = (Site::wired(), Host::new(), Host::new());
    let router = &site.players;
    for (host, name, net) in [(&second, "wan1", "10.77.1"), (&players, "wan2", "10.77.2")] {
        veth(
            name,
            (host, &format!("{net}.1/24")),
            (router, &format!("{net}.2/24")),
        );
        host.run(&format!("ip route add default via {net}.2"));
    }
    router.run(
        "sysctl -w net.ipv4.ip_forward=1 net.ipv4.fib_multipath_hash_policy=1
         ip route add 203.0.113.7 nexthop via 10.77.0.1 nexthop via 10.77.1.1",
    );
    // Unlike a cable, veth passes on a socket's own flow hash, which must then not change.
    players.set_sysctl("net/core/txrehash", "0");

    let running = [&site.server, &second].map(|host| {
        host.run("ip addr add 203.0.113.7/32 dev lo");
        let game = host.spawn(binary("thintcp"), "gen --listen 127.0.0.1:7000 --bulk 20kB");
        game.wait_for("Listening");
        (site.launch(host, STEERED).ready(), game)
    });
    site.tool(
        &players,
        "gen --connect 203.0.113.7:7000 --connections 40 --bulk 20kB",
    )
    .succeed();

    let closed = || {
        running
            .each_ref()
            .map(|(daemon, _)| daemon.stderr().matches(" closed ").count())
    };
    eventually("all have closed", || closed().iter().sum::<usize>() == 40);
    assert!(!closed().contains(&0), "{:?}", closed());
    // Both call their device thin0, and each answers only in its own namespace.
    assert_eq!(site.status().len(), 1);
    assert_eq!(
        site.tool(&second, "status --all")
            .succeed()
            .matches("thin0: pid")
            .count(),
        2
    );
}
