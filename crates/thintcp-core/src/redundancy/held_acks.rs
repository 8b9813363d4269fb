//! Takes the time for which a peer held its ACK out of a message's delay.
//!
//! A peer may let an ACK wait for its own data or for our next segment ([RFC 9293 §3.8.6.3]).
//! Linux does so while it sends input, and Windows always. A duplicate ends the wait,
//! so it would pass for a queue that comes just as the repeats go.
//!
//! [RFC 9293 §3.8.6.3]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6.3

use super::AuditedAck;
use crate::Instant;

/// After input, Linux waits this many milliseconds, and then answers at once until it sends more.
const HOLD_AFTER_INPUT: f32 = 40.0;
/// Of a peer that always waits, so much is discounted. Its timer may be far longer, but the last
/// write that an ACK covers seldom waits for all of it, and more would hide a real queue.
const USUAL_HOLD: f32 = 60.0;
/// That of older Windows, and the most that Linux allows itself.
const LONGEST_TIMER: f32 = 200.0;
/// A peer always waits if one ACK for a write and its copy has come this many more times than two.
const HABIT: i8 = 3;

/// What the peer's latest packet was.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Heard {
    Input,
    /// The ACK of a write alone.
    Ack,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub(super) struct HeldAcks {
    heard: Heard,
    /// In microseconds that wrap, to keep a stream small.
    heard_at: u32,
    /// Rises with each ACK for both a write and a copy, and falls where they get one each.
    merged: i8,
    /// The latest result, in milliseconds.
    delay: f32,
}

fn micros(now: Instant) -> u32 {
    (now.as_nanos() / 1000) as u32
}

impl HeldAcks {
    pub(super) fn on_packet(&mut self, now: Instant, ack: &AuditedAck) {
        let is_merged = ack.answers_write_and_copy();
        let answers_copy = !ack.advances() && ack.duplicate.is_some();
        let evidence = i8::from(is_merged && self.heard != Heard::Input)
            - i8::from(answers_copy && self.heard == Heard::Ack);
        self.merged = (self.merged + evidence).clamp(1 - HABIT, 2 * HABIT);
        self.heard_at = micros(now);
        self.heard = if ack.carries_data {
            Heard::Input
        } else if ack.advances() && !is_merged {
            Heard::Ack
        } else {
            Heard::Other
        };
    }

    fn always_waits(&self) -> bool {
        self.merged >= HABIT
    }

    /// The milliseconds of waiting that are discounted at most from the next ACK.
    pub(super) fn longest_hold(&self) -> f32 {
        match self.heard {
            _ if self.always_waits() => USUAL_HOLD,
            Heard::Input => HOLD_AFTER_INPUT,
            Heard::Ack | Heard::Other => 0.0,
        }
    }

    /// How much longer a packet may seem to take if no other follows it until its ACK.
    pub(super) fn wait_of_lone_packet(&self) -> f32 {
        if self.always_waits() {
            LONGEST_TIMER
        } else {
            0.0
        }
    }

    /// The path's part of a `measured` delay. As far as a hold could explain the difference, the path
    /// is taken to be as it was.
    pub(super) fn discount(&mut self, now: Instant, measured: f32) -> f32 {
        // The peer's previous packet would have taken an older ACK along.
        let silence = micros(now).wrapping_sub(self.heard_at) as f32 / 1000.0;
        let hold = silence.min(self.longest_hold());
        self.delay = self.delay.clamp(measured - hold, measured);
        self.delay
    }
}
