//! Scalable TCP (Kelly 2003): the time to recover from a loss is the same at any window.

use alloc::boxed::Box;

use super::algorithm::{BuiltIn, Parameter};
use super::{Ack, Congestion, Controller, Window, reno};

pub(super) const SCALABLE: BuiltIn = BuiltIn {
    name: "scalable",
    parameters: &[
        Parameter::number("increase", 0.01, 0.001..=1.0),
        Parameter::number("decrease", 0.125, 0.01..=0.9),
    ],
    build: |[increase, decrease, ..]| Box::new(Scalable { increase, decrease }),
};

#[derive(Debug)]
struct Scalable {
    /// Segments gained for each one acknowledged; never slower than Reno, as in Linux.
    increase: f64,
    /// The share given up at a loss.
    decrease: f64,
}

impl Controller for Scalable {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        reno::grow(window, ack, |size| (self.increase * size).max(1.0));
    }

    fn on_congestion(&mut self, window: &mut Window, _: &Congestion) {
        window.reduce_to((1.0 - self.decrease) * window.segments());
    }
}
