//! SYNs that wait for the application's decision, as a VPN's do while it dials upstream.

use alloc::collections::BTreeMap;
use alloc::vec;
use core::net::SocketAddr;

use super::Endpoint;
use super::table::Owner;
use crate::conn::{Flow, Opening};
use crate::wire::icmp::Unreachable;
use crate::wire::ip;
use crate::wire::tcp::{self, Segment};
use crate::{Config, ConnectionId, DropReason, Error, Instant, ListenerId};

/// A client's attempt to connect, which has had no answer yet. See [`Endpoint::intercept`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The address that the client dialled.
    pub local: SocketAddr,
    /// The client's address.
    pub remote: SocketAddr,
    serial: u64,
}

/// What a client is told when it is turned away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// A reset, as from a closed port: "connection refused".
    Reset,
    /// An ICMP error: "no route to host".
    HostUnreachable,
    /// An ICMP error: "network is unreachable".
    NetworkUnreachable,
}

#[derive(Debug)]
struct Held {
    flow: Flow,
    syn: Segment<'static>,
    listener: ListenerId,
    expires_at: Instant,
}

#[derive(Debug, Default)]
pub(super) struct Requests {
    /// By serial number, and so oldest first.
    held: BTreeMap<u64, Held>,
    serials: BTreeMap<(SocketAddr, SocketAddr), u64>,
    next_serial: u64,
    /// The application has been given every request below this serial number.
    first_unseen: u64,
}

impl Requests {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.held.values().next().map(|oldest| oldest.expires_at)
    }

    /// Forgets requests in silence, which is what the destination gave the application.
    pub(super) fn expire(&mut self, now: Instant) {
        while let Some((&oldest, held)) = self.held.first_key_value()
            && held.expires_at <= now
        {
            self.remove(oldest);
        }
    }

    fn insert(&mut self, held: Held) {
        let addresses = (held.flow.local(), held.flow.remote());
        self.serials.insert(addresses, self.next_serial);
        self.held.insert(self.next_serial, held);
        self.next_serial += 1;
    }

    fn remove(&mut self, serial: u64) -> Option<Held> {
        let held = self.held.remove(&serial)?;
        self.serials
            .remove(&(held.flow.local(), held.flow.remote()));
        Some(held)
    }

    fn find(&mut self, flow: Flow) -> Option<(u64, &mut Held)> {
        let serial = *self.serials.get(&(flow.local(), flow.remote()))?;
        Some((serial, self.held.get_mut(&serial)?))
    }

    /// Ends a request whose client resets it, with the exact number (RFC 5961 §3.2).
    pub(super) fn withdraw(&mut self, flow: Flow, reset: &Segment) -> Result<(), DropReason> {
        let (serial, _) = self
            .find(flow)
            .filter(|(_, held)| held.syn.tcp.seq + 1 == reset.tcp.seq)
            .ok_or(DropReason::OutOfWindow)?;
        self.remove(serial);
        Ok(())
    }
}

/// Deciding on each connection before its handshake.
impl Endpoint {
    /// Like [`listen_on_all_ports`](Self::listen_on_all_ports), but answers no SYN by itself.
    /// [`Event::Acceptable`](crate::Event::Acceptable) says when to call
    /// [`next_request`](Self::next_request).
    ///
    /// A client's repeated SYNs are one request. Up to `backlog` wait for a decision, and
    /// further SYNs are dropped. One that has none after
    /// [`handshake_timeout`](Config::handshake_timeout) is forgotten.
    pub fn intercept(
        &mut self,
        backlog: usize,
        config: Option<Config>,
    ) -> Result<ListenerId, Error> {
        let id = self.listen_on_all_ports(backlog, config)?;
        self.listeners.get_mut(id)?.intercepts = true;
        Ok(id)
    }

    /// The oldest request that has not been handed out, or [`Error::WouldBlock`]. Pass it to
    /// [`admit`](Self::admit) or [`refuse`](Self::refuse).
    pub fn next_request(&mut self, listener: ListenerId) -> Result<Request, Error> {
        let intercepts = self.listeners.get(listener)?.intercepts;
        let requests = &mut self.requests;
        let unseen = requests.held.range(requests.first_unseen..).next();
        let (&serial, held) = unseen.filter(|_| intercepts).ok_or(Error::WouldBlock)?;
        requests.first_unseen = serial + 1;
        Ok(Request {
            local: held.flow.local(),
            remote: held.flow.remote(),
            serial,
        })
    }

    /// Answers a request with a SYN-ACK. Data may be written at once;
    /// [`Event::Connected`](crate::Event::Connected) or [`Event::Failed`](crate::Event::Failed)
    /// follows.
    ///
    /// It fails with [`Error::TimedOut`] if the request has expired or been withdrawn, and with
    /// [`Error::TooManyConnections`], after a reset, if a limit has been reached meanwhile.
    pub fn admit(&mut self, now: Instant, request: Request) -> Result<ConnectionId, Error> {
        self.advance_clock(now);
        let held = self.requests.remove(request.serial);
        let Held {
            flow,
            syn,
            listener,
            ..
        } = held.ok_or(Error::TimedOut)?;
        if self.check_admission(flow.remote_ip).is_err() {
            self.reset(&syn);
            return Err(Error::TooManyConnections);
        }
        // Meanwhile a listener on that very port may have taken a repeat of the SYN.
        if self.table.find(flow).is_some() {
            return Err(Error::AddrInUse);
        }
        let config = self.listeners.get(listener)?.config.clone();
        let mut session = self.new_session(flow, &config, None);
        session.accept(self.now, flow.local_ip, &syn.tcp);
        let conn = self.new_connection(flow, &config, session, Opening::Passive);
        let id = self.table.insert(conn, config, Owner::Application);
        self.charge_admission(id.index());
        self.drive(id.index(), |_, cx| cx.count(|c| &mut c.packets_received, 1));
        Ok(id)
    }

    /// Turns a request away. An ICMP error comes from the address that was dialled.
    pub fn refuse(&mut self, request: Request, how: Refusal) {
        let Some(Held { syn, .. }) = self.requests.remove(request.serial) else {
            return;
        };
        let what = match how {
            Refusal::Reset => return self.reset(&syn),
            Refusal::HostUnreachable => Unreachable::Host,
            Refusal::NetworkUnreachable => Unreachable::Network,
        };
        let mut quote = vec![0; syn.ip.len() + syn.tcp.len()];
        tcp::emit(&syn.ip, &syn.tcp, (&[], &[]), &mut quote);
        self.send_unreachable(&syn.ip, what, &quote);
    }

    pub(super) fn hold_syn(
        &mut self,
        id: ListenerId,
        flow: Flow,
        syn: &Segment,
    ) -> Result<(), DropReason> {
        // Data in a SYN is not kept, here as elsewhere: the client sends it again.
        let syn = Segment {
            ip: ip::Header::new(syn.ip.src, syn.ip.dst, ip::TCP),
            tcp: syn.tcp,
            payload: &[],
        };
        if let Some((_, held)) = self.requests.find(flow) {
            // Answer the latest: the client takes its round-trip time from the echoed timestamp.
            held.syn = syn;
            return Ok(());
        }
        let listener = self.listeners.get(id).or(Err(DropReason::NoConnection))?;
        if self.requests.held.len() >= listener.backlog {
            return Err(DropReason::BacklogFull);
        }
        self.requests.insert(Held {
            flow,
            syn,
            listener: id,
            expires_at: self.now + listener.config.handshake_timeout,
        });
        self.announce_listener(id);
        Ok(())
    }

    pub(super) fn reset_requests(&mut self) {
        while let Some(&serial) = self.requests.held.keys().next()
            && let Some(held) = self.requests.remove(serial)
        {
            self.reset(&held.syn);
        }
    }
}
