//! What the other end reports in its ACKs, and how long it has kept us waiting.

use crate::{Config, Instant, LeastVariant};

#[derive(Debug, Default)]
pub(crate) struct Peer {
    pub(crate) sack: bool,
    /// It has reported a duplicate at least once, so a missing report means something.
    pub(crate) sends_dsack: bool,
    /// Since when it owes us progress, for the user timeout.
    stalled_since: Option<Instant>,
    /// Since when it owes us an ACK of any kind.
    unanswered_since: Option<Instant>,
}

impl Peer {
    pub(crate) fn least_variant(&self) -> LeastVariant {
        match (self.sack, self.sends_dsack) {
            (false, _) => LeastVariant::Reno,
            (true, false) => LeastVariant::Sack,
            (true, true) => LeastVariant::Dsack,
        }
    }

    pub(crate) fn unanswered_since(&self) -> Option<Instant> {
        self.unanswered_since
    }

    pub(crate) fn stalled_since(&self) -> Option<Instant> {
        self.stalled_since
    }

    pub(crate) fn on_data_sent(&mut self, now: Instant) {
        self.stalled_since.get_or_insert(now);
        self.unanswered_since.get_or_insert(now);
    }

    pub(crate) fn on_window_probe(&mut self, now: Instant) {
        self.stalled_since.get_or_insert(now);
    }

    /// Notes an ACK, after which data is still `in_flight` or not.
    pub(crate) fn on_ack(
        &mut self,
        now: Instant,
        advanced: bool,
        in_flight: bool,
        window_closed: bool,
    ) {
        self.unanswered_since = in_flight.then_some(now);
        if window_closed || !in_flight {
            // A peer that answers probes is alive, however long it keeps its window shut.
            self.stalled_since = None;
        } else if advanced {
            self.stalled_since = Some(now);
        }
    }

    pub(crate) fn on_nothing_owed(&mut self) {
        (self.stalled_since, self.unanswered_since) = (None, None);
    }

    /// When the user timeout runs out.
    pub(crate) fn give_up_at(&self, config: &Config) -> Option<Instant> {
        self.stalled_since.map(|since| since + config.user_timeout)
    }

    /// Stops the user timeout's clock for as long as this host slept through a
    /// retransmission that was `due`: the peer had nothing to answer.
    pub(crate) fn excuse_sleep(&mut self, now: Instant, due: Instant) {
        self.stalled_since = self.stalled_since.map(|since| since + now.since(due));
    }
}
