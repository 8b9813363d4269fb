//! The example config, the systemd unit and the manuals.

use std::fs;

use thintcp_tests::{Site, binary, workspace_root};

use crate::*;

fn shipped(name: &str) -> String {
    fs::read_to_string(workspace_root().join("packaging").join(name)).unwrap()
}

#[test]
#[ignore = "needs root"]
fn the_example_config_passes_however_it_is_saved_and_with_every_line_enabled() {
    let site = Site::wired();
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
        &["10.78.0.2:7000 -> [127.0.0.1:7000], adaptive, cubic, rack, steered, transparent"],
    );
    assert_eq!(
        check(&format!("\u{feff}{}", example.replace('\n', " \r\n\r\n"))),
        report
    );
    assert_eq!(
        check(&example.replace("\"adaptive\"", "' Adaptive '")),
        report
    );

    let enable = |line: &str| match line.strip_prefix("# ") {
        Some(setting) if setting.contains(" = ") || setting.starts_with('[') => {
            format!("{setting}\n")
        }
        _ => format!("{line}\n"),
    };
    assert_says(
        &check(&example.lines().map(enable).collect::<String>()),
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
    let unit = shipped("thintcp-tun.service").replace("/usr/bin/thintcp-tun", &program);
    for name in ["thintcp-tun.service", "thintcp-tun@.service"] {
        let file = site.write(name, &unit);
        let said = site.server.run(&format!(
            "MANPATH={share}/man systemd-analyze verify {file} 2>&1"
        ));
        assert!(!said.contains("thintcp"), "{said}");
    }
}
