//! The datagram format, version 1. `docs/carrier.md` specifies it.

use super::segment::Segment;

/// The longest UDP payload: what a 1,280-byte path leaves beside the IPv6 and UDP headers.
pub(super) const MAX_LEN: usize = 1232;
/// The version and kind, and the session's id.
pub(super) const HEADER_LEN: usize = 9;

/// Names a session. The player draws it at random, so that nobody off the path knows it.
pub(super) type Id = [u8; 8];
/// Sent once, as a session opens. It takes this key to move the session to another address.
pub(super) type Key = [u8; 16];
/// A keyed hash: a cookie, a challenge, or the answer to one.
pub(super) type Token = [u8; 8];

/// The first byte of each message: the version in its upper half, and the kind in its lower.
mod kind {
    pub(super) const SEGMENT: u8 = 0x10;
    pub(super) const HELLO: u8 = 0x11;
    pub(super) const COOKIE: u8 = 0x12;
    pub(super) const OPEN: u8 = 0x13;
    pub(super) const PING: u8 = 0x14;
    pub(super) const PONG: u8 = 0x15;
    pub(super) const CHALLENGE: u8 = 0x16;
    pub(super) const MOVE: u8 = 0x17;
    pub(super) const GONE: u8 = 0x18;
}

/// Makes a request as long as the token that it may draw. Otherwise a forged source address
/// would have the server send its victim more than the forger sent.
const PADDING: Token = [0; 8];

/// What follows a datagram's header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Message<'a> {
    Segment(Segment<'a>),
    /// Asks for a cookie.
    Hello,
    Cookie(Token),
    Open(Open<'a>),
    /// Keeps a NAT's entry alive, and shows the server the address that the player has now.
    Ping,
    Pong,
    /// Answers a datagram that came from another address than its session's.
    Challenge(Token),
    /// Answers a challenge, with its hash under the session's key.
    Move(Token),
    /// Says that there is no such session.
    Gone,
}

/// Asks for a session, and carries its first segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Open<'a> {
    pub(super) cookie: Token,
    pub(super) key: Key,
    /// The TCP port that the player dials. No message can name an address.
    pub(super) port: u16,
    pub(super) syn: Segment<'a>,
}

impl<'a> Message<'a> {
    /// `None` for another version, an unknown kind, or a length that does not fit the kind.
    pub(super) fn parse(datagram: &'a [u8]) -> Option<(Id, Self)> {
        let (&[kind, id @ ..], body) = datagram.split_first_chunk::<HEADER_LEN>()?;
        let token = || Token::try_from(body).ok();
        let message = match kind {
            _ if datagram.len() > MAX_LEN => return None,
            kind::SEGMENT => Self::Segment(Segment::parse(body)?),
            kind::HELLO => token().map(|_| Self::Hello)?,
            kind::COOKIE => Self::Cookie(token()?),
            kind::OPEN => Self::Open(Open::parse(body)?),
            kind::PING => token().map(|_| Self::Ping)?,
            kind::PONG if body.is_empty() => Self::Pong,
            kind::CHALLENGE => Self::Challenge(token()?),
            kind::MOVE => Self::Move(token()?),
            kind::GONE if body.is_empty() => Self::Gone,
            _ => return None,
        };
        Some((id, message))
    }

    pub(super) fn to_datagram(self, id: Id) -> Vec<u8> {
        let join = |kind, body: &[u8]| [&header(kind, id), body].concat();
        match self {
            Self::Segment(segment) => join(kind::SEGMENT, segment.bytes()),
            Self::Hello => join(kind::HELLO, &PADDING),
            Self::Cookie(cookie) => join(kind::COOKIE, &cookie),
            Self::Open(open) => join(kind::OPEN, &open.to_bytes()),
            Self::Ping => join(kind::PING, &PADDING),
            Self::Pong => join(kind::PONG, &[]),
            Self::Challenge(challenge) => join(kind::CHALLENGE, &challenge),
            Self::Move(proof) => join(kind::MOVE, &proof),
            Self::Gone => join(kind::GONE, &[]),
        }
    }
}

impl<'a> Open<'a> {
    fn parse(body: &'a [u8]) -> Option<Self> {
        let (&cookie, rest) = body.split_first_chunk()?;
        let (&key, rest) = rest.split_first_chunk()?;
        let (&port, rest) = rest.split_first_chunk()?;
        Some(Self {
            cookie,
            key,
            port: u16::from_be_bytes(port),
            syn: Segment::parse(rest).filter(Segment::opens)?,
        })
    }

    fn to_bytes(self) -> Vec<u8> {
        let port = self.port.to_be_bytes();
        [&self.cookie[..], &self.key, &port, self.syn.bytes()].concat()
    }
}

/// What goes before each of a session's segments.
pub(super) fn segment_header(id: Id) -> [u8; HEADER_LEN] {
    header(kind::SEGMENT, id)
}

fn header(kind: u8, id: Id) -> [u8; HEADER_LEN] {
    let mut header = [kind; HEADER_LEN];
    header[1..].copy_from_slice(&id);
    header
}
