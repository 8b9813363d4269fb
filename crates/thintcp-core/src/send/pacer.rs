//! Spreads packets over time.

use core::time::Duration;

use crate::Instant;

/// How much sending time may be used in one burst, and saved up in a pause.
const QUANTUM: Duration = Duration::from_millis(1);
/// How much is made up when a busy host wakes us late. Time lost that way lowers the
/// delivery rate, which BBR would take for the path's, and pace at from then on.
const MAX_LATENESS: Duration = Duration::from_millis(10);

#[derive(Debug, Default)]
pub(crate) struct Pacer {
    release_at: Instant,
    /// A packet is waiting for `release_at`.
    holding: bool,
    /// Nothing but the pacer has held packets back since it last held one.
    is_the_limit: bool,
}

impl Pacer {
    /// The bytes that may leave now at `rate` bytes per second; `None` to wait.
    pub(crate) fn admit(&mut self, now: Instant, rate: f64, mss: u64) -> Option<u64> {
        self.holding = now < self.release_at;
        self.is_the_limit |= self.holding;
        (!self.holding).then(|| ((rate * QUANTUM.as_secs_f64()) as u64).max(mss))
    }

    pub(crate) fn on_sent(&mut self, now: Instant, bytes: u64, rate: f64) {
        let credit = if self.is_the_limit {
            MAX_LATENESS
        } else {
            QUANTUM
        };
        let oldest = Instant::from_nanos(now.as_nanos().saturating_sub(credit.as_nanos() as u64));
        // One packet a second is the floor, whatever a controller asks for.
        let spacing = Duration::from_nanos((1e9 * bytes as f64 / rate).min(1e9) as u64);
        self.release_at = self.release_at.max(oldest) + spacing;
    }

    /// Notes that the sender has nothing more to send for now.
    pub(crate) fn on_pause(&mut self) {
        self.is_the_limit = self.holding;
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.holding.then_some(self.release_at)
    }

    pub(crate) fn on_timeout(&mut self, now: Instant) {
        self.holding &= now < self.release_at;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends all that is allowed at `millis`, at one packet a millisecond, and counts it.
    fn burst(pacer: &mut Pacer, millis: u64) -> usize {
        let now = Instant::ZERO + Duration::from_millis(millis);
        pacer.on_timeout(now);
        let send = || {
            pacer
                .admit(now, 1e6, 1000)
                .map(|len| pacer.on_sent(now, len, 1e6))
        };
        let count = core::iter::from_fn(send).count();
        pacer.on_pause();
        count
    }

    #[test]
    fn a_late_wake_up_is_made_up_within_a_limit_and_a_pause_is_not() {
        let mut pacer = Pacer::default();
        assert_eq!(burst(&mut pacer, 100), 2);
        assert_eq!(burst(&mut pacer, 105), 5);
        assert_eq!(burst(&mut pacer, 200), 11);

        // On time, but the window is full.
        pacer.on_timeout(Instant::ZERO + Duration::from_millis(201));
        pacer.on_pause();
        assert_eq!(burst(&mut pacer, 208), 2);
    }
}
