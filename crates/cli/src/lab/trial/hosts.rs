//! A trial's two namespaces, the link between them, and the sockets in each.

use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use thintcp_sim::live::{Connection, Trial};
use thintcp_tun::device::Tun;
use thintcp_tun::{IpNet, Stack};
use tokio::net::{TcpListener, TcpSocket};

use crate::error::{Context, Result};
use crate::lab::namespace::set_sysctl;
use crate::lab::{Namespace, Plug, Wire};
use crate::traffic;

const FIRST_PORT: u16 = 7000;
/// The link's subnet, and the one behind the server where thintcp is.
const WAN: u8 = 77;
const INNER: u8 = 78;

/// The server's TCP.
pub(crate) enum Sender {
    Thintcp,
    /// With the name of a controller for each `[[flow]]` table.
    Kernel(Vec<String>),
}

pub(super) enum Listener {
    Thintcp(Box<thintcp_tun::TcpListener>),
    Kernel(TcpListener),
}

/// A connection that has yet to be made. Each has a listener of its own.
pub(super) struct Ends {
    pub(super) listener: Listener,
    pub(super) server: SocketAddr,
    pub(super) client: TcpSocket,
}

pub(super) struct Hosts {
    pub(super) wire: Wire,
    _namespaces: [Namespace; 2],
}

fn address(trial: &Trial, subnet: u8, host: u8) -> IpNet {
    if trial.is_ipv6() {
        let ip = Ipv6Addr::new(0xfd00, subnet.into(), 0, 0, 0, 0, 0, host.into());
        return IpNet::new_assert(ip.into(), 64);
    }
    IpNet::new_assert([10, subnet, 0, host].into(), 24)
}

impl Hosts {
    /// The link comes last, so that its clock starts with the trial's.
    pub(super) fn new(
        trial: &Trial,
        sender: &Sender,
        connections: &[Connection],
    ) -> Result<(Self, Vec<Ends>)> {
        let (near, far) = (Namespace::new()?, Namespace::new()?);
        let plugs = [plug(trial, &near, 2)?, plug(trial, &far, 1)?];
        let listeners = match sender {
            Sender::Thintcp => thintcp_listeners(trial, &near, connections)?,
            Sender::Kernel(controllers) => {
                let names = connections.iter().map(|it| &controllers[it.group][..]);
                kernel_listeners(trial, &near, names.map(Some).collect())?
            }
        };
        let ip = address(trial, WAN, 1).addr();
        let clients = sockets(
            &far,
            vec![(SocketAddr::new(ip, 0), None); connections.len()],
        )?;

        let wire = Wire::with_ways(plugs, trial.links())?;
        let enroll = wire.enroller();
        let mut ends = Vec::new();
        for (number, ((listener, server), client)) in (0..).zip(listeners.into_iter().zip(clients))
        {
            let own = client.local_addr().context("cannot open a socket")?;
            drop(enroll([server, own], number));
            ends.push(Ends {
                listener,
                server,
                client,
            });
        }
        let _namespaces = [near, far];
        Ok((Self { wire, _namespaces }, ends))
    }
}

fn plug(trial: &Trial, host: &Namespace, number: u8) -> Result<Plug> {
    // Linux would otherwise never ask for ECN, and the simulator's hosts do.
    let ecn = trial.groups().any(|tcp| tcp.ecn);
    host.enter(|| {
        // Any other packet would take a flow's random draws. Without IPv6 there is none to stop.
        let _ = set_sysctl("ipv6/conf/default/router_solicitations", "0");
        set_sysctl("ipv4/tcp_ecn", if ecn { "1" } else { "0" })
    })?;
    let device = Tun::builder("wan0").mtu(trial.endpoint().mtu);
    Plug::with_device(host, device, &[address(trial, WAN, number)])
}

/// Bound kernel sockets in `host`, each perhaps with a controller.
fn sockets(host: &Namespace, wanted: Vec<(SocketAddr, Option<&str>)>) -> Result<Vec<TcpSocket>> {
    let open = |(address, controller)| {
        let socket = traffic::socket(address, controller)?;
        // A flow that is stopped must not go on to send what it has buffered.
        socket.set_zero_linger()?;
        socket.bind(address).map(|()| socket)
    };
    host.enter(|| {
        let sockets: io::Result<_> = wanted.into_iter().map(open).collect();
        sockets.context("cannot open a socket")
    })
}

fn ports(ip: IpAddr) -> impl Iterator<Item = SocketAddr> {
    (FIRST_PORT..).map(move |port| SocketAddr::new(ip, port))
}

fn kernel_listeners(
    trial: &Trial,
    host: &Namespace,
    controllers: Vec<Option<&str>>,
) -> Result<Vec<(Listener, SocketAddr)>> {
    let ip = address(trial, WAN, 2).addr();
    let sockets = sockets(host, ports(ip).zip(controllers).collect())?;
    let listen = |(socket, address): (TcpSocket, _)| {
        let listener = socket.listen(1).context("cannot listen")?;
        Ok((Listener::Kernel(listener), address))
    };
    sockets.into_iter().zip(ports(ip)).map(listen).collect()
}

fn thintcp_listeners(
    trial: &Trial,
    host: &Namespace,
    connections: &[Connection],
) -> Result<Vec<(Listener, SocketAddr)>> {
    let (host_end, ip) = (address(trial, INNER, 1), address(trial, INNER, 2).addr());
    let mut endpoint = trial.endpoint().clone();
    endpoint.addresses.push(ip);
    let device = host.enter(|| {
        let forwarding = match ip {
            IpAddr::V4(_) => "ipv4/ip_forward",
            IpAddr::V6(_) => "ipv6/conf/all/forwarding",
        };
        set_sysctl(forwarding, "1")?;
        let device = Tun::builder("thin0").address(host_end).mtu(endpoint.mtu);
        Ok(device.open()?)
    })?;
    let stack = Stack::with_config(device, endpoint).context("cannot start thintcp")?;
    let listen = |(connection, address): (&Connection, SocketAddr)| {
        let socket = match address {
            SocketAddr::V4(_) => stack.socket_v4(),
            SocketAddr::V6(_) => stack.socket_v6(),
        };
        socket.configure(|config| config.clone_from(connection.tcp))?;
        socket.set_zero_linger()?;
        socket.bind(address)?;
        Ok((Listener::Thintcp(socket.listen(1)?.into()), address))
    };
    let listeners: io::Result<_> = connections.iter().zip(ports(ip)).map(listen).collect();
    listeners.context("cannot listen")
}
