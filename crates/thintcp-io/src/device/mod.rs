//! What carries the packets: one trait, and the devices that come with it.
//!
//! | Device | Use it for | Needs |
//! |---|---|---|
//! | [`Tun`] | Nearly everything: the host routes to it, and it is the fastest | `CAP_NET_ADMIN`, or a persistent device |
//! | [`Tap`] | A bridge or a virtual machine's network | the same |
//! | [`RawSocket`] | An address of its own on an Ethernet interface | `CAP_NET_RAW` |
//! | [`Channel`] | Packets that the program has in hand, as from a WireGuard library | |
//! | `PacketFd` | The descriptor of Android's VPN service | Unix |
//! | [`Carrier`] | TCP in UDP, with thintcp at both ends | |
//! | [`Smoltcp`] | A driver written for smoltcp | |
//! | [`memory::pair`] | Tests under delay and loss | |
//!
//! Windows and macOS have the channel, the carrier and the memory pair. Android lacks the raw socket.
//!
//! A device of your own implements [`Device`]. If it carries frames, [`Ethernet`] does ARP and NDP for it.

pub(crate) mod carrier;
mod channel;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod error;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod ethernet;
pub mod memory;
#[cfg(unix)]
mod packet_fd;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod phy;
#[cfg(target_os = "linux")]
mod raw;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod setters;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod setup;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod tap;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod tun;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(crate) mod virtio;

use std::io;
use std::net::IpAddr;
#[cfg(unix)]
use std::os::fd::BorrowedFd;
use std::task::Waker;

pub use thintcp_core::{Checksum, Instant, Offload};

pub use crate::clock::Clock;
pub use carrier::{Carrier, CarrierBuilder};
pub use channel::Channel;
#[cfg(unix)]
pub use packet_fd::PacketFd;
#[cfg(target_os = "linux")]
pub use raw::{RawSocket, RawSocketBuilder};
#[cfg(any(target_os = "linux", target_os = "android"))]
pub use {
    error::{OpenError, OpenErrorKind},
    ethernet::{Ethernet, Frame},
    phy::{Smoltcp, SmoltcpBuilder},
    tap::{Tap, TapBuilder},
    tun::{Tun, TunBuilder},
};

pub(crate) const DEFAULT_MTU: u16 = 1500;
/// The longest IP packet, and so the most that an offloaded read or write holds.
pub(crate) const MAX_PACKET_LEN: usize = 65_535;

/// Takes each IP packet that a [`Device`] has received.
pub type Deliver<'a> = &'a mut dyn FnMut(&[u8], Checksum);

/// A source and sink of IP packets. No method may block.
///
/// The stack calls [`receive`](Self::receive) until it would block, and again
/// once the [`descriptor`](Self::descriptor) becomes readable, the
/// [waker](Self::set_waker) is woken or the [deadline](Self::next_deadline)
/// passes. A device needs only one of the three.
pub trait Device: Send + 'static {
    /// What the device can do. This is asked once.
    fn capabilities(&self) -> Capabilities;

    /// Takes the next piece of input, and passes any IP packet in it to `deliver`.
    ///
    /// # Errors
    ///
    /// [`WouldBlock`](io::ErrorKind::WouldBlock) if there is no input. Any other
    /// error means that the device is gone for good, and fails every connection.
    fn receive(&mut self, now: Instant, deliver: Deliver<'_>) -> io::Result<()>;

    /// Sends one IP packet. An error counts as the loss of that packet.
    fn send(&mut self, now: Instant, packet: Outgoing<'_>) -> io::Result<()>;

    /// A descriptor that becomes readable when input arrives. Windows has none.
    #[cfg(unix)]
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// Gives the device a waker to wake when input arrives. It is given once.
    fn set_waker(&mut self, _waker: Waker) {}

    /// When to call [`receive`](Self::receive), even if nothing else asks for it.
    fn next_deadline(&self) -> Option<Instant> {
        None
    }

    /// Tells the device which addresses the stack answers for, whenever they
    /// change. With `any_address`, it takes packets for all others too.
    fn claim(&mut self, _addresses: &[IpAddr], _any_address: bool) -> io::Result<()> {
        Ok(())
    }
}

impl Device for Box<dyn Device> {
    fn capabilities(&self) -> Capabilities {
        (**self).capabilities()
    }

    fn receive(&mut self, now: Instant, deliver: Deliver<'_>) -> io::Result<()> {
        (**self).receive(now, deliver)
    }

    fn send(&mut self, now: Instant, packet: Outgoing<'_>) -> io::Result<()> {
        (**self).send(now, packet)
    }

    #[cfg(unix)]
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        (**self).descriptor()
    }

    fn set_waker(&mut self, waker: Waker) {
        (**self).set_waker(waker);
    }

    fn next_deadline(&self) -> Option<Instant> {
        (**self).next_deadline()
    }

    fn claim(&mut self, addresses: &[IpAddr], any_address: bool) -> io::Result<()> {
        (**self).claim(addresses, any_address)
    }
}

/// What a [`Device`] can do.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Capabilities {
    /// The longest IP packet on the wire.
    pub mtu: u16,
    /// Whether it finishes TCP checksums, and cuts packets of up to 64 kB into segments.
    pub offload: bool,
    /// Whether it takes an offloaded packet in parts, which saves a copy: see [`Outgoing::rest`].
    pub vectored: bool,
    /// The clock that its times are on.
    pub clock: Clock,
}

impl Capabilities {
    /// A device without offloads, on the system's clock.
    pub fn new(mtu: u16) -> Self {
        Self {
            mtu,
            offload: false,
            vectored: false,
            clock: Clock::system(),
        }
    }
}

/// An IP packet on its way to a [`Device`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Outgoing<'a> {
    /// The packet, from its IP header on.
    pub bytes: &'a [u8],
    /// What follows `bytes` in the packet. Always empty without [`Capabilities::vectored`].
    pub rest: [&'a [u8]; 2],
    /// The destination address in that header.
    pub destination: IpAddr,
    /// What is left for the device to finish. Always `None` without [`Capabilities::offload`].
    pub offload: Option<Offload>,
}

impl<'a> Outgoing<'a> {
    /// A finished packet.
    pub fn new(bytes: &'a [u8], destination: IpAddr) -> Self {
        Self {
            bytes,
            rest: [&[]; 2],
            destination,
            offload: None,
        }
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn deleted() -> io::Error {
    io::Error::new(io::ErrorKind::NetworkDown, "the device was deleted")
}
