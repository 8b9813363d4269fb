//! A carrier's sessions: by id, by their connection's addresses, and by their next deadline.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use super::datagram::Id;
use super::packet::Ends;
use super::session::{Session, Timeouts};
use crate::device::Instant;

/// These bound the memory of sessions that have no connection, or no longer have one. The
/// stack's own limits apply to those that do.
const MAX_SESSIONS: usize = 1 << 18;
pub(super) const MAX_SESSIONS_PER_ADDRESS: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Table {
    sessions: HashMap<Id, Session>,
    ids: HashMap<Ends, Id>,
    per_address: HashMap<IpAddr, usize>,
    timers: BTreeSet<(Instant, Id)>,
}

impl Table {
    pub(super) fn len(&self) -> usize {
        self.sessions.len()
    }

    pub(super) fn get(&mut self, id: Id) -> Option<&mut Session> {
        self.sessions.get_mut(&id)
    }

    pub(super) fn find(&self, ends: Ends) -> Option<Id> {
        self.ids.get(&ends).copied()
    }

    pub(super) fn has_room_for(&self, address: IpAddr) -> bool {
        let held = self.per_address.get(&address).copied().unwrap_or(0);
        self.len() < MAX_SESSIONS && held < MAX_SESSIONS_PER_ADDRESS
    }

    pub(super) fn insert(&mut self, id: Id, session: Session) {
        *self
            .per_address
            .entry(session.ends.remote.ip())
            .or_default() += 1;
        self.ids.insert(session.ends, id);
        self.sessions.insert(id, session);
    }

    pub(super) fn remove(&mut self, id: Id) -> Option<Session> {
        let session = self.sessions.remove(&id)?;
        self.ids.remove(&session.ends);
        if let Some(timer) = session.timer {
            self.timers.remove(&(timer, id));
        }
        if let Entry::Occupied(mut held) = self.per_address.entry(session.ends.remote.ip()) {
            *held.get_mut() -= 1;
            if *held.get() == 0 {
                held.remove();
            }
        }
        Some(session)
    }

    /// Makes sure that the session, if there is one, comes up by its deadline. A timer that is
    /// too early stays, since nearly every packet postpones the deadline.
    pub(super) fn schedule(&mut self, id: Id, timeouts: Timeouts) {
        let Some(session) = self.sessions.get_mut(&id) else {
            return;
        };
        let expiry = session.expiry(timeouts);
        let deadline = session.next_call().map_or(expiry, |call| call.min(expiry));
        if session.timer.is_none_or(|timer| deadline < timer) {
            if let Some(timer) = session.timer.replace(deadline) {
                self.timers.remove(&(timer, id));
            }
            self.timers.insert((deadline, id));
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.timers.first().map(|&(deadline, _)| deadline)
    }

    /// Takes a timer that is due. Its session must be scheduled again, or removed.
    pub(super) fn pop_due(&mut self, now: Instant) -> Option<(Id, &mut Session)> {
        self.next_deadline().filter(|&deadline| deadline <= now)?;
        let (_, id) = self.timers.pop_first()?;
        let session = self.sessions.get_mut(&id)?;
        session.timer = None;
        Some((id, session))
    }
}
