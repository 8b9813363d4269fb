//! When to acknowledge ([RFC 9293 §3.8.6.3], [RFC 5681 §4.2]).
//!
//! [RFC 9293 §3.8.6.3]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6.3
//! [RFC 5681 §4.2]: https://www.rfc-editor.org/rfc/rfc5681#section-4.2

use super::Arrival;
use crate::time::expire;
use crate::{AckMode, Config, Instant};

/// Segments acknowledged one by one at the start and after a loss, when the
/// sender's window is small.
const QUICK_SEGMENTS: u8 = 16;
/// The most duplicate ACKs sent for one batch of input.
const MAX_DUPLICATES: u8 = 16;

#[derive(Debug)]
pub(crate) struct AckTimer {
    /// The position that we last acknowledged.
    acknowledged: u64,
    due: bool,
    /// Duplicate ACKs owed. The sender counts them, so they are not merged.
    duplicates: u8,
    deadline: Option<Instant>,
    quick: u8,
    /// The application tends to reply, so an ACK can wait for a ride.
    interactive: bool,
    last_data: Option<Instant>,
    /// The peer's segment size, as far as it has been seen.
    full_segment: u32,
}

impl AckTimer {
    pub(crate) fn new() -> Self {
        Self {
            acknowledged: 0,
            due: false,
            duplicates: 0,
            deadline: None,
            quick: QUICK_SEGMENTS,
            interactive: false,
            last_data: None,
            full_segment: 536,
        }
    }

    pub(crate) fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(crate) fn is_due(&self) -> bool {
        self.due || self.owes_duplicate()
    }

    /// Such an ACK must travel alone: on a data segment it would not count as a duplicate.
    pub(crate) fn owes_duplicate(&self) -> bool {
        self.duplicates > 0
    }

    pub(crate) fn send_now(&mut self) {
        self.due = true;
    }

    /// Notes that a segment of `len` bytes arrived, after which `next` is expected.
    pub(crate) fn on_data(
        &mut self,
        now: Instant,
        arrival: Arrival,
        len: u32,
        next: u64,
        (mss, sack): (u32, bool),
        config: &Config,
    ) {
        self.last_data = Some(now);
        self.full_segment = self.full_segment.max(len).min(mss);
        if arrival != Arrival::InOrder {
            self.quick = QUICK_SEGMENTS;
            self.interactive = false;
            match arrival {
                Arrival::FilledHole => self.due = true,
                // A batch of packets gets one ACK, whose blocks report them all. The sender would
                // take further ACKs that say nothing new for signs of needless retransmissions.
                Arrival::OutOfOrder if sack => self.duplicates = self.duplicates.max(1),
                _ => self.duplicates = (self.duplicates + 1).min(MAX_DUPLICATES),
            }
            return;
        }
        let second_segment = self.owes_two_segments(next);
        self.due |= match config.acks {
            AckMode::Immediate => true,
            AckMode::Delayed => second_segment,
            AckMode::Linux => {
                second_segment || (!self.interactive && (self.quick > 0 || len < self.full_segment))
            }
        };
        self.quick = self.quick.saturating_sub(1);
        self.deadline.get_or_insert(now + config.ack_delay);
    }

    /// Like [`Self::on_data`], for a segment whose ACK should wait for a ride if it may. Returns
    /// whether it does. An upload's ACKs clock its sender, and may not.
    pub(crate) fn defer(&mut self, now: Instant, len: u32, next: u64, config: &Config) -> bool {
        let may_wait = config.acks != AckMode::Immediate
            && len < self.full_segment
            && !self.owes_two_segments(next);
        if may_wait {
            self.last_data = Some(now);
            self.deadline.get_or_insert(now + config.ack_delay);
        }
        may_wait
    }

    fn owes_two_segments(&self, next: u64) -> bool {
        next - self.acknowledged > u64::from(self.full_segment)
    }

    pub(crate) fn on_data_sent(&mut self, now: Instant, config: &Config) {
        self.interactive |= self.last_data.is_some_and(|at| now - at < config.ack_delay);
    }

    pub(crate) fn on_ack_sent(&mut self, next: u64) {
        self.acknowledged = next;
        self.due = false;
        self.duplicates = self.duplicates.saturating_sub(1);
        self.deadline = None;
    }

    pub(crate) fn on_timeout(&mut self, now: Instant) {
        if expire(&mut self.deadline, now) {
            self.due = true;
            self.interactive = false;
        }
    }
}
