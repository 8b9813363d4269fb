//! What happens next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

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

#[derive(Debug, Default)]
pub(super) struct Agenda(BinaryHeap<Reverse<(Instant, Event)>>);

impl Agenda {
    pub(super) fn add(&mut self, at: Instant, event: Event) {
        self.0.push(Reverse((at, event)));
    }

    pub(super) fn pop(&mut self) -> Option<(Instant, Event)> {
        self.0.pop().map(|Reverse(entry)| entry)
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
