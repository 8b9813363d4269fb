//! One end of a test connection, whatever it sends: its flags, its TCP and its report.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::json;
use thintcp_settings::{TcpSettings, Time};
use thintcp_tun::device::Tun;
use thintcp_tun::{Config, EndpointConfig, IpNet, Stack};
use tokio::signal::unix::{SignalKind, signal};

use crate::error::{Context, Error, Remedy, Result, print};
use crate::traffic::{self, Measured, Part, Report};
use crate::{lab, limits, subnet};

/// thintcp ends with the process, so it gets this long to deliver what was written.
const LINGER: Duration = Duration::from_secs(60);

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("role").required(true))]
pub(super) struct Peer {
    /// Be the server, on this address
    #[arg(long, value_name = "IP:PORT", group = "role")]
    listen: Option<SocketAddr>,
    /// Be the client of this server
    #[arg(long, value_name = "IP:PORT", group = "role")]
    connect: Option<SocketAddr>,
    /// How many connections to open [default: 1], or to serve before exiting [default: no limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    connections: Option<u64>,
    /// Leave the start of each connection out of the latencies
    #[arg(long, value_name = "TIME", default_value = "0s")]
    warm_up: Time,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// The kernel's congestion controller [default: the system's]
    #[arg(long, value_name = "NAME", conflicts_with = "tun")]
    kernel_cc: Option<String>,
    /// Use thintcp on this TUN device, in place of the kernel's TCP
    #[arg(long, value_name = "NAME")]
    tun: Option<String>,
    /// The host's end of that device. A client takes the next address as its own
    #[arg(
        long,
        value_name = "CIDR",
        default_value = "10.78.0.1/24",
        requires = "tun"
    )]
    host_addr: IpNet,
    #[command(flatten)]
    tcp: TcpSettings,
}

impl Peer {
    pub(super) fn listens(&self) -> bool {
        self.listen.is_some()
    }

    pub(super) fn measured(&self) -> Measured {
        Measured::After(self.warm_up.0)
    }

    /// Plays `part`, prints the report, and fails if any connection did.
    pub(super) fn run(&self, part: &Part) -> Result {
        limits::raise_descriptor_limit();
        let started = Instant::now();
        lab::runtime()?.block_on(async {
            let play = async {
                match &self.tun {
                    Some(name) => self.over_thintcp(name, part).await,
                    None => self.over_kernel(part).await,
                }
            };
            tokio::select! {
                biased;
                interrupted = stop_on_signal(part) => interrupted,
                played = play => played,
            }
        })?;
        let report = part.tally.snapshot();
        print(if self.json {
            to_json(&report, started.elapsed())
        } else {
            to_text(&report)
        })?;
        report.first_failure.map_or(Ok(()), |cause| {
            Err(Error::new(format!("{} of the connections failed", report.failures)).cause(cause))
        })
    }

    async fn over_kernel(&self, part: &Part) -> Result {
        if self
            .tcp
            .config()
            .is_ok_and(|config| config != Config::default())
        {
            return Err(
                Error::new("thintcp's settings do not apply to the kernel's TCP")
                    .fix("add --tun thin0 to use thintcp, or choose a controller with --kernel-cc"),
            );
        }
        let controller = &self.kernel_cc;
        if let Some(address) = self.listen {
            let listener = listening(address, traffic::listen(address, controller.as_deref()))?;
            let accept = async || Ok(listener.accept().await?.0);
            part.serve(self.count(), accept).await;
        } else if let Some(server) = self.connect {
            part.dial(self.count(), || {
                traffic::connect(server, controller.clone())
            })
            .await;
        }
        Ok(())
    }

    async fn over_thintcp(&self, device: &str, part: &Part) -> Result {
        let mut config = EndpointConfig::default();
        config.connection = self.tcp.config().context("the TCP settings are wrong")?;
        let named = self
            .listen
            .map(|listen| listen.ip())
            .filter(|ip| !ip.is_unspecified());
        config.addresses = vec![named.map_or_else(|| subnet::neighbour(self.host_addr), Ok)?];
        let tun = Tun::builder(device).address(self.host_addr).open()?;
        let stack = Stack::with_config(tun, config).context("cannot start thintcp")?;
        if let Some(address) = self.listen {
            let listener = listening(address, stack.bind(address).await)?;
            let accept = async || Ok(listener.accept().await?.0);
            part.serve(self.count(), accept).await;
        } else if let Some(server) = self.connect {
            let connect = |stack: Stack| async move { stack.connect(server).await };
            part.dial(self.count(), || connect(stack.clone())).await;
        }
        stack
            .shutdown(LINGER)
            .await
            .context("the last bytes may not have arrived")
    }

    fn count(&self) -> u64 {
        let default = if self.listen.is_some() { u64::MAX } else { 1 };
        self.connections.unwrap_or(default)
    }
}

fn listening<L>(address: SocketAddr, listener: std::io::Result<L>) -> Result<L> {
    let listener = listener
        .context(format!("cannot listen on {address}"))
        .fix("choose a free port on one of this host's addresses")?;
    eprintln!("Listening on {address}.");
    Ok(listener)
}

/// The first signal ends the streams in good order; returns at the second.
async fn stop_on_signal(part: &Part) -> Result {
    let catch = |kind| signal(kind).context("cannot catch signals");
    let (mut int, mut term) = (
        catch(SignalKind::interrupt())?,
        catch(SignalKind::terminate())?,
    );
    for _ in 0..2 {
        tokio::select! {
            _ = int.recv() => {}
            _ = term.recv() => {}
        }
        part.stop.send_replace(true);
    }
    Err(Error::new("interrupted before the streams had ended"))
}

fn to_json(report: &Report, elapsed: Duration) -> String {
    let object = json!({
        "connections": report.connections,
        "failures": report.failures,
        "seconds": elapsed.as_secs_f64(),
        "messages_sent": report.messages_sent,
        "bytes_sent": report.bytes_sent,
        "messages_received": report.messages_received,
        "bytes_received": report.bytes_received,
        "messages_early": report.early,
        "latency_ms": report.latency.percentiles(),
    });
    format!("{object:#}\n")
}

fn to_text(report: &Report) -> String {
    let mut text = format!(
        "connections  {}, {} failed\nsent         {} messages, {} bytes\nreceived     {} messages, {} bytes\n",
        report.connections,
        report.failures,
        report.messages_sent,
        report.bytes_sent,
        report.messages_received,
        report.bytes_received,
    );
    if let Some(ms) = report.latency.percentiles() {
        text += &format!(
            "latency, ms  p50 {:.1}, p99 {:.1}, p99.9 {:.1}, max {:.1}\n",
            ms.p50, ms.p99, ms.p999, ms.max
        );
    }
    if report.early > 0 {
        text += "The peer's clock is ahead of this host's, so these latencies are too low.\n";
    }
    text
}
