//! Addresses as players type them.

use std::fmt::{self, Display};
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

/// A server's name or address, and its TCP port.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct HostPort {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl FromStr for HostPort {
    type Err = &'static str;

    /// An IPv6 address needs no brackets, since ssh's `%h:%p` gives it none.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.trim().rsplit_once(':').and_then(|(host, port)| {
            let host = host.trim_start_matches('[').trim_end_matches(']');
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:%".contains(c);
            let port = port.parse().ok().filter(|&port| port != 0)?;
            let is_host = !host.is_empty() && !host.ends_with(':') && host.chars().all(is_plain);
            is_host.then_some((host, port))
        });
        let (host, port) = parts
            .ok_or("write a host and a port, like game.example.org:7000 or [2001:db8::1]:7000")?;
        let host = host.to_lowercase();
        Ok(Self { host, port })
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

/// Where the game dials. Unless an IP address is given, only this machine can.
pub(super) fn local_address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().to_lowercase();
    let port = text.trim_start_matches("localhost").trim_start_matches(':');
    let on_loopback = |_| port.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let address = text.parse().or_else(on_loopback);
    address.map_err(|_| "write a port, alone or as in 127.0.0.1:7000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_read_as_people_and_ssh_write_it() {
        for (typed, meant) in [
            (" Game.Example.org:7000\r", "game.example.org:7000"),
            ("[2001:db8::1]:22", "[2001:db8::1]:22"),
            ("2001:db8::1:22", "[2001:db8::1]:22"),
        ] {
            assert_eq!(typed.parse::<HostPort>().unwrap().to_string(), meant);
        }
        for wrong in ["game", ":7000", "game:0", "::1", "tcp://game:1", "a b:1"] {
            assert!(wrong.parse::<HostPort>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_bare_port_is_open_to_this_machine_only() {
        for typed in ["7000", ":7000", "LocalHost:7000", "127.0.0.1:7000"] {
            assert_eq!(local_address(typed).unwrap().to_string(), "127.0.0.1:7000");
        }
    }
}
