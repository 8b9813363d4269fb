//! The report as one HTML page with plots.

use thintcp_analyze::{Distribution, Flow};
use thintcp_sim::output::{Axis, Chart, Page, Style};

use super::Findings;
use super::tables::pool;
use super::what_if::MODES;

/// Beyond this many dots, a plot of flows is one blot and a heavy page.
const MAX_DOTS: usize = 2000;

type Samples = fn(&Flow) -> Option<&Distribution>;

pub(super) fn html(findings: &Findings<'_>) -> String {
    let mut page = Page::new(&findings.name);
    findings
        .preamble()
        .iter()
        .for_each(|line| page.paragraph(line));
    for warning in &findings.report.warnings {
        page.paragraph(&format!("Warning: {warning}."));
    }
    let distributions: [(&str, &str, &str, Samples); 5] = [
        (
            "Time to ACK",
            "from first transmission to ACK (ms)",
            "bytes",
            |flow| Some(&flow.time_to_ack_ms),
        ),
        (
            "Delivery latency",
            "from first transmission to delivery (ms)",
            "bytes",
            |flow| Some(&flow.delivery.as_ref()?.latency_ms),
        ),
        ("Round-trip time", "RTT (ms)", "samples", |flow| {
            Some(&flow.rtt_ms)
        }),
        (
            "Gaps",
            "between packets with new data (ms)",
            "gaps",
            |flow| Some(&flow.gap_ms),
        ),
        ("Payload", "payload (bytes)", "packets", |flow| {
            Some(&flow.payload_bytes)
        }),
    ];
    let charts = distributions.map(|(title, x, y, samples)| {
        let chart = Chart::new(title, Axis::logarithmic(x), Axis::percentile(y));
        with_curves(chart, findings, samples)
    });
    for chart in [estimates(findings), loss_and_latency(findings)]
        .into_iter()
        .chain(charts)
        .flatten()
    {
        page.chart(&chart);
    }
    findings.tables().for_each(|table| page.table(&table));
    page.finish()
}

/// Points that lie closer together in the tail, down to one sample in 10,000.
fn curve(samples: &Distribution) -> Vec<(f64, f64)> {
    let tails = (0..100).map(|step| 10_f64.powf(-f64::from(step) / 25.0));
    let shares = tails
        .take_while(|tail| tail * samples.count() as f64 >= 1.0)
        .map(|tail| 1.0 - tail);
    shares
        .filter_map(|share| Some((samples.quantile(share)?, share)))
        .collect()
}

/// A few flows get a curve each. Many are pooled by kind, and by where they were captured.
fn with_curves(mut chart: Chart, findings: &Findings<'_>, samples: Samples) -> Option<Chart> {
    let mut curves = Vec::new();
    if findings.flows().count() <= Chart::COLOURS {
        for flow in findings.flows() {
            curves.push((
                format!("{} to {}", flow.src, flow.dst),
                samples(flow).map(curve).unwrap_or_default(),
            ));
        }
    } else {
        for (kind, flows) in findings.kinds() {
            for (remote, place) in [(false, "sender"), (true, "receiver")] {
                let chosen = flows
                    .iter()
                    .filter(|flow| flow.is_seen_from_receiver() == remote);
                let pooled = pool(chosen.filter_map(|flow| samples(flow)));
                curves.push((
                    format!("{kind} flows, captured at the {place}"),
                    curve(&pooled),
                ));
            }
        }
    }
    curves.iter().find(|(_, points)| !points.is_empty())?;
    for (label, points) in curves {
        chart.add(label, Style::Line, &points);
    }
    Some(chart)
}

fn loss_and_latency(findings: &Findings<'_>) -> Option<Chart> {
    let (x, y) = (
        Axis::from_zero("loss by LEAST (%)"),
        Axis::from_zero("p99 of the time to ACK (ms)"),
    );
    let mut chart = Chart::new("Loss and latency of each flow", x, y);
    let mut dots = 0;
    for (kind, flows) in findings.kinds() {
        let point = |flow: &&Flow| flow.loss.percent.zip(flow.time_to_ack_ms.quantile(0.99));
        let local = flows.iter().filter(|flow| !flow.is_seen_from_receiver());
        let points: Vec<_> = local.filter_map(point).take(MAX_DOTS).collect();
        dots += points.len();
        chart.add(format!("{kind} flows"), Style::Crosses, &points);
    }
    (dots > 1).then_some(chart)
}

fn estimates(findings: &Findings<'_>) -> Option<Chart> {
    let estimates: Vec<_> = findings
        .rows
        .iter()
        .filter_map(|row| row.what_if.as_ref())
        .collect();
    estimates.first()?;
    let x = Axis::categories(
        "percentile, as a mean over the thin flows",
        &["p50", "p99", "p99.9"],
    );
    let mut chart = Chart::new(
        "What if? An estimate by simulation",
        x,
        Axis::from_zero("one-way latency (ms)"),
    );
    for (index, mode) in MODES.into_iter().enumerate() {
        let mut points = [(0.0, 0.0), (1.0, 0.0), (2.0, 0.0)];
        for estimate in &estimates {
            let ms = estimate.outcomes()[index].latency_ms;
            for (point, value) in points.iter_mut().zip([ms.p50, ms.p99, ms.p999]) {
                point.1 += value / estimates.len() as f64;
            }
        }
        chart.add(format!("redundancy {mode}"), Style::Bars, &points);
    }
    Some(chart)
}
