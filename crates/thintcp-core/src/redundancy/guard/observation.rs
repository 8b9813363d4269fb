//! What a guard is told: the fate of each message, and whose messages it hears.

use super::Delay;
use crate::Instant;

/// What became of one message.
#[derive(Debug, Clone, Copy)]
pub(in crate::redundancy) struct Observation {
    pub(in crate::redundancy) sent_at: Instant,
    pub(in crate::redundancy) lost: bool,
    /// The bytes spent on copies at that time, for each byte of a plain stream.
    pub(in crate::redundancy) spending: f32,
    /// Absent unless the ACK timed it.
    pub(in crate::redundancy) delay: Option<Delay>,
    /// The milliseconds of someone else's queue that have vanished with it.
    pub(in crate::redundancy) vanished: f32,
    /// Its sender can drain a queue, by merging writes.
    pub(in crate::redundancy) can_merge: bool,
    /// Its address has found by itself that copies fill its link. Only a group's guard is told.
    pub(in crate::redundancy) is_witness: bool,
}

impl Observation {
    pub(in crate::redundancy) fn queue(&self) -> Option<f32> {
        self.delay.map(|delay| delay.queue)
    }

    /// A message that could not even be tried, because its stream is stuck.
    pub(in crate::redundancy) fn stuck(now: Instant, spending: f32) -> Self {
        Self {
            sent_at: now,
            lost: true,
            spending,
            delay: None,
            vanished: 0.0,
            can_merge: true,
            is_witness: false,
        }
    }
}

/// Whom a guard watches.
#[derive(Debug, Clone, Copy)]
pub(in crate::redundancy) struct Scope {
    pub(in crate::redundancy) streams: usize,
    /// The addresses that it does not watch, and whether a trial may cut their copies too.
    pub(in crate::redundancy) others: usize,
    pub(in crate::redundancy) may_widen: bool,
}

impl Scope {
    pub(in crate::redundancy) fn of(streams: usize) -> Self {
        Self {
            streams,
            others: 0,
            may_widen: false,
        }
    }

    /// Whether the others are so few that they most likely share the link, and it has spared them.
    pub(in crate::redundancy) fn is_large_majority(&self) -> bool {
        3 * self.others <= self.streams
    }
}
