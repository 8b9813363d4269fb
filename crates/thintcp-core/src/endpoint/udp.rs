//! UDP sockets ([RFC 768], [RFC 1122 §4.1]).
//!
//! [RFC 768]: https://www.rfc-editor.org/rfc/rfc768
//! [RFC 1122 §4.1]: https://www.rfc-editor.org/rfc/rfc1122#section-4.1

use alloc::vec::Vec;
use core::mem::{replace, take};
use core::net::SocketAddr;

use slab::Slab;

use super::Endpoint;
use super::inbox::Inbox;
use super::ports::{ALL_PORTS, Ports, canonical, covers};
use crate::support::TokenBucket;
use crate::wire::icmp::{Problem, Unreachable};
use crate::wire::{ip, udp};
use crate::{Checksum, DropReason, Error, Event, Instant, UdpId};

/// A datagram's source may be forged, so the errors that it draws are limited (RFC 4443 §2.4).
const ERRORS_PER_SECOND: f64 = 1000.0;
const ERROR_BURST: f64 = 50.0;

/// What a datagram says of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Envelope {
    /// The sender's address.
    pub from: SocketAddr,
    /// The address that it was sent to.
    pub to: SocketAddr,
}

#[derive(Debug)]
struct Socket {
    id: UdpId,
    local: SocketAddr,
    peer: Option<SocketAddr>,
    inbox: Inbox<Envelope>,
    /// The peer's host said that nothing listens there, and the application has yet to hear it.
    refused: bool,
}

#[derive(Debug, Default)]
pub(super) struct UdpSockets {
    slots: Slab<Socket>,
    ports: Ports<UdpId>,
    generation: u32,
    closed_port_errors: TokenBucket,
}

impl UdpSockets {
    fn insert(&mut self, local: SocketAddr) -> UdpId {
        self.generation = self.generation.wrapping_add(1);
        let id = UdpId {
            slot: self.slots.vacant_key() as u32,
            generation: self.generation,
        };
        self.ports.insert(local, id);
        self.slots.insert(Socket {
            id,
            local,
            peer: None,
            inbox: Inbox::new(),
            refused: false,
        });
        id
    }

    fn get(&self, id: UdpId) -> Result<&Socket, Error> {
        let socket = self.slots.get(id.index());
        socket.filter(|socket| socket.id == id).ok_or(Error::Closed)
    }

    fn get_mut(&mut self, id: UdpId) -> Result<&mut Socket, Error> {
        let socket = self.slots.get_mut(id.index());
        socket.filter(|socket| socket.id == id).ok_or(Error::Closed)
    }

    /// Like [`get_mut`](Self::get_mut), but first reports a refusal, once.
    fn checked(&mut self, id: UdpId) -> Result<&mut Socket, Error> {
        let socket = self.get_mut(id)?;
        match take(&mut socket.refused) {
            true => Err(Error::Refused),
            false => Ok(socket),
        }
    }

    /// The socket that takes what `remote` sends to `local`.
    fn find(&mut self, local: SocketAddr, remote: SocketAddr) -> Option<&mut Socket> {
        let takes = |id: &UdpId| {
            self.slots[id.index()]
                .peer
                .is_none_or(|peer| peer == remote)
        };
        let id = self.ports.matches(local).find(takes)?;
        Some(&mut self.slots[id.index()])
    }

    fn may_report_closed_port(&mut self, now: Instant) -> bool {
        let bucket = &mut self.closed_port_errors;
        let allowed = bucket.available(now, ERRORS_PER_SECOND, ERROR_BURST) >= 1.0;
        bucket.spend(f64::from(allowed));
        allowed
    }

    pub(super) fn take_news(&mut self, id: UdpId) -> bool {
        self.get_mut(id)
            .is_ok_and(|socket| take(&mut socket.inbox.in_news))
    }
}

/// UDP. An id that has been closed gives [`Error::Closed`].
impl Endpoint {
    /// Takes the datagrams for `local`. With `0.0.0.0` that is any IPv4 address of the endpoint,
    /// and with `::` any address at all; port 0 picks a free port.
    pub fn bind_udp(&mut self, local: SocketAddr) -> Result<UdpId, Error> {
        let local = canonical(local);
        if !local.ip().is_unspecified() && !self.shared.config.owns(local.ip()) {
            return Err(Error::AddrNotAvailable);
        }
        let local = self.pick_port(local, |endpoint, local| !endpoint.udp.ports.has(local))?;
        Ok(self.udp.insert(local))
    }

    /// Takes the datagrams that no other socket does, for any port. Its address is `[::]:0`.
    pub fn bind_udp_on_all_ports(&mut self) -> Result<UdpId, Error> {
        match self.udp.ports.has(ALL_PORTS) {
            true => Err(Error::AddrInUse),
            false => Ok(self.udp.insert(ALL_PORTS)),
        }
    }

    /// Frees the socket's address, and the datagrams that wait in it.
    pub fn close_udp(&mut self, id: UdpId) {
        if let Ok(local) = self.udp.get(id).map(|socket| socket.local) {
            self.udp.ports.remove(local);
            self.udp.slots.remove(id.index());
        }
    }

    /// The socket's address, and its peer if it has one. With a peer, a wildcard gives way to
    /// the address that the socket sends from.
    pub fn udp_addrs(&self, id: UdpId) -> Result<(SocketAddr, Option<SocketAddr>), Error> {
        let &Socket { local, peer, .. } = self.udp.get(id)?;
        let source = peer.and_then(|peer| self.udp_source(local, None, peer).ok());
        Ok((source.unwrap_or(local), peer))
    }

    /// From now on the socket takes datagrams only from `peer`. If that port turns out to be
    /// closed, the next call to send or receive fails with [`Error::Refused`].
    pub fn connect_udp(&mut self, id: UdpId, peer: SocketAddr) -> Result<(), Error> {
        let (local, peer) = (self.udp.get(id)?.local, canonical(peer));
        self.udp_source(local, None, peer)?;
        self.udp.get_mut(id)?.peer = Some(peer);
        Ok(())
    }

    /// The refusal that the next call would report, which then no longer does.
    pub fn take_udp_error(&mut self, id: UdpId) -> Option<Error> {
        self.udp.checked(id).err()
    }

    /// The oldest datagram, which stays in the socket.
    pub fn peek_udp(&mut self, id: UdpId) -> Result<(Envelope, &[u8]), Error> {
        let (envelope, payload) = self.udp.checked(id)?.inbox.front()?;
        Ok((*envelope, payload))
    }

    /// Whether [`recv_udp`](Self::recv_udp) would give anything but [`Error::WouldBlock`].
    pub fn is_udp_readable(&self, id: UdpId) -> bool {
        let is_empty = |socket: &Socket| !socket.refused && socket.inbox.front().is_err();
        !self.udp.get(id).is_ok_and(is_empty)
    }

    /// Takes the oldest datagram, or fails with [`Error::WouldBlock`] until the next
    /// [`Event::Datagram`].
    pub fn recv_udp(&mut self, id: UdpId) -> Result<(Envelope, Vec<u8>), Error> {
        self.udp.checked(id)?.inbox.pop()
    }

    /// Sends a datagram, in fragments if it exceeds the MTU. `from` may be any address that the
    /// socket receives for; without it, one is picked.
    ///
    /// It fails with [`Error::WouldBlock`] while many packets wait for
    /// [`poll_transmit`](Self::poll_transmit).
    pub fn send_udp(
        &mut self,
        id: UdpId,
        from: Option<SocketAddr>,
        to: SocketAddr,
        ttl: u8,
        payload: &[u8],
    ) -> Result<(), Error> {
        let (local, dst) = (self.udp.checked(id)?.local, canonical(to));
        let src = self.udp_source(local, from.map(canonical), dst)?;
        let limit = udp::max_payload(dst.ip());
        if payload.len() > limit {
            return Err(Error::TooLong { limit });
        }
        let mut packet = udp::Datagram { src, dst, payload }.emit(ttl);
        // Nothing here learns the path's MTU for UDP, so a router must be free to cut the packet.
        let number = self.shared.random.bits() as u32;
        ip::allow_fragmenting(&mut packet, number);
        let pieces = ip::fragment(packet, self.shared.config.mtu.into(), number);
        self.check_reply_room(pieces.len())?;
        for piece in pieces {
            self.queue_reply(dst.ip(), piece);
        }
        Ok(())
    }

    /// The address from which a socket that is bound to `local` sends to `to`.
    fn udp_source(
        &self,
        local: SocketAddr,
        wanted: Option<SocketAddr>,
        to: SocketAddr,
    ) -> Result<SocketAddr, Error> {
        let wanted = wanted.unwrap_or(local);
        self.source_address(Some(wanted.ip()), to)
            .map(|address| SocketAddr::new(address, wanted.port()))
            .filter(|&from| from.port() != 0 && covers(local, from))
            .ok_or(Error::AddrNotAvailable)
    }

    #[inline(never)]
    pub(super) fn handle_datagram(
        &mut self,
        bytes: &[u8],
        packet: &ip::Packet,
        checksum: Checksum,
    ) -> Result<(), DropReason> {
        let udp::Datagram { src, dst, payload } = udp::Datagram::parse(packet, checksum)?;
        let Some(socket) = self.udp.find(dst, src) else {
            if self.unhandled.is_none() && self.udp.may_report_closed_port(self.now) {
                // Otherwise the sender would wait for its own timeout (RFC 1122 §4.1.3.1).
                self.send_unreachable(&packet.header, Unreachable::Port, bytes);
            }
            return Err(DropReason::Unsupported);
        };
        let envelope = Envelope { from: src, to: dst };
        let limit = self.shared.config.datagram_buffer;
        socket.inbox.push(envelope, payload, limit)?;
        if !replace(&mut socket.inbox.in_news, true) {
            self.notices.push_back(Event::Datagram(socket.id));
        }
        Ok(())
    }

    /// As in Linux, only a connected socket hears of an error, and only of a closed port.
    pub(super) fn handle_udp_error(
        &mut self,
        problem: Problem,
        local: SocketAddr,
        remote: SocketAddr,
    ) -> Result<(), DropReason> {
        let socket = self
            .udp
            .find(local, remote)
            .filter(|socket| socket.peer.is_some() && problem == Problem::Refused)
            .ok_or(DropReason::Unsupported)?;
        socket.refused = true;
        if !replace(&mut socket.inbox.in_news, true) {
            self.notices.push_back(Event::Datagram(socket.id));
        }
        Ok(())
    }
}
