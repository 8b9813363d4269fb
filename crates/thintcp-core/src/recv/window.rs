//! How much the peer may send ([RFC 9293 §3.8.6]).
//!
//! [RFC 9293 §3.8.6]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6

use super::Reassembly;
use crate::Instant;
use crate::support::Memory;
use crate::time::Span;

const INITIAL_TARGET: u64 = 64 << 10;
/// On a very short path the reader's scheduling, not the RTT, sets the pace.
const SHORTEST_ROUND: Span = Span::from_millis(4);

#[derive(Debug)]
pub(crate) struct ReceiveWindow {
    /// The right edge. It never retreats, though scaling may round what is advertised
    /// down ([RFC 7323 §2.4]).
    ///
    /// [RFC 7323 §2.4]: https://www.rfc-editor.org/rfc/rfc7323#section-2.4
    edge: u64,
    /// How far the edge is kept ahead of the reader.
    target: u64,
    round_began: Instant,
    consumed_then: u64,
}

impl ReceiveWindow {
    /// A window that fits the unscaled field of a SYN.
    pub(crate) fn new(limit: usize, autotune: bool) -> Self {
        Self {
            edge: (limit as u64).min(u16::MAX.into()),
            target: if autotune { INITIAL_TARGET } else { u64::MAX },
            round_began: Instant::ZERO,
            consumed_then: 0,
        }
    }

    pub(crate) fn edge(&self) -> u64 {
        self.edge
    }

    /// Follows the reader's pace. A sender in slow start doubles each round, and hears of a
    /// new window a round late, so the target is four rounds' worth.
    pub(crate) fn tune(&mut self, now: Instant, rtt: Span, consumed: u64) {
        if now.since(self.round_began) >= rtt.max(SHORTEST_ROUND) {
            (self.round_began, self.consumed_then) = (now, consumed);
        }
        self.target = self.target.max(4 * (consumed - self.consumed_then));
    }

    /// Where the edge could be now. It moves only in worthwhile steps, which avoids the
    /// silly window syndrome ([RFC 9293 §3.8.6.2.2]).
    ///
    /// [RFC 9293 §3.8.6.2.2]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.6.2.2
    pub(crate) fn possible_edge(
        &self,
        stream: &Reassembly,
        limit: u64,
        mss: u32,
        memory: &Memory,
    ) -> u64 {
        let size = self
            .target
            .min(limit)
            .min(stream.ring().reach(memory) as u64);
        let edge = stream.consumed() + size;
        match edge >= self.edge + (size / 2).min(mss.into()) {
            true => edge,
            false => self.edge,
        }
    }

    /// Whether moving to `edge` deserves a packet of its own: it doubles the window.
    pub(crate) fn is_news(&self, edge: u64, next: u64) -> bool {
        edge > self.edge && edge.saturating_sub(next) >= 2 * self.edge.saturating_sub(next)
    }

    pub(crate) fn advance(&mut self, edge: u64) {
        self.edge = edge;
    }
}
