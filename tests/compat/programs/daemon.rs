//! The daemon's config files, command lines, status, metrics, log and ledger.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;

use tempfile::TempDir;
use thintcp_tests::{Process, Site, binary, connect, eventually};
use thintcp_tun::interface::namespace_cookie;

use crate::names::{assert_kept, json_keys, log_fields, metrics};
use crate::{released, released_lines, working_copy};

fn start(site: &Site, directory: &TempDir, arguments: &str) -> Process {
    let mut command = site.command(&site.server, binary("thintcp-tun"), arguments);
    Process::spawn(command.current_dir(directory)).ready()
}

#[test]
#[ignore = "needs root"]
fn the_command_lines_start_a_daemon() {
    let (site, copy) = (Site::wired(), working_copy());
    let _backend = site.listen("0.0.0.0:7000");
    for line in released_lines("daemon-lines.txt") {
        start(&site, &copy, &line).stop();
        // It can outlast the process by a moment, and the next line may ask for its name.
        eventually("the device is gone", || {
            !site.server.run("ip -brief link").contains("thin0")
        });
    }
}

#[test]
#[ignore = "needs root"]
fn status_metrics_and_the_log_keep_their_names() {
    let (site, copy) = (Site::wired(), working_copy());
    let backend = site.listen("0.0.0.0:7000");
    let mut daemon = start(&site, &copy, "--config every-key.toml");

    // Over IPv6, so that this player does not use up the IPv4 address's one connection.
    let _unserved = connect(&site.players, "[fd77::1]:8080");
    daemon.wait_for("cannot reach the backend");
    let pair = site.join("10.77.0.1:7000", &backend);
    let _surplus = connect(&site.players, "10.77.0.1:7000");
    daemon.wait_for("refusing connections");

    let status = site.tool(&site.server, "status --json").json();
    assert_kept("status-json", &json_keys(&status));
    let get = "curl --silent --fail --noproxy '*' http://127.0.0.1:9178";
    assert_eq!(site.server.run(&format!("{get}/health")), "ok\n");
    assert_kept(
        "metrics",
        &metrics(&site.server.run(&format!("{get}/metrics"))),
    );

    daemon.signal("SIGHUP");
    daemon.wait_for("reloaded");
    daemon.signal("SIGTERM");
    daemon.wait_for("draining");
    daemon.stop();
    drop(pair);
    assert_kept("log", &log_fields(&daemon.stderr()));
}

#[test]
#[ignore = "needs root"]
fn what_a_crashed_release_left_is_undone() {
    let site = Site::wired();
    let settings = || {
        site.server.run(
            "ip rule; ip -6 rule; ip route list table all | grep 7878 || true
             grep . /proc/sys/net/ipv?/conf/*/*forwarding /proc/sys/net/ipv6/conf/*/accept_ra",
        )
    };
    site.server.set_sysctl("net/ipv6/conf/wan0/accept_ra", "1");
    let before = settings();
    site.server
        .run(&fs::read_to_string(released("crashed-host.sh")).unwrap());
    assert_ne!(settings(), before);

    DirBuilder::new()
        .mode(0o700)
        .create(site.path("run"))
        .unwrap();
    let namespace = site.server.enter(namespace_cookie).unwrap();
    let ledger = site.path(&format!("run/net{namespace}-changes.json"));
    fs::copy(released("ledger.json"), &ledger).unwrap();
    site.launch(&site.server, "--clean-up").succeed();
    assert_eq!(settings(), before);
    assert!(!ledger.exists());
}
