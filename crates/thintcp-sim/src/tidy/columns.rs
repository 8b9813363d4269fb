//! The name and the value of each numeric column.

use crate::latency::Percentiles;
use crate::report::{FlowSample, HopTally, Metric, percent, ratio};

pub(super) type Column<T> = (&'static str, fn(&T) -> Option<f64>);

/// A link's tally, and the seconds that it covers.
type Hop = (HopTally, f64);

pub(super) const LINK: [Column<Hop>; 9] = [
    ("capacity_mbit_s", |(hop, seconds)| {
        mbit_s(hop.capacity_bytes, *seconds)
    }),
    ("throughput_mbit_s", |(hop, seconds)| {
        mbit_s(hop.delivered_bytes as f64, *seconds)
    }),
    ("utilization_percent", |(hop, _)| utilization(hop)),
    ("queue_mean_packets", |(hop, _)| {
        ratio(hop.queue_sum as f64, hop.packets as f64)
    }),
    ("queue_max_packets", |(hop, _)| {
        (hop.packets > 0).then_some(hop.queue_max as f64)
    }),
    ("congestion_drop_percent", |(hop, _)| {
        percent(hop.congested, hop.packets)
    }),
    ("other_drop_percent", |(hop, _)| {
        percent(hop.lost, hop.packets)
    }),
    ("marked_percent", |(hop, _)| {
        percent(hop.marked, hop.packets)
    }),
    ("queue_delay_mean_ms", |(hop, _)| hop.queue_delay_ms()),
];

pub(super) const QUEUE_DELAY: [Column<Option<Percentiles>>; 4] = [
    ("queue_delay_p50_ms", |waits| Some(waits.as_ref()?.p50)),
    ("queue_delay_p90_ms", |waits| Some(waits.as_ref()?.p90)),
    ("queue_delay_p99_ms", |waits| Some(waits.as_ref()?.p99)),
    ("queue_delay_max_ms", |waits| Some(waits.as_ref()?.max)),
];

pub(super) const FLOW_SAMPLE: [Column<FlowSample>; 7] = [
    ("goodput_mbit_s", |sample| {
        let seconds = (sample.period.end - sample.period.start).as_secs_f64();
        mbit_s(sample.bytes as f64, seconds)
    }),
    ("cwnd_bytes", |sample| {
        Some(sample.sender.as_ref()?.cwnd as f64)
    }),
    ("ssthresh_bytes", |sample| {
        Some(sample.sender.as_ref()?.ssthresh? as f64)
    }),
    ("in_flight_bytes", |sample| {
        Some(sample.sender.as_ref()?.in_flight as f64)
    }),
    ("peer_window_bytes", |sample| {
        Some(sample.sender.as_ref()?.peer_window as f64)
    }),
    ("srtt_ms", |sample| {
        Some(sample.sender.as_ref()?.srtt?.as_nanos() as f64 / 1e6)
    }),
    ("pacing_rate_mbit_s", |sample| {
        mbit_s(sample.sender.as_ref()?.pacing_rate? as f64, 1.0)
    }),
];

fn mbit_s(bytes: f64, seconds: f64) -> Option<f64> {
    ratio(bytes / 125e3, seconds)
}

pub(super) fn utilization(hop: &HopTally) -> Option<f64> {
    ratio(100.0 * hop.delivered_bytes as f64, hop.capacity_bytes)
}

/// A figure's key as an identifier that ends with its unit: `latency_ms.p99` is `latency_p99_ms`.
pub(super) fn name_of(metric: &Metric) -> String {
    match metric.key.split_once("_ms.") {
        Some((delay, part)) => format!("{delay}_{}_ms", part.replace('.', "_")),
        None if metric.key.ends_with("_mbit") => format!("{}_s", metric.key),
        // Beside `seed`, the short name would be taken for the number of seeds.
        None if metric.key == "repeats" => "repeat_packets".into(),
        None => metric.key.into(),
    }
}
