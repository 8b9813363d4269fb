//! The calls that a benchmark makes, and thintcp behind them.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use thintcp_core::{Checksum, ConnectionId, Endpoint, EndpointConfig, Event, Instant};

use crate::Work;

pub(crate) const SERVER: SocketAddr =
    SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1)), 7000);
pub(crate) const MTU: usize = 1500;

/// A server that computes and verifies its own checksums, and discards what it reads.
pub trait Stack {
    /// Listens for the connections of `work`.
    fn new(work: &Work) -> Self;

    /// Takes one packet.
    fn receive(&mut self, now: Instant, packet: &[u8]);

    /// Writes to a connection, by the order of acceptance. Returns the bytes taken.
    fn write(&mut self, now: Instant, connection: usize, data: &[u8]) -> usize;

    /// Reads, runs timers and sends. Returns when to poll again.
    fn poll(&mut self, now: Instant, send: impl FnMut(&[u8])) -> Option<Instant>;
}

/// `thintcp-core`.
#[derive(Debug)]
pub struct Thintcp {
    endpoint: Endpoint,
    connections: Vec<ConnectionId>,
    deadline: Option<Instant>,
    buffer: Vec<u8>,
}

impl Thintcp {
    pub(crate) fn with(config: EndpointConfig) -> Self {
        Self {
            endpoint: Endpoint::new(config, [1; 32]).expect("valid settings"),
            connections: Vec::new(),
            deadline: None,
            buffer: vec![0; MTU],
        }
    }

    pub(crate) fn connect(&mut self, from: SocketAddr) {
        let id = self
            .endpoint
            .connect(Instant::ZERO, Some(from), SERVER, None);
        self.connections.push(id.expect("a free address"));
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.deadline
    }
}

impl Stack for Thintcp {
    fn new(work: &Work) -> Self {
        let mut config = EndpointConfig::default();
        (config.addresses, config.connection) = (vec![SERVER.ip()], work.config.clone());
        let mut stack = Self::with(config);
        stack.connections.reserve_exact(work.connections);
        stack
            .endpoint
            .listen(SERVER, work.connections, None)
            .expect("a free port");
        stack
    }

    fn receive(&mut self, now: Instant, packet: &[u8]) {
        self.endpoint
            .handle_packet(now, packet, Checksum::Unverified);
    }

    fn write(&mut self, now: Instant, connection: usize, data: &[u8]) -> usize {
        self.endpoint
            .write(now, self.connections[connection], data)
            .unwrap_or(0)
    }

    fn poll(&mut self, now: Instant, mut send: impl FnMut(&[u8])) -> Option<Instant> {
        let Self {
            endpoint, buffer, ..
        } = self;
        if self.deadline.is_some_and(|at| at <= now) {
            endpoint.handle_timeout(now);
        }
        while let Some(event) = endpoint.poll_event() {
            match event {
                Event::Acceptable(listener) => self
                    .connections
                    .extend(std::iter::from_fn(|| endpoint.accept(listener).ok())),
                Event::Readable(id) => while endpoint.read(id, buffer).is_ok_and(|len| len > 0) {},
                _ => {}
            }
        }
        while let Some(transmit) = endpoint.poll_transmit(now, buffer) {
            send(&buffer[..transmit.len]);
        }
        self.deadline = endpoint.next_deadline();
        self.deadline
    }
}
