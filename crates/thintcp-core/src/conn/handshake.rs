//! Opening a connection: actively, passively or both at once ([RFC 9293 §3.5]).
//!
//! [RFC 9293 §3.5]: https://www.rfc-editor.org/rfc/rfc9293#section-3.5

use alloc::boxed::Box;

use super::sender::Sender;
use super::timers::{Keepalives, Timers};
use super::{Connection, Failure, Flow, News, Session};
use crate::context::Context;
use crate::estimate::{MAX_RTO, PathMetrics, Rtt};
use crate::recv::{AckTimer, Reassembly, ReceiveWindow};
use crate::send::PathMtu;
use crate::time::{Span, earliest, expire};
use crate::wire::ip;
use crate::wire::tcp::{self, Flags, Segment};
use crate::{Config, DropReason, Instant, Redundancy, State};

/// With adaptive redundancy, the first retry leaves after this. Most round trips are over
/// by then, and so are most outages.
const EARLY_RETRY: Span = Span::from_millis(200);

/// How a connection begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opening {
    Active,
    /// A listener received a SYN, which the session has accepted.
    Passive,
    /// The SYN-ACK went out as a cookie, and its ACK has arrived.
    Cookie,
}

#[derive(Debug)]
pub(super) struct Handshake {
    syn_due: bool,
    sends: u8,
    timeouts: u8,
    began: Instant,
    retry_at: Option<Instant>,
    early_retry: EarlyRetry,
    known: Option<PathMetrics>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum EarlyRetry {
    None,
    At(Instant),
    /// It was sent in place of the first timeout's.
    Sent,
}

impl Handshake {
    /// Sets the timer for the next retry, unless it is running.
    fn arm(&mut self, cx: &Context, rtt: &Rtt) -> Instant {
        // A known path need not wait a whole second (RFC 9040).
        let default = rtt.rto(cx.config);
        let first = self.known.map_or(default, |known| {
            default.min(known.srtt * 3 + cx.config.min_rto.into())
        });
        let wait = (first * (1 << self.timeouts)).min(MAX_RTO);
        *self.retry_at.get_or_insert(cx.now + wait)
    }

    fn early_retry_at(&self) -> Option<Instant> {
        match self.early_retry {
            EarlyRetry::At(at) => Some(at),
            _ => None,
        }
    }
}

impl Connection {
    pub(crate) fn new(
        now: Instant,
        config: &Config,
        flow: Flow,
        mtu: u16,
        session: Session,
        opening: Opening,
        known: Option<PathMetrics>,
    ) -> Self {
        let address = flow.local_ip;
        Self {
            flow,
            state: if opening == Opening::Active {
                State::SynSent
            } else {
                State::SynReceived
            },
            handshake: Some(Box::new(Handshake {
                syn_due: opening != Opening::Cookie,
                sends: 0,
                timeouts: 0,
                began: now,
                retry_at: None,
                early_retry: EarlyRetry::None,
                known,
            })),
            sender: Sender::new(
                config,
                PathMtu::new(mtu, ip::min_mtu(address).min(mtu)),
                session.framing(address),
            ),
            session,
            stream: Reassembly::default(),
            window: ReceiveWindow::new(config.recv_buffer, config.recv_autotune),
            acks: AckTimer::new(),
            timers: Timers::new(now),
            keepalives: Keepalives::default(),
            news: News::default(),
            release: None,
            failure: None,
            soft_failure: None,
            reset_due: false,
            wants_room: false,
            echo_congestion: false,
        }
    }

    /// Our SYN or SYN-ACK, if one is due.
    pub(super) fn next_syn(&mut self, cx: &Context) -> Option<tcp::Header> {
        let handshake = self.handshake.as_mut()?;
        core::mem::take(&mut handshake.syn_due).then_some(())?;
        let retry_at = handshake.arm(cx, &self.sender.path.rtt);
        if handshake.sends == 0 {
            handshake.began = cx.now;
            let early = cx.now + EARLY_RETRY;
            let replaces_one = early < retry_at && retry_at < cx.now + cx.config.handshake_timeout;
            if replaces_one && cx.config.redundancy == Redundancy::Adaptive {
                handshake.early_retry = EarlyRetry::At(early);
            }
        }
        handshake.sends = handshake.sends.saturating_add(1);
        Some(
            self.session
                .syn(cx.now, self.state == State::SynReceived, self.window.edge()),
        )
    }

    pub(super) fn resend_syn(&mut self) {
        if let Some(handshake) = &mut self.handshake {
            handshake.syn_due = true;
        }
    }

    pub(super) fn handshake_deadline(&self, config: &Config) -> Option<Instant> {
        let handshake = self.handshake.as_ref()?;
        earliest([
            handshake.early_retry_at(),
            handshake.retry_at,
            Some(handshake.began + config.handshake_timeout),
        ])
    }

    pub(super) fn on_handshake_timeout(&mut self, cx: &Context) {
        let Some(handshake) = &mut self.handshake else {
            return;
        };
        if cx.now >= handshake.began + cx.config.handshake_timeout {
            self.fail(self.soft_failure.unwrap_or(Failure::TimedOut), false);
        } else if expire(&mut handshake.retry_at, cx.now) {
            handshake.timeouts = (handshake.timeouts + 1).min(16);
            handshake.arm(cx, &self.sender.path.rtt);
            // The SYN may be forged, so it must draw no more SYN-ACKs than without the early one.
            let early = core::mem::replace(&mut handshake.early_retry, EarlyRetry::None);
            handshake.syn_due |= early != EarlyRetry::Sent || self.state == State::SynSent;
            // Some firewalls drop a SYN that asks for ECN (RFC 3168 §6.1.1.1).
            self.session.ecn &= self.state != State::SynSent;
        } else if handshake.early_retry_at().is_some_and(|at| at <= cx.now) {
            (handshake.syn_due, handshake.early_retry) = (true, EarlyRetry::Sent);
        }
    }

    /// [RFC 9293 §3.10.7.3].
    ///
    /// [RFC 9293 §3.10.7.3]: https://www.rfc-editor.org/rfc/rfc9293#section-3.10.7.3
    pub(super) fn handle_in_syn_sent(
        &mut self,
        cx: &mut Context,
        segment: &Segment,
    ) -> Result<(), DropReason> {
        let acked = segment.has(Flags::ACK);
        if acked && segment.tcp.ack != self.session.send_origin {
            return Err(DropReason::NoConnection);
        }
        if segment.has(Flags::RST) {
            return acked
                .then(|| self.fail(Failure::Refused, false))
                .ok_or(DropReason::Challenged);
        }
        if !segment.has(Flags::SYN) {
            return Err(DropReason::OutOfWindow);
        }
        self.session
            .accept(cx.now, self.flow.local_ip, &segment.tcp);
        if acked {
            self.establish(cx, segment, segment.tcp.window.0.into());
            self.acks.send_now();
        } else {
            self.state = State::SynReceived;
            self.resend_syn();
        }
        Ok(())
    }

    /// Handles a SYN in SYN-RECEIVED. Returns whether it was the peer's own again.
    pub(super) fn handle_repeated_syn(&mut self, cx: &mut Context, segment: &Segment) -> bool {
        if segment.tcp.seq + 1 != self.session.recv_origin {
            return false;
        }
        self.session.remember_timestamp(cx.now, &segment.tcp);
        if !segment.has(Flags::ACK) {
            self.resend_syn();
        } else if segment.tcp.ack == self.session.send_origin {
            // The SYN-ACK of a simultaneous open.
            self.establish(cx, segment, segment.tcp.window.0.into());
            self.acks.send_now();
        }
        true
    }

    /// Completes the handshake with the segment that acknowledges our SYN.
    pub(super) fn establish(&mut self, cx: &mut Context, segment: &Segment, peer_window: u64) {
        let Some(handshake) = self.handshake.take() else {
            return;
        };
        let Handshake {
            sends,
            timeouts,
            began,
            known,
            ..
        } = *handshake;
        let echoed = self
            .session
            .echoed_tick(cx.now, &segment.tcp)
            .filter(|&tick| tick >= began.tick() || sends == 0);
        // Data or a FIN stands in for a lost ACK, and may have left long after it.
        let prompt = segment.payload.is_empty() && !segment.has(Flags::FIN);
        let rtt = &mut self.sender.path.rtt;
        match echoed.map(|tick| Span::from_millis(cx.now.tick() - tick + 1)) {
            _ if sends == 1 && prompt => rtt.sample(cx.now, cx.now.since(began)),
            Some(echo_age) if prompt => rtt.sample(cx.now, echo_age),
            Some(echo_age) if echo_age < rtt.smoothed_or_default() => rtt.rough_sample(echo_age),
            _ if timeouts > 0 => rtt.on_handshake_timeout(),
            _ => {}
        }
        // One timeout may only mean a long path, as the ACK of the first SYN shows.
        let syn_lost = timeouts > 0 && echoed != Some(began.tick());
        self.sender.establish(
            cx,
            self.session.framing(self.flow.local_ip),
            self.session.sack,
            syn_lost,
            known,
        );
        self.sender
            .outbox
            .queue
            .update_window(0, 0, true, peer_window);
        self.state = if self.sender.outbox.queue.is_finished() {
            State::FinWait1
        } else {
            State::Established
        };
        self.on_received(cx.now);
        self.news.connected = true;
        cx.shared.stats.tiny_mss_offers += u64::from(self.session.has_tiny_mss());
    }
}
