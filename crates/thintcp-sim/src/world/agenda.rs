//! What happens next.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use thintcp_core::Instant;

use super::flow::Side;
use crate::scenario::Node;

/// Events of the same instant happen in this order, so that a run repeats exactly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    WarmedUp,
    End,
    Progress,
    CheckDrained,
    Hop(usize),
    Host(Node),
    Stop(usize),
    Start(usize),
    Write(usize, Side),
}

type Entry = (Instant, Event);

/// Each flow has an event waiting, but most that happen are the network's. Those are kept
/// apart, so that their cost does not depend on the number of flows.
#[derive(Debug, Default)]
pub(super) struct Agenda {
    network: BinaryHeap<Reverse<Entry>>,
    /// The first events of flows, in order. None is after any in `later`.
    foreseen: VecDeque<Entry>,
    later: BinaryHeap<Reverse<Entry>>,
}

impl Agenda {
    pub(super) fn add(&mut self, at: Instant, event: Event) {
        let entry = (at, event);
        if matches!(event, Event::Hop(_) | Event::Host(_)) {
            self.network.push(Reverse(entry));
        } else if self.foreseen.back().is_some_and(|last| entry < *last) {
            let place = self.foreseen.partition_point(|other| *other <= entry);
            self.foreseen.insert(place, entry);
            self.later.extend(self.foreseen.pop_back().map(Reverse));
        } else {
            self.later.push(Reverse(entry));
        }
    }

    /// Tells of one more event that is not the network's, unless `limit` are known already.
    pub(super) fn foresee(&mut self, limit: usize) -> Option<Event> {
        if self.foreseen.len() >= limit {
            return None;
        }
        let Reverse(entry) = self.later.pop()?;
        self.foreseen.push_back(entry);
        Some(entry.1)
    }

    pub(super) fn pop(&mut self) -> Option<Entry> {
        self.foresee(1);
        match (self.network.peek(), self.foreseen.front()) {
            (Some(Reverse(first)), other) if other.is_none_or(|other| first < other) => {
                self.network.pop().map(|Reverse(entry)| entry)
            }
            _ => self.foreseen.pop_front(),
        }
    }
}

/// A deadline that keeps moving. Only a move to an earlier time costs an entry;
/// after a move to a later one the alarm rings early, and its owner sets it again.
#[derive(Debug, Default)]
pub(super) struct Alarm(Option<Instant>);

impl Alarm {
    pub(super) fn set(&mut self, deadline: Option<Instant>, event: Event, agenda: &mut Agenda) {
        if let Some(deadline) = deadline
            && self.0.is_none_or(|armed| deadline < armed)
        {
            self.0 = Some(deadline);
            agenda.add(deadline, event);
        }
    }

    /// Whether the entry that came up at `now` is still the current one.
    pub(super) fn rings(&mut self, now: Instant) -> bool {
        self.0.take_if(|armed| *armed == now).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foresight_leaves_the_order_alone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut agenda, mut plain) = (Agenda::default(), BinaryHeap::new());
        for _ in 0..10_000 {
            let (at, index) = (Instant::from_nanos(rng.u64(..20)), rng.usize(..3));
            let events = [
                Event::End,
                Event::Hop(index),
                Event::Write(index, Side::Sender),
            ];
            match rng.u8(..3) {
                0 => {
                    let event = rng.choice(events).unwrap();
                    agenda.add(at, event);
                    plain.push(Reverse((at, event)));
                }
                1 => drop(agenda.foresee(4)),
                _ => assert_eq!(agenda.pop(), plain.pop().map(|Reverse(entry)| entry)),
            }
        }
    }
}
