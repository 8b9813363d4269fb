//! The ways in which a player's message can reach an echo server, and come back.

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, SocketAddr};

use thintcp_tun::device::{Carrier, Tun};
use thintcp_tun::relay::{Relay, Route};
use thintcp_tun::{Config, EndpointConfig, Redundancy};

use super::{SERVER, Server, Worker, routed_device};
use crate::connect::{Dialler, Helper, HostPort};
use crate::error::{Context, Result};
use crate::traffic;

const CARRIER_PORT: u16 = 7001;

/// A transport under test, with what it needs on each host.
pub trait Passage: Display + Sync {
    /// Puts itself before the echo server, which has this port on all addresses of its host.
    /// It is called in the server's namespace.
    fn before_server(&self, port: u16) -> Result<Server>;

    /// Puts itself before the players, who dial the address that it returns. It is called in
    /// their namespace, and must open its own connections in the order in which it gets theirs.
    fn before_players(&self, server: SocketAddr) -> Result<Server>;

    /// The controller of the kernel's sockets at both ends; by default the host's.
    fn controller(&self) -> Option<&str> {
        None
    }
}

pub(super) fn direct(address: SocketAddr) -> Server {
    let parts = Box::new(());
    Server { address, parts }
}

/// Where thintcp runs, and its settings.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Protected {
    /// The daemon's relay, with the kernel's TCP on the players' side.
    OnServer(Config),
    /// The daemon's carrier, and the helper of `thintcp connect`.
    AtBothEnds(Config),
}

impl Display for Protected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (place, config) = match self {
            Self::OnServer(config) => ("on the server", config),
            Self::AtBothEnds(config) => ("at both ends", config),
        };
        match config.redundancy {
            Redundancy::Adaptive => f.pad(&format!("thintcp {place}")),
            mode => f.pad(&format!("thintcp {mode} {place}")),
        }
    }
}

impl Passage for Protected {
    fn before_server(&self, port: u16) -> Result<Server> {
        let (backends, limits) = (
            vec![(Ipv4Addr::LOCALHOST, port).into()],
            EndpointConfig::default(),
        );
        let (builder, mut route, tcp) = match self {
            Self::OnServer(tcp) => {
                let (tun, address) = routed_device(true)?;
                let builder = Relay::builder(vec![tun], limits);
                (builder, Route::inbound(address, backends), tcp)
            }
            Self::AtBothEnds(tcp) => {
                let carrier = Carrier::listen((SERVER, CARRIER_PORT));
                let carrier = carrier.context("cannot open the carrier")?;
                let builder = Relay::builder(Vec::<Tun>::new(), limits).carrier(carrier);
                let route = Route::carried((SERVER, port).into(), backends);
                (builder, route, tcp)
            }
        };
        route.tcp = tcp.clone();
        let address = route.listen;
        let relay = builder.start(vec![route]);
        let parts = Box::new(relay.context("cannot start the relay")?);
        Ok(Server { address, parts })
    }

    fn before_players(&self, server: SocketAddr) -> Result<Server> {
        const WHAT: &str = "cannot start the players' helper";
        let Self::AtBothEnds(tcp) = self else {
            return Ok(direct(server));
        };
        let (host, port) = (server.ip().to_string(), server.port());
        let helper = Helper {
            dialler: Dialler {
                server: HostPort { host, port },
                carrier_port: CARRIER_PORT,
                tcp: tcp.clone(),
            },
            report_every: None,
            say: |_| {},
        };
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let worker = Worker::start(|| {
            let listener = traffic::listen(address, None).context(WHAT)?;
            Ok(async move || helper.serve(listener).await)
        })?;
        let parts = Box::new(worker);
        Ok(Server { address, parts })
    }
}
