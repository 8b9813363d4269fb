//! Paaby 2006: retransmission delays of thin streams.

use super::finding::{Finding, Results, within};
use super::{Experiment, Plot};

const PAPER: &str = "Paaby 2006";

pub(super) const ALL: &[Experiment] = &[
    Experiment {
        name: "paaby-thin",
        paper: PAPER,
        scenario: include_str!("../../scenarios/paaby-thin.toml"),
        quick: &[("repeats", "3")],
        check: thin,
        plot: Plot {
            flow: "",
            key: "retransmission_delay_ms.max",
            title: "Longest retransmission delay",
            unit: "ms",
        },
    },
    Experiment {
        name: "paaby-dupacks",
        paper: PAPER,
        scenario: include_str!("../../scenarios/paaby-dupacks.toml"),
        quick: &[("repeats", "3")],
        check: duplicate_acks,
        plot: MEAN_DELAY,
    },
    Experiment {
        name: "paaby-controllers",
        paper: PAPER,
        scenario: include_str!("../../scenarios/paaby-controllers.toml"),
        quick: &[("repeats", "1")],
        check: controllers,
        plot: MEAN_DELAY,
    },
    Experiment {
        name: "paaby-bulk",
        paper: PAPER,
        scenario: include_str!("../../scenarios/paaby-bulk.toml"),
        quick: &[("duration", "100s"), ("warm_up", "10s"), ("repeats", "1")],
        check: bulk,
        plot: Plot::goodput(""),
    },
];

const MEAN: &str = "retransmission_delay_ms.mean";
const MEAN_DELAY: Plot = Plot {
    flow: "",
    key: MEAN,
    title: "Mean retransmission delay",
    unit: "ms",
};
const CASES: [&str; 3] = ["stock", "no backoff", "all three"];
const LINUX_VEGAS: &str = "vegas:early-retransmit=0";
const CONTROLLERS: [&str; 7] = [
    "hybla",
    "westwood",
    "scalable",
    "htcp",
    "bic",
    "reno",
    LINUX_VEGAS,
];

fn thin(results: &Results<'_>, finding: &mut Finding) {
    let paper = [
        ("netperf", [467.0, 417.0, 417.0], [1955.0, 530.0, 551.0]),
        ("anarchy", [464.0, 422.0, 419.0], [1716.0, 840.0, 773.0]),
    ];
    let mut mostly_backoff = true;
    let [netperf, anarchy] = paper.map(|(flow, mean, max)| {
        let steps = |key| CASES.map(|case| results.flow(flow, &[case], key));
        let longest = steps("retransmission_delay_ms.max");
        finding.compare(
            format!("{flow}: mean ms; stock, no backoff, all three"),
            &mean,
            &steps(MEAN),
        );
        finding.compare(format!("{flow}: longest ms"), &max, &longest);
        let [stock, no_backoff, all] = longest;
        mostly_backoff &= stock - no_backoff > (stock - all) / 2.0;
        stock / all
    });
    finding.claim(
        "for netperf, the longest delay falls at least twofold",
        netperf >= 2.0,
    );
    finding.claim(
        "for Anarchy Online, it falls by over a third",
        anarchy >= 1.5,
    );
    finding.doubt(
        "there too it falls twofold",
        anarchy >= 2.0,
        "the longest that remain are first retransmissions, which have no backoff to drop. \
         They are late because each ACK of earlier data restarts the timer",
    );
    finding.claim("dropping the backoff gives most of that", mostly_backoff);
}

fn duplicate_acks(results: &Results<'_>, finding: &mut Finding) {
    let means = CASES.map(|case| results.all(&[case], MEAN));
    let [stock, _, all] = CASES.map(|case| results.all(&[case], "retransmitted_percent"));
    finding.compare(
        "mean ms; stock, no backoff, fast retransmit too",
        &[599.0, 538.0, 438.0],
        &means,
    );
    finding.compare(
        "% resent; stock, with the changes",
        &[6.68, 6.67],
        &[stock, all],
    );
    finding.claim(
        "each step lowers the mean",
        means.is_sorted_by(|before, after| before > after),
    );
    finding.claim(
        "the share of retransmissions stays the same, within 15%",
        within(0.15, all, stock),
    );
}

fn controllers(results: &Results<'_>, finding: &mut Finding) {
    let mut alike = true;
    for recovery in ["reno", "newreno", "sack", "fack", "rack"] {
        // "reno" names both a controller and a recovery mode, so values alone do not find the run.
        let means = CONTROLLERS.map(|cc| {
            results.mean(&[], |run| {
                run.all
                    .get(MEAN)
                    .filter(|_| run.settings[0].1 == recovery && run.settings[1].1 == cc)
            })
        });
        let (least, most) = (
            means.into_iter().fold(f64::MAX, f64::min),
            means.into_iter().fold(0.0, f64::max),
        );
        let paper: &[f64] = match recovery {
            "newreno" => &[467.5, 476.3],
            "sack" => &[454.6, 466.4],
            "fack" => &[468.0, 469.4],
            _ => &[],
        };
        finding.compare(
            format!("{recovery}: lowest and highest mean ms among controllers"),
            paper,
            &[least, most],
        );
        alike &= means.iter().all(|&mean| within(0.1, mean, least));
    }
    finding.claim(
        "under each recovery mode, the controllers lie within 10% of each other",
        alike,
    );
}

fn bulk(results: &Results<'_>, finding: &mut Finding) {
    const THOUSANDS_OF_PACKETS_PER_MBIT: f64 = 1e6 / 8.0 / 1448.0 * 1800.0 / 1e3;
    let paper = [
        ("100ms", [643.0, 510.0, 449.0, 325.0, 302.0, 300.0, 223.0]),
        ("200ms", [411.0, 250.0, 221.0, 223.0, 157.0, 148.0, 111.0]),
    ];
    let mut order = "Hybla, Westwood, Scalable, H-TCP, BIC, Reno, Vegas";
    let [short, long] = paper.map(|(rtt, theirs)| {
        let ours = CONTROLLERS
            .map(|cc| results.all(&[rtt, cc], "goodput_mbit") * THOUSANDS_OF_PACKETS_PER_MBIT);
        finding.compare(
            format!("RTT {rtt}: thousands of packets in 30 min; {order}"),
            &theirs,
            &ours,
        );
        order = "the same";
        ours
    });

    let leads = |[hybla, others @ ..]: [f64; 7]| others.iter().all(|&other| hybla > other);
    let over_reno = |[hybla, .., reno, _]: [f64; 7]| hybla / reno;
    let vegas_trails = |[.., reno, vegas]: [f64; 7]| vegas < 1.05 * reno;
    finding.claim("Hybla leads at 200 ms", leads(long));
    finding.claim(
        "at 100 ms it leads all but Westwood",
        short[2..].iter().all(|&other| short[0] > other),
    );
    finding.doubt(
        "it leads Westwood too",
        leads(short),
        "this path has no queue, so the rate times the least RTT, to which Westwood+ falls \
         at a loss, is nearly the window that it had. Hybla halves",
    );
    finding.claim(
        "its lead over Reno is larger at the longer RTT",
        over_reno(long) > over_reno(short),
    );
    finding.claim(
        "Vegas does not beat Reno by 5% or more",
        vegas_trails(short) && vegas_trails(long),
    );
}
