//! The `thintcp-tun` daemon: the relay, and all that an operator needs around it.
//!
//! This crate only joins thintcp's own crates, and any release may change it. The stable
//! interface is the program's flags, config file, log and metrics.
//!
//! The `config` becomes a `site` (the device and its subnets) and a `plan` (the routes), which
//! `check` examines. The relay then runs on threads of its own, while the `supervisor` handles
//! signals and keeps the `host` steering for as long as those threads answer and the
//! `self_test` passes.

mod capture;
mod carrier;
mod check;
mod config;
mod firewall;
mod host;
mod http;
mod journal;
pub mod limits;
mod log;
mod metrics;
mod plan;
mod run_dir;
mod self_test;
mod serve;
mod site;
pub mod status;
pub mod subnet;
mod supervisor;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use thintcp_relay::Relay;
pub use thintcp_settings::error;

pub use self::check::Report;
use self::config::Config;
pub use self::config::{Listener, Settings, Sources};
use self::error::Result;
use self::host::Survey;
use self::journal::Journal;
use self::log::Log;
use self::plan::Plan;
use self::run_dir::RunDir;
use self::self_test::Verdict;
use self::site::Site;

/// Runs the daemon until a signal stops it.
pub fn run(sources: &Sources) -> Result {
    let config = Config::load(sources)?;
    let log = Log::start(config.settings.log_format.unwrap_or_default());
    let outcome = supervisor::run(sources, config, &log);
    log.flush();
    outcome
}

/// Finds what would go wrong in [`run`], and changes nothing.
pub fn check(sources: &Sources) -> Result<Report> {
    let config = Config::load(sources)?;
    let survey = Survey::take()?;
    let site = Site::choose(&config, &survey)?;
    let plan = Plan::new(&config, &site, &survey)?;
    Ok(check::report(&plan, &site, &survey))
}

/// Undoes the host settings that crashed daemons left. Returns `false`, and undoes
/// nothing, if a running daemon relies on them.
pub fn clean_up() -> Result<bool> {
    host::clean_up(&RunDir::create()?)
}

/// What the supervisor shares with the status socket and the metrics port.
struct Running {
    relay: Relay,
    site: Site,
    journal: Arc<Journal>,
    started: Instant,
    draining: AtomicBool,
    metrics: Mutex<Option<http::Port>>,
    verdict: Mutex<Verdict>,
}

impl Running {
    fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    fn metrics(&self) -> MutexGuard<'_, Option<http::Port>> {
        self.metrics.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn verdict(&self) -> MutexGuard<'_, Verdict> {
        self.verdict.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stepped_aside(&self) -> Vec<SocketAddr> {
        self.verdict().stepped_aside()
    }

    fn yield_metrics(&self) {
        if self.is_draining() {
            *self.metrics() = None;
        }
    }
}
