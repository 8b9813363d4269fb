//! A UDP socket.

mod receive;
mod send;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{fmt, io};

use thintcp_core::{Endpoint, Error, UdpId};
use thintcp_io::plumbing::io_error;
use tokio::io::{Interest, Ready};
use tokio::net::{ToSocketAddrs, lookup_host};

use super::signal::Signal;
use super::{Stack, first_that_works};

/// A UDP socket, with the methods of [`tokio::net::UdpSocket`] for unicast.
///
/// [`recv_from_to`](Self::recv_from_to) and [`send_from_to`](Self::send_from_to) name both
/// addresses of a datagram, for a socket that stands in for many.
///
/// Sending never waits: a datagram that the device has no room for is lost, as on the network.
/// One that exceeds the MTU leaves in fragments. Past
/// [`datagram_buffer`](crate::EndpointConfig::datagram_buffer), those that arrive are dropped.
///
/// ```no_run
/// # async fn echo_for_everyone(stack: thintcp_sockets::Stack) -> std::io::Result<()> {
/// let socket = stack.bind_udp_all_ports()?;
/// let mut buffer = vec![0; 65_535];
/// loop {
///     let (len, client, server) = socket.recv_from_to(&mut buffer).await?;
///     socket.send_from_to(&buffer[..len], server, client).await?;
/// }
/// # }
/// ```
pub struct UdpSocket {
    stack: Stack,
    id: UdpId,
    arrived: Arc<Signal>,
    ttl: AtomicU8,
}

impl UdpSocket {
    /// Binds on the [default stack](Stack::make_default), to the first of the addresses that
    /// can be bound. Port 0 picks a free port.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is bound unless it completes.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        Stack::the_default()?.bind_udp(address).await
    }

    pub(super) fn new(
        stack: Stack,
        bind: impl FnOnce(&mut Endpoint) -> Result<UdpId, Error>,
    ) -> io::Result<Self> {
        let (id, arrived) = stack.shared().call(|state, _| {
            let id = bind(&mut state.engine.endpoint)?;
            Ok((id, Arc::clone(state.udp.entry(id).or_default())))
        })?;
        let ttl = stack.default_config().ttl.into();
        Ok(Self {
            stack,
            id,
            arrived,
            ttl,
        })
    }

    /// Sets the peer of [`send`](Self::send), and takes datagrams from no other. If its port
    /// turns out to be closed, one later call fails with
    /// [`ConnectionRefused`](io::ErrorKind::ConnectionRefused).
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing changes unless it completes.
    pub async fn connect(&self, address: impl ToSocketAddrs) -> io::Result<()> {
        first_that_works(lookup_host(address).await?, |peer| async move {
            self.query(|endpoint| endpoint.connect_udp(self.id, peer))
        })
        .await
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.query(|endpoint| Ok(endpoint.udp_addrs(self.id)?.0))
    }

    /// The address given to [`connect`](Self::connect).
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        let (_, peer) = self.query(|endpoint| endpoint.udp_addrs(self.id))?;
        let missing = "the socket has no peer: call connect first, or use send_to";
        peer.ok_or_else(|| io::Error::new(io::ErrorKind::NotConnected, missing))
    }

    /// Waits until any part of `interest` is ready, and says which.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        self.arrived.retry(|| self.readiness(interest)).await
    }

    fn readiness(&self, interest: Interest) -> io::Result<Ready> {
        self.query(|endpoint| {
            let readable = interest.is_readable() && endpoint.is_udp_readable(self.id);
            match (readable, interest.is_writable()) {
                (true, true) => Ok(Ready::READABLE | Ready::WRITABLE),
                (true, false) => Ok(Ready::READABLE),
                (false, true) => Ok(Ready::WRITABLE),
                (false, false) => Err(Error::WouldBlock),
            }
        })
    }

    /// Takes the error that the next call would report.
    pub fn take_error(&self) -> io::Result<Option<io::Error>> {
        self.query(|endpoint| Ok(endpoint.take_udp_error(self.id).map(io_error)))
    }

    /// The time to live, or hop limit, of the datagrams that it sends.
    pub fn ttl(&self) -> io::Result<u32> {
        Ok(self.ttl.load(Relaxed).into())
    }

    /// Sets what [`ttl`](Self::ttl) returns.
    pub fn set_ttl(&self, ttl: u32) -> io::Result<()> {
        let Ok(ttl @ 1..) = u8::try_from(ttl) else {
            let problem = format!("a ttl of {ttl} is out of range: use 1 to 255");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        };
        self.ttl.store(ttl, Relaxed);
        Ok(())
    }

    fn query<T>(&self, query: impl FnOnce(&mut Endpoint) -> Result<T, Error>) -> io::Result<T> {
        self.stack.shared().query(query)
    }
}

impl Drop for UdpSocket {
    fn drop(&mut self) {
        self.stack.shared().update(|state, _| {
            state.udp.remove(&self.id);
            state.engine.endpoint.close_udp(self.id);
        });
    }
}

impl fmt::Debug for UdpSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpSocket")
            .field("local", &self.local_addr().ok())
            .field("peer", &self.peer_addr().ok())
            .finish()
    }
}
