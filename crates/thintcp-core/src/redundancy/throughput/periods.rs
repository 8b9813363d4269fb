//! The bytes that left and arrived in some periods, and what those say of a link.

use crate::Instant;
use crate::redundancy::traffic::HARDLY_COPIED;

/// A run is judged from so many periods on, and begins anew after so many.
const SHORTEST_RUN: f32 = 4.0;
const LONGEST_RUN: f32 = 16.0;

/// A path keeps up while it delivers this share of the bytes, or once it reaches this share
/// of the highest rate that it was offered.
const SHARE_OF_BYTES: f32 = 0.75;
const SHARE_OF_RATE: f32 = 0.6;
/// It is *overrun* when it has not kept up, and is so many periods behind. A stream whose ACKs are
/// overdue offers several times its usual rate, so that takes about a second.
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

/// A short queue *overflows* instead. Then less than this share of the longest run arrives,
/// and in no period this much faster than on average.
const OVERFLOW_SHARE: f32 = 0.95;
const STEADY: f32 = 1.2;

/// A *policer* lets less than this share of the bytes through in every period, and in none this
/// much faster than in another.
const CAPPED_SHARE: f32 = 0.65;
const SPREAD: f32 = 1.5;
/// So may heavy random loss, and a firewall that drops needless copies. But there the other copies
/// fill the holes. So for that many periods, this share of the new bytes must wait above one.
const HELD_UP: f32 = 0.25;
const HELD_UP_PERIODS: f32 = 5.0;
/// A policer that spares the writes leaves no holes, until their timing shifts. It must show for
/// longer, pass less, and seem to lose this share of the messages.
const SPARING_PERIODS: f32 = 8.0;
const SPARING_SHARE: f32 = 0.4;
const SPARING_LOSS: f32 = 0.2;

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Bytes {
    /// On the wire: all that left, those that were no copies, and all that arrived.
    pub(super) sent: f32,
    pub(super) plain: f32,
    pub(super) delivered: f32,
    /// The payload that was new to the peer, what of it arrived above a hole, and what was lost first.
    pub(super) fresh: f32,
    pub(super) held_up: f32,
    pub(super) lost: f32,
}

impl Bytes {
    fn plus(self, other: Self) -> Self {
        Self {
            sent: self.sent + other.sent,
            plain: self.plain + other.plain,
            delivered: self.delivered + other.delivered,
            fresh: self.fresh + other.fresh,
            lost: self.lost + other.lost,
            held_up: self.held_up + other.held_up,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Period {
    pub(super) began: Instant,
    first_queue: f32,
    pub(super) bytes: Bytes,
}

impl Period {
    pub(super) fn new(began: Instant, first_queue: f32) -> Self {
        Self {
            began,
            first_queue,
            bytes: Bytes::default(),
        }
    }
}

/// Some periods in a row. Rates are bytes in a millisecond.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Run {
    periods: f32,
    millis: f32,
    first_queue: f32,
    pub(super) longest_queue: f32,
    /// What arrived in them, and what left a period earlier.
    bytes: Bytes,
    slowest_offer: Option<f32>,
    fastest_offer: f32,
    slowest_delivery: f32,
    fastest_delivery: f32,
    best_share: f32,
}

impl Run {
    /// A single `period`, which ends now.
    pub(super) fn of(now: Instant, previous: &Period, period: &Period) -> Self {
        let millis = |from: Instant, to: Instant| to.since(from).as_millis_f32().max(1.0);
        let length = millis(period.began, now);
        let (Bytes { sent, plain, .. }, delivered) = (previous.bytes, period.bytes.delivered);
        let offer = sent / millis(previous.began, period.began);
        Self {
            periods: 1.0,
            millis: length,
            first_queue: period.first_queue,
            longest_queue: period.first_queue,
            bytes: Bytes {
                sent,
                plain,
                ..period.bytes
            },
            slowest_offer: (offer > 0.0).then_some(offer),
            fastest_offer: offer,
            slowest_delivery: delivered / length,
            fastest_delivery: delivered / length,
            best_share: delivered / sent.max(1.0),
        }
    }

    pub(super) fn then(self, next: Self) -> Self {
        if self.periods == 0.0 {
            return next;
        }
        let slowest = self.slowest_offer.into_iter().chain(next.slowest_offer);
        Self {
            periods: self.periods + next.periods,
            millis: self.millis + next.millis,
            first_queue: self.first_queue,
            longest_queue: self.longest_queue.max(next.longest_queue),
            bytes: self.bytes.plus(next.bytes),
            slowest_offer: slowest.reduce(f32::min),
            fastest_offer: self.fastest_offer.max(next.fastest_offer),
            slowest_delivery: self.slowest_delivery.min(next.slowest_delivery),
            fastest_delivery: self.fastest_delivery.max(next.fastest_delivery),
            best_share: self.best_share.max(next.best_share),
        }
    }

    /// Goes on if the longer run still `holds`, and else begins anew with `next`.
    pub(super) fn then_while(self, next: Self, holds: impl Fn(&Self) -> bool) -> Self {
        Some(self.then(next))
            .filter(|run| run.periods <= LONGEST_RUN && holds(run))
            .unwrap_or(next)
    }

    /// The bytes that arrived, for each that would have left without copies.
    pub(super) fn carried(&self) -> f32 {
        self.bytes.delivered / self.bytes.plain.max(1.0)
    }

    fn rate(&self) -> f32 {
        self.bytes.delivered / self.millis
    }

    /// How much faster than on average the path delivered in its best period.
    fn unevenness(&self) -> f32 {
        self.fastest_delivery / self.rate()
    }

    /// The bytes that the path would have to deliver, to have kept up.
    fn missing(&self) -> f32 {
        SHARE_OF_BYTES * self.bytes.sent - self.bytes.delivered
    }
}

/// What keeps a run going.
impl Run {
    pub(super) fn keeps_up(&self) -> bool {
        self.missing() < 0.0 || self.fastest_delivery > SHARE_OF_RATE * self.fastest_offer
    }

    pub(super) fn is_level(&self) -> bool {
        self.unevenness() <= PINNED
    }

    pub(super) fn is_capped(&self) -> bool {
        self.fastest_delivery < SPREAD * self.slowest_delivery && self.best_share < CAPPED_SHARE
    }
}

/// What it shows.
impl Run {
    pub(super) fn is_overrun(&self, queue: f32) -> bool {
        let growth = queue - self.first_queue;
        self.periods >= SHORTEST_RUN
            && self.missing() > PERIODS_BEHIND * self.bytes.delivered / self.periods
            && (growth > RUNAWAY || (growth > GROWTH && self.unevenness() < FITFUL))
    }

    pub(super) fn is_pinned(&self) -> bool {
        let has_swung = |slowest: f32| {
            slowest < self.rate()
                && self.fastest_offer > (SWING * slowest).max(PINNED * self.rate())
        };
        self.periods >= SHORTEST_RUN
            && self.longest_queue > LONG_QUEUE
            && self.slowest_offer.is_some_and(has_swung)
    }

    pub(super) fn is_policed(&self) -> bool {
        let bytes = &self.bytes;
        let holds_up = self.periods >= HELD_UP_PERIODS && bytes.held_up > HELD_UP * bytes.fresh;
        let spares_writes = self.periods >= SPARING_PERIODS
            && bytes.delivered < SPARING_SHARE * bytes.sent
            && bytes.lost > SPARING_LOSS * bytes.fresh;
        bytes.sent > HARDLY_COPIED * bytes.plain && (holds_up || spares_writes)
    }

    pub(super) fn overflows(&self) -> bool {
        self.periods == LONGEST_RUN
            && self.bytes.delivered < OVERFLOW_SHARE * self.bytes.sent
            && self.unevenness() < STEADY
    }
}
