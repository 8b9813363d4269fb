//! The sending half of a connection. Each part keeps its own state, and the sender passes
//! values between them: `ack` on each ACK, `transmit` for each packet, and `timeout`.

mod ack;
mod control;
mod outbox;
mod outcomes;
mod packets;
mod path;
mod timeout;
mod transmit;

use core::net::IpAddr;

pub(super) use ack::Feedback;
pub(super) use path::Framing;
pub(super) use transmit::Packet;

use self::control::Control;
use self::outbox::Outbox;
use self::path::Path;
use crate::cc::{Cause, Congestion, Window};
use crate::context::Context;
use crate::estimate::PathMetrics;
use crate::recovery::{LossRecovery, Outcome, RetransmitTimer};
use crate::redundancy::{Copier, Write};
use crate::send::{PathMtu, Peer};
use crate::support::Memory;
use crate::{Config, Counters, LossEstimate};

#[derive(Debug)]
pub(super) struct Sender {
    pub(super) outbox: Outbox,
    pub(super) path: Path,
    pub(super) peer: Peer,
    pub(super) control: Control,
    pub(super) recovery: LossRecovery,
    pub(super) timer: RetransmitTimer,
    pub(super) copier: Copier,
}

impl Sender {
    pub(super) fn new(config: &Config, mtu: PathMtu, framing: Framing) -> Self {
        let path = Path::new(mtu, framing);
        Self {
            outbox: Outbox::default(),
            peer: Peer::default(),
            control: Control::new(config, &path),
            path,
            recovery: LossRecovery::new(),
            timer: RetransmitTimer::default(),
            copier: Copier::default(),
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
        (self.path.framing, self.peer.sack) = (framing, sack);
        self.recovery.set_mode(cx.config, sack);
        if let Some(known) = known.filter(|_| self.path.rtt.smoothed().is_none()) {
            self.path.rtt.rough_sample(known.srtt);
        }

        // A lost SYN leaves a window of one segment (RFC 5681 §3.1).
        let initial = cx.config.initial_window;
        let window = Window::new(if syn_lost { 1 } else { initial }, self.path.mss() as u32);
        self.control.start(cx, &self.path, window);
        let view = self.outbox.view(&self.path, &self.peer);
        self.copier
            .start(cx, &view, known.map(|known| known.losses));
    }

    /// Adopts `cx.config` in place of `old`. A new controller inherits the window.
    pub(super) fn reconfigure(&mut self, cx: &mut Context, old: &Config) {
        self.recovery.set_mode(cx.config, self.peer.sack);
        if cx.config.congestion != old.congestion {
            self.control.replace_controller(cx, &self.path);
        }
        let view = self.outbox.view(&self.path, &self.peer);
        self.copier.on_reconfigured(cx, &view);
    }

    pub(super) fn capacity(&self, config: &Config, memory: &Memory) -> usize {
        self.outbox.queue.capacity(
            self.outbox.flight.sent(),
            self.control.window().bytes(),
            config.send_buffer,
            memory,
        )
    }

    /// Appends as much of `data` as fits, and returns how much that was.
    pub(super) fn write(&mut self, cx: &mut Context, to: IpAddr, data: &[u8]) -> usize {
        let capacity = self.capacity(cx.config, &cx.shared.memory);
        let len = data.len().min(capacity);
        let end = self.outbox.queue.written();
        self.outbox
            .queue
            .ring_mut()
            .write(end, &data[..len], &mut cx.shared.memory);
        let write = Write {
            bytes: len as u64,
            mss: self.path.mss(),
            unsent: self.outbox.flight.sent()..self.outbox.queue.written(),
            fills_buffer: len == capacity,
        };
        let view = || self.outbox.view(&self.path, &self.peer);
        self.copier.on_write(cx, to, &write, view);
        len
    }

    pub(super) fn is_link_full(&self) -> bool {
        self.copier.is_link_full()
    }

    pub(super) fn loss(&self, counters: &Counters) -> LossEstimate {
        self.path
            .least
            .estimate(self.peer.least_variant(), counters)
    }

    /// What later connections to the same host may assume.
    pub(super) fn metrics(&self) -> Option<PathMetrics> {
        Some(PathMetrics {
            srtt: self.path.rtt.smoothed()?,
            losses: self.copier.tally(),
        })
    }

    /// Carries out what recovery concluded.
    #[inline(always)]
    fn apply(&mut self, cx: &mut Context, outcome: Outcome) {
        if outcome.undo {
            cx.count(|c| &mut c.undos, 1);
            self.control.governor.undo();
        }
        if outcome.recovered {
            self.control.governor.on_recovered(outcome.ceiling);
        }
        if let Some(cause) = outcome.reduce {
            self.reduce(cx, cause);
        }
        if outcome.began {
            cx.count(
                |c| &mut c.recoveries,
                u64::from(self.recovery.in_fast_recovery()),
            );
            self.suspect_black_hole(cx);
        }
    }

    #[cold]
    fn reduce(&mut self, cx: &mut Context, cause: Cause) {
        let first_lost = self
            .outbox
            .flight
            .lost()
            .first()
            .map_or(0, |lost| self.outbox.flight.index_of(lost.start));
        let event = Congestion {
            now: cx.now,
            cause,
            sent_at: self
                .outbox
                .flight
                .records()
                .get(first_lost)
                .map_or(cx.now, |record| record.first_sent),
            flight: (self.outbox.flight.size())
                .max(self.window_in_use(cx.config))
                .min(self.control.window().bytes()),
            loss_rate: self.loss(cx.counters()).total,
            error_rate: self.path.error_rate(cx.config),
            random: cx.shared.random.fraction(),
        };
        self.control.governor.on_congestion(&event);
        self.control.announce_reduction = true;
    }

    /// Counts the loss of the oldest record against the size of the packets that carried it.
    fn suspect_black_hole(&mut self, cx: &Context) {
        if let Some(head) = self.outbox.flight.head()
            && !cx.config.imitates_linux
            && self.path.on_loss(cx.now, head)
        {
            self.control.resize_segments(&self.path);
            self.timer.on_progress(true);
        }
    }

    /// Whether a packet that starts at `position` may still be on its way. A bundle's first
    /// bytes may have been acknowledged meanwhile.
    pub(super) fn is_outstanding(&self, position: u64) -> bool {
        let copied = if self.outbox.flight.head().is_some_and(|head| head.is_thin()) {
            self.path.mss()
        } else {
            0
        };
        (self.outbox.flight.acked().saturating_sub(copied)..self.outbox.flight.sent())
            .contains(&position)
    }

    /// Takes an ICMP report that the packet at `position` was too big.
    pub(super) fn on_too_big(&mut self, cx: &mut Context, position: u64, mtu: u32) {
        if self.path.mtu.on_too_big(cx.now, mtu) {
            self.control.resize_segments(&self.path);
            self.recovery.resend_from(
                cx,
                &mut self.outbox.board(&self.path, &self.control),
                position,
            );
        }
    }

    /// Gives back memory that has not been needed lately.
    pub(super) fn trim(&mut self, cx: &mut Context) {
        self.outbox.trim(&mut cx.shared.memory);
        self.copier.trim(cx, self.outbox.is_drained());
        if self.outbox.flight.is_empty() {
            self.recovery.trim();
        }
    }
}
