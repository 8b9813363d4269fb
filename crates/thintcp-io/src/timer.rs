//! A timer that is not rounded.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use thintcp_core::Instant;

/// A descriptor that signals readiness at a deadline. It is never read, so it
/// must be watched for edges.
pub struct Timer {
    fd: OwnedFd,
    rings_at: Instant,
}

impl Timer {
    /// A timer that is not set.
    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        Ok(Self {
            fd: rustix::time::timerfd_create(TimerfdClockId::Monotonic, flags)?,
            rings_at: Instant::ZERO,
        })
    }

    /// Makes sure that the timer rings at `deadline` or before, and returns when it will.
    ///
    /// A timer that is set to ring earlier is left alone. Most deadlines are postponed before
    /// they are due, and an occasional needless wake-up is cheaper than a system call for each.
    pub fn ring_by(&mut self, now: Instant, deadline: Instant) -> io::Result<Instant> {
        if self.rings_at <= now || deadline < self.rings_at {
            // A span of zero would stop the timer.
            let span = (deadline - now).max(Duration::from_nanos(1));
            let setting = Itimerspec {
                it_interval: Timespec::default(),
                it_value: span.try_into().map_err(io::Error::other)?,
            };
            rustix::time::timerfd_settime(&self.fd, TimerfdTimerFlags::empty(), &setting)?;
            self.rings_at = deadline;
        }
        Ok(self.rings_at)
    }
}

impl AsFd for Timer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}
