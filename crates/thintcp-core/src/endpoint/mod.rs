//! One host's TCP: its connections and listeners, and the verbs that drive them.

mod cookies;
mod events;
mod fragments;
mod inbox;
mod input;
mod listener;
mod output;
mod paths;
mod ports;
mod requests;
mod shard;
mod sockets;
mod table;
mod udp;
mod unhandled;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::net::IpAddr;

pub use requests::{Refusal, Request};
pub use shard::Shard;
pub use udp::Envelope;

use self::fragments::Defragmenter;
use self::inbox::Inbox;
use self::listener::{Admission, Listeners};
use self::paths::PathCache;
use self::requests::Requests;
use self::table::{Owner, Socket, Table};
use self::udp::UdpSockets;
use crate::conn::{Connection, Flow, Opening, Session};
use crate::context::{Context, Observer, Shared};
use crate::support::{Key, Random, TimerQueue};
use crate::time::earliest;
use crate::wire::{SeqNum, Timestamp};
use crate::{Config, ConfigError, ConnectionId, EndpointConfig, Event, Instant, State, Stats};

/// A TCP stack with no I/O, no clock and no threads.
///
/// Feed it with [`handle_packet`](Self::handle_packet) and
/// [`handle_timeout`](Self::handle_timeout). After those, and after any call on a socket,
/// drain [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event), then
/// sleep until [`next_deadline`](Self::next_deadline). The same seed and the same calls
/// always give the same packets.
///
/// ```
/// use thintcp_core::{Checksum, Endpoint, EndpointConfig, Instant};
///
/// let host = |address: &str, seed| {
///     let mut config = EndpointConfig::default();
///     config.addresses.push(address.parse().unwrap());
///     Endpoint::new(config, [seed; 32])
/// };
/// let (mut client, mut server) = (host("192.0.2.1", 1)?, host("192.0.2.2", 2)?);
/// let (now, address) = (Instant::ZERO, "192.0.2.2:7000".parse()?);
///
/// let listener = server.listen(address, 128, None)?;
/// let outgoing = client.connect(now, None, address, None)?;
/// client.write(now, outgoing, b"hello")?;
///
/// let mut packet = [0; 1500];
/// for _ in 0..2 {
///     while let Some(sent) = client.poll_transmit(now, &mut packet) {
///         server.handle_packet(now, &packet[..sent.len], Checksum::Unverified);
///     }
///     while let Some(sent) = server.poll_transmit(now, &mut packet) {
///         client.handle_packet(now, &packet[..sent.len], Checksum::Unverified);
///     }
/// }
///
/// let incoming = server.accept(listener)?;
/// let mut text = [0; 16];
/// let len = server.read(incoming, &mut text)?;
/// assert_eq!(&text[..len], b"hello");
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
pub struct Endpoint {
    shared: Shared,
    /// The latest time that the caller has told us.
    now: Instant,
    /// Hides initial sequence numbers, timestamps and cookies.
    secret: Key,
    table: Table,
    listeners: Listeners,
    admission: Admission,
    timers: TimerQueue,
    /// Connections that may have something to send. They take turns.
    ready: VecDeque<u32>,
    /// Connections with events to report.
    news: VecDeque<ConnectionId>,
    /// The events of everything else.
    notices: VecDeque<Event>,
    /// Finished packets that belong to no connection.
    replies: VecDeque<(IpAddr, Vec<u8>)>,
    fragments: Defragmenter,
    paths: PathCache,
    requests: Requests,
    udp: UdpSockets,
    unhandled: Option<Inbox<()>>,
}

impl Endpoint {
    /// Creates an endpoint. On a real network the `seed` must be secret and random:
    /// it is all that keeps sequence numbers from being guessed.
    pub fn new(config: EndpointConfig, seed: [u8; 32]) -> Result<Self, ConfigError> {
        config.validate()?;
        let mut random = Random::new(seed);
        Ok(Self {
            now: Instant::ZERO,
            secret: random.key(),
            table: Table::new(random.key(), config.connection.clone()),
            listeners: Listeners::default(),
            admission: Admission::default(),
            timers: TimerQueue::default(),
            ready: VecDeque::new(),
            news: VecDeque::new(),
            notices: VecDeque::new(),
            replies: VecDeque::new(),
            fragments: Defragmenter::default(),
            paths: PathCache::default(),
            requests: Requests::default(),
            udp: UdpSockets::default(),
            unhandled: None,
            shared: Shared::new(config, random),
        })
    }

    /// The current settings.
    pub fn config(&self) -> &EndpointConfig {
        &self.shared.config
    }

    /// Changes addresses, limits and defaults. Open connections keep their own settings,
    /// and the MTU that they began with.
    pub fn reconfigure(&mut self, config: EndpointConfig) -> Result<(), ConfigError> {
        config.validate()?;
        self.shared.memory.limit = config.max_buffer_memory;
        self.table.set_default_config(config.connection.clone());
        self.paths.truncate(config.path_cache);
        self.shared.config = config;
        Ok(())
    }

    /// Reports every send, ACK, loss and window change to `observer`. Without one, nothing
    /// is spent on tracing.
    pub fn set_observer(&mut self, observer: Option<Observer>) {
        self.shared.observer = observer;
    }

    /// Only for the test that the fast paths change nothing. A release build ignores it.
    #[doc(hidden)]
    pub fn skip_fast_paths(&mut self) {
        self.shared.skips_fast_paths = true;
    }

    /// Stops the timed repeats of [adaptive](crate::Redundancy::Adaptive) streams, or lets
    /// them resume. It is for a driver that cannot keep up: each repeat costs it a packet and
    /// an ACK, while bundles cost it next to nothing.
    pub fn shed_repeats(&mut self, shed: bool) {
        self.shared.crowd.sheds_repeats = shed;
    }

    /// The endpoint's counters. Its cost does not depend on the number of connections.
    pub fn stats(&self) -> Stats {
        let mut stats = self.shared.stats.clone();
        (stats.connections, stats.buffer_memory) = (self.table.len(), self.shared.memory.used);
        stats
    }

    /// Whether nothing is left to deliver or to send, so that stopping now hurts no peer.
    pub fn is_idle(&self) -> bool {
        self.table.active() == 0 && self.ready.is_empty() && self.replies.is_empty()
    }

    /// Runs the timers that are due at `now`.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.advance_clock(now);
        self.fragments.expire(self.now);
        self.requests.expire(self.now);
        while let Some(slot) = self.timers.pop_due(self.now) {
            self.drive(slot, |conn, cx| conn.handle_timeout(cx));
        }
    }

    /// When to call [`handle_timeout`](Self::handle_timeout). It is up to date once
    /// [`poll_transmit`](Self::poll_transmit) has returned `None`.
    #[inline]
    pub fn next_deadline(&self) -> Option<Instant> {
        // Drivers ask after every packet, and seldom does anything but a connection wait.
        if self.fragments.is_empty() && self.requests.is_empty() {
            return self.timers.next();
        }
        self.earliest_of_all()
    }

    #[cold]
    fn earliest_of_all(&self) -> Option<Instant> {
        earliest([
            self.timers.next(),
            self.fragments.deadline(),
            self.requests.deadline(),
        ])
    }

    #[inline]
    fn advance_clock(&mut self, now: Instant) {
        self.now = self.now.max(now);
    }

    /// The numbers that a connection starts from: a clock that ticks every 4 µs plus a
    /// secret function of its addresses ([RFC 6528]), and likewise for timestamps.
    ///
    /// [RFC 6528]: https://www.rfc-editor.org/rfc/rfc6528
    fn initial_numbers(&self, flow: Flow) -> (SeqNum, Timestamp) {
        let hash = self.secret.hash(flow);
        (
            SeqNum(hash as u32) + self.now.as_nanos() / 4000,
            Timestamp((hash >> 32) as u32),
        )
    }

    fn new_session(&self, flow: Flow, config: &Config, initial: Option<SeqNum>) -> Session {
        let (seq, clock) = self.initial_numbers(flow);
        Session::new(
            config,
            flow.local_ip,
            self.shared.config.mtu,
            initial.unwrap_or(seq),
            clock,
        )
    }

    fn new_connection(
        &self,
        flow: Flow,
        config: &Config,
        session: Session,
        opening: Opening,
    ) -> Connection {
        let known = self.paths.get(self.now, flow.remote_ip);
        let mtu = self.shared.config.mtu;
        Connection::new(self.now, config, flow, mtu, session, opening, known)
    }

    /// Lends a connection what it needs for one call.
    #[inline]
    fn lend<T>(&mut self, slot: usize, call: impl FnOnce(&mut Connection, &mut Context) -> T) -> T {
        let Socket {
            conn,
            config,
            counters,
            id,
            ..
        } = &mut self.table[slot];
        let mut cx = Context::new(self.now, *id, config, counters, &mut self.shared);
        call(conn, &mut cx)
    }

    /// Makes a call that may give the connection something to send or to report.
    #[inline]
    fn drive<T>(
        &mut self,
        slot: usize,
        call: impl FnOnce(&mut Connection, &mut Context) -> T,
    ) -> T {
        let result = self.lend(slot, call);
        let socket = &mut self.table[slot];
        if !core::mem::replace(&mut socket.is_ready, true) {
            self.ready.push_back(slot as u32);
        }
        if socket.conn.news.any() {
            self.spread_news(slot);
        }
        result
    }

    fn spread_news(&mut self, slot: usize) {
        let socket = &mut self.table[slot];
        match socket.owner {
            Owner::Handshake(listener) => self.finish_handshake(slot, listener),
            Owner::Application if !socket.in_news => {
                let dialled = socket.conn.news.connected && !socket.was_admitted;
                self.shared.stats.connected += u64::from(dialled);
                socket.in_news = true;
                self.news.push_back(socket.id);
            }
            _ => {}
        }
    }

    /// A connection has nothing more to send for now: sets its timer, or buries it.
    fn rest(&mut self, slot: usize) {
        let socket = &mut self.table[slot];
        socket.is_ready = false;
        if matches!(socket.conn.state(), State::TimeWait | State::Closed) {
            return self.wind_down(slot);
        }
        self.timers.set(slot, socket.conn.deadline(&socket.config));
    }

    #[cold]
    fn wind_down(&mut self, slot: usize) {
        if self.table.deactivate(slot) {
            let socket = &mut self.table[slot];
            let address = socket.conn.flow().remote_ip;
            socket.conn.retire(&mut self.shared.crowd);
            if socket.was_admitted {
                self.admission.leave(address);
            }
            if let Some(metrics) = socket.conn.metrics(&socket.counters) {
                self.paths
                    .insert(self.now, address, metrics, self.shared.config.path_cache);
            }
        }
        let crowded = self.table.len() - self.table.active() > self.shared.config.max_connections;
        let socket = &mut self.table[slot];
        if crowded {
            socket.conn.expire();
        }
        self.timers.set(slot, socket.conn.deadline(&socket.config));
        let (released, gone) = (socket.owner == Owner::Nobody, socket.conn.is_gone());
        if released {
            socket.conn.free(&mut self.shared.memory);
        }
        if gone {
            self.table.unlink(slot);
        }
        if gone && released {
            self.table.remove(slot);
        }
    }
}

impl core::fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Endpoint")
            .field("addresses", &self.shared.config.addresses)
            .field("connections", &self.table.len())
            .finish_non_exhaustive()
    }
}
