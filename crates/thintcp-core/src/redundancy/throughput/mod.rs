//! Notices a link that is too narrow for one stream's copies, such as a throttled one.
//!
//! Its queue looks like a bad spell of a radio link, or like a longer route, and a policer's drops
//! look like random loss. But those paths deliver more when they are offered more. A full link
//! delivers at one rate. So behind a queue or amid loss, this compares the bytes that leave with
//! those that arrive.

mod periods;

use alloc::boxed::Box;

use self::periods::{Period, Run};
use super::AuditedAck;
use super::guard::Narrowness;
use crate::Instant;
use crate::time::Span;

/// Bytes are counted behind a queue of this many milliseconds.
const QUEUE: f32 = 40.0;
/// It may be shorter for this long. Its own losses make a stream pause its copies now and then.
const DIP: Span = Span::from_millis(400);
/// They are also counted for this long after a hole, or after losses close together.
const AFTER_LOSS: Span = Span::from_secs(1);
/// Bytes are counted in periods of this length, or of a round trip if that is longer.
const PERIOD: Span = Span::from_millis(250);
/// A path that sends no ACK for this long has stalled, which says nothing of its width.
const STALL: Span = Span::from_millis(400);

/// Boxed, since most streams meet neither a queue nor heavy loss.
#[derive(Debug, Default)]
pub(super) struct Throughput(Option<Box<Meter>>);

impl Throughput {
    /// Takes a message's `delay` above the path's least.
    pub(super) fn on_delay(&mut self, now: Instant, delay: f32) {
        if delay > QUEUE {
            self.keep_counting(now, DIP, delay);
        }
        self.0.take_if(|meter| now >= meter.needed_until);
        if let Some(meter) = &mut self.0 {
            meter.queue = delay;
        }
    }

    /// Takes a lost message of so many `bytes`, which may be `close` behind another.
    pub(super) fn on_loss(&mut self, now: Instant, bytes: u16, close: bool) {
        if close {
            self.keep_counting(now, AFTER_LOSS, 0.0);
        }
        if let Some(meter) = &mut self.0 {
            meter.period.bytes.lost += f32::from(bytes);
        }
    }

    fn keep_counting(&mut self, now: Instant, span: Span, queue: f32) {
        let meter = (self.0).get_or_insert_with(|| Box::new(Meter::new(now, queue)));
        meter.needed_until = meter.needed_until.max(now + span);
    }

    pub(super) fn on_sent(&mut self, wire: u64, redundant: u64) {
        if let Some(meter) = &mut self.0 {
            meter.period.bytes.sent += wire as f32;
            meter.period.bytes.plain += (wire - redundant) as f32;
        }
    }

    /// Takes an ACK that is the first to report so many `fresh` bytes. After a finding, it counts
    /// afresh.
    pub(super) fn on_ack(
        &mut self,
        now: Instant,
        ack: &AuditedAck,
        fresh: u64,
    ) -> Option<Narrowness> {
        let held_up = if ack.advances() { 0 } else { fresh };
        if held_up > 0 {
            self.keep_counting(now, AFTER_LOSS, 0.0);
        }
        let meter = self.0.as_mut()?;
        if now.since(core::mem::replace(&mut meter.acked_at, now)) > STALL {
            (meter.behind, meter.level, meter.capped) = Default::default();
        }
        let bytes = &mut meter.period.bytes;
        bytes.delivered += ack.delivered(fresh) as f32;
        bytes.fresh += fresh as f32;
        bytes.held_up += held_up as f32;
        if now.since(meter.period.began) < PERIOD.max(ack.min_rtt) {
            return None;
        }
        meter.close_period(now).inspect(|_| self.0 = None)
    }
}

#[derive(Debug)]
struct Meter {
    queue: f32,
    needed_until: Instant,
    acked_at: Instant,
    period: Period,
    /// What was sent in the period before is due in this one.
    previous: Period,
    /// The periods in a row in which the path has not kept up.
    behind: Run,
    /// Those in which it has delivered at one rate.
    level: Run,
    /// Those in which it has done both.
    capped: Run,
    /// The latest periods, whatever they showed.
    lately: Run,
}

impl Meter {
    fn new(now: Instant, queue: f32) -> Self {
        Self {
            queue,
            needed_until: now,
            acked_at: now,
            period: Period::new(now, queue),
            previous: Period::new(now, queue),
            behind: Run::default(),
            level: Run::default(),
            capped: Run::default(),
            lately: Run::default(),
        }
    }

    fn close_period(&mut self, now: Instant) -> Option<Narrowness> {
        let period = core::mem::replace(&mut self.period, Period::new(now, self.queue));
        let previous = core::mem::replace(&mut self.previous, period);
        let latest = Run::of(now, &previous, &period);
        self.behind = self.behind.then(latest);
        if self.behind.keeps_up() {
            self.behind = Run::default();
        }
        self.level = self.level.then_while(latest, Run::is_level);
        self.capped = self.capped.then_while(latest, Run::is_capped);
        self.lately = self.lately.then_while(latest, |_| true);

        if self.behind.is_overrun(self.queue) || self.level.is_pinned() {
            Some(Narrowness::Overrun { queue: self.queue })
        } else if self.capped.is_policed() {
            let carried = self.capped.carried();
            Some(Narrowness::Policer { carried })
        } else {
            let queue = self.lately.longest_queue;
            (self.lately.overflows() && queue > QUEUE).then_some(Narrowness::Overflow { queue })
        }
    }
}
