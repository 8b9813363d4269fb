//! Checks that are too slow or too noisy for CI. They need root and a release
//! build, print what they measure, and run one at a time: see `scripts/acceptance`.

mod analysis;
mod carrier;
mod ceten;
mod crowds;
mod devices;
mod estimate;
mod flood;
mod game;
mod install;
mod latency;
mod leaks;
mod overload;
mod shadow;
mod simulation;
mod soak;
mod throttle;
mod transfer;

use serde_json::Value;
use thintcp_tests::{Process, Site};

const PUBLIC: &str = "10.77.0.1:7000";
const STEERED: &str = "--steer --backend 127.0.0.1:7000";
const METRICS: &str = "127.0.0.1:9178";

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// The report of a program that may run for longer than tests usually wait.
#[track_caller]
fn report(process: &mut Process) -> Value {
    serde_json::from_str(&process.finish()).expect("the output is JSON")
}

/// Prints and returns the p99 and p99.9 of a report.
fn percentiles(label: &str, report: &Value) -> (f64, f64) {
    let [p99, p999] = ["p99", "p999"].map(|key| number(&report["latency_ms"][key]));
    println!("{label}: p99 {p99:.1} ms, p99.9 {p999:.1} ms");
    (p99, p999)
}

/// The Mbit/s that a report's end received.
fn megabits(report: &Value) -> f64 {
    number(&report["bytes_received"]) * 8e-6 / number(&report["seconds"])
}

/// One figure of the daemon that serves [`METRICS`].
#[track_caller]
fn metric(site: &Site, name: &str) -> f64 {
    let page = site.server.run(&format!(
        "curl --silent --noproxy '*' http://{METRICS}/metrics"
    ));
    let prefix = format!("thintcp_{name} ");
    let value = page.lines().find_map(|line| line.strip_prefix(&prefix));
    value.expect("the metric exists").parse().expect("a number")
}

/// Prints a figure beside its reference, and returns by what share they differ.
fn compare(label: &str, figure: f64, reference: f64) -> f64 {
    let error = if figure == reference {
        0.0
    } else {
        figure / reference - 1.0
    };
    println!(
        "{label}: {figure:.1} and {reference:.1}, {:+.1}%",
        100.0 * error
    );
    error.abs()
}
