//! The time source of a device.

use thintcp_core::Instant;

/// Where a device, and the stack on top of it, take their time from.
#[derive(Debug, Clone, Copy)]
pub struct Clock(Source);

#[derive(Debug, Clone, Copy)]
enum Source {
    System(std::time::Instant),
    Tokio(tokio::time::Instant),
}

impl Clock {
    /// The system's monotonic clock, counted from this call. On Linux its timers are not rounded.
    pub fn system() -> Self {
        Self(Source::System(std::time::Instant::now()))
    }

    /// Tokio's clock, which a test can pause, counted from this call.
    /// Its timers are rounded up to a millisecond.
    pub fn tokio() -> Self {
        Self(Source::Tokio(tokio::time::Instant::now()))
    }

    /// The current time.
    #[inline]
    pub fn now(self) -> Instant {
        Instant::ZERO
            + match self.0 {
                Source::System(origin) => origin.elapsed(),
                Source::Tokio(origin) => origin.elapsed(),
            }
    }
}

/// Whether a test can pause `clock`, so that the system's timers cannot follow it.
pub fn is_tokio(clock: Clock) -> bool {
    matches!(clock.0, Source::Tokio(_))
}
