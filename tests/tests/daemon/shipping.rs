//! The example config, the systemd unit and the manuals.

use std::fs;

use thintcp_tests::{Process, Site, binary, workspace_root};

use crate::*;

pub fn shipped(name: &str) -> String {
    fs::read_to_string(workspace_root().join("packaging").join(name)).unwrap()
}

#[test]
#[ignore = "needs root"]
fn the_example_config_passes_however_it_is_saved_and_with_every_line_enabled() {
    let site = Site::wired();
    site.server
        .set_sysctl("net/ipv4/tcp_congestion_control", "reno");
    site.server.run("ip addr add 203.0.113.7 dev wan0");
    let _backends = [site.listen("0.0.0.0:7000"), site.listen("127.0.0.1:8081")];
    let check = |text: &str| {
        let file = site.write("a.toml", text);
        site.launch(&site.server, &format!("--check --config {file}"))
            .succeed()
    };
    let example = shipped("thintcp-tun.toml");
    let report = check(&example);
    assert_says(
        &report,
        &["10.78.0.2:7000 -> [127.0.0.1:7000], adaptive, reno, rack, steered, transparent"],
    );
    assert_eq!(
        check(&format!("\u{feff}{}", example.replace('\n', " \r\n\r\n"))),
        report
    );
    assert_eq!(
        check(&example.replace("\"adaptive\"", "' Adaptive '")),
        report
    );

    assert_says(
        &check(&with_every_line_enabled(&example)),
        &["off, bbr, rack, steered, PROXY v2"],
    );
}

#[test]
#[ignore = "needs root"]
fn the_unit_passes_systemd_analyze_and_its_manual_exists() {
    let site = Site::wired();
    let share = site.path("share").display().to_string();
    site.tool(&site.server, &format!("manuals {share}"))
        .succeed();
    assert_says(
        &site
            .server
            .run(&format!("man -M {share}/man thintcp-tun thintcp-demo")),
        &["--steer", "--rtt"],
    );
    site.server.run(&format!(
        "bash -n {share}/bash-completion/completions/thintcp-tun"
    ));

    let program = binary("thintcp-tun").display().to_string();
    for name in [
        "thintcp-shadow.service",
        "thintcp-tun.service",
        "thintcp-tun@.service",
    ] {
        let unit = shipped(&name.replace('@', "")).replace("/usr/bin/thintcp-tun", &program);
        let file = site.write(name, &unit);
        let said = site.server.run(&format!(
            "MANPATH={share}/man systemd-analyze verify {file} 2>&1"
        ));
        assert!(!said.contains("thintcp"), "{said}");
    }
}

/// Starts the daemon as a user other than root, with the capabilities that the unit gives it.
pub fn as_the_service(site: &Site, unit: &str, flags: &str) -> Process {
    let unit = shipped(unit);
    let capabilities = |key| {
        let names = unit
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .unwrap();
        names.replace("CAP_", "+").replace(' ', ",").to_lowercase()
    };
    // A /dev/net of its own opens the driver to all, and is a place for the rest.
    let script = format!(
        "mount -t tmpfs none /dev/net; cd /dev/net; mknod -m 666 tun c 10 200; install {} daemon
         exec setpriv --reuid 65534 --regid 65534 --clear-groups --bounding-set=-all,{} \
              --inh-caps={ambient} --ambient-caps={ambient} --pdeathsig=KILL \
              env THINTCP_RUN_DIR=/dev/net/run ./daemon {flags}",
        binary("thintcp-tun").display(),
        capabilities("CapabilityBoundingSet="),
        ambient = capabilities("AmbientCapabilities="),
    );
    Process::spawn(
        site.server
            .command("unshare")
            .args(["--mount", "sh", "-ec", &script]),
    )
}

#[test]
#[ignore = "needs root"]
fn the_service_sees_a_legacy_firewall() {
    let site = Site::wired();
    site.server.run("iptables-legacy -P FORWARD DROP");
    let said = as_the_service(&site, "thintcp-tun.service", STEERED).fail();
    assert_says(&said, &["would drop", "iptables-legacy -I FORWARD"]);
}

#[test]
#[ignore = "needs root"]
fn the_service_may_use_a_raw_socket() {
    let site = Site::wired();
    let backend = site.listen("127.0.0.1:7000");
    let flags = "--raw wan0 --listen 10.77.0.9:7000 --backend 127.0.0.1:7000";
    let _daemon = as_the_service(&site, "thintcp-tun.service", flags).ready();
    site.join("10.77.0.9:7000", &backend);
    let unit = shipped("thintcp-tun.service");
    let families = unit
        .lines()
        .find(|line| line.starts_with("RestrictAddressFamilies="));
    assert_says(families.unwrap(), &["AF_PACKET"]);
}
