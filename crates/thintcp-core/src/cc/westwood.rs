//! Westwood+ (Grieco and Mascolo 2004): after a loss, the window is what the measured
//! rate needs on an empty path.

use alloc::boxed::Box;
use core::time::Duration;

use super::algorithm::{BuiltIn, Parameter};
use super::reno::Reno;
use super::{Ack, Congestion, Controller, Window};
use crate::Instant;

pub(super) const WESTWOOD: BuiltIn = BuiltIn {
    name: "westwood",
    parameters: &[Parameter::number("gain", 0.125, 0.01..=1.0)],
    build: |[gain, ..]| {
        Box::new(Westwood {
            gain,
            ..Westwood::default()
        })
    },
};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, Default)]
struct Westwood {
    /// The weight of a new sample in each stage of the filter.
    gain: f64,
    reno: Reno,
    interval_began: Option<Instant>,
    interval_bytes: u64,
    /// Bytes per second after the first stage and after the second.
    filter: Option<(f64, f64)>,
    min_rtt: Option<Duration>,
}

impl Westwood {
    fn measure(&mut self, ack: &Ack) {
        self.min_rtt = self.min_rtt.into_iter().chain(ack.rtt).min();
        let elapsed = ack.now - *self.interval_began.get_or_insert(ack.now);
        if elapsed >= ack.srtt.max(SHORTEST_INTERVAL) {
            let sample = core::mem::take(&mut self.interval_bytes) as f64 / elapsed.as_secs_f64();
            let (first, second) = self.filter.unwrap_or((sample, sample));
            let first = first + self.gain * (sample - first);
            self.filter = Some((first, second + self.gain * (first - second)));
            self.interval_began = Some(ack.now);
        }
        self.interval_bytes += ack.delivered;
    }
}

impl Controller for Westwood {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        self.measure(ack);
        self.reno.on_ack(window, ack);
    }

    fn on_congestion(&mut self, window: &mut Window, event: &Congestion) {
        let size = window.segments();
        self.reno.on_congestion(window, event);
        if let Some(((_, rate), min_rtt)) = self.filter.zip(self.min_rtt) {
            window.reduce_to(window.segments_in((rate * min_rtt.as_secs_f64()) as u64));
            // A loss never raises the window; slow start reaches a higher threshold.
            window.set_segments(window.segments().min(size));
        }
    }

    fn on_timeout(&mut self, _: &mut Window) {
        self.min_rtt = None;
    }
}
