//! What a host sends on one connection. `sent` takes in its segments, `acks` the peer's
//! answers, and `copies` adds to them.

use alloc::boxed::Box;

use super::Route;
use super::acks::Marks;
use super::dropped::DroppedTrailers;
use super::handshakes::Handshake;
use super::lateness::Meter;
use super::rival::Rival;
use super::sizes::Sizes;
use crate::conn::Flow;
use crate::context::{Context, Shared};
use crate::estimate::{LossWindow, Rtt};
use crate::redundancy::{Budget, Copier, View};
use crate::send::{Flight, Peer, ResendLog};
use crate::support::Ring;
use crate::time::Span;
use crate::wire::captured::{Captured, Template};
use crate::wire::{SeqNum, Timestamp};
use crate::{Instant, Redundancy};

/// How often a stream gives back memory, for as long as it may have some to give.
const UPKEEP: Span = Span::from_secs(2);
/// A connection that has sent nothing for this long is let go, since its end may have been
/// missed. Its next segment brings it back.
const IDLE: Span = Span::from_secs(120);
/// Upkeep falls on multiples of so many milliseconds, so that it seldom wakes the driver.
const UPKEEP_GRID: u64 = 64;
/// Few ACKs show that a fast download goes on, so that another look at it is brief.
const ACKS_TO_PROVE_AGAIN: u8 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    GoesOn,
    /// The connection has ended, or another has taken its addresses.
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Protected,
    /// Its watch leaves it without copies.
    Unprotected,
    /// Its headers have shown something that a copy could get wrong.
    Foreign,
}

/// Why bytes leave again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Resend {
    /// In case they are lost.
    Copy,
    /// They are taken for lost, so their ACK no longer times the path.
    Retransmission,
}

/// The host's retransmissions since it last had none outstanding.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recovery {
    pub(super) began: Instant,
    /// The latest one's. In a long stall, originals that left after the first arrive too.
    pub(super) timestamp: Option<Timestamp>,
    /// The end of the highest bytes retransmitted.
    pub(super) until: u64,
}

/// The bytes that may still need a copy. Those of a download are never among them.
#[derive(Debug, Default)]
pub(super) struct Held {
    pub(super) bytes: Ring,
    pub(super) flight: Flight,
    pub(super) log: ResendLog,
}

#[derive(Debug)]
pub(super) struct Stream {
    pub(super) flow: Flow,
    pub(super) began: Instant,
    pub(super) role: Role,
    /// The sequence number of position 0, which is the first byte that was seen.
    pub(super) origin: SeqNum,
    pub(super) template: Template,
    pub(super) route: Route,
    pub(super) sizes: Sizes,
    pub(super) held: Held,
    /// The peer's highest ACK. The flight runs ahead of it when it skips bytes.
    pub(super) acked: u64,
    pub(super) sent_fin: bool,
    /// Counts the ACKs, since the last small write, of a download's bytes that the capture left out.
    pub(super) acks_of_unseen: u8,
    /// When the host last sent a segment that fitted in.
    pub(super) last_sent: Instant,
    /// Boxed, since copies spare the host nearly all retransmissions.
    pub(super) recovery: Option<Box<Recovery>>,
    pub(super) peer: Peer,
    pub(super) marks: Marks,
    pub(super) rtt: Rtt,
    pub(super) loss: LossWindow,
    pub(super) copier: Copier,
    /// The adaptive policy keeps to the fair rate by itself. The other modes leave that to a
    /// congestion window, and the host's never learns of a loss that a copy repaired.
    pub(super) fair_rate: Option<Box<Budget>>,
    /// A write has left, and older records may be owed a ride behind it.
    pub(super) has_written: bool,
    /// A copy has left since the last write.
    pub(super) has_copied: bool,
    /// When the next repeat is due, if the stream may send one.
    pub(super) repeat_at: Option<Instant>,
    pub(super) dropped_trailers: DroppedTrailers,
    pub(super) rival: Rival,
    pub(super) meter: Meter,
    upkeep_at: Instant,
}

impl Held {
    /// What the copier may read.
    pub(super) fn view<'a>(&'a self, rtt: &'a Rtt, peer: &Peer, sizes: &Sizes) -> View<'a> {
        View {
            flight: &self.flight,
            rtt,
            mss: sizes.likely_mss(),
            largest_repeat: sizes.safe_mss(),
            headers: sizes.headers(),
            limit: self.flight.sent(),
            unsent: 0,
            peer_sends_dsack: peer.sends_dsack,
            unanswered_since: peer.unanswered_since(),
            stalled_since: peer.stalled_since(),
        }
    }
}

impl Stream {
    /// Begins at `first`, after its `handshake`, if that was seen.
    pub(super) fn new(now: Instant, first: &Captured, handshake: Option<Handshake>) -> Self {
        let mut rtt = Rtt::default();
        if let Some(sample) = handshake.and_then(|handshake| handshake.rtt()) {
            rtt.sample(now, sample);
        }
        let flow = first.outgoing_flow();
        Self {
            flow,
            began: now,
            role: Role::Unprotected,
            origin: first.segment.tcp.seq,
            template: first.template,
            route: Route::default(),
            sizes: Sizes::new(&flow, &first.template, handshake.map(|it| it.mss)),
            held: Held::default(),
            acked: 0,
            sent_fin: false,
            acks_of_unseen: 0,
            last_sent: now,
            recovery: None,
            peer: Peer::default(),
            marks: Marks::default(),
            rtt,
            loss: LossWindow::default(),
            copier: Copier::default(),
            fair_rate: None,
            has_written: false,
            has_copied: false,
            repeat_at: None,
            dropped_trailers: DroppedTrailers::default(),
            rival: Rival::default(),
            meter: Meter::default(),
            upkeep_at: upkeep_after(now, UPKEEP),
        }
    }

    pub(super) fn start(&mut self, cx: &mut Context, protects: bool) {
        // No packet of the host's is at stake in a copy, so bundles need no probe first.
        self.copier.on_bundle_arrived();
        self.reconfigure(cx, protects);
    }

    pub(super) fn reconfigure(&mut self, cx: &mut Context, protects: bool) {
        self.role = match (self.role, protects) {
            (Role::Foreign, _) => Role::Foreign,
            (_, true) => Role::Protected,
            (_, false) => Role::Unprotected,
        };
        let is_fixed = cx.config.redundancy != Redundancy::Adaptive;
        let fair_rate = self.fair_rate.take();
        self.fair_rate = is_fixed.then(|| fair_rate.unwrap_or_else(|| Box::new(Budget::new())));
        let view = self.held.view(&self.rtt, &self.peer, &self.sizes);
        self.copier.on_reconfigured(cx, &view);
    }

    pub(super) fn is_protected(&self) -> bool {
        self.role == Role::Protected
    }

    /// Whether it has shown, since this last held, that it sends packets too large to be captured.
    pub(super) fn take_proof_of_fast_download(&mut self) -> bool {
        let is_proven = self.acks_of_unseen == u8::MAX;
        if is_proven {
            self.acks_of_unseen -= ACKS_TO_PROVE_AGAIN;
        }
        is_proven
    }

    /// The position that `seq` names. It is negative for bytes from before the stream was seen.
    pub(super) fn position(&self, seq: SeqNum) -> i64 {
        seq.position(self.origin, self.held.flight.sent())
    }

    /// Lets go of the bytes that it holds.
    pub(super) fn forget(&mut self) {
        self.skip_to(self.held.flight.sent());
    }

    /// Lets go of the bytes that it holds, and goes on from `position`.
    pub(super) fn skip_to(&mut self, position: u64) {
        self.held.flight.skip_to(position);
        self.held.bytes.skip_to(position);
        self.held.log.release(position);
        self.copier.forget_repeats();
        self.peer.on_nothing_owed();
        self.recovery = None;
    }

    /// Makes sure that memory taken from now on is given back.
    pub(super) fn note_activity(&mut self, now: Instant) {
        self.last_sent = now;
        self.upkeep_at = self.upkeep_at.min(upkeep_after(now, UPKEEP));
    }

    pub(super) fn deadline(&self) -> Instant {
        (self.repeat_at.filter(|_| !self.held.flight.is_empty()))
            .map_or(self.upkeep_at, |at| at.min(self.upkeep_at))
    }

    pub(super) fn on_timeout(&mut self, cx: &mut Context) -> Life {
        if cx.now.since(self.last_sent) >= IDLE {
            return Life::Over;
        }
        if self.upkeep_at <= cx.now {
            self.held.bytes.trim(&mut cx.shared.memory);
            self.held.flight.trim();
            self.held.log.trim();
            self.copier.trim(cx, self.held.flight.is_empty());
            let has_more = self.copier.needs_trim() || self.held.bytes.is_oversized();
            self.upkeep_at = match has_more || !self.held.flight.is_empty() {
                true => upkeep_after(cx.now, UPKEEP),
                false => upkeep_after(self.last_sent, IDLE),
            };
        }
        Life::GoesOn
    }

    pub(super) fn close(&mut self, shared: &mut Shared) {
        self.held.bytes.discard(&mut shared.memory);
        self.copier.retire(&mut shared.crowd);
    }
}

fn upkeep_after(start: Instant, wait: Span) -> Instant {
    Instant::from_tick(((start + wait).tick() + 1).next_multiple_of(UPKEEP_GRID))
}
