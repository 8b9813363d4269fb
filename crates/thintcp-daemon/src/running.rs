//! What the supervisor shares with the status socket and the metrics port.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use thintcp_io::plumbing::lock;
use thintcp_relay::shadow::{self, Followed, Shadow};
use thintcp_relay::{self as relay, Relay};

use crate::figures::PortFigures;
use crate::http;
use crate::journal::Journal;
use crate::self_test::Verdict;
use crate::site::Site;

/// A daemon has a relay, a shadow, or both.
pub(crate) struct Running {
    pub(crate) relay: Option<Relay>,
    pub(crate) shadow: Option<Shadow>,
    pub(crate) site: Site,
    pub(crate) journal: Arc<Journal>,
    pub(crate) started: Instant,
    pub(crate) draining: AtomicBool,
    pub(crate) metrics: Mutex<Option<http::Port>>,
    pub(crate) verdict: Mutex<Verdict>,
}

/// The counters of the relay and of the shadow. One that the daemon lacks has only zeros.
#[derive(Default)]
pub(crate) struct Stats {
    pub(crate) relay: relay::Stats,
    pub(crate) shadow: shadow::Stats,
}

impl Stats {
    /// Both together, under the relay's names.
    pub(crate) fn total(&self) -> relay::Stats {
        let (shadow, mut total) = (&self.shadow, relay::Stats::default());
        (total.tcp, total.relayed) = (shadow.tcp.clone(), shadow.tcp.connections);
        (total.lag, total.shedding_threads) = (shadow.lag, shadow.is_shedding.into());
        total.device_send_drops = shadow.send_drops;
        total += self.relay.clone();
        total
    }
}

/// Every connection, and the figures of each listener and range.
pub(crate) struct Census {
    pub(crate) relayed: Vec<relay::Connection>,
    pub(crate) followed: Vec<Followed>,
    pub(crate) ports: Vec<PortFigures>,
}

type Answer<T> = Result<T, relay::Error>;

/// Asks a part that the daemon may lack.
fn ask<P, T: Default>(part: &Option<P>, question: impl FnOnce(&P) -> Answer<T>) -> Answer<T> {
    part.as_ref().map_or_else(|| Ok(T::default()), question)
}

impl Running {
    pub(crate) fn stats(&self) -> Answer<Stats> {
        Ok(Stats {
            relay: ask(&self.relay, Relay::stats)?,
            shadow: ask(&self.shadow, Shadow::stats)?,
        })
    }

    pub(crate) fn census(&self) -> Answer<Census> {
        let list = || ask(&self.relay, Relay::connections);
        let (relayed, mut ports) = self.journal.listeners.sum(list)?;
        let watches = ask(&self.shadow, Shadow::figures)?;
        ports.extend(watches.into_iter().map(PortFigures::watched));
        Ok(Census {
            relayed,
            followed: ask(&self.shadow, Shadow::connections)?,
            ports,
        })
    }

    /// Why the daemon serves nobody, or not as it should.
    pub(crate) fn complaint(&self) -> Option<String> {
        let answer = ask(&self.relay, |relay| relay.ping(Duration::from_secs(1)))
            .and_then(|()| ask(&self.shadow, Shadow::stats));
        let is_blind =
            |stats: &shadow::Stats| stats.interfaces.iter().all(|(_, is_there)| !is_there);
        match answer {
            _ if self.is_draining() => Some("draining".to_owned()),
            Err(error) => Some(error.to_string()),
            Ok(stats) if self.shadow.is_some() && is_blind(&stats) => {
                Some("none of the interfaces to watch is there".to_owned())
            }
            Ok(_) => self.verdict().complaint().map(|error| error.to_string()),
        }
    }

    pub(crate) fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    pub(crate) fn metrics(&self) -> MutexGuard<'_, Option<http::Port>> {
        lock(&self.metrics)
    }

    pub(crate) fn verdict(&self) -> MutexGuard<'_, Verdict> {
        lock(&self.verdict)
    }

    pub(crate) fn stepped_aside(&self) -> Vec<SocketAddr> {
        self.verdict().stepped_aside()
    }

    pub(crate) fn yield_metrics(&self) {
        if self.is_draining() {
            *self.metrics() = None;
        }
    }
}
