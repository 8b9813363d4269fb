//! The calls that an application makes on listeners and connections.

use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::ops::RangeInclusive;

use super::Endpoint;
use super::ports::{ALL_PORTS, canonical};
use super::table::Owner;
use crate::conn::{Connection, Flow, News, Opening, Release};
use crate::context::Context;
use crate::wire::ip;
use crate::{Config, ConnectionId, Error, Info, Instant, ListenerId};

/// The ports that are picked for a caller who names none ([RFC 6056 §3.2]).
///
/// [RFC 6056 §3.2]: https://www.rfc-editor.org/rfc/rfc6056#section-3.2
const EPHEMERAL_PORTS: RangeInclusive<u16> = 10_000..=u16::MAX;

/// Listening.
impl Endpoint {
    /// Accepts connections to `local`. With `0.0.0.0` that is any IPv4 address of the
    /// endpoint, and with `::` any address at all; port 0 picks a free port.
    ///
    /// Up to `backlog` handshakes are tracked, and further ones get SYN cookies. Once
    /// `backlog` connections wait to be accepted, new SYNs are dropped.
    pub fn listen(
        &mut self,
        mut local: SocketAddr,
        backlog: usize,
        config: Option<Config>,
    ) -> Result<ListenerId, Error> {
        let config = self.table.config_or_default(config)?;
        if !local.ip().is_unspecified() && !self.shared.config.owns(local.ip()) {
            return Err(Error::AddrNotAvailable);
        }
        local = self.pick_port(local, |endpoint, local| !endpoint.listeners.is_bound(local))?;
        Ok(self.listeners.insert(local, backlog, config))
    }

    /// Accepts the connections that no other listener does, to any port of any of the endpoint's
    /// addresses. There can be one such listener, and its address is `[::]:0`.
    pub fn listen_on_all_ports(
        &mut self,
        backlog: usize,
        config: Option<Config>,
    ) -> Result<ListenerId, Error> {
        let config = self.table.config_or_default(config)?;
        match self.listeners.is_bound(ALL_PORTS) {
            true => Err(Error::AddrInUse),
            false => Ok(self.listeners.insert(ALL_PORTS, backlog, config)),
        }
    }

    /// The address that a listener is bound to.
    pub fn listener_addr(&self, id: ListenerId) -> Result<SocketAddr, Error> {
        Ok(self.listeners.get(id)?.local)
    }

    /// Changes the settings of the connections that a listener accepts from now on.
    pub fn configure_listener(&mut self, id: ListenerId, config: Config) -> Result<(), Error> {
        self.listeners.get_mut(id)?.config = self.table.config_or_default(Some(config))?;
        Ok(())
    }

    /// Stops listening, and resets the connections and requests that have not been accepted.
    pub fn unlisten(&mut self, id: ListenerId) {
        let Some(listener) = self.listeners.remove(id) else {
            return;
        };
        if listener.intercepts {
            self.reset_requests();
        }
        let handshakes = self
            .table
            .iter()
            .filter(|socket| socket.owner == Owner::Handshake(id));
        let orphans: Vec<_> = handshakes
            .map(|socket| socket.id)
            .chain(listener.queue)
            .collect();
        for orphan in orphans {
            self.table[orphan.index()].owner = Owner::Nobody;
            self.drive(orphan.index(), |conn, _| conn.abort());
        }
    }

    /// Takes the oldest connection that has finished its handshake, or fails with
    /// [`Error::WouldBlock`].
    pub fn accept(&mut self, listener: ListenerId) -> Result<ConnectionId, Error> {
        let id = self
            .listeners
            .get_mut(listener)?
            .queue
            .pop_front()
            .ok_or(Error::WouldBlock)?;
        let socket = &mut self.table[id.index()];
        (socket.owner, socket.conn.news) = (Owner::Application, News::default());
        Ok(id)
    }
}

/// Connecting.
impl Endpoint {
    /// Opens a connection; [`Event::Connected`](crate::Event::Connected) or
    /// [`Event::Failed`](crate::Event::Failed) follows. An address or port that `local` leaves
    /// unspecified is picked. Data may be written at once.
    pub fn connect(
        &mut self,
        now: Instant,
        local: Option<SocketAddr>,
        remote: SocketAddr,
        config: Option<Config>,
    ) -> Result<ConnectionId, Error> {
        self.advance_clock(now);
        let config = self.table.config_or_default(config)?;
        if self.open_connections() >= self.shared.config.max_connections {
            return Err(Error::TooManyConnections);
        }
        let remote = canonical(remote);
        let address = self
            .source_address(local.map(|local| local.ip().to_canonical()), remote)
            .ok_or(Error::AddrNotAvailable)?;
        let local = self.pick_port(
            SocketAddr::new(address, local.map_or(0, |local| local.port())),
            |endpoint, local| {
                let flow = Flow::new(local, remote);
                local != remote
                    && endpoint.other_shard(flow).is_none()
                    && endpoint.table.find(flow).is_none()
            },
        )?;

        let flow = Flow::new(local, remote);
        let session = self.new_session(flow, &config, None);
        let conn = self.new_connection(flow, &config, session, Opening::Active);
        let id = self.table.insert(conn, config, Owner::Application);
        self.drive(id.index(), |_, _| {});
        Ok(id)
    }

    pub(super) fn source_address(
        &self,
        wanted: Option<IpAddr>,
        remote: SocketAddr,
    ) -> Option<IpAddr> {
        let config = &self.shared.config;
        let suits =
            |address: &IpAddr| address.is_ipv4() == remote.is_ipv4() && config.owns(*address);
        let address = match wanted.filter(|address| !address.is_unspecified()) {
            Some(address) => Some(address).filter(suits),
            None => config.addresses.iter().copied().find(suits),
        };
        address.filter(|_| ip::is_unicast(remote.ip()) && remote.port() != 0)
    }

    /// `local` if it is free, or with port 0 a free port, searched from a random one.
    pub(super) fn pick_port(
        &mut self,
        local: SocketAddr,
        is_free: impl Fn(&mut Self, SocketAddr) -> bool,
    ) -> Result<SocketAddr, Error> {
        let ports = if local.port() == 0 {
            EPHEMERAL_PORTS
        } else {
            local.port()..=local.port()
        };
        let skipped = (self.shared.random.bits() % ports.len() as u64) as usize;
        let candidates = ports.clone().skip(skipped).chain(ports.take(skipped));
        let mut candidates = candidates.map(|port| SocketAddr::new(local.ip(), port));
        candidates
            .find(|&candidate| is_free(self, candidate))
            .ok_or(Error::AddrInUse)
    }
}

/// Using a connection. An id that has been released gives [`Error::Closed`].
impl Endpoint {
    #[inline]
    fn call<T>(
        &mut self,
        id: ConnectionId,
        call: impl FnOnce(&mut Connection, &mut Context) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.table.held(id)?;
        self.drive(id.index(), call)
    }

    /// Queues as much of `data` as fits, and returns how much that was, or fails with
    /// [`Error::WouldBlock`]. Writes made before one [`poll_transmit`](Self::poll_transmit)
    /// share packets.
    pub fn write(&mut self, now: Instant, id: ConnectionId, data: &[u8]) -> Result<usize, Error> {
        self.advance_clock(now);
        self.call(id, |conn, cx| conn.write(cx, data))
    }

    /// How many bytes [`write`](Self::write) would take now. After a result of zero,
    /// [`Event::Writable`](crate::Event::Writable) says when there is room.
    pub fn send_capacity(&mut self, id: ConnectionId) -> Result<usize, Error> {
        self.table.held(id)?;
        self.lend(id.index(), |conn, cx| conn.send_capacity(cx))
    }

    /// Moves received bytes into `buffer` and returns how many; zero at the end of the
    /// stream. Data that arrived before a failure is read before the error.
    pub fn read(&mut self, id: ConnectionId, buffer: &mut [u8]) -> Result<usize, Error> {
        let (front, back) = self.peek(id)?;
        let mut len = 0;
        for part in [front, back] {
            let taken = part.len().min(buffer.len() - len);
            buffer[len..len + taken].copy_from_slice(&part[..taken]);
            len += taken;
        }
        self.consume(id, len);
        Ok(len)
    }

    /// The received bytes, in two parts, without copying or consuming them. Both are empty
    /// at the end of the stream.
    pub fn peek(&self, id: ConnectionId) -> Result<(&[u8], &[u8]), Error> {
        self.table.held(id)?.conn.peek()
    }

    /// Discards up to `count` of the bytes that [`peek`](Self::peek) shows.
    pub fn consume(&mut self, id: ConnectionId, count: usize) {
        if count > 0 && self.table.held(id).is_ok() {
            self.drive(id.index(), |conn, cx| conn.consume(cx, count));
        }
    }

    /// Ends the outgoing stream after what has been written. Reading goes on.
    pub fn shutdown(&mut self, id: ConnectionId) -> Result<(), Error> {
        self.call(id, |conn, _| conn.shutdown())
    }

    /// Why the connection failed, if it has.
    pub fn error(&self, id: ConnectionId) -> Option<Error> {
        self.table
            .held(id)
            .map_or_else(Some, |socket| socket.conn.error())
    }

    /// The local and the remote address.
    pub fn addrs(&self, id: ConnectionId) -> Result<(SocketAddr, SocketAddr), Error> {
        let flow = self.table.held(id)?.conn.flow();
        Ok((flow.local(), flow.remote()))
    }

    /// The connection's current settings.
    pub fn connection_config(&self, id: ConnectionId) -> Result<&Config, Error> {
        Ok(&self.table.held(id)?.config)
    }

    /// Changes the settings of a live connection. A new controller inherits the window.
    pub fn configure(
        &mut self,
        now: Instant,
        id: ConnectionId,
        config: Config,
    ) -> Result<(), Error> {
        self.advance_clock(now);
        let config = self.table.config_or_default(Some(config))?;
        let old = core::mem::replace(
            &mut self.table.held_mut(id).ok_or(Error::Closed)?.config,
            config,
        );
        self.drive(id.index(), |conn, cx| conn.reconfigure(cx, &old));
        Ok(())
    }

    /// A snapshot of the connection's state, estimates and counters.
    pub fn info(&self, id: ConnectionId) -> Result<Info, Error> {
        let socket = self.table.held(id)?;
        Ok(socket.conn.info(&socket.config, &socket.counters))
    }

    /// The connections that the application holds.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionId> {
        self.table
            .iter()
            .filter(|socket| socket.owner == Owner::Application)
            .map(|socket| socket.id)
    }
}

/// Letting go. Each id from `accept` or `connect` holds memory until one of these releases it.
impl Endpoint {
    fn release(&mut self, id: ConnectionId, how: impl FnOnce(&mut Connection)) {
        if let Some(socket) = self.table.held_mut(id) {
            socket.owner = Owner::Nobody;
            self.drive(id.index(), |conn, _| how(conn));
        }
    }

    /// Releases the connection. What was written is delivered, and then a FIN.
    ///
    /// If received data is left unread or arrives later, a reset follows the delivery.
    pub fn close(&mut self, id: ConnectionId) {
        self.release(id, |conn| conn.release(Release::Close));
    }

    /// Releases the connection and resets it at once.
    pub fn abort(&mut self, id: ConnectionId) {
        self.release(id, Connection::abort);
    }

    /// Releases the connection, and resets it once what was written has been delivered.
    pub fn abort_after_delivery(&mut self, id: ConnectionId) {
        self.release(id, |conn| conn.release(Release::ResetAfterDelivery));
    }

    /// Resets every connection, released ones too. Those still held fail with
    /// [`Error::Aborted`].
    pub fn abort_all(&mut self) {
        let slots: Vec<_> = self.table.iter().map(|socket| socket.id.index()).collect();
        for slot in slots {
            self.drive(slot, |conn, _| conn.abort());
        }
    }
}
