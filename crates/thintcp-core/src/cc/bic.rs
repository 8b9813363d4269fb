//! BIC (Xu, Harfoush and Rhee 2004), with Linux's constants: a binary search for the
//! window at which the last loss happened.

use alloc::boxed::Box;

use super::algorithm::{BuiltIn, Parameter};
use super::{Ack, Congestion, Controller, Window, reno};

pub(super) const BIC: BuiltIn = BuiltIn {
    name: "bic",
    parameters: &[
        Parameter::number("beta", 819.0 / 1024.0, 0.1..=0.95),
        Parameter::number("max-increment", 16.0, 1.0..=1000.0),
        Parameter::number("low-window", 14.0, 0.0..=1000.0),
        Parameter::switch("fast-convergence", true),
    ],
    build: |[beta, max_increment, low_window, fast_convergence, ..]| {
        Box::new(Bic {
            beta,
            max_increment,
            low_window,
            fast_convergence: fast_convergence != 0.0,
            w_max: None,
            before_reduction: None,
        })
    },
};

/// Each round trip closes one part in this many of the distance to the target.
const SEARCH_STEPS: f64 = 4.0;
/// Segments gained per round trip next to the target.
const MIN_INCREMENT: f64 = 0.2;
/// The least growth per round trip before any loss.
const FIRST_GROWTH: f64 = 0.05;

#[derive(Debug)]
struct Bic {
    beta: f64,
    max_increment: f64,
    /// Up to this window it is Reno.
    low_window: f64,
    fast_convergence: bool,
    w_max: Option<f64>,
    before_reduction: Option<f64>,
}

impl Bic {
    /// Segments gained in a round trip.
    fn increment(&self, size: f64) -> f64 {
        if size <= self.low_window {
            return 1.0;
        }
        let distance = size - self.w_max.unwrap_or(0.0);
        let step = if distance < -SEARCH_STEPS {
            -distance / SEARCH_STEPS
        } else if distance < SEARCH_STEPS {
            MIN_INCREMENT
        } else {
            distance / (SEARCH_STEPS - 1.0)
        };
        let least = if self.w_max.is_none() {
            FIRST_GROWTH * size
        } else {
            0.0
        };
        step.min(self.max_increment).max(least)
    }
}

impl Controller for Bic {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        reno::grow(window, ack, |size| self.increment(size));
    }

    fn on_congestion(&mut self, window: &mut Window, _: &Congestion) {
        let size = window.segments();
        let yielding = self.fast_convergence && self.w_max.is_some_and(|w_max| size < w_max);
        let w_max = if yielding {
            size * (1.0 + self.beta) / 2.0
        } else {
            size
        };
        self.before_reduction = self.w_max.replace(w_max);
        window.reduce_to(
            size * if size <= self.low_window {
                0.5
            } else {
                self.beta
            },
        );
    }

    fn on_timeout(&mut self, _: &mut Window) {
        self.w_max = None;
    }

    fn on_undo(&mut self, _: &mut Window) {
        self.w_max = self.before_reduction;
    }
}
