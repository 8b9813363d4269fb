//! Takes the time for which a peer held its ACK out of a message's delay.
//!
//! A peer that sends data lets an ACK wait for a ride on it ([RFC 9293 §3.8.6.3]). That wait
//! would pass for a queue, or hide one.
//!
//! [RFC 9293 §3.8.6.3]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6.3

use crate::Instant;

/// Linux gives up waiting after this many milliseconds, and then answers at once until it sends data again.
const LONGEST_HOLD: f32 = 40.0;

#[derive(Debug, Default)]
pub(super) struct HeldAcks {
    /// When the peer's latest packet came, if it carried data.
    input_at: Option<Instant>,
    /// The latest result, in milliseconds.
    delay: f32,
}

impl HeldAcks {
    pub(super) fn on_packet(&mut self, now: Instant, carries_data: bool) {
        self.input_at = carries_data.then_some(now);
    }

    /// The path's part of a `measured` delay. As far as a hold could explain the difference, the path
    /// is taken to be as it was.
    pub(super) fn discount(&mut self, now: Instant, measured: f32) -> f32 {
        // The peer's previous packet would have taken an older ACK along.
        let hold = (self.input_at).map_or(0.0, |at| now.since(at).as_millis_f32());
        self.delay = self
            .delay
            .clamp(measured - hold.min(LONGEST_HOLD), measured);
        self.delay
    }
}
