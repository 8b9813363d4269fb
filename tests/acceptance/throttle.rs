//! A lone player whose link the kernel's token bucket filter throttles in mid-game.

use std::thread;
use std::time::Duration;

use thintcp_tests::{Host, Site, veth};

use crate::*;

/// Copies that still fit the link take a little time on it.
const TOLERANCE_MS: f64 = 25.0;

/// The player's median delay in ms, from 20 s after the throttling on.
fn median(shaper: &str, daemon: &str) -> f64 {
    let (site, phone) = (Site::lossy("--rtt 80ms --loss 5%"), Host::new());
    let tower = &site.players;
    veth("air0", (tower, "10.76.0.1/24"), (&phone, "10.76.0.2/24"));
    tower.set_sysctl("net/ipv4/ip_forward", "1");
    phone.run("ip route add default via 10.76.0.1");
    site.server.run("ip route add 10.76.0.0/24 dev wan0");
    let _game = site.game("--listen 0.0.0.0:7000 --profile tick20 --duration 60s");
    let _daemon = site.daemon(daemon);
    let flags = format!("gen --json --connect {PUBLIC} --warm-up 40s");
    let mut player = site.tool(&phone, &flags);
    thread::sleep(Duration::from_secs(20));
    tower.run(&format!(
        "tc qdisc add dev air0 root tbf burst 1600 {shaper}"
    ));
    number(&report(&mut player)["latency_ms"]["p50"])
}

#[test]
fn copies_leave_no_queue_on_a_throttled_link() {
    let daemons = [
        format!("{STEERED} --redundancy off"),
        STEERED.to_owned(),
        "--shadow wan0 --ports 7000".to_owned(),
        format!("{STEERED} --copies 4"),
    ];
    for shaper in [
        "rate 56kbit limit 30k",
        "rate 64kbit limit 3000",
        "rate 96kbit limit 1600",
    ] {
        let [off, relay, shadow, fixed] = thread::scope(|scope| {
            let runs = (daemons.each_ref()).map(|daemon| scope.spawn(|| median(shaper, daemon)));
            runs.map(|run| run.join().unwrap())
        });
        println!("{shaper}: off {off:.0}, relay {relay:.0}, shadow {shadow:.0}, fixed {fixed:.0}");
        assert!(relay.max(shadow) <= off + TOLERANCE_MS);
        assert!(fixed > off + TOLERANCE_MS, "the control must fail");
    }
}
