//! The many spellings of receiving a datagram.

use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use bytes::BufMut;
use tokio::io::{Interest, ReadBuf};

use super::UdpSocket;
use crate::net::connection::filling;

/// A datagram's length, its sender, and the address that it was sent to.
type Received = (usize, SocketAddr, SocketAddr);

fn with_sender((len, from, _): Received) -> (usize, SocketAddr) {
    (len, from)
}

/// Receiving. What does not fit in the buffer is discarded; 65,535 bytes hold any datagram.
impl UdpSocket {
    fn take(&self, buffer: impl BufMut) -> io::Result<Received> {
        let (envelope, payload) = self.query(|endpoint| endpoint.recv_udp(self.id))?;
        Ok((filling(buffer)(&payload), envelope.from, envelope.to))
    }

    fn look(&self, buffer: impl BufMut) -> io::Result<(usize, SocketAddr)> {
        self.query(|endpoint| {
            let (envelope, payload) = endpoint.peek_udp(self.id)?;
            Ok((filling(buffer)(payload), envelope.from))
        })
    }

    /// Waits for a datagram. Returns its length, its sender, and the address that it was sent to.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no datagram is taken unless it completes.
    pub async fn recv_from_to(
        &self,
        buffer: &mut [u8],
    ) -> io::Result<(usize, SocketAddr, SocketAddr)> {
        self.arrived.retry(|| self.take(&mut *buffer)).await
    }

    /// Like [`recv_from_to`](Self::recv_from_to), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv_from_to(
        &self,
        buffer: &mut [u8],
    ) -> io::Result<(usize, SocketAddr, SocketAddr)> {
        self.take(buffer)
    }

    /// The polled form of [`recv_from_to`](Self::recv_from_to). Only the last caller is woken.
    pub fn poll_recv_from_to(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<(SocketAddr, SocketAddr)>> {
        let received = self.arrived.poll(cx, || self.take(&mut *buffer));
        received.map_ok(|(_, from, to)| (from, to))
    }

    /// Waits for a datagram, and returns its length and its sender.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no datagram is taken unless it completes.
    pub async fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.recv_from_to(buffer).await.map(with_sender)
    }

    /// Like [`recv_from`](Self::recv_from), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.take(buffer).map(with_sender)
    }

    /// The polled form of [`recv_from`](Self::recv_from). Only the last caller is woken.
    pub fn poll_recv_from(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<SocketAddr>> {
        self.poll_recv_from_to(cx, buffer).map_ok(|(from, _)| from)
    }

    /// Waits for a datagram, and returns its length.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no datagram is taken unless it completes.
    pub async fn recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.recv_from_to(buffer).await?.0)
    }

    /// Like [`recv`](Self::recv), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.take(buffer)?.0)
    }

    /// The polled form of [`recv`](Self::recv). Only the last caller is woken.
    pub fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.poll_recv_from_to(cx, buffer).map_ok(drop)
    }

    /// Like [`recv_from`](Self::recv_from), advancing the cursor of `buffer`.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no datagram is taken unless it completes.
    pub async fn recv_buf_from<B: BufMut>(
        &self,
        buffer: &mut B,
    ) -> io::Result<(usize, SocketAddr)> {
        self.arrived.retry(|| self.try_recv_buf_from(buffer)).await
    }

    /// Like [`recv_buf_from`](Self::recv_buf_from), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv_buf_from<B: BufMut>(&self, buffer: &mut B) -> io::Result<(usize, SocketAddr)> {
        self.take(buffer).map(with_sender)
    }

    /// Like [`recv`](Self::recv), advancing the cursor of `buffer`.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no datagram is taken unless it completes.
    pub async fn recv_buf<B: BufMut>(&self, buffer: &mut B) -> io::Result<usize> {
        Ok(self.recv_buf_from(buffer).await?.0)
    }

    /// Like [`recv_buf`](Self::recv_buf), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv_buf<B: BufMut>(&self, buffer: &mut B) -> io::Result<usize> {
        Ok(self.take(buffer)?.0)
    }

    /// Like [`recv_from`](Self::recv_from), but the datagram stays in the socket.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn peek_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.arrived.retry(|| self.look(&mut *buffer)).await
    }

    /// Like [`peek_from`](Self::peek_from), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_peek_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.look(buffer)
    }

    /// The polled form of [`peek_from`](Self::peek_from). Only the last caller is woken.
    pub fn poll_peek_from(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<SocketAddr>> {
        let seen = self.arrived.poll(cx, || self.look(&mut *buffer));
        seen.map_ok(|(_, from)| from)
    }

    /// Like [`recv`](Self::recv), but the datagram stays in the socket.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.peek_from(buffer).await?.0)
    }

    /// Like [`peek`](Self::peek), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.look(buffer)?.0)
    }

    /// The polled form of [`peek`](Self::peek). Only the last caller is woken.
    pub fn poll_peek(
        &self,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.poll_peek_from(cx, buffer).map_ok(drop)
    }

    /// Waits for a datagram, and returns its sender. The datagram stays in the socket.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn peek_sender(&self) -> io::Result<SocketAddr> {
        Ok(self.peek_from(&mut []).await?.1)
    }

    /// Like [`peek_sender`](Self::peek_sender), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_peek_sender(&self) -> io::Result<SocketAddr> {
        Ok(self.try_peek_from(&mut [])?.1)
    }

    /// The polled form of [`peek_sender`](Self::peek_sender). Only the last caller is woken.
    pub fn poll_peek_sender(&self, cx: &mut Context<'_>) -> Poll<io::Result<SocketAddr>> {
        self.arrived.poll(cx, || self.try_peek_sender())
    }

    /// Waits until [`try_recv`](Self::try_recv) would not block.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: it changes nothing.
    pub async fn readable(&self) -> io::Result<()> {
        self.ready(Interest::READABLE).await.map(drop)
    }

    /// The polled form of [`readable`](Self::readable). Only the last caller is woken.
    pub fn poll_recv_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.arrived
            .poll(cx, || self.readiness(Interest::READABLE).map(drop))
    }
}
