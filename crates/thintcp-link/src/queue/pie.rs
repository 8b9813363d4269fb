//! Proportional Integral controller Enhanced: the basic form ([RFC 8033 §4]), with timestamps.
//!
//! [RFC 8033 §4]: https://www.rfc-editor.org/rfc/rfc8033#section-4

use std::time::Duration;

use fastrand::Rng;
use thintcp_core::Instant;

use crate::loss::chance;

const UPDATE_INTERVAL: Duration = Duration::from_millis(15);
const MAX_BURST: Duration = Duration::from_millis(150);
/// The weights of the delay's distance from the target and of its trend, per second.
const ALPHA: f64 = 0.125;
const BETA: f64 = 1.25;
/// Below each probability, a step is divided by this much, or it would swamp the value (§4.2).
const DIVISORS: [(f64, f64); 6] = [
    (1e-6, 2048.0),
    (1e-5, 512.0),
    (1e-4, 128.0),
    (1e-3, 32.0),
    (1e-2, 8.0),
    (1e-1, 2.0),
];
/// From this probability on, marks have not helped, so only drops will (§5.1).
const MAX_MARKING: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Pie {
    target: Duration,
    /// How long the packet that left last had waited.
    delay: Duration,
    next_update: Instant,
    control: Control,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Control {
    probability: f64,
    old_delay: Duration,
    burst_allowance: Duration,
}

impl Pie {
    pub(super) fn new(target: Duration) -> Self {
        Self {
            target,
            delay: Duration::ZERO,
            next_update: Instant::ZERO + UPDATE_INTERVAL,
            control: Control {
                probability: 0.0,
                old_delay: Duration::ZERO,
                burst_allowance: MAX_BURST,
            },
        }
    }

    /// Whether an arrival that finds so many packets `waiting` is to be marked or dropped (§4.1).
    pub(super) fn signals(&mut self, now: Instant, waiting: usize, rng: &mut Rng) -> bool {
        self.catch_up(now);
        let control = &mut self.control;
        let was_calm = control.old_delay < self.target / 2;
        if control.probability == 0.0 && was_calm && self.delay < self.target / 2 {
            control.burst_allowance = MAX_BURST;
        }
        // A drop from a queue this short could leave the wire idle.
        let spared = (was_calm && control.probability < 0.2) || waiting <= 2;
        control.burst_allowance.is_zero() && !spared && chance(rng, control.probability)
    }

    pub(super) fn may_mark(&self) -> bool {
        self.control.probability < MAX_MARKING
    }

    /// Notes a departure (§4.3). After the last there is no delay: keeping its
    /// value would raise the probability for as long as the link is idle.
    pub(super) fn on_departure(&mut self, now: Instant, waited: Duration, is_last: bool) {
        self.catch_up(now);
        self.delay = if is_last { Duration::ZERO } else { waited };
    }

    /// Makes the updates that a timer would have made by `now`.
    fn catch_up(&mut self, now: Instant) {
        while self.next_update < now {
            let before = self.control;
            self.update();
            if self.control == before {
                // The others would change nothing either, and an idle day has millions.
                let into_interval = now.as_nanos() % UPDATE_INTERVAL.as_nanos() as u64;
                self.next_update = Instant::from_nanos(now.as_nanos() - into_interval);
            }
            self.next_update += UPDATE_INTERVAL;
        }
    }

    /// §4.2 and §4.4.
    fn update(&mut self) {
        let control = &mut self.control;
        let [delay, old, target] =
            [self.delay, control.old_delay, self.target].map(|time| time.as_secs_f64());
        let divisor = (DIVISORS
            .iter()
            .find(|(below, _)| control.probability < *below))
        .map_or(1.0, |(_, divisor)| *divisor);
        control.probability += (ALPHA * (delay - target) + BETA * (delay - old)) / divisor;
        if delay == 0.0 && old == 0.0 {
            control.probability *= 0.98;
        }
        control.probability = control.probability.clamp(0.0, 1.0);
        control.old_delay = self.delay;
        control.burst_allowance = control.burst_allowance.saturating_sub(UPDATE_INTERVAL);
    }
}
