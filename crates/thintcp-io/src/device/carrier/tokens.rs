//! The keyed hashes by which an address proves that it can receive, while the server keeps
//! nothing for it.

use std::hash::{Hash, Hasher};
use std::net::SocketAddr;

use siphasher::sip::SipHasher24;

use super::datagram::{Id, Key, Token};
use crate::device::Instant;

/// A token is good in the period in which it is made, and in the next.
const PERIOD_SECONDS: u64 = 10;

/// What a token vouches for: that a session's player can receive at an address.
#[derive(Clone, Copy, Hash)]
pub(super) struct Claim {
    pub(super) id: Id,
    pub(super) address: SocketAddr,
    /// How many addresses the session has had. A recorded move is so of no use later.
    pub(super) earlier_addresses: u64,
}

/// One carrier's secret.
pub(super) struct Mint {
    secret: Key,
    draws: u64,
}

impl Mint {
    pub(super) fn new(secret: Key) -> Self {
        Self { secret, draws: 0 }
    }

    pub(super) fn token(&self, now: Instant, claim: Claim) -> Token {
        self.accepted_tokens(now, claim)[0]
    }

    pub(super) fn accepted_tokens(&self, now: Instant, claim: Claim) -> [Token; 2] {
        let period = (now - Instant::ZERO).as_secs() / PERIOD_SECONDS;
        [period, period.wrapping_sub(1)].map(|period| self.hash(("token", period, claim)))
    }

    /// Bytes that nobody without the secret can predict.
    pub(super) fn draw<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        for chunk in bytes.chunks_mut(size_of::<Token>()) {
            self.draws += 1;
            chunk.copy_from_slice(&self.hash(("draw", self.draws))[..chunk.len()]);
        }
        bytes
    }

    fn hash(&self, input: impl Hash) -> Token {
        let mut hasher = SipHasher24::new_with_key(&self.secret);
        input.hash(&mut hasher);
        hasher.finish().to_le_bytes()
    }
}

/// The answer to a challenge, which only the holder of the session's key can give.
pub(super) fn proof(key: &Key, challenge: Token) -> Token {
    let hash = SipHasher24::new_with_key(key).hash(&challenge);
    hash.to_le_bytes()
}
