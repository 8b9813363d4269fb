//! What recent handshakes have shown, until the host's first data makes a stream of each.

use alloc::collections::BTreeMap;

use crate::Instant;
use crate::time::Span;
use crate::wire::captured::Captured;
use crate::wire::{SeqNum, ip, tcp};

/// Whatever a handshake offers, only this is taken to pass the whole path ([RFC 9000 §14]).
///
/// [RFC 9000 §14]: https://www.rfc-editor.org/rfc/rfc9000#section-14
const LIKELY_MTU: u16 = 1280;
/// The most that are remembered.
const MAX_HANDSHAKES: usize = 4096;

#[derive(Debug, Clone, Copy)]
pub(super) struct Handshake {
    /// The lesser of the MSS that the two ends have offered.
    pub(super) mss: u16,
    timing: Timing,
}

#[derive(Debug, Clone, Copy)]
enum Timing {
    Unanswered,
    /// The host's SYN-ACK left then, and awaits this ACK.
    Answered(Instant, SeqNum),
    /// It left twice, so an ACK could be for either ([RFC 6298 §3]).
    ///
    /// [RFC 6298 §3]: https://www.rfc-editor.org/rfc/rfc6298#section-3
    Ambiguous,
    Took(Span),
}

impl Handshake {
    pub(super) fn rtt(&self) -> Option<Span> {
        match self.timing {
            Timing::Took(rtt) => Some(rtt),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Handshakes {
    by_hash: BTreeMap<u64, Handshake>,
}

impl Handshakes {
    pub(super) fn on_syn(&mut self, hash: u64, syn: &Captured) {
        let headers = (ip::base_len(syn.segment.ip.src) + tcp::HEADER_LEN) as u16;
        let earlier = self.by_hash.remove(&hash);
        let Some(mss) = syn.segment.tcp.mss else {
            return;
        };
        if self.by_hash.len() == MAX_HANDSHAKES {
            self.make_room();
        }
        let handshake = Handshake {
            mss: mss.min(LIKELY_MTU - headers),
            timing: earlier.map_or(Timing::Unanswered, |_| Timing::Ambiguous),
        };
        self.by_hash.insert(hash, handshake);
    }

    /// Forged SYNs finish no handshake, so those that are finished go last.
    fn make_room(&mut self) {
        (self.by_hash).retain(|_, handshake| handshake.rtt().is_some());
        if self.by_hash.len() > MAX_HANDSHAKES / 2 {
            self.by_hash.clear();
        }
    }

    /// Takes the host's answer, which shows the limits of its interface and its route.
    pub(super) fn on_syn_ack(&mut self, now: Instant, hash: u64, syn_ack: &Captured) {
        let header = &syn_ack.segment.tcp;
        if let Some(handshake) = self.by_hash.get_mut(&hash) {
            handshake.mss = handshake.mss.min(header.mss.unwrap_or(u16::MAX));
            handshake.timing = match handshake.timing {
                Timing::Unanswered => Timing::Answered(now, header.seq + 1),
                _ => Timing::Ambiguous,
            };
        }
    }

    pub(super) fn on_ack(&mut self, now: Instant, hash: u64, ack: &Captured) {
        if let Some(handshake) = self.by_hash.get_mut(&hash)
            && let Timing::Answered(sent_at, awaited) = handshake.timing
            && ack.segment.tcp.ack == awaited
        {
            handshake.timing = Timing::Took(now.since(sent_at));
        }
    }

    pub(super) fn take(&mut self, hash: u64) -> Option<Handshake> {
        self.by_hash.remove(&hash)
    }
}
