//! Finds retransmissions that were needless, by DSACK ([RFC 3708]) and by timestamp ([RFC 3522]).
//!
//! A peer answers each bundle with a DSACK too. Those say nothing about
//! retransmissions, and are filtered out here, before anything else sees them.
//!
//! [RFC 3708]: https://www.rfc-editor.org/rfc/rfc3708
//! [RFC 3522]: https://www.rfc-editor.org/rfc/rfc3522

use alloc::boxed::Box;
use core::ops::Range;

use super::Delivery;
use crate::send::{Flight, Record};
use crate::support::LazyDeque;
use crate::{Config, Instant};

/// Retransmissions remembered at most. A forgotten one only forgoes an undo.
const MAX_REMEMBERED: usize = 4096;

/// What a DSACK block was about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dsack {
    /// This many retransmissions of data that had arrived.
    Needless(u32),
    /// A copy, or something too old to tell.
    Copy,
    /// Data that left only once: the network duplicated it.
    Network,
}

#[derive(Debug)]
struct Resent {
    start: u64,
    tick: u64,
    len: u16,
    /// Retransmissions that no DSACK has reported yet.
    unreported: u8,
    /// The episode whose reduction it belongs to.
    episode: Option<u16>,
}

impl Resent {
    fn end(&self) -> u64 {
        self.start + u64::from(self.len)
    }
}

/// A reduction that may yet be taken back.
#[derive(Debug)]
struct Episode {
    /// Its retransmissions that no DSACK has reported; `None` before the first is sent.
    unreported: Option<u32>,
    /// The millisecond of its first retransmission, until an ACK covers that.
    first_tick: Option<u64>,
    began_at: u64,
    highest_resent: u64,
}

#[derive(Debug, Default)]
pub(super) struct Undo {
    /// In sequence order.
    history: LazyDeque<Resent>,
    /// A DSACK below this may concern a copy, or a forgotten retransmission.
    copied_to: u64,
    forgotten_to: u64,
    episode: Option<Box<Episode>>,
    episode_number: u16,
    peer_reports: bool,
    /// DSACKs prove nothing on a path that duplicates packets ([RFC 3708 §3], A.4).
    ///
    /// [RFC 3708 §3]: https://www.rfc-editor.org/rfc/rfc3708#section-3
    network_duplicates: bool,
}

impl Undo {
    pub(super) fn begin(&mut self, acked: u64) {
        self.episode_number = self.episode_number.wrapping_add(1);
        self.episode = Some(Box::new(Episode {
            unreported: None,
            first_tick: None,
            began_at: acked,
            highest_resent: acked,
        }));
    }

    pub(super) fn is_pending(&self) -> bool {
        self.episode.is_some()
    }

    pub(super) fn cancel(&mut self) {
        self.episode = None;
    }

    pub(super) fn on_copy(&mut self, end: u64) {
        self.copied_to = self.copied_to.max(end);
    }

    pub(super) fn on_retransmission(&mut self, now: Instant, record: &Record, in_episode: bool) {
        let mut number = None;
        if let Some(episode) = self.episode.as_mut().filter(|_| in_episode) {
            if episode.unreported.is_none()
                && record.start == episode.began_at
                && record.retransmissions == 0
            {
                episode.first_tick = Some(now.tick());
            }
            *episode.unreported.get_or_insert(0) += 1;
            episode.highest_resent = episode.highest_resent.max(record.end());
            number = Some(self.episode_number);
        }

        let index = self
            .history
            .partition_point(|resent| resent.end() <= record.start);
        if let Some(resent) = self
            .history
            .get_mut(index)
            .filter(|resent| resent.start < record.end())
        {
            // A DSACK cannot say which of two retransmissions it is about (§3, A.3).
            (resent.tick, resent.unreported, resent.episode) =
                (now.tick(), resent.unreported.saturating_add(1), None);
            return;
        }
        let resent = Resent {
            start: record.start,
            tick: now.tick(),
            len: record.len,
            unreported: 1,
            episode: number,
        };
        self.history.insert(index, resent);
        if self.history.len() > MAX_REMEMBERED {
            self.forget(1);
        }
    }

    pub(super) fn classify(&mut self, block: Range<u64>, echoed_tick: Option<u64>) -> Dsack {
        self.peer_reports = true;
        // The search below would agree, but would allocate the history of each bundling stream.
        if self.history.is_empty() && block.start < self.copied_to {
            return Dsack::Copy;
        }
        let first = self
            .history
            .partition_point(|resent| resent.end() <= block.start);
        let (mut known, mut needless) = (false, 0);
        // One block stems from one packet, which bounds the work a forged one can cause.
        for resent in self
            .history
            .range_mut(first..)
            .take(64)
            .take_while(|resent| resent.start < block.end)
        {
            known = true;
            let may_be_copy = resent.start < self.copied_to && echoed_tick != Some(resent.tick);
            if may_be_copy || resent.unreported == 0 {
                continue;
            }
            resent.unreported -= 1;
            needless += 1;
            if let Some(Episode {
                unreported: Some(count),
                ..
            }) = self.episode.as_deref_mut()
                && resent.episode == Some(self.episode_number)
            {
                *count = count.saturating_sub(1);
            }
        }
        if needless > 0 {
            Dsack::Needless(needless)
        } else if known || block.start < self.copied_to.max(self.forgotten_to) {
            Dsack::Copy
        } else {
            self.network_duplicates = true;
            Dsack::Network
        }
    }

    /// Whether only retransmissions and copies of ours have ever arrived twice. Linux, too, stops
    /// heeding DSACKs once they outnumber its retransmissions.
    pub(super) fn trusts_dsacks(&self) -> bool {
        !self.network_duplicates
    }

    /// Returns whether the episode has proved needless.
    pub(super) fn on_ack(&mut self, config: &Config, delivery: &Delivery, flight: &Flight) -> bool {
        if delivery.repaired {
            self.cancel();
        }
        let Some(episode) = &mut self.episode else {
            return false;
        };
        let first_tick = episode.first_tick.take_if(|_| delivery.advance > 0);
        let predates = first_tick
            .zip(delivery.echoed_tick)
            .is_some_and(|(resent, echoed)| echoed < resent);
        // If a whole flight of ACKs was lost, the timeout was unavoidable (RFC 3522 §3.3).
        let acks_survived = delivery.dsack.is_none() && (self.peer_reports || !flight.is_empty());
        let all_reported =
            episode.unreported == Some(0) && flight.acked() >= episode.highest_resent;
        (predates && (acks_survived || config.imitates_linux))
            || (all_reported && self.trusts_dsacks())
    }

    /// Forgets all retransmissions, once they are acknowledged.
    pub(super) fn trim(&mut self) {
        self.episode = None;
        if !self.history.is_empty() {
            self.forget(self.history.len());
        }
        self.history.trim();
    }

    fn forget(&mut self, count: usize) {
        if let Some(last) = self.history.drain(..count).next_back() {
            self.forgotten_to = self.forgotten_to.max(last.end());
        }
    }
}
