//! Delivery rate samples and round trips, as BBR defines them.

use crate::Instant;
use crate::time::Span;

/// How far delivery had come when a packet was sent.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Progress {
    delivered: u64,
    delivered_at: Instant,
    /// When the packet most recently delivered had been sent.
    delivered_sent_at: Instant,
    app_limited: bool,
}

#[derive(Debug, Default)]
pub(crate) struct DeliveryRate {
    delivered: u64,
    delivered_at: Instant,
    delivered_sent_at: Instant,
    /// Samples understate the path until this much has been delivered.
    app_limited_until: u64,
    next_round: u64,
    /// Of the latest sample. They are divided only for one who asks.
    bytes: f32,
    nanos: f32,
}

impl DeliveryRate {
    /// Bytes per second in the latest sample.
    pub(crate) fn latest(&self) -> Option<u64> {
        (self.nanos > 0.0).then(|| self.bytes_per_second() as u64)
    }

    pub(crate) fn bytes_per_second(&self) -> f64 {
        f64::from(self.bytes) * 1e9 / f64::from(self.nanos)
    }

    /// What to remember with a packet that leaves now.
    pub(crate) fn on_send(&mut self, now: Instant, was_idle: bool) -> Progress {
        if was_idle {
            self.delivered_at = now;
            self.delivered_sent_at = now;
        }
        Progress {
            app_limited: self.delivered < self.app_limited_until,
            delivered: self.delivered,
            delivered_at: self.delivered_at,
            delivered_sent_at: self.delivered_sent_at,
        }
    }

    /// Notes that the application ran out of data with `pipe` bytes in flight.
    pub(crate) fn on_app_limited(&mut self, pipe: u64) {
        self.app_limited_until = self.delivered + pipe.max(1);
    }

    pub(crate) fn on_delivered(&mut self, now: Instant, bytes: u64) {
        self.delivered += bytes;
        self.delivered_at = now;
    }

    /// Whether a packet sent at `then` is the first of a new round trip to arrive.
    pub(crate) fn starts_round(&mut self, then: &Progress) -> bool {
        let starts = then.delivered >= self.next_round;
        if starts {
            self.next_round = self.delivered;
        }
        starts
    }

    /// Measures the rate since a packet that has now arrived was sent. If that makes a sample,
    /// it returns whether the application was the limit.
    pub(crate) fn sample(
        &mut self,
        then: &Progress,
        sent_at: Instant,
        min_rtt: Span,
    ) -> Option<bool> {
        self.delivered_sent_at = sent_at;
        // Bunched ACKs shorten one span and bunched sends the other, so take the longer.
        let sending = sent_at.since(then.delivered_sent_at);
        let span = sending.max(self.delivered_at.since(then.delivered_at));
        if span < min_rtt || span == Span::ZERO {
            return None;
        }
        (self.bytes, self.nanos) = (
            (self.delivered - then.delivered) as f32,
            span.as_nanos() as f32,
        );
        Some(then.app_limited)
    }
}
