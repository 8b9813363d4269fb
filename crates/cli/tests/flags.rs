//! A wrong command line gets one message that says what would be right.

use std::path::Path;
use std::process::Command;

#[track_caller]
fn assert_refused(program: &str, flags: &str, expected: &str) {
    let program = Path::new(env!("CARGO_BIN_EXE_thintcp")).with_file_name(program);
    let output = Command::new(program)
        .args(flags.split_whitespace())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2)),
        "{flags}: {said}"
    );
    assert!(said.contains(expected), "{flags}: {said}");
    assert_eq!(said.matches("error:").count(), 1, "{flags}: {said}");
}

#[test]
fn the_daemon_names_a_wrong_flag() {
    for (flags, expected) in [
        ("", "--backend 127.0.0.1:7000"),
        ("--backend 7000", "game.internal:7000"),
        ("--bakend x:1", "--backend"),
        ("--cc fast", "westwood"),
        ("--proxy-protocol v3", "v1, v2"),
        ("--tun a/b", "1 to 15 letters"),
        ("--carrier udp", "a port from 1 to 65535"),
        ("--carrier 7001 --threads 2", "has one thread"),
        ("--drain-timeout 5", "5s"),
        ("--config /nonexistent.toml", "/nonexistent.toml"),
    ] {
        let flags = format!("--check {flags}");
        assert_refused("thintcp-tun", &flags, expected);
    }
}

#[test]
fn the_tools_name_a_wrong_flag() {
    for (flags, expected) in [
        ("connect game:7000", "--carrier-port"),
        ("connect game --carrier-port 1", "game.example.org:7000"),
        ("connect a:1 --carrier-port 1 --listen x", "127.0.0.1:7000"),
        ("connect a:1 --carrier-port 1 --listen 1 --stdio", "--stdio"),
        ("demo --profile quake", "bzflag"),
        ("demo --loss 100%", "below 100%"),
        ("demo --players 0", "1..=10000"),
        ("demo --path wlan", "wifi, mobile, satellite"),
        ("demo --firewall strict", "no-overlap"),
        (
            "sim --path Cargo.toml",
            "line 1: there is no column time_ms",
        ),
        ("link --left a --right b --path /", "name a CSV file"),
        ("sim --trace Cargo.toml", "is not a time"),
        ("sim --rate 1Mbit --trace Cargo.toml", "keep one"),
        ("sim --tidy Cargo.toml", "name a directory"),
        ("compare --players 1001", "up to 1000"),
        ("compare --transfer 1GB --rate 900Gbit", "--total-rate"),
        ("gen --profile wow", "--listen"),
        ("link --left /nonexistent --right b", "ip netns add"),
    ] {
        assert_refused("thintcp", flags, expected);
    }
}
