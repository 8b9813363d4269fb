//! Linux's system calls that no safe wrapper offers.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};

use libc::{c_char, c_int, c_short, c_uint, c_ulong};

/// A TUN or TAP descriptor's view of its device.
pub(crate) struct Attachment {
    pub(crate) name: String,
    pub(crate) flags: c_int,
}

/// Attaches a fresh descriptor of `/dev/net/tun` to a device, which is created if need be.
pub(crate) fn attach_tun(fd: BorrowedFd<'_>, name: &str, flags: c_int) -> io::Result<()> {
    let mut request = named_request(name);
    request.ifr_ifru.ifru_flags = flags as c_short;
    // SAFETY: TUNSETIFF reads and writes one `ifreq`, and `request` is one.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::TUNSETIFF, &raw mut request) })
}

pub(crate) fn tun_attachment(fd: BorrowedFd<'_>) -> io::Result<Attachment> {
    let mut request = blank_request();
    // SAFETY: TUNGETIFF writes one `ifreq`, and `request` is one.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::TUNGETIFF, &raw mut request) })?;
    let name = request.ifr_name.map(|letter| letter as u8);
    let name = name.split(|&letter| letter == 0).next().unwrap_or_default();
    Ok(Attachment {
        name: String::from_utf8_lossy(name).into_owned(),
        // SAFETY: the union was zeroed, and every bit pattern is a valid integer.
        flags: unsafe { request.ifr_ifru.ifru_flags }.into(),
    })
}

/// Tells the kernel which unfinished work (`TUN_F_*`) it may leave to us.
pub(crate) fn set_tun_offloads(fd: BorrowedFd<'_>, offloads: c_uint) -> io::Result<()> {
    // SAFETY: TUNSETOFFLOAD takes its argument by value, and touches no memory of ours.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::TUNSETOFFLOAD, c_ulong::from(offloads)) })
}

pub(crate) fn set_tun_header_len(fd: BorrowedFd<'_>, len: usize) -> io::Result<()> {
    let len = len as c_int;
    // SAFETY: TUNSETVNETHDRSZ reads one `int`, and `len` is one.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::TUNSETVNETHDRSZ, &raw const len) })
}

/// Switches on a boolean option of a packet socket.
#[cfg(target_os = "linux")]
pub(crate) fn enable_packet_option(fd: BorrowedFd<'_>, option: c_int) -> io::Result<()> {
    set_packet_option(fd, option, &c_int::from(true))
}

#[cfg(target_os = "linux")]
pub(crate) fn set_packet_option<T>(fd: BorrowedFd<'_>, option: c_int, value: &T) -> io::Result<()> {
    let (bytes, len) = (
        std::ptr::from_ref(value).cast(),
        size_of::<T>() as libc::socklen_t,
    );
    // SAFETY: the kernel reads at most `len` bytes at `bytes`, which is all of `value`.
    check(unsafe { libc::setsockopt(fd.as_raw_fd(), libc::SOL_PACKET, option, bytes, len) })
}

/// The bytes written to a TCP socket that its peer has not acknowledged.
pub fn unacknowledged_bytes(fd: BorrowedFd<'_>) -> io::Result<usize> {
    let mut count: c_int = 0;
    // SAFETY: TIOCOUTQ writes one `int`, and `count` is one.
    check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::TIOCOUTQ, &raw mut count) })?;
    Ok(count.try_into().unwrap_or(0))
}

/// The cookie of a socket's network namespace.
pub(crate) fn namespace_cookie(fd: BorrowedFd<'_>) -> io::Result<u64> {
    const SO_NETNS_COOKIE: c_int = 71;
    let mut cookie = 0u64;
    let mut len = size_of_val(&cookie) as libc::socklen_t;
    let (fd, value) = (fd.as_raw_fd(), (&raw mut cookie).cast());
    // SAFETY: the kernel writes at most `len` bytes at `value`, which is all of `cookie`.
    check(unsafe { libc::getsockopt(fd, libc::SOL_SOCKET, SO_NETNS_COOKIE, value, &raw mut len) })?;
    Ok(cookie)
}

/// Takes the descriptor out of a `tun-tap` handle, which predates `OwnedFd`.
#[cfg(target_os = "linux")]
pub(crate) fn into_owned_fd(iface: tun_tap::Iface) -> std::os::fd::OwnedFd {
    use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd};
    // SAFETY: `into_raw_fd` hands over an open descriptor that nobody else owns.
    unsafe { OwnedFd::from_raw_fd(iface.into_raw_fd()) }
}

pub(crate) fn named_request(name: &str) -> libc::ifreq {
    let mut request = blank_request();
    let room = request.ifr_name.iter_mut().take(libc::IFNAMSIZ - 1);
    room.zip(name.bytes())
        .for_each(|(slot, byte)| *slot = byte as c_char);
    request
}

fn blank_request() -> libc::ifreq {
    // SAFETY: `ifreq` holds only integers and a raw pointer, for which zero is valid.
    unsafe { std::mem::zeroed() }
}

pub(crate) fn check(status: c_int) -> io::Result<()> {
    if status < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
