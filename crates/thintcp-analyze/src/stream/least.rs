//! LEAST (Eddy 2004): the packets lost are the retransmissions less the needless ones.
//!
//! All three variants count along, as only the end shows which one the receiver allows.

use crate::report::percent;
use crate::{LeastVariant, Loss};

#[derive(Default)]
pub(super) struct Least {
    pub(super) sacks: bool,
    pub(super) dsacks: bool,
    pub(super) repaired: u64,
    needless_by_dsack: u64,
    needless_by_sack: u64,
    needless_by_reno: u64,
    episode: Option<Episode>,
}

/// Without SACK, only the recovery after a timeout resends data that had arrived.
#[derive(Default)]
struct Episode {
    timed_out: i64,
    end: i64,
    retransmissions: u64,
    duplicate_acks: u64,
}

impl Least {
    pub(super) fn on_dsack(&mut self, retransmitted_segments: u64) {
        self.dsacks = true;
        self.needless_by_dsack = self
            .needless_by_dsack
            .saturating_add(retransmitted_segments);
    }

    /// An ACK that says nothing new.
    pub(super) fn on_empty_ack(&mut self, ack: i64, follows_retransmission: bool) {
        self.needless_by_sack += u64::from(follows_retransmission);
        if let Some(episode) = &mut self.episode {
            episode.duplicate_acks += u64::from(ack > episode.timed_out);
        }
    }

    pub(super) fn on_timeout(&mut self, acked: i64, sent: i64) {
        let episode = self.episode.get_or_insert_default();
        (episode.timed_out, episode.end) = (acked, sent);
    }

    pub(super) fn on_retransmission(&mut self, start: i64, segments: u64) {
        if let Some(episode) = self.episode.as_mut().filter(|episode| start < episode.end) {
            episode.retransmissions += segments;
        }
    }

    pub(super) fn on_advance(&mut self, ack: i64) {
        if let Some(episode) = self.episode.take_if(|episode| ack > episode.end) {
            self.needless_by_reno += episode.retransmissions.min(episode.duplicate_acks);
        }
    }

    pub(super) fn estimate(&self, retransmissions: u64, segments_sent: u64) -> Loss {
        let (variant, needless) = match (self.dsacks, self.sacks) {
            (true, _) => (LeastVariant::Dsack, self.needless_by_dsack),
            (_, true) => (LeastVariant::Sack, self.needless_by_sack),
            _ => (LeastVariant::Reno, self.needless_by_reno),
        };
        let needless = needless.min(retransmissions);
        let lost = retransmissions - needless + self.repaired;
        Loss {
            variant,
            needless,
            repaired: self.repaired,
            lost,
            percent: percent(lost, segments_sent),
        }
    }
}
