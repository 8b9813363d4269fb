//! The seeds of one combination, added up as they end, so that memory does not grow with them.

use std::collections::BTreeMap;

use super::figures::{percent, ratio};
use super::metric::Spread;
use super::{Figures, FlowReport, FlowTrace, HopTally, LinkReport, Metric, Outcome, Run, Tally};
use crate::scenario::Scenario;

pub(crate) struct Pool<'a> {
    scenario: &'a Scenario,
    /// The seeds added so far.
    seeds: u32,
    /// Those that ended out of turn. Rounding makes a sum depend on its order.
    waiting: BTreeMap<u32, Outcome>,
    all: Flows,
    groups: Vec<Flows>,
    hops: Vec<HopTally>,
    packets: u64,
}

/// Some flows, over the seeds so far.
#[derive(Default)]
struct Flows {
    sum: Tally,
    /// Of the seeds' own figures, in the order of [`Metric::all`].
    spreads: Vec<Spread>,
    trace: Option<FlowTrace>,
}

impl<'a> Pool<'a> {
    pub(crate) fn new(scenario: &'a Scenario) -> Self {
        let hops = scenario.topology.hops.iter();
        Self {
            scenario,
            seeds: 0,
            waiting: BTreeMap::new(),
            all: Flows::default(),
            groups: scenario.groups.iter().map(|_| Flows::default()).collect(),
            hops: hops.map(|_| HopTally::default()).collect(),
            packets: 0,
        }
    }

    pub(crate) fn add(&mut self, repeat: u32, outcome: Outcome) {
        self.waiting.insert(repeat, outcome);
        while let Some(outcome) = self.waiting.remove(&self.seeds) {
            self.fold(outcome);
            self.seeds += 1;
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.seeds == self.scenario.repeats
    }

    fn fold(&mut self, outcome: Outcome) {
        self.all.add(&outcome.all_tcp(self.scenario));
        for (flows, tally) in self.groups.iter_mut().zip(&outcome.groups) {
            flows.add(tally);
        }
        for (group, trace) in outcome.traces {
            self.groups[group].trace.get_or_insert(trace);
        }
        for (sum, tally) in self.hops.iter_mut().zip(outcome.hops) {
            sum.merge(tally);
        }
        self.packets += outcome.packets;
    }

    pub(crate) fn finish(self, settings: &[(String, String)]) -> Run {
        let (seeds, topology) = (self.seeds, &self.scenario.topology);
        let flows = self.scenario.groups.iter().zip(self.groups);
        let links =
            topology.hops.iter().zip(self.hops).map(|(hop, sum)| {
                link_report(&topology.names[hop.from], &topology.names[hop.to], sum)
            });
        Run {
            settings: settings.to_vec(),
            repeats: seeds,
            simulated_packets: self.packets,
            all: self.all.report("all", seeds),
            flows: flows
                .map(|(group, flows)| flows.report(&group.name, seeds))
                .collect(),
            links: links.collect(),
        }
    }
}

impl Flows {
    fn add(&mut self, seed: &Tally) {
        let figures = Figures::new(seed, 1);
        self.spreads
            .resize(Metric::all().count(), Spread::default());
        for (metric, spread) in Metric::all().zip(&mut self.spreads) {
            if let Some(sample) = (metric.get)(&figures) {
                spread.add(sample);
            }
        }
        self.sum.merge(seed);
    }

    fn report(self, name: &str, seeds: u32) -> FlowReport {
        let spreads = || Metric::all().zip(&self.spreads);
        let seed_means: BTreeMap<_, _> = spreads()
            .filter_map(|(metric, spread)| Some((metric.key, spread.mean()?)))
            .collect();
        let mut figures = Figures::new(&self.sum, seeds as usize);
        // Flows compete only with those of their own seed.
        figures.fairness = seed_means.get("fairness").copied();
        FlowReport {
            name: name.into(),
            figures,
            ci95: spreads()
                .filter(|(metric, _)| metric.has_interval())
                .filter_map(|(metric, spread)| Some((metric.key, spread.half_interval()?)))
                .collect(),
            seed_means,
            distribution: self.sum.latency.distribution(),
            trace: self.trace,
        }
    }
}

fn link_report(from: &str, to: &str, sum: HopTally) -> LinkReport {
    LinkReport {
        from: from.into(),
        to: to.into(),
        utilization_percent: ratio(100.0 * sum.delivered_bytes as f64, sum.capacity_bytes),
        queue_mean: ratio(sum.queue_sum as f64, sum.packets as f64),
        queue_max: sum.queue_max,
        queue_delay_ms: sum.queue_delay_ms(),
        congestion_drop_percent: percent(sum.congested, sum.packets),
        other_drop_percent: percent(sum.lost, sum.packets),
        marked_percent: percent(sum.marked, sum.packets),
        history: sum.history,
    }
}
