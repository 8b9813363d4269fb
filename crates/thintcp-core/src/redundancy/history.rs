//! What is the path like? How often it loses a message, and for how long a loss lasts.
//!
//! Times in this module, and in the plan and the guard, are milliseconds in an `f32`.

use super::Repair;

/// A connection's counts are halved at this many messages, so that old ones fade.
const MEMORY: f32 = 1024.0;
/// What others have seen weighs at most as much as this many of a stream's own messages.
const HEARSAY: f32 = 128.0;
/// A tally that is scaled down to N messages keeps at most this times N of its copies.
const COPIES_PER_MESSAGE: f32 = 0.25;
/// An outage is one event. Counted in full, it would pass for a path that is always bad.
const LONGEST_RUN: u8 = 4;
/// Loss has surged when the log-likelihood ratio for [`SURGE_FACTOR`] times the known rate
/// exceeds this.
const SURGE_EVIDENCE: f32 = 5.0;
const SURGE_FACTOR: f32 = 4.0;
/// The most messages that count as one round trip's: the initial window of [RFC 6928].
///
/// [RFC 6928]: https://www.rfc-editor.org/rfc/rfc6928
const MOST_IN_FLIGHT: f32 = 10.0;

/// Counts of messages and of their losses.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Tally {
    messages: f32,
    lost: f32,
    repairs: Repair,
}

impl Tally {
    /// The belief of last resort: one message in thirty is lost, and often its first copy too.
    /// It is held so weakly that a second or two of play overrules it.
    pub(super) const GUESS: Self = Self {
        messages: 30.0,
        lost: 1.0,
        repairs: Repair {
            tried: 3.0,
            failed: 1.0,
            millis: 30.0,
        },
    };

    /// Counts a message, and forgets half of the past once there are more than `memory`.
    pub(super) fn count(&mut self, loss: Option<Repair>, memory: f32) {
        *self = self.plus(Self {
            messages: 1.0,
            lost: loss.is_some().into(),
            repairs: loss.unwrap_or_default(),
        });
        if self.messages > memory {
            *self = self.at_most(memory / 2.0);
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            messages: self.messages + other.messages,
            lost: self.lost + other.lost,
            repairs: Repair {
                tried: self.repairs.tried + other.repairs.tried,
                failed: self.repairs.failed + other.repairs.failed,
                millis: self.repairs.millis + other.repairs.millis,
            },
        }
    }

    /// The same shares, with no more weight than so many `messages`.
    pub(super) fn at_most(self, messages: f32) -> Self {
        let shrink = |count: f32, limit: f32| if count > limit { limit / count } else { 1.0 };
        let of_messages = shrink(self.messages, messages);
        let of_copies = shrink(self.repairs.tried, messages * COPIES_PER_MESSAGE);
        Self {
            messages: self.messages * of_messages,
            lost: self.lost * of_messages,
            repairs: Repair {
                tried: self.repairs.tried * of_copies,
                failed: self.repairs.failed * of_copies,
                millis: self.repairs.millis * of_copies,
            },
        }
    }

    pub(super) fn loss(&self) -> f32 {
        self.lost / self.messages.max(1.0)
    }

    /// Whether it has lost several messages, and more than a full queue would explain.
    pub(super) fn is_lossy(&self) -> bool {
        self.lost > 2.0 + 0.015 * self.messages
    }

    /// As evidence for another stream than the one that counted it.
    pub(crate) fn as_hearsay(self) -> Self {
        self.at_most(HEARSAY)
    }
}

/// What to expect of the next message and its copies.
#[derive(Debug, Clone, Copy)]
pub(super) struct Forecast {
    messages: f32,
    lost: f32,
    /// The mean time for which the path keeps losing, once it has lost a packet.
    pub(super) spell: f32,
}

impl Forecast {
    /// `tally` must hold some messages.
    pub(super) fn new(tally: Tally) -> Self {
        let Repair { tried, failed, .. } = tally.repairs;
        let loss = tally.lost / tally.messages;
        // Some copies fail by chance alone, and half a failure more proves nothing.
        let lasting = ((failed - 0.5 - loss * tried) / (tried * (1.0 - loss))).min(0.9);
        Self {
            messages: tally.messages,
            lost: tally.lost,
            spell: match lasting > 0.0 {
                true => tally.repairs.millis / tried / -libm::logf(lasting),
                false => 0.0,
            },
        }
    }

    /// The chance that a message is lost.
    pub(super) fn loss(&self) -> f32 {
        self.lost / self.messages
    }

    /// The chance that a copy is lost, `gap` after the last of `earlier` lost transmissions.
    /// Each of those is evidence too, which matters while there is little else.
    pub(super) fn loss_after(&self, gap: f32, earlier: usize) -> f32 {
        let by_chance = (self.lost + earlier as f32) / (self.messages + earlier as f32);
        by_chance + (1.0 - by_chance) * self.same_spell(gap)
    }

    /// The loss events for each message, if messages are `gap` apart. The losses of one spell
    /// are one event, and so are those of one round trip ([RFC 5348 §5.2]).
    ///
    /// [RFC 5348 §5.2]: https://www.rfc-editor.org/rfc/rfc5348#section-5.2
    pub(super) fn event_rate(&self, gap: f32, rtt: f32) -> f32 {
        let spells = self.loss() * (1.0 - self.same_spell(gap));
        // Or a stream could earn any rate by cutting its bytes into more packets.
        let in_flight = (rtt / gap).clamp(1.0, MOST_IN_FLIGHT);
        (1.0 - libm::powf(1.0 - spells, in_flight)) / in_flight
    }

    fn same_spell(&self, gap: f32) -> f32 {
        match self.spell > 0.0 {
            true => libm::expf(-gap / self.spell),
            false => 0.0,
        }
    }
}

/// How long ago a stream last lost a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Streak {
    /// It has delivered this many, and never lost one.
    Unbroken(u16),
    /// It has delivered this many since a loss.
    SinceLoss(u16),
    /// Its losses were the work of copies, and it has had none since they stopped.
    Withdrawn,
}

/// One stream's own experience.
#[derive(Debug)]
pub(super) struct History {
    pub(super) tally: Tally,
    streak: Streak,
    /// Messages lost in a row, up to the latest.
    run: u8,
    /// The log-likelihood ratio that loss has surged (Page's CUSUM test).
    surge: f32,
    /// The messages since that ratio was zero.
    surge_messages: u16,
}

impl History {
    pub(super) fn new(tally: Tally) -> Self {
        Self {
            tally,
            streak: Streak::Unbroken(0),
            run: 0,
            surge: 0.0,
            surge_messages: 0,
        }
    }

    /// Forgets the losses so far, and takes the path for clean until its next loss.
    pub(super) fn withdraw(&mut self) {
        *self = Self {
            streak: Streak::Withdrawn,
            ..Self::new(Tally::default())
        };
    }

    /// Counts a message on a path where the share `expected` usually begins a loss event.
    /// Returns `false` for one that was left out, as the rest of an outage.
    pub(super) fn count(&mut self, loss: Option<Repair>, expected: f32) -> bool {
        self.run = loss.map_or(0, |_| self.run.saturating_add(1));
        if self.run > LONGEST_RUN {
            return false;
        }
        self.streak = match (self.streak, loss) {
            (_, Some(_)) => Streak::SinceLoss(0),
            (Streak::Unbroken(count), None) => Streak::Unbroken(count.saturating_add(1)),
            (Streak::SinceLoss(count), None) => Streak::SinceLoss(count.saturating_add(1)),
            (Streak::Withdrawn, None) => Streak::Withdrawn,
        };
        self.tally.count(loss, MEMORY);
        self.watch_for_surge(expected);
        true
    }

    /// After a long clean past, a path that turns bad would go on looking good for a minute.
    fn watch_for_surge(&mut self, expected: f32) {
        self.surge = (self.surge - (SURGE_FACTOR - 1.0) * expected).max(0.0);
        self.surge_messages = match self.surge > 0.0 {
            true => self.surge_messages.saturating_add(1),
            false => 1,
        };
        if self.run == 1 {
            self.surge += libm::logf(SURGE_FACTOR);
        }
        if self.surge > SURGE_EVIDENCE {
            let messages = f32::from(self.surge_messages);
            let lost = (self.surge + (SURGE_FACTOR - 1.0) * expected * messages)
                / libm::logf(SURGE_FACTOR);
            (self.tally.messages, self.tally.lost, self.surge) =
                (messages, lost.min(messages), 0.0);
        }
    }

    /// Takes back a loss that turned out to be none.
    pub(super) fn uncount_loss(&mut self) {
        self.tally.lost = (self.tally.lost - 1.0).max(0.0);
    }

    /// Whether one of the latest so many `messages` was lost.
    pub(super) fn has_lost_within(&self, messages: u16) -> bool {
        matches!(self.streak, Streak::SinceLoss(count) if count < messages)
    }

    /// Whether it has delivered so many `messages`, and never lost one.
    pub(super) fn is_unbroken_for(&self, messages: u16) -> bool {
        matches!(self.streak, Streak::Unbroken(count) if count >= messages)
    }

    /// Whether it has gone without a loss for `first` messages, or for `again` after a loss.
    pub(super) fn is_clean(&self, first: u16, again: u16) -> bool {
        match self.streak {
            Streak::Unbroken(count) => count >= first,
            Streak::SinceLoss(count) => count >= again,
            Streak::Withdrawn => true,
        }
    }
}
