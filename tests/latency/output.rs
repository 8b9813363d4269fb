//! The results as a table and as a plot.

use thintcp_cli::lab::Outcome;
use thintcp_sim::output::{Axis, Chart, Style};

use crate::rows::{Case, Target};

/// The kernel's best setting by p99, and then all other contenders.
fn shown(outcomes: &[Outcome]) -> impl Iterator<Item = &Outcome> {
    let is_linux = |outcome: &&Outcome| outcome.name.starts_with("Linux");
    let by_p99 = |a: &&Outcome, b: &&Outcome| a.latency_ms.p99.total_cmp(&b.latency_ms.p99);
    let best = outcomes.iter().filter(is_linux).min_by(by_p99);
    // The baseline is always there, since the targets refer to it.
    let keep = move |outcome: &&Outcome| {
        !is_linux(outcome)
            || outcome.name == outcomes[0].name
            || best.is_some_and(|best| best.name == outcome.name)
    };
    outcomes.iter().filter(keep)
}

pub fn table(case: &Case, outcomes: &[Outcome], targets: &[Target]) -> String {
    let cost = if case.game.download {
        "Mbit/s"
    } else {
        "B/msg"
    };
    let heading = format!("{}, {} players", case.name, case.game.players);
    let mut text = format!(
        "  {heading:<36}{:>8}{:>8}{:>8}{cost:>8}{:>10}\n",
        "p50", "p99", "p99.9", "messages"
    );
    for outcome in shown(outcomes) {
        let (name, ms) = (&outcome.name, outcome.latency_ms);
        let cost = outcome
            .download_mbit_s
            .or(outcome.bytes_per_message)
            .unwrap_or(f64::NAN);
        text += &format!(
            "    {name:<34}{:>8.1}{:>8.1}{:>8.1}{cost:>8.1}{:>10}",
            ms.p50, ms.p99, ms.p999, ms.count
        );
        text.extend(
            (outcome.undelivered > 0).then(|| format!(", {} undelivered", outcome.undelivered)),
        );
        text.extend(
            (outcome.dropped_players > 0)
                .then(|| format!(", {} players dropped", outcome.dropped_players)),
        );
        text += "\n";
    }
    for target in targets {
        let verdict = if target.is_met() { "met" } else { "MISSED" };
        let side = if target.is_floor {
            "at least"
        } else {
            "at most"
        };
        text += &format!(
            "      {verdict}: {} is {:.2}, {side} {:.2}\n",
            target.what, target.value, target.bound
        );
    }
    text
}

pub fn plot(case: &Case, outcomes: &[Outcome]) -> String {
    let title = format!("{}: {}", case.name, case.row.title());
    let mut chart = Chart::new(
        title,
        Axis::logarithmic("one-way latency (ms)"),
        Axis::percentile("messages delivered"),
    );
    for outcome in shown(outcomes) {
        // Evenly spaced on that axis, out to 99.9%.
        let shares = (1..=120).map(|step| 1.0 - 10_f64.powf(-f64::from(step) / 40.0));
        let point = |share| (outcome.latencies.quantile(share).as_secs_f64() * 1e3, share);
        chart.add(
            &outcome.name,
            Style::Line,
            &shares.map(point).collect::<Vec<_>>(),
        );
    }
    chart.to_svg()
}
