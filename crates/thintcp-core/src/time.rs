//! Time as an argument: the core reads no clock.

use core::fmt;
use core::num::NonZeroU64;
use core::ops::{Add, AddAssign, Div, Mul, Sub};
use core::time::Duration;

/// A point on the caller's monotonic clock, in nanoseconds since any origin.
///
/// Arithmetic saturates, so a clock that steps backwards cannot cause a panic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(
    /// One more than the nanoseconds, so that an optional deadline takes a single word.
    NonZeroU64,
);

impl Instant {
    /// The clock's origin.
    pub const ZERO: Self = Self::from_nanos(0);

    /// The point `nanos` nanoseconds after the origin.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(NonZeroU64::MIN.saturating_add(nanos))
    }

    /// Nanoseconds since the origin.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0.get() - 1
    }

    /// Whole milliseconds since the origin: the resolution of TCP timestamps.
    pub(crate) const fn tick(self) -> u64 {
        self.as_nanos() / 1_000_000
    }

    pub(crate) const fn from_tick(tick: u64) -> Self {
        Self::from_nanos(tick.saturating_mul(1_000_000))
    }

    /// The time since `earlier`, or zero if that is later.
    pub(crate) const fn since(self, earlier: Self) -> Span {
        Span(self.0.get().saturating_sub(earlier.0.get()))
    }
}

impl Default for Instant {
    fn default() -> Self {
        Self::ZERO
    }
}

impl fmt::Debug for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instant")
            .field(&(*self - Self::ZERO))
            .finish()
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    #[inline]
    fn add(self, span: Duration) -> Self {
        self + Span::from(span)
    }
}

impl AddAssign<Duration> for Instant {
    #[inline]
    fn add_assign(&mut self, span: Duration) {
        *self = *self + span;
    }
}

impl Sub for Instant {
    type Output = Duration;

    /// The time from `earlier` to `self`, or zero if `earlier` is later.
    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        self.since(earlier).into()
    }
}

impl Add<Span> for Instant {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

/// A length of time in nanoseconds, for the arithmetic that every packet needs. Making a
/// [`Duration`] takes a division, and it is twice the size.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span(u64);

impl Span {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    pub(crate) const fn from_micros(micros: u64) -> Self {
        Self(micros * 1000)
    }

    pub(crate) const fn from_millis(millis: u64) -> Self {
        Self::from_micros(millis * 1000)
    }

    pub(crate) const fn from_secs(secs: u64) -> Self {
        Self::from_millis(secs * 1000)
    }

    pub(crate) const fn as_nanos(self) -> u64 {
        self.0
    }

    pub(crate) const fn as_micros(self) -> u64 {
        self.0 / 1000
    }

    pub(crate) fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    pub(crate) fn as_millis_f32(self) -> f32 {
        self.0 as f32 / 1e6
    }

    pub(crate) const fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub(crate) const fn abs_diff(self, other: Self) -> Self {
        Self(self.0.abs_diff(other.0))
    }
}

impl From<Duration> for Span {
    #[inline]
    fn from(span: Duration) -> Self {
        const SECOND: u64 = 1_000_000_000;
        // One comparison is cheaper than saturating each step, and settings pass here often.
        match span.as_secs() < u64::MAX / SECOND {
            true => Self(span.as_secs() * SECOND + u64::from(span.subsec_nanos())),
            false => Self(u64::MAX),
        }
    }
}

impl From<Span> for Duration {
    #[inline]
    fn from(span: Span) -> Self {
        Self::from_nanos(span.0)
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<u64> for Span {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<u64> for Span {
    type Output = Self;

    fn div(self, divisor: u64) -> Self {
        Self(self.0 / divisor)
    }
}

/// The earliest of some optional deadlines.
#[inline]
pub(crate) fn earliest<const N: usize>(deadlines: [Option<Instant>; N]) -> Option<Instant> {
    // Without a branch: no deadline counts as the largest number, which no instant has.
    let least = deadlines.iter().fold(u64::MAX, |least, at| {
        least.min(at.map_or(u64::MAX, Instant::as_nanos))
    });
    NonZeroU64::new(least.wrapping_add(1)).map(Instant)
}

/// Clears `deadline` and returns `true` if it has passed.
pub(crate) fn expire(deadline: &mut Option<Instant>, now: Instant) -> bool {
    deadline.take_if(|at| *at <= now).is_some()
}
