//! `thintcp replay`: test traffic with the sizes and timing of a captured connection.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use thintcp_analyze::Recording;
use thintcp_sim::traffic::Write;

use super::files::{capture_error, open_capture, reading_bar, warn};
use super::peer::Peer;
use crate::error::Result;
use crate::traffic::Part;

/// Play a captured connection again, check every byte, and report latency
///
/// Run it twice with the same capture: --listen plays the server's writes, and
/// --connect the client's. Only sizes and times are taken from the capture.
/// `thintcp gen` can stand in for either end.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A pcap or pcapng file, perhaps gzipped; - is standard input
    file: PathBuf,
    /// Play the connection with this end [default: the one with the most writes]
    #[arg(long, value_name = "IP:PORT")]
    connection: Option<SocketAddr>,
    #[command(flatten)]
    peer: Peer,
}

pub(super) fn run(args: Args) -> Result {
    let bar = reading_bar(&[&args.file]);
    let recording = open_capture(&args.file, &bar)
        .map_err(thintcp_analyze::Error::Io)
        .and_then(|capture| Recording::read(capture, args.connection));
    bar.finish_and_clear();
    let recording = recording.map_err(|error| capture_error(&args.file, &error))?;
    recording.warnings.iter().for_each(warn);

    let (end, peer, writes) = if args.peer.listens() {
        (recording.server, recording.client, recording.server_writes)
    } else {
        (recording.client, recording.server, recording.client_writes)
    };
    let seconds = writes.last().map_or(0.0, |last| last.at.as_secs_f64());
    eprintln!(
        "Playing what {end} sent to {peer}: {} writes in {seconds:.1} s.",
        writes.len()
    );

    let mut part = Part::following(None, 0, args.peer.measured());
    part.leads = !writes.is_empty();
    let writes: Arc<[Write]> = writes.into_iter().map(Write::from).collect();
    part.writes = Arc::new(move |_| {
        let writes = Arc::clone(&writes);
        Box::new((0..writes.len()).map(move |index| writes[index]))
    });
    args.peer.run(&part)
}
