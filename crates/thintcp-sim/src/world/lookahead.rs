//! Loads each flow into the processor's cache just before its turn.
//!
//! A packet touches some fifty cache lines, and with hundreds of flows all of them have been
//! evicted since the flow's last. But links and the agenda know whose turn comes soon.
//! Nothing here changes a result.

use thintcp_core::ConnectionId;
use thintcp_core::cache::prefetch;
use thintcp_link::Summary;

use super::World;
use super::address::Address;
use super::agenda::Event;
use super::flow::Side;
use crate::scenario::{Group, Node, Scenario, Traffic};

/// Fewer thin flows stay in the cache, and looking ahead would only cost time.
const MIN_FLOWS: u64 = 400;
/// A transfer fills as much of the cache as this many thin flows.
const TRANSFER_WEIGHT: u64 = 5;
/// How many turns ahead to look: one for each step of [`World::expect`].
const TURNS: usize = 3;

/// What is being loaded, and will tell what to load next.
#[derive(Debug, Default)]
pub(super) struct Loading {
    flow: Option<(usize, Side)>,
    socket: Option<(Node, ConnectionId)>,
}

pub(super) fn outgrows_cache(scenario: &Scenario) -> bool {
    let weight = |group: &Group| match group.traffic {
        Traffic::Transfer(_) => TRANSFER_WEIGHT * u64::from(group.count),
        _ => group.count.into(),
    };
    scenario.groups.iter().map(weight).sum::<u64>() >= MIN_FLOWS
}

impl World<'_> {
    /// Prepares for what comes a few turns after `event`, from the same source.
    pub(super) fn look_beyond(&mut self, event: Event) {
        if let Event::Hop(hop) = event
            && let Some((flow, side)) = self.look_along(hop)
        {
            self.expect(flow, side);
        }
        if let Some(Event::Write(flow, side)) = self.agenda.foresee(TURNS + 1) {
            self.expect(flow, side);
        }
    }

    /// Starts to load a packet on `hop` that is about to reach its host, and says whose it is.
    fn look_along(&mut self, hop: usize) -> Option<(usize, Side)> {
        let packet = self.wires[hop].link.look_ahead(TURNS)?;
        let summary = Summary::of(packet)?;
        let to = Address::from_ip(summary.destination.ip());
        if to.node != self.scenario.topology.hops[hop].to {
            return None;
        }
        prefetch(packet);
        match to.flow {
            Some(flow) => Some((flow, Side::Receiver)),
            None => Some((Address::from_ip(summary.source.ip()).flow?, Side::Sender)),
        }
    }

    /// A flow says where its socket is, and a socket where its buffers are. So each call
    /// takes the first step for this flow, and one more for those of the calls before.
    fn expect(&mut self, flow: usize, side: Side) {
        prefetch(&self.flows[flow]);
        if let Some((node, id)) = self.loading.socket.take() {
            self.hosts[node].endpoint.prefetch_buffers(id);
        }
        if let Some((flow, side)) = self.loading.flow.replace((flow, side))
            && let Some(id) = self.flows[flow].connection.id(side)
        {
            let node = self.node(flow, side);
            self.flows[flow].connection.prefetch(side);
            self.hosts[node].endpoint.prefetch(id);
            self.loading.socket = Some((node, id));
        }
    }
}
