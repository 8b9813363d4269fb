//! Controlled Delay ([RFC 8289 §5]).
//!
//! [RFC 8289 §5]: https://www.rfc-editor.org/rfc/rfc8289#section-5

use std::time::Duration;

use thintcp_core::Instant;

use crate::Queue;

#[derive(Debug)]
pub(super) struct CoDel {
    target: Duration,
    interval: Duration,
    above_target_since: Option<Instant>,
    dropping: bool,
    next_signal: Instant,
    count: u32,
    count_at_entry: u32,
}

impl CoDel {
    pub(super) fn new(queue: &Queue) -> Self {
        Self {
            target: queue.target,
            interval: queue.interval,
            above_target_since: None,
            dropping: false,
            next_signal: Instant::ZERO,
            count: 0,
            count_at_entry: 0,
        }
    }

    /// Whether the packet that leaves now, after `waited`, is to be marked or
    /// dropped. The last one never is: that would leave the wire idle.
    pub(super) fn signals(&mut self, now: Instant, waited: Duration, is_last: bool) -> bool {
        if waited < self.target || is_last {
            self.rest();
            return false;
        }
        if !self.dropping {
            let since = *self.above_target_since.get_or_insert(now);
            self.dropping = now - since >= self.interval;
            if self.dropping {
                self.start_dropping(now);
            }
            return self.dropping;
        }
        let due = now >= self.next_signal;
        if due {
            self.count = self.count.saturating_add(1);
            self.next_signal += self.spacing();
        }
        due
    }

    /// Notes that no queue stands.
    pub(super) fn rest(&mut self) {
        self.above_target_since = None;
        self.dropping = false;
    }

    /// Soon after the last episode, resume at the rate that ended it.
    fn start_dropping(&mut self, now: Instant) {
        let recent = now - self.next_signal < self.interval.saturating_mul(16);
        let needed = self.count - self.count_at_entry;
        self.count = if recent { needed.max(1) } else { 1 };
        self.count_at_entry = self.count;
        self.next_signal = now + self.spacing();
    }

    fn spacing(&self) -> Duration {
        let seconds = self.interval.as_secs_f64() / f64::from(self.count).sqrt();
        Duration::try_from_secs_f64(seconds).unwrap_or(self.interval)
    }
}
