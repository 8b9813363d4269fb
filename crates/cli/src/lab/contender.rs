//! The ways in which a game server's messages can be put on the wire.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use thintcp_tun::device::Tun;
use thintcp_tun::relay::shadow::{self, Shadow, Watch};
use thintcp_tun::relay::{Relay, Route};
use thintcp_tun::{Config, EndpointConfig, IpNet, Redundancy};

use super::namespace::set_sysctl;
use super::passage::{Passage, direct};
use super::{SERVER, Worker};
use crate::error::{Context, Result};
use crate::traffic::{self, Part};

/// A TCP under test.
pub trait Contender: Display + Sync {
    /// Starts a server that plays `part`. It is called in the server's namespace.
    fn serve(&self, part: Part) -> Result<Server>;
}

/// A running server.
pub struct Server {
    /// Where players connect.
    pub address: SocketAddr,
    /// Whatever must live for as long as it runs.
    pub parts: Box<dyn Send>,
}

/// The kernel's TCP. It parses from a controller's name, with or without `+thin`.
#[derive(Debug, Clone)]
pub struct Kernel {
    controller: String,
    /// No exponential backoff for thin streams, and an RTO floor of 5 ms.
    thin: bool,
}

impl FromStr for Kernel {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let controller = text.trim_end_matches("+thin").to_owned();
        let thin = controller != text;
        Ok(Self { controller, thin })
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thin = if self.thin { "+thin" } else { "" };
        f.pad(&format!("Linux {}{thin}", self.controller))
    }
}

impl Kernel {
    fn tune_host(&self) -> Result {
        if self.thin {
            set_sysctl("ipv4/tcp_thin_linear_timeouts", "1")?;
            set_sysctl("ipv4/tcp_rto_min_us", "5000")?;
        }
        Ok(())
    }
}

impl Contender for Kernel {
    fn serve(&self, part: Part) -> Result<Server> {
        self.tune_host()?;
        kernel_server(SERVER.into(), Some(&self.controller), part)
    }
}

impl Passage for Kernel {
    fn before_server(&self, port: u16) -> Result<Server> {
        self.tune_host().map(|()| direct((SERVER, port).into()))
    }

    fn before_players(&self, server: SocketAddr) -> Result<Server> {
        self.tune_host().map(|()| direct(server))
    }

    fn controller(&self) -> Option<&str> {
        Some(&self.controller)
    }
}

/// The daemon's relay with these settings, before a kernel server on loopback.
#[derive(Debug, Clone)]
pub struct Daemon(pub Config);

impl Display for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("thintcp {}", self.0.redundancy))
    }
}

impl Contender for Daemon {
    fn serve(&self, part: Part) -> Result<Server> {
        let backend = kernel_server(Ipv4Addr::LOCALHOST.into(), None, part)?;
        let (tun, address) = routed_device(true)?;
        let mut route = Route::inbound(address, vec![backend.address]);
        route.tcp = self.0.clone();
        let relay = Relay::builder(vec![tun], EndpointConfig::default()).start(vec![route]);
        let parts = Box::new((relay.context("cannot start the relay")?, backend.parts));
        Ok(Server { address, parts })
    }
}

/// The kernel's CUBIC, and shadow mode with these settings beside it.
#[derive(Debug, Clone)]
pub struct Shadowed(pub Config);

impl Display for Shadowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.redundancy {
            Redundancy::Adaptive => f.pad("thintcp shadow"),
            other => f.pad(&format!("shadow {other}")),
        }
    }
}

impl Contender for Shadowed {
    fn serve(&self, part: Part) -> Result<Server> {
        let Server { address, parts } = kernel_server(SERVER.into(), Some("cubic"), part)?;
        let watch = Watch::new(address.port()..=address.port(), self.0.clone());
        let shadow = Shadow::start(
            shadow::Settings::new(vec!["wan0".into()], vec![watch]),
            drop,
        );
        let parts = Box::new((shadow.context("cannot start shadow mode")?, parts));
        Ok(Server { address, parts })
    }
}

/// A device for a userspace TCP, and the address on it that players can reach.
pub fn routed_device(offload: bool) -> Result<(Tun, SocketAddr)> {
    set_sysctl("ipv4/ip_forward", "1")?;
    let host_end = IpNet::new_assert([10, 78, 0, 1].into(), 24);
    let tun = Tun::builder("thin0").address(host_end).offload(offload);
    Ok((tun.open()?, ([10, 78, 0, 2], 7000).into()))
}

fn kernel_server(ip: IpAddr, controller: Option<&str>, part: Part) -> Result<Server> {
    const WHAT: &str = "cannot start the game server";
    let mut address = SocketAddr::new(ip, 0);
    let worker = Worker::start(|| {
        let listener = traffic::listen(address, controller).context(WHAT)?;
        address = listener.local_addr().context(WHAT)?;
        Ok(async move || {
            part.serve(u64::MAX, async || Ok(listener.accept().await?.0))
                .await
        })
    })?;
    let parts = Box::new(worker);
    Ok(Server { address, parts })
}
