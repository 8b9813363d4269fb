//! What shadow mode's copies do to the kernel's own TCP.

use std::io::{Read, Write};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use thintcp_tests::{Pair, Site};

use crate::PUBLIC;

const PLAYERS: usize = 30;

/// Means over the server's sockets, as `ss -ti` shows them.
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
    sockets_of(&site)
}

fn sockets_of(site: &Site) -> Sockets {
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

/// How long ticks stay frozen after the path is back, and the socket ten seconds after that.
fn after_outage(seconds: u32, is_shadowed: bool) -> (Duration, Sockets) {
    const TICK: Duration = Duration::from_millis(50);
    let site = Site::lossy(&format!("--rtt 130ms --outages 5s..{}s", 5 + seconds));
    let _daemon = is_shadowed.then(|| site.daemon("--shadow wan0 --ports 7000"));
    let Pair {
        mut player,
        mut server,
    } = site.join(PUBLIC, &site.listen("0.0.0.0:7000"));
    server.set_nodelay(true).unwrap();
    player.set_read_timeout(Some(TICK * 1200)).unwrap();
    let (began, ticks) = (Instant::now(), 20 * (seconds + 15));
    let longest = thread::scope(|scope| {
        scope.spawn(|| {
            for tick in 0..ticks {
                sleep((began + TICK * tick).saturating_duration_since(Instant::now()));
                server.write_all(&[0; 120]).unwrap();
            }
        });
        let latency = |tick| {
            player.read_exact(&mut [0; 120]).unwrap();
            (began + TICK * tick).elapsed()
        };
        (0..ticks).map(latency).max().unwrap()
    });
    let outage = Duration::from_secs(seconds.into());
    (longest.saturating_sub(outage), sockets_of(&site))
}

#[test]
fn players_resume_within_about_a_second_of_an_outage() {
    let lengths = [3, 6, 12, 25];
    let results = thread::scope(|scope| {
        let start =
            |seconds| [false, true].map(|on| scope.spawn(move || after_outage(seconds, on)));
        lengths
            .map(start)
            .map(|runs| runs.map(|run| run.join().unwrap()))
    });
    for (seconds, [bare, shadowed]) in lengths.iter().zip(&results) {
        println!("{seconds} s\n  without: {bare:.1?}\n  with:    {shadowed:.1?}");
    }
    for [_, (frozen, socket)] in results {
        assert!(frozen < Duration::from_millis(1500));
        // A nudge's ACK echoes an old timestamp, whose effect must have worn off.
        assert!(socket.rto_ms < 400.0);
    }
}
