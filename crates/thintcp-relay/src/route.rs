//! Where the relay listens, and where it takes those connections.

use std::net::SocketAddr;
use std::time::Duration;

use thintcp_core::Config;

use crate::ProxyProtocol;

/// Which side of a [`Route`] is thintcp.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Clients reach thintcp, and the kernel's TCP carries them on to the backend.
    Inbound,
    /// Clients reach a kernel socket, and thintcp carries them on to the backend.
    Outbound,
    /// Like `Inbound`, for clients that come through the relay's [carrier](crate::Builder::carrier).
    Carried,
}

/// One listener and its backends.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Route {
    /// Which side is thintcp.
    pub direction: Direction,
    /// Where clients connect. With the direction, it names the route.
    pub listen: SocketAddr,
    /// Where to take them. Each address is tried in turn.
    pub backends: Vec<SocketAddr>,
    /// The settings of thintcp's side. Its keepalive applies to the kernel's side too.
    pub tcp: Config,
    /// Whether an inbound route connects from the client's own IP address, to the
    /// backends of that family. It needs `CAP_NET_ADMIN`, and a route back for the replies.
    pub transparent: bool,
    /// The `SO_MARK` of an inbound route's backend sockets.
    pub mark: Option<u32>,
    /// The header that tells the backend who the client is.
    pub proxy_protocol: Option<ProxyProtocol>,
    /// Behind address translation: given a client's address and thintcp's, finds the one that the
    /// client dialled, for that header. It is called on the packet threads, so it must not block.
    pub original_destination: Option<fn(SocketAddr, SocketAddr) -> Option<SocketAddr>>,
    /// How long each backend has to accept; 10 s by default.
    pub connect_timeout: Duration,
    /// How many handshakes may be under way, and how many connections may wait to be accepted;
    /// 1024 by default. Further handshakes get a SYN cookie.
    pub backlog: usize,
}

impl Route {
    /// A route that listens on thintcp, in front of a server.
    pub fn inbound(listen: SocketAddr, backends: Vec<SocketAddr>) -> Self {
        Self {
            direction: Direction::Inbound,
            listen,
            backends,
            tcp: Config::default(),
            transparent: false,
            mark: None,
            proxy_protocol: None,
            original_destination: None,
            connect_timeout: Duration::from_secs(10),
            backlog: 1024,
        }
    }

    /// A route that listens on a kernel socket, and dials out from the endpoint's addresses.
    pub fn outbound(listen: SocketAddr, backends: Vec<SocketAddr>) -> Self {
        Self {
            direction: Direction::Outbound,
            ..Self::inbound(listen, backends)
        }
    }

    /// A route that takes the carrier's clients for the port of `listen`. That has the carrier's
    /// IP address, or `::` for any.
    pub fn carried(listen: SocketAddr, backends: Vec<SocketAddr>) -> Self {
        Self {
            direction: Direction::Carried,
            ..Self::inbound(listen, backends)
        }
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        (self.direction, self.listen) == (other.direction, other.listen)
    }

    /// Whether its clients reach thintcp, on whichever device.
    pub(crate) fn is_inbound(&self) -> bool {
        self.direction != Direction::Outbound
    }
}
