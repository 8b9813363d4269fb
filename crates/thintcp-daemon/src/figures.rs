//! The figures of each listener, and of each range of watched ports.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use thintcp_core::Counters;
use thintcp_io::plumbing::lock;
use thintcp_relay::{self as relay, Connection};

use crate::config::Ports;
use crate::shadow;

/// What has happened on a port, or on a range of ports.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[expect(
    missing_docs,
    reason = "the fields are the keys of `thintcp status --json`"
)]
pub struct PortFigures {
    pub ports: String,
    /// `relay`, `shadow` or `observe`.
    pub mode: String,
    pub connections: u64,
    pub bytes_sent: u64,
    pub redundant_bytes: u64,
    pub losses_repaired: u64,
    pub retransmissions: u64,
    /// Only shadow mode counts late messages.
    pub protected: Option<Messages>,
    pub unprotected: Option<Messages>,
}

/// The messages of one group of connections.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[expect(
    missing_docs,
    reason = "the fields are the keys of `thintcp status --json`"
)]
pub struct Messages {
    pub messages: u64,
    pub late: u64,
    pub would_have_saved: u64,
}

impl From<relay::shadow::Lateness> for Messages {
    fn from(lateness: relay::shadow::Lateness) -> Self {
        Self {
            messages: lateness.messages,
            late: lateness.late,
            would_have_saved: lateness.avoidable,
        }
    }
}

impl PortFigures {
    pub(crate) fn watched(
        (watch, figures): (relay::shadow::Watch, relay::shadow::Figures),
    ) -> Self {
        let mut sum = Self::new((&watch.ports).into(), shadow::mode(&watch));
        sum.connections = figures.connections as u64;
        sum.protected = Some(figures.protected.into());
        sum.unprotected = Some(figures.unprotected.into());
        sum.raise_to(&figures.counters);
        sum
    }

    fn new(ports: Ports, mode: &str) -> Self {
        Self {
            ports: ports.to_string(),
            mode: mode.to_owned(),
            ..Self::default()
        }
    }

    /// A connection that closes while they are summed is missed once, and a counter that
    /// fell would pass for a restart.
    fn raise_to(&mut self, counters: &Counters) {
        self.bytes_sent = self.bytes_sent.max(counters.bytes_sent);
        self.redundant_bytes = self.redundant_bytes.max(counters.redundant_bytes);
        self.losses_repaired = self.losses_repaired.max(counters.losses_repaired);
        self.retransmissions = self.retransmissions.max(counters.retransmissions);
    }
}

/// The relay's figures, by listener.
#[derive(Debug, Default)]
pub(crate) struct Listeners {
    /// The counters of the connections that have closed, by port.
    closed: Mutex<BTreeMap<u16, Counters>>,
    latest: Mutex<BTreeMap<Ports, PortFigures>>,
}

impl Listeners {
    /// Keeps figures for these from now on.
    pub(crate) fn set(&self, listeners: &[Ports]) {
        let mut latest = lock(&self.latest);
        latest.retain(|ports, _| listeners.contains(ports));
        for &ports in listeners {
            latest
                .entry(ports)
                .or_insert_with(|| PortFigures::new(ports, "relay"));
        }
    }

    pub(crate) fn on_closed(&self, connection: &Connection) {
        *lock(&self.closed)
            .entry(connection.route.port())
            .or_default() += connection.info.counters;
    }

    /// The open connections that `list` gives, and the figures with those included.
    pub(crate) fn sum(
        &self,
        list: impl FnOnce() -> Result<Vec<Connection>, relay::Error>,
    ) -> Result<(Vec<Connection>, Vec<PortFigures>), relay::Error> {
        let (mut counters, mut open) = (lock(&self.closed).clone(), BTreeMap::<u16, u64>::new());
        let connections = list()?;
        for connection in &connections {
            *counters.entry(connection.route.port()).or_default() += connection.info.counters;
            *open.entry(connection.route.port()).or_default() += 1;
        }
        let mut latest = lock(&self.latest);
        for (ports, figures) in latest.iter_mut() {
            let mut sum = Counters::default();
            counters
                .range(ports.range())
                .for_each(|(_, more)| sum += *more);
            figures.raise_to(&sum);
            figures.connections = open.range(ports.range()).map(|(_, count)| count).sum();
        }
        Ok((connections, latest.values().cloned().collect()))
    }
}
