//! CETEN_A (Eddy 2004, §3.2 and chapter 4): the more loss is corruption, the
//! gentler each reduction.

use alloc::boxed::Box;

use super::algorithm::{BuiltIn, Parameter};
use super::ceten::{Blame, OPTIMISTIC};
use super::reno::Reno;
use super::{Ack, Congestion, Controller, Window};

pub(super) const CETEN_A: BuiltIn = BuiltIn {
    name: "ceten-a",
    parameters: &[
        Parameter::number("n", 1.0, 1.0..=100.0),
        Parameter::number("k", 1.0, 1.0..=100.0),
        OPTIMISTIC,
    ],
    build: |[n, k, optimistic, ..]| {
        Box::new(CetenA {
            n,
            k,
            blame: Blame::new(optimistic != 0.0),
            reno: Reno::default(),
        })
    },
};

#[derive(Debug)]
struct CetenA {
    n: f64,
    k: f64,
    blame: Blame,
    reno: Reno,
}

impl Controller for CetenA {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        self.blame.on_ack(window, ack);
        self.reno.on_ack(window, ack);
    }

    fn on_congestion(&mut self, window: &mut Window, event: &Congestion) {
        let r = self.blame.corruption_share(event);
        self.reno
            .reduce(window, event, (1.0 + libm::pow(r / self.n, self.k)) / 2.0);
    }
}
