//! OpenTTD, steered and transparent, and what becomes of it when the daemon fails.

use std::thread::sleep;
use std::time::Duration;

use thintcp_tests::{Site, openttd};

use crate::*;

#[test]
fn openttd_sees_its_players_and_outlives_the_daemon() {
    let site = Site::lossy("--rtt 130ms --loss 5%");
    let server = openttd::server(&site);
    let join = |name: &str| {
        let player = openttd::player(&site, name, PUBLIC);
        server.wait_for(&format!("{name} has joined the game"));
        player
    };
    for (signal, name) in [("SIGKILL", "after_crash"), ("SIGSTOP", "after_hang")] {
        let daemon = site.daemon(&format!("{STEERED} --transparent"));
        let _relayed = join(&format!("before_{signal}"));
        sleep(Duration::from_secs(15));
        assert_eq!(site.relayed(), [1], "the player did not stay");

        daemon.signal(signal);
        sleep(Duration::from_secs(3));
        join(name);
    }
    let log = server.stdout() + &server.stderr();
    let arrivals: Vec<_> = log
        .lines()
        .filter(|line| line.contains("Client connected from"))
        .collect();
    assert!(
        arrivals.len() >= 4 && arrivals.iter().all(|line| line.contains("10.77.0.2")),
        "{log}"
    );
}
