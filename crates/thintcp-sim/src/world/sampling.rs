//! Time series. Sampling only looks, so a run is the same with it and without.

use std::mem;

use thintcp_core::Instant;

use super::{Phase, World};
use crate::report::{Detail, FlowSample, HopSample};

#[derive(Default)]
pub(super) struct Sampler {
    /// When the present step began.
    since: Instant,
    pub(super) detail: Detail,
}

impl World<'_> {
    /// Takes the samples that were due before `now`.
    pub(super) fn sample_until(&mut self, now: Instant) {
        while let Some(sampler) = &self.sampler
            && let Some(interval) = self.scenario.sample_interval
            && sampler.since + interval < now
            && self.phase != Phase::Draining
        {
            self.end_step(sampler.since + interval);
        }
    }

    /// The measured time's start and end cut a step short, so that the series add up to its figures.
    pub(super) fn end_step(&mut self, end: Instant) {
        let is_due = |it: &mut Sampler| it.since < end && self.scenario.sample_interval.is_some();
        let Some(Sampler { since, mut detail }) = self.sampler.take_if(is_due) else {
            return;
        };
        for index in 0..self.flows.len() {
            let sender = self.sender_info(index).map(Into::into);
            let flow = &mut self.flows[index];
            let bytes = mem::take(&mut flow.unsampled_bytes);
            if sender.is_some() || flow.busy_since.is_some() || bytes > 0 {
                detail.flows.push(FlowSample {
                    period: since..end,
                    group: flow.group,
                    member: flow.member,
                    bytes,
                    sender,
                });
            }
        }
        for (hop, wire) in self.wires.iter_mut().enumerate() {
            let period = since..end;
            let tally = wire.take_step(period.clone());
            (detail.hops).extend(tally.map(|tally| HopSample { period, hop, tally }));
        }
        self.sampler = Some(Sampler { since: end, detail });
    }
}
