//! Which ports are followed and how, and what is known of them.

use alloc::format;
use core::net::SocketAddr;
use core::ops::RangeInclusive;
use core::time::Duration;

use super::Lateness;
use crate::conn::Flow;
use crate::support::Key;
use crate::{Config, ConfigError, Counters, Redundancy};

/// Not secret, so that a connection stays in its group from one follower to the next.
const CONTROL_KEY: Key = Key(*b"thintcp control ");

/// A range of the host's ports, and how their connections are treated.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Watch {
    /// The host's own ports.
    pub ports: RangeInclusive<u16>,
    /// Its settings for copies apply. The others are the host's to choose.
    pub config: Config,
    /// The share of connections that get no copies, and are only measured. Default: none.
    pub unprotected: f64,
}

impl Watch {
    /// Protects every connection on `ports`.
    pub fn new(ports: RangeInclusive<u16>, config: Config) -> Self {
        Self {
            ports,
            config,
            unprotected: 0.0,
        }
    }

    pub(super) fn protects(&self, flow: &Flow) -> bool {
        let draw = (CONTROL_KEY.hash(flow) >> 32) as f64 / (1u64 << 32) as f64;
        self.config.redundancy != Redundancy::Off && draw >= self.unprotected
    }
}

pub(super) fn find(watches: &[Watch], port: u16) -> Option<usize> {
    watches.iter().position(|watch| watch.ports.contains(&port))
}

pub(super) fn validate(watches: &[Watch]) -> Result<(), ConfigError> {
    for (index, watch) in watches.iter().enumerate() {
        watch.config.validate()?;
        ConfigError::check("unprotected", watch.unprotected, 0.0..=1.0)?;
        for earlier in &watches[..index] {
            let port = *watch.ports.start().max(earlier.ports.start());
            if watch.ports.contains(&port) && earlier.ports.contains(&port) {
                return Err(ConfigError(format!(
                    "port {port} is watched twice: give each port once"
                )));
            }
        }
    }
    Ok(())
}

/// The totals of a [`Watch`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Figures {
    /// The connections that are being followed.
    pub connections: usize,
    /// Those, and the ones that have gone.
    pub followed: u64,
    /// What the host and the follower sent, together.
    pub counters: Counters,
    /// The messages that could get copies.
    pub protected: Lateness,
    /// The messages that were left without.
    pub unprotected: Lateness,
}

/// A snapshot of one followed connection.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Followed {
    /// The host's address, as it is on the wire.
    pub local: SocketAddr,
    /// The peer's address.
    pub remote: SocketAddr,
    /// The time since it was first seen to send.
    pub age: Duration,
    /// Whether it may get copies. Some options and flags rule that out, as a [`Watch`] can.
    pub is_protected: bool,
    /// The smoothed round-trip time.
    pub srtt: Option<Duration>,
    /// The share lost of roughly the last thousand segments, downloads aside.
    pub loss: f64,
    /// How many copies a small write is owed now, or would be if it were protected.
    pub copies_planned: u8,
    /// What the host and the follower sent, together.
    pub counters: Counters,
    /// Its messages so far.
    pub lateness: Lateness,
}
