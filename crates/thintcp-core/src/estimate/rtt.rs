//! Round-trip time and the retransmission timeout ([RFC 6298]).
//!
//! [RFC 6298]: https://www.rfc-editor.org/rfc/rfc6298

use crate::time::Span;
use crate::{Config, Instant};

const INITIAL_RTO: Span = Span::from_secs(1);
/// The RTO after a handshake that timed out and so gave no sample ([RFC 6298 §5.7]).
///
/// [RFC 6298 §5.7]: https://www.rfc-editor.org/rfc/rfc6298#section-5.7
const CAUTIOUS_RTO: Span = Span::from_secs(3);
pub(crate) const MAX_RTO: Span = Span::from_secs(120);
/// The minimum covers between one and two such periods, so that a new route is believed.
const MIN_PERIOD: Span = Span::from_secs(150);

#[derive(Debug, Default)]
pub(crate) struct Rtt {
    /// Zero until the first sample, which is never zero.
    smoothed: Span,
    variation: Span,
    /// The minimum of this period and of the one before; zero until the first exact sample.
    /// Until then the second holds the least of the rough ones.
    minima: [Span; 2],
    period_began: Instant,
    /// The last two exact samples. In milliseconds, they fit beside the flag.
    latest: [u16; 2],
    cautious: bool,
}

fn bounded(sample: Span) -> Span {
    sample.clamp(Span::from_nanos(1), MAX_RTO)
}

impl Rtt {
    pub(crate) fn smoothed(&self) -> Option<Span> {
        (self.smoothed > Span::ZERO).then_some(self.smoothed)
    }

    /// The smoothed RTT, or a guess before the first sample.
    pub(crate) fn smoothed_or_default(&self) -> Span {
        self.smoothed().unwrap_or(INITIAL_RTO)
    }

    /// The lesser of the last two samples, since one long wait alone may be a stall.
    pub(crate) fn latest(&self) -> Span {
        Span::from_millis(self.latest[0].min(self.latest[1]).into())
    }

    pub(crate) fn variation(&self) -> Span {
        self.variation
    }

    pub(crate) fn min(&self) -> Option<Span> {
        let [current, previous] = self.minima;
        (current > Span::ZERO).then(|| current.min(previous))
    }

    /// The minimum, or the least rough sample where there has been no exact one. That is so
    /// for a peer without timestamps whose every packet has had a copy.
    pub(crate) fn baseline(&self) -> Option<Span> {
        let rough = self.minima[1];
        self.min().or((rough > Span::ZERO).then_some(rough))
    }

    /// Takes a sample whose transmission is known for certain.
    pub(crate) fn sample(&mut self, now: Instant, rtt: Span) {
        self.rough_sample(rtt);
        let rtt = bounded(rtt);
        self.latest = [rtt.as_millis_f32() as u16, self.latest[0]];
        if self.min().is_none() {
            // Forgetting the rough ones would make a queue seem to go just as the copies do.
            (self.minima, self.period_began) = ([self.minima[1]; 2], now);
        } else if now >= self.period_began + MIN_PERIOD {
            (self.minima, self.period_began) = ([rtt, self.minima[0]], now);
        }
        self.minima[0] = self.minima[0].min(rtt);
    }

    /// Takes a sample that may be too long, which is safe for the RTO but for nothing else.
    pub(crate) fn rough_sample(&mut self, rtt: Span) {
        let rtt = bounded(rtt);
        if self.min().is_none() {
            self.minima[1] = self.baseline().map_or(rtt, |least| least.min(rtt));
        }
        (self.smoothed, self.variation) = match self.smoothed() {
            None => (rtt, rtt / 2),
            Some(smoothed) => (
                (smoothed * 7 + rtt) / 8,
                (self.variation * 3 + smoothed.abs_diff(rtt)) / 4,
            ),
        };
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
        if self.smoothed().is_none() {
            return Span::from(config.min_rto).max(if self.cautious {
                CAUTIOUS_RTO
            } else {
                INITIAL_RTO
            });
        }
        let floor = Span::from(config.min_rto).max(config.timer_granularity.into());
        (self.smoothed + (self.variation * 4).max(floor)).min(MAX_RTO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_exact_sample_does_not_hide_a_queue_that_rough_ones_have_shown() {
        let mut rtt = Rtt::default();
        for millis in [50, 120, 200] {
            rtt.rough_sample(Span::from_millis(millis));
        }
        rtt.sample(Instant::ZERO, Span::from_millis(200));
        assert_eq!(rtt.baseline(), Some(Span::from_millis(50)));
    }
}
