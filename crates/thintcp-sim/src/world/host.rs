//! A node's TCP stack, and which flow each of its connections serves.

use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use fastrand::Rng;
use thintcp_core::follow::Follower;
use thintcp_core::{ConnectionId, Endpoint, EndpointConfig, Instant, Trace};

use super::agenda::Alarm;
use super::flow::Side;
use super::shadow;
use crate::scenario::{Node, Scenario};

pub(super) type Observed = Vec<(Instant, ConnectionId, Trace)>;

pub(super) struct Host {
    pub(super) endpoint: Endpoint,
    /// Sends the copies of the flows in shadow mode.
    pub(super) follower: Option<Follower>,
    pub(super) alarm: Alarm,
    owners: Vec<Option<(ConnectionId, usize, Side)>>,
    observed: Arc<Mutex<Observed>>,
}

impl Host {
    pub(super) fn new(
        scenario: &Scenario,
        node: Node,
        config: &EndpointConfig,
        mut rng: Rng,
    ) -> Self {
        let mut seed = [0; 32];
        rng.fill(&mut seed);
        let mut endpoint = Endpoint::new(config.clone(), seed).expect("the scenario was checked");
        let observed = Arc::new(Mutex::new(Observed::new()));
        let log = Arc::clone(&observed);
        endpoint.set_observer(Some(Box::new(move |now, id, trace| {
            log.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push((now, id, trace));
        })));
        Self {
            endpoint,
            follower: shadow::follower_of(scenario, node, config, seed),
            alarm: Alarm::default(),
            owners: Vec::new(),
            observed,
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let copies = self.follower.as_ref().and_then(Follower::next_deadline);
        self.endpoint
            .next_deadline()
            .into_iter()
            .chain(copies)
            .min()
    }

    pub(super) fn adopt(&mut self, id: ConnectionId, flow: usize, side: Side) {
        if self.owners.len() <= id.index() {
            self.owners.resize(id.index() + 1, None);
        }
        self.owners[id.index()] = Some((id, flow, side));
    }

    pub(super) fn disown(&mut self, id: ConnectionId) {
        self.owners[id.index()] = None;
    }

    pub(super) fn owner(&self, id: ConnectionId) -> Option<(usize, Side)> {
        let (owned, flow, side) = (*self.owners.get(id.index())?)?;
        (owned == id).then_some((flow, side))
    }

    /// Trades an empty list for what the stack has reported since the last call.
    pub(super) fn swap_observed(&self, empty: &mut Observed) {
        mem::swap(
            &mut *self.observed.lock().unwrap_or_else(PoisonError::into_inner),
            empty,
        );
    }
}
