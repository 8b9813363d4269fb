//! A socket for whole IP packets.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::{fmt, io};

use thintcp_core::{Endpoint, Error};

use super::Stack;
use super::signal::Signal;

/// Receives the IP packets that the stack has no use for, and sends any packet.
///
/// While it is open it gets:
///
/// - protocols other than TCP and UDP, and the ICMP that concerns no socket;
/// - UDP for a port without a socket;
/// - packets for other addresses, multicast and broadcast among them;
/// - pings for addresses that are the stack's only by
///   [`any_address`](crate::EndpointConfig::any_address), which it would otherwise answer.
///
/// Past [`datagram_buffer`](crate::EndpointConfig::datagram_buffer), packets are dropped.
pub struct IpSocket {
    stack: Stack,
    arrived: Arc<Signal>,
}

impl IpSocket {
    pub(super) fn new(stack: Stack) -> io::Result<Self> {
        let arrived = stack.shared().call(|state, _| {
            if state.engine.endpoint.keep_unhandled(true) {
                return Err(Error::AddrInUse);
            }
            Ok(Arc::clone(&state.unhandled))
        })?;
        Ok(Self { stack, arrived })
    }

    /// Waits for a packet, which begins with its IP header. It is longer than the MTU if it was
    /// reassembled from fragments, or if a device with offloads merged TCP segments.
    ///
    /// # Cancel safety
    ///
    /// Cancel-safe: no packet is taken unless it completes.
    pub async fn recv(&self) -> io::Result<Vec<u8>> {
        self.arrived.retry(|| self.try_recv()).await
    }

    /// Like [`recv`](Self::recv), but fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
    pub fn try_recv(&self) -> io::Result<Vec<u8>> {
        self.stack.shared().query(Endpoint::next_unhandled)
    }

    /// The polled form of [`recv`](Self::recv). Only the last caller is woken.
    pub fn poll_recv(&self, cx: &mut Context<'_>) -> Poll<io::Result<Vec<u8>>> {
        self.arrived.poll(cx, || self.try_recv())
    }

    /// Sends a packet as it is. It never waits: a packet that the device has no room for is lost.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) if it exceeds the MTU, or is no IP packet.
    pub fn send(&self, packet: &[u8]) -> io::Result<()> {
        let shared = self.stack.shared();
        shared.send(|endpoint| endpoint.send_packet(packet))
    }
}

impl Drop for IpSocket {
    fn drop(&mut self) {
        let shared = self.stack.shared();
        shared.update(|state, _| state.engine.endpoint.keep_unhandled(false));
    }
}

impl fmt::Debug for IpSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IpSocket").finish_non_exhaustive()
    }
}
