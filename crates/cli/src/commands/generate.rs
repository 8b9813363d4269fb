//! `thintcp gen`: test traffic from a profile.

use std::sync::Arc;
use std::time::Duration;

use thintcp_settings::{Size, Time};
use thintcp_sim::traffic::{Distribution, Profile, Write};

use super::peer::Peer;
use crate::error::{Context, Result};
use crate::traffic::{Part, Writes};

const BULK_MESSAGE: u64 = 1 << 16;

/// Send test traffic, check every byte, and report latency
///
/// Run it twice, with --listen and with --connect. Each end sends what its own
/// flags say, and reports on what it receives. An end without --duration or
/// --bulk goes on until its peer stops, or until Ctrl-C.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What to send: bzflag, skype, tick20, wow, anarchy, ssh, rdp, halo3 or casa [default: nothing]
    #[arg(long, value_name = "NAME", group = "traffic")]
    profile: Option<Profile>,
    /// Send messages of this size: 120B, exp:100B, uniform:20B:200B, normal:MEAN:SD, ...
    #[arg(long, value_name = "SIZES", group = "traffic", requires = "gap")]
    size: Option<Distribution<Size>>,
    /// The time between those messages: 50ms, exp:24ms, lognormal:MEDIAN:MEAN, ...
    #[arg(long, value_name = "GAPS", requires = "size")]
    gap: Option<Distribution<Time>>,
    /// Send this much as fast as possible
    #[arg(
        long,
        value_name = "SIZE",
        group = "traffic",
        conflicts_with = "duration"
    )]
    bulk: Option<Size>,
    /// How long to send on each connection
    #[arg(long, value_name = "TIME", requires = "traffic")]
    duration: Option<Time>,
    /// Fixes the sizes and gaps
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    peer: Peer,
}

pub(super) fn run(args: Args) -> Result {
    let shaped = args
        .size
        .zip(args.gap)
        .map(|(size, gap)| Profile::new(size, gap));
    let profile = shaped
        .transpose()
        .context("cannot send that traffic")?
        .or(args.profile);
    let mut part = Part::following(profile, args.seed, args.peer.measured());
    if let Some(Size(total)) = args.bulk {
        part.writes = Arc::new(move |_| bulk(total));
        part.leads = true;
    } else if let Some(Time(duration)) = args.duration {
        let endless = part.writes;
        part.writes = Arc::new(move |n| Box::new(endless(n).take_while(move |w| w.at < duration)));
        part.leads = true;
    }
    args.peer.run(&part)
}

fn bulk(total: u64) -> Writes {
    let starts = (0..total).step_by(BULK_MESSAGE as usize);
    Box::new(starts.map(move |start| Write {
        at: Duration::ZERO,
        size: BULK_MESSAGE.min(total - start) as usize,
    }))
}
