//! The command line of `thintcp-tun`.

use std::path::PathBuf;

use thintcp_daemon::{Listener, Settings, Sources};

use crate::error::{Error, Result, print};

/// Hide packet loss from the players of an unmodified server, from beside it or as a relay
///
/// SIGHUP reloads the config file. SIGTERM or Ctrl-C ends shadow mode at once. A relay stops
/// taking players and waits for the others to leave; a second signal resets them.
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "thintcp-tun", version, args_override_self = true)]
#[command(
    after_help = "Examples:\n  thintcp-tun --shadow eth0 --ports 7000,7100-7199\n  thintcp-tun --steer --transparent --backend 127.0.0.1:7000"
)]
pub(crate) struct Args {
    #[command(flatten)]
    listener: Listener,
    /// Read settings from this TOML file; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Change nothing, and report what would go wrong
    #[arg(long)]
    check: bool,
    /// Undo the host settings that a crashed daemon left, and exit
    #[arg(long, exclusive = true)]
    clean_up: bool,
    #[command(flatten)]
    settings: Settings,
}

pub(crate) fn run(args: Args) -> Result {
    let sources = Sources {
        file: args.config,
        listener: args.listener,
        settings: args.settings,
    };
    if args.clean_up {
        clean_up()
    } else if args.check {
        check(&sources)
    } else {
        thintcp_daemon::run(&sources)
    }
}

fn clean_up() -> Result {
    print(match thintcp_daemon::clean_up()? {
        true => "The host's settings are as they were before any daemon ran.\n",
        false => "A running daemon needs the host's settings, and will restore them itself.\n",
    })
}

fn check(sources: &Sources) -> Result {
    let report = thintcp_daemon::check(sources)?;
    print(report.text)?;
    match report.problems {
        0 => Ok(()),
        1 => Err(Error::new("the check found a problem")),
        count => Err(Error::new(format!("the check found {count} problems"))),
    }
}
