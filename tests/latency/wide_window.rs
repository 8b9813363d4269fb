//! Shadow mode on a host whose window holds no write back.
//!
//! Linux counts its window in packets, so ten ticks fill it, and a follower cannot copy a write
//! that has not left. This contender shows how much of shadow mode's lateness that explains.

use std::fmt::{self, Display};
use std::process::Command;

use thintcp_cli::error::{Context, Error, Result};
use thintcp_cli::lab::{Contender, PLAYERS, Server, Shadowed};
use thintcp_cli::traffic::Part;
use thintcp_tun::Config;

/// Two seconds of ticks.
const PACKETS: &str = "40";

pub struct WideWindow;

impl Display for WideWindow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("thintcp shadow, wide window")
    }
}

impl Contender for WideWindow {
    fn serve(&self, part: Part) -> Result<Server> {
        let mut ip = Command::new("ip");
        ip.args(["route", "add", &PLAYERS.to_string()]);
        ip.args(["dev", "wan0", "initcwnd", PACKETS]);
        match ip.status().context("cannot run ip")?.success() {
            true => Shadowed(Config::default()).serve(part),
            false => Err(Error::new("cannot widen the server's window")),
        }
    }
}
