//! Random Early Detection (Floyd and Jacobson 1993), with the gentle slope.

use fastrand::Rng;

use crate::Queue;
use crate::loss::chance;

/// The weight of one sample in the average length.
const WEIGHT: f64 = 0.002;
/// The probability of a signal at the upper threshold.
const MAX_PROBABILITY: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Red {
    lower: f64,
    upper: f64,
    average: f64,
    since_signal: f64,
}

impl Red {
    pub(super) fn new(queue: &Queue) -> Self {
        let limit = queue.limit as f64;
        let (lower, upper) = match &queue.thresholds {
            Some(range) => (range.start as f64, range.end as f64),
            None => (limit / 6.0, limit / 2.0),
        };
        Self {
            lower,
            upper,
            average: 0.0,
            since_signal: 0.0,
        }
    }

    /// Notes an arrival. Idle time counts as that many packets which found the
    /// queue empty.
    pub(super) fn observe(&mut self, length: usize, idle_packets: f64) {
        self.average *= (1.0 - WEIGHT).powf(idle_packets);
        self.average += WEIGHT * (length as f64 - self.average);
    }

    pub(super) fn is_congested(&self) -> bool {
        self.average > self.lower
    }

    /// Marks have not helped, so only drops will ([RFC 3168 §7]).
    ///
    /// [RFC 3168 §7]: https://www.rfc-editor.org/rfc/rfc3168#section-7
    pub(super) fn is_overloaded(&self) -> bool {
        self.average > self.upper
    }

    /// Whether this arrival is to be marked or dropped.
    pub(super) fn signals(&mut self, rng: &mut Rng) -> bool {
        if !self.is_congested() {
            self.since_signal = 0.0;
            return false;
        }
        let base = if self.is_overloaded() {
            MAX_PROBABILITY + (1.0 - MAX_PROBABILITY) * (self.average / self.upper - 1.0)
        } else {
            MAX_PROBABILITY * (self.average - self.lower) / (self.upper - self.lower)
        };
        // Rising with each spared packet spaces the signals evenly.
        let remaining = 1.0 - self.since_signal * base;
        let signal = remaining <= base || chance(rng, base / remaining);
        self.since_signal = if signal { 0.0 } else { self.since_signal + 1.0 };
        signal
    }
}
