//! Checks that are too slow or too noisy for CI. They need root and a release
//! build, print what they measure, and run one at a time: see `scripts/acceptance`.

mod estimate;
mod game;
mod install;
mod latency;
mod soak;
mod transfer;

use serde_json::Value;

const PUBLIC: &str = "10.77.0.1:7000";
const STEERED: &str = "--steer --backend 127.0.0.1:7000";

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// The report of a program that may run for longer than tests usually wait.
#[track_caller]
fn report(process: &mut thintcp_tests::Process) -> Value {
    serde_json::from_str(&process.finish()).expect("the output is JSON")
}
