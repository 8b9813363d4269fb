//! The code behind the `thintcp` and `thintcp-tun` programs.
//!
//! The command lines are the stable interface; this library is not.

mod commands;
pub mod error;

use std::process::ExitCode;

use clap::Parser;

/// Runs `thintcp` with the arguments of this process.
pub fn tools_main() -> ExitCode {
    error::exit_code(commands::Tools::parse().run())
}
