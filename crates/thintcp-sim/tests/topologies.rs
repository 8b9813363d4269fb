//! Whatever the network, its faults and the settings, everything arrives, and a seed replays.
//!
//! The simulator checks each byte that it delivers. `THINTCP_SEEDS=0..100000` runs other seeds.

use std::fmt::Write;
use std::panic::catch_unwind;

use fastrand::Rng;
use thintcp_core::cc::Algorithm;
use thintcp_settings::Source;
use thintcp_sim::{Report, Study};

const SWITCHES: [&str; 13] = [
    "dsack",
    "undo",
    "limited_transmit",
    "frto",
    "timestamps",
    "window_scaling",
    "ecn",
    "pacing",
    "thin_linear_timeouts",
    "thin_fast_retransmit",
    "thin_fill",
    "ceten_signalling",
    "nagle",
];

/// A scenario under construction.
struct Draw {
    rng: Rng,
    text: String,
    messages: u64,
}

impl Draw {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    /// One of these lines, or with `chance` against it, none.
    fn maybe(&mut self, chance: f64, prefix: &str, lines: &[&str]) {
        if self.rng.f64() < chance {
            let line = self.rng.choice(lines).unwrap();
            self.line(&format!("{prefix}{line}"));
        }
    }

    fn link(&mut self, a: usize, b: usize) {
        let delay = self.rng.u32(2..60);
        self.line(&format!(
            "[[link]]\nbetween = ['n{a}', 'n{b}']\ndelay = '{delay}ms'"
        ));
        self.maybe(0.2, "mtu = ", &["1280", "1400", "1300\nblack_hole = true"]);
        for way in ["forward.", "reverse."] {
            let start = self.rng.u32(0..5000);
            let outage = format!(
                "outages = ['{start}ms..{}ms']",
                start + self.rng.u32(1..20_000)
            );
            let bursts = format!("loss = '3%'\n{way}burst = '50ms'");
            let losses = [
                "loss = '1%'",
                "loss = '5%'",
                "gilbert_elliott = '1%:50%'",
                "drop = [1, 2, 4, 9, 10]",
                &outage,
                &bursts,
            ];
            self.maybe(0.6, way, &losses);
            self.maybe(
                0.5,
                way,
                &["rate = '300kbit'", "rate = '2Mbit'", "rate = '50Mbit'"],
            );
            self.maybe(0.4, way, &["queue = 6", "queue = 30"]);
            self.maybe(0.4, way, &["aqm = 'red'", "aqm = 'codel'", "aqm = 'choke'"]);
            self.maybe(
                0.4,
                way,
                &["jitter = '2ms'", "reorder = '10%'", "duplicate = '10%'"],
            );
            self.maybe(0.2, way, &["corruption = '1%'", "ceten = true"]);
        }
    }

    fn settings(&mut self, end: &str) {
        let controller = self.rng.choice(Algorithm::NAMES).unwrap();
        self.line(&format!("{end}cc = '{controller}'"));
        self.maybe(
            0.7,
            end,
            &[
                "recovery = 'reno'",
                "recovery = 'newreno'",
                "recovery = 'sack'",
                "recovery = 'fack'",
            ],
        );
        self.maybe(
            0.7,
            end,
            &[
                "redundancy = 'off'",
                "redundancy = 'rdb'",
                "redundancy = 'adaptive'",
                "copies = 3",
            ],
        );
        self.maybe(0.3, end, &["acks = 'immediate'", "acks = 'delayed'"]);
        self.maybe(
            0.3,
            end,
            &[
                "send_buffer = '4KiB'",
                "recv_buffer = '4KiB'",
                "max_segment_size = 200",
            ],
        );
        for switch in SWITCHES {
            self.maybe(0.3, &format!("{end}{switch} = "), &["true", "false"]);
        }
    }

    fn flow(&mut self, nodes: usize) {
        let (from, count) = (self.rng.usize(..nodes), self.rng.u64(1..4));
        let to = (from + self.rng.usize(1..nodes)) % nodes;
        self.line(&format!(
            "[[flow]]\nfrom = 'n{from}'\nto = 'n{to}'\ncount = {count}"
        ));
        if self.rng.bool() {
            let size = self.rng.u32(1..200_000);
            self.line(&format!("transfer = {size}"));
        } else {
            for key in ["writes", "reply_writes"] {
                let (mut at, number) = (0, self.rng.u64(1..60));
                let writes = (0..number).map(|_| {
                    at += self.rng.choice([0, 5, 40, 600]).unwrap();
                    let largest = self.rng.choice([30, 200, 200, 9000]).unwrap();
                    format!("['{at}ms', {}],", self.rng.u32(1..largest))
                });
                let line = format!("{key} = [{}]", writes.collect::<String>());
                self.line(&line);
                self.messages += number * count;
            }
        }
        self.settings("tcp.");
        self.settings("receiver.");
    }

    fn scenario(seed: u32) -> Self {
        let mut draw = Self {
            rng: Rng::with_seed(seed.into()).fork(),
            text: String::new(),
            messages: 0,
        };
        // No timer gives up, so only a stall can leave something undelivered.
        draw.line(&format!("seed = {seed}\nduration = '10h'\ntcp = {{ user_timeout = '1d', handshake_timeout = '1d' }}"));
        draw.maybe(0.5, "", &["ipv6 = true"]);
        let nodes = draw.rng.usize(2..7);
        for node in 1..nodes {
            let neighbour = draw.rng.usize(..node);
            draw.link(neighbour, node);
            // A second way into the tree makes a ring.
            if neighbour > 0 && draw.rng.bool() {
                draw.link(0, node);
            }
        }
        (0..draw.rng.usize(1..5)).for_each(|_| draw.flow(nodes));
        draw
    }

    fn run(&self) -> Report {
        Study::parse(&Source::new("drawn", &self.text))
            .unwrap()
            .run()
    }

    fn check(&self, replays: bool) {
        let report = self.run();
        let all = &report.runs[0].all;
        assert_eq!((all.failed, all.unfinished, all.undelivered), (0, 0, 0));
        let latencies = [all.latency_ms, all.reply_latency_ms].into_iter().flatten();
        assert_eq!(latencies.map(|it| it.count).sum::<u64>(), self.messages);
        assert!(!replays || self.run().to_json() == report.to_json());
    }
}

#[test]
fn everything_arrives() {
    let seeds = std::env::var("THINTCP_SEEDS").unwrap_or_else(|_| "0..100".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("THINTCP_SEEDS must be START..END");
    let fails = |&seed: &u32| catch_unwind(|| Draw::scenario(seed).check(seed % 8 == 0)).is_err();
    let failed: Vec<_> = (first.parse().unwrap()..end.parse().unwrap())
        .filter(fails)
        .collect();
    if let Some(&seed) = failed.first() {
        panic!(
            "seeds {failed:?} fail; `thintcp sim` replays the first:\n{}",
            Draw::scenario(seed).text
        );
    }
}
