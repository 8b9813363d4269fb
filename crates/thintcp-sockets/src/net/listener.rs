//! A listening socket.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;
use std::{fmt, io};

use thintcp_core::{Config, ListenerId};
use thintcp_io::plumbing::lock;
use tokio::net::ToSocketAddrs;

use super::connection::Connection;
use super::options::numeric_options;
use super::signal::Signal;
use super::{Stack, TcpStream};

/// A listening socket, with the methods of [`tokio::net::TcpListener`].
///
/// Bound to `0.0.0.0` or `[::]`, it takes connections to each of the stack's
/// addresses; under [`any_address`](crate::EndpointConfig::any_address), to every
/// address. A stream's [`local_addr`](TcpStream::local_addr) says which was dialled.
/// [`Stack::bind_all_ports`] makes one for every port too.
///
/// Dropping it resets the connections that were not accepted yet. The
/// [crate's front page](crate) has an example.
pub struct TcpListener {
    stack: Stack,
    id: ListenerId,
    address: SocketAddr,
    acceptable: Arc<Signal>,
    config: Mutex<Config>,
    linger: Option<Duration>,
}

impl TcpListener {
    /// Listens on the [default stack](Stack::make_default), at the first of the
    /// addresses that can be bound. Port 0 picks a free port.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is bound unless it completes.
    pub async fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        Stack::the_default()?.bind(address).await
    }

    /// Without an `address`, it takes all ports.
    pub(super) fn new(
        stack: Stack,
        address: Option<SocketAddr>,
        backlog: usize,
        config: Config,
        linger: Option<Duration>,
    ) -> io::Result<Self> {
        let (id, address, acceptable) = stack.shared().call(|state, _| {
            let endpoint = &mut state.engine.endpoint;
            let id = match address {
                Some(address) => endpoint.listen(address, backlog, Some(config.clone()))?,
                None => endpoint.listen_on_all_ports(backlog, Some(config.clone()))?,
            };
            let acceptable = Arc::clone(state.listeners.entry(id).or_default());
            Ok((id, endpoint.listener_addr(id)?, acceptable))
        })?;
        let config = Mutex::new(config);
        Ok(Self {
            stack,
            id,
            address,
            acceptable,
            config,
            linger,
        })
    }

    /// Waits for a connection, and returns it with its peer's address.
    ///
    /// It fails only when the stack has stopped, and then for good.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no connection is taken unless it completes.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        self.acceptable.retry(|| self.try_accept()).await
    }

    /// The polled form of [`accept`](Self::accept). Only the last caller is woken.
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        self.acceptable.poll(cx, || self.try_accept())
    }

    fn try_accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let connection = self.stack.shared().call(|state, _| {
            let id = state.engine.endpoint.accept(self.id)?;
            Connection::adopt(&self.stack, state, id, self.linger)
        })?;
        let peer = connection.peer;
        Ok((TcpStream(connection), peer))
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.address)
    }

    /// The settings that new connections start with.
    pub fn config(&self) -> io::Result<Config> {
        Ok(lock(&self.config).clone())
    }

    /// Changes the settings that new connections start with.
    pub fn configure(&self, change: impl FnOnce(&mut Config)) -> io::Result<()> {
        let mut config = self.config()?;
        change(&mut config);
        let shared = self.stack.shared();
        shared.query(|endpoint| endpoint.configure_listener(self.id, config.clone()))?;
        *lock(&self.config) = config;
        Ok(())
    }

    numeric_options! {
        /// The time to live, or hop limit, that new connections start with.
        ttl, set_ttl = ttl;
    }
}

impl Drop for TcpListener {
    fn drop(&mut self) {
        self.stack.shared().unlisten(self.id);
    }
}

impl fmt::Debug for TcpListener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TcpListener").field(&self.address).finish()
    }
}
