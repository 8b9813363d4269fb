//! Notices a link that is too narrow for one stream's copies, such as a throttled one.
//!
//! Its queue looks like a bad spell of a radio link, or like a longer route. But those deliver
//! what they are offered, if only late and in a burst. A full link delivers at one rate, however
//! much it is offered. So behind a queue, this compares the bytes that leave with those that arrive.

use alloc::boxed::Box;

use super::guard::Narrowness;
use crate::Instant;
use crate::time::Span;

/// Bytes are counted behind a queue of this many milliseconds.
const QUEUE: f32 = 40.0;
/// It may be shorter for this long. Its own losses make a stream pause its copies now and then.
const DIP: Span = Span::from_millis(400);
/// Bytes are counted in periods of this length, or of a round trip if that is longer.
const PERIOD: Span = Span::from_millis(250);
/// A path that sends no ACK for this long has stalled, which says nothing of its width.
const STALL: Span = Span::from_millis(400);

/// A path keeps up while it delivers this share of the bytes, or once it reaches this share
/// of the highest rate that it was offered.
const SHARE_OF_BYTES: f32 = 0.75;
const SHARE_OF_RATE: f32 = 0.6;
/// It is *overrun* when it has not kept up for so many periods, and is so many behind. A stream
/// whose ACKs are overdue offers several times its usual rate, so that takes about a second.
const OVERRUN_PERIODS: f32 = 4.0;
const PERIODS_BEHIND: f32 = 2.0;
/// Heavy loss leaves a path behind too, but does not lengthen its queue by this much.
const GROWTH: f32 = 60.0;
/// A bad spell can do both, but delivers in fits. So no period may be this much faster than the
/// average, unless the queue has grown by this much.
const FITFUL: f32 = 1.45;
const RUNAWAY: f32 = 200.0;

/// A link that falls only a little behind takes longer to build a long queue.
const LONG_QUEUE: f32 = 350.0;
/// It is overrun too if its rate stays within this of its average, while the offer moves from
/// below that to above, and by this factor.
const PINNED: f32 = 1.15;
const SWING: f32 = 2.7;

/// A short queue *overflows* instead. Then for so many periods less than this share arrives,
/// and in none of them this much faster than on average.
const OVERFLOW_PERIODS: f32 = 16.0;
const OVERFLOW_SHARE: f32 = 0.95;
const STEADY: f32 = 1.2;

/// Boxed, since most streams meet no queue.
#[derive(Debug, Default)]
pub(super) struct Throughput(Option<Box<Meter>>);

impl Throughput {
    /// Takes a message's `delay` above the path's least.
    pub(super) fn on_delay(&mut self, now: Instant, delay: f32) {
        match &mut self.0 {
            Some(meter) if delay > QUEUE => (meter.queue, meter.queued_at) = (delay, now),
            Some(meter) if now.since(meter.queued_at) < DIP => meter.queue = delay,
            _ => self.0 = (delay > QUEUE).then(|| Box::new(Meter::new(now, delay))),
        }
    }

    pub(super) fn on_sent(&mut self, wire: u64) {
        if let Some(meter) = &mut self.0 {
            meter.period.sent += wire as f32;
        }
    }

    /// Takes an ACK that shows so many bytes to have arrived, duplicates and headers among them.
    pub(super) fn on_ack(&mut self, now: Instant, delivered: u64, min_rtt: Span) {
        let Some(meter) = &mut self.0 else {
            return;
        };
        if now.since(core::mem::replace(&mut meter.acked_at, now)) > STALL {
            (meter.behind, meter.level) = Default::default();
        }
        meter.period.delivered += delivered as f32;
        if now.since(meter.period.began) >= PERIOD.max(min_rtt) {
            meter.close_period(now);
        }
    }

    /// Returns what has been found, with the queue that came with it, and counts afresh.
    pub(super) fn take_finding(&mut self) -> Option<(Narrowness, f32)> {
        self.0.take_if(|meter| meter.finding.is_some())?.finding
    }
}

#[derive(Debug)]
struct Meter {
    queue: f32,
    queued_at: Instant,
    acked_at: Instant,
    period: Period,
    /// What was sent in the period before is due in this one.
    previous: Period,
    /// The periods in a row in which the path has not kept up.
    behind: Sums,
    /// The periods in a row in which it has delivered at one rate.
    level: Sums,
    /// The latest periods, up to [`OVERFLOW_PERIODS`].
    lately: Sums,
    finding: Option<(Narrowness, f32)>,
}

impl Meter {
    fn new(now: Instant, queue: f32) -> Self {
        Self {
            queue,
            queued_at: now,
            acked_at: now,
            period: Period::new(now, queue),
            previous: Period::new(now, queue),
            behind: Sums::default(),
            level: Sums::default(),
            lately: Sums::default(),
            finding: None,
        }
    }

    fn close_period(&mut self, now: Instant) {
        let period = core::mem::replace(&mut self.period, Period::new(now, self.queue));
        let previous = core::mem::replace(&mut self.previous, period);
        self.behind.add(now, &previous, &period);
        self.lately.add(now, &previous, &period);
        if self.lately.periods >= OVERFLOW_PERIODS {
            let lately = core::mem::take(&mut self.lately);
            self.finding =
                (lately.overflows()).then_some((Narrowness::Overflow, lately.longest_queue));
        }
        if self.behind.keeps_up() {
            self.behind = Sums::default();
        }
        self.level.add(now, &previous, &period);
        if self.level.unevenness() > PINNED || self.level.periods > OVERFLOW_PERIODS {
            self.level = Sums::default();
            self.level.add(now, &previous, &period);
        }
        if self.behind.is_overrun(self.queue) || self.level.is_pinned() {
            self.finding = Some((Narrowness::Overrun, self.queue));
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Period {
    began: Instant,
    first_queue: f32,
    sent: f32,
    delivered: f32,
}

impl Period {
    fn new(began: Instant, first_queue: f32) -> Self {
        Self {
            began,
            first_queue,
            sent: 0.0,
            delivered: 0.0,
        }
    }
}

/// Over some periods in a row. Rates are bytes in a millisecond.
#[derive(Debug, Default)]
struct Sums {
    periods: f32,
    millis: f32,
    first_queue: f32,
    longest_queue: f32,
    due: f32,
    delivered: f32,
    slowest_offer: Option<f32>,
    fastest_offer: f32,
    fastest_delivery: f32,
}

impl Sums {
    /// Adds a `period` that ends now.
    fn add(&mut self, now: Instant, previous: &Period, period: &Period) {
        let millis = |from: Instant, to: Instant| to.since(from).as_millis_f32().max(1.0);
        let length = millis(period.began, now);
        if self.periods == 0.0 {
            self.first_queue = period.first_queue;
        }
        self.longest_queue = self.longest_queue.max(period.first_queue);
        self.periods += 1.0;
        self.millis += length;
        self.due += previous.sent;
        self.delivered += period.delivered;
        let offer = previous.sent / millis(previous.began, period.began);
        if offer > 0.0 {
            self.slowest_offer = Some(self.slowest_offer.map_or(offer, |least| least.min(offer)));
        }
        self.fastest_offer = self.fastest_offer.max(offer);
        self.fastest_delivery = self.fastest_delivery.max(period.delivered / length);
    }

    fn rate(&self) -> f32 {
        self.delivered / self.millis
    }

    /// How much faster than on average the path delivered in its best period.
    fn unevenness(&self) -> f32 {
        self.fastest_delivery / self.rate()
    }

    /// The bytes that the path would have to deliver, to have kept up.
    fn missing(&self) -> f32 {
        SHARE_OF_BYTES * self.due - self.delivered
    }

    fn keeps_up(&self) -> bool {
        self.missing() < 0.0 || self.fastest_delivery > SHARE_OF_RATE * self.fastest_offer
    }

    fn is_overrun(&self, queue: f32) -> bool {
        let growth = queue - self.first_queue;
        self.periods >= OVERRUN_PERIODS
            && self.missing() > PERIODS_BEHIND * self.delivered / self.periods
            && (growth > RUNAWAY || (growth > GROWTH && self.unevenness() < FITFUL))
    }

    fn is_pinned(&self) -> bool {
        let has_swung = |slowest: f32| {
            slowest < self.rate()
                && self.fastest_offer > (SWING * slowest).max(PINNED * self.rate())
        };
        self.periods >= OVERRUN_PERIODS
            && self.longest_queue > LONG_QUEUE
            && self.slowest_offer.is_some_and(has_swung)
    }

    fn overflows(&self) -> bool {
        self.delivered < OVERFLOW_SHARE * self.due && self.unevenness() < STEADY
    }
}
