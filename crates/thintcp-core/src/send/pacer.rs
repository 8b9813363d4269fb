//! Spreads packets over time.

use core::time::Duration;

use crate::Instant;

/// How much sending time may be used in one burst, and made up after a late wake-up.
const QUANTUM: Duration = Duration::from_millis(1);

#[derive(Debug, Default)]
pub(crate) struct Pacer {
    release_at: Instant,
    /// A packet is waiting for `release_at`.
    holding: bool,
}

impl Pacer {
    /// The bytes that may leave now at `rate` bytes per second; `None` to wait.
    pub(crate) fn admit(&mut self, now: Instant, rate: f64, mss: u64) -> Option<u64> {
        self.holding = now < self.release_at;
        (!self.holding).then(|| ((rate * QUANTUM.as_secs_f64()) as u64).max(mss))
    }

    pub(crate) fn on_sent(&mut self, now: Instant, bytes: u64, rate: f64) {
        let oldest_credit =
            Instant::from_nanos(now.as_nanos().saturating_sub(QUANTUM.as_nanos() as u64));
        // One packet a second is the floor, whatever a controller asks for.
        let spacing = Duration::from_nanos((1e9 * bytes as f64 / rate).min(1e9) as u64);
        self.release_at = self.release_at.max(oldest_credit) + spacing;
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.holding.then_some(self.release_at)
    }

    pub(crate) fn on_timeout(&mut self, now: Instant) {
        self.holding &= now < self.release_at;
    }
}
