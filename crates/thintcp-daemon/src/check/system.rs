//! Checks of privileges, programs, the device, forwarding and limits.

use std::fs::OpenOptions;
use std::io;

use rustix::thread::{CapabilitySet, capabilities};
use thintcp_relay::{Direction, Route};

use super::Findings;
use super::Severity::{Fatal, Note, Warning};
use crate::error::Error;
use crate::host::{self, Family, Reach, Survey, tool};
use crate::limits::raise_descriptor_limit;
use crate::plan::Plan;
use crate::site::{Medium, Site};

const TUN_DRIVER: &str = "/dev/net/tun";
/// Descriptors kept from connections, for devices, reloads, status and metrics.
const RESERVE: u64 = 128;
/// The first versions with tables that end with their owner.
const OLDEST_NFT: [u32; 3] = [0, 9, 9];
const OLDEST_LINUX: [u32; 2] = [5, 12];

pub(super) fn privileges(plan: &Plan, site: &Site, survey: &Survey) -> Findings {
    let held = capabilities(None).map_or(CapabilitySet::empty(), |sets| sets.effective);
    let device = &site.device;
    let program = std::env::current_exe().unwrap_or_else(|_| "thintcp-tun".into());
    let program = program.to_string_lossy();
    let program = shlex::try_quote(&program).unwrap_or_default();
    let lacks = |what: String, name: &str| {
        let grant = format!("sudo setcap {}=ep {program}", name.to_lowercase());
        let error = Error::new(format!("cannot {what}: operation not permitted"))
            .cause(format!("that needs {name}, which this process lacks"));
        vec![(
            Fatal,
            error.fix(format!(
                "run it with sudo, or grant it that privilege:\n  {grant}"
            )),
        )]
    };
    let is_admin = held.contains(CapabilitySet::NET_ADMIN);
    if plan.shadow.is_some() && !held.contains(CapabilitySet::NET_RAW) {
        return lacks("open a packet socket".into(), "CAP_NET_RAW");
    }
    let is_tun = site.medium == Medium::Tun;
    if site.medium == Medium::Raw && !held.contains(CapabilitySet::NET_RAW) {
        return lacks(format!("open a raw socket on {device:?}"), "CAP_NET_RAW");
    } else if !is_admin && is_tun && !survey.interfaces.contains_key(device) {
        return lacks(format!("create TUN device {device:?}"), "CAP_NET_ADMIN");
    } else if !is_admin && plan.changes_host() {
        return lacks("change the host's routing".into(), "CAP_NET_ADMIN");
    }
    let Some(Err(cause)) = is_tun.then(|| OpenOptions::new().write(true).open(TUN_DRIVER)) else {
        return Vec::new();
    };
    let fix = match cause.kind() {
        io::ErrorKind::PermissionDenied => {
            format!("open it to all users, as is usual:\n  sudo chmod 666 {TUN_DRIVER}")
        }
        _ => format!(
            "load the driver, or give the container --device {TUN_DRIVER}:\n  sudo modprobe tun"
        ),
    };
    vec![(
        Fatal,
        Error::new(format!("cannot open {TUN_DRIVER}"))
            .cause(cause)
            .fix(fix),
    )]
}

pub(super) fn programs(plan: &Plan) -> Findings {
    if !plan.needs_nft() {
        return Vec::new();
    }
    let nft = match tool::run("nft", &["--version"]) {
        Ok(said) => said,
        Err(error) => return vec![(Fatal, error)],
    };
    let too_old = |what: &str, found: &str, oldest: &[u32]| {
        let numbers = found.split(['.', '-']).map_while(|part| part.parse().ok());
        let numbers: Vec<u32> = numbers.collect();
        let wanted: Vec<_> = oldest.iter().map(u32::to_string).collect();
        (!numbers.is_empty() && *numbers < *oldest).then(|| {
            Error::new(format!("{what} {found} is too old"))
                .cause("it has no nftables tables that end with their process")
                .fix(format!("use {what} {} or later", wanted.join(".")))
        })
    };
    let nft = nft.split_whitespace().nth(1).unwrap_or_default();
    let nft = too_old("nft", nft.trim_start_matches('v'), &OLDEST_NFT);
    // Only a warning, since distributions add features to old kernels.
    let system = rustix::system::uname();
    let linux = too_old("Linux", &system.release().to_string_lossy(), &OLDEST_LINUX);
    let findings = [
        nft.map(|error| (Fatal, error)),
        linux.map(|error| (Warning, error)),
    ];
    findings.into_iter().flatten().collect()
}

pub(super) fn device(site: &Site, survey: &Survey) -> Findings {
    let device = &site.device;
    let mut findings = Vec::new();
    match survey.interfaces.get(device) {
        None if site.medium == Medium::Raw => {
            let error = Error::new(format!("there is no interface {device:?}"));
            findings.push((Fatal, error.fix("name one that `ip link` lists")));
        }
        // A persistent TUN device has a carrier only while a process holds it.
        Some(true) if site.medium == Medium::Tun => {
            let error = Error::new(format!("cannot create TUN device {device:?}: device busy"))
                .cause("another program has it open, or it is another kind of interface")
                .fix("stop that program, give --tun another name, or leave --tun out");
            return vec![(Fatal, error)];
        }
        _ => {}
    }
    for &subnet in &site.networks {
        // Only a route inside the subnet clashes. A wider one is fine: the device's more
        // specific route wins.
        let routes = survey
            .routes
            .iter()
            .filter(|route| subnet.contains(&route.network));
        let addresses = survey.addresses.iter().filter(|own| own.overlaps(subnet));
        if let Some(Reach { network, interface }) =
            addresses.chain(routes).find(|r| r.interface != *device)
        {
            let error = Error::new(format!(
                "the subnet {subnet} clashes with one that is in use"
            ))
            .cause(format!("the host has {network} on {interface:?}"))
            .fix("use another subnet, or give --listen only a port and leave out --host-addr");
            findings.push((Fatal, error));
        }
    }
    findings
}

/// Without `--steer` the daemon leaves forwarding to the operator.
pub(super) fn forwarding(plan: &Plan, site: &Site, survey: &Survey) -> Findings {
    let mut findings = Vec::new();
    for family in Family::BOTH {
        let mut listeners = plan
            .routes(Direction::Inbound)
            .map(|route| route.listen.ip());
        let address = listeners.find(|ip| Family::of(*ip) == family);
        let uplinks = survey.uplinks(family, &site.device);
        let closed =
            !uplinks.is_empty() && !uplinks.iter().any(|name| host::forwards(family, name));
        if let Some(address) =
            address.filter(|_| closed && plan.steering.is_none() && site.medium == Medium::Tun)
        {
            let sysctl = family.pick("net.ipv4.ip_forward", "net.ipv6.conf.all.forwarding");
            let error = Error::new(format!("only this host can reach {address}"))
                .cause("forwarding is off")
                .fix(format!(
                    "use --steer, or switch it on:\n  sudo sysctl -w {sysctl}=1"
                ));
            findings.push((Note, error));
        }
    }
    findings
}

/// Also lowers the connection limit to what the descriptors allow.
pub(super) fn settings(plan: &mut Plan) -> Findings {
    let mut findings = Vec::new();
    let descriptors = raise_descriptor_limit();
    let room = usize::try_from(descriptors - RESERVE.min(descriptors / 2)).unwrap_or(usize::MAX);
    let wanted = plan.endpoint.max_connections;
    if room < wanted {
        plan.endpoint.max_connections = room;
        let error = Error::new(format!("connections are limited to {room}, not {wanted}"))
            .cause(format!(
                "the process may open only {descriptors} file descriptors"
            ))
            .fix("raise the hard limit: `ulimit -Hn` as root, or LimitNOFILE= in the unit");
        findings.push((Note, error));
    }
    let anonymous = |route: &&Route| !route.transparent && route.proxy_protocol.is_none();
    findings.extend(plan.steered().find(anonymous).map(|route| {
        let port = route.listen.port();
        let error = Error::new(format!(
            "the server on port {port} cannot tell players apart"
        ))
        .cause("they all come from this host's address, so a ban in the game hits everyone")
        .fix("add --transparent");
        (Note, error)
    }));
    let mut settings = plan.routes.iter().map(|route| &route.tcp);
    let blind = settings.find(|tcp| {
        tcp.congestion.needs_error_rate() && tcp.error_rate.is_none() && !tcp.ceten_signalling
    });
    findings.extend(blind.map(|tcp| {
        let error = Error::new(format!("{} will behave as Reno", tcp.congestion.name()))
            .cause("it is told no error rate")
            .fix("give the path's with --error-rate, or use --ceten-signalling at both ends");
        (Note, error)
    }));
    findings
}
