//! The sending half of a connection. It owns the queue, recovery, the estimators, the
//! controller and redundancy, and passes values between them.

mod ack;
mod timeout;
mod transmit;

pub(super) use ack::Feedback;
pub(super) use transmit::Packet;

use crate::cc::{Cause, Congestion, Governor, Start, Window};
use crate::context::Context;
use crate::estimate::{DeliveryRate, Least, PathMetrics, Rtt};
use crate::recovery::{LossRecovery, Outcome, RetransmitTimer};
use crate::redundancy::Copier;
use crate::send::{Flight, Pacer, PathMtu, ResendLog, SendQueue};
use crate::support::Memory;
use crate::{Config, Counters, Instant, LeastVariant, LossEstimate, Trace};

/// The sizes that bound a segment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Framing {
    /// IP and TCP headers with the options that every segment carries.
    pub(super) headers: u16,
    /// The most payload that the peer takes beside those options.
    pub(super) peer_limit: u16,
}

#[derive(Debug)]
pub(super) struct Sender {
    pub(super) queue: SendQueue,
    pub(super) flight: Flight,
    log: ResendLog,
    pub(super) recovery: LossRecovery,
    pub(super) timer: RetransmitTimer,
    pub(super) rtt: Rtt,
    pub(super) rate: DeliveryRate,
    least: Least,
    pub(super) governor: Governor,
    pacer: Pacer,
    pub(super) copier: Copier,
    pub(super) mtu: PathMtu,
    framing: Framing,

    sack: bool,
    peer_sends_dsack: bool,
    /// The last packet of new data left more behind.
    backlogged: bool,
    /// The window was reduced, and the next new data must say so (RFC 3168 §6.1.2).
    announce_reduction: bool,
    /// The persist timer expired: send what fits, or else a window probe.
    persist_due: bool,
    /// CETEN's error rate, as the peer last echoed it.
    echoed_error_rate: Option<f32>,
    /// Without SACK: bytes counted as delivered on the word of duplicate ACKs.
    delivered_early: u32,
    /// The end of the last short segment, for Nagle's algorithm.
    short_segment_end: u64,
    last_sent: Instant,
    /// Since when the peer owes us progress, for the user timeout.
    stalled_since: Option<Instant>,
    /// Since when the peer owes us an ACK of any kind.
    unanswered_since: Option<Instant>,
}

/// Borrows the parts that recovery works on, leaving the rest of the sender free.
macro_rules! board {
    ($sender:expr) => {
        &mut $crate::recovery::Board {
            mss: $sender.mss(),
            retransmit_early: $sender.governor.retransmits_early,
            has_new_data: $sender.flight.sent() < $sender.queue.limit(),
            flight: &mut $sender.flight,
            log: &mut $sender.log,
            rtt: &$sender.rtt,
        }
    };
}
use board;

/// Borrows the parts that redundancy looks at.
macro_rules! view {
    ($sender:expr) => {
        &$crate::redundancy::Path {
            flight: &$sender.flight,
            rtt: &$sender.rtt,
            mss: $sender.governor.window().mss().into(),
            headers: $sender.framing.headers.into(),
            limit: $sender.queue.limit(),
            unanswered_since: $sender.unanswered_since,
        }
    };
}
use view;

impl Sender {
    pub(super) fn new(config: &Config, mtu: PathMtu, framing: Framing) -> Self {
        let mss = framing.peer_limit.min(mtu.get() - framing.headers);
        Self {
            queue: SendQueue::default(),
            flight: Flight::default(),
            log: ResendLog::default(),
            recovery: LossRecovery::new(),
            timer: RetransmitTimer::default(),
            rtt: Rtt::default(),
            rate: DeliveryRate::default(),
            least: Least::default(),
            governor: Governor::new(
                &config.congestion,
                Window::new(config.initial_window, mss.into()),
            ),
            pacer: Pacer::default(),
            copier: Copier::default(),
            mtu,
            framing,
            sack: false,
            peer_sends_dsack: false,
            backlogged: false,
            announce_reduction: false,
            persist_due: false,
            echoed_error_rate: None,
            delivered_early: 0,
            short_segment_end: 0,
            last_sent: Instant::ZERO,
            stalled_since: None,
            unanswered_since: None,
        }
    }

    /// Starts sending, with what the handshake and earlier connections found out.
    pub(super) fn establish(
        &mut self,
        cx: &mut Context,
        framing: Framing,
        sack: bool,
        syn_lost: bool,
        known: Option<PathMetrics>,
    ) {
        (self.framing, self.sack) = (framing, sack);
        self.resize_segments();
        self.recovery.set_mode(cx.config, sack);
        if let Some(known) = known.filter(|_| self.rtt.smoothed().is_none()) {
            self.rtt.rough_sample(known.srtt);
        }

        // A lost SYN leaves a window of one segment (RFC 5681 §3.1).
        let initial = cx.config.initial_window;
        let mut window = Window::new(if syn_lost { 1 } else { initial }, self.mss() as u32);
        if let Some(threshold) = known.and_then(|known| known.ssthresh) {
            window.set_threshold(window.segments_in(threshold).max(initial.into()));
        }
        self.start_controller(cx, window);
        self.copier.start(cx, known.map(|known| known.loss));
    }

    fn start_controller(&mut self, cx: &mut Context, window: Window) {
        let start = Start {
            now: cx.now,
            rtt: self.rtt.smoothed().map(Into::into),
            random: cx.shared.random.fraction(),
        };
        self.governor.start(window, &start);
        self.trace_window(cx);
    }

    /// Adopts `cx.config` in place of `old`. A new controller inherits the window.
    pub(super) fn reconfigure(&mut self, cx: &mut Context, old: &Config) {
        self.recovery.set_mode(cx.config, self.sack);
        if cx.config.congestion != old.congestion {
            let window = *self.governor.window();
            self.governor = Governor::new(&cx.config.congestion, window);
            self.start_controller(cx, window);
        }
    }

    pub(super) fn mss(&self) -> u64 {
        self.governor.window().mss().into()
    }

    fn resize_segments(&mut self) {
        let mss = self
            .framing
            .peer_limit
            .min(self.mtu.get() - self.framing.headers);
        self.governor.set_mss(mss.into());
    }

    pub(super) fn capacity(&self, config: &Config, memory: &Memory) -> usize {
        self.queue.capacity(
            self.flight.sent(),
            self.governor.window().bytes(),
            config.send_buffer,
            memory,
        )
    }

    /// Appends as much of `data` as fits, and returns how much that was.
    pub(super) fn write(&mut self, cx: &mut Context, data: &[u8]) -> usize {
        let len = data.len().min(self.capacity(cx.config, &cx.shared.memory));
        let (end, mss) = (self.queue.written(), self.mss());
        self.queue
            .ring_mut()
            .write(end, &data[..len], &mut cx.shared.memory);
        self.copier.on_write(cx.now, len, mss);
        len
    }

    /// Whether everything written, and the FIN if there is one, is acknowledged.
    pub(super) fn is_drained(&self) -> bool {
        self.flight.acked() == self.queue.end()
    }

    pub(super) fn error_rate(&self, config: &Config) -> Option<f64> {
        config.error_rate.or(self
            .echoed_error_rate
            .map(|rate| f64::from(rate).min(config.max_error_rate)))
    }

    pub(super) fn pacing_rate(&self, config: &Config) -> Option<f64> {
        self.governor
            .pacing_rate(config.pacing, self.rtt.smoothed())
    }

    fn least_variant(&self) -> LeastVariant {
        match (self.sack, self.peer_sends_dsack) {
            (false, _) => LeastVariant::Reno,
            (true, false) => LeastVariant::Sack,
            (true, true) => LeastVariant::Dsack,
        }
    }

    pub(super) fn loss(&self, counters: &Counters) -> LossEstimate {
        self.least.estimate(self.least_variant(), counters)
    }

    /// What later connections to the same host may assume.
    pub(super) fn metrics(&self, counters: &Counters) -> Option<PathMetrics> {
        let window = self.governor.window();
        let threshold = window
            .threshold_bytes()
            .filter(|_| self.governor.was_in_use(0));
        Some(PathMetrics {
            srtt: self.rtt.smoothed()?,
            ssthresh: threshold.map(|threshold| threshold.max(window.bytes() / 2)),
            loss: self.loss(counters).recent,
        })
    }

    /// Carries out what recovery concluded.
    fn apply(&mut self, cx: &mut Context, outcome: Outcome) {
        if outcome.undo {
            cx.counters.undos += 1;
            self.governor.undo();
        }
        if outcome.recovered {
            self.governor.on_recovered(outcome.ceiling);
        }
        if let Some(cause) = outcome.reduce {
            self.reduce(cx, cause);
        }
        if outcome.began {
            cx.counters.recoveries += u64::from(self.recovery.in_fast_recovery());
            self.suspect_black_hole(cx);
        }
    }

    fn reduce(&mut self, cx: &mut Context, cause: Cause) {
        let first_lost = self
            .flight
            .lost()
            .first()
            .map_or(0, |lost| self.flight.index_of(lost.start));
        let event = Congestion {
            now: cx.now,
            cause,
            sent_at: self
                .flight
                .records()
                .get(first_lost)
                .map_or(cx.now, |record| record.first_sent),
            flight: self.flight.size().min(self.governor.window().bytes()),
            loss_rate: self.loss(cx.counters).total,
            error_rate: self.error_rate(cx.config),
            random: cx.shared.random.fraction(),
        };
        self.governor.on_congestion(&event);
        self.announce_reduction = true;
    }

    /// Counts the loss of the oldest record against the size of the packets that carried it.
    fn suspect_black_hole(&mut self, cx: &Context) {
        let size = self.flight.head().map_or(0, |head| {
            head.smallest_packet.saturating_add(self.framing.headers)
        });
        if self.mtu.on_loss(cx.now, size) {
            self.resize_segments();
            self.timer.on_progress(true);
        }
    }

    /// Whether a packet that starts at `position` may still be on its way. A bundle's first
    /// bytes may have been acknowledged meanwhile.
    pub(super) fn is_outstanding(&self, position: u64) -> bool {
        let copied = if self.flight.head().is_some_and(|head| head.thin) {
            self.mss()
        } else {
            0
        };
        (self.flight.acked().saturating_sub(copied)..self.flight.sent()).contains(&position)
    }

    /// Takes an ICMP report that the packet at `position` was too big.
    pub(super) fn on_too_big(&mut self, cx: &mut Context, position: u64, mtu: u32) {
        if self.mtu.on_too_big(cx.now, mtu) {
            self.resize_segments();
            self.recovery.resend_from(cx, board!(self), position);
        }
    }

    fn trace_window(&self, cx: &mut Context) {
        let window = self.governor.window();
        cx.trace(|| Trace::Window {
            cwnd: window.bytes(),
            ssthresh: window.threshold_bytes(),
        });
    }

    /// Starts to load what the next ACK or write would touch.
    pub(super) fn prefetch(&self) {
        if self.queue.written() == 0 {
            return;
        }
        self.flight.prefetch();
        self.recovery.prefetch();
        self.governor.prefetch();
        // An ACK usually makes room for two segments.
        self.queue.prefetch(self.flight.sent(), 2 * self.mss());
        self.log.prefetch();
    }

    /// Gives back memory that has not been needed lately.
    pub(super) fn trim(&mut self, memory: &mut Memory) {
        self.queue.ring_mut().trim(memory);
        self.flight.trim();
        self.log.trim();
        self.copier.trim();
        if self.flight.is_empty() {
            self.recovery.trim();
        }
    }
}
