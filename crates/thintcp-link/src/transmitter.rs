//! When each packet gets onto the wire, and when it has left.

use std::time::Duration;

use thintcp_core::Instant;

use crate::capacity::{Work, work_of};
use crate::{Capacity, LinkConfig};

#[derive(Debug)]
enum Pace {
    Fixed(u64),
    /// With the work that has been used or wasted so far.
    Varying(Capacity, Work),
}

#[derive(Debug)]
pub(crate) struct Transmitter {
    pace: Pace,
    /// When the last packet has left.
    free_at: Instant,
    next_start: Instant,
}

impl Transmitter {
    /// `None` for a link without a rate, where packets take no time.
    pub(crate) fn new(config: &LinkConfig) -> Option<Self> {
        let varying = (config.capacity.clone()).map(|capacity| Pace::Varying(capacity, 0));
        Some(Self {
            pace: varying.or(config.rate.map(Pace::Fixed))?,
            free_at: Instant::ZERO,
            next_start: Instant::ZERO,
        })
    }

    /// When the wire takes the next waiting packet.
    pub(crate) fn next_start(&self) -> Instant {
        self.next_start
    }

    /// The bits that could have been sent since the last packet left.
    pub(crate) fn idle_bits(&self, now: Instant) -> f64 {
        match &self.pace {
            Pace::Fixed(rate) => (now - self.free_at).as_secs_f64() * *rate as f64,
            Pace::Varying(capacity, _) => 8.0 * capacity.bytes_between(self.free_at, now),
        }
    }

    /// Notes that no packet has waited until `now`. Unused capacity is not saved up.
    pub(crate) fn skip_to(&mut self, now: Instant) {
        if let Pace::Varying(capacity, used) = &mut self.pace {
            *used = capacity.work_until(now).max(*used);
            self.next_start = capacity.time_of(*used);
        }
        self.next_start = self.next_start.max(now);
    }

    /// Begins a packet at [`next_start`](Self::next_start), and says when it will have left.
    pub(crate) fn send(&mut self, len: usize) -> Instant {
        match &mut self.pace {
            Pace::Fixed(rate) => {
                let bit_nanos = (len as u64).saturating_mul(8_000_000_000);
                self.next_start += Duration::from_nanos(bit_nanos.div_ceil(*rate));
                self.free_at = self.next_start;
            }
            Pace::Varying(capacity, used) => {
                *used = used.saturating_add(work_of(len.max(1)));
                self.free_at = capacity.time_of(*used - 1);
                self.next_start = capacity.time_of(*used);
            }
        }
        self.free_at
    }
}
