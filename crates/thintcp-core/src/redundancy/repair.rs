//! What became of the copies of a lost message.

use crate::Instant;
use crate::send::{Record, ResendLog, Transmission};
use crate::time::Span;

/// Later resends than this say nothing about how long a spell of loss lasts.
const HORIZON: Span = Span::from_millis(250);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Repair {
    /// Copies sent until one arrived, that one included.
    pub(crate) tried: f32,
    pub(crate) failed: f32,
    /// From the message to the last of those copies.
    pub(crate) millis: f32,
}

impl Repair {
    /// Of a loss that no ACK showed. Its repeats most likely left at the usual ages.
    pub(super) fn inferred(first_failed: bool) -> Self {
        let failed = f32::from(first_failed);
        Self {
            tried: 1.0 + failed,
            failed,
            millis: 10.0 + 20.0 * failed,
        }
    }

    /// Of a lost `record`, given when the resend that `arrived` had left, if that is known.
    pub(crate) fn of(record: &Record, log: &ResendLog, arrived: Option<Instant>) -> Self {
        let horizon = record.first_sent + HORIZON;
        let last = arrived.map_or(horizon, |arrived| arrived.min(horizon));
        let mut repair = Self::default();
        for &Transmission { sent_at, .. } in log.resends_of(record, last) {
            // The ACK does not show which packet arrived, so the last cannot count as failed.
            if arrived.is_none() && sent_at == record.last_sent {
                break;
            }
            repair.tried += 1.0;
            repair.failed += f32::from(Some(sent_at) != arrived);
            repair.millis = sent_at.since(record.first_sent).as_millis_f32();
        }
        repair
    }
}
