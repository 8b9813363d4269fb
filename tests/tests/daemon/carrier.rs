//! `thintcp connect` and `thintcp-tun --carrier`, run by an ordinary user.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, UdpSocket};
use std::time::{Duration, Instant};

use thintcp_tests::{Host, Site, User, accept, binary, eventually, openttd, veth};

use crate::programs::{SSH, sshd};
use crate::*;

const CARRIER: &str = "--carrier 0.0.0.0:7001 --backend 127.0.0.1:7000";
const HELPER: &str = "10.77.0.1:7000 --carrier-port 7001 --listen 127.0.0.1:7000";
const LOCAL: &str = "127.0.0.1:7000";
const PROTECTED: &str = "protected both ways";
const FALLBACK: &str = "falling back to plain TCP";

/// A home router, which has the address that the players' host had.
struct Router(Host);

impl Router {
    fn before_the_players(site: &mut Site) -> Self {
        let router = std::mem::replace(&mut site.players, Host::new());
        let ends = (
            (&router, "192.168.1.1/24"),
            (&site.players, "192.168.1.2/24"),
        );
        veth("lan0", ends.0, ends.1);
        site.players.run("ip route add default via 192.168.1.1");
        router.set_sysctl("net/ipv4/ip_forward", "1");
        router.run(
            "nft 'add table ip home
                  add chain ip home out { type nat hook postrouting priority srcnat; }
                  add rule ip home out oifname wan0 masquerade random
                  add chain ip home through { type filter hook forward priority filter; }'",
        );
        Self(router)
    }

    fn block_udp(&self) {
        self.0
            .run("nft add rule ip home through ip protocol udp drop");
    }

    fn allow_udp(&self) {
        self.0.run("nft flush chain ip home through");
    }

    /// Linux forgets the translations of an address that it loses.
    fn move_to(&self, address: &str) {
        self.0.run(&format!(
            "ip -4 addr flush dev wan0; ip addr add {address}/24 dev wan0"
        ));
    }
}

#[test]
#[ignore = "needs root"]
fn openttd_plays_from_behind_a_nat_and_with_udp_blocked() {
    let (mut site, user) = (Site::lossy("--rtt 130ms --loss 5%"), User::new());
    let router = Router::before_the_players(&mut site);
    let server = openttd::server(&site);
    let _daemon = user.daemon(&site.server, CARRIER);
    let helper = user.connect(&site.players, &format!("{HELPER} --report-every 200ms"));

    let carried = openttd::player(&site, "carried", LOCAL);
    server.wait_for("carried has joined the game");
    helper.wait_for(&format!("connection 1: {PROTECTED}"));
    assert_says(&helper.wait_for("connection 1: RTT"), &["losses repaired"]);
    drop(carried);

    router.block_udp();
    let _plain = openttd::player(&site, "plain", LOCAL);
    server.wait_for("plain has joined the game");
    helper.wait_for(FALLBACK);
}

#[test]
#[ignore = "needs root"]
fn ssh_runs_a_command_from_behind_a_nat_and_with_udp_blocked() {
    let (mut site, user) = (Site::lossy("--rtt 40ms --loss 5%"), User::new());
    let router = Router::before_the_players(&mut site);
    let (sshd, key) = sshd(&site, "0.0.0.0:7000");
    let _daemon = user.daemon(&site.server, CARRIER);
    let proxy = user.words("thintcp", "connect %h:%p --carrier-port 7001 --stdio");
    let ssh = || {
        site.players.run(&format!(
            "echo thin | {SSH} -i {key} -o ProxyCommand='{proxy}' -p 7000 root@10.77.0.1 2>&1"
        ))
    };

    let said = ssh();
    assert!(said.contains("THIN") && !said.contains(FALLBACK), "{said}");
    sshd.wait_for(&format!("Accepted publickey for root from {LOOPBACK}"));

    router.block_udp();
    assert_says(&ssh(), &["THIN", FALLBACK]);
}

#[test]
#[ignore = "needs root"]
fn blocked_udp_costs_under_a_second_and_is_tried_again() {
    let (mut site, user) = (Site::wired(), User::new());
    let router = Router::before_the_players(&mut site);
    let backend = site.listen("0.0.0.0:7000");
    let _daemon = user.daemon(&site.server, CARRIER);
    let _helper = user.connect(&site.players, HELPER);

    router.block_udp();
    // A stall of the machine slows one try, and too long a wait slows all.
    eventually("a player joins within a second", || {
        let start = Instant::now();
        assert_eq!(site.join(LOCAL, &backend).seen_as(), PLAYER);
        start.elapsed() < Duration::from_secs(1)
    });
    router.allow_udp();
    assert_eq!(site.join(LOCAL, &backend).seen_as(), LOOPBACK);
}

#[test]
#[ignore = "needs root"]
fn a_game_goes_on_when_the_players_address_changes() {
    let link = "--rtt 20ms --loss 2% --mtu 1280";
    let (mut site, user) = (Site::lossy(link), User::new());
    let router = Router::before_the_players(&mut site);
    let mut server = site.game(&format!(
        "--listen {LOCAL} --connections 1 --size 3kB --gap 20ms"
    ));
    let _daemon = user.daemon(&site.server, CARRIER);
    let _helper = user.connect(&site.players, HELPER);
    let flags = format!("gen --json --connect {LOCAL} --profile bzflag");
    let mut player = site.tool(&site.players, &flags);

    let received = || {
        let status = user.spawn(&site.server, "thintcp", "status --json").json();
        let count = &status["daemons"][0]["connections"][0]["bytes_received"];
        count.as_u64().unwrap_or(0)
    };
    eventually("the game runs", || received() > 300);
    for address in ["10.77.0.3", "10.77.0.4"] {
        router.move_to(address);
        let before = received();
        eventually("the game goes on", || received() > before + 600);
    }
    // Each end fails on a wrong or missing byte.
    player.signal("SIGTERM");
    assert_eq!(player.json()["bytes_received"], server.json()["bytes_sent"]);
}

#[test]
#[ignore = "needs root"]
fn the_proxy_header_and_the_limits_see_the_players_address() {
    let (site, user) = (Site::wired(), User::new());
    // An answer from the host's first address would not be taken for one from this.
    site.server.run("ip addr add 10.77.0.9/24 dev wan0");
    let backend = site.listen(LOCAL);
    let flags = "--carrier 7001 --proxy-protocol v1 --max-connections-per-address 1";
    let _daemon = user.daemon(&site.server, &format!("{flags} --backend {LOCAL}"));
    for (server, port, header) in [
        ("10.77.0.9", 7004, "PROXY TCP4 10.77.0.2 10.77.0.9 "),
        ("[fd77::1]", 7006, "PROXY TCP6 fd77::2 fd77::1 "),
    ] {
        let flags = format!("{server}:7000 --carrier-port 7001 --listen {port}");
        let (helper, local) = (
            user.connect(&site.players, &flags),
            format!("127.0.0.1:{port}"),
        );
        let _first = site.connect(&local);
        let (server, mut line) = (accept(&backend), String::new());
        BufReader::new(&server).read_line(&mut line).unwrap();
        assert!(
            line.starts_with(header) && line.ends_with(" 7000\r\n"),
            "{line}"
        );

        assert_turned_away(&site, &local);
        helper.wait_for("connection 2: ");
        assert_says(&helper.stderr(), &["refused the connection"]);
    }
}

#[test]
#[ignore = "needs root"]
fn it_shares_transparency_and_limits_with_steering() {
    let (site, user) = (Site::wired(), User::new());
    let before = settings(&site.server);
    let backend = site.listen(LOCAL);
    let helper = user.connect(&site.players, HELPER);

    let mut alone = site.daemon(&format!("{CARRIER} --transparent"));
    assert_eq!(site.join(LOCAL, &backend).seen_as(), PLAYER);
    alone.stop();

    let flags = "--steer --transparent --threads 2 --max-connections 2";
    let mut beside = site.daemon(&format!("{CARRIER} {flags}"));
    let pairs = [LOCAL, PUBLIC].map(|address| site.join(address, &backend));
    assert!(pairs.iter().all(|pair| pair.seen_as() == PLAYER));
    assert_eq!(site.relayed(), [2]);
    assert_turned_away(&site, LOCAL);
    assert!(!helper.stderr().contains(FALLBACK));
    drop(pairs);
    beside.stop();
    assert_eq!(settings(&site.server), before);
}

#[test]
#[ignore = "needs root"]
fn only_the_daemons_own_backends_can_be_reached() {
    let (site, user) = (Site::wired(), User::new());
    let private = site.listen("127.0.0.1:7002");
    let _daemon = user.daemon(&site.server, CARRIER);
    let flags = "connect 10.77.0.1:7002 --carrier-port 7001 --stdio";
    let said = user.spawn(&site.players, "thintcp", flags).fail();
    assert_says(&said, &["refused the connection", "fix:"]);
    private.set_nonblocking(true).unwrap();
    assert!(private.accept().is_err());
}

#[test]
#[ignore = "needs root"]
fn closes_and_resets_pass_through_and_a_drain_sends_newcomers_to_tcp() {
    let (site, user) = (Site::wired(), User::new());
    let backend = site.listen("0.0.0.0:7000");
    let mut daemon = user.daemon(&site.server, CARRIER);
    let mut helper = user.connect(&site.players, HELPER);

    let mut pair = site.join(LOCAL, &backend);
    pair.player.shutdown(Shutdown::Write).unwrap();
    assert_eq!(pair.server.read(&mut [0]).unwrap(), 0);
    pair.server.write_all(b"bye").unwrap();
    drop(pair.server);
    assert_eq!(std::io::read_to_string(pair.player).unwrap(), "bye");

    let pair = site.join(LOCAL, &backend);
    let server = socket2::Socket::from(pair.server);
    server.set_linger(Some(Duration::ZERO)).unwrap();
    drop(server);
    assert_reset(&pair.player);

    let staying = site.join(LOCAL, &backend);
    daemon.signal("SIGTERM");
    daemon.wait_for("draining");
    assert_eq!(site.join(LOCAL, &backend).seen_as(), PLAYER);
    staying.talk();
    helper.stop();
    assert_reset(&staying.server);
    daemon.succeed();
}

#[test]
#[ignore = "needs root"]
fn a_port_that_is_taken_or_a_helper_that_would_dial_itself_is_explained() {
    let (site, user) = (Site::wired(), User::new());
    let _backend = site.listen(LOCAL);
    let check = || user.spawn(&site.server, "thintcp-tun", &format!("{CARRIER} --check"));
    assert_says(&check().succeed(), &["ok       carrier"]);
    let other = site.server.enter(|| UdpSocket::bind("0.0.0.0:7001"));
    check().fail();
    drop(other);

    let _daemon = user.daemon(&site.server, CARRIER);
    assert_says(&check().succeed(), &["note     cannot open the carrier"]);
    let said = user.spawn(&site.server, "thintcp-tun", CARRIER).fail();
    assert_says(&said, &["UDP port 0.0.0.0:7001", "ss -lunp"]);

    let flags = format!("{LOCAL} --carrier-port 7001");
    let helper = user.connect(&site.players, &flags);
    assert_turned_away(&site, LOCAL);
    helper.wait_for("dial itself");
    let second = format!("connect {flags}");
    let said = user.spawn(&site.players, "thintcp", &second).fail();
    assert_says(&said, &["cannot listen on 127.0.0.1:7000", "--listen"]);
}

#[test]
#[ignore = "needs root"]
fn the_demo_shows_three_round_trips() {
    let flags = "demo --round-trip --json --rtt 40ms --players 5 --warm-up 1s --duration 1s";
    let host = Host::new();
    let report = host.spawn(binary("thintcp"), flags).json();
    let runs = report["runs"].as_array().unwrap();
    let names: Vec<_> = runs.iter().map(|run| &run["name"]).collect();
    assert_eq!(
        names,
        [
            "Linux cubic",
            "thintcp on the server",
            "thintcp at both ends"
        ]
    );
    for run in runs {
        assert!(run["latency_ms"]["p50"].as_f64() >= Some(39.9), "{run}");
    }
}
