//! Who is bound to which address, wildcards included.

use alloc::collections::BTreeMap;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

const ANY_V4: IpAddr = IpAddr::V4(Ipv4Addr::UNSPECIFIED);
const ANY: IpAddr = IpAddr::V6(Ipv6Addr::UNSPECIFIED);
/// The address of a socket that takes every port. No packet can be for port 0.
pub(super) const ALL_PORTS: SocketAddr = SocketAddr::new(ANY, 0);

/// An address as packets carry it: without a scope, a flow label or IPv4 in IPv6's clothes.
pub(super) fn canonical(address: SocketAddr) -> SocketAddr {
    SocketAddr::new(address.ip().to_canonical(), address.port())
}

#[derive(Debug)]
pub(super) struct Ports<Id>(BTreeMap<Key, Id>);

type Key = (u16, IpAddr);

fn key(address: SocketAddr) -> Key {
    (address.port(), address.ip())
}

/// The bindings that take `local`, the most specific first. As on Linux, `::` takes IPv4 too.
fn bindings(local: SocketAddr) -> impl Iterator<Item = Key> {
    let any_v4 = local.is_ipv4().then_some(ANY_V4);
    let addresses = [Some(local.ip()), any_v4, Some(ANY)].into_iter().flatten();
    let on_its_port = addresses.map(move |address| (local.port(), address));
    on_its_port.chain([key(ALL_PORTS)])
}

/// Whether a socket that is bound to `bound` could take packets for `local`.
pub(super) fn covers(bound: SocketAddr, local: SocketAddr) -> bool {
    bindings(local).any(|binding| binding == key(bound))
}

impl<Id> Default for Ports<Id> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<Id: Copy> Ports<Id> {
    pub(super) fn insert(&mut self, bound: SocketAddr, id: Id) {
        self.0.insert(key(bound), id);
    }

    pub(super) fn remove(&mut self, bound: SocketAddr) {
        self.0.remove(&key(bound));
    }

    pub(super) fn has(&self, bound: SocketAddr) -> bool {
        self.0.contains_key(&key(bound))
    }

    /// The sockets that could take a packet for `local`, the most specific first.
    pub(super) fn matches(&self, local: SocketAddr) -> impl Iterator<Item = Id> {
        bindings(local).filter_map(|binding| self.0.get(&binding).copied())
    }
}
