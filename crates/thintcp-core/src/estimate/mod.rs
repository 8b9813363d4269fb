//! What ACKs reveal about the path: its delay, its rate and its loss.

mod least;
mod rate;
mod rtt;

pub(crate) use least::{Least, LossWindow};
pub(crate) use rate::{DeliveryRate, Progress};
pub(crate) use rtt::{MAX_RTO, Rtt};

/// What one connection learnt about a destination, for the next ([RFC 9040]).
///
/// The slow-start threshold is left out, as in Linux. After one lossy spell it is low, and
/// would deny slow start to every later connection, however clean the path has become.
///
/// [RFC 9040]: https://www.rfc-editor.org/rfc/rfc9040
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathMetrics {
    pub(crate) srtt: crate::time::Span,
    pub(crate) losses: crate::redundancy::Tally,
}
