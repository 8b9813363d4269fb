//! The config, turned into what the relay and the host are to do.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use ipnet::IpNet;
use thintcp_core::{EndpointConfig, Keepalive};
use thintcp_relay::{Direction, Route, shadow};

use crate::config::{Config, Limits, Listen, Listener, Ports, Settings};
use crate::error::{Context, Error, Result};
use crate::host::{Family, SOCKET_MARK, Survey, conntrack};
use crate::site::{self, Medium, Site};

const MAX_CONNECTIONS: u32 = 16_384;
/// Each port of a range is a listener of its own, with its own rule for steering.
const MAX_RANGE: usize = 1024;
const DEAD_PEER_TIMEOUT: Duration = Duration::from_secs(120);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// With fewer probes, a live peer on a lossy path could miss them all, and be dropped.
const KEEPALIVE_PROBES: u32 = 10;

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub(crate) routes: Vec<Route>,
    /// The ports of those routes, as the operator grouped them.
    pub(crate) listeners: Vec<Ports>,
    /// Which of those a route belongs to, by its direction and address.
    ranges: BTreeMap<(u8, SocketAddr), Ports>,
    pub(crate) shadow: Option<shadow::Settings>,
    pub(crate) endpoint: EndpointConfig,
    pub(crate) steering: Option<Steering>,
    pub(crate) drain_timeout: Duration,
    /// The host's congestion controller, if a listener names none and so follows it.
    pub(crate) inherited_cc: Option<String>,
}

/// Which new connections are steered.
#[derive(Debug, Clone)]
pub(crate) struct Steering {
    pub(crate) share: f64,
    /// All, if it is empty.
    pub(crate) networks: Vec<IpNet>,
    /// The host's addresses that the operator has named, by port.
    pub(crate) addresses: BTreeMap<u16, Vec<IpAddr>>,
    pub(crate) self_test: bool,
}

impl Plan {
    pub(crate) fn new(config: &Config, site: &Site, survey: &Survey) -> Result<Self> {
        let settings = &config.settings;
        let endpoint = endpoint(&settings.limits, site)?;
        let mut plan = Self {
            routes: Vec::new(),
            listeners: Vec::new(),
            ranges: BTreeMap::new(),
            shadow: crate::shadow::plan(config, &endpoint)?,
            endpoint,
            steering: steering(settings),
            inherited_cc: None,
            drain_timeout: settings
                .limits
                .drain_timeout
                .map_or(DRAIN_TIMEOUT, |time| time.0),
        };
        if site.medium == Medium::None && site::needs_tun(config) {
            return Err(
                Error::new("these settings need a device, and this daemon has none")
                    .fix("start a new daemon with them"),
            );
        }
        let mut listeners = config.listeners.iter();
        if settings.steer.is_none() && listeners.any(|l| !l.listener.steer_address.is_empty()) {
            return Err(Error::new("--steer-address needs --steer").fix("add --steer"));
        }
        if settings.steer.is_none()
            && (settings.steer_share.is_some() || !settings.steer_from.is_empty())
        {
            return Err(
                Error::new("--steer-share and --steer-from need --steer").fix("add --steer")
            );
        }
        let mut spares = Vec::new();
        for placed in &config.listeners {
            let added = plan.add(&placed.listener, &settings.limits, site, survey);
            spares.extend(added.map_err(|error| placed.blame(error))?);
        }
        // A steered port is served in both families, even if only one address is named.
        if plan.steering.is_some() {
            for (template, ports) in spares
                .iter()
                .filter(|(route, _)| route.direction == Direction::Inbound)
            {
                let first = plan.routes.len();
                for spare in at_addresses(template, &site.addresses) {
                    if plan.rival(&spare).is_none() {
                        plan.routes.push(spare);
                    }
                }
                plan.group(first, *ports);
            }
        }
        Ok(plan)
    }

    pub(crate) fn routes(&self, direction: Direction) -> impl Iterator<Item = &Route> {
        self.routes
            .iter()
            .filter(move |route| route.direction == direction)
    }

    /// The range of ports that `route` is one of.
    pub(crate) fn range_of(&self, route: &Route) -> Ports {
        let known = self.ranges.get(&(route.direction as u8, route.listen));
        known.copied().unwrap_or(Ports::one(route.listen.port()))
    }

    /// Notes the range of the routes from index `first` on.
    fn group(&mut self, first: usize, ports: Ports) {
        let key = |route: &Route| ((route.direction as u8, route.listen), ports);
        self.ranges.extend(self.routes[first..].iter().map(key));
    }

    /// The first route of each range, which stands for the others in reports and tests.
    pub(crate) fn leading_routes(&self) -> impl Iterator<Item = &Route> {
        (self.routes.iter()).filter(|route| self.range_of(route).first == route.listen.port())
    }

    /// The routes of the range that `leader` stands for.
    pub(crate) fn led_by<'a>(&'a self, leader: &'a Route) -> impl Iterator<Item = &'a Route> {
        let ports = self.range_of(leader).range();
        self.routes(leader.direction).filter(move |route| {
            route.listen.ip() == leader.listen.ip() && ports.contains(&route.listen.port())
        })
    }

    pub(crate) fn steered(&self) -> impl Iterator<Item = &Route> {
        self.routes(Direction::Inbound)
            .filter(|_| self.steering.is_some())
    }

    pub(crate) fn steered_ports(&self) -> Vec<u16> {
        let ports: BTreeSet<_> = self.steered().map(|route| route.listen.port()).collect();
        ports.into_iter().collect()
    }

    pub(crate) fn tests_itself(&self) -> bool {
        self.steering
            .as_ref()
            .is_some_and(|steering| steering.self_test)
    }

    /// The families in which the daemon has the host forward packets.
    pub(crate) fn forwarded_families(&self) -> BTreeSet<Family> {
        let dialled = self
            .routes(Direction::Outbound)
            .flat_map(|route| &route.backends);
        let addresses = self.steered().map(|route| &route.listen).chain(dialled);
        addresses.map(|address| Family::of(address.ip())).collect()
    }

    pub(crate) fn needs_nft(&self) -> bool {
        !self.forwarded_families().is_empty() || self.routes.iter().any(|r| r.mark.is_some())
    }

    pub(crate) fn changes_host(&self) -> bool {
        self.needs_nft() || self.routes.iter().any(|route| route.transparent)
    }

    /// Adds a listener's routes, and returns one for each port with all its backends, and its range.
    fn add(
        &mut self,
        listener: &Listener,
        limits: &Limits,
        site: &Site,
        survey: &Survey,
    ) -> Result<Vec<(Route, Ports)>> {
        let (mut template, backend) = template(listener, limits, survey)?;
        if listener.tcp.cc.is_none() {
            self.inherited_cc.clone_from(&survey.congestion);
        }
        if self.steering.is_some() {
            template.original_destination = Some(conntrack::original_destination);
        }
        check_backends(&template, site)?;
        let default = [Listen {
            ip: None,
            ports: backend,
        }];
        let mut templates = Vec::new();
        for listen in if listener.listen.is_empty() {
            &default
        } else {
            &listener.listen[..]
        } {
            check_range(listen.ports, backend)?;
            self.listeners.push(listen.ports);
            let first = self.routes.len();
            for (port, behind) in listen.ports.range().zip(backend.range().cycle()) {
                template.listen.set_port(port);
                template
                    .backends
                    .iter_mut()
                    .for_each(|to| to.set_port(behind));
                self.add_port(listener, listen.ip, &template, site, survey)?;
                templates.push((template.clone(), listen.ports));
            }
            self.group(first, listen.ports);
        }
        Ok(templates)
    }

    /// Adds the routes for the port of `template`, on `ip` or on the default addresses.
    fn add_port(
        &mut self,
        listener: &Listener,
        ip: Option<IpAddr>,
        template: &Route,
        site: &Site,
        survey: &Survey,
    ) -> Result {
        let port = template.listen.port();
        if let Some(steering) = &mut self.steering
            && !listener.steer_address.is_empty()
        {
            let named = listener.steer_address.iter().map(IpAddr::to_canonical);
            steering.addresses.entry(port).or_default().extend(named);
        }
        if let Some(carrier) = site.carrier.filter(|_| !listener.is_client()) {
            self.carry(listener, template, carrier.ip())?;
        }
        let addresses = match ip {
            _ if site.medium == Medium::None => return Ok(()),
            ip if listener.is_client() => vec![ip.unwrap_or(Ipv4Addr::LOCALHOST.into())],
            Some(ip) if !ip.is_unspecified() => {
                vec![check_listen(ip, port, site, survey)?]
            }
            _ => site.addresses.clone(),
        };
        let routes = at_addresses(template, &addresses);
        if routes.is_empty() {
            return Err(no_address(port, &addresses));
        }
        for route in routes {
            if let Some(rival) = self.rival(&route) {
                return Err(Error::new(format!("port {port} has two listeners"))
                    .cause(format!("{} is listened on already", rival.listen))
                    .fix("give each listener a port of its own, or a daemon of its own"));
            }
            self.routes.push(route);
        }
        Ok(())
    }

    /// Serves the port of `template` on the carrier too.
    fn carry(&mut self, listener: &Listener, template: &Route, carrier: IpAddr) -> Result {
        let mut route = template.clone();
        route.direction = Direction::Carried;
        route.listen.set_ip(carrier);
        route.original_destination = None;
        crate::carrier::fit_controller(&mut route.tcp, &listener.tcp);
        route.mark = reply_mark(&route);
        let port = route.listen.port();
        match self.rival(&route) {
            None => self.routes.push(route),
            Some(rival) if rival.backends == route.backends => {}
            Some(_) => {
                return Err(Error::new(format!("port {port} has two listeners"))
                    .cause("players of the carrier name only a port")
                    .fix("give each listener a port of its own, or a daemon of its own"));
            }
        }
        Ok(())
    }

    /// A route that would take the same connections. Steering tells only ports apart.
    fn rival(&self, route: &Route) -> Option<&Route> {
        let steered = self.steering.is_some() && route.direction == Direction::Inbound;
        let key = |at: SocketAddr| (at.is_ipv4(), at.port(), (!steered).then(|| at.ip()));
        self.routes(route.direction)
            .find(|other| key(other.listen) == key(route.listen))
    }
}

fn steering(settings: &Settings) -> Option<Steering> {
    settings.steers().then(|| Steering {
        share: settings.steer_share.map_or(1.0, |share| share.0),
        networks: settings.steer_from.iter().map(|from| from.0).collect(),
        addresses: BTreeMap::new(),
        self_test: settings.self_test.is_none_or(|on| on.0),
    })
}

fn endpoint(limits: &Limits, site: &Site) -> Result<EndpointConfig> {
    let unless_zero =
        |count: Option<thintcp_settings::Count>| count.map(|n| n.0).filter(|&n| n > 0);
    let mut config = EndpointConfig::default();
    config.addresses.clone_from(&site.addresses);
    config.max_connections = limits.max_connections.map_or(MAX_CONNECTIONS, |n| n.0) as usize;
    config.max_connections_per_address =
        unless_zero(limits.max_connections_per_address).map(|n| n as usize);
    config.max_accept_rate = unless_zero(limits.max_connections_per_second);
    config.max_redundant_rate = limits
        .max_total_redundant_rate
        .map(|rate| rate.bytes_per_second());
    config.path_cache = limits
        .path_cache
        .map_or(config.path_cache, |n| n.0 as usize);
    if let Some(size) = limits.max_buffer_memory {
        config.max_buffer_memory = size.0.try_into().unwrap_or(usize::MAX);
    }
    config.validate().context("the settings are out of range")?;
    Ok(config)
}

fn check_range(listen: Ports, backend: Ports) -> Result {
    if listen.count() > MAX_RANGE {
        return Err(Error::new(format!(
            "the range {listen} has more than {MAX_RANGE} ports"
        ))
        .fix("split it among listeners, or use --shadow, which takes any range"));
    }
    if ![1, listen.count()].contains(&backend.count()) {
        return Err(Error::new(format!(
            "cannot pair the ports {listen} with the backend's {backend}"
        ))
        .fix("give both as many ports, or the backend only one"));
    }
    Ok(())
}

/// A listener's route but for the address on which it listens, and its backend's ports.
fn template(listener: &Listener, limits: &Limits, survey: &Survey) -> Result<(Route, Ports)> {
    let backend = listener.backend.as_ref().ok_or_else(|| {
        Error::new("there is no backend to relay to").fix(
            "name the game server with --backend 127.0.0.1:7000,\n\
             or with backend = \"127.0.0.1:7000\" under [[listener]] in a --config file;\n\
             to protect it without a relay, use only --shadow eth0 --ports 7000",
        )
    })?;
    let route = if listener.is_client() {
        Route::outbound
    } else {
        Route::inbound
    };
    let mut route = route(
        (Ipv4Addr::UNSPECIFIED, 0).into(),
        backend.first.destinations()?,
    );
    route.transparent = listener.transparent.unwrap_or_default().0;
    route.proxy_protocol = listener.proxy_protocol.and_then(|proxy| proxy.0);
    route.connect_timeout = limits
        .connect_timeout
        .map_or(route.connect_timeout, |time| time.0);
    let dead = limits
        .dead_peer_timeout
        .map_or(DEAD_PEER_TIMEOUT, |time| time.0);
    if dead < Duration::from_secs(1) || route.connect_timeout.is_zero() {
        return Err(Error::new("a timeout is too short")
            .fix("use 1s or more for dead_peer_timeout, and more than 0 for connect_timeout"));
    }
    // With less, a crowd that joins at once gets SYN cookies. A cookie's lost ACK is never
    // repaired, so a player who waits for the server's greeting would hang.
    let backlog = limits.backlog.or(limits.max_connections);
    route.backlog = backlog.map_or(MAX_CONNECTIONS, |count| count.0) as usize;
    if limits.backlog.is_some_and(|count| count.0 == 0) {
        return Err(Error::new("backlog cannot be 0").fix("use 1 or more, or leave it out"));
    }
    if let Some(Ok(hosts)) = survey.congestion.as_deref().map(str::parse) {
        route.tcp.congestion = hosts;
    }
    route.tcp.keepalive = Some(keepalive(dead, survey.nat_timeout()));
    route.tcp.user_timeout = dead;
    listener
        .tcp
        .apply(&mut route.tcp)
        .context("the TCP settings are wrong")?;
    Ok((route, backend.ports))
}

/// Notices a peer that is `dead`, and probes an idle one before address translation forgets it.
fn keepalive(dead: Duration, nat_timeout: Duration) -> Keepalive {
    let idle = dead.min(nat_timeout) / 2;
    let interval = idle / KEEPALIVE_PROBES;
    let probes = (dead - idle).div_duration_f64(interval).round() as u32;
    Keepalive::new(idle, interval, probes.min(u8::MAX.into()))
}

/// `template` on each address that it can serve.
fn at_addresses(template: &Route, addresses: &[IpAddr]) -> Vec<Route> {
    let route = |ip: &IpAddr| {
        let mut route = template.clone();
        route.listen.set_ip(*ip);
        if route.transparent {
            // The backend connection is made from the player's address, so in its family.
            route
                .backends
                .retain(|backend| backend.is_ipv4() == ip.is_ipv4());
            route.mark = reply_mark(&route);
        }
        (!route.backends.is_empty()).then_some(route)
    };
    addresses.iter().filter_map(route).collect()
}

/// The mark by which the replies of a transparent route's backend find their way back, unless
/// its loopback address does that.
fn reply_mark(route: &Route) -> Option<u32> {
    let all_loopback = route.backends.iter().all(|to| to.ip().is_loopback());
    (route.transparent && !all_loopback).then_some(SOCKET_MARK)
}

fn no_address(port: u16, addresses: &[IpAddr]) -> Error {
    let error = Error::new(format!("port {port} has no address to listen on"));
    if addresses.is_empty() {
        return error.fix("with --raw, give --listen an unused address of that network");
    }
    error
        .cause("a transparent backend must be of the same family, IPv4 or IPv6, as its players")
        .fix("name the backend by an address of that family")
}

fn check_listen(ip: IpAddr, port: u16, site: &Site, survey: &Survey) -> Result<IpAddr> {
    let error = Error::new(format!("cannot listen on {}", SocketAddr::new(ip, port)));
    let subnet = site.networks.iter().find(|network| network.contains(&ip));
    match subnet {
        _ if survey.owns(ip) || subnet.is_some_and(|subnet| subnet.addr() == ip) => Err(error
            .cause("that address is the host's, and thintcp needs one of its own")
            .fix(format!(
                "use an unused address, or take the host's players with:\n  --steer --listen {port}"
            ))),
        Some(IpNet::V4(net))
            if net.prefix_len() < 31 && (ip == net.network() || ip == net.broadcast()) =>
        {
            Err(error
                .cause(format!("it names all of {net}"))
                .fix("use another address of that subnet"))
        }
        None if site.medium == Medium::Tun => Err(error
            .cause(format!(
                "it is in no subnet of {}, which has {:?}",
                site.device, site.networks
            ))
            .fix("use an address in there, or add its subnet with --host-addr")),
        _ => Ok(ip),
    }
}

fn check_backends(route: &Route, site: &Site) -> Result {
    let is_client = route.direction == Direction::Outbound;
    let any = |test: &dyn Fn(IpAddr) -> bool| route.backends.iter().any(|at| test(at.ip()));
    let (problem, fix) = if route.backends.is_empty() {
        ("the backend's name has no address", "give an address")
    } else if any(&|ip| site.addresses.contains(&ip)) {
        (
            "the backend is thintcp itself",
            "give the game server's address",
        )
    } else if any(&|ip| {
        site.networks
            .iter()
            .any(|net| net.contains(&ip) && net.addr() != ip)
    }) {
        (
            "the backend lies in the subnet of thintcp's device",
            "give the device another with --host-addr",
        )
    } else if is_client && any(&|ip| ip.is_loopback()) {
        (
            "client mode cannot dial a loopback address",
            "give the far server's address",
        )
    } else if is_client && (route.transparent || site.medium == Medium::Raw) {
        (
            "client mode cannot go with --transparent or --raw",
            "leave out one of them",
        )
    } else {
        return Ok(());
    };
    Err(Error::new(problem).fix(fix))
}
