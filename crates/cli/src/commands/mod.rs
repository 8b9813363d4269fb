//! The subcommands of `thintcp`. Each is a module with `Args` and `run`.

mod reproduce;
mod sim;

use clap::{Parser, Subcommand};

use crate::error::Result;

/// Try, simulate and measure thintcp, a TCP that hides loss on thin streams
#[derive(Debug, Parser)]
#[command(name = "thintcp", version)]
pub(crate) struct Tools {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Sim(sim::Args),
    Reproduce(reproduce::Args),
}

impl Tools {
    pub(crate) fn run(self) -> Result {
        match self.command {
            Command::Sim(args) => sim::run(args),
            Command::Reproduce(args) => reproduce::run(args),
        }
    }
}
