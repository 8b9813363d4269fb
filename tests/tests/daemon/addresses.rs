//! The backend learns the player's real address.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use thintcp_tests::{Process, Site, accept, binary, unpacked};

use crate::*;

#[test]
#[ignore = "needs root"]
fn a_transparent_backend_sees_the_player_wherever_it_listens() {
    let site = Site::wired();
    let before = settings(&site.server);
    for (backend, public, player) in [
        ("127.0.0.1:7000", PUBLIC, PLAYER),
        ("[::1]:7000", "[fd77::1]:7000", "fd77::2"),
        (PUBLIC, PUBLIC, PLAYER),
        ("[fd77::1]:7000", "[fd77::1]:7000", "fd77::2"),
    ] {
        let listener = site.listen(backend);
        let mut daemon = site.daemon(&format!("--steer --transparent --backend {backend}"));
        let pair = site.join(public, &listener);
        assert_eq!(
            (&*pair.seen_as(), site.relayed()),
            (player, vec![1]),
            "{backend}"
        );
        drop(pair);
        daemon.stop();
    }
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn so_does_one_in_a_container() {
    let site = Site::wired();
    let container = container(&site);
    let backend = container
        .enter(|| TcpListener::bind("0.0.0.0:7000"))
        .unwrap();
    let _daemon = site.daemon("--steer --transparent --backend 172.17.0.2:7000");
    assert_eq!(site.join(PUBLIC, &backend).seen_as(), PLAYER);
}

#[test]
#[ignore = "needs root"]
fn nginx_accepts_both_proxy_versions() {
    let site = Site::wired();
    let scratch = site.path("").display().to_string();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {scratch}{kind};"))
        .concat();
    let file = site.write(
        "nginx.conf",
        &format!(
            "daemon off; master_process off; pid {scratch}pid; events {{}}
             http {{ access_log off; {temporary} server {{
                 listen 127.0.0.1:7000 proxy_protocol;
                 return 200 $proxy_protocol_addr;
             }} }}"
        ),
    );
    let _nginx = site
        .server
        .spawn(unpacked("usr/sbin/nginx"), &format!("-e stderr -c {file}"));
    site.server.wait_for_port(7000);

    for version in ["v1", "v2"] {
        let mut daemon = site.daemon(&format!("{STEERED} --proxy-protocol {version}"));
        for (host, player) in [(PUBLIC, PLAYER), ("[fd77::1]:7000", "fd77::2")] {
            assert_eq!(site.players.run(&format!("{CURL} http://{host}/")), player);
        }
        daemon.stop();
    }
}

#[test]
#[ignore = "needs root"]
fn routes_and_rules_need_no_other_program() {
    let site = Site::wired().routed();
    site.server.run(
        "ip route add 10.78.0.0/24 via 10.77.0.2
         ip route add 10.78.1.9 nexthop via 10.77.0.2 nexthop via 10.77.0.3
         ip route add 10.78.2.0/24 via 10.77.0.2 table 5",
    );
    let before = settings(&site.server);
    let backend = site.listen("127.0.0.1:7000");
    let flags = format!(
        "PATH=/nowhere {} --transparent --backend 127.0.0.1:7000",
        binary("thintcp-tun").display()
    );
    let mut daemon = Process::spawn(&mut site.command(&site.server, "env", &flags)).ready();

    // The first subnet that the main table has no route into.
    assert_eq!(site.join("10.78.2.2:7000", &backend).seen_as(), PLAYER);
    daemon.stop();
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn the_proxy_header_names_the_address_that_the_player_dialled() {
    let site = Site::wired();
    site.server.run("ip addr add 10.77.0.5/24 dev wan0");
    let backend = site.listen("127.0.0.1:7000");
    let _daemon = site.daemon(&format!("{STEERED} --proxy-protocol v1"));
    for (address, expected) in [
        (PUBLIC, "TCP4 10.77.0.2 10.77.0.1 "),
        ("10.77.0.5:7000", "TCP4 10.77.0.2 10.77.0.5 "),
        ("[fd77::1]:7000", "TCP6 fd77::2 fd77::1 "),
    ] {
        let _player = site.connect(address);
        let header = BufReader::new(accept(&backend)).lines().next();
        assert_says(&header.unwrap().unwrap(), &[expected]);
    }
}

#[test]
#[ignore = "needs root"]
fn a_port_that_docker_publishes_gets_a_warning_whose_remedy_works() {
    let publish = "-t nat -A PREROUTING -p tcp --dport 7000 -j DNAT --to-destination 172.17.0.2:80";
    for rules in [
        format!("iptables {publish}"),
        format!("iptables-legacy -A FORWARD -j ACCEPT; iptables-legacy {publish}"),
        "nft 'add table ip docker; add chain ip docker in { type nat hook prerouting priority dstnat; }
              add rule ip docker in tcp dport 7000 dnat to 172.17.0.2:80'".to_owned(),
    ] {
        let site = Site::wired().routed();
        let container = container(&site);
        let game = container.enter(|| TcpListener::bind("0.0.0.0:80")).unwrap();
        let _proxy = site.listen("0.0.0.0:7000");
        site.server.run(&rules);

        let mut check = site.launch(&site.server, &format!("{STEERED} --transparent --check"));
        check.fail();
        let advice = check.wait_for("name the container itself");
        let remedy = &advice[advice.find("--backend").unwrap()..];
        let _daemon = site.daemon(&format!("--steer --transparent {remedy}"));
        let pair = site.join(PUBLIC, &game);
        assert_eq!((&*pair.seen_as(), site.relayed()), (PLAYER, vec![1]));
    }
}
