//! The subcommands of `thintcp`. Each is a module with `Args` and `run`.

mod analyze;
mod compare;
mod demo;
mod files;
mod generate;
mod link;
mod manuals;
mod peer;
mod replay;
mod reproduce;
mod sim;
mod status;

use clap::{Parser, Subcommand};

use crate::connect;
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
    Demo(Box<demo::Args>),
    Connect(Box<connect::Args>),
    Status(status::Args),
    Sim(sim::Args),
    Compare(compare::Args),
    Reproduce(reproduce::Args),
    Analyze(analyze::Args),
    Gen(Box<generate::Args>),
    Replay(Box<replay::Args>),
    Link(Box<link::Args>),
    Manuals(manuals::Args),
}

impl Tools {
    pub(crate) fn run(self) -> Result {
        match self.command {
            Command::Sim(args) => sim::run(args),
            Command::Compare(args) => compare::run(args),
            Command::Reproduce(args) => reproduce::run(args),
            Command::Demo(args) => demo::run(*args),
            Command::Connect(args) => connect::run(*args),
            Command::Status(args) => status::run(args),
            Command::Analyze(args) => analyze::run(args),
            Command::Replay(args) => replay::run(*args),
            Command::Gen(args) => generate::run(*args),
            Command::Link(args) => link::run(*args),
            Command::Manuals(args) => manuals::run(args),
        }
    }
}
