//! The daemon's place on its host: a device, its subnets, and thintcp's addresses.
//!
//! These are chosen once. What no setting names is picked so as not to clash with
//! anything on the host, another daemon included.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use ipnet::IpNet;
use thintcp_io::device::{Device, RawSocket, Tun};

use crate::carrier;
use crate::config::{Config, Listen, Settings};
use crate::error::{Error, Result};
use crate::host::{Family, Survey};
use crate::subnet::neighbour;

/// The kernel's limit on the queues of a TUN device.
const MAX_THREADS: u32 = 256;
/// Linux takes IPv6 off a device whose MTU is below this ([RFC 8200 §5]).
///
/// [RFC 8200 §5]: https://www.rfc-editor.org/rfc/rfc8200#section-5
const MIN_IPV6_MTU: u32 = 1280;

/// What the daemon's packets pass through, besides any carrier.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Medium {
    Tun,
    Raw,
    /// Nothing: there is only a carrier or a shadow.
    None,
}

#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub(crate) device: String,
    pub(crate) medium: Medium,
    /// The UDP address of the carrier.
    pub(crate) carrier: Option<SocketAddr>,
    /// The host's own addresses on the device.
    pub(crate) networks: Vec<IpNet>,
    /// thintcp's address in each of those subnets.
    pub(crate) addresses: Vec<IpAddr>,
    /// Spare addresses of those subnets, from which the self-test poses as a player.
    pub(crate) stand_ins: Vec<IpAddr>,
    /// `None` leaves the device's as it is.
    mtu: Option<u16>,
}

impl Site {
    pub(crate) fn choose(config: &Config, survey: &Survey) -> Result<Self> {
        let settings = &config.settings;
        check_device(settings)?;
        let servers = config.listeners.iter().map(|placed| &placed.listener);
        let listens = servers
            .filter(|listener| !listener.is_client())
            .flat_map(|l| &l.listen);
        let named: Vec<_> = listens
            .filter_map(|at| at.ip)
            .filter(|ip| !ip.is_unspecified())
            .collect();
        let carrier = settings.carrier.map(|at| carrier::address(at, survey));
        let without_tun = |device: &str, medium, addresses| Self {
            device: device.to_owned(),
            medium,
            carrier,
            networks: Vec::new(),
            addresses,
            stand_ins: Vec::new(),
            mtu: None,
        };
        if config.listeners.is_empty() {
            check_shadow_alone(settings)?;
            return Ok(without_tun("shadow", Medium::None, Vec::new()));
        }
        if let Some(raw) = &settings.raw {
            return Ok(without_tun(&raw.0, Medium::Raw, named));
        }
        if carrier.is_some() && !needs_tun(config) {
            check_carrier_alone(settings)?;
            return Ok(without_tun("carrier", Medium::None, Vec::new()));
        }

        let device = settings
            .tun
            .clone()
            .map_or_else(|| free_name(survey), |name| name.0);
        let networks = networks(config, survey, &device, &named)?;
        let address = |network: &IpNet| match named.iter().find(|ip| network.contains(*ip)) {
            Some(ip) => Ok(*ip),
            None => neighbour(*network),
        };
        let addresses: Vec<_> = networks.iter().map(address).collect::<Result<_>>()?;
        let stand_in = |network: &IpNet| {
            let is_taken =
                |ip: &IpAddr| *ip == network.addr() || addresses.contains(ip) || named.contains(ip);
            network.hosts().rev().find(|ip| !is_taken(ip))
        };
        let given_mtu = settings.mtu.map(|mtu| mtu.0 as u16);
        Ok(Self {
            stand_ins: networks.iter().filter_map(stand_in).collect(),
            mtu: given_mtu.or_else(|| fitting_mtu(survey, &device)),
            addresses,
            device,
            medium: Medium::Tun,
            carrier,
            networks,
        })
    }

    /// The self-test's address in the subnet of `ip`, and the host's.
    pub(crate) fn test_addresses(&self, ip: IpAddr) -> Option<(IpAddr, IpAddr)> {
        let network = self.networks.iter().find(|network| network.contains(&ip))?;
        let stand_in = self
            .stand_ins
            .iter()
            .find(|spare| network.contains(*spare))?;
        Some((*stand_in, network.addr()))
    }

    /// Opens one queue for each thread.
    pub(crate) fn open(&self, settings: &Settings) -> Result<Vec<Box<dyn Device>>> {
        if self.medium == Medium::None {
            return Ok(Vec::new());
        }
        if self.medium == Medium::Raw {
            let gateways = settings.gateway.iter();
            let builder =
                gateways.fold(RawSocket::builder(&self.device), |raw, ip| raw.gateway(*ip));
            return Ok(vec![Box::new(builder.open()?)]);
        }
        let mut builder =
            Tun::builder(&self.device).offload(settings.offload.is_none_or(|on| on.0));
        builder = self
            .networks
            .iter()
            .fold(builder, |tun, network| tun.address(*network));
        if let Some(mtu) = self.mtu {
            builder = builder.mtu(mtu);
        }
        let queues = builder.open_queues(settings.threads.map_or(1, |count| count.0 as usize))?;
        Ok(queues
            .into_iter()
            .map(|queue| Box::new(queue) as _)
            .collect())
    }
}

/// Whether the config asks for more than a carrier can give.
pub(crate) fn needs_tun(config: &Config) -> bool {
    let settings = &config.settings;
    let mut listeners = config.listeners.iter().map(|placed| &placed.listener);
    let has_own_address = |at: &Listen| at.ip.is_some_and(|ip| !ip.is_unspecified());
    settings.steers()
        || settings.tun.is_some()
        || !settings.host_addr.is_empty()
        || listeners.any(|one| one.is_client() || one.listen.iter().any(has_own_address))
}

fn check_shadow_alone(settings: &Settings) -> Result {
    let for_relay = [
        ("--mtu", settings.mtu.is_some()),
        (
            "--threads",
            settings.threads.is_some_and(|count| count.0 > 1),
        ),
        ("--pcap", settings.pcap.is_some()),
    ];
    match for_relay.iter().find(|(_, is_set)| *is_set) {
        Some((flag, _)) => Err(Error::new(format!("{flag} cannot go with --shadow alone"))
            .cause(
                "it applies to the relay; shadow mode has one thread, and tcpdump shows its copies",
            )
            .fix("leave it out")),
        None => Ok(()),
    }
}

fn check_carrier_alone(settings: &Settings) -> Result {
    let for_tun = [
        ("--mtu", settings.mtu.is_some()),
        (
            "--threads",
            settings.threads.is_some_and(|count| count.0 > 1),
        ),
    ];
    match for_tun.iter().find(|(_, is_set)| *is_set) {
        Some((flag, _)) => Err(Error::new(format!("{flag} cannot go with --carrier alone"))
            .cause("it applies to a TUN device; the carrier has one thread, and fits any path of 1,280 bytes")
            .fix("leave it out")),
        None => Ok(()),
    }
}

fn check_device(settings: &Settings) -> Result {
    if let Some(at) = settings.carrier.filter(|at| at.ports.count() > 1) {
        return Err(
            Error::new(format!("--carrier cannot take the range {}", at.ports))
                .fix("give it one UDP port, which serves all the listeners"),
        );
    }
    let threads = settings.threads.map_or(1, |count| count.0);
    if !(1..=MAX_THREADS).contains(&threads) {
        let error = Error::new(format!("threads cannot be {threads}"));
        return Err(error.fix(format!("use 1 to {MAX_THREADS}")));
    }
    if let Some(mtu) = settings.mtu.filter(|mtu| !(576..=65_535).contains(&mtu.0)) {
        return Err(Error::new(format!("mtu cannot be {}", mtu.0)).fix("use 576 to 65535"));
    }
    let for_tun = [
        ("--tun", settings.tun.is_some()),
        ("--host-addr", !settings.host_addr.is_empty()),
        ("--mtu", settings.mtu.is_some()),
        ("--threads", threads > 1),
        ("--steer", settings.steers()),
    ];
    match (&settings.raw, for_tun.iter().find(|(_, is_set)| *is_set)) {
        (Some(_), Some((flag, _))) => Err(Error::new(format!("{flag} cannot go with --raw"))
            .cause("it applies to a TUN device")
            .fix("leave out one of the two")),
        (None, _) if !settings.gateway.is_empty() => {
            Err(Error::new("--gateway applies only with --raw").fix("leave it out"))
        }
        _ => Ok(()),
    }
}

/// A device wider than the uplink would invite segments that never arrive.
fn fitting_mtu(survey: &Survey, device: &str) -> Option<u16> {
    let uplinks = Family::BOTH.map(|family| survey.uplinks(family, device));
    let mtus = uplinks.iter().flatten();
    let narrowest = mtus.filter_map(|name| survey.mtus.get(*name)).min()?;
    let is_new = !survey.interfaces.contains_key(device);
    (is_new && *narrowest < 1500).then(|| (*narrowest).max(MIN_IPV6_MTU) as u16)
}

fn free_name(survey: &Survey) -> String {
    let mut names = (0_u32..).map(|number| format!("thin{number}"));
    let free = names.find(|name| !survey.interfaces.contains_key(name));
    free.expect("there are fewer interfaces than numbers")
}

/// The subnets that are given, or that a persistent device has, or that hold the
/// listen addresses; and free ones where those are not enough.
fn networks(
    config: &Config,
    survey: &Survey,
    device: &str,
    named: &[IpAddr],
) -> Result<Vec<IpNet>> {
    let mut networks: Vec<_> = config
        .settings
        .host_addr
        .iter()
        .map(|given| given.0)
        .collect();
    for network in &networks {
        neighbour(*network)?;
    }
    if networks.is_empty() {
        networks.extend(survey.addresses_of(device));
    }
    if networks.is_empty() {
        for &ip in named.iter().filter(|ip| !survey.owns(**ip)) {
            let prefix = Family::of(ip).pick(24, 64);
            if !networks.iter().any(|network| network.contains(&ip)) {
                let host_end = neighbour(IpNet::new_assert(ip, prefix))?;
                networks.push(IpNet::new_assert(host_end, prefix));
            }
        }
    }
    let dials = config
        .listeners
        .iter()
        .any(|placed| placed.listener.is_client());
    if networks.is_empty() || config.settings.steers() || dials {
        let ipv6 = survey.has_ipv6 && config.settings.mtu.is_none_or(|mtu| mtu.0 >= MIN_IPV6_MTU);
        // A backend whose name does not resolve is reported later, with its line in the file.
        let listeners = config.listeners.iter();
        let backends =
            listeners.filter_map(|placed| placed.listener.backend.as_ref()?.first.resolve().ok());
        let backends: Vec<_> = backends.flatten().map(|backend| backend.ip()).collect();
        for family in Family::BOTH {
            let has = networks
                .iter()
                .any(|network| Family::of(network.addr()) == family);
            if !has && family.pick(true, ipv6) {
                networks.push(free_subnet(family, survey, &backends)?);
            }
        }
    }
    Ok(networks)
}

fn free_subnet(family: Family, survey: &Survey, backends: &[IpAddr]) -> Result<IpNet> {
    // Private ranges, then the one for benchmarks (RFC 2544), for hosts that route all of those.
    let blocks = [[10, 78], [172, 30], [198, 18]].into_iter();
    let mut candidates = blocks.flat_map(|[a, b]| {
        (0..=255).map(move |n| match family {
            Family::V4 => IpNet::new_assert([a, b, n, 1].into(), 24),
            Family::V6 => {
                let block = if a == 10 {
                    0xfd78
                } else {
                    u16::from_be_bytes([0xfd, a])
                };
                IpNet::new_assert(Ipv6Addr::new(block, 0, 0, n.into(), 0, 0, 0, 1).into(), 64)
            }
        })
    });
    let free = candidates.find(|network| {
        survey.is_free(*network) && !backends.iter().any(|ip| network.contains(ip))
    });
    free.ok_or_else(|| {
        Error::new("cannot find a free subnet for the device").fix("name one with --host-addr")
    })
}
