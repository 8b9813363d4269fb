//! Sums over some messages: their loss, their queue, and what was spent on their copies.

use super::{Delay, Observation};

/// Copies below this ratio are too few to be the cause of anything.
pub(super) const NEGLIGIBLE_SPENDING: f32 = 0.02;

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Sample {
    pub(super) messages: f32,
    pub(super) lost: f32,
    spending: f32,
    /// The messages that were timed, those of them above the limit, and all their queues.
    timed: f32,
    queued: f32,
    queues: f32,
    shortest_queue: f32,
    /// The queue above which the latest was counted.
    pub(super) queue_limit: f32,
    /// How many streams the guard was watching then.
    streams: u8,
    /// One of them has met no queue.
    pub(super) has_prompt: bool,
}

impl Sample {
    pub(super) fn add(&mut self, message: &Observation, queue_limit: f32, streams: usize) {
        self.messages += 1.0;
        self.lost += f32::from(message.lost);
        self.spending += message.spending;
        (self.queue_limit, self.streams) = (queue_limit, streams.min(2) as u8);
        self.has_prompt |= message.delay.is_some_and(Delay::is_prompt);
        if let Some(queue) = message.queue() {
            self.shortest_queue = self
                .shortest_queue()
                .map_or(queue, |least| least.min(queue));
            self.timed += 1.0;
            self.queued += f32::from(queue > queue_limit);
            self.queues += queue;
        }
    }

    /// Adds `later`, having scaled the counts so far by `kept`. The queue is that of `later`.
    pub(super) fn extend(&mut self, kept: f32, later: &Self) {
        *self = Self {
            messages: self.messages * kept + later.messages,
            lost: self.lost * kept + later.lost,
            spending: self.spending * kept + later.spending,
            ..*later
        };
    }

    /// The same, as if the share `loss` of so many `messages` had been lost.
    pub(super) fn with_loss(self, messages: f32, loss: f32) -> Self {
        Self {
            messages,
            lost: messages * loss,
            spending: messages * self.spending(),
            ..self
        }
    }

    /// The same, as if all had met this `queue`, which is above `queue_limit`.
    pub(super) fn with_queue(self, queue: f32, queue_limit: f32) -> Self {
        Self {
            timed: 1.0,
            queued: 1.0,
            queues: queue,
            shortest_queue: queue,
            queue_limit,
            ..self
        }
    }

    pub(super) fn loss(&self) -> f32 {
        self.lost / self.messages.max(1.0)
    }

    /// By how many standard deviations the loss is lower `after` (a two-proportion z-test).
    pub(super) fn fall_in_loss(&self, after: &Self) -> f32 {
        let pooled = (self.lost + after.lost) / (self.messages + after.messages);
        let variance = pooled * (1.0 - pooled) * (1.0 / self.messages + 1.0 / after.messages);
        match variance > 0.0 {
            true => (self.loss() - after.loss()) / libm::sqrtf(variance),
            false => 0.0,
        }
    }

    pub(super) fn spending(&self) -> f32 {
        self.spending / self.messages.max(1.0)
    }

    pub(super) fn has_copies(&self) -> bool {
        self.spending() >= NEGLIGIBLE_SPENDING
    }

    /// Whether it is of more than one stream, so that what it shows moves together.
    pub(super) fn is_shared(&self) -> bool {
        self.streams > 1
    }

    pub(super) fn queued_share(&self) -> f32 {
        self.queued / self.timed.max(1.0)
    }

    pub(super) fn is_queued(&self) -> bool {
        self.queued_share() > 0.5
    }

    pub(super) fn queue(&self) -> Option<f32> {
        (self.timed > 0.0).then(|| self.queues / self.timed)
    }

    pub(super) fn shortest_queue(&self) -> Option<f32> {
        (self.timed > 0.0).then_some(self.shortest_queue)
    }
}
