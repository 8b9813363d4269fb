//! Evensen 2008: Redundant Data Bundling.

use super::finding::{Finding, Results, within};
use super::{Experiment, Plot};

const PAPER: &str = "Evensen 2008";

pub(super) const ALL: &[Experiment] = &[
    Experiment {
        name: "evensen-latency",
        paper: PAPER,
        scenario: include_str!("../../scenarios/evensen-latency.toml"),
        quick: &[("duration", "5min"), ("repeats", "2")],
        check: latency,
        plot: Plot {
            flow: "",
            key: "ack_latency_ms.mean",
            title: "Time to ACK",
            unit: "mean time to ACK (ms)",
        },
    },
    Experiment {
        name: "evensen-payload",
        paper: PAPER,
        scenario: include_str!("../../scenarios/evensen-payload.toml"),
        quick: &[("duration", "10min"), ("repeats", "1")],
        check: payload,
        plot: Plot {
            flow: "",
            key: "payload_bytes_per_packet",
            title: "Payload",
            unit: "mean payload (bytes)",
        },
    },
];

fn latency(results: &Results<'_>, finding: &mut Finding) {
    const RTT: f64 = 130.0;
    let pair = |flow, loss, key| ["off", "rdb"].map(|mode| results.flow(flow, &[loss, mode], key));
    let paper = [
        ("skype", "2%", [149.8, 132.0]),
        ("skype", "5%", [182.8, 136.6]),
        ("ssh", "2%", [148.7, 136.6]),
        ("ssh", "5%", [181.9, 146.5]),
        ("bzflag", "2%", [150.0, 131.5]),
        ("bzflag", "5%", [182.9, 133.5]),
    ];
    let (mut dense_near_rtt, mut sparse_gains) = (true, true);
    for (flow, loss, theirs) in paper {
        let [off, rdb] = pair(flow, loss, "ack_latency_ms.mean");
        finding.compare(
            format!("{flow} at {loss}: mean ms to ACK, TCP and RDB"),
            &theirs,
            &[off, rdb],
        );
        match flow {
            "ssh" => sparse_gains &= rdb - RTT < 0.8 * (off - RTT),
            _ => dense_near_rtt &= within(0.1, rdb, RTT) && rdb < off,
        }
    }
    let mut few_retransmissions = true;
    for (flow, theirs) in [("skype", [4.88, 0.18]), ("bzflag", [4.91, 0.02])] {
        let [off, rdb] = pair(flow, "5%", "retransmitted_percent");
        finding.compare(
            format!("{flow} at 5%: % resent, TCP and RDB"),
            &theirs,
            &[off, rdb],
        );
        few_retransmissions &= rdb < off / 10.0;
    }
    finding.claim(
        "on the dense streams, RDB brings the mean within 10% of the RTT",
        dense_near_rtt,
    );
    finding.claim(
        "on SSH, it removes over a fifth of the wait beyond the RTT",
        sparse_gains,
    );
    finding.claim(
        "on the dense streams, it ends over nine in ten retransmissions",
        few_retransmissions,
    );
}

fn payload(results: &Results<'_>, finding: &mut Finding) {
    let payload = |rtt: u32, gap: u32| {
        results.all(
            &[&format!("{rtt}ms"), &format!("{gap}ms"), "rdb"],
            "payload_bytes_per_packet",
        )
    };
    let gaps = [25, 35, 50, 90];
    let ours = gaps.map(|gap| payload(100, gap));
    finding.compare(
        "payload in bytes at RTT 100 ms; gaps of 25, 35, 50, 90 ms",
        &[478.0, 361.0, 251.0, 241.0],
        &ours,
    );
    finding.compare(
        "the same at RTT 200 ms",
        &[],
        &gaps.map(|gap| payload(200, gap)),
    );

    // Where the gap divides the RTT, an ACK and the next write tie, and either may win.
    let follows_formula = |rtt: u32, gap: u32| {
        let (fewest, most) = (rtt.div_ceil(gap), rtt / gap + 1);
        (0.95 * f64::from(120 * fewest)..1.05 * f64::from(120 * most)).contains(&payload(rtt, gap))
    };
    let holds = [100, 200]
        .iter()
        .all(|&rtt| gaps.iter().all(|&gap| follows_formula(rtt, gap)));
    finding.claim(
        "the payload is the size times ⌈RTT / gap⌉ within 5%, or one write more where a write ties with an ACK",
        holds,
    );

    let sparse = ["90ms", "140ms", "180ms", "250ms", "300ms"];
    let figures = |mode, key| sparse.map(|gap| results.all(&["100ms", gap, mode], key));
    let [tcp, rdb] = ["off", "rdb"].map(|mode| figures(mode, "retransmitted_percent"));
    finding.compare(
        "% resent by TCP; gaps of 90, 140, 180, 250, 300 ms",
        &[],
        &tcp,
    );
    finding.compare("% resent with RDB", &[], &rdb);
    let saves = (0..3).all(|gap| rdb[gap] < tcp[gap] / 10.0);
    finding.claim(
        "at gaps below RTO − RTT, 200 ms, RDB ends over nine in ten retransmissions",
        saves,
    );

    let [tcp, rdb] = ["off", "rdb"].map(|mode| figures(mode, "timeouts"));
    finding.compare(
        "timeouts, RDB over TCP; gaps of 250, 300 ms",
        &[],
        &[rdb[3] / tcp[3], rdb[4] / tcp[4]],
    );
    finding.claim(
        "above that, it prevents under a quarter of the timeouts",
        (3..5).all(|gap| rdb[gap] > 0.75 * tcp[gap]),
    );
}
