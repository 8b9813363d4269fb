//! Notices that the streams on trial wait in queues of their own.
//!
//! Streams are tried together because their delays were long at one time. If that was chance, their mean
//! falls as one delay after another ends, just as if the cut had worked. But a queue that they
//! share holds up all of them, until it has gone ([RFC 8382 §3.3]).
//!
//! [RFC 8382 §3.3]: https://www.rfc-editor.org/rfc/rfc8382#section-3.3

use crate::redundancy::guard::Observation;
use crate::redundancy::guard::sample::Sample;

/// A period tells something if this share of its messages met a queue, of so many milliseconds on average.
/// A shorter one could be shared, and hidden from some streams by their own wandering.
const QUEUED_SHARE: f32 = 0.2;
const LONG_QUEUE: f32 = 150.0;
/// The queue is not shared if one message in so many met none.
const ONE_IN: u32 = 4;
/// So many more periods must say that than the opposite.
const LEAD: i32 = 4;

#[derive(Debug, Default)]
pub(super) struct Scatter {
    /// The messages of this period that were timed, and those of them that did not wait.
    timed: u32,
    prompt: u32,
    lead: i32,
}

impl Scatter {
    pub(super) fn add(&mut self, message: &Observation) {
        if let Some(delay) = message.delay {
            self.timed += 1;
            self.prompt += u32::from(delay.is_prompt());
        }
    }

    pub(super) fn close_period(&mut self, period: &Sample) {
        let is_scattered = ONE_IN * self.prompt >= self.timed;
        (self.timed, self.prompt) = (0, 0);
        if has_long_queues(period) && period.queued_share() >= QUEUED_SHARE {
            self.lead += if is_scattered { 1 } else { -1 };
        }
    }

    pub(super) fn is_clear(&self) -> bool {
        self.lead >= LEAD
    }
}

/// Whether it is of several streams, and those that waited did so for long.
fn has_long_queues(period: &Sample) -> bool {
    let share = period.queued_share();
    period.is_shared() && share > 0.0 && period.queue() > Some(share * LONG_QUEUE)
}

/// The queue that a trial follows. That of a few must not hide that the others' has gone.
pub(super) fn common_queue(period: &Sample) -> Option<f32> {
    match has_long_queues(period) && period.queued_share() < QUEUED_SHARE {
        true => period.shortest_queue(),
        false => period.queue(),
    }
}
