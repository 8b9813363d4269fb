//! BBR version 1 (Cardwell et al. 2016): paces at the measured bottleneck rate and keeps
//! about two bandwidth-delay products in flight, whatever is lost.

use alloc::boxed::Box;
use core::time::Duration;

use super::algorithm::{BuiltIn, Parameter};
use super::{Ack, Cause, Congestion, Controller, Pacing, Start, Window};
use crate::Instant;

pub(super) const BBR: BuiltIn = BuiltIn {
    name: "bbr",
    parameters: &[
        Parameter::number("cwnd-gain", 2.0, 1.0..=10.0),
        Parameter::number("min-rtt-seconds", 10.0, 1.0..=3600.0),
        Parameter::number("headroom", 3.0, 0.0..=100.0),
    ],
    build: |[cwnd_gain, min_rtt_seconds, headroom, ..]| {
        Box::new(Bbr {
            cwnd_gain,
            headroom,
            min_rtt_lifetime: Duration::from_secs_f64(min_rtt_seconds),
            ..Bbr::default()
        })
    },
};

/// 2/ln 2, the least gain that doubles the rate each round.
const STARTUP_GAIN: f64 = 2.885;
const CYCLE_GAINS: [f64; 8] = [1.25, 0.75, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
/// Pacing just below the estimate keeps the queue from creeping up.
const PACING_MARGIN: f64 = 0.99;
const MIN_WINDOW: f64 = 4.0;
const PROBE_RTT_TIME: Duration = Duration::from_millis(200);
const FILTER_ROUNDS: usize = 10;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
enum Mode {
    #[default]
    Startup,
    Drain,
    ProbeBandwidth {
        phase: usize,
        since: Instant,
    },
    /// Once the pipe has drained: when the probe may end, and after which round.
    ProbeRtt(Option<(Instant, usize)>),
}

/// The maximum over the last few rounds.
#[derive(Debug, Default)]
struct RoundMax([f32; FILTER_ROUNDS]);

impl RoundMax {
    fn get(&self) -> f64 {
        self.0.into_iter().fold(0.0, f32::max).into()
    }

    fn begin_round(&mut self) {
        self.0.rotate_right(1);
        self.0[0] = 0.0;
    }

    fn sample(&mut self, value: f64) {
        self.0[0] = self.0[0].max(value as f32);
    }
}

#[derive(Debug, Default)]
struct Bbr {
    cwnd_gain: f64,
    /// The least segments in flight beyond the model's. Linux allows six or more above 1.2 Mbit/s.
    headroom: f64,
    min_rtt_lifetime: Duration,
    mode: Mode,
    round: usize,
    /// Bytes per second.
    bandwidth: RoundMax,
    min_rtt: Option<Duration>,
    min_rtt_at: Instant,
    pacing_rate: f64,
    /// The last bandwidth that was a quarter above the one before, and the rounds since.
    plateau: (f64, u8),
    /// How many bytes ACKs have run ahead of the bandwidth: they come in bunches.
    ack_excess: RoundMax,
    ack_epoch: (Instant, u64),
    /// The window to return to after recovery or ProbeRTT.
    saved_window: f64,
    /// Until this round, recovery sends only as much as is delivered.
    conserve_until: usize,
    random: f64,
}

impl Bbr {
    fn is_pipe_full(&self) -> bool {
        self.plateau.1 >= 3
    }

    /// The bandwidth-delay product times `gain`, in bytes.
    fn bdp(&self, gain: f64) -> f64 {
        gain * self.bandwidth.get() * self.min_rtt.unwrap_or_default().as_secs_f64()
    }

    fn pacing_gain(&self) -> f64 {
        match self.mode {
            Mode::Startup => STARTUP_GAIN,
            Mode::Drain => 1.0 / STARTUP_GAIN,
            Mode::ProbeBandwidth { phase, .. } => CYCLE_GAINS[phase],
            Mode::ProbeRtt(_) => 1.0,
        }
    }

    fn update_model(&mut self, ack: &Ack) {
        self.round += usize::from(ack.round_start);
        // A rate that the application or ProbeRTT limited counts only if it is a record.
        let probing_rtt = matches!(self.mode, Mode::ProbeRtt(_));
        let limited = probing_rtt || ack.rate.is_none_or(|rate| rate.app_limited);
        if let Some(rate) = ack
            .rate
            .filter(|rate| !limited || rate.bytes_per_second >= self.bandwidth.get())
        {
            if ack.round_start {
                self.bandwidth.begin_round();
            }
            self.bandwidth.sample(rate.bytes_per_second);
        }
        let bandwidth = self.bandwidth.get();
        if ack.round_start && !limited && !self.is_pipe_full() {
            self.plateau = match bandwidth >= 1.25 * self.plateau.0 {
                true => (bandwidth, 0),
                false => (self.plateau.0, self.plateau.1 + 1),
            };
        }

        if ack.round_start {
            self.ack_excess.begin_round();
        }
        let mut expected = bandwidth * (ack.now - self.ack_epoch.0).as_secs_f64();
        if self.ack_epoch.1 as f64 <= expected {
            (self.ack_epoch, expected) = ((ack.now, 0), 0.0);
        }
        self.ack_epoch.1 += ack.delivered;
        self.ack_excess
            .sample((self.ack_epoch.1 as f64 - expected).min(0.1 * bandwidth));
    }

    fn update_min_rtt(&mut self, window: &Window, ack: &Ack) {
        let expired = ack.now - self.min_rtt_at > self.min_rtt_lifetime;
        if let Some(rtt) = ack
            .rtt
            .filter(|&rtt| expired || self.min_rtt.is_none_or(|min| rtt < min))
        {
            (self.min_rtt, self.min_rtt_at) = (Some(rtt), ack.now);
        }
        if expired && !matches!(self.mode, Mode::ProbeRtt(_)) {
            self.saved_window = self.saved_window.max(window.segments());
            self.mode = Mode::ProbeRtt(None);
        }
    }

    fn update_mode(&mut self, window: &mut Window, ack: &Ack) {
        let in_flight = ack.in_flight as f64;
        self.mode = match self.mode {
            Mode::Startup if self.is_pipe_full() => Mode::Drain,
            Mode::Drain if in_flight <= self.target(window, 1.0) => self.probe_bandwidth(ack.now),
            Mode::ProbeBandwidth { phase, since } => {
                let elapsed = ack.now - since > self.min_rtt.unwrap_or_default();
                let before = in_flight + ack.delivered as f64;
                let done = match phase {
                    0 => elapsed && (ack.lost > 0 || before >= self.target(window, CYCLE_GAINS[0])),
                    1 => elapsed || before <= self.target(window, 1.0),
                    _ => elapsed,
                };
                match done {
                    true => Mode::ProbeBandwidth {
                        phase: (phase + 1) % CYCLE_GAINS.len(),
                        since: ack.now,
                    },
                    false => self.mode,
                }
            }
            Mode::ProbeRtt(None) if window.segments_in(ack.in_flight) <= MIN_WINDOW => {
                Mode::ProbeRtt(Some((ack.now + PROBE_RTT_TIME, self.round)))
            }
            Mode::ProbeRtt(Some((until, round))) if ack.now >= until && self.round > round => {
                self.min_rtt_at = ack.now;
                self.restore(window);
                if self.is_pipe_full() {
                    self.probe_bandwidth(ack.now)
                } else {
                    Mode::Startup
                }
            }
            unchanged => unchanged,
        };
    }

    /// Starts at a random phase, so that flows do not probe together, but never by draining.
    fn probe_bandwidth(&self, now: Instant) -> Mode {
        let phase = (2 + (self.random * 7.0) as usize) % CYCLE_GAINS.len();
        Mode::ProbeBandwidth { phase, since: now }
    }

    /// Bytes in flight at `gain`, with room for three bursts of the pacer.
    fn target(&self, window: &Window, gain: f64) -> f64 {
        let quantum = (self.pacing_rate / 1000.0).min(65_536.0);
        self.bdp(gain) + (3.0 * quantum).max(self.headroom * f64::from(window.mss()))
    }

    fn update_window(&self, window: &mut Window, ack: &Ack) {
        let acked = window.segments_in(ack.delivered);
        let replaced = window.segments_in(ack.in_flight) + acked;
        let mut size = window.segments() - window.segments_in(ack.lost);
        if ack.in_recovery && self.round < self.conserve_until {
            size = replaced;
        } else {
            let gain = if matches!(self.mode, Mode::Startup | Mode::Drain) {
                STARTUP_GAIN
            } else {
                self.cwnd_gain
            };
            let excess = if self.is_pipe_full() {
                self.ack_excess.get()
            } else {
                0.0
            };
            let target = window.segments_in((self.target(window, gain) + excess) as u64);
            let busy = ack.may_grow || ack.rate.is_some_and(|rate| !rate.app_limited);
            if busy && (size < target || self.round <= 1) {
                size += acked;
            }
            if self.is_pipe_full() {
                size = size.min(target);
            }
            size = size.max(MIN_WINDOW);
        }
        let probing_rtt = matches!(self.mode, Mode::ProbeRtt(_));
        window.set_segments(if probing_rtt {
            size.min(MIN_WINDOW)
        } else {
            size
        });
    }

    fn restore(&mut self, window: &mut Window) {
        window.set_segments(
            window
                .segments()
                .max(core::mem::take(&mut self.saved_window)),
        );
    }
}

impl Controller for Bbr {
    fn on_start(&mut self, window: &mut Window, start: &Start) {
        (self.min_rtt, self.min_rtt_at, self.random) = (start.rtt, start.now, start.random);
        let rtt = start.rtt.unwrap_or(Duration::from_millis(1));
        self.pacing_rate = STARTUP_GAIN * window.bytes() as f64 / rtt.as_secs_f64();
    }

    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        self.update_model(ack);
        self.update_min_rtt(window, ack);
        self.update_mode(window, ack);
        let rate = PACING_MARGIN * self.pacing_gain() * self.bandwidth.get();
        if self.is_pipe_full() || rate > self.pacing_rate {
            self.pacing_rate = rate;
        }
        self.update_window(window, ack);
    }

    fn on_congestion(&mut self, window: &mut Window, event: &Congestion) {
        self.saved_window = self.saved_window.max(window.segments());
        if event.cause == Cause::Loss {
            self.conserve_until = self.round + 1;
        }
    }

    fn on_recovered(&mut self, window: &mut Window) {
        if !matches!(self.mode, Mode::ProbeRtt(_)) {
            self.restore(window);
        }
    }

    fn on_undo(&mut self, window: &mut Window) {
        self.on_recovered(window);
    }

    fn pacing(&self) -> Pacing {
        Pacing::Rate(self.pacing_rate)
    }

    fn has_own_model(&self) -> bool {
        true
    }
}
