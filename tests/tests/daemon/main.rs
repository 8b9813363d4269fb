//! The daemon and the tools, as an operator runs them.

mod addresses;
mod balancing;
mod carrier;
mod checks;
mod hosts;
mod lifecycle;
mod limits;
mod programs;
mod relay;
mod self_test;
mod shadow;
mod shipping;
mod steering;
mod tools;
mod watching;

use std::io::{ErrorKind, Read};
use std::net::TcpStream;

use thintcp_tests::{Host, Site, veth};

const STEERED: &str = "--steer --backend 127.0.0.1:7000";
const WATCHED: &str = "--metrics 127.0.0.1:9178";
/// Where players find the server's host, and a relay that is routed to.
const PUBLIC: &str = "10.77.0.1:7000";
const RELAY: &str = "10.78.0.2:7000";
/// Whom the server sees, without and with a plain relay.
const PLAYER: &str = "10.77.0.2";
const LOOPBACK: &str = "127.0.0.1";
const CURL: &str = "curl --silent --show-error --globoff --noproxy '*'";

#[track_caller]
fn assert_reset(mut stream: &TcpStream) {
    let outcome = stream.read(&mut [0]).map_err(|error| error.kind());
    assert_eq!(outcome, Err(ErrorKind::ConnectionReset));
}

/// A connection that is turned away: at the handshake, or by a reset just after it.
#[track_caller]
fn assert_turned_away(site: &Site, address: &str) {
    match thintcp_tests::connect(&site.players, address) {
        Ok(stream) => assert_reset(&stream),
        Err(error) => assert!(
            matches!(
                error.kind(),
                ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset
            ),
            "{error}"
        ),
    }
}

#[track_caller]
fn assert_says(text: &str, expected: &[&str]) {
    for words in expected {
        assert!(text.contains(words), "{words:?} is not in:\n{text}");
    }
}

/// The answer of the daemon that has [`WATCHED`]'s flag, followed by its status code.
fn get(site: &Site, page: &str) -> String {
    site.server.run(&format!(
        "{CURL} http://127.0.0.1:9178/{page} -w %{{http_code}}"
    ))
}

/// A host behind the server's, at 172.17.0.2.
fn container(site: &Site) -> Host {
    let container = Host::new();
    veth(
        "lan0",
        (&site.server, "172.17.0.1/24"),
        (&container, "172.17.0.2/24"),
    );
    container.run("ip route add default via 172.17.0.1");
    container
}

/// Everything that the daemon may change on a host.
fn settings(host: &Host) -> String {
    host.run(
        "nft list ruleset; ip -o link | cut -d: -f2; ip rule; ip -6 rule
         ip route list table all | grep -v fe80:
         sysctls() { grep . /proc/sys/net/ipv?/conf/*/*forwarding /proc/sys/net/ipv6/conf/*/accept_ra; }
         # A device may vanish between the listing of its files and their reading.
         sysctls || sysctls",
    )
}

/// A TUN device can outlive its daemon for a moment, until the last reference to it has gone.
#[track_caller]
fn assert_restored(host: &Host, before: &str) {
    thintcp_tests::poll(|| (settings(host) == before).then_some(()));
    assert_eq!(settings(host), before);
}

/// An example config, with the settings that it has in comments.
fn with_every_line_enabled(example: &str) -> String {
    let enable = |line: &str| match line.strip_prefix("# ") {
        Some(setting) if setting.contains(" = ") || setting.starts_with('[') => {
            format!("{setting}\n")
        }
        _ => format!("{line}\n"),
    };
    example.lines().map(enable).collect()
}
