//! Listeners: their backlogs, and the limits on who gets in.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::sync::Arc;
use core::net::{IpAddr, SocketAddr};

use slab::Slab;

use super::ports::Ports;
use super::table::Owner;
use super::{Endpoint, cookies};
use crate::conn::{Flow, Opening, Session};
use crate::support::TokenBucket;
use crate::wire::tcp::Segment;
use crate::{
    Config, ConnectionId, DropReason, EndpointConfig, Error, Event, Instant, ListenerId, State,
};

#[derive(Debug)]
pub(super) struct Listener {
    id: ListenerId,
    pub(super) local: SocketAddr,
    pub(super) config: Arc<Config>,
    /// The most handshakes in progress, and the most connections waiting in `queue`.
    pub(super) backlog: usize,
    /// It holds each SYN as a request, instead of answering it.
    pub(super) intercepts: bool,
    handshakes: usize,
    pub(super) queue: VecDeque<ConnectionId>,
    in_news: bool,
    /// Until then, an ACK may be the answer to a cookie.
    cookies_until: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Listeners {
    slots: Slab<Listener>,
    ports: Ports<ListenerId>,
    generation: u32,
    /// Handshakes in progress, over all listeners.
    handshakes: usize,
}

impl Listeners {
    pub(super) fn insert(
        &mut self,
        local: SocketAddr,
        backlog: usize,
        config: Arc<Config>,
    ) -> ListenerId {
        self.generation = self.generation.wrapping_add(1);
        let id = ListenerId {
            slot: self.slots.vacant_key() as u32,
            generation: self.generation,
        };
        self.ports.insert(local, id);
        self.slots.insert(Listener {
            id,
            local,
            config,
            backlog: backlog.max(1),
            intercepts: false,
            handshakes: 0,
            queue: VecDeque::new(),
            in_news: false,
            cookies_until: Instant::ZERO,
        });
        id
    }

    pub(super) fn remove(&mut self, id: ListenerId) -> Option<Listener> {
        self.get(id).ok()?;
        let listener = self.slots.remove(id.index());
        self.ports.remove(listener.local);
        self.handshakes -= listener.handshakes;
        Some(listener)
    }

    pub(super) fn get(&self, id: ListenerId) -> Result<&Listener, Error> {
        self.slots
            .get(id.index())
            .filter(|listener| listener.id == id)
            .ok_or(Error::Closed)
    }

    pub(super) fn get_mut(&mut self, id: ListenerId) -> Result<&mut Listener, Error> {
        self.slots
            .get_mut(id.index())
            .filter(|listener| listener.id == id)
            .ok_or(Error::Closed)
    }

    pub(super) fn is_bound(&self, local: SocketAddr) -> bool {
        self.ports.has(local)
    }

    pub(super) fn find(&self, local: SocketAddr) -> Option<ListenerId> {
        self.ports.matches(local).next()
    }

    pub(super) fn take_news(&mut self, id: ListenerId) -> bool {
        self.get_mut(id)
            .is_ok_and(|listener| core::mem::take(&mut listener.in_news))
    }
}

/// The limits on incoming connections. Only a finished handshake, or a request that the
/// application admits, is charged to them, so forged SYNs cannot use up anyone's share.
#[derive(Debug, Default)]
pub(super) struct Admission {
    per_address: BTreeMap<IpAddr, usize>,
    rate: TokenBucket,
}

impl Admission {
    fn check(
        &mut self,
        now: Instant,
        config: &EndpointConfig,
        open: usize,
        address: IpAddr,
    ) -> Result<(), DropReason> {
        let from_address = || self.per_address.get(&address).copied().unwrap_or(0);
        if open >= config.max_connections {
            Err(DropReason::ConnectionLimit)
        } else if config
            .max_connections_per_address
            .is_some_and(|limit| from_address() >= limit)
        {
            Err(DropReason::AddressLimit)
        } else if config
            .max_accept_rate
            .is_some_and(|rate| self.rate.available(now, rate.into(), rate.into()) < 1.0)
        {
            Err(DropReason::RateLimit)
        } else {
            Ok(())
        }
    }

    fn enter(&mut self, config: &EndpointConfig, address: IpAddr) {
        *self.per_address.entry(address).or_default() += 1;
        self.rate.spend(config.max_accept_rate.map_or(0.0, |_| 1.0));
    }

    pub(super) fn leave(&mut self, address: IpAddr) {
        match self.per_address.get_mut(&address) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.per_address.remove(&address)),
        }
    }
}

impl Endpoint {
    /// Changes a listener's backlog. Those who are in it already stay.
    pub fn set_backlog(&mut self, id: ListenerId, backlog: usize) -> Result<(), Error> {
        self.listeners.get_mut(id)?.backlog = backlog.max(1);
        Ok(())
    }

    /// The connections that count against `max_connections`.
    pub(super) fn open_connections(&self) -> usize {
        self.table
            .active()
            .saturating_sub(self.listeners.handshakes)
    }

    pub(super) fn check_admission(&mut self, address: IpAddr) -> Result<(), DropReason> {
        let verdict = self.admission.check(
            self.now,
            &self.shared.config,
            self.open_connections(),
            address,
        );
        self.shared.stats.refused += u64::from(verdict.is_err());
        verdict
    }

    /// Counts an incoming connection against the limits.
    pub(super) fn charge_admission(&mut self, slot: usize) {
        let socket = &mut self.table[slot];
        socket.was_admitted = true;
        let address = socket.conn.flow().remote_ip;
        self.admission.enter(&self.shared.config, address);
        self.shared.stats.accepted += 1;
    }

    pub(super) fn announce_listener(&mut self, id: ListenerId) {
        if !core::mem::replace(&mut self.listeners.slots[id.index()].in_news, true) {
            self.notices.push_back(Event::Acceptable(id));
        }
    }

    pub(super) fn handle_syn(
        &mut self,
        id: ListenerId,
        flow: Flow,
        syn: &Segment,
    ) -> Result<(), DropReason> {
        self.check_admission(flow.remote_ip)
            .inspect_err(|_| self.reset(syn))?;
        let listener = &mut self.listeners.slots[id.index()];
        if listener.intercepts {
            return self.hold_syn(id, flow, syn);
        }
        if listener.queue.len() >= listener.backlog {
            return Err(DropReason::BacklogFull);
        }
        let config = listener.config.clone();
        if listener.handshakes < listener.backlog {
            let mut session = self.new_session(flow, &config, None);
            session.accept(self.now, flow.local_ip, &syn.tcp);
            let slot = self.begin_handshake(id, flow, session, Opening::Passive);
            self.drive(slot, |_, cx| cx.count(|c| &mut c.packets_received, 1));
            return Ok(());
        }

        listener.cookies_until = self.now + cookies::LIFETIME;
        let (cookie, remembered) = cookies::bake(&self.secret, flow, self.now, &syn.tcp);
        let mut session = self.new_session(flow, &config, Some(cookie));
        session.accept(self.now, flow.local_ip, &remembered);
        self.shared.stats.syn_cookies_sent += 1;
        self.reply(syn, session.syn(self.now, true, config.recv_buffer as u64));
        Ok(())
    }

    /// Opens a connection from the ACK of a cookie, and returns its slot.
    pub(super) fn redeem_cookie(
        &mut self,
        id: ListenerId,
        flow: Flow,
        ack: &Segment,
    ) -> Result<usize, DropReason> {
        let listener = &self.listeners.slots[id.index()];
        if self.now >= listener.cookies_until {
            return Err(DropReason::NoConnection);
        }
        // Data may have overtaken the ACK of a good cookie, and a reset would be fatal to it.
        let invalid = if ack.payload.is_empty() {
            DropReason::NoConnection
        } else {
            DropReason::OutOfWindow
        };
        let (cookie, syn) =
            cookies::check(&self.secret, flow, self.now, &ack.tcp).ok_or(invalid)?;
        if listener.queue.len() >= listener.backlog {
            return Err(DropReason::BacklogFull);
        }
        let mut session = self.new_session(flow, &listener.config, Some(cookie));
        session.accept(self.now, flow.local_ip, &syn);
        self.shared.stats.syn_cookies_accepted += 1;
        Ok(self.begin_handshake(id, flow, session, Opening::Cookie))
    }

    fn begin_handshake(
        &mut self,
        id: ListenerId,
        flow: Flow,
        session: Session,
        opening: Opening,
    ) -> usize {
        let listener = &mut self.listeners.slots[id.index()];
        listener.handshakes += 1;
        self.listeners.handshakes += 1;
        let config = listener.config.clone();
        let conn = self.new_connection(flow, &config, session, opening);
        self.table
            .insert(conn, config, Owner::Handshake(id))
            .index()
    }

    /// Queues a connection whose handshake has succeeded, and disowns one whose has not.
    pub(super) fn finish_handshake(&mut self, slot: usize, id: ListenerId) {
        let conn = &self.table[slot].conn;
        let address = conn.flow().remote_ip;
        let admitted = conn.state() != State::Closed
            && self
                .check_admission(address)
                .inspect_err(|&reason| self.shared.stats.count_drop(reason))
                .is_ok();
        let socket = &mut self.table[slot];
        socket.owner = Owner::Nobody;
        let Ok(listener) = self.listeners.get_mut(id) else {
            return socket.conn.abort();
        };
        listener.handshakes -= 1;
        if admitted {
            socket.owner = Owner::Queue;
            listener.queue.push_back(socket.id);
            self.charge_admission(slot);
            self.announce_listener(id);
        } else {
            socket.conn.abort();
        }
        self.listeners.handshakes -= 1;
    }
}
