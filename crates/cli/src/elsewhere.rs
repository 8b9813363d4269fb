//! The two programs on systems other than Linux, where only the player's helper runs.

use clap::Parser;

use crate::connect;
use crate::error::{Error, Result};

/// The player's end of thintcp, a TCP that hides loss on thin streams
#[derive(Debug, Parser)]
#[command(name = "thintcp", version)]
#[command(after_help = "The demo, the simulator and the measuring tools need Linux.")]
enum Tools {
    Connect(connect::Args),
}

pub(crate) fn tools() -> Result {
    let Tools::Connect(args) = Tools::parse();
    connect::run(args)
}

pub(crate) fn daemon() -> Result {
    Err(Error::new("thintcp-tun runs only on Linux")
        .fix("run it on the server; a player needs only `thintcp connect`"))
}
