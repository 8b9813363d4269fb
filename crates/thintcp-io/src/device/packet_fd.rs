//! A device that only reads and writes a descriptor.

use std::fmt;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use super::{Capabilities, Checksum, Deliver, Device, Instant, MAX_PACKET_LEN, Outgoing};

/// A descriptor that carries one bare IP packet in each read and write: the one from Android's
/// `VpnService`, or one end of a pair of datagram sockets.
///
/// It asks the system nothing about the descriptor, and configures nothing, since an app may
/// not. So it has no offloads. An empty read means that the device is gone.
pub struct PacketFd {
    fd: OwnedFd,
    mtu: u16,
    buffer: Box<[u8]>,
}

impl PacketFd {
    /// Takes `fd`, and makes it non-blocking. The packets that are sent are at most `mtu` bytes long.
    pub fn new(fd: impl Into<OwnedFd>, mtu: u16) -> io::Result<Self> {
        let fd = fd.into();
        rustix::io::ioctl_fionbio(&fd, true)?;
        let buffer = vec![0; MAX_PACKET_LEN].into();
        Ok(Self { fd, mtu, buffer })
    }
}

impl Device for PacketFd {
    fn capabilities(&self) -> Capabilities {
        Capabilities::new(self.mtu)
    }

    fn receive(&mut self, _now: Instant, deliver: Deliver<'_>) -> io::Result<()> {
        let len = rustix::io::read(&self.fd, &mut *self.buffer)?;
        if len == 0 {
            let closed = "the descriptor's other end was closed";
            return Err(io::Error::new(io::ErrorKind::NetworkDown, closed));
        }
        // A TUN device reports the whole length of a packet that it had to cut.
        deliver(
            &self.buffer[..len.min(MAX_PACKET_LEN)],
            Checksum::Unverified,
        );
        Ok(())
    }

    fn send(&mut self, _now: Instant, packet: Outgoing<'_>) -> io::Result<()> {
        rustix::io::write(&self.fd, packet.bytes)?;
        Ok(())
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.fd.as_fd())
    }
}

impl fmt::Debug for PacketFd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PacketFd").field(&self.fd).finish()
    }
}
