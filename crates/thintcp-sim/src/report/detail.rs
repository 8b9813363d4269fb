//! What one simulation records only for the tidy tables.

use std::ops::Range;
use std::time::Duration;

use thintcp_core::{Info, Instant};

use super::HopTally;
use crate::latency::Latencies;

#[derive(Default)]
pub(crate) struct Detail {
    /// Each flow's group, place in it, and bits per second.
    pub(crate) goodputs: Vec<(usize, u32, Option<f64>)>,
    /// For each hop, the time that each delivered packet spent in its queue.
    pub(crate) waits: Vec<Latencies>,
    pub(crate) flows: Vec<FlowSample>,
    pub(crate) hops: Vec<HopSample>,
}

/// One flow in one step of a time series.
pub(crate) struct FlowSample {
    pub(crate) period: Range<Instant>,
    pub(crate) group: usize,
    pub(crate) member: u32,
    /// Payload that the receiver read.
    pub(crate) bytes: u64,
    /// At the step's end, if the flow has a connection then.
    pub(crate) sender: Option<SenderState>,
}

pub(crate) struct SenderState {
    pub(crate) cwnd: u64,
    pub(crate) ssthresh: Option<u64>,
    pub(crate) in_flight: u64,
    pub(crate) peer_window: u64,
    pub(crate) srtt: Option<Duration>,
    pub(crate) pacing_rate: Option<u64>,
}

impl From<Info> for SenderState {
    fn from(info: Info) -> Self {
        Self {
            cwnd: info.cwnd,
            ssthresh: info.ssthresh,
            in_flight: info.in_flight,
            peer_window: info.peer_window,
            srtt: info.srtt,
            pacing_rate: info.pacing_rate,
        }
    }
}

/// One direction of a link in one step of a time series.
pub(crate) struct HopSample {
    pub(crate) period: Range<Instant>,
    pub(crate) hop: usize,
    pub(crate) tally: HopTally,
}
