//! The `thintcp-tun` daemon: the shadow and the relay, and all that an operator needs around them.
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
mod figures;
mod firewall;
mod host;
mod http;
mod journal;
pub mod limits;
mod log;
mod metrics;
mod plan;
mod run_dir;
mod running;
mod self_test;
mod serve;
mod shadow;
mod site;
pub mod status;
pub mod subnet;
mod supervisor;
#[cfg(test)]
mod tests;

pub use thintcp_settings::error;

pub use self::check::Report;
use self::config::Config;
pub use self::config::{Listener, Settings, Sources};
use self::error::Result;
use self::host::Survey;
use self::log::Log;
use self::plan::Plan;
use self::run_dir::RunDir;
use self::running::Running;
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
