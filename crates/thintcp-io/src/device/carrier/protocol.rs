//! The carrier's protocol, without a socket or a clock: datagrams on one side, and the stack's
//! IP packets on the other.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use super::Carrier;
use super::datagram::{self, Id, Key, Message, Open, Token};
use super::packet::{self, Ends, Outbound};
use super::segment::Segment;
use super::session::{Dial, Path, Role, Session, Timeouts};
use super::table::Table;
use super::tokens::{Claim, Mint, proof};
use crate::device::{Checksum, Deliver, Instant, Outgoing};

/// How many other ports are tried for a player whose own is taken by an earlier session.
const SPARE_PORT_TRIES: usize = 16;

/// Where datagrams go.
pub trait Wire {
    /// Sends the datagrams in `bytes`. Each but the last is `stride` long.
    fn send(&mut self, path: Path, bytes: &[u8], stride: usize) -> io::Result<()>;
}

/// One end of the carrier's protocol.
pub struct Protocol {
    /// The addresses of the server that it dials. With none, it accepts players instead.
    servers: Vec<SocketAddr>,
    timeouts: Timeouts,
    mint: Mint,
    table: Table,
    /// The stack's addresses; `None` if it takes any.
    addresses: Option<Vec<IpAddr>>,
    /// Packets that tell the stack of connections whose sessions are gone.
    notices: VecDeque<Vec<u8>>,
    buffer: Vec<u8>,
}

impl Protocol {
    /// A player's end, or without `servers` a server's. All its randomness follows from `secret`.
    pub fn new(servers: Vec<SocketAddr>, timeouts: Timeouts, secret: [u8; 16]) -> Self {
        Self {
            servers,
            timeouts,
            mint: Mint::new(secret),
            table: Table::default(),
            addresses: None,
            notices: VecDeque::new(),
            buffer: Vec::new(),
        }
    }

    /// As [`Device::claim`](crate::device::Device::claim).
    pub fn claim(&mut self, addresses: &[IpAddr], any_address: bool) {
        self.addresses = (!any_address).then(|| addresses.to_vec());
    }

    /// How many sessions it holds.
    pub fn sessions(&self) -> usize {
        self.table.len()
    }

    /// When [`handle_timeout`](Self::handle_timeout) is due.
    pub fn next_deadline(&self) -> Option<Instant> {
        if self.notices.is_empty() {
            self.table.next_deadline()
        } else {
            Some(Instant::ZERO)
        }
    }

    /// Sends the tries and pings that are due, and ends the connections of expired sessions.
    pub fn handle_timeout(&mut self, now: Instant, wire: &mut impl Wire, deliver: Deliver<'_>) {
        while let Some((id, session)) = self.table.pop_due(now) {
            if session.expiry(self.timeouts) <= now {
                self.end(id);
            } else if session.next_call().is_some_and(|call| call <= now) {
                self.call(now, id, wire);
            }
            self.table.schedule(id, self.timeouts);
        }
        for notice in self.notices.drain(..) {
            deliver(&notice, Checksum::Trusted);
        }
    }

    /// Sends one of the stack's packets. A player's SYN begins a session.
    pub fn send(
        &mut self,
        now: Instant,
        packet: Outgoing<'_>,
        wire: &mut impl Wire,
    ) -> io::Result<()> {
        let packet = Outbound::parse(packet).ok_or(io::ErrorKind::Unsupported)?;
        let summary = packet.summary();
        let found = self.table.find(packet.ends);
        let Some((id, session)) = found.and_then(|id| Some((id, self.table.get(id)?))) else {
            self.send_without_session(now, &packet, wire);
            return Ok(());
        };
        if let Role::Dialling(_) = session.role {
            // TCP has repeated its SYN, which is being tried more often than that already.
            return Ok(());
        }
        session.on_segment_sent(now, summary);
        self.buffer.clear();
        let stride = packet.cut(&datagram::segment_header(id), &mut self.buffer);
        let sent = wire.send(session.path, &self.buffer, stride);
        if summary.resets() {
            self.table.remove(id);
        }
        self.table.schedule(id, self.timeouts);
        sent
    }

    /// Takes one datagram. Until its sender has proved that it can receive, that draws at most
    /// one answer, which is no longer than itself, and changes nothing here.
    pub fn handle_datagram(
        &mut self,
        now: Instant,
        mut from: Path,
        datagram: &[u8],
        wire: &mut impl Wire,
        deliver: Deliver<'_>,
    ) {
        // Nothing can be sent to port 0, so that sender is forged.
        let Some((id, message)) = Message::parse(datagram).filter(|_| from.remote.port() != 0)
        else {
            return;
        };
        let answer = if self.servers.is_empty() {
            self.serve(now, from, id, message, deliver)
        } else if self.servers.contains(&from.remote) {
            // A player's address may change at any time, so the system picks it for each datagram.
            from.local = None;
            self.heed(now, from, id, message, wire, deliver)
        } else {
            None
        };
        if let Some(answer) = answer {
            tell(wire, from, id, answer);
        }
        self.table.schedule(id, self.timeouts);
    }

    fn pass_on(&mut self, now: Instant, id: Id, segment: Segment<'_>, deliver: Deliver<'_>) {
        if let Some(session) = self.table.get(id) {
            session.on_segment_received(now, segment.summary());
            packet::inbound(session.ends, segment, &mut self.buffer);
            deliver(&self.buffer, Checksum::Trusted);
        }
    }

    /// Forgets a session, and fails its connection.
    fn end(&mut self, id: Id) {
        let Some(session) = self.table.remove(id) else {
            return;
        };
        let ends = session.ends;
        self.notices.extend(match &session.role {
            Role::Dialling(dial) => Some(packet::unreachable(ends, dial.syn_sequence)),
            _ if session.has_closed() => None,
            _ => session.expected.map(|next| packet::reset(ends, next)),
        });
    }

    fn send_without_session(&mut self, now: Instant, packet: &Outbound<'_>, wire: &mut impl Wire) {
        let (ends, summary) = (packet.ends, packet.summary());
        match (self.servers.first(), summary.ack) {
            (Some(&server), _) if summary.opens() => self.dial(now, server, packet, wire),
            _ if summary.resets() => {}
            // As a host answers that has forgotten the connection (RFC 9293 §3.10.7.1).
            (_, Some(ack)) => self.notices.push_back(packet::reset(ends, ack)),
            (_, None) => (self.notices).push_back(packet::unreachable(ends, summary.sequence)),
        }
    }
}

/// The player's end.
impl Protocol {
    fn dial(&mut self, now: Instant, server: SocketAddr, syn: &Outbound<'_>, wire: &mut impl Wire) {
        let mut dial = Dial {
            syn: Vec::new(),
            syn_sequence: syn.summary().sequence,
            cookie: None,
            round_trip: Duration::ZERO,
        };
        syn.cut(&[], &mut dial.syn);
        let (id, key) = (self.mint.draw(), self.mint.draw());
        let session = Session::new(now, syn.ends, Path::to(server), key, Role::Dialling(dial));
        self.table.insert(id, session);
        self.call(now, id, wire);
        self.table.schedule(id, self.timeouts);
    }

    /// Sends what the session's state calls for: a hello, an open or a ping.
    fn call(&mut self, now: Instant, id: Id, wire: &mut impl Wire) {
        let Some(session) = self.table.get(id) else {
            return;
        };
        session.last_sent = now;
        let Role::Dialling(dial) = &session.role else {
            return tell(wire, session.path, id, Message::Ping);
        };
        if let Some((cookie, syn)) = dial.cookie.zip(Segment::parse(&dial.syn)) {
            let open = Open {
                cookie,
                key: session.key,
                port: session.ends.remote.port(),
                syn,
            };
            tell(wire, session.path, id, Message::Open(open));
        } else {
            for &server in &self.servers {
                tell(wire, Path::to(server), id, Message::Hello);
            }
        }
    }

    /// Takes a message from one of the server's addresses, and returns the answer.
    fn heed(
        &mut self,
        now: Instant,
        from: Path,
        id: Id,
        message: Message<'_>,
        wire: &mut impl Wire,
        deliver: Deliver<'_>,
    ) -> Option<Message<'static>> {
        let Some(session) = self.table.get(id) else {
            return matches!(message, Message::Segment(_)).then_some(Message::Gone);
        };
        // The session stays with the address that answers first.
        if let (Role::Dialling(dial), Message::Cookie(_)) = (&mut session.role, message)
            && dial.cookie.is_none()
        {
            dial.round_trip = now - session.last_heard;
            (session.path, session.last_heard) = (from, now);
        }
        match (message, &mut session.role) {
            _ if from.remote != session.path.remote => {}
            (Message::Cookie(cookie), Role::Dialling(dial)) if dial.cookie != Some(cookie) => {
                dial.cookie = Some(cookie);
                self.call(now, id, wire);
            }
            (Message::Segment(segment), _) => self.pass_on(now, id, segment, deliver),
            (Message::Pong, Role::Player) => session.last_heard = now,
            (Message::Challenge(challenge), _) => {
                return Some(Message::Move(proof(&session.key, challenge)));
            }
            (Message::Gone, _) => self.end(id),
            _ => {}
        }
        None
    }
}

/// The server's end.
impl Protocol {
    /// Takes a message from anyone, and returns the answer.
    fn serve(
        &mut self,
        now: Instant,
        from: Path,
        id: Id,
        message: Message<'_>,
        deliver: Deliver<'_>,
    ) -> Option<Message<'static>> {
        let mut claim = Claim {
            id,
            address: from.remote,
            earlier_addresses: 0,
        };
        let Some(session) = self.table.get(id) else {
            return self.greet(now, from, claim, message, deliver);
        };
        if from.remote != session.path.remote {
            let Role::Server { addresses } = &mut session.role else {
                return None;
            };
            claim.earlier_addresses = *addresses;
            let challenges = self.mint.accepted_tokens(now, claim);
            return match message {
                Message::Segment(_) | Message::Open(_) | Message::Ping => {
                    Some(Message::Challenge(challenges[0]))
                }
                Message::Move(given) if answers(given, &session.key, challenges) => {
                    *addresses += 1;
                    (session.path, session.last_heard) = (from, now);
                    None
                }
                _ => None,
            };
        }
        match message {
            Message::Segment(segment) | Message::Open(Open { syn: segment, .. }) => {
                self.pass_on(now, id, segment, deliver);
            }
            Message::Ping => {
                session.last_heard = now;
                return Some(Message::Pong);
            }
            Message::Gone => self.end(id),
            _ => {}
        }
        None
    }

    /// Takes a message that belongs to no session.
    fn greet(
        &mut self,
        now: Instant,
        from: Path,
        claim: Claim,
        message: Message<'_>,
        deliver: Deliver<'_>,
    ) -> Option<Message<'static>> {
        match message {
            Message::Open(open) if self.mint.accepted_tokens(now, claim).contains(&open.cookie) => {
                let Some(ends) = self.free_ends(from, open.port) else {
                    return Some(Message::Gone);
                };
                let session =
                    Session::new(now, ends, from, open.key, Role::Server { addresses: 1 });
                self.table.insert(claim.id, session);
                self.pass_on(now, claim.id, open.syn, deliver);
                None
            }
            Message::Hello | Message::Open(_) => Some(Message::Cookie(self.mint.token(now, claim))),
            Message::Segment(_) | Message::Ping => Some(Message::Gone),
            _ => None,
        }
    }

    /// The addresses under which the stack is to know a new session: the player's own, with
    /// another port only if an earlier session has that one.
    fn free_ends(&mut self, from: Path, port: u16) -> Option<Ends> {
        let player = from.remote.ip();
        let local = SocketAddr::new(self.local_address(from)?, port);
        let spare_ports = std::iter::repeat_with(|| u16::from_le_bytes(self.mint.draw()));
        std::iter::once(from.remote.port())
            .chain(spare_ports.take(SPARE_PORT_TRIES))
            .map(|port| SocketAddr::new(player, port))
            .filter(|&remote| remote.port() != 0 && remote != local)
            .map(|remote| Ends { local, remote })
            .find(|&ends| self.table.find(ends).is_none())
            .filter(|_| self.table.has_room_for(player))
    }

    /// The address that the player dialled, if the stack answers for it; else one that it does.
    fn local_address(&self, from: Path) -> Option<IpAddr> {
        let dialled = from.local.map(|address| address.to_canonical());
        let own = self.addresses.as_deref();
        let dialled = dialled.filter(|address| own.is_none_or(|own| own.contains(address)));
        let others = own.unwrap_or(&Carrier::ADDRESSES).iter().copied();
        let mut candidates = dialled.into_iter().chain(others);
        candidates.find(|address| address.is_ipv4() == from.remote.is_ipv4())
    }
}

fn answers(given: Token, key: &Key, challenges: [Token; 2]) -> bool {
    challenges.map(|one| proof(key, one)).contains(&given)
}

fn tell(wire: &mut impl Wire, path: Path, id: Id, message: Message<'_>) {
    let datagram = message.to_datagram(id);
    // Each of these messages is repeated, or asked for again, if it is lost.
    let _ = wire.send(path, &datagram, datagram.len());
}
