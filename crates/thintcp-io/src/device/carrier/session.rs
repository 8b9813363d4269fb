//! What the carrier keeps for one TCP connection, and when that needs attention.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use super::datagram::{Key, Token};
use super::packet::Ends;
use super::segment::Summary;
use crate::device::Instant;

/// The least time between two tries of a hello or an open.
const RETRY: Duration = Duration::from_millis(100);
/// How long a server that has given a cookie may take to open the session.
const OPEN_TIMEOUT: Duration = Duration::from_secs(5);
/// A player who only receives learns of a new address by silence alone, so the first ping is soon.
const FIRST_PING: Duration = Duration::from_secs(1);
/// A third of the 30 s for which Linux, and so most home routers, keep a UDP mapping at least.
const LONGEST_PING: Duration = Duration::from_secs(10);
/// A finished session outlasts TIME-WAIT, so that no new one gets its port before that ends.
const LINGER: Duration = Duration::from_secs(65);

/// The addresses between which a datagram travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Path {
    /// The other end.
    pub remote: SocketAddr,
    /// Which of this host's addresses it uses; `None` leaves that to the system.
    pub local: Option<IpAddr>,
}

impl Path {
    /// From whichever address the system picks.
    pub fn to(remote: SocketAddr) -> Self {
        let local = None;
        Self { remote, local }
    }
}

/// How long a session waits for its peer.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For the server's first answer.
    pub answer: Duration,
    /// For any datagram, once the session is open.
    pub silence: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            answer: Duration::from_secs(10),
            // Above TCP's own 120 s, so that the connection reports a timeout and not a reset.
            silence: Duration::from_secs(180),
        }
    }
}

pub(super) enum Role {
    /// The player's end, before the server has sent a segment.
    Dialling(Dial),
    Player,
    Server {
        /// How many addresses the player has had.
        addresses: u64,
    },
}

pub(super) struct Dial {
    pub(super) syn: Vec<u8>,
    pub(super) syn_sequence: u32,
    pub(super) cookie: Option<Token>,
    /// How long the first cookie took.
    pub(super) round_trip: Duration,
}

pub(super) struct Session {
    pub(super) ends: Ends,
    pub(super) path: Path,
    pub(super) key: Key,
    pub(super) role: Role,
    pub(super) last_heard: Instant,
    /// When the last segment, ping or try left.
    pub(super) last_sent: Instant,
    last_segment_sent: Instant,
    /// The sequence number that the stack expects, as far as it has said.
    pub(super) expected: Option<u32>,
    outbound: Direction,
    inbound: Direction,
    was_reset: bool,
    /// Its place among the table's timers.
    pub(super) timer: Option<Instant>,
}

/// How far one direction of the connection has closed.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Open,
    Closing { awaited_ack: u32 },
    Closed,
}

impl Session {
    pub(super) fn new(now: Instant, ends: Ends, path: Path, key: Key, role: Role) -> Self {
        Self {
            ends,
            path,
            key,
            role,
            last_heard: now,
            last_sent: now,
            last_segment_sent: now,
            expected: None,
            outbound: Direction::Open,
            inbound: Direction::Open,
            was_reset: false,
            timer: None,
        }
    }

    pub(super) fn on_segment_sent(&mut self, now: Instant, segment: Summary) {
        (self.last_sent, self.last_segment_sent) = (now, now);
        self.expected = segment.ack.or(self.expected);
        follow(segment, &mut self.outbound, &mut self.inbound);
    }

    pub(super) fn on_segment_received(&mut self, now: Instant, segment: Summary) {
        self.last_heard = now;
        self.was_reset = segment.resets();
        follow(segment, &mut self.inbound, &mut self.outbound);
        if let Role::Dialling(_) = self.role {
            self.role = Role::Player;
        }
    }

    /// Whether both FINs have been acknowledged.
    pub(super) fn has_closed(&self) -> bool {
        [self.outbound, self.inbound] == [Direction::Closed; 2]
    }

    fn is_finished(&self) -> bool {
        self.was_reset || self.has_closed()
    }

    pub(super) fn expiry(&self, timeouts: Timeouts) -> Instant {
        self.last_heard
            + match self.role {
                Role::Dialling(Dial { cookie: None, .. }) => timeouts.answer,
                Role::Dialling(_) => OPEN_TIMEOUT,
                _ if self.is_finished() => LINGER,
                _ => timeouts.silence,
            }
    }

    /// When the player next sends of its own accord: another try, or a ping.
    pub(super) fn next_call(&self) -> Option<Instant> {
        let wait = match &self.role {
            // A second open before the first could be answered would look like a lost SYN-ACK.
            Role::Dialling(dial) => RETRY
                .max(dial.round_trip * 5 / 4)
                .max((self.last_sent - self.last_heard) / 4),
            Role::Player if !self.is_finished() => {
                (self.last_sent - self.last_segment_sent).clamp(FIRST_PING, LONGEST_PING)
            }
            _ => return None,
        };
        Some(self.last_sent + wait)
    }
}

fn follow(segment: Summary, its_own: &mut Direction, opposite: &mut Direction) {
    if let (Some(awaited_ack), Direction::Open) = (segment.fin_ack, *its_own) {
        *its_own = Direction::Closing { awaited_ack };
    }
    if matches!(*opposite, Direction::Closing { awaited_ack } if segment.ack == Some(awaited_ack)) {
        *opposite = Direction::Closed;
    }
}
