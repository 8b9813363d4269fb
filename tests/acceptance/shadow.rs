//! What shadow mode's copies do to the kernel's own TCP, as `ss -ti` shows it.

use std::thread::{self, sleep};
use std::time::Duration;

use thintcp_tests::Site;

use crate::PUBLIC;

const PLAYERS: usize = 30;

/// Means over the server's sockets.
#[derive(Debug)]
struct Sockets {
    cwnd: f64,
    rtt_ms: f64,
    rto_ms: f64,
    retransmitted_percent: f64,
    reordering: f64,
}

fn play(loss: &str, sack: &str, is_shadowed: bool) -> Sockets {
    let site = Site::lossy(&format!("--rtt 130ms --loss {loss}"));
    site.players.set_sysctl("net/ipv4/tcp_sack", sack);
    let _daemon = is_shadowed.then(|| site.daemon("--shadow wan0 --ports 7000"));
    let _game =
        site.game("--listen 0.0.0.0:7000 --profile tick20 --duration 60s --kernel-cc cubic");
    let _players = site.tool(
        &site.players,
        &format!("gen --connect {PUBLIC} --connections {PLAYERS}"),
    );
    sleep(Duration::from_secs(25));

    let listing = site.server.run("ss -HOti state established sport = 7000");
    // `ss` leaves out a figure that has its default. Of `now/ever` the second counts, and of
    // `rtt:mean/deviation` the first.
    let mean = |key: &str, part: usize, default: f64| {
        let value = |socket: &str| {
            let text = socket
                .split_whitespace()
                .find_map(|word| word.strip_prefix(key));
            text.map_or(default, |text| {
                text.split('/').nth(part).unwrap().parse().unwrap()
            })
        };
        listing.lines().map(value).sum::<f64>() / listing.lines().count() as f64
    };
    Sockets {
        cwnd: mean("cwnd:", 0, 10.0),
        rtt_ms: mean("rtt:", 0, f64::NAN),
        rto_ms: mean("rto:", 0, f64::NAN),
        retransmitted_percent: 100.0 * mean("retrans:", 1, 0.0)
            / mean("data_segs_out:", 0, f64::NAN),
        reordering: mean("reordering:", 0, 3.0),
    }
}

#[test]
fn copies_do_not_mislead_the_kernel() {
    let cases = [
        ("0%", "1"),
        ("0.3%", "1"),
        ("5%", "1"),
        ("0%", "0"),
        ("5%", "0"),
    ];
    let results = thread::scope(|scope| {
        let start =
            |(loss, sack)| [false, true].map(|on| scope.spawn(move || play(loss, sack, on)));
        cases
            .map(start)
            .map(|runs| runs.map(|run| run.join().unwrap()))
    });
    for ((loss, sack), [bare, shadowed]) in cases.iter().zip(&results) {
        println!("{loss} loss, tcp_sack={sack}\n  without: {bare:.1?}\n  with:    {shadowed:.1?}");
    }
    for [bare, shadowed] in results {
        assert!(shadowed.cwnd >= 0.9 * bare.cwnd);
        assert!(shadowed.retransmitted_percent <= 1.2 * bare.retransmitted_percent + 0.1);
        assert!(shadowed.rtt_ms <= bare.rtt_ms + 5.0 && shadowed.rto_ms <= 1.1 * bare.rto_ms);
        assert!(shadowed.reordering <= 2.0 * bare.reordering);
    }
}
