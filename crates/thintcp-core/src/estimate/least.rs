//! LEAST: loss estimation from retransmissions (Eddy 2004).
//!
//! Packets lost are retransmissions less the needless ones. The three variants differ
//! in how a needless one shows. Losses that a copy repaired are added on top.

use alloc::boxed::Box;

use crate::{Counters, LeastVariant, LossEstimate};

/// The share of packets lost lately. Both counts are halved whenever enough has been sent.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct LossWindow {
    sent: f32,
    lost: f32,
}

impl LossWindow {
    const SPAN: f32 = 1024.0;

    pub(crate) fn on_sent(&mut self, packets: u32) {
        self.sent += packets as f32;
        if self.sent > Self::SPAN {
            self.sent /= 2.0;
            self.lost /= 2.0;
        }
    }

    /// Counts losses; a negative number takes them back.
    pub(crate) fn on_lost(&mut self, packets: f32) {
        self.lost = (self.lost + packets).max(0.0);
    }

    pub(crate) fn share(&self) -> f64 {
        f64::from((self.lost / self.sent.max(1.0)).min(1.0))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Least {
    recent: LossWindow,
    episode: Option<Box<TimeoutEpisode>>,
}

/// Without SACK, only the go-back-N after a timeout resends data that had arrived.
/// Each such segment draws a duplicate ACK.
#[derive(Debug)]
struct TimeoutEpisode {
    /// The highest position sent at the timeout.
    sent_then: u64,
    /// The episode lasts until an ACK passes this.
    end: u64,
    /// The start of the segment that timed out.
    timed_out: u64,
    retransmissions: u32,
    duplicates: u32,
}

impl Least {
    pub(crate) fn on_new_data(&mut self, packets: u32, acked: u64, sent: u64) {
        self.recent.on_sent(packets);
        if let Some(episode) = self
            .episode
            .as_mut()
            .filter(|episode| acked <= episode.sent_then)
        {
            episode.end = sent;
        }
    }

    pub(crate) fn on_retransmission(&mut self, start: u64) {
        self.recent.on_sent(1);
        self.recent.on_lost(1.0);
        if let Some(episode) = self.episode.as_mut().filter(|episode| start < episode.end) {
            episode.retransmissions += 1;
        }
    }

    pub(crate) fn on_repair(&mut self) {
        self.recent.on_lost(1.0);
    }

    /// Takes retransmissions as needless, but never more than were sent. Returns how many.
    pub(crate) fn on_needless(&mut self, packets: u32, counters: &Counters) -> u64 {
        let packets =
            (counters.retransmissions - counters.needless_retransmissions).min(packets.into());
        self.recent.on_lost(-(packets as f32));
        packets
    }

    /// Opens or renews an episode of the Reno variant.
    pub(crate) fn on_timeout_without_sack(&mut self, acked: u64, sent: u64) {
        let (retransmissions, duplicates) = self
            .episode
            .take()
            .map_or((0, 0), |old| (old.retransmissions, old.duplicates));
        self.episode = Some(Box::new(TimeoutEpisode {
            sent_then: sent,
            end: sent,
            timed_out: acked,
            retransmissions,
            duplicates,
        }));
    }

    /// Runs the Reno variant. Returns the needless retransmissions of an episode that ends.
    pub(crate) fn on_ack_without_sack(&mut self, ack: u64, repeats_previous: bool) -> u32 {
        if let Some(episode) = &mut self.episode {
            episode.duplicates += u32::from(repeats_previous && ack > episode.timed_out);
        }
        let ended = self.episode.take_if(|episode| ack > episode.end);
        ended.map_or(0, |episode| episode.retransmissions.min(episode.duplicates))
    }

    pub(crate) fn estimate(&self, variant: LeastVariant, counters: &Counters) -> LossEstimate {
        let lost =
            counters.retransmissions - counters.needless_retransmissions + counters.losses_repaired;
        let sent = counters.data_packets_sent.saturating_sub(counters.repeats);
        LossEstimate {
            variant,
            lost,
            total: (lost as f64 / sent.max(1) as f64).min(1.0),
            recent: self.recent.share(),
        }
    }
}
