//! Reloading, stopping and upgrading.

use std::os::unix::net::UnixDatagram;

use thintcp_tests::{PATIENCE, Process, Site, binary, eventually};

use crate::*;

fn config(listeners: &[(u16, u16)]) -> String {
    let listener = |(port, backend): &(u16, u16)| {
        format!("[[listener]]\nlisten = {port}\nbackend = \"localhost:{backend}\"\n")
    };
    format!(
        "steer = true\n{}",
        listeners.iter().map(listener).collect::<String>()
    )
}

#[test]
#[ignore = "needs root"]
fn a_reload_changes_listeners_and_a_bad_file_changes_nothing() {
    let site = Site::wired();
    let (first, second) = (site.listen("127.0.0.1:1"), site.listen("127.0.0.1:2"));
    let file = site.write("a.toml", &config(&[(7000, 1), (7001, 2)]));
    let daemon = site.daemon(&format!("--config {file}"));
    let earlier = [
        site.join(PUBLIC, &first),
        site.join("10.77.0.1:7001", &second),
    ];

    site.write("a.toml", &config(&[(7000, 2), (7002, 1)]));
    daemon.signal("SIGHUP");
    daemon.wait_for("reloaded");
    site.join("10.77.0.1:7002", &first);
    assert_turned_away(&site, "10.77.0.1:7001");

    for (text, cause) in [
        (
            "steer = true\nstear_share = 0",
            "a.toml, line 2: unknown key",
        ),
        (
            &format!("threads = 2\n{}", config(&[(7000, 1)])),
            "threads cannot change",
        ),
    ] {
        site.write("a.toml", text);
        daemon.signal("SIGHUP");
        assert_says(&daemon.wait_for(cause), &["the old settings stay"]);
    }
    site.join(PUBLIC, &second);
    earlier.iter().for_each(|pair| pair.talk());
}

#[test]
#[ignore = "needs root"]
fn a_drain_ends_at_a_second_signal_or_at_its_deadline() {
    let site = Site::wired();
    let backend = site.listen("0.0.0.0:7000");
    for timeout in ["1h", "1s"] {
        let mut daemon = site.daemon(&format!("{STEERED} --drain-timeout {timeout}"));
        let pair = site.join(PUBLIC, &backend);
        daemon.signal("SIGTERM");
        daemon.wait_for("draining");
        if timeout == "1h" {
            assert_eq!(site.join(PUBLIC, &backend).seen_as(), PLAYER);
            pair.talk();
            daemon.signal("SIGINT");
        }
        daemon.succeed();
        assert_reset(&pair.player);
        assert_reset(&pair.server);
        daemon.wait_for("reason=shutdown");
    }
}

#[test]
#[ignore = "needs root"]
fn two_hundred_players_lose_nothing_across_a_reload_and_an_upgrade() {
    let site = Site::wired();
    let before = settings(&site.server);
    let mut game = site.game("--listen 0.0.0.0:7000 --size 120B --gap 200ms");
    let file = site.write("a.toml", &config(&[(7000, 7000)]));
    let flags =
        format!("--config {file} --transparent --metrics 127.0.0.1:9178 --backend 127.0.0.1:7000");
    let join = |count| {
        format!("gen --json --connect {PUBLIC} --connections {count} --size 20B --gap 500ms")
    };

    let mut old = site.daemon(&flags);
    let mut early = site.tool(&site.players, &join(200));
    eventually("all have joined", || site.relayed() == [200]);
    site.write(
        "a.toml",
        &(config(&[(7000, 7000)]) + "[tcp]\ncc = 'reno'\nredundancy = 'rdb'"),
    );
    old.signal("SIGHUP");
    old.wait_for("reloaded");
    assert_eq!(site.status()[0]["connections"][0]["cc"], "reno");

    let mut new = site.daemon(&flags);
    old.signal("SIGTERM");
    old.wait_for("draining");
    let mut late = site.tool(&site.players, &join(10));
    eventually("the new daemon has the new players", || {
        let mut counts = site.relayed();
        counts.sort_unstable();
        counts == [10, 200]
    });
    let health = format!("{CURL} http://127.0.0.1:9178/health || true");
    eventually("the new daemon has the metrics port", || {
        site.server.run(&health) == "ok\n"
    });

    early.signal("SIGTERM");
    let early = early.json();
    old.succeed();
    assert_eq!(site.relayed(), [10]);
    late.signal("SIGTERM");
    let late = late.json();
    new.stop();
    game.signal("SIGTERM");
    let game = game.json();

    assert_eq!(game["connections"], 210);
    for (sent, received) in [
        ("bytes_sent", "bytes_received"),
        ("messages_sent", "messages_received"),
    ] {
        let sum = |key| early[key].as_u64().unwrap() + late[key].as_u64().unwrap();
        assert_eq!(
            (&game[sent], &game[received]),
            (&sum(received).into(), &sum(sent).into())
        );
    }
    assert_restored(&site.server, &before);
}

#[test]
#[ignore = "needs root"]
fn the_service_manager_hears_of_readiness_life_and_stopping() {
    let site = Site::wired();
    let manager = UnixDatagram::bind(site.path("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let hear = |state: &str| {
        let mut said = [0; 64];
        while !manager
            .recv(&mut said)
            .map(|len| said[..len].starts_with(state.as_bytes()))
            .unwrap()
        {}
    };
    let mut command = site.command(&site.server, binary("thintcp-tun"), STEERED);
    let daemon = Process::spawn(command.env("NOTIFY_SOCKET", site.path("notify")));
    hear("READY=1");
    hear("WATCHDOG=1");
    daemon.signal("SIGTERM");
    hear("STOPPING=1");
}
