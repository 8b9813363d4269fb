//! Brakmo 1996: TCP Vegas.

use super::finding::{Finding, Results};
use super::{Experiment, Plot};

const PAPER: &str = "Brakmo 1996";

pub(super) const ALL: &[Experiment] = &[
    Experiment {
        name: "brakmo-alone",
        paper: PAPER,
        scenario: include_str!("../../scenarios/brakmo-alone.toml"),
        quick: &[("repeats", "3")],
        check: alone,
        plot: Plot::goodput(""),
    },
    Experiment {
        name: "brakmo-pair",
        paper: PAPER,
        scenario: include_str!("../../scenarios/brakmo-pair.toml"),
        quick: &[("repeats", "12")],
        check: pair,
        plot: Plot::goodput(""),
    },
    Experiment {
        name: "brakmo-background",
        paper: PAPER,
        scenario: include_str!("../../scenarios/brakmo-background.toml"),
        quick: &[("repeats", "12")],
        check: background,
        plot: Plot {
            flow: "transfer",
            key: "retransmitted_kb",
            title: "Retransmissions",
            unit: "kB resent",
        },
    },
    Experiment {
        name: "brakmo-fairness",
        paper: PAPER,
        scenario: include_str!("../../scenarios/brakmo-fairness.toml"),
        quick: &[("repeats", "2")],
        check: fairness,
        plot: Plot {
            flow: "",
            key: "fairness",
            title: "Fairness",
            unit: "Jain's index",
        },
    },
];

/// The dissertation's kilobyte has 1,024 bytes.
const KB_PER_MBIT: f64 = 1e6 / 8.0 / 1024.0;
const BOTH: [&str; 2] = ["reno", "vegas"];

fn alone(results: &Results<'_>, finding: &mut Finding) {
    let goodput = BOTH.map(|cc| results.all(&[cc, "10"], "goodput_mbit") * KB_PER_MBIT);
    let resent = BOTH.map(|cc| results.all(&[cc], "retransmitted_kb"));
    let queue = BOTH.map(|cc| results.mean(&[cc], |run| run.links[0].queue_mean));
    finding.compare(
        "kB/s with 10 buffers; Reno, Vegas",
        &[123.0, 169.0],
        &goodput,
    );
    finding.compare("kB resent, with 10 to 20 buffers", &[], &resent);
    finding.compare("mean packets in the queue", &[], &queue);
    finding.claim("Vegas is faster", goodput[1] > goodput[0]);
    finding.claim(
        "Vegas resends under a tenth of what Reno does",
        resent[1] < resent[0] / 10.0,
    );
    finding.claim(
        "Vegas keeps the queue shorter, and below 4 packets",
        queue[1] < queue[0] && queue[1] < 4.0,
    );
}

fn pair(results: &Results<'_>, finding: &mut Finding) {
    let both = |case, key| ["small", "large"].map(|flow| results.flow(flow, &[case], key));
    let paper = [
        ("reno/reno", [60.0, 109.0]),
        ("reno/vegas", [61.0, 123.0]),
        ("vegas/reno", [66.0, 119.0]),
        ("vegas/vegas", [74.0, 131.0]),
    ];
    let [among_renos, small_reno, large_reno, _] = paper.map(|(case, theirs)| {
        let ours = both(case, "goodput_mbit").map(|mbit| mbit * KB_PER_MBIT);
        finding.compare(
            format!("{case}: kB/s of the 300 kB and the 1 MB transfer"),
            &theirs,
            &ours,
        );
        ours
    });
    let [reno, vegas] =
        [("reno/reno", [30.0, 22.0]), ("vegas/vegas", [0.3, 0.1])].map(|(case, theirs)| {
            let ours = both(case, "retransmitted_kb");
            finding.compare(format!("{case}: kB resent"), &theirs, &ours);
            ours[0] + ours[1]
        });
    let unharmed = small_reno[0] > 0.9 * among_renos[0] && large_reno[1] > 0.9 * among_renos[1];
    finding.claim(
        "beside Vegas, Reno keeps at least 90% of what it gets beside Reno",
        unharmed,
    );
    finding.claim(
        "two Vegas transfers resend under a tenth of what two of Reno do",
        vegas < reno / 10.0,
    );
}

fn background(results: &Results<'_>, finding: &mut Finding) {
    let goodput = BOTH.map(|cc| results.flow("transfer", &[cc], "goodput_mbit") * KB_PER_MBIT);
    let resent = BOTH.map(|cc| results.flow("transfer", &[cc], "retransmitted_kb"));
    finding.compare("kB/s; Reno, Vegas", &[58.3, 89.4], &goodput);
    finding.compare("kB resent", &[55.4, 27.1], &resent);
    finding.compare(
        "Vegas over Reno: throughput, retransmissions",
        &[1.53, 0.49],
        &[goodput[1] / goodput[0], resent[1] / resent[0]],
    );
    finding.claim("Vegas resends less", resent[1] < resent[0]);
    finding.claim("Vegas is faster", goodput[1] > goodput[0]);
}

fn fairness(results: &Results<'_>, finding: &mut Finding) {
    let [reno, vegas] = BOTH.map(|cc| results.all(&[cc], "fairness"));
    finding.compare("Jain's index; Reno, Vegas", &[0.921, 0.972], &[reno, vegas]);
    finding.claim("Vegas is fair, with an index above 0.95", vegas > 0.95);
    finding.doubt(
        "it is no less fair than Reno",
        vegas >= reno,
        "a flow that starts late takes the others' queue for the base RTT, and keeps a larger \
         share. With `flow.spread = \"1ms\"`, most of the gap closes",
    );
}
