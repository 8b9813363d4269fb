//! Copies for the connections of another TCP, which is followed from its packets.
//!
//! A [`Follower`] is shown what a host sends and receives on some ports. It keeps the bytes
//! that await an ACK, and sends them again as an [`Endpoint`](crate::Endpoint) would, by the
//! same policy. The host's TCP stays the endpoint, and needs nothing from the follower.
//!
//! A copy holds only bytes that the host sent on that connection, at their sequence numbers.
//! Whatever casts doubt on that makes the follower forget the bytes that it holds.
//!
//! ```
//! use thintcp_core::follow::{Follower, Outgoing, Watch};
//! use thintcp_core::{Checksum, Config, EndpointConfig, Instant};
//!
//! let watch = Watch::new(7000..=7000, Config::default());
//! let mut follower = Follower::new(EndpointConfig::default(), vec![watch], [7; 32])?;
//! # let (now, sent, received) = (Instant::ZERO, [0u8; 0], [0u8; 0]);
//! follower.handle_outgoing(now, Outgoing::new(&sent, Checksum::Unverified));
//! follower.handle_incoming(now, &received);
//! follower.transmit(now, |_route, _copy| { /* put it on the wire */ });
//! // Call `transmit` again after more packets, or at `follower.next_deadline()`.
//! # Ok::<(), thintcp_core::ConfigError>(())
//! ```

mod acks;
mod copies;
mod dropped;
mod handshakes;
mod lateness;
mod outgoing;
mod prefetch;
mod rival;
mod sent;
mod sizes;
mod stream;
mod table;
mod transmit;
mod watch;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::net::SocketAddr;

pub use lateness::Lateness;
pub use outgoing::{Outgoing, Route};
pub use watch::{Figures, Followed, Watch};

use self::handshakes::Handshakes;
use self::stream::{Life, Stream};
use self::table::{Entry, Table};
use crate::context::{Context, Shared};
use crate::send::MAX_PACKET;
use crate::support::{Prefetch, Random, TimerQueue};
use crate::wire::captured::Captured;
use crate::wire::tcp::Flags;
use crate::{Checksum, ConfigError, ConnectionId, EndpointConfig, Instant, Stats};

/// Follows a host's connections on the ports of its [`Watch`]es, and makes their copies.
pub struct Follower {
    now: Instant,
    shared: Shared,
    watches: Vec<Watch>,
    /// For each watch, the figures of the connections that have gone.
    past: Vec<Figures>,
    table: Table,
    handshakes: Handshakes,
    timers: TimerQueue,
    /// The slots of the streams that may have a copy to send.
    ready: Vec<usize>,
    /// The host's port and the peer of the latest stream that has proven a fast download.
    fast_download: Option<(u16, SocketAddr)>,
    /// How often the capture has lost packets. A stream catches up with it when next touched.
    gaps: u32,
    buffer: Vec<u8>,
    prefetch: Option<Prefetch>,
    close_hook: Option<Box<dyn FnMut(Followed) + Send>>,
}

impl Follower {
    /// Creates a follower. Of `limits` it heeds `max_connections`, `max_buffer_memory` and
    /// `max_redundant_rate`. On a real network the `seed` must be secret and random.
    pub fn new(
        limits: EndpointConfig,
        watches: Vec<Watch>,
        seed: [u8; 32],
    ) -> Result<Self, ConfigError> {
        let mut random = Random::new(seed);
        let mut follower = Self {
            now: Instant::ZERO,
            table: Table::new(random.key()),
            handshakes: Handshakes::default(),
            shared: Shared::new(EndpointConfig::default(), random),
            watches: Vec::new(),
            past: Vec::new(),
            timers: TimerQueue::default(),
            ready: Vec::new(),
            fast_download: None,
            gaps: 0,
            buffer: vec![0; MAX_PACKET],
            prefetch: None,
            close_hook: None,
        };
        follower.reconfigure(limits, watches)?;
        Ok(follower)
    }

    /// Changes the settings of all connections, and lets go of those that are watched no more.
    /// A range of ports that stays the same keeps its figures.
    pub fn reconfigure(
        &mut self,
        limits: EndpointConfig,
        watches: Vec<Watch>,
    ) -> Result<(), ConfigError> {
        limits.validate()?;
        watch::validate(&watches)?;
        self.shared.memory.limit = limits.max_buffer_memory;
        self.shared.config = limits;
        let mut kept = Vec::new();
        for slot in self.table.slots() {
            match watch::find(&watches, self.table[slot].stream.flow.local_port) {
                Some(watch) => kept.push((slot, watch)),
                None => self.remove(slot),
            }
        }
        let past_of = |new: &Watch| {
            let same = self.watches.iter().position(|old| old.ports == new.ports);
            same.map_or_else(Figures::default, |index| self.past[index])
        };
        self.past = watches.iter().map(past_of).collect();
        self.watches = watches;
        for (slot, watch) in kept {
            self.table[slot].set_watch(watch);
            let protects = self.watches[watch].protects(&self.table[slot].stream.flow);
            self.drive(slot, |stream, cx| stream.reconfigure(cx, protects));
        }
        Ok(())
    }

    /// Takes a packet that the host sent at `now`. Those of other ports are ignored.
    pub fn handle_outgoing(&mut self, now: Instant, outgoing: Outgoing) {
        self.now = self.now.max(now);
        let Some(captured) = Captured::parse(outgoing.packet, outgoing.checksum) else {
            return;
        };
        let flow = captured.outgoing_flow();
        let hash = self.table.hash(&flow);
        let begins_or_ends = captured.segment.has(Flags::SYN) || captured.segment.has(Flags::RST);
        let send = |stream: &mut Stream, cx: &mut Context| stream.on_sent(cx, &captured, &outgoing);
        if let Some(slot) = self.table.find(hash, &flow) {
            if !begins_or_ends && self.drive(slot, send) == Life::GoesOn {
                return;
            }
            self.remove(slot);
        }
        if captured.segment.has(Flags::SYN) {
            self.handshakes.on_syn_ack(self.now, hash, &captured);
        }
        // Only data makes a stream, and a forged handshake draws none.
        if begins_or_ends || captured.len == 0 {
            return;
        }
        let Some(watch) = watch::find(&self.watches, flow.local_port) else {
            return;
        };
        if self.table.len() >= self.shared.config.max_connections {
            self.shared.stats.refused += 1;
            return;
        }
        let stream = Stream::new(self.now, &captured, self.handshakes.take(hash));
        let slot = self.table.insert(Entry::new(stream, watch, self.gaps));
        self.shared.stats.accepted += 1;
        let protects = self.watches[watch].protects(&flow);
        self.drive(slot, |stream, cx| {
            stream.start(cx, protects);
            send(stream, cx)
        });
    }

    /// Takes a packet that reached the host at `now`. Its IP and TCP headers are enough.
    pub fn handle_incoming(&mut self, now: Instant, packet: &[u8]) {
        self.now = self.now.max(now);
        // A damaged ACK can cost a copy or cause one, but cannot change a byte.
        let Some(captured) = Captured::parse(packet, Checksum::Trusted) else {
            return;
        };
        let flow = captured.incoming_flow();
        let hash = self.table.hash(&flow);
        if captured.segment.has(Flags::SYN) {
            return self.handshakes.on_syn(hash, &captured);
        }
        let Some(slot) = self.table.find(hash, &flow) else {
            return self.handshakes.on_ack(self.now, hash, &captured);
        };
        if self.drive(slot, |stream, cx| stream.on_received(cx, &captured)) == Life::Over {
            self.remove(slot);
        } else if self.table[slot].stream.take_proof_of_fast_download() {
            self.fast_download = Some((flow.local_port, flow.remote()));
        }
    }

    /// The host's port and the peer of a connection whose packets are of no use for the moment.
    /// It is named again and again, for as long as they are shown and that holds.
    #[doc(hidden)]
    pub fn take_fast_download(&mut self) -> Option<(u16, SocketAddr)> {
        self.fast_download.take()
    }

    /// Says that the capture has lost packets. Any connection may have ended among them, so
    /// the bytes seen so far get no more copies.
    pub fn handle_gap(&mut self) {
        self.gaps = self.gaps.wrapping_add(1);
    }

    /// Shows `hook` each connection as it is let go.
    pub fn set_close_hook(&mut self, hook: impl FnMut(Followed) + Send + 'static) {
        self.close_hook = Some(Box::new(hook));
    }

    /// Like [`Endpoint::shed_repeats`](crate::Endpoint::shed_repeats).
    pub fn shed_repeats(&mut self, shed: bool) {
        self.shared.crowd.sheds_repeats = shed;
    }

    /// The totals of all watches, at a cost that does not depend on the number of connections.
    /// A connection counts as `accepted` when it is first followed, and each packet that
    /// finds no room for its connection as `refused`.
    pub fn stats(&self) -> Stats {
        let mut stats = self.shared.stats.clone();
        (stats.connections, stats.buffer_memory) = (self.table.len(), self.shared.memory.used);
        stats
    }

    /// Each watch with its figures. It visits every connection.
    pub fn figures(&self) -> impl Iterator<Item = (&Watch, Figures)> {
        let mut figures = self.past.clone();
        for entry in self.table.iter() {
            figures[entry.watch()].connections += 1;
            entry.add_to(&mut figures[entry.watch()]);
        }
        self.watches.iter().zip(figures)
    }

    /// The connections that are being followed.
    pub fn connections(&self) -> impl Iterator<Item = Followed> {
        (self.table.iter())
            .map(|entry| entry.describe(self.now, &self.watches[entry.watch()].config))
    }

    /// Lets a stream act, and queues it for the copies that this may call for.
    #[inline]
    fn drive<T>(&mut self, slot: usize, act: impl FnOnce(&mut Stream, &mut Context) -> T) -> T {
        let result = self.lend(slot, act);
        let entry = &mut self.table[slot];
        if entry.stream.held.flight.is_empty() {
            self.set_timer(slot);
        } else if !core::mem::replace(&mut entry.is_ready, true) {
            self.ready.push(slot);
        }
        result
    }

    /// Lends a stream its context.
    #[inline]
    fn lend<T>(&mut self, slot: usize, act: impl FnOnce(&mut Stream, &mut Context) -> T) -> T {
        let entry = &mut self.table[slot];
        let id = ConnectionId {
            slot: slot as u32,
            generation: 0,
        };
        let config = &self.watches[entry.watch()].config;
        let cx = &mut Context::new(self.now, id, config, &mut entry.counters, &mut self.shared);
        if core::mem::replace(&mut entry.gaps, self.gaps) != self.gaps {
            entry.stream.forget();
        }
        act(&mut entry.stream, cx)
    }

    fn remove(&mut self, slot: usize) {
        let mut entry = self.table.remove(slot);
        entry.add_to(&mut self.past[entry.watch()]);
        if let Some(hook) = &mut self.close_hook {
            hook(entry.describe(self.now, &self.watches[entry.watch()].config));
        }
        entry.stream.close(&mut self.shared);
        self.timers.set(slot, None);
    }
}

impl core::fmt::Debug for Follower {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        (f.debug_struct("Follower"))
            .field("watches", &self.watches)
            .field("connections", &self.table.len())
            .finish_non_exhaustive()
    }
}
