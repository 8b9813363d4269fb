//! Round-trip time and the retransmission timeout (RFC 6298).

use crate::time::Span;
use crate::{Config, Instant};

const INITIAL_RTO: Span = Span::from_secs(1);
/// The RTO after a handshake that timed out and so gave no sample (RFC 6298 §5.7).
const CAUTIOUS_RTO: Span = Span::from_secs(3);
pub(crate) const MAX_RTO: Span = Span::from_secs(120);
/// The minimum covers between one and two such periods, so that a new route is believed.
const MIN_PERIOD: Span = Span::from_secs(150);

/// Spans are kept in nanoseconds: every ACK comes through here.
#[derive(Debug, Default)]
pub(crate) struct Rtt {
    /// Zero until the first sample.
    smoothed: u64,
    variation: u64,
    /// The minimum of this period and of the one before; zero until the first sample.
    minima: [u64; 2],
    period_began: Instant,
    cautious: bool,
}

fn nanos(span: Span) -> u64 {
    span.min(MAX_RTO).as_nanos().max(1)
}

impl Rtt {
    pub(crate) fn smoothed(&self) -> Option<Span> {
        (self.smoothed > 0).then(|| Span::from_nanos(self.smoothed))
    }

    /// The smoothed RTT, or a guess before the first sample.
    pub(crate) fn smoothed_or_default(&self) -> Span {
        self.smoothed().unwrap_or(INITIAL_RTO)
    }

    pub(crate) fn variation(&self) -> Span {
        Span::from_nanos(self.variation)
    }

    pub(crate) fn min(&self) -> Option<Span> {
        (self.minima[0] > 0).then(|| Span::from_nanos(self.minima[0].min(self.minima[1])))
    }

    /// Takes a sample whose transmission is known for certain.
    pub(crate) fn sample(&mut self, now: Instant, rtt: Span) {
        self.rough_sample(rtt);
        let rtt = nanos(rtt);
        if self.minima[0] == 0 {
            (self.minima, self.period_began) = ([rtt; 2], now);
        } else if now >= self.period_began + MIN_PERIOD {
            (self.minima, self.period_began) = ([rtt, self.minima[0]], now);
        }
        self.minima[0] = self.minima[0].min(rtt);
    }

    /// Takes a sample that may be too long, which is safe for the RTO but for nothing else.
    pub(crate) fn rough_sample(&mut self, rtt: Span) {
        let rtt = nanos(rtt);
        if self.smoothed == 0 {
            (self.smoothed, self.variation) = (rtt, rtt / 2);
        } else {
            self.variation = (3 * self.variation + self.smoothed.abs_diff(rtt)) / 4;
            self.smoothed = (7 * self.smoothed + rtt) / 8;
        }
    }

    pub(crate) fn on_handshake_timeout(&mut self) {
        self.cautious = true;
    }

    /// The timeout without a floor: what Vegas calls fine-grained.
    pub(crate) fn fine_rto(&self) -> Span {
        self.smoothed_or_default() + self.variation() * 4
    }

    /// The floor applies to the margin above the RTT, as in Linux. On a steady path the
    /// variation decays to nothing, and a delayed ACK would otherwise cause a timeout.
    pub(crate) fn rto(&self, config: &Config) -> Span {
        if self.smoothed == 0 {
            return Span::from(config.min_rto).max(if self.cautious {
                CAUTIOUS_RTO
            } else {
                INITIAL_RTO
            });
        }
        let margin =
            (4 * self.variation).max(nanos(config.min_rto.max(config.timer_granularity).into()));
        Span::from_nanos(self.smoothed + margin).min(MAX_RTO)
    }
}
