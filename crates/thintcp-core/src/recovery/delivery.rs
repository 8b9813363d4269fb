//! What one ACK delivered, and which transmissions did it.
//!
//! A byte may have left several times. Timestamps usually tell which time it arrived;
//! where they do not, the earliest is assumed, which errs towards patience.

use super::Dsack;
use crate::Instant;
use crate::send::{Fate, Record, Transmission};
use crate::time::Span;

/// The most recently sent of the records that an ACK delivered.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Newest {
    pub(crate) record: Record,
    pub(crate) sent_at: Instant,
    /// Whether that transmission is known to be the one that arrived.
    pub(crate) certain: bool,
}

#[derive(Debug)]
pub(crate) struct Delivery {
    pub(crate) now: Instant,
    /// When the segment that the ACK echoes was sent, to the millisecond.
    pub(crate) echoed_tick: Option<u64>,
    /// The resend that drew the ACK, if one did.
    pub(crate) witness: Option<Transmission>,
    pub(crate) min_rtt: Span,
    /// The forward ACK before this one.
    pub(crate) previous_forward_ack: u64,
    pub(crate) dsack: Option<Dsack>,
    /// How far the cumulative ACK moved.
    pub(crate) advance: u64,
    /// Bytes newly acknowledged or SACKed.
    pub(crate) bytes: u64,
    /// The records that hold them.
    pub(crate) records: u32,
    /// It reports a segment above a hole ([RFC 5681 §2], [RFC 6675 §2]).
    ///
    /// [RFC 5681 §2]: https://www.rfc-editor.org/rfc/rfc5681#section-2
    /// [RFC 6675 §2]: https://www.rfc-editor.org/rfc/rfc6675#section-2
    pub(crate) is_duplicate: bool,
    /// It says nothing new, and no repeat explains it.
    pub(crate) is_redundant: bool,
    /// A copy delivered data whose first transmission was lost.
    pub(crate) repaired: bool,
    pub(crate) newest: Option<Newest>,
    /// The end of the lowest record delivered that had left only once.
    pub(crate) lowest_original: Option<u64>,
}

impl Delivery {
    /// Takes in a record that the ACK covers, `cumulative`ly or by a SACK block.
    #[inline]
    pub(crate) fn add(&mut self, record: &Record, cumulative: bool) {
        if record.fate == Fate::Sacked {
            return;
        }
        self.bytes += u64::from(record.len);
        self.records += 1;
        if !record.was_resent() && self.lowest_original.is_none_or(|end| record.end() < end) {
            self.lowest_original = Some(record.end());
        }
        let (sent_at, certain) = self.transmission_of(record, cumulative);
        if self
            .newest
            .as_ref()
            .is_none_or(|newest| (newest.sent_at, newest.record.start) < (sent_at, record.start))
        {
            self.newest = Some(Newest {
                record: *record,
                sent_at,
                certain,
            });
        }
    }

    fn transmission_of(&self, record: &Record, cumulative: bool) -> (Instant, bool) {
        // A segment above a hole is not echoed (RFC 7323 §4.3).
        let echoed = self.echoed_tick.filter(|_| cumulative);
        if !record.was_resent() || echoed == Some(record.first_sent.tick()) {
            return (record.first_sent, true);
        }
        if let Some(witness) = self
            .witness
            .filter(|witness| (witness.start..witness.end).contains(&record.start))
            && echoed.is_some()
        {
            return (witness.sent_at, true);
        }
        // RFC 8985 §6.2, step 2.
        let plausible = record.retransmissions > 0
            && self.now.since(record.last_sent) >= self.min_rtt
            && echoed.is_none_or(|tick| tick >= record.last_sent.tick());
        (
            if plausible {
                record.last_sent
            } else {
                record.first_sent
            },
            false,
        )
    }

    /// The round-trip time, if it is unambiguous (Karn's rule).
    pub(crate) fn rtt(&self) -> Option<Span> {
        self.newest
            .as_ref()
            .filter(|newest| newest.certain)
            .map(|newest| self.now.since(newest.sent_at))
    }

    /// An upper bound on the round-trip time, from data that was copied but never retransmitted.
    pub(crate) fn rough_rtt(&self) -> Option<Span> {
        let copied = self
            .newest
            .as_ref()
            .filter(|newest| newest.record.retransmissions == 0);
        copied.map(|newest| self.now.since(newest.sent_at))
    }
}
