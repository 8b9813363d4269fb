//! Reaches the server: through its carrier if that answers, and otherwise by plain TCP.

use std::io;
use std::io::ErrorKind::{ConnectionRefused, ConnectionReset};
use std::net::SocketAddr;
use std::time::Duration;

use thintcp_tun::device::Carrier;
use thintcp_tun::{Config, EndpointConfig, Stack};
use tokio::net::{TcpStream, lookup_host};

use super::address::HostPort;
use crate::error::{Context, Error, Remedy, Result};

/// Within a second, and yet above the 600 ms round trip of a geostationary satellite.
const UDP_PATIENCE: Duration = Duration::from_millis(800);

/// The server, and how to reach it.
#[derive(Debug, Clone)]
pub(crate) struct Dialler {
    pub(crate) server: HostPort,
    pub(crate) carrier_port: u16,
    pub(crate) tcp: Config,
}

/// A connection through the carrier. It has a UDP socket of its own.
pub(super) struct Carried {
    pub(super) stream: thintcp_tun::TcpStream,
    pub(super) stack: Stack,
}

impl Dialler {
    /// Asked for each connection, since a helper may run for longer than a name stays the same.
    pub(super) async fn resolve(&self) -> Result<Vec<SocketAddr>> {
        let found = lookup_host((&*self.server.host, self.server.port)).await;
        let found = found.context(format!("cannot find {}", self.server.host));
        let found = found.fix("check the spelling, and that this machine is online")?;
        Ok(found.collect())
    }

    /// `None` if UDP does not get through.
    pub(super) async fn carried(&self, addresses: &[SocketAddr]) -> Result<Option<Carried>> {
        match self.try_carrier(addresses).await {
            Ok(carried) => Ok(Some(carried)),
            // Some limits apply just after the handshake, and the reset may overtake our return.
            Err(error) if matches!(error.kind(), ConnectionRefused | ConnectionReset) => Err(
                Error::new(format!("{} refused the connection", self.server))
                    .cause("no game runs on that port, or the server has no room for you")
                    .fix("check the port, or ask the server's operator"),
            ),
            Err(_) => Ok(None),
        }
    }

    async fn try_carrier(&self, addresses: &[SocketAddr]) -> io::Result<Carried> {
        let mut carriers = addresses.to_vec();
        for address in &mut carriers {
            address.set_port(self.carrier_port);
        }
        let builder = Carrier::builder().answer_timeout(UDP_PATIENCE);
        let mut config = EndpointConfig::default();
        config.addresses = Carrier::ADDRESSES.into();
        config.connection = self.tcp.clone();
        let stack = Stack::with_config(builder.dial(&carriers[..])?, config)?;
        // One attempt is enough: the carrier tries all addresses at once.
        let stream = stack.connect(&addresses[..addresses.len().min(1)]).await?;
        Ok(Carried { stream, stack })
    }

    /// `own` is where this helper listens, if it does.
    pub(super) async fn plain(
        &self,
        addresses: &[SocketAddr],
        own: Option<SocketAddr>,
    ) -> Result<TcpStream> {
        let what = format!("cannot connect to {}", self.server);
        let leads_here = |to: &SocketAddr| {
            own.is_some_and(|own| {
                let is_here = to.ip().is_unspecified() || to.ip() == own.ip();
                let is_any = own.ip().is_unspecified() && is_local(*to);
                own.port() == to.port() && (is_here || is_any)
            })
        };
        if addresses.iter().any(leads_here) {
            return Err(Error::new(what)
                .cause("that is where this helper listens, so it would dial itself")
                .fix("name the real server, or give --listen another port"));
        }
        let stream = TcpStream::connect(addresses).await;
        let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
        stream
            .context(what)
            .fix("check the name and both ports, and that the server is up")
    }
}

/// Only an address of this machine can be bound.
fn is_local(mut address: SocketAddr) -> bool {
    address.set_port(0);
    std::net::UdpSocket::bind(address).is_ok()
}
