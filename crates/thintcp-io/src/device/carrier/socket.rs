//! The carrier's UDP socket. `quinn-udp` gives it each system's segmentation offload, and
//! answers from the address that was dialled.

use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use mio::net::UdpSocket;
use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, SockRef, Type};

use super::packet::as_v6;
use super::protocol::Wire;
use super::session::Path;

/// What each of the socket's buffers is asked to hold. The system may grant less.
const BUFFER_LEN: usize = 4 << 20;
/// The most that one UDP send may hold, before the system cuts it into datagrams.
const MAX_BATCH_LEN: usize = 65_000;

#[derive(Debug)]
pub(super) struct Socket {
    pub(super) udp: UdpSocket,
    /// `None` where the system lacks an option that `quinn-udp` insists on, as wine does.
    state: Option<UdpSocketState>,
    is_ipv6: bool,
}

/// Datagrams from one sender, which the system may have joined.
pub(super) struct Batch<'a> {
    pub(super) from: Path,
    pub(super) datagrams: std::slice::Chunks<'a, u8>,
}

impl Socket {
    /// `[::]` takes IPv4 too, whatever the system's default is.
    pub(super) fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into())?;
        Self::new(socket.into())
    }

    /// A socket on any port, that can reach as many of `servers` as this host can.
    pub(super) fn towards(servers: &[SocketAddr]) -> io::Result<Self> {
        let ipv4 = || Self::bind((Ipv4Addr::UNSPECIFIED, 0).into());
        if servers.iter().all(SocketAddr::is_ipv4) {
            return ipv4();
        }
        Self::bind((Ipv6Addr::UNSPECIFIED, 0).into()).or_else(|_| ipv4())
    }

    fn new(udp: std::net::UdpSocket) -> io::Result<Self> {
        let state = UdpSocketState::new((&udp).into()).ok();
        udp.set_nonblocking(true)?;
        // Smaller buffers only cost a download some speed.
        let _ = SockRef::from(&udp).set_recv_buffer_size(BUFFER_LEN);
        let _ = SockRef::from(&udp).set_send_buffer_size(BUFFER_LEN);
        Ok(Self {
            is_ipv6: udp.local_addr()?.is_ipv6(),
            udp: UdpSocket::from_std(udp),
            state,
        })
    }

    pub(super) fn receive<'a>(&self, buffer: &'a mut [u8]) -> io::Result<Batch<'a>> {
        let mut meta = RecvMeta::default();
        if let Some(state) = &self.state {
            let buffers = &mut [IoSliceMut::new(buffer)];
            let meta = std::slice::from_mut(&mut meta);
            (self.udp).try_io(|| state.recv((&self.udp).into(), buffers, meta))?;
        } else {
            (meta.len, meta.addr) = self.udp.recv_from(buffer)?;
            meta.stride = meta.len;
        }
        Ok(Batch {
            from: Path {
                remote: canonical(meta.addr),
                local: meta.dst_ip,
            },
            datagrams: buffer[..meta.len].chunks(meta.stride.max(1)),
        })
    }
}

impl Wire for Socket {
    fn send(&mut self, path: Path, bytes: &[u8], stride: usize) -> io::Result<()> {
        let mut destination = path.remote;
        if self.is_ipv6 {
            destination.set_ip(as_v6(destination.ip()).into());
        }
        let Some(state) = &self.state else {
            let send = |datagram| self.udp.send_to(datagram, destination).map(drop);
            return bytes.chunks(stride).try_for_each(send);
        };
        let most = state.max_gso_segments().min(MAX_BATCH_LEN / stride);
        bytes.chunks(most * stride).try_for_each(|contents| {
            let transmit = Transmit {
                destination,
                ecn: None,
                contents,
                segment_size: (contents.len() > stride).then_some(stride),
                src_ip: path.local,
            };
            state.try_send((&self.udp).into(), &transmit)
        })
    }
}

/// The one spelling of an address: IPv4 not mapped into IPv6, and no flow label.
pub(super) fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    if let SocketAddr::V6(address) = &mut address {
        address.set_flowinfo(0);
    }
    address
}
