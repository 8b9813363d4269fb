//! CUBIC ([RFC 9438]).
//!
//! [RFC 9438]: https://www.rfc-editor.org/rfc/rfc9438

use alloc::boxed::Box;

use super::algorithm::{BuiltIn, Parameter};
use super::busy_clock::BusyClock;
use super::hystart::HyStart;
use super::{Ack, Congestion, Controller, Window};

pub(super) const CUBIC: BuiltIn = BuiltIn {
    name: "cubic",
    parameters: &[
        Parameter::number("c", 0.4, 0.01..=10.0),
        Parameter::number("beta", 0.7, 0.1..=0.95),
        Parameter::switch("fast-convergence", true),
        Parameter::switch("hystart", true),
        Parameter::switch("linux", false),
    ],
    build: |[c, beta, fast_convergence, hystart, linux]| {
        Box::new(Cubic {
            c,
            beta,
            fast_convergence: fast_convergence != 0.0,
            like_linux: linux != 0.0,
            hystart: HyStart::new(hystart != 0.0),
            curve: Curve::default(),
            before_reduction: Curve::default(),
            clock: BusyClock::default(),
        })
    },
};

#[derive(Debug)]
struct Cubic {
    c: f64,
    beta: f64,
    fast_convergence: bool,
    /// Follows Linux where it is more timid than the RFC, which shows in small windows.
    like_linux: bool,
    hystart: HyStart,
    curve: Curve,
    before_reduction: Curve,
    clock: BusyClock,
}

/// Windows are in segments and times in seconds.
#[derive(Debug, Default, Clone, Copy)]
struct Curve {
    /// The plateau; zero to place it where congestion avoidance begins (§4.8, §4.10).
    w_max: f64,
    /// The window before the last reduction.
    w_prior: f64,
    /// What Reno would have reached; zero until congestion avoidance begins.
    w_est: f64,
    k: f64,
    t: f64,
}

impl Cubic {
    fn avoid_congestion(&mut self, window: &mut Window, ack: &Ack, elapsed: f64) {
        let (size, acked) = (window.segments(), window.segments_in(ack.delivered));
        let curve = &mut self.curve;
        if curve.w_est == 0.0 {
            curve.w_max = curve.w_max.max(size);
            curve.k = libm::cbrt((curve.w_max - size) / self.c);
            (curve.w_est, curve.t) = (size, 0.0);
        } else {
            curve.t += elapsed;
        }

        let alpha = match self.like_linux || curve.w_est < curve.w_prior {
            true => 3.0 * (1.0 - self.beta) / (1.0 + self.beta),
            false => 1.0,
        };
        curve.w_est += alpha * acked / size;

        let cubic = |t: f64| self.c * (t - curve.k) * (t - curve.k) * (t - curve.k) + curve.w_max;
        if cubic(curve.t) < curve.w_est {
            window.set_segments(curve.w_est.max(size));
        } else {
            let target = cubic(curve.t + ack.srtt.as_secs_f64()).clamp(size, 1.5 * size);
            window.grow((target - size) * (acked / size).min(1.0));
        }
    }
}

impl Controller for Cubic {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        let elapsed = self.clock.tick(ack);
        match (ack.may_grow, window.in_slow_start()) {
            (false, _) => {}
            (true, true) => self.hystart.slow_start(window, ack),
            (true, false) => self.avoid_congestion(window, ack, elapsed),
        }
    }

    /// Reduces the window, not the flight size, as §4.6 allows where it cannot grow unused.
    fn on_congestion(&mut self, window: &mut Window, _: &Congestion) {
        let size = window.segments();
        let yielding = self.fast_convergence && size < self.curve.w_max;
        self.before_reduction = self.curve;
        self.curve = Curve {
            w_max: if yielding {
                size * (1.0 + self.beta) / 2.0
            } else {
                size
            },
            w_prior: size,
            ..Curve::default()
        };
        window.reduce_to(match self.like_linux {
            true => libm::floor(self.beta * libm::floor(size)),
            false => self.beta * size,
        });
    }

    fn on_timeout(&mut self, _: &mut Window) {
        (self.curve.w_max, self.curve.w_est) = (0.0, 0.0);
    }

    fn on_undo(&mut self, _: &mut Window) {
        self.curve = self.before_reduction;
    }

    fn watches_every_ack(&self) -> bool {
        false
    }
}
