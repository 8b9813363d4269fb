//! A device whose packets come and go through channels.

use std::io;
use std::task::{Context, Poll, Waker};

use tokio::sync::mpsc::{self, Receiver, Sender};

use super::{Capabilities, Checksum, Deliver, Device, Instant, Outgoing};

/// As many packets as the kernel holds for one of our TUN devices.
const DEPTH: usize = 4096;

/// A device for IP packets that the program has in hand, as from a WireGuard library.
///
/// Each channel holds 4,096 packets. What the stack sends into a full one is lost, and TCP slows
/// down as on any link. Once every sender is dropped, the device is gone and the stack stops.
/// A thread outside the runtime uses `blocking_send` and `blocking_recv`.
///
/// ```
/// # use thintcp_io as thintcp_tun;
/// use thintcp_tun::device::Channel;
///
/// let (device, to_stack, mut from_stack) = Channel::new(1420);
/// ```
#[derive(Debug)]
pub struct Channel {
    incoming: Receiver<Vec<u8>>,
    outgoing: Sender<Vec<u8>>,
    mtu: u16,
    waker: Waker,
}

impl Channel {
    /// A device, the sender of the packets that it receives, and the receiver of those that it
    /// sends. The latter are at most `mtu` bytes long.
    pub fn new(mtu: u16) -> (Self, Sender<Vec<u8>>, Receiver<Vec<u8>>) {
        let (to_stack, incoming) = mpsc::channel(DEPTH);
        let (outgoing, from_stack) = mpsc::channel(DEPTH);
        let device = Self {
            incoming,
            outgoing,
            mtu,
            waker: Waker::noop().clone(),
        };
        (device, to_stack, from_stack)
    }
}

impl Device for Channel {
    fn capabilities(&self) -> Capabilities {
        Capabilities::new(self.mtu)
    }

    fn receive(&mut self, _now: Instant, deliver: Deliver<'_>) -> io::Result<()> {
        match self
            .incoming
            .poll_recv(&mut Context::from_waker(&self.waker))
        {
            Poll::Ready(Some(packet)) => {
                deliver(&packet, Checksum::Unverified);
                Ok(())
            }
            Poll::Ready(None) => Err(io::Error::new(
                io::ErrorKind::NetworkDown,
                "the channel's last sender was dropped: keep one for as long as the stack runs",
            )),
            Poll::Pending => Err(io::ErrorKind::WouldBlock.into()),
        }
    }

    fn send(&mut self, _now: Instant, packet: Outgoing<'_>) -> io::Result<()> {
        let room = self.outgoing.try_reserve().map_err(io::Error::other)?;
        room.send(packet.bytes.to_vec());
        Ok(())
    }

    fn set_waker(&mut self, waker: Waker) {
        self.waker = waker;
    }
}
