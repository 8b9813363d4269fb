//! Downloads over lossy links: the daemon beside Linux with the same controller.

use std::thread;
use std::time::Duration;

use socket2::SockRef;
use thintcp_tests::Site;

use crate::bulk::{self, Meter};
use crate::proxy::{Kind, Proxy};
use crate::row::{Row, Target, medians};

const LINKS: [(&str, &str); 3] = [
    (
        "10 Mbit/s, 1 ms, 5% loss",
        "--rate 10Mbit --rtt 1ms --loss 5%",
    ),
    (
        "10 Mbit/s, 1 ms, 10% loss",
        "--rate 10Mbit --rtt 1ms --loss 10%",
    ),
    (
        "50 Mbit/s, 50 ms, 1% loss",
        "--rate 50Mbit --rtt 50ms --queue 250 --loss 1%",
    ),
];
const CONTROLLERS: [&str; 3] = ["reno", "cubic", "bbr"];
const RUNS: usize = 5;
const SPAN: Duration = Duration::from_secs(8);

pub fn rows() -> Vec<Row> {
    LINKS.into_iter().flat_map(on_link).collect()
}

/// The six downloads of a run go side by side, each over a link of its own.
fn on_link((name, flags): (&str, &str)) -> [Row; 3] {
    let rates: [f64; 6] = medians(RUNS, |run| {
        let flags = &format!("{flags} --data-only --seed {}", run + 1);
        thread::scope(|scope| {
            let download =
                |n: usize| scope.spawn(move || megabits(flags, CONTROLLERS[n % 3], n < 3));
            std::array::from_fn(download).map(|thread| thread.join().unwrap())
        })
    });
    std::array::from_fn(|n| {
        let work = format!("Download at {name}, {}", CONTROLLERS[n]);
        Row::new(
            work,
            "Mbit/s",
            rates[n],
            ("Linux", rates[n + 3]),
            Target::RatioAtLeast(0.9),
        )
    })
}

fn megabits(link: &str, controller: &str, through_daemon: bool) -> f64 {
    let flags = format!("--cc {controller}");
    let kind = if through_daemon {
        Kind::Thintcp(&flags)
    } else {
        Kind::Direct
    };
    let proxy = Proxy::start(Site::lossy(link), kind);
    // Set before the handshake: a socket that began under BBR would go on pacing.
    let chosen = SockRef::from(&proxy.backend).set_tcp_congestion(controller.as_bytes());
    chosen.unwrap_or_else(|error| panic!("the kernel has no {controller}: {error}"));
    let (server, client) = proxy.join(&proxy.site.players);
    1000.0 * bulk::transfer(server, client, Meter::new(Duration::ZERO, SPAN))
}
