//! The code behind the `thintcp` and `thintcp-tun` programs.
//!
//! The command lines are the stable interface. Of this library only [`tools_main`] is for users.

#[cfg(target_os = "linux")]
mod commands;
mod connect;
#[cfg(target_os = "linux")]
mod daemon;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
pub mod error;
#[cfg(target_os = "linux")]
pub mod lab;
#[cfg(target_os = "linux")]
pub mod traffic;

use std::process::ExitCode;

#[cfg(target_os = "linux")]
use {
    clap::Parser,
    thintcp_daemon::{limits, subnet},
};

/// Runs `thintcp` with the arguments of this process.
///
/// Its commands know the controllers that `thintcp_sim::register_controller` was given before.
pub fn tools_main() -> ExitCode {
    #[cfg(target_os = "linux")]
    let outcome = commands::Tools::parse().run();
    #[cfg(not(target_os = "linux"))]
    let outcome = elsewhere::tools();
    error::exit_code(outcome)
}

/// Runs `thintcp-tun` with the arguments of this process.
pub fn daemon_main() -> ExitCode {
    #[cfg(target_os = "linux")]
    let outcome = daemon::run(daemon::Args::parse());
    #[cfg(not(target_os = "linux"))]
    let outcome = elsewhere::daemon();
    error::exit_code(outcome)
}
