//! What a benchmark has the stack do.

use std::time::Duration;

use thintcp_core::cc::{Ack, Algorithm, Congestion, Controller, Start, Window};
use thintcp_core::{Config, Recovery, Redundancy};

pub(crate) const MESSAGE_LEN: usize = 100;
pub(crate) const MESSAGE_GAP: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Traffic {
    /// The stack writes small messages. The unit is a message.
    Messages,
    /// It sends without end. The unit is an arriving ACK.
    Download,
    /// Its peer sends without end. The unit is an arriving segment.
    Upload,
}

/// Traffic, settings and a path with 130 ms RTT.
#[derive(Debug, Clone)]
pub struct Work {
    pub(crate) traffic: Traffic,
    pub(crate) config: Config,
    pub(crate) connections: usize,
    pub(crate) active: usize,
    /// The share of data packets lost.
    pub(crate) loss: f64,
    /// In bits per second.
    pub(crate) rate: Option<u64>,
    pub(crate) warm_up: usize,
    pub(crate) units: usize,
    pub(crate) until_idle: bool,
}

impl Work {
    fn new(traffic: Traffic) -> Self {
        let mut config = Config::default();
        (config.send_buffer, config.recv_buffer) = (256 << 10, 256 << 10);
        Self {
            traffic,
            config,
            connections: 1,
            active: 1,
            loss: 0.0,
            rate: Some(100_000_000),
            warm_up: 2000,
            units: 5000,
            until_idle: false,
        }
    }

    /// A 100 B write every 50 ms, with its packets and their ACKs. Two earlier writes are
    /// still unacknowledged each time.
    pub fn messages(redundancy: Redundancy) -> Self {
        let mut work = Self {
            rate: None,
            warm_up: 200,
            ..Self::new(Traffic::Messages)
        };
        work.config.redundancy = redundancy;
        work
    }

    /// One bulk stream out of the stack.
    pub fn download() -> Self {
        Self::new(Traffic::Download)
    }

    /// One bulk stream into the stack.
    pub fn upload() -> Self {
        Self::new(Traffic::Upload)
    }

    /// A download at 2% loss with so many segments in flight, whatever is lost. They are
    /// small, so that copying them does not hide the cost of the ACKs.
    pub fn scoreboard(segments: usize) -> Self {
        let mut work = Self {
            warm_up: 5 * segments.max(1000),
            units: 20_000,
            ..Self::download().losing(0.02)
        };
        work.config.max_segment_size = Some(112);
        (work.config.send_buffer, work.config.recv_buffer) = (16 << 20, 16 << 20);
        work.controlled_by(Algorithm::custom("fixed", move || {
            FixedWindow(segments as f64)
        }))
    }

    /// Opens `connections`, of which `active` carry the messages.
    pub fn among(self, connections: usize, active: usize) -> Self {
        Self {
            connections,
            active,
            warm_up: self.warm_up.max(5 * active),
            ..self
        }
    }

    /// The messages, or else arriving packets, that are measured.
    pub fn units(&self) -> usize {
        self.units
    }

    /// Measures so many units.
    pub fn lasting(self, units: usize) -> Self {
        Self { units, ..self }
    }

    /// Loses this share of the data packets.
    pub fn losing(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Sets thintcp's recovery mode.
    pub fn recovering_by(mut self, recovery: Recovery) -> Self {
        self.config.recovery = recovery;
        self
    }

    /// Sets thintcp's congestion controller.
    pub fn controlled_by(mut self, algorithm: Algorithm) -> Self {
        self.config.congestion = algorithm;
        self
    }

    /// Goes on for up to a minute after the last message, while any timer is set.
    pub(crate) fn until_idle(self) -> Self {
        Self {
            until_idle: true,
            ..self
        }
    }
}

#[derive(Debug)]
struct FixedWindow(f64);

impl Controller for FixedWindow {
    fn on_start(&mut self, window: &mut Window, _: &Start) {
        window.set_segments(self.0);
    }

    fn on_ack(&mut self, window: &mut Window, _: &Ack) {
        window.set_segments(self.0);
    }

    fn on_congestion(&mut self, _: &mut Window, _: &Congestion) {}

    fn has_own_model(&self) -> bool {
        true
    }
}
