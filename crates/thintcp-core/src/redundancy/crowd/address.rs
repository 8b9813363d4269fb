//! What the streams to one address know together.

use core::net::IpAddr;

use super::bottleneck::Bottleneck;
use super::evenness::Evenness;
use super::groups::GroupId;
use super::kinship::Kinship;
use crate::Instant;
use crate::redundancy::guard::Guard;
use crate::redundancy::{Repair, Tally};
use crate::support::TokenBucket;

/// Pooled counts are halved at this many messages.
const MEMORY: f32 = 8192.0;
/// The crowd hears at most this many messages a second from one address, and so many at once.
const VOICE: f64 = 21.0;
const VOICE_BURST: f64 = 8.0;
/// With this many in hand, it is heard in full.
const FULL_VOICE: f32 = 4.0;

/// A tally that forgets the losses which a guard has blamed on copies.
#[derive(Debug, Default)]
pub(super) struct Pool {
    pub(super) tally: Tally,
    since: Instant,
}

impl Pool {
    pub(super) fn count(&mut self, sent_at: Instant, loss: Option<Repair>, tainted_until: Instant) {
        if tainted_until > self.since {
            (self.tally, self.since) = (Tally::default(), tainted_until);
        }
        if sent_at >= self.since {
            self.tally.count(loss, MEMORY);
        }
    }
}

#[derive(Debug)]
pub(super) struct Address {
    pub(super) key: IpAddr,
    pub(super) streams: usize,
    pub(super) seated_at: Instant,
    pub(super) pool: Pool,
    pub(super) guard: Guard,
    pub(super) bottleneck: Bottleneck,
    pub(super) group: Option<GroupId>,
    pub(super) kinship: Kinship,
    pub(super) evenness: Evenness,
    voice: TokenBucket,
    /// The next message is heard when this reaches one.
    turn: f32,
}

impl Address {
    pub(super) fn new(now: Instant, key: IpAddr) -> Self {
        Self {
            key,
            streams: 0,
            seated_at: now,
            pool: Pool::default(),
            guard: Guard::default(),
            bottleneck: Bottleneck::default(),
            group: None,
            kinship: Kinship::default(),
            evenness: Evenness::default(),
            voice: TokenBucket::default(),
            turn: 0.0,
        }
    }

    /// Whether the crowd should hear of one more message now.
    ///
    /// A fast stream is thinned out evenly. Taking the first message after each wait would favour
    /// arrivals or losses, whichever a run of ACKs reports first.
    pub(super) fn may_speak(&mut self, now: Instant) -> bool {
        let tokens = self.voice.available(now, VOICE, VOICE_BURST) as f32;
        self.turn += (tokens / FULL_VOICE).clamp(0.0, 1.0);
        let may = self.turn >= 1.0;
        self.turn -= f32::from(may);
        self.voice.spend(may.into());
        may
    }
}
