//! Chowdhury and Fatema 2013: TCP on a lossy LAN.

use super::finding::{Finding, Results, within};
use super::{Experiment, Plot};

const PAPER: &str = "Chowdhury and Fatema 2013";

pub(super) const ALL: &[Experiment] = &[
    Experiment {
        name: "chowdhury-data-loss",
        paper: PAPER,
        scenario: include_str!("../../scenarios/chowdhury-data-loss.toml"),
        quick: &[("flow.transfer", "10MB"), ("repeats", "2")],
        check: data_loss,
        plot: Plot::goodput(""),
    },
    Experiment {
        name: "chowdhury-ack-loss",
        paper: PAPER,
        scenario: include_str!("../../scenarios/chowdhury-ack-loss.toml"),
        quick: &[
            ("flow.response", "4MB"),
            ("duration", "12s"),
            ("repeats", "2"),
        ],
        check: ack_loss,
        plot: Plot::goodput(""),
    },
];

const GOODPUT: &str = "goodput_mbit";

fn data_loss(results: &Results<'_>, finding: &mut Finding) {
    const LEAST_TIMEOUT_MS: f64 = 200.0;
    let paper = [
        ("cubic", [9.37, 9.19, 8.53, 7.07, 4.37, 2.34]),
        ("reno", [9.37, 9.18, 8.38, 5.86, 3.95, 1.93]),
        ("htcp", [9.37, 9.19, 8.94, 7.58, 5.03, 2.64]),
        ("cubic, 100 Mbit/s", [93.7, 79.1, 31.2, 11.8, 6.49, 2.76]),
    ];
    let curves = paper.map(|(case, theirs)| {
        let ours =
            ["0%", "1%", "3%", "5%", "7%", "10%"].map(|loss| results.all(&[case, loss], GOODPUT));
        finding.compare(
            format!("{case}: Mbit/s at 0, 1, 3, 5, 7, 10%"),
            &theirs,
            &ours,
        );
        ours
    });
    let in_timeouts = ["cubic", "reno", "htcp"].map(|case| {
        let time = |loss| results.all(&[case, loss], "completion_ms.mean");
        100.0 * results.all(&[case, "10%"], "timeouts") * LEAST_TIMEOUT_MS
            / (time("10%") - time("0%"))
    });
    finding.compare(
        "at 10%: least % of the added time spent in timeouts",
        &[],
        &in_timeouts,
    );

    let slow = &curves[..3];
    finding.claim(
        "at 10 Mbit/s, 1% loss costs under 5%",
        slow.iter().all(|curve| within(0.05, curve[1], curve[0])),
    );
    finding.claim(
        "10% loss costs over half",
        curves.iter().all(|curve| curve[5] < curve[0] / 2.0),
    );
    finding.claim(
        "timeouts cause most of that",
        in_timeouts.iter().all(|&percent| percent > 50.0),
    );
}

fn ack_loss(results: &Results<'_>, finding: &mut Finding) {
    let mut harmless = true;
    for case in ["all on", "no window scaling", "no ECN", "no cached metrics"] {
        let ours = ["0%", "10%", "30%", "50%"].map(|loss| results.all(&[case, loss], GOODPUT));
        let paper: &[f64] = if case == "all on" { &[9.37; 4] } else { &[] };
        finding.compare(format!("{case}: Mbit/s at 0, 10, 30, 50%"), paper, &ours);
        harmless &= ours.iter().all(|&goodput| within(0.05, goodput, ours[0]));
    }
    finding.claim(
        "losing up to half of the ACKs costs under 5%, with each option on or off",
        harmless,
    );
}
