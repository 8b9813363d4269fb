//! The offset and drift between two captures' clocks.
//!
//! Queues only ever add delay, so the fastest packets of each direction lie on a
//! line, whose slope is the drift. The offset is halfway between the two lines.

use crate::{Clock, Micros};

/// A clock that is further off than 1% was stepped, and is not drifting.
const MAX_DRIFT: f64 = 0.01;

/// A time by the near clock, and how much later the far clock stamped the same packet.
pub(super) type Point = (Micros, Micros);

pub(super) struct Fit {
    origin: Point,
    /// Beyond that of the origin.
    offset: f64,
    drift: f64,
    one_way: f64,
}

/// Points relative to an origin, turned so that delay is always upwards.
struct Cloud(Vec<(f64, f64)>);

impl Cloud {
    fn new(points: &[Point], origin: Point, sign: f64) -> Self {
        let relative =
            |&(at, lead): &Point| ((at - origin.0) as f64, sign * (lead - origin.1) as f64);
        Self(points.iter().map(relative).collect())
    }

    /// The height of the highest line with this slope that lies under all points.
    fn floor(&self, slope: f64) -> f64 {
        let heights = self.0.iter().map(|(x, y)| y - slope * x);
        heights.fold(f64::INFINITY, f64::min)
    }

    /// The points' mean distance from that line. It is convex in the slope.
    fn slack(&self, slope: f64) -> f64 {
        let sum: f64 = self.0.iter().map(|(x, y)| y - slope * x).sum();
        sum / self.0.len() as f64 - self.floor(slope)
    }

    /// The slope with the least slack, and that slack, if there are points enough to trust it.
    fn slope(&self) -> Option<(f64, f64)> {
        let (mut low, mut high) = (-MAX_DRIFT, MAX_DRIFT);
        for _ in 0..60 {
            let third = (high - low) / 3.0;
            if self.slack(low + third) < self.slack(high - third) {
                high -= third;
            } else {
                low += third;
            }
        }
        (self.0.len() >= 8).then(|| (low, self.slack(low)))
    }
}

impl Fit {
    /// From packets that passed the near capture first, and those that passed it last.
    pub(super) fn new(outward: &[Point], inward: &[Point]) -> Option<Self> {
        let origin = *outward.first()?.min(inward.first()?);
        let (outward, inward) = (
            Cloud::new(outward, origin, 1.0),
            Cloud::new(inward, origin, -1.0),
        );
        // A standing queue tilts one direction's line, so the calmer direction gives the drift.
        let slopes = [
            outward.slope(),
            inward.slope().map(|(slope, slack)| (-slope, slack)),
        ];
        let calmest = slopes
            .into_iter()
            .flatten()
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let drift = calmest.map_or(0.0, |(slope, _)| slope);
        let (upper, lower) = (outward.floor(drift), -inward.floor(-drift));
        Some(Self {
            origin,
            offset: (upper + lower) / 2.0,
            drift,
            one_way: ((upper - lower) / 2.0).max(0.0),
        })
    }

    pub(super) fn near_time(&self, far: Micros) -> Micros {
        let since = (far - self.origin.0 - self.origin.1) as f64 - self.offset;
        self.origin.0 + (since / (1.0 + self.drift)).round() as Micros
    }

    /// The least delay between the two places.
    pub(super) fn one_way(&self) -> Micros {
        self.one_way as Micros
    }

    pub(super) fn clock(&self) -> Clock {
        Clock {
            offset_ms: (self.origin.1 as f64 + self.offset).round() / 1e3,
            drift_ppm: (self.drift * 1e8).round() / 1e2,
        }
    }
}
