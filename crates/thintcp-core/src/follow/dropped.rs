//! Counts the trailers that are lost, beyond what the loss of writes explains.
//!
//! A full link drops the larger and later of two packets. For an endpoint that is a bundle, whose loss
//! the guard hears of. For a follower it is a trailer, and the writes would make the link look healthy.

use crate::redundancy::TrailerFate;

/// A firewall may drop every needless copy. So only this many count after one that shows otherwise.
const CREDIT: u8 = 4;
/// Under random loss the balance wanders about zero. It may fall this far, so that it seldom rises above.
const SLACK: i8 = 3;

#[derive(Debug, Default)]
pub(super) struct DroppedTrailers {
    /// The unanswered trailers, less the writes and the ACKs of writes that were lost.
    balance: i8,
    credit: u8,
}

impl DroppedTrailers {
    pub(super) fn note(&mut self, fate: TrailerFate) {
        match fate {
            TrailerFate::Answered => self.credit = CREDIT,
            TrailerFate::AnsweredAlone => self.explain_one(),
            TrailerFate::Unanswered if self.credit > 0 => {
                self.credit -= 1;
                self.balance = self.balance.saturating_add(1);
            }
            TrailerFate::Unanswered => {}
        }
    }

    /// Takes a write that was `lost` or not. Returns whether a dropped trailer is to count in its place.
    pub(super) fn take(&mut self, lost: bool, peer_holds_acks: bool) -> bool {
        // Its lost ACKs look like held ones, so the way back is taken to lose as much as the way out.
        if lost && peer_holds_acks {
            self.explain_one();
        }
        let counts = !lost && self.balance > 0;
        if lost || counts {
            self.explain_one();
        }
        counts
    }

    fn explain_one(&mut self) {
        self.balance = (self.balance - 1).max(-SLACK);
    }
}
