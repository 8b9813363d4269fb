//! `thintcp connect`: the player's end of the carrier, for a game that knows nothing of it.

mod address;
mod bridge;
mod dialler;
mod helper;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use thintcp_settings::{TcpSettings, Time};
use thintcp_tun::Config;
use tokio::net::TcpListener;

pub(crate) use self::address::HostPort;
use self::address::local_address;
pub(crate) use self::dialler::Dialler;
pub(crate) use self::helper::Helper;
use self::helper::say;
use crate::error::{Context, Remedy, Result};

const REPORT_EVERY: Duration = Duration::from_secs(10);
/// ssh signals its proxy as it exits, when its last words may still be in our input.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Protect a game's connection both ways, from this machine and without root
///
/// The server must run `thintcp-tun --carrier`. Leave this running, and point the game at the
/// local port. Where UDP gets no answer, a connection uses plain TCP. Nothing is encrypted.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  \
    thintcp connect game.example.org:7000 --carrier-port 7001 --listen 127.0.0.1:7000\n  \
    ssh -o ProxyCommand='thintcp connect %h:%p --carrier-port 7001 --stdio' game.example.org")]
pub(crate) struct Args {
    /// The server, as the game would dial it
    #[arg(value_name = "HOST:PORT")]
    server: HostPort,
    /// The UDP port of the server's carrier
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    carrier_port: u16,
    /// Where the game is to connect [default: the server's port, on 127.0.0.1]
    #[arg(long, value_name = "[IP:]PORT", value_parser = local_address)]
    listen: Option<SocketAddr>,
    /// Carry standard input and output instead, as ssh's ProxyCommand
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// How often to show the RTT and the losses repaired; 0 for never [default: 10s, or 0 with --stdio]
    #[arg(long, value_name = "TIME")]
    report_every: Option<Time>,
    #[command(flatten)]
    tcp: TcpSettings,
}

/// The defaults give a transfer an even share behind a home router's queue: bursts of the
/// carrier's small packets would lose there, and so would a window fitted to the empty path.
fn tcp_config(chosen: &TcpSettings) -> Result<Config> {
    let mut tcp = Config::default();
    (tcp.pacing, tcp.recv_autotune) = (true, false);
    (chosen.apply(&mut tcp)).context("the TCP settings are wrong")?;
    Ok(tcp)
}

pub(crate) fn run(args: Args) -> Result {
    let default = (!args.stdio).then_some(REPORT_EVERY);
    let report_every = args.report_every.map(|time| time.0).or(default);
    let on_loopback = (Ipv4Addr::LOCALHOST, args.server.port).into();
    let tcp = tcp_config(&args.tcp)?;
    let helper = Helper {
        say,
        report_every: report_every.filter(|interval| !interval.is_zero()),
        dialler: Dialler {
            server: args.server,
            carrier_port: args.carrier_port,
            tcp,
        },
    };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build();
    let runtime = runtime.context("cannot start the runtime")?;
    let outcome = match args.stdio {
        true => runtime.block_on(proxy(helper)),
        false => runtime.block_on(listen(helper, args.listen.unwrap_or(on_loopback))),
    };
    // This resets the connections that are left. It does not wait for a read of standard input.
    runtime.shutdown_background();
    outcome
}

async fn listen(helper: Helper, address: SocketAddr) -> Result {
    let listener = TcpListener::bind(address).await;
    let (address, listener) = listener
        .and_then(|listener| Ok((listener.local_addr()?, listener)))
        .context(format!("cannot listen on {address}"))
        .fix("give --listen a free port from 1024 up, and point the game at that")?;
    let stopped = stop_signal().context("cannot catch signals")?;
    let server = &helper.dialler.server;
    say(&format_args!(
        "Listening on {address}, for {server}. Point the game there; Ctrl-C stops."
    ));
    tokio::select! {
        () = helper.serve(listener) => {}
        () = stopped => {}
    }
    Ok(())
}

async fn proxy(helper: Helper) -> Result {
    let stopped = stop_signal().context("cannot catch signals")?;
    let stopped = async {
        stopped.await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        outcome = helper.serve_stdio() => outcome,
        () = stopped => Ok(()),
    }
}

/// Catches what would end the process. No kernel would tell the server that we have gone.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

/// Catches what would end the process. No kernel would tell the server that we have gone.
#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};
    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}

#[cfg(test)]
mod tests {
    use thintcp_settings::Source;

    use super::*;

    #[test]
    fn it_paces_and_offers_its_whole_buffer_unless_told_otherwise() {
        for (keys, expected) in [
            ("", (true, false)),
            ("pacing = false\nrecv_autotune = true", (false, true)),
        ] {
            let tcp = tcp_config(&Source::new("tcp", keys).parse().unwrap()).unwrap();
            assert_eq!((tcp.pacing, tcp.recv_autotune), expected, "{keys}");
        }
    }
}
