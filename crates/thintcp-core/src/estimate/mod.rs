//! What ACKs reveal about the path: its delay, its rate and its loss.

mod least;
mod rate;
mod rtt;

pub(crate) use least::{Least, LossWindow};
pub(crate) use rate::{DeliveryRate, Progress};
pub(crate) use rtt::{MAX_RTO, Rtt};

/// What one connection learnt about a destination, for the next (RFC 9040).
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathMetrics {
    pub(crate) srtt: crate::time::Span,
    /// In bytes. Only a connection that filled its window knows one.
    pub(crate) ssthresh: Option<u64>,
    pub(crate) loss: f64,
}
