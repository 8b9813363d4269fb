//! The state behind each loss model.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;
use thintcp_core::Instant;

use crate::Loss;
use crate::summary::{Flow, flow};

/// After this many mean outages, a flow's last state says nothing about its next.
const MEMORY_IN_OUTAGES: u32 = 30;

pub(crate) fn chance(rng: &mut Rng, probability: f64) -> bool {
    probability > 0.0 && rng.f64() < probability
}

/// Decides which packets are lost.
#[derive(Debug)]
pub(crate) struct LossProcess {
    model: Loss,
    packets: u64,
    in_bad_state: bool,
    bursts: Bursts,
}

impl LossProcess {
    pub(crate) fn new(mut model: Loss) -> Self {
        if let Loss::Scripted(numbers) = &mut model {
            numbers.sort_unstable();
        }
        Self {
            model,
            packets: 0,
            in_bad_state: false,
            bursts: Bursts::default(),
        }
    }

    pub(crate) fn loses(&mut self, now: Instant, packet: &[u8], rng: &mut Rng) -> bool {
        self.packets += 1;
        match self.model {
            Loss::None => false,
            Loss::Random(share) => chance(rng, share),
            Loss::GilbertElliott {
                enter,
                leave,
                good,
                bad,
            } => {
                self.in_bad_state ^= chance(rng, if self.in_bad_state { leave } else { enter });
                chance(rng, if self.in_bad_state { bad } else { good })
            }
            Loss::Bursts {
                share,
                mean,
                per_connection,
            } => {
                let flow = if per_connection { flow(packet) } else { None };
                self.bursts.is_cut(now, flow, share, mean, rng)
            }
            Loss::Outages(ref periods) => {
                let elapsed = now - Instant::ZERO;
                periods.iter().any(|period| period.contains(&elapsed))
            }
            Loss::Scripted(ref numbers) => numbers.binary_search(&self.packets).is_ok(),
        }
    }
}

/// Exponential outages and pauses form a two-state Markov process, so a flow's
/// state follows from its previous packet's alone and needs no timer.
#[derive(Debug, Default)]
struct Bursts {
    last_seen: HashMap<Flow, (Instant, bool)>,
    prune_at: usize,
}

impl Bursts {
    fn is_cut(
        &mut self,
        now: Instant,
        flow: Flow,
        share: f64,
        mean: Duration,
        rng: &mut Rng,
    ) -> bool {
        let probability = match self.last_seen.get(&flow) {
            Some(&(then, was_cut)) if share < 1.0 => {
                let outages = (now - then).div_duration_f64(mean);
                let memory = (-outages / (1.0 - share)).exp();
                share + (f64::from(was_cut) - share) * memory
            }
            _ => share,
        };
        let is_cut = chance(rng, probability);
        self.last_seen.insert(flow, (now, is_cut));
        if self.last_seen.len() > self.prune_at {
            let horizon = mean.saturating_mul(MEMORY_IN_OUTAGES);
            self.last_seen.retain(|_, (then, _)| now - *then < horizon);
            self.prune_at = 2 * self.last_seen.len() + 64;
        }
        is_cut
    }
}
