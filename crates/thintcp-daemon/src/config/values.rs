//! Addresses and names as operators type them.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use ipnet::IpNet;
use thintcp_relay::ProxyProtocol;
use thintcp_settings::{ValueError, choose, deserialize_from_str};

use super::Ports;
use crate::error::{Context, Remedy, Result};
use crate::log::Format;

/// An interface's name, of characters that mean nothing to nft or a shell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Interface(pub(crate) String);

/// An address with its prefix length. A bare address stands for itself alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Network(pub(crate) IpNet);

/// A port or a range of them, on one address or on the default ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Listen {
    pub(crate) ip: Option<IpAddr>,
    pub(crate) ports: Ports,
}

/// A server's port or range of ports, and its address or name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Backend {
    pub(crate) first: HostPort,
    pub(crate) ports: Ports,
}

/// A port, and an address or a name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct HostPort {
    host: String,
    pub(crate) port: u16,
}

/// A version of the PROXY protocol, or none.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Proxy(pub(crate) Option<ProxyProtocol>);

deserialize_from_str!(Backend, Interface, HostPort, Proxy, Format);

impl FromStr for Interface {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let text = text.trim();
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if (1..16).contains(&text.len()) && text.chars().all(plain) {
            return Ok(Self(text.to_owned()));
        }
        Err(ValueError::new(
            format!("{text:?} cannot name an interface"),
            "use 1 to 15 letters, digits, dots, dashes and underscores",
        ))
    }
}

impl FromStr for Network {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let single = |_| text.parse::<IpAddr>().map(IpNet::from);
        text.parse().or_else(single).map(Self).map_err(|_| {
            let remedy = "write it like \"10.78.0.1/24\" or \"fd78::1/64\"";
            ValueError::new(format!("{text:?} is not a network"), remedy)
        })
    }
}

impl FromStr for Listen {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let (text, range) = Ports::split_off(text.trim())?;
        let (ip, port) = match text.parse::<SocketAddr>() {
            Ok(address) => (Some(address.ip().to_canonical()), Some(address.port())),
            Err(_) => (None, text.trim_start_matches(':').parse().ok()),
        };
        let ports = port
            .filter(|&port| port != 0)
            .map(|port| range.unwrap_or(Ports::one(port)));
        let listen = ports.map(|ports| Self { ip, ports });
        listen.ok_or_else(|| {
            ValueError::new(
                format!("cannot listen on {text:?}"),
                "write a port from 1 to 65535, alone or as in \"10.78.0.2:7000\" or \"[fd78::2]:7000\"",
            )
        })
    }
}

impl FromStr for Backend {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let (text, range) = Ports::split_off(text)?;
        let first: HostPort = text.parse()?;
        let ports = range.unwrap_or(Ports::one(first.port));
        Ok(Self { first, ports })
    }
}

impl FromStr for HostPort {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let is_name = |host: &str| {
            host.chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = match text.parse::<SocketAddr>() {
            Ok(address) => Some((address.ip().to_canonical().to_string(), address.port())),
            Err(_) => text.split_once(':').and_then(|(host, port)| {
                (!host.is_empty() && is_name(host))
                    .then_some((host.to_lowercase(), port.parse().ok()?))
            }),
        };
        match parts {
            Some((host, port @ 1..)) => Ok(Self { host, port }),
            _ => Err(ValueError::new(
                format!("{text:?} is not a host and a port"),
                "write it like \"127.0.0.1:7000\", \"[::1]:7000\" or \"game.internal:7000\"",
            )),
        }
    }
}

impl HostPort {
    pub(crate) fn resolve(&self) -> Result<Vec<SocketAddr>> {
        let found = (&*self.host, self.port).to_socket_addrs();
        let found = found.context(format!("cannot resolve {self}"));
        Ok(found.fix("correct the name, or give an address")?.collect())
    }

    /// The addresses to connect to. As in the kernel, "any address" means this host.
    pub(crate) fn destinations(&self) -> Result<Vec<SocketAddr>> {
        let mut found = Vec::new();
        for mut address in self.resolve()? {
            match address.ip() {
                IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
                IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
                _ => {}
            }
            if !found.contains(&address) {
                found.push(address);
            }
        }
        Ok(found)
    }
}

impl Display for HostPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { host, port } if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self { host, port } => write!(f, "{host}:{port}"),
        }
    }
}

impl FromStr for Proxy {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        let versions = [
            ("v1", Some(ProxyProtocol::V1)),
            ("v2", Some(ProxyProtocol::V2)),
            ("off", None),
        ];
        choose("PROXY protocol version", text, &versions).map(Self)
    }
}

impl FromStr for Format {
    type Err = ValueError;

    fn from_str(text: &str) -> std::result::Result<Self, ValueError> {
        choose(
            "log format",
            text,
            &[("text", Self::Text), ("json", Self::Json)],
        )
    }
}
