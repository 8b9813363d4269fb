//! How many messages a loss made late, and how many of those a copy would have saved.
//!
//! A message is late if it, or one before it, arrived only in a packet that left more than
//! the goal after the message did. That is read from what was sent and SACKed, and so neither
//! jitter nor a delayed ACK can pass for it.

use core::ops::AddAssign;

use crate::Instant;
use crate::time::Span;

/// Counts of the messages that thin streams have delivered. A message is what leaves within a
/// millisecond, and its time counts from then: a wait in the host's own buffer does not show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lateness {
    /// Messages acknowledged.
    pub messages: u64,
    /// Those that a loss held up for longer than the lateness goal.
    pub late: u64,
    /// Those late ones that had no protection, and would have been in time with it.
    pub avoidable: u64,
}

impl AddAssign for Lateness {
    fn add_assign(&mut self, other: Self) {
        self.messages += other.messages;
        self.late += other.late;
        self.avoidable += other.avoidable;
    }
}

#[derive(Debug, Default)]
pub(super) struct Meter {
    pub(super) protected: Lateness,
    pub(super) unprotected: Lateness,
    /// When the packet left that ended the latest stall, and when it would have with copies.
    released_at: Instant,
    could_have_at: Instant,
}

impl Meter {
    /// Notes a lost record that arrived in a packet sent at `filled_at`, and `could_have` then.
    pub(super) fn on_loss(&mut self, filled_at: Instant, could_have: Instant) {
        self.released_at = self.released_at.max(filled_at);
        self.could_have_at = self.could_have_at.max(could_have.min(filled_at));
    }

    /// Counts a message that has arrived, as have all before it.
    pub(super) fn on_message(&mut self, sent_at: Instant, goal: Span, is_protected: bool) {
        let is_late = self.released_at.since(sent_at) > goal;
        let is_avoidable = is_late && !is_protected && self.could_have_at.since(sent_at) <= goal;
        let group = match is_protected {
            true => &mut self.protected,
            false => &mut self.unprotected,
        };
        *group += Lateness {
            messages: 1,
            late: is_late.into(),
            avoidable: is_avoidable.into(),
        };
    }
}
