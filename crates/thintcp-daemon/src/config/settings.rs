//! Everything that can be set. Each field is both a flag and a key of the file.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use thintcp_settings::{Count, Rate, Share, Size, Switch, TcpSettings, Time, parsed};
use toml::Spanned;

use super::Ports;
use super::values::{Backend, HostPort, Interface, Listen, Network, Proxy};
use crate::log::Format;

/// The settings of the whole daemon.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Watch these interfaces, and send copies beside the kernel's own TCP; it needs only CAP_NET_RAW
    #[arg(
        long,
        value_name = "IFACE",
        value_delimiter = ',',
        help_heading = "Shadow mode"
    )]
    #[serde(deserialize_with = "list")]
    pub(crate) shadow: Vec<Interface>,
    /// The ports that players connect to, such as 7000,7100-7199
    #[arg(
        long,
        value_name = "PORTS",
        value_delimiter = ',',
        help_heading = "Shadow mode"
    )]
    #[serde(deserialize_with = "list")]
    pub(super) ports: Vec<Ports>,
    /// Send nothing, and report how many late messages copies would have saved
    #[arg(long, value_name = "on|off", num_args = 0..=1, default_missing_value = "on", help_heading = "Shadow mode")]
    pub(crate) observe: Option<Switch>,
    /// Leave this share of the connections unprotected, to compare with, such as 10%
    #[arg(long, value_name = "SHARE", help_heading = "Shadow mode")]
    pub(crate) control: Option<Share>,

    /// Also take new connections to this host's own addresses on the listen port
    #[arg(long, value_name = "on|off", num_args = 0..=1, default_missing_value = "on", help_heading = "Steering")]
    pub(crate) steer: Option<Switch>,
    /// Steer only this share of new connections, such as 10%
    #[arg(long, value_name = "SHARE", help_heading = "Steering")]
    pub(crate) steer_share: Option<Share>,
    /// Steer only players from these networks
    #[arg(
        long,
        value_name = "CIDR",
        value_delimiter = ',',
        help_heading = "Steering"
    )]
    #[serde(deserialize_with = "list")]
    pub(crate) steer_from: Vec<Network>,
    /// Keep testing that a connection gets through, and stop steering while none does [default: on]
    #[arg(long, value_name = "on|off", help_heading = "Steering")]
    pub(crate) self_test: Option<Switch>,

    /// Also take players of `thintcp connect` on this UDP port; alone, it needs no root
    #[arg(long, value_name = "[IP:]PORT", help_heading = "Carrier")]
    #[serde(deserialize_with = "one")]
    pub(crate) carrier: Option<Listen>,

    /// The TUN device to create [default: the first free of thin0, thin1, ...]
    #[arg(long, value_name = "NAME", help_heading = "Device")]
    pub(crate) tun: Option<Interface>,
    /// The host's address on the device, one for each family [default: in a free subnet]
    #[arg(
        long,
        value_name = "CIDR",
        value_delimiter = ',',
        help_heading = "Device"
    )]
    #[serde(deserialize_with = "list")]
    pub(crate) host_addr: Vec<Network>,
    /// Use a raw socket on this Ethernet interface, in place of --tun and --host-addr
    #[arg(long, value_name = "IFACE", help_heading = "Device")]
    pub(crate) raw: Option<Interface>,
    /// The router for --raw [default: the interface's]
    #[arg(
        long,
        value_name = "IP",
        value_delimiter = ',',
        help_heading = "Device"
    )]
    #[serde(deserialize_with = "list")]
    pub(crate) gateway: Vec<std::net::IpAddr>,
    /// The TUN device's MTU [default: 1500, or the uplink's if that is less]
    #[arg(long, value_name = "BYTES", help_heading = "Device")]
    pub(crate) mtu: Option<Count>,
    /// Let the kernel finish checksums and cut segments [default: on]
    #[arg(long, value_name = "on|off", help_heading = "Device")]
    pub(crate) offload: Option<Switch>,
    /// Packet threads, each with a queue of the TUN device [default: 1]
    #[arg(long, value_name = "N", help_heading = "Device")]
    pub(crate) threads: Option<Count>,

    /// Serve /metrics and /health over HTTP on this address
    #[arg(long, value_name = "ADDR", help_heading = "Seeing it work")]
    pub(crate) metrics: Option<HostPort>,
    /// How to write the log: text or json [default: text]
    #[arg(long, value_name = "FORMAT", help_heading = "Seeing it work")]
    pub(crate) log_format: Option<Format>,
    /// Capture every packet to this file
    #[arg(long, value_name = "FILE", help_heading = "Seeing it work")]
    pub(crate) pcap: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) limits: Limits,
    #[command(flatten)]
    pub(crate) tcp: TcpSettings,
    #[arg(skip)]
    pub(super) listener: Vec<Spanned<Listener>>,
}

#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[command(next_help_heading = "Limits")]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    /// Connections in all [default: 16384]
    #[arg(long, value_name = "N")]
    pub(crate) max_connections: Option<Count>,
    /// Connections from one address; 0 for no limit [default: 0]
    #[arg(long, value_name = "N")]
    pub(crate) max_connections_per_address: Option<Count>,
    /// New connections each second; 0 for no limit [default: 0]
    #[arg(long, value_name = "N")]
    pub(crate) max_connections_per_second: Option<Count>,
    /// Handshakes under way on one listener; further ones get a SYN cookie [default: max-connections]
    #[arg(long, value_name = "N")]
    pub(crate) backlog: Option<Count>,
    /// Memory for the data of all connections [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    pub(crate) max_buffer_memory: Option<Size>,
    /// Redundant data over all connections, such as 20Mbit [default: no limit]
    #[arg(long, value_name = "RATE")]
    pub(crate) max_total_redundant_rate: Option<Rate>,
    /// Destinations whose RTT and loss are remembered; 0 for none [default: 4096]
    #[arg(long, value_name = "N")]
    pub(crate) path_cache: Option<Count>,
    /// Give up connecting to a backend address after this long [default: 10s]
    #[arg(long, value_name = "TIME")]
    pub(crate) connect_timeout: Option<Time>,
    /// Drop a peer that answers nothing for this long; one that is only idle stays [default: 120s]
    #[arg(long, value_name = "TIME")]
    pub(crate) dead_peer_timeout: Option<Time>,
    /// After SIGTERM, reset the connections that are left after this long [default: 30min]
    #[arg(long, value_name = "TIME")]
    pub(crate) drain_timeout: Option<Time>,
}

/// The settings of one listener.
#[derive(Debug, Clone, Default, clap::Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listener {
    /// The server to relay to, by address or name; with a range of ports, one for each
    #[arg(long, value_name = "HOST:PORT")]
    pub(crate) backend: Option<Backend>,
    /// Where to take connections, with a port or a range [default: the backend's, on thintcp's addresses]
    #[arg(long, value_name = "[IP:]PORT", value_delimiter = ',')]
    #[serde(deserialize_with = "list")]
    pub(crate) listen: Vec<Listen>,
    /// Steer only connections to these addresses of the host [default: all that no other server has]
    #[arg(long, value_name = "IP", value_delimiter = ',')]
    #[serde(deserialize_with = "list")]
    pub(crate) steer_address: Vec<std::net::IpAddr>,
    /// Connect to the backend from the player's own address
    #[arg(long, value_name = "on|off", num_args = 0..=1, default_missing_value = "on")]
    pub(crate) transparent: Option<Switch>,
    /// Tell the backend the player's address in a PROXY header
    #[arg(long, value_name = "v1|v2")]
    pub(crate) proxy_protocol: Option<Proxy>,
    /// Client mode: listen on a port of the kernel, and dial the backend through thintcp
    #[arg(long, value_name = "on|off", num_args = 0..=1, default_missing_value = "on")]
    pub(crate) client: Option<Switch>,
    /// Ports for shadow mode to watch with this listener's TCP settings.
    #[arg(skip)]
    #[serde(deserialize_with = "list")]
    pub(crate) ports: Vec<Ports>,
    #[arg(skip)]
    pub(crate) tcp: TcpSettings,
}

/// A value that may be written as a number or as text.
fn one<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    parsed(input).map(Some)
}

/// A list, or in its place one value, or several between commas as in a flag.
fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(input: D) -> Result<Vec<T>, D::Error> {
    let items = match toml::Value::deserialize(input)? {
        toml::Value::Array(items) => items,
        toml::Value::String(text) => text.split(',').map(|item| item.trim().into()).collect(),
        single => vec![single],
    };
    let parse =
        |item| parsed(item).map_err(|error: toml::de::Error| D::Error::custom(error.message()));
    items.into_iter().map(parse).collect()
}

/// Replaces each named field with the stronger side's, if that side sets it.
macro_rules! override_fields {
    ($weak:expr, $strong:expr; $($field:ident),+) => {$(
        if $strong.$field.iter().next().is_some() {
            $weak.$field.clone_from(&$strong.$field);
        }
    )+};
}

impl Settings {
    /// Applies the flags, but for TCP's: those must override each listener's too.
    pub(super) fn override_with(&mut self, flags: &Self) {
        if flags.raw.is_some() {
            (self.tun, self.host_addr) = (None, Vec::new());
        }
        if flags.tun.is_some() {
            (self.raw, self.gateway) = (None, Vec::new());
        }
        override_fields!(self, flags; shadow, ports, observe, control);
        override_fields!(self, flags; steer, steer_share, steer_from, self_test, metrics, log_format, pcap);
        override_fields!(self, flags; carrier, tun, host_addr, raw, gateway, mtu, offload, threads);
        override_fields!(
            self.limits, flags.limits;
            max_connections, max_connections_per_address, max_connections_per_second,
            backlog, max_buffer_memory, max_total_redundant_rate, path_cache,
            connect_timeout, dead_peer_timeout, drain_timeout
        );
    }

    pub(super) fn asks_for_relay(&self) -> bool {
        self.steers() || self.carrier.is_some() || self.tun.is_some() || self.raw.is_some()
    }

    pub(crate) fn steers(&self) -> bool {
        self.steer.unwrap_or_default().0
    }

    /// The first setting that differs from `running` and cannot change in a running daemon.
    pub(crate) fn needs_restart(&self, running: &Self) -> Option<&'static str> {
        macro_rules! first_difference {
            ($($field:ident),+) => {
                [$((stringify!($field), self.$field != running.$field)),+]
            };
        }
        let fixed = first_difference!(
            carrier, tun, host_addr, raw, gateway, mtu, offload, threads, metrics, pcap
        );
        fixed
            .into_iter()
            .find_map(|(key, differs)| differs.then_some(key))
    }
}

impl Listener {
    pub(super) fn override_with(&mut self, flags: &Self) {
        override_fields!(self, flags; backend, listen, steer_address, transparent, proxy_protocol, client);
    }

    pub(super) fn asks_for_relay(&self) -> bool {
        let switches = [self.transparent, self.client];
        self.backend.is_some()
            || !self.listen.is_empty()
            || self.proxy_protocol.is_some()
            || switches.iter().flatten().any(|switch| switch.0)
    }

    pub(crate) fn is_client(&self) -> bool {
        self.client.unwrap_or_default().0
    }
}
