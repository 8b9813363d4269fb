//! A game server on smoltcp's TCP, with CUBIC and without Nagle.

use std::fmt::{self, Display};
use std::iter::Peekable;
use std::net::SocketAddr;
use std::os::fd::{IntoRawFd, OwnedFd};
use std::time::{Duration, Instant, SystemTime};

use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet};
use smoltcp::phy::{Medium, TunTapInterface};
use smoltcp::socket::tcp::{CongestionControl, Socket, SocketBuffer};
use smoltcp::wire::{HardwareAddress, IpCidr};
use thintcp_cli::error::{Context, Result};
use thintcp_cli::lab::{Contender, Server, Worker, routed_device};
use thintcp_cli::traffic::{Encoder, Part, Writes};
use tokio::net::unix::pipe::Receiver;

/// smoltcp has no backlog: each handshake takes a listening socket of its own,
/// and players join much faster than a round trip.
const LISTENERS: usize = 256;
const BUFFER: usize = 1 << 16;

pub struct Smoltcp;

impl Display for Smoltcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("smoltcp")
    }
}

impl Contender for Smoltcp {
    fn serve(&self, part: Part) -> Result<Server> {
        let (tun, address) = routed_device(false)?;
        let worker = Worker::start(|| {
            let fd = OwnedFd::from(tun);
            let watched = fd
                .try_clone()
                .and_then(Receiver::from_owned_fd_unchecked)
                .context("cannot watch the device")?;
            Ok(async move || run(fd, &watched, address, &part).await)
        })?;
        let parts = Box::new(worker);
        Ok(Server { address, parts })
    }
}

struct Player {
    socket: SocketHandle,
    joined: (Instant, SystemTime),
    writes: Peekable<Writes>,
    encoder: Encoder,
    unsent: Vec<u8>,
}

async fn run(fd: OwnedFd, watched: &Receiver, address: SocketAddr, part: &Part) {
    let clock = || smoltcp::time::Instant::from(Instant::now());
    let mut device =
        TunTapInterface::from_fd(fd.into_raw_fd(), Medium::Ip, 1500).expect("a TUN device");
    let mut interface = Interface::new(Config::new(HardwareAddress::Ip), &mut device, clock());
    let own = IpCidr::new(address.ip().into(), 0);
    interface.update_ip_addrs(|addresses| addresses.push(own).expect("there is room"));

    let mut sockets = SocketSet::new(Vec::new());
    let mut listeners: Vec<_> = (0..LISTENERS)
        .map(|_| sockets.add(listener(address)))
        .collect();
    let mut players: Vec<Player> = Vec::new();
    loop {
        interface.poll(clock(), &mut device, &mut sockets);
        for handle in &mut listeners {
            if sockets.get::<Socket>(*handle).may_send() {
                players.push(Player {
                    socket: std::mem::replace(handle, sockets.add(listener(address))),
                    joined: (Instant::now(), SystemTime::now()),
                    writes: (part.writes)(players.len() as u64).peekable(),
                    encoder: Encoder::default(),
                    unsent: Vec::new(),
                });
            }
        }
        let due = players
            .iter_mut()
            .filter_map(|player| player.play(&mut sockets, part));
        let next_write = due
            .min()
            .map(|at| at.saturating_duration_since(Instant::now()));
        interface.poll(clock(), &mut device, &mut sockets);

        let next_timer = interface.poll_delay(clock(), &sockets).map(Duration::from);
        let wait = next_write
            .into_iter()
            .chain(next_timer)
            .min()
            .unwrap_or(Duration::MAX);
        if tokio::time::timeout(wait, watched.readable()).await.is_ok() {
            // smoltcp reads the device dry, so this only resets the readiness.
            let _ = watched.try_io(|| Err::<(), _>(std::io::ErrorKind::WouldBlock.into()));
        }
    }
}

fn listener(address: SocketAddr) -> Socket<'static> {
    let buffer = || SocketBuffer::new(vec![0; BUFFER]);
    let mut socket = Socket::new(buffer(), buffer());
    socket.set_nagle_enabled(false);
    socket.set_congestion_control(CongestionControl::Cubic);
    socket.listen(address.port()).expect("the port is not zero");
    socket
}

impl Player {
    /// Writes what is due, and returns when the next write is.
    fn play(&mut self, sockets: &mut SocketSet<'_>, part: &Part) -> Option<Instant> {
        let (start, opened) = self.joined;
        while let Some(write) = self.writes.next_if(|write| write.at <= start.elapsed()) {
            let now = SystemTime::now();
            self.encoder.message(write.size, now, &mut self.unsent);
            part.tally
                .update(|report| report.send(write.size, part.measured.includes(now, opened)));
        }
        let socket = sockets.get_mut::<Socket>(self.socket);
        while socket.recv(|input| (input.len(), !input.is_empty())) == Ok(true) {}
        let taken = socket.send_slice(&self.unsent).unwrap_or(0);
        self.unsent.drain(..taken);
        self.writes.peek().map(|write| start + write.at)
    }
}
