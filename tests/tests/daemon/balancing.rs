//! Several machines behind one address.

use thintcp_tests::{Host, Site, binary, eventually, veth};

use crate::*;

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
