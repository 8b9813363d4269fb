//! Shadow mode on bonds, VLANs and WireGuard. A kernel may lack them, so `scripts/check-devices`
//! runs these on Debian's, in an emulated machine.

use thintcp_tests::originals::{assert_nothing_arrives, deliver, lose_originals};
use thintcp_tests::{Pair, Process, Site, connect, eventually, veth};

/// Builds the device `top` on both hosts with `script`, in which `$me` and `$peer` are 1 and 2
/// on the server's, and connects over it in both families. Only copies arrive from then on.
fn connect_over(site: &Site, script: &str) -> [Pair; 2] {
    for (host, me, peer) in [(&site.server, 1, 2), (&site.players, 2, 1)] {
        host.run(&format!(
            "me={me} peer={peer}\n{script}
            ip addr add 10.5.0.$me/24 dev top; ip addr add fd05::$me/64 dev top nodad; ip link set top up"
        ));
    }
    let backend = site.listen("[::]:7000");
    let pairs = ["10.5.0.1:7000", "[fd05::1]:7000"].map(|address| site.join(address, &backend));
    lose_originals(site, &site.players);
    pairs
}

/// An emulated machine is so slow that the adaptive policy would hold its copies back.
fn shadow(site: &Site, interfaces: &str) -> Process {
    site.daemon(&format!(
        "--shadow {interfaces} --ports 7000 --copies 3 --min-rto 2s"
    ))
}

fn assert_protected(site: &Site, interfaces: &str, pairs: &[Pair; 2], meanwhile: impl Fn()) {
    let mut daemon = shadow(site, interfaces);
    for _ in 0..2 {
        for len in [100, 500, 1] {
            pairs.iter().for_each(|pair| deliver(pair, len));
        }
        meanwhile();
    }
    daemon.stop();
    assert_nothing_arrives(&pairs[0]);
}

fn bond(name: &str, mode: &str) -> String {
    format!(
        "ip link add {name} type bond mode {mode} miimon 50
        for member in wan0 wan1; do
            ip link set $member down; ip addr flush dev $member; ip link set $member master {name}
        done
        ip link set {name} up"
    )
}

fn site_with_two_wires() -> Site {
    let site = Site::wired();
    veth("wan1", (&site.server, ""), (&site.players, ""));
    site
}

#[test]
fn a_bond_stays_protected_when_a_member_fails() {
    for mode in ["active-backup", "balance-xor", "802.3ad"] {
        let site = site_with_two_wires();
        println!("{mode}");
        let pairs = connect_over(&site, &bond("top", mode));
        assert_protected(&site, "top", &pairs, || {
            let _other_port = site.listen("0.0.0.0:7001");
            for host in [&site.server, &site.players] {
                host.run("ip link set wan0 down");
            }
            let is_back = || connect(&site.players, "10.5.0.1:7001").is_ok();
            eventually("the other member has taken over", is_back);
        });
    }
}

#[test]
fn a_vlan_may_be_watched_itself_or_on_its_parent() {
    for interfaces in ["top", "wan0", "top,wan0"] {
        let site = Site::wired();
        let pairs = connect_over(&site, "ip link add top link wan0 type vlan id 5");
        assert_protected(&site, interfaces, &pairs, || ());
    }
}

#[test]
fn a_vlan_may_lie_on_a_bond() {
    for interfaces in ["top", "bond0"] {
        let site = site_with_two_wires();
        let bond = bond("bond0", "balance-xor");
        let script = format!("{bond}\nip link add top link bond0 type vlan id 5");
        let pairs = connect_over(&site, &script);
        assert_protected(&site, interfaces, &pairs, || ());
    }
}

#[test]
fn wireguard_is_watched_inside_the_tunnel() {
    let site = Site::wired();
    let keys = site.path("key").display().to_string();
    site.server
        .run(&format!("wg genkey >{keys}1; wg genkey >{keys}2"));
    let pairs = connect_over(
        &site,
        &format!(
            "ip link add top type wireguard
            wg set top listen-port 51820 private-key {keys}$me peer $(wg pubkey <{keys}$peer) \
                endpoint 10.77.0.$peer:51820 allowed-ips 0.0.0.0/0,::/0"
        ),
    );
    assert_protected(&site, "top", &pairs, || ());
}
