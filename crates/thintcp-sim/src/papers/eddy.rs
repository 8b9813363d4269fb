//! Eddy 2004: LEAST and CETEN.

use super::finding::{Finding, Results, within};
use super::{Experiment, Plot};

const PAPER: &str = "Eddy 2004";

pub(super) const ALL: &[Experiment] = &[
    Experiment {
        name: "eddy-least",
        paper: PAPER,
        scenario: include_str!("../../scenarios/eddy-least.toml"),
        quick: &[("repeats", "4")],
        check: least,
        plot: Plot {
            flow: "",
            key: "least_error_percent",
            title: "Error of LEAST",
            unit: "mean error (%)",
        },
    },
    Experiment {
        name: "eddy-ceten",
        paper: PAPER,
        scenario: include_str!("../../scenarios/eddy-ceten.toml"),
        quick: &[("duration", "200s"), ("repeats", "1")],
        check: ceten,
        plot: Plot::goodput("tcp"),
    },
    Experiment {
        name: "eddy-fairness",
        paper: PAPER,
        scenario: include_str!("../../scenarios/eddy-fairness.toml"),
        quick: &[("duration", "150s"), ("repeats", "1")],
        check: fairness,
        plot: Plot {
            flow: "east",
            key: "fairness",
            title: "Fairness",
            unit: "Jain's index",
        },
    },
    Experiment {
        name: "eddy-friendliness",
        paper: PAPER,
        scenario: include_str!("../../scenarios/eddy-friendliness.toml"),
        quick: &[("duration", "100s"), ("repeats", "1")],
        check: friendliness,
        plot: Plot::goodput("stock"),
    },
];

const KINDS: [&str; 3] = ["stock", "ceten-c", "ceten-a"];

fn least(results: &Results<'_>, finding: &mut Finding) {
    let errors = |variant| {
        ["least_error_percent", "counting_error_percent"].map(|key| results.all(&[variant], key))
    };
    let [dsack, sack, reno] = ["dsack", "sack", "reno"].map(errors);
    let far_off = results.all(&["reno"], "least_far_off_percent");
    finding.compare(
        "mean % of error; DSACK, SACK, Reno variant",
        &[],
        &[dsack[0], sack[0], reno[0]],
    );
    finding.compare(
        "the same when counting retransmissions",
        &[],
        &[dsack[1], sack[1], reno[1]],
    );
    finding.compare(
        "% of transfers that the Reno variant misses by over 10%",
        &[3.0],
        &[far_off],
    );
    finding.claim("the DSACK variant is within 1%", dsack[0] <= 1.0);
    finding.claim(
        "the DSACK and Reno variants beat counting retransmissions",
        dsack[0] < dsack[1] && reno[0] < reno[1],
    );
}

fn ceten(results: &Results<'_>, finding: &mut Finding) {
    let (mut equal, mut ranked, mut gains, mut ranked_at_worst) = (true, true, true, true);
    for (sources, company) in [("0", "alone"), ("5", "with on/off sources")] {
        for corruption in ["0%", "0.5%", "1%", "2%", "5%"] {
            let goodput =
                KINDS.map(|kind| results.flow("tcp", &[kind, sources, corruption], "goodput_mbit"));
            finding.compare(
                format!("{company}, {corruption}: Mbit/s; stock, CETEN_C, CETEN_A"),
                &[],
                &goodput,
            );
            match corruption {
                "0%" => equal &= goodput.iter().all(|&each| within(0.05, each, goodput[0])),
                "5%" => {
                    gains &= goodput[0] < goodput[1].min(goodput[2]);
                    ranked_at_worst &= goodput[1] < goodput[2];
                }
                _ => ranked &= goodput.is_sorted_by(|worse, better| worse < better),
            }
        }
    }
    finding.claim(
        "up to 2% corruption, CETEN_A beats CETEN_C, which beats stock TCP",
        ranked,
    );
    finding.claim("at 5%, both beat stock TCP", gains);
    finding.doubt(
        "CETEN_A beats CETEN_C there too",
        ranked_at_worst,
        "nearly every loss is corruption, so neither slows down for one. Timeouts set the pace \
         of both, about one in 400 packets",
    );
    finding.claim("without corruption, all three are equal within 5%", equal);
}

fn fairness(results: &Results<'_>, finding: &mut Finding) {
    let mut fair = true;
    for flows in ["20", "100"] {
        let indices = KINDS.map(|kind| results.flow("east", &[kind, flows], "fairness"));
        finding.compare(
            format!("{flows} flows: Jain's index; stock, CETEN_C, CETEN_A"),
            &[],
            &indices,
        );
        fair &= indices.iter().all(|&index| index > 0.9);
    }
    finding.claim(
        "each is fair to its own kind, with an index above 0.9",
        fair,
    );
}

fn friendliness(results: &Results<'_>, finding: &mut Finding) {
    let mut kept = |queue: &str| {
        [("10", 20), ("50", 100)].map(|(half, flows)| {
            let stock = |rival| results.flow("stock", &[rival, half, queue], "goodput_mbit");
            let shares = ["ceten-c", "ceten-a"].map(|rival| 100.0 * stock(rival) / stock("stock"));
            finding.compare(
                format!("{queue}, {flows} flows: % that stock keeps beside CETEN_C, CETEN_A"),
                &[],
                &shares,
            );
            shares
        })
    };
    let (drop_tail, choke) = (kept("drop-tail"), kept("choke"));
    let [[_, among_20], [_, among_100]] = drop_tail;
    finding.claim(
        "beside CETEN_C, stock TCP keeps over 85% of its share",
        drop_tail.iter().all(|[c, _]| *c > 85.0),
    );
    finding.claim(
        "among 20 flows, CETEN_A takes over 5% of it",
        among_20 < 95.0,
    );
    finding.claim(
        "a CHOKe queue, which the thesis leaves untested, gives back over half of that",
        choke[0][1] > (among_20 + 100.0) / 2.0,
    );
    finding.doubt(
        "among 100 flows, CETEN_A starves stock TCP of over a quarter of its share",
        among_100 < 75.0,
        "so many flows lose 15% of their packets, and corruption explains only one in 15 of \
         those. CETEN_A then keeps 53% of its window at a loss, where stock TCP keeps 50%",
    );
}
