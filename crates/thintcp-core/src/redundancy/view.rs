//! What the sender shows the copier of a connection.

use crate::estimate::Rtt;
use crate::send::Flight;
use crate::time::Span;
use crate::{Config, Instant};

/// A stream that has been stuck for this long has lost its peer, and says nothing of others.
const GIVEN_UP: Span = Span::from_secs(6);

/// What the choice of copies depends on, lent for one call.
pub(crate) struct View<'a> {
    pub(crate) flight: &'a Flight,
    pub(crate) rtt: &'a Rtt,
    pub(crate) mss: u64,
    /// The most payload in a repeat. It is less where the segment size is only a guess.
    pub(crate) largest_repeat: u64,
    /// The bytes of IP and TCP header on each packet.
    pub(crate) headers: u64,
    /// Copies stay below this position, which the peer's window sets.
    pub(crate) limit: u64,
    /// The bytes that wait for their first packet.
    pub(crate) unsent: u64,
    pub(crate) peer_sends_dsack: bool,
    /// The peer has not been heard since this, although data awaits its ACK.
    pub(crate) unanswered_since: Option<Instant>,
    /// It has acknowledged nothing new since this.
    pub(crate) stalled_since: Option<Instant>,
}

impl View<'_> {
    /// Copies sent into a silence are lost with their originals, or queue up behind them.
    pub(super) fn is_silent(&self, now: Instant, config: &Config) -> bool {
        (self.unanswered_since).is_some_and(|since| now.since(since) > self.patience(config))
    }

    /// How much longer than the least RTT the oldest record has waited, with no sign of its loss.
    pub(super) fn overdue(&self, now: Instant) -> Span {
        let head = self.flight.unovertaken_head();
        (head.zip(self.rtt.min())).map_or(Span::ZERO, |(head, least)| {
            now.since(head.first_sent).saturating_sub(least)
        })
    }

    /// Whether even retransmission has failed to keep the stream up with its writes. So many
    /// bytes of the earlier ones are still `waiting` for their first packet.
    pub(super) fn is_stuck(&self, now: Instant, config: &Config, waiting: u64) -> bool {
        self.stalled_since.is_some_and(|since| {
            let patience = self.patience(config) * 2;
            let oldest = (self.flight.head()).map_or(since, |head| head.first_sent.min(since));
            let is_backed_up = waiting > self.mss && self.flight.sent() + self.mss <= self.limit;
            (now.since(oldest) > patience || is_backed_up) && now.since(since) < patience + GIVEN_UP
        })
    }

    fn patience(&self, config: &Config) -> Span {
        self.rtt.rto(config).max(self.rtt.smoothed_or_default() * 4)
    }
}
