//! The code behind the `thintcp` and `thintcp-tun` programs.
//!
//! The command lines are the stable interface. Of this library only [`tools_main`] is for users.

mod commands;
mod daemon;
pub mod error;
pub mod lab;
pub mod traffic;

use std::process::ExitCode;

use clap::Parser;
use thintcp_daemon::{limits, subnet};

/// Runs `thintcp` with the arguments of this process.
///
/// Its commands know the controllers that `thintcp_sim::register_controller` was given before.
pub fn tools_main() -> ExitCode {
    error::exit_code(commands::Tools::parse().run())
}

/// Runs `thintcp-tun` with the arguments of this process.
pub fn daemon_main() -> ExitCode {
    error::exit_code(daemon::run(daemon::Args::parse()))
}
