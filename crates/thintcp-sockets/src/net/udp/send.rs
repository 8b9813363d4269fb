//! The many spellings of sending a datagram.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};

use tokio::io::Interest;
use tokio::net::{ToSocketAddrs, lookup_host};
use tokio::task::coop;

use super::UdpSocket;
use crate::net::first_that_works;

/// Sending. A datagram holds up to 65,507 bytes over IPv4, and 65,527 over IPv6.
impl UdpSocket {
    fn post(&self, bytes: &[u8], from: Option<SocketAddr>, to: SocketAddr) -> io::Result<usize> {
        let (shared, ttl) = (self.stack.shared(), self.ttl.load(Relaxed));
        shared.send(|endpoint| endpoint.send_udp(self.id, from, to, ttl, bytes))?;
        Ok(bytes.len())
    }

    /// Sends a datagram from any address that the socket receives for.
    ///
    /// # Errors
    ///
    /// [`AddrNotAvailable`](io::ErrorKind::AddrNotAvailable) if `from` is no such address, if the
    /// two are of different families, or if `to` names no single host and port.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is sent unless it completes.
    pub async fn send_from_to(
        &self,
        bytes: &[u8],
        from: SocketAddr,
        to: SocketAddr,
    ) -> io::Result<usize> {
        coop::consume_budget().await;
        self.try_send_from_to(bytes, from, to)
    }

    /// Like [`send_from_to`](Self::send_from_to), outside an async function.
    pub fn try_send_from_to(
        &self,
        bytes: &[u8],
        from: SocketAddr,
        to: SocketAddr,
    ) -> io::Result<usize> {
        self.post(bytes, Some(from), to)
    }

    /// Sends a datagram to the first of the addresses that the socket can send to.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is sent unless it completes.
    pub async fn send_to(&self, bytes: &[u8], address: impl ToSocketAddrs) -> io::Result<usize> {
        coop::consume_budget().await;
        let send = |to| async move { self.try_send_to(bytes, to) };
        first_that_works(lookup_host(address).await?, send).await
    }

    /// Like [`send_to`](Self::send_to), outside an async function.
    pub fn try_send_to(&self, bytes: &[u8], to: SocketAddr) -> io::Result<usize> {
        self.post(bytes, None, to)
    }

    /// The polled form of [`send_to`](Self::send_to).
    pub fn poll_send_to(
        &self,
        cx: &mut Context<'_>,
        bytes: &[u8],
        to: SocketAddr,
    ) -> Poll<io::Result<usize>> {
        ready!(coop::poll_proceed(cx)).made_progress();
        Poll::Ready(self.try_send_to(bytes, to))
    }

    /// Sends a datagram to the peer that was given to [`connect`](Self::connect).
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: nothing is sent unless it completes.
    pub async fn send(&self, bytes: &[u8]) -> io::Result<usize> {
        coop::consume_budget().await;
        self.try_send(bytes)
    }

    /// Like [`send`](Self::send), outside an async function.
    pub fn try_send(&self, bytes: &[u8]) -> io::Result<usize> {
        self.try_send_to(bytes, self.peer_addr()?)
    }

    /// The polled form of [`send`](Self::send).
    pub fn poll_send(&self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_send_to(cx, bytes, self.peer_addr()?)
    }

    /// Returns at once, since sending never waits.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn writable(&self) -> io::Result<()> {
        self.ready(Interest::WRITABLE).await.map(drop)
    }

    /// The polled form of [`writable`](Self::writable).
    pub fn poll_send_ready(&self, _cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.readiness(Interest::WRITABLE).map(drop))
    }
}
