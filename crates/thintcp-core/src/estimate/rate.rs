//! Delivery rate samples and round trips, as BBR defines them.

use crate::Instant;
use crate::cc::RateSample;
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
    progress: Progress,
    /// Samples understate the path until this much has been delivered.
    app_limited_until: u64,
    next_round: u64,
    latest: Option<f32>,
}

impl DeliveryRate {
    /// Bytes per second in the latest sample.
    pub(crate) fn latest(&self) -> Option<u64> {
        self.latest.map(|rate| rate as u64)
    }

    /// What to remember with a packet that leaves now.
    pub(crate) fn on_send(&mut self, now: Instant, was_idle: bool) -> Progress {
        if was_idle {
            self.progress.delivered_at = now;
            self.progress.delivered_sent_at = now;
        }
        Progress {
            app_limited: self.progress.delivered < self.app_limited_until,
            ..self.progress
        }
    }

    /// Notes that the application ran out of data with `pipe` bytes in flight.
    pub(crate) fn on_app_limited(&mut self, pipe: u64) {
        self.app_limited_until = self.progress.delivered + pipe.max(1);
    }

    pub(crate) fn on_delivered(&mut self, now: Instant, bytes: u64) {
        self.progress.delivered += bytes;
        self.progress.delivered_at = now;
    }

    /// Whether a packet sent at `then` is the first of a new round trip to arrive.
    pub(crate) fn starts_round(&mut self, then: &Progress) -> bool {
        let starts = then.delivered >= self.next_round;
        if starts {
            self.next_round = self.progress.delivered;
        }
        starts
    }

    /// The rate since a packet that has now arrived was sent.
    pub(crate) fn sample(
        &mut self,
        then: &Progress,
        sent_at: Instant,
        min_rtt: Span,
    ) -> Option<RateSample> {
        self.progress.delivered_sent_at = sent_at;
        // Bunched ACKs shorten one span and bunched sends the other, so take the longer.
        let sending = sent_at.since(then.delivered_sent_at);
        let span = sending.max(self.progress.delivered_at.since(then.delivered_at));
        if span < min_rtt || span == Span::ZERO {
            return None;
        }
        let bytes_per_second =
            (self.progress.delivered - then.delivered) as f64 * 1e9 / span.as_nanos() as f64;
        self.latest = Some(bytes_per_second as f32);
        Some(RateSample {
            bytes_per_second,
            app_limited: then.app_limited,
        })
    }
}
