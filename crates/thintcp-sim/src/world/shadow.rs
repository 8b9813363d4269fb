//! Shadow mode: the sender's TCP makes no copies, and a follower beside it does.

use thintcp_core::follow::{Follower, Watch};
use thintcp_core::{Counters, EndpointConfig};
use thintcp_link::Summary;

use super::{FIRST_PORT, Phase, World};
use crate::report::SenderCounts;
use crate::scenario::{Node, Scenario};

/// The follower of a node, if any of the flows that it sends has one.
pub(super) fn follower_of(
    scenario: &Scenario,
    node: Node,
    limits: &EndpointConfig,
    seed: [u8; 32],
) -> Option<Follower> {
    let watches: Vec<_> = (scenario.groups.iter().zip(FIRST_PORT..))
        .filter(|(group, _)| group.from == node)
        .filter_map(|(group, port)| Some(Watch::new(port..=port, group.shadow.clone()?)))
        .collect();
    (!watches.is_empty())
        .then(|| Follower::new(limits.clone(), watches, seed).expect("the scenario was checked"))
}

impl World<'_> {
    /// Sends what the node's follower has, if it has one.
    pub(super) fn send_copies(&mut self, node: Node) {
        let Some(follower) = &mut self.hosts[node].follower else {
            return;
        };
        let mut copies = Vec::new();
        follower.transmit(self.now, |_, copy| copies.push(self.spares.copy_of(copy)));
        for copy in copies {
            if let Some(summary) = Summary::of(&copy) {
                self.count_copy(&summary, copy.len());
            }
            self.originate(node, copy);
        }
    }

    fn count_copy(&mut self, summary: &Summary, len: usize) {
        if let Some(flow) = self.flow_at(summary.destination) {
            let connection = &mut self.flows[flow].connection;
            connection.shadow_copies += u64::from(connection.port == summary.destination.port());
        }
        if self.phase == Phase::Measuring {
            let mut sent = Counters::default();
            (sent.data_packets_sent, sent.wire_bytes_sent) = (1, len as u64);
            let group = usize::from(summary.source.port() - FIRST_PORT);
            self.tallies[group].sent += SenderCounts::from(&sent);
        }
    }

    /// Adds what followers have counted since the last call, if that was measured time.
    pub(super) fn collect_shadow_counts(&mut self) {
        for follower in self.hosts.iter().filter_map(|host| host.follower.as_ref()) {
            for (watch, figures) in follower.figures() {
                // The sender's TCP counts its own packets, and `send_copies` the others.
                let (all, mut own) = (figures.counters, Counters::default());
                (own.bundles, own.repeats) = (all.bundles, all.repeats);
                (own.redundant_bytes, own.withdrawals) = (all.redundant_bytes, all.withdrawals);
                own.losses_repaired = all.losses_repaired;

                let group = usize::from(watch.ports.start() - FIRST_PORT);
                let counts = SenderCounts::from(&own);
                let before = std::mem::replace(&mut self.shadow_counts[group], counts);
                if self.phase == Phase::Measuring {
                    self.tallies[group].sent += counts.since(&before);
                }
            }
        }
    }
}
