//! A packet socket that shows the TCP segments of some ports on one interface, and sends
//! more among them. It takes nothing away from the host, and needs only `CAP_NET_RAW`.

mod filter;
mod prefetch;
mod sys;

use std::io::{self, Read};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use socket2::{Domain, Socket, Type};
use thintcp_core::Checksum;
use thintcp_core::follow::{Follower, Outgoing, Route};

pub use self::filter::{MAX_DOWNLOADS, MAX_RANGES};
pub use self::prefetch::enable_prefetch;
use self::prefetch::load_packet;
use self::sys::{Frame, Ring};
use crate::device::virtio;

const MAC_ADDRESSES_LEN: usize = 12;
/// For the copies that wait in the interface's queue, and for packets too large for the ring.
/// The kernel lowers it to its own limit.
const BUFFER_SIZE: usize = 4 << 20;

/// A packet that crossed the interface, from its IP header on.
#[derive(Debug)]
pub enum Seen<'a> {
    /// The host sent it.
    Outgoing(Outgoing<'a>),
    /// The host received it. Little more than the headers is there.
    Incoming(&'a [u8]),
}

/// Shows the TCP segments of some ports on one interface, and sends more among them.
pub struct PacketSocket {
    socket: Socket,
    ring: Ring,
    /// The index of the interface, while there is one.
    interface: Option<u32>,
    large_packet: Box<[u8]>,
    /// The packets that wait for [`Self::flush`], and the protocol and the end of each.
    outbox: Vec<u8>,
    queued: Vec<(u16, usize)>,
    refused: usize,
}

impl PacketSocket {
    /// Opens a socket that sees nothing until it is [attached](Self::attach).
    pub fn open() -> io::Result<Self> {
        let socket = Socket::new(Domain::PACKET, Type::RAW.nonblocking(), None)?;
        socket.set_send_buffer_size(BUFFER_SIZE)?;
        socket.set_recv_buffer_size(BUFFER_SIZE)?;
        socket.attach_filter(&filter::for_ports(&[], &[]))?;
        Ok(Self {
            ring: Ring::map(socket.as_fd())?,
            socket,
            interface: None,
            large_packet: vec![0; virtio::HEADER_LEN + filter::LARGEST_PACKET as usize].into(),
            outbox: Vec::new(),
            queued: Vec::new(),
            refused: 0,
        })
    }

    /// Shows the segments from and to these ports of the host: [`MAX_RANGES`] at most.
    /// Of the first [`MAX_DOWNLOADS`] of `downloads`, it shows only the start and the end.
    pub fn set_ports(
        &self,
        ports: &[RangeInclusive<u16>],
        downloads: &[(u16, SocketAddr)],
    ) -> io::Result<()> {
        self.socket
            .attach_filter(&filter::for_ports(ports, downloads))
    }

    /// Watches the interface that has this name now. While that stays the same, the
    /// call changes nothing, so it may be repeated to follow an interface that comes and goes.
    pub fn attach(&mut self, name: &str) -> io::Result<()> {
        let before = self.interface.take();
        let index = rustix::net::netdevice::name_to_index(&self.socket, name)?;
        // Such a card encrypts after the capture, so a copy would leave as plain text.
        if before != Some(index)
            && sys::has_feature(self.socket.as_fd(), name, "tls-hw-tx-offload")?
        {
            return Err(io::Error::other(format!(
                "it encrypts TLS itself, which copies would bypass; \
                 switch that off with: ethtool -K {name} tls-hw-tx-offload off"
            )));
        }
        sys::bind(self.socket.as_fd(), index)?;
        self.interface = Some(index);
        self.clear_error();
        Ok(())
    }

    /// The index of the interface that it is attached to.
    pub fn interface(&self) -> Option<u32> {
        self.interface
    }

    /// An interface that goes down leaves an error, which keeps the descriptor ready.
    /// The kernel resumes the capture by itself when the interface comes up.
    pub fn clear_error(&self) {
        let _ = self.socket.take_error();
    }

    /// When the next packet was seen, since the Unix epoch.
    #[inline]
    pub fn next_time(&self) -> Option<Duration> {
        self.ring.get(0).map(|frame| frame.time)
    }

    /// Has the CPU load the next [`Follower::LOOKAHEAD`] packets, and what `follower` needs for them.
    pub fn prefetch(&self, follower: &Follower) {
        let frames = (0..Follower::LOOKAHEAD).map_while(|nth| self.ring.get(nth));
        frames.clone().for_each(|frame| load_packet(frame.bytes));
        let packets = frames.filter_map(|frame| {
            Some((frame.bytes.get(frame.link_header_len..)?, frame.is_outgoing))
        });
        follower.prefetch(packets);
    }

    /// Shows `visit` the next packet, if there is one, and moves on.
    #[inline]
    pub fn take(&mut self, visit: impl FnOnce(Seen)) {
        let Some(frame) = self.ring.get(0) else {
            return;
        };
        let mut bytes = frame.bytes;
        if frame.has_more {
            bytes = read_whole(&self.socket, bytes, &mut self.large_packet).unwrap_or(bytes);
        }
        if let Some(seen) = interpret(&frame, bytes) {
            visit(seen);
        }
        self.ring.pop();
    }

    /// How many packets found the ring full since the last call.
    pub fn take_drops(&self) -> io::Result<u32> {
        sys::take_drops(self.socket.as_fd())
    }

    /// Sends an IP packet, with the next batch or at the next [`flush`](Self::flush).
    pub fn queue(&mut self, link_header: &[u8], packet: &[u8]) {
        let protocol = match (link_header.get(MAC_ADDRESSES_LEN..), packet) {
            (Some(&[high, low, ..]), _) => u16::from_be_bytes([high, low]),
            (_, [0x60..=0x6f, ..]) => libc::ETH_P_IPV6 as u16,
            _ => libc::ETH_P_IP as u16,
        };
        for part in [&[0; virtio::HEADER_LEN], link_header, packet] {
            self.outbox.extend_from_slice(part);
        }
        self.queued.push((protocol, self.outbox.len()));
        if self.queued.len() == sys::BATCH {
            self.send_batch();
        }
    }

    /// Sends what is queued, and returns how many packets were refused since the last call.
    pub fn flush(&mut self) -> usize {
        self.send_batch();
        std::mem::take(&mut self.refused)
    }

    /// They pass the interface's own queue. The kernel does not show a socket what it sent itself.
    fn send_batch(&mut self) {
        let mut start = 0;
        let packets = self.queued.drain(..).map(|(protocol, end)| {
            let packet = &self.outbox[std::mem::replace(&mut start, end)..end];
            (protocol, packet)
        });
        self.refused += sys::send_all(self.socket.as_fd(), self.interface.unwrap_or(0), packets);
        self.outbox.clear();
    }
}

impl AsFd for PacketSocket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

/// Finds the packet that begins with `beginning` in the socket's own queue.
#[cold]
fn read_whole<'a>(mut socket: &Socket, beginning: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    loop {
        match socket.read(buffer) {
            Ok(len)
                if buffer[..len]
                    .get(virtio::HEADER_LEN..)?
                    .starts_with(beginning) =>
            {
                return Some(&buffer[virtio::HEADER_LEN..len]);
            }
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::NetworkDown => {}
            Err(_) => return None,
        }
    }
}

#[inline]
fn interpret<'a>(frame: &Frame, bytes: &'a [u8]) -> Option<Seen<'a>> {
    let (link_header, packet) = bytes.split_at_checked(frame.link_header_len)?;
    if !frame.is_outgoing {
        return Some(Seen::Incoming(packet));
    }
    let checksum = match frame.lacks_checksum {
        true => Checksum::Trusted,
        false => Checksum::Unverified,
    };
    let mut outgoing = Outgoing::new(packet, checksum);
    outgoing.segment_size = virtio::segment_size(frame.offloads);
    outgoing.route = match frame.vlan_tag {
        None => Route::new(frame.interface, link_header)?,
        // The device was to insert this tag, but only does so for the host's own packets.
        Some(tag) => {
            let (addresses, rest) = link_header.split_at_checked(MAC_ADDRESSES_LEN)?;
            Route::new(frame.interface, &[addresses, &tag, rest].concat())?
        }
    };
    Some(Seen::Outgoing(outgoing))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_are_read_by_name() {
        let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let has = |feature| sys::has_feature(socket.as_fd(), "lo", feature).unwrap();
        assert_eq!(
            ["loopback", "tls-hw-tx-offload", "no-such"].map(has),
            [true, false, false]
        );
    }

    #[test]
    fn a_tag_that_the_device_was_to_insert_goes_into_the_route() {
        let bytes = [&[0xaa; 12][..], &[0x08, 0x00], b"packet"].concat();
        let frame = Frame {
            time: Duration::ZERO,
            interface: 3,
            is_outgoing: true,
            lacks_checksum: true,
            has_more: false,
            vlan_tag: Some([0x81, 0x00, 0x00, 0x05]),
            offloads: &[0; virtio::HEADER_LEN],
            link_header_len: 14,
            bytes: &bytes,
        };
        let Some(Seen::Outgoing(outgoing)) = interpret(&frame, &bytes) else {
            panic!("not taken for outgoing");
        };
        assert_eq!(outgoing.packet, b"packet");
        assert_eq!(
            outgoing.route.link_header()[11..],
            [0xaa, 0x81, 0, 0, 5, 8, 0]
        );
    }
}
