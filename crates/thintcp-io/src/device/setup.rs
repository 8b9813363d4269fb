//! What TUN and TAP share: attaching to a device, and setting up the host's end of it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};

use ipnet::IpNet;

use super::error::{Medium, Subject};
use super::{OpenError, OpenErrorKind};
use crate::interface::Interface;
use crate::sys;

/// The kernel's default of 500 packets overflows, silently, when a thousand players acknowledge
/// the same tick.
const DEFAULT_QUEUE_LEN: u32 = 4096;

/// Creates the device or attaches to it, with these `IFF_*` flags beyond the plain ones.
pub(super) fn attach(device: Subject<'_>, flags: libc::c_int) -> Result<OwnedFd, OpenError> {
    let (step, mode) = match device.medium {
        Medium::Tap => ("create TAP device", libc::IFF_TAP),
        _ => ("create TUN device", libc::IFF_TUN),
    };
    device.check_name(step)?;
    let driver = open_driver().map_err(|error| {
        let kind = match error.raw_os_error() {
            Some(libc::ENOENT | libc::ENODEV | libc::ENXIO) => OpenErrorKind::NoDriver,
            Some(libc::EACCES | libc::EPERM) => OpenErrorKind::DriverClosed,
            _ => OpenErrorKind::Other,
        };
        device.error(step, kind, error)
    })?;
    let attached = match flags {
        #[cfg(target_os = "linux")]
        0 => attach_plain(device),
        // tun-tap has no way to ask for offload headers or several queues, and on Android it
        // would need a C compiler.
        _ => sys::attach_tun(driver.as_fd(), device.name, flags | mode | libc::IFF_NO_PI)
            .map(|()| driver),
    };
    attached.map_err(|error| match error.raw_os_error() {
        Some(libc::EINVAL) => device.error(step, OpenErrorKind::WrongType, error),
        _ => device.failed(step, error),
    })
}

#[cfg(target_os = "linux")]
fn attach_plain(device: Subject<'_>) -> io::Result<OwnedFd> {
    let mode = match device.medium {
        Medium::Tap => tun_tap::Mode::Tap,
        _ => tun_tap::Mode::Tun,
    };
    tun_tap::Iface::without_packet_info(device.name, mode).map(sys::into_owned_fd)
}

fn open_driver() -> io::Result<OwnedFd> {
    let driver = File::options().read(true).write(true).open("/dev/net/tun");
    driver.map(OwnedFd::from)
}

/// The settings of the host's end.
#[derive(Debug, Clone, Default)]
pub(super) struct HostEnd {
    pub(super) addresses: Vec<IpNet>,
    pub(super) mtu: Option<u16>,
    pub(super) queue_len: Option<u32>,
}

impl HostEnd {
    /// Configures the device and brings it up. Returns its MTU.
    pub(super) fn apply(&self, device: Subject<'_>) -> Result<u16, OpenError> {
        let failed = |step| move |error| device.failed(step, error);
        let interface = Interface::named(device.name).map_err(failed("look up"))?;
        if let Some(mtu) = self.mtu {
            interface.set_mtu(mtu).map_err(failed("set the MTU of"))?;
        }
        let lengthened = interface.set_queue_len(self.queue_len.unwrap_or(DEFAULT_QUEUE_LEN));
        // Our default is only a wish: an unprivileged user of a persistent device cannot set
        // it, and must still be able to open the device.
        if self.queue_len.is_some() {
            lengthened.map_err(failed("set the queue length of"))?;
        }
        for &address in &self.addresses {
            interface
                .add_address(address)
                .map_err(failed("add an address to"))?;
        }
        interface.bring_up().map_err(failed("bring up"))?;
        Ok(self.mtu.unwrap_or(interface.mtu()))
    }
}

/// Reads one packet or frame from a TUN or TAP descriptor.
pub(super) fn read<'a>(fd: &OwnedFd, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match rustix::io::read(fd, &mut *buffer) {
        Ok(len) => Ok(&buffer[..len.min(buffer.len())]),
        Err(rustix::io::Errno::BADFD | rustix::io::Errno::FAULT) => Err(super::deleted()),
        Err(errno) => Err(errno.into()),
    }
}
