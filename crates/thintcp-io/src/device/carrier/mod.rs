//! TCP segments in UDP datagrams: a device that needs no privilege, on any system.
//!
//! Each connection has a `session`. `protocol` opens, moves and ends them, and does no I/O.

mod datagram;
mod packet;
mod protocol;
mod segment;
mod session;
mod socket;
mod table;
#[cfg(test)]
mod tests;
mod tokens;
#[cfg(windows)]
mod watcher;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;
use std::{fmt, io};

pub use self::protocol::{Protocol, Wire};
pub use self::session::{Path, Timeouts};
use self::socket::Socket;
use super::{Capabilities, Deliver, Device, Instant, MAX_PACKET_LEN, Outgoing};
use crate::util::random_bytes;

/// The IPv4 packet whose segment fills a datagram.
const MTU: u16 = (datagram::MAX_LEN - datagram::HEADER_LEN + segment::OMITTED_LEN + 20) as u16;
/// Keeps sums of times from overflowing.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// A UDP socket that carries TCP between two thintcp stacks, so that both directions are
/// protected. It needs no privilege, and adds no encryption.
///
/// A connection passes NATs, and survives a change of the player's address. The server's stack
/// knows the player by the address and UDP port from which the connection was opened.
///
/// ```
/// use thintcp_io::device::Carrier;
///
/// let server = Carrier::listen("127.0.0.1:0")?;
/// let player = Carrier::dial(server.local_addr()?)?;
/// // Give each to a `Stack`, with `Carrier::ADDRESSES`. The server then binds "[::]:7000",
/// // and the player connects to the server's address with that port.
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Carrier {
    protocol: Protocol,
    socket: Socket,
    buffer: Box<[u8]>,
    #[cfg(windows)]
    watcher: watcher::Watcher,
}

impl Carrier {
    /// Addresses for a stack on a carrier. They never reach the wire, and are from ranges that
    /// no peer can have ([RFC 7600], [RFC 6666]).
    ///
    /// [RFC 7600]: https://www.rfc-editor.org/rfc/rfc7600
    /// [RFC 6666]: https://www.rfc-editor.org/rfc/rfc6666
    pub const ADDRESSES: [IpAddr; 2] = [
        IpAddr::V4(Ipv4Addr::new(192, 0, 0, 8)),
        IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 1)),
    ];

    /// Describes a carrier with other timeouts.
    pub fn builder() -> CarrierBuilder {
        CarrierBuilder::default()
    }

    /// A server's carrier, on this UDP address. `[::]` takes both families.
    pub fn listen(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::builder().listen(address)
    }

    /// A player's carrier, to the server's at this UDP address. If that is a name with several
    /// addresses, each connection takes the one that answers first.
    ///
    /// Of the address that the stack connects to, only the port counts. If no answer comes,
    /// connecting fails with [`HostUnreachable`](io::ErrorKind::HostUnreachable).
    pub fn dial(server: impl ToSocketAddrs) -> io::Result<Self> {
        Self::builder().dial(server)
    }

    /// The address of its UDP socket.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.udp.local_addr()
    }
}

impl Device for Carrier {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            offload: true,
            ..Capabilities::new(MTU)
        }
    }

    fn receive(&mut self, now: Instant, deliver: Deliver<'_>) -> io::Result<()> {
        let (protocol, socket) = (&mut self.protocol, &mut self.socket);
        let received = socket.receive(&mut self.buffer).map(|batch| {
            for datagram in batch.datagrams {
                protocol.handle_datagram(now, batch.from, datagram, socket, deliver);
            }
        });
        // Input comes first, or a process that has stalled would give up on an answer that waits.
        protocol.handle_timeout(now, socket, deliver);
        match received {
            Err(error) if is_about_one_datagram(&error) => Ok(()),
            other => other,
        }
    }

    fn send(&mut self, now: Instant, packet: Outgoing<'_>) -> io::Result<()> {
        self.protocol.send(now, packet, &mut self.socket)
    }

    #[cfg(unix)]
    fn descriptor(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        Some(std::os::fd::AsFd::as_fd(&self.socket.udp))
    }

    #[cfg(windows)]
    fn set_waker(&mut self, waker: std::task::Waker) {
        self.watcher.set_waker(waker);
    }

    fn next_deadline(&self) -> Option<Instant> {
        self.protocol.next_deadline()
    }

    fn claim(&mut self, addresses: &[IpAddr], any_address: bool) -> io::Result<()> {
        self.protocol.claim(addresses, any_address);
        Ok(())
    }
}

/// Windows reports an ICMP error about an earlier datagram as the failure of a later read.
/// Anyone can send those, so they must not end the device.
fn is_about_one_datagram(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    /// `WSAENETRESET`: a datagram's time to live ran out.
    const EXPIRED_ON_WINDOWS: i32 = 10052;
    error.raw_os_error() == Some(EXPIRED_ON_WINDOWS)
        || matches!(
            error.kind(),
            ConnectionReset | ConnectionRefused | HostUnreachable | NetworkUnreachable
        )
}

impl fmt::Debug for Carrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Carrier").field(&self.socket.udp).finish()
    }
}

/// The settings of a [`Carrier`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct CarrierBuilder {
    timeouts: Timeouts,
}

impl CarrierBuilder {
    /// Sets how long a player waits for the server's first answer; 10 s by default.
    pub fn answer_timeout(mut self, timeout: Duration) -> Self {
        self.timeouts.answer = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Sets after how long a silent peer's connection is reset; 3 minutes by default. An idle
    /// player sends a ping every 10 s.
    pub fn silence_timeout(mut self, timeout: Duration) -> Self {
        self.timeouts.silence = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// See [`Carrier::listen`].
    pub fn listen(self, address: impl ToSocketAddrs) -> io::Result<Carrier> {
        let mut bound = Err(no_address());
        for address in address.to_socket_addrs()? {
            bound = bound.or_else(|_| Socket::bind(address));
        }
        self.build(bound?, Vec::new())
    }

    /// See [`Carrier::dial`].
    pub fn dial(self, server: impl ToSocketAddrs) -> io::Result<Carrier> {
        let servers: Vec<_> = server.to_socket_addrs()?.map(socket::canonical).collect();
        if servers.is_empty() {
            return Err(no_address());
        }
        self.build(Socket::towards(&servers)?, servers)
    }

    #[cfg_attr(unix, expect(unused_mut, reason = "only Windows watches the socket"))]
    fn build(self, mut socket: Socket, servers: Vec<SocketAddr>) -> io::Result<Carrier> {
        Ok(Carrier {
            protocol: Protocol::new(servers, self.timeouts, random_bytes()?),
            #[cfg(windows)]
            watcher: watcher::Watcher::start(&mut socket.udp)?,
            socket,
            buffer: vec![0; MAX_PACKET_LEN + 1].into(),
        })
    }
}

fn no_address() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "the name has no address")
}
