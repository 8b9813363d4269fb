//! Which charts a report gets.

use thintcp_settings::{Rate, Share, Size, Time};

use super::summary::{short_key, varying};
use super::{Axis, Chart, Style};
use crate::report::{FlowTrace, MarkKind};
use crate::{FlowReport, Report, Run};

/// Of one kind. More would bury the page, and the tables still hold every run.
const MAX_CHARTS: usize = 12;
/// Flows and queues that are plotted over time, in each run.
const MAX_TIMELINES: usize = 4;

/// A flow's part of the legend, and its points with their intervals.
type Curve = (String, Vec<(f64, f64, f64)>);
type Points = Vec<(f64, f64)>;

/// The values of `axes` in this run and, if there are several, the flow's name.
fn label(report: &Report, run: &Run, axes: &[usize], flow: Option<&FlowReport>) -> String {
    let settings =
        axes.iter().map(
            |&axis| match (short_key(report, axis), &run.settings[axis].1) {
                ("case", value) => value.clone(),
                (key, value) => format!("{key} {value}"),
            },
        );
    let name = flow
        .filter(|_| run.flows.len() > 1 || axes.is_empty())
        .map(|flow| flow.name.clone());
    name.into_iter()
        .chain(settings)
        .collect::<Vec<_>>()
        .join(", ")
}

/// A setting's value as a number, and that number's unit.
fn quantity(text: &str) -> Option<(f64, &'static str)> {
    let plain = text
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .map(|number| (number, ""));
    plain
        .or_else(|| Some((text.parse::<Share>().ok()?.0 * 100.0, " (%)")))
        .or_else(|| Some((text.parse::<Time>().ok()?.0.as_secs_f64() * 1e3, " (ms)")))
        .or_else(|| Some((text.parse::<Size>().ok()?.0 as f64, " (bytes)")))
        .or_else(|| Some((text.parse::<Rate>().ok()?.0 as f64 / 1e6, " (Mbit/s)")))
}

/// The setting along the bottom of the sweep charts.
struct Abscissa<'a> {
    axis: usize,
    values: Vec<&'a str>,
    /// The values as numbers and their unit, if all are numbers of one kind.
    numbers: Option<(Vec<f64>, &'static str)>,
}

impl<'a> Abscissa<'a> {
    fn new(report: &'a Report, axis: usize) -> Self {
        let mut values: Vec<&str> = Vec::new();
        for run in &report.runs {
            if !values.contains(&run.settings[axis].1.as_str()) {
                values.push(&run.settings[axis].1);
            }
        }
        let quantities: Option<Vec<_>> = values.iter().map(|value| quantity(value)).collect();
        let numbers = quantities.and_then(|quantities| {
            let mut units = quantities
                .iter()
                .filter(|(number, _)| *number != 0.0)
                .map(|(_, unit)| *unit);
            let unit = units.next()?;
            units
                .all(|other| other == unit)
                .then(|| (quantities.iter().map(|(number, _)| *number).collect(), unit))
        });
        Self {
            axis,
            values,
            numbers,
        }
    }

    fn place(&self, run: &Run) -> f64 {
        let index = self
            .values
            .iter()
            .position(|value| *value == run.settings[self.axis].1)
            .unwrap_or(0);
        self.numbers
            .as_ref()
            .map_or(index as f64, |(numbers, _)| numbers[index])
    }
}

/// One figure against the swept setting that has the most values, numbers first.
pub(crate) fn sweep(
    report: &Report,
    key: &str,
    title: &str,
    unit: &str,
    include: impl Fn(&FlowReport) -> bool,
) -> Vec<Chart> {
    let mut axes = varying(report);
    let candidates = axes.iter().map(|&axis| Abscissa::new(report, axis));
    let Some(x) =
        candidates.max_by_key(|x| (x.numbers.is_some() && x.values.len() > 2, x.values.len()))
    else {
        return Vec::new();
    };
    axes.retain(|&axis| axis != x.axis);

    let mut curves: Vec<Curve> = Vec::new();
    for run in &report.runs {
        for flow in run.flows.iter().filter(|flow| include(flow)) {
            let Some(value) = flow.get(key) else { continue };
            let point = (
                x.place(run),
                value,
                flow.ci95.get(key).copied().unwrap_or(0.0),
            );
            let label = label(report, run, &axes, Some(flow));
            match curves.iter_mut().find(|(other, _)| *other == label) {
                Some((_, points)) => points.push(point),
                None => curves.push((label, vec![point])),
            }
        }
    }

    let name = short_key(report, x.axis);
    let (bottom, style) = match x.numbers {
        Some((_, unit)) => (Axis::from_zero(format!("{name}{unit}")), Style::Curve),
        None => (Axis::categories(name, &x.values), Style::Bars),
    };
    let charts = curves
        .chunks_mut(Chart::COLOURS)
        .take(MAX_CHARTS)
        .map(|curves| {
            let mut chart = Chart::new(
                format!("{title} by {name}"),
                bottom.clone(),
                Axis::from_zero(unit),
            );
            for (label, points) in curves {
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                chart.add_with_intervals(label.as_str(), style, points);
            }
            chart
        });
    charts.collect()
}

pub(super) fn sweeps(report: &Report) -> Vec<Chart> {
    let is_thin = |flow: &FlowReport| flow.latency_ms.is_some();
    let is_bulk = |flow: &FlowReport| flow.latency_ms.is_none();
    [
        sweep(
            report,
            "latency_ms.p99",
            "p99 latency",
            "p99 latency (ms)",
            is_thin,
        ),
        sweep(
            report,
            "wire_bytes_per_message",
            "Cost",
            "IP bytes per message",
            is_thin,
        ),
        sweep(
            report,
            "goodput_mbit",
            "Goodput",
            "goodput per flow (Mbit/s)",
            is_bulk,
        ),
        sweep(
            report,
            "retransmitted_percent",
            "Retransmissions",
            "data packets resent (%)",
            is_bulk,
        ),
    ]
    .concat()
}

pub(super) fn distributions(report: &Report) -> Vec<Chart> {
    let axes = varying(report);
    let flows = report
        .runs
        .iter()
        .flat_map(|run| run.flows.iter().map(move |flow| (run, flow)));
    let flows: Vec<_> = flows
        .filter(|(_, flow)| !flow.distribution.is_empty())
        .collect();
    let charts = flows.chunks(Chart::COLOURS).take(MAX_CHARTS).map(|flows| {
        let (x, y) = (
            Axis::logarithmic("latency from write to read (ms)"),
            Axis::percentile("messages delivered"),
        );
        let mut chart = Chart::new("Latency distribution", x, y);
        for (run, flow) in flows {
            chart.add(
                label(report, run, &axes, Some(flow)),
                Style::Line,
                &flow.distribution,
            );
        }
        chart
    });
    charts.collect()
}

pub(super) fn timelines(report: &Report) -> Vec<Chart> {
    let axes = varying(report);
    let mut charts = Vec::new();
    for run in &report.runs {
        let traced = run
            .flows
            .iter()
            .filter_map(|flow| Some((flow, flow.trace.as_ref()?)));
        for (flow, trace) in traced.take(MAX_TIMELINES) {
            let label = label(report, run, &axes, Some(flow));
            charts.extend([window(&label, trace), time_sequence(&label, trace)]);
        }
        charts.extend(queues(&label(report, run, &axes, None), run));
    }
    charts
}

fn kilobytes(points: Points) -> Points {
    points
        .into_iter()
        .map(|(seconds, bytes)| (seconds, bytes / 1e3))
        .collect()
}

fn window(label: &str, trace: &FlowTrace) -> Chart {
    let mut chart = Chart::new(
        format!("Window: {label}"),
        Axis::from_zero("time (s)"),
        Axis::from_zero("kB"),
    );
    chart.add(
        "congestion window",
        Style::Steps,
        &kilobytes(trace.window.points()),
    );
    chart.add(
        "slow-start threshold",
        Style::Band,
        &kilobytes(trace.threshold.points()),
    );
    chart
}

fn time_sequence(label: &str, trace: &FlowTrace) -> Chart {
    let (x, y) = (
        Axis::fitted("time (s)"),
        Axis::fitted("position in the stream (kB)"),
    );
    let mut chart = Chart::new(format!("Packets: {label}"), x, y);
    let kinds = [
        (MarkKind::New, "new data", Style::Spans),
        (MarkKind::Resent, "retransmission", Style::Spans),
        (MarkKind::Copy, "copy", Style::Spans),
        (MarkKind::Acked, "acknowledged", Style::Steps),
        (MarkKind::Dropped, "packet dropped", Style::Crosses),
    ];
    for (kind, name, style) in kinds {
        let marks = trace
            .marks
            .iter()
            .filter(|mark| mark.kind == kind)
            .map(|mark| {
                let (low, high) = (mark.bytes.start as f64 / 1e3, mark.bytes.end as f64 / 1e3);
                (mark.seconds, low.midpoint(high), (high - low) / 2.0)
            });
        chart.add_with_intervals(name, style, &marks.collect::<Vec<_>>());
    }
    chart
}

fn queues(label: &str, run: &Run) -> Option<Chart> {
    let mut links: Vec<_> = run
        .links
        .iter()
        .filter_map(|link| Some((link, link.history.as_ref()?)))
        .collect();
    links.sort_by_key(|(link, _)| std::cmp::Reverse(link.queue_max));
    links.retain(|(link, _)| link.had_queue());

    let title = if label.is_empty() {
        "Queue length".into()
    } else {
        format!("Queue length: {label}")
    };
    let mut chart = Chart::new(
        title,
        Axis::from_zero("time (s)"),
        Axis::from_zero("packets waiting"),
    );
    for (link, history) in links.iter().take(MAX_TIMELINES) {
        chart.add(
            format!("{} → {}", link.from, link.to),
            Style::Steps,
            &history.points(),
        );
    }
    (!links.is_empty()).then_some(chart)
}
