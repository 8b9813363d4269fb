//! A congestion window that counts packets, as Linux's does. Each stands for a full segment.

use super::Sender;
use crate::Config;
use crate::recovery::Delivery;
use crate::send::{Fate, Record};

/// Only the newest so many records are looked at. A longer flight is a download's, of full segments.
const MAX_SCAN: usize = 128;

impl Sender {
    /// The bytes in the network, as the window counts them.
    #[inline]
    pub(super) fn window_in_use(&self, config: &Config) -> u64 {
        match config.imitates_linux {
            true => self.outbox.flight.pipe() + self.padding(),
            false => self.outbox.flight.pipe(),
        }
    }

    /// The part of `allowance` that the window has whole packets for.
    #[cold]
    pub(super) fn limit_to_packets(&self, allowance: u64) -> u64 {
        let (mss, padding) = (self.path.mss(), self.padding());
        let in_use = self.outbox.flight.pipe() + padding;
        let free = self.control.window().bytes().saturating_sub(in_use);
        match padding {
            0 => allowance,
            _ => allowance.min(free - free % mss),
        }
    }

    /// What so many `delivered` bytes count for, as the window grows.
    #[inline]
    pub(super) fn window_freed(&self, config: &Config, delivery: &Delivery, delivered: u64) -> u64 {
        match config.imitates_linux {
            true => delivered.max(u64::from(delivery.records) * self.path.mss()),
            false => delivered,
        }
    }

    /// What the packets in the network lack to be full segments.
    #[cold]
    fn padding(&self) -> u64 {
        let newest = self.outbox.flight.records().iter().rev().take(MAX_SCAN);
        let (mut packets, mut bytes, mut later) = (0, 0, None::<&Record>);
        for record in newest.filter(|record| record.fate == Fate::InFlight) {
            let is_merged = later.is_some_and(|later| {
                later.retransmissions > 0
                    && (later.start, later.last_sent) == (record.end(), record.last_sent)
            });
            packets += u64::from(!is_merged);
            bytes += u64::from(record.len);
            later = Some(record);
        }
        (packets * self.path.mss()).saturating_sub(bytes)
    }
}
