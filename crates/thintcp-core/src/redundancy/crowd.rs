//! What an endpoint's thin streams know and spend together.

use crate::Instant;
use crate::support::TokenBucket;
use crate::time::Span;

const POLL_TICKS: u64 = 250;
/// The crowd is congested when at least this many, and one in this many, see a queue.
const QUORUM: u32 = 5;

const PAUSE_SETTLING: Span = Span::from_millis(500);
const PAUSE_LENGTH: Span = Span::from_millis(2500);
const PAUSE_INTERVAL: Span = Span::from_secs(60);

#[derive(Debug, Default, Clone, Copy)]
struct Poll {
    voters: u32,
    queued: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    /// Enforces the endpoint's cap on redundant bytes.
    pub(super) cap: TokenBucket,
    period: u32,
    current: Poll,
    previous: Poll,
    paused_at: Option<Instant>,
}

impl Crowd {
    fn roll(&mut self, now: Instant) {
        let period = (now.tick() / POLL_TICKS) as u32;
        if period != self.period {
            let ended = core::mem::take(&mut self.current);
            self.previous = if period.wrapping_sub(self.period) == 1 {
                ended
            } else {
                Poll::default()
            };
            self.period = period;
        }
    }

    /// Counts a connection's view, once in each period. It keeps `last_vote` for that.
    pub(super) fn vote(&mut self, now: Instant, last_vote: &mut u32, queued: bool) {
        self.roll(now);
        if core::mem::replace(last_vote, self.period) != self.period {
            self.current.voters += 1;
            self.current.queued += u32::from(queued);
        }
    }

    /// Whether enough connections see a queue to suggest that they share it.
    pub(super) fn is_congested(&mut self, now: Instant) -> bool {
        self.roll(now);
        self.previous.queued >= QUORUM && self.previous.queued * QUORUM >= self.previous.voters
    }

    /// The pause in copies that is beginning, if any: when it starts to count, and when it ends.
    ///
    /// One player's pause would not relieve a shared link, so all with heavy loss pause
    /// together. One who is `certain` of it begins a pause, unless there was one lately.
    pub(super) fn pause(&mut self, now: Instant, certain: bool) -> Option<(Instant, Instant)> {
        if certain
            && self
                .paused_at
                .is_none_or(|at| now.since(at) >= PAUSE_INTERVAL)
        {
            self.paused_at = Some(now);
        }
        let began = self
            .paused_at
            .filter(|&at| now.since(at) < PAUSE_SETTLING)?;
        Some((began + PAUSE_SETTLING, began + PAUSE_LENGTH))
    }
}
