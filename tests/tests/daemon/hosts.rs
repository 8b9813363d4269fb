//! Hosts that are not as simple as a laboratory's: each player still gets in, and stays.

use std::fs::{self, DirBuilder};
use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use thintcp_tests::{Pair, Site, accept, connect, eventually, veth};
use thintcp_tun::interface::namespace_cookie;

use crate::*;

const SECOND: &str = "10.77.0.5:7000";

fn with_two_addresses() -> Site {
    let site = Site::wired();
    site.server.run("ip addr add 10.77.0.5/24 dev wan0");
    site
}

#[test]
#[ignore = "needs root"]
fn two_games_on_one_port_keep_their_own_players() {
    let site = with_two_addresses();
    let first = site.listen(PUBLIC);
    let _daemon = site.daemon(&format!("--steer --backend {PUBLIC}"));
    assert_turned_away(&site, SECOND);
    let second = site.listen(SECOND);
    let _players = [site.join(PUBLIC, &first), site.join(SECOND, &second)];
    assert_eq!(site.relayed(), [1]);
}

#[test]
#[ignore = "needs root"]
fn a_game_that_starts_later_on_one_address_gets_its_players() {
    let site = with_two_addresses();
    let first = site.listen("127.0.0.1:7000");
    let _daemon = site.daemon(STEERED);
    site.join(SECOND, &first);
    let second = site.listen(SECOND);
    eventually("the address is spared", || {
        site.server.run("nft list ruleset").contains("10.77.0.5")
    });
    assert_eq!(site.join(SECOND, &second).seen_as(), PLAYER);
    assert_eq!(site.join(PUBLIC, &first).seen_as(), LOOPBACK);
}

#[test]
#[ignore = "needs root"]
fn the_operator_can_name_the_addresses() {
    let site = with_two_addresses();
    let backend = site.listen("[::]:7000");
    let _daemon = site.daemon(&format!("{STEERED} --steer-address 10.77.0.5"));
    let seen = [SECOND, PUBLIC, "[fd77::1]:7000"].map(|to| site.join(to, &backend).seen_as());
    assert_eq!(seen, [LOOPBACK, PLAYER, "fd77::2"]);
}

#[test]
#[ignore = "needs root"]
fn whatever_is_undone_on_the_host_is_restored() {
    let site = Site::wired();
    let backend = site.listen("127.0.0.1:7000");
    let daemon = site.daemon(&format!("{STEERED} --transparent"));
    let playing = site.join(PUBLIC, &backend);
    // systemd-networkd leaves only such rules alone.
    assert_says(
        &site.server.run("ip -details rule list priority 78"),
        &["proto kernel"],
    );

    let state = || {
        site.server
            .run("ip rule; ip -4 route list table all; sysctl -a -r '\\.forwarding' | sort")
    };
    let before = state();
    for damage in [
        "ip rule del priority 78; ip route flush table 7878",
        "ip route del unreachable 10.78.0.0/24; ip addr flush thin0",
        &format!(
            "ip link set thin0 down; ip link del selftest{}",
            daemon.id()
        ),
    ] {
        site.server.run(damage);
        eventually(damage, || state() == before);
        playing.talk();
    }
    daemon.wait_for("restoring the host's settings");
}

/// The second uplink is 10.76.0.1 and fd76::1. The main table leads elsewhere.
fn with_two_uplinks() -> (Site, Host) {
    let (site, far) = (Site::wired(), Host::new());
    let (near_end, far_end) = ("10.76.0.1/24 fd76::1/64", "10.76.0.2/24 fd76::2/64");
    veth("wan1", (&site.server, near_end), (&far, far_end));
    far.run(
        "ip addr add 198.51.100.7 dev lo; ip route add 10.76.0.1 dev wan1 src 198.51.100.7
         ip addr add 2001:db8::7 dev wan1 nodad; ip route add fd76::1 dev wan1 src 2001:db8::7",
    );
    site.server.run(
        "ip route add default via 10.76.0.2 table 100; ip rule add from 10.76.0.0/24 lookup 100
         ip route add default via fd76::2 table 100; ip -6 rule add from fd76::1 lookup 100",
    );
    (site, far)
}

/// Whether a player on `far`, who must get in, is relayed.
#[track_caller]
fn is_relayed(far: &Host, address: &str, backend: &TcpListener) -> bool {
    let player = connect(far, address).expect("the player gets an answer");
    let pair = Pair {
        player,
        server: accept(backend),
    };
    pair.talk();
    pair.seen_as() == LOOPBACK
}

#[test]
#[ignore = "needs root"]
fn replies_follow_the_hosts_rules_for_the_address_that_was_dialled() {
    let (site, far) = with_two_uplinks();
    site.server.run("sysctl -w net.ipv4.conf.all.rp_filter=2");
    let before = settings(&site.server);
    let backend = site.listen("[::]:7000");
    let mut daemon = site.daemon(STEERED);
    assert!(is_relayed(&far, "10.76.0.1:7000", &backend));
    assert!(is_relayed(&far, "[fd76::1]:7000", &backend));
    assert!(is_relayed(&site.players, PUBLIC, &backend));
    // A neighbour's own address matches the rule.
    far.run("ip route del 10.76.0.1");
    assert!(is_relayed(&far, "10.76.0.1:7000", &backend));
    daemon.stop();
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn an_address_whose_replies_cannot_follow_is_left_alone_until_that_is_mended() {
    let (site, far) = with_two_uplinks();
    site.server.run(
        "sysctl -w net.ipv4.conf.all.rp_filter=1 net.ipv4.conf.wan1.rp_filter=1
         ip -6 rule add from fd76::1 ipproto tcp sport 7000 lookup 100",
    );
    let backend = site.listen("[::]:7000");
    let daemon = site.daemon(STEERED);
    daemon.wait_for("players on fd76::1 are not steered");
    assert!(!is_relayed(&far, "[fd76::1]:7000", &backend));
    assert!(!is_relayed(&far, "10.76.0.1:7000", &backend));

    let advice = daemon.wait_for("sudo sysctl");
    let remedy = &advice[advice.find("sysctl").unwrap()..];
    site.server
        .run(remedy.trim_end_matches('"').replace('\'', "").as_str());
    eventually("it is steered", || {
        is_relayed(&far, "10.76.0.1:7000", &backend)
    });
}

#[test]
#[ignore = "needs root"]
fn an_upload_fits_a_narrow_uplink_without_icmp() {
    for (flags, address, narrows_later) in [(STEERED, PUBLIC, true), (Site::ROUTED, RELAY, false)] {
        let site = Site::wired().routed();
        site.players.run("ip link set wan0 gso_max_segs 1");
        let backend = site.listen("127.0.0.1:7000");
        let narrow = || site.server.run("ip link set wan0 mtu 1420");
        if !narrows_later {
            narrow();
        }
        let _daemon = site.daemon(flags);
        narrow();
        let mut pair = site.join(address, &backend);
        pair.player.write_all(&[7; 20_000]).unwrap();
        pair.server
            .read_exact(&mut [0; 20_000])
            .expect("the upload arrives");
    }
}

#[test]
#[ignore = "needs root"]
fn the_congestion_controller_is_the_hosts() {
    let site = Site::wired();
    // The only one that every kernel lets a namespace choose.
    site.server
        .set_sysctl("net/ipv4/tcp_congestion_control", "reno");
    let backend = site.listen("0.0.0.0:7000");
    let daemon = site.daemon(STEERED);
    let _pair = site.join(PUBLIC, &backend);
    assert_eq!(site.status()[0]["connections"][0]["cc"], "reno");
    assert_says(
        &daemon.wait_for("following the host's congestion controller"),
        &["reno"],
    );
}

#[test]
#[ignore = "needs root"]
fn an_idle_player_outlasts_the_short_timeout_that_repeats_bring_on() {
    let site = Site::lossy("--rtt 200ms");
    site.server
        .set_sysctl("net/netfilter/nf_conntrack_tcp_timeout_max_retrans", "6");
    // Else whether the entry is cut short would depend on the timing of the duplicate ACKs.
    site.server
        .set_sysctl("net/netfilter/nf_conntrack_tcp_max_retrans", "0");
    let backend = site.listen("0.0.0.0:7000");
    let _daemon = site.daemon(&format!("{STEERED} --copies 4"));
    let pair = site.join(PUBLIC, &backend);
    sleep(Duration::from_secs(8));
    pair.talk();

    let mut check = site.launch(&site.server, &format!("{STEERED} --keepalive 0s --check"));
    check.fail();
    check.wait_for("idle for 6 s may be cut off");
}

/// Leaves a ledger as a crashed daemon would.
fn plant_ledger(site: &Site, text: &str) -> PathBuf {
    DirBuilder::new()
        .mode(0o700)
        .create(site.path("run"))
        .unwrap();
    let namespace = site.server.enter(namespace_cookie).unwrap();
    site.write(&format!("run/net{namespace}-changes.json"), text)
        .into()
}

#[test]
#[ignore = "needs root"]
fn forwarding_ipv6_everywhere_opens_no_way_in_through_a_later_interface() {
    let (site, tunnel) = (Site::wired(), Host::new());
    // As a daemon leaves the host before Linux 6.17.
    plant_ledger(&site, "\"forward_all_ipv6\"\n");
    site.server.set_sysctl("net/ipv6/conf/all/forwarding", "1");
    let backend = site.listen("[::]:7000");
    let _daemon = site.daemon(STEERED);
    veth(
        "vpn0",
        (&site.server, "fd99::1/64"),
        (&tunnel, "fd99::2/64"),
    );
    tunnel.run("ip route add default via fd99::1");
    assert!(is_relayed(&tunnel, "[fd99::1]:7000", &backend));
    site.server.run("ping -c 1 fd77::2");
    tunnel.run("! ping -c 1 -W 1 fd77::2");
}

#[test]
#[ignore = "needs root"]
fn a_ledger_keeps_what_a_newer_daemon_wrote_and_the_rest_is_undone() {
    let site = Site::wired();
    let newer = "{\"from_the_future\":[1,2]}\n";
    let ledger = plant_ledger(
        &site,
        &format!("{newer}{{\"forward\":[\"ipv4\",\"wan0\"]}}\n{{\"torn"),
    );
    let before = settings(&site.server);
    site.server.set_sysctl("net/ipv4/conf/wan0/forwarding", "1");
    site.daemon(STEERED).stop();
    assert_restored(&site.server, &before);
    assert_eq!(fs::read_to_string(ledger).unwrap(), newer);
}
