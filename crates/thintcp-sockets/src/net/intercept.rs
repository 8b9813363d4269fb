//! Connections that wait for the program's decision before their handshake.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use thintcp_core::{ListenerId, Refusal, Request};

use super::connection::Connection;
use super::signal::Signal;
use super::{Stack, TcpStream};

const DEFAULT_BACKLOG: usize = 4096;

/// Shows each attempt to connect before the client has had an answer. It takes every port that
/// has no listener; under [`any_address`](crate::EndpointConfig::any_address), of every address.
///
/// A proxy can so dial upstream first, and let a closed port look closed. Dropping the
/// interceptor resets the requests that still wait.
///
/// ```no_run
/// # async fn serve(stack: thintcp_sockets::Stack) -> std::io::Result<()> {
/// let interceptor = stack.intercept()?;
/// loop {
///     let request = interceptor.next_request().await?;
///     tokio::spawn(async move {
///         match tokio::net::TcpStream::connect(request.local_addr()).await {
///             Ok(mut upstream) => drop(request.accept()?.splice(&mut upstream).await?),
///             Err(error) => request.refuse(error.kind()),
///         }
///         std::io::Result::Ok(())
///     });
/// }
/// # }
/// ```
pub struct Interceptor {
    stack: Stack,
    id: ListenerId,
    requested: Arc<Signal>,
}

impl Interceptor {
    pub(super) fn new(stack: Stack) -> io::Result<Self> {
        let (id, requested) = stack.shared().call(|state, _| {
            let id = state.engine.endpoint.intercept(DEFAULT_BACKLOG, None)?;
            Ok((id, Arc::clone(state.listeners.entry(id).or_default())))
        })?;
        Ok(Self {
            stack,
            id,
            requested,
        })
    }

    /// Waits for a client's SYN. Its repeats are not shown again.
    ///
    /// It fails only when the stack has stopped, and then for good.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no request is taken unless it completes.
    pub async fn next_request(&self) -> io::Result<ConnectionRequest> {
        self.requested.retry(|| self.try_next()).await
    }

    /// The polled form of [`next_request`](Self::next_request). Only the last caller is woken.
    pub fn poll_next_request(&self, cx: &mut Context<'_>) -> Poll<io::Result<ConnectionRequest>> {
        self.requested.poll(cx, || self.try_next())
    }

    fn try_next(&self) -> io::Result<ConnectionRequest> {
        let shared = self.stack.shared();
        Ok(ConnectionRequest {
            request: shared.query(|endpoint| endpoint.next_request(self.id))?,
            stack: self.stack.clone(),
            refusal: Some(Refusal::Reset),
        })
    }

    /// Sets how many requests may wait for a decision; 4,096 by default. Further SYNs are
    /// dropped, and their clients try again.
    pub fn set_backlog(&self, backlog: usize) -> io::Result<()> {
        let shared = self.stack.shared();
        shared.query(|endpoint| endpoint.set_backlog(self.id, backlog))
    }
}

impl Drop for Interceptor {
    fn drop(&mut self) {
        self.stack.shared().unlisten(self.id);
    }
}

impl fmt::Debug for Interceptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interceptor").finish_non_exhaustive()
    }
}

/// A client's attempt to connect, which has had no answer yet. Dropping it resets the client.
///
/// It expires after [`handshake_timeout`](crate::Config::handshake_timeout).
#[must_use = "dropping a request resets the client"]
pub struct ConnectionRequest {
    stack: Stack,
    request: Request,
    /// What dropping it tells the client.
    refusal: Option<Refusal>,
}

impl ConnectionRequest {
    /// The address that the client dialled.
    pub fn local_addr(&self) -> SocketAddr {
        self.request.local
    }

    /// The client's address.
    pub fn peer_addr(&self) -> SocketAddr {
        self.request.remote
    }

    /// Answers the SYN. The stream can be used at once; if the handshake fails, so do its calls.
    ///
    /// # Errors
    ///
    /// [`TimedOut`](io::ErrorKind::TimedOut) if the request has expired or the client has reset
    /// it, and [`QuotaExceeded`](io::ErrorKind::QuotaExceeded) at one of the stack's limits.
    pub fn accept(mut self) -> io::Result<TcpStream> {
        self.refusal = None;
        self.stack.shared().call(|state, now| {
            let id = state.engine.endpoint.admit(now, self.request)?;
            Connection::adopt(&self.stack, state, id, None).map(TcpStream)
        })
    }

    /// Turns the client away, with the nearest thing to `why` that a packet can say.
    ///
    /// | `why` | The client gets | And reports |
    /// |---|---|---|
    /// | `HostUnreachable`, `TimedOut` | An ICMP error | "No route to host" |
    /// | `NetworkUnreachable`, `NetworkDown` | An ICMP error | "Network is unreachable" |
    /// | Any other | A reset | "Connection refused" |
    pub fn refuse(mut self, why: io::ErrorKind) {
        use io::ErrorKind::{HostUnreachable, NetworkDown, NetworkUnreachable, TimedOut};
        self.refusal = Some(match why {
            HostUnreachable | TimedOut => Refusal::HostUnreachable,
            NetworkUnreachable | NetworkDown => Refusal::NetworkUnreachable,
            _ => Refusal::Reset,
        });
    }
}

impl Drop for ConnectionRequest {
    fn drop(&mut self) {
        if let Some(refusal) = self.refusal {
            let shared = self.stack.shared();
            shared.update(|state, _| state.engine.endpoint.refuse(self.request, refusal));
        }
    }
}

impl fmt::Debug for ConnectionRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectionRequest")
            .field("local", &self.request.local)
            .field("peer", &self.request.remote)
            .finish()
    }
}
