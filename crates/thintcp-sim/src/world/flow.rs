//! One flow's state, and how its connection's counters reach the tally.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use thintcp_core::{ConnectionId, Info, Instant};

use super::players::OwnDelay;
use super::segments::Segments;
use super::stream::Stream;
use super::{Draw, Phase};
use crate::latency::Latencies;
use crate::report::{FlowTrace, SenderCounts, Tally, ratio};

/// An end of a connection; also the index of that end and of the stream that it writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Sender,
    Receiver,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Sender, Self::Receiver];

    pub(super) fn other(self) -> Self {
        match self {
            Self::Sender => Self::Receiver,
            Self::Receiver => Self::Sender,
        }
    }
}

/// What lasts as long as one connection. Only exchanges have more than one.
#[derive(Default)]
pub(super) struct Connection {
    pub(super) opened: Instant,
    /// The receiver's port, by which its successor's packets are told from its own.
    pub(super) port: u16,
    pub(super) ids: [Option<ConnectionId>; 2],
    pub(super) streams: [Stream; 2],
    pub(super) segments: Segments,
    /// The copies that a follower has added to the sender's own packets.
    pub(super) shadow_copies: u64,
    /// The data packets, of either, that the network has really dropped.
    pub(super) dropped: u64,
    pub(super) own_delay: OwnDelay,
    counted: SenderCounts,
}

impl Connection {
    pub(super) fn stream(&mut self, writer: Side) -> &mut Stream {
        &mut self.streams[writer as usize]
    }

    pub(super) fn id(&self, side: Side) -> Option<ConnectionId> {
        self.ids[side as usize]
    }

    /// What the sender has done since the last call.
    pub(super) fn take_counts(&mut self, sender: &Info) -> SenderCounts {
        let before = std::mem::replace(&mut self.counted, SenderCounts::from(&sender.counters));
        self.counted.since(&before)
    }

    pub(super) fn owes(&self, end: Instant) -> bool {
        self.segments.owes(end) || self.streams.iter().any(|stream| stream.owes(end))
    }

    /// Notes that `bytes` more from `writer` have been read, and times the messages that they complete.
    pub(super) fn deliver(
        &mut self,
        now: Instant,
        writer: Side,
        bytes: u64,
        measured: &Range<Instant>,
        tally: &mut Tally,
    ) {
        let arrived = self.streams[writer as usize].deliver(bytes);
        for due in arrived.filter(|due| measured.contains(due)) {
            latencies(tally, writer).record(now - due);
            if writer == Side::Sender {
                tally.lateness.record(now - due, self.own_delay.at(due));
            }
        }
    }

    /// Gives up on the measured messages that are due. Each counts with the time it has waited.
    pub(super) fn abandon(&mut self, now: Instant, measured: &Range<Instant>, tally: &mut Tally) {
        for writer in Side::BOTH {
            let missing = self.streams[writer as usize].abandon(now.min(measured.end));
            for due in missing.filter(|due| measured.contains(due)) {
                tally.undelivered += 1;
                latencies(tally, writer).record(now - due);
                if writer == Side::Sender {
                    (tally.lateness).record_undelivered(now - due, self.own_delay.at(due));
                }
            }
        }
    }
}

/// Where the latencies of the messages that `writer` sends are kept.
fn latencies(tally: &mut Tally, writer: Side) -> &mut Latencies {
    match writer {
        Side::Sender => &mut tally.latency,
        Side::Receiver => &mut tally.reply_latency,
    }
}

pub(super) struct Flow {
    pub(super) group: usize,
    /// Its place in the group, counting from 0.
    pub(super) member: u32,
    pub(super) rng: Rng,
    /// Seeds for the two streams.
    pub(super) seeds: [u64; 2],
    pub(super) connection: Connection,
    /// Since when the sender has been at work, and for how much measured time before that.
    pub(super) busy_since: Option<Instant>,
    busy: Duration,
    pub(super) finished: Option<Instant>,
    /// For datagrams, the end of the present on period.
    pub(super) on_until: Option<Instant>,
    /// Payload that reached the receiver within the measured time.
    goodput_bytes: u64,
    /// The same since the last sample of the time series.
    pub(super) unsampled_bytes: u64,
    pub(super) trace: Option<Box<FlowTrace>>,
}

impl Flow {
    pub(super) fn new(group: usize, member: u32, draw: Draw) -> Self {
        Self {
            group,
            member,
            seeds: draw.seeds,
            rng: draw.rng,
            connection: Connection::default(),
            busy_since: None,
            busy: Duration::ZERO,
            finished: None,
            on_until: None,
            goodput_bytes: 0,
            unsampled_bytes: 0,
            trace: None,
        }
    }

    pub(super) fn count_received(&mut self, bytes: u64, phase: Phase) {
        self.unsampled_bytes += bytes;
        if phase == Phase::Measuring {
            self.goodput_bytes += bytes;
        }
    }

    pub(super) fn rest(&mut self, now: Instant, measured: &Range<Instant>) {
        if let Some(since) = self.busy_since.take() {
            self.busy += now.min(measured.end) - since.max(measured.start);
        }
    }

    /// Counts and returns the flow's goodput, when the run is over.
    pub(super) fn settle(&mut self, measured: &Range<Instant>, tally: &mut Tally) -> Option<f64> {
        self.rest(measured.end, measured);
        let bits = 8.0 * self.goodput_bytes as f64;
        let goodput = ratio(bits, self.busy.as_secs_f64())?;
        tally.goodput.record(goodput);
        tally.goodput.total += bits / (measured.end - measured.start).as_secs_f64();
        Some(goodput)
    }
}
