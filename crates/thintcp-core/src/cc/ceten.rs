//! What the two CETEN controllers share (Eddy 2004, chapter 3).

use super::algorithm::Parameter;
use super::{Cause, Congestion};

/// For an error rate above the loss rate, trust the error rate. The default
/// distrusts it, since the connection is young or the peer is lying.
pub(super) const OPTIMISTIC: Parameter = Parameter::switch("optimistic", false);

/// r = e/p: the share of losses that corruption explains.
pub(super) fn corruption_share(event: &Congestion, optimistic: bool) -> f64 {
    match event.error_rate {
        // A mark is congestion for certain.
        _ if event.cause == Cause::Ecn => 0.0,
        Some(errors) if errors > event.loss_rate => f64::from(optimistic),
        Some(errors) if errors > 0.0 => errors / event.loss_rate,
        _ => 0.0,
    }
}
