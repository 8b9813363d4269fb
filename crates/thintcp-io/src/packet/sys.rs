//! A packet socket's mapped ring (`TPACKET_V2`), and its calls that no safe wrapper offers.
//!
//! Version 3 of the ring would be denser, but hands packets over only a block at a time, on a
//! timer of some milliseconds.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{io, slice};

use libc::{c_int, sockaddr_ll, socklen_t, tpacket2_hdr};

use crate::device::virtio;
use crate::sys::{check, enable_packet_option, named_request, set_packet_option};

/// A frame holds a packet of the usual MTU. The ring holds 50 ms of 1,000 players with copies.
const FRAME_LEN: usize = 2048;
const FRAMES: usize = 4096;
/// A multiple of every page size in use.
const BLOCK_LEN: usize = 64 * 1024;
const RING_LEN: usize = FRAMES * FRAME_LEN;
/// The packets of one `sendmmsg`.
pub(super) const BATCH: usize = 64;

/// A packet in the ring.
pub(super) struct Frame<'a> {
    /// Since the Unix epoch.
    pub(super) time: Duration,
    pub(super) interface: u32,
    pub(super) is_outgoing: bool,
    /// The device is to compute its TCP checksum.
    pub(super) lacks_checksum: bool,
    /// It did not fit, and waits whole in the socket's queue.
    pub(super) has_more: bool,
    /// A tag that is not among its bytes.
    pub(super) vlan_tag: Option<[u8; 4]>,
    pub(super) offloads: &'a [u8; virtio::HEADER_LEN],
    pub(super) link_header_len: usize,
    pub(super) bytes: &'a [u8],
}

/// Frames that the kernel fills in turn. The first word of each says whose it is.
pub(super) struct Ring {
    memory: NonNull<u8>,
    next: usize,
}

// SAFETY: the mapping belongs to this value alone, and to no thread.
unsafe impl Send for Ring {}

impl Ring {
    pub(super) fn map(fd: BorrowedFd<'_>) -> io::Result<Self> {
        let version = libc::tpacket_versions::TPACKET_V2 as c_int;
        set_packet_option(fd, libc::PACKET_VERSION, &version)?;
        enable_packet_option(fd, libc::PACKET_VNET_HDR)?;
        enable_packet_option(fd, libc::PACKET_COPY_THRESH)?;
        let layout = libc::tpacket_req {
            tp_block_size: BLOCK_LEN as u32,
            tp_block_nr: (RING_LEN / BLOCK_LEN) as u32,
            tp_frame_size: FRAME_LEN as u32,
            tp_frame_nr: FRAMES as u32,
        };
        set_packet_option(fd, libc::PACKET_RX_RING, &layout)?;
        let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, fd.as_raw_fd());
        // SAFETY: the kernel chooses the address, so no memory of ours is replaced.
        let memory =
            unsafe { libc::mmap(ptr::null_mut(), RING_LEN, access, libc::MAP_SHARED, fd, 0) };
        let memory = NonNull::new(memory.cast()).filter(|_| memory != libc::MAP_FAILED);
        Ok(Self {
            memory: memory.ok_or_else(io::Error::last_os_error)?,
            next: 0,
        })
    }

    #[inline]
    fn start(&self, nth: usize) -> NonNull<u8> {
        // SAFETY: the index is below `FRAMES`, so this is within the mapping.
        unsafe { self.memory.add((self.next + nth) % FRAMES * FRAME_LEN) }
    }

    #[inline]
    fn status(&self, nth: usize) -> &AtomicU32 {
        // SAFETY: a frame is aligned, begins with its status, and lives as long as `self`.
        unsafe { AtomicU32::from_ptr(self.start(nth).cast().as_ptr()) }
    }

    /// The `nth` packet from the oldest, if the kernel has finished with it.
    #[inline(always)]
    pub(super) fn get(&self, nth: usize) -> Option<Frame<'_>> {
        let (start, status) = (self.start(nth), self.status(nth).load(Ordering::Acquire));
        let has = |flag: u32| status & flag != 0;
        if !has(libc::TP_STATUS_USER) {
            return None;
        }
        // SAFETY: the kernel has written a header and an address at these aligned places. It
        // leaves the frame alone until `pop`, which cannot run while the result is borrowed.
        let (header, address, frame) = unsafe {
            let address = start.add(libc::TPACKET2_HDRLEN - size_of::<sockaddr_ll>());
            (
                start.cast::<tpacket2_hdr>().as_ref(),
                address.cast::<sockaddr_ll>().as_ref(),
                slice::from_raw_parts(start.as_ptr(), FRAME_LEN),
            )
        };
        let (before, bytes) = frame.split_at(FRAME_LEN.min(header.tp_mac.into()));
        let tag = u32::from(header.tp_vlan_tpid) << 16 | u32::from(header.tp_vlan_tci);
        Some(Frame {
            time: Duration::new(header.tp_sec.into(), header.tp_nsec),
            interface: address.sll_ifindex.cast_unsigned(),
            is_outgoing: address.sll_pkttype == libc::PACKET_OUTGOING,
            lacks_checksum: has(libc::TP_STATUS_CSUMNOTREADY),
            has_more: has(libc::TP_STATUS_COPY),
            vlan_tag: has(libc::TP_STATUS_VLAN_VALID).then(|| tag.to_be_bytes()),
            offloads: before.last_chunk().unwrap_or(&[0; virtio::HEADER_LEN]),
            link_header_len: header.tp_net.wrapping_sub(header.tp_mac).into(),
            bytes: &bytes[..bytes.len().min(header.tp_snaplen as usize)],
        })
    }

    /// Gives the oldest frame back to the kernel. [`Self::get`] must have returned it.
    #[inline]
    pub(super) fn pop(&mut self) {
        self.status(0)
            .store(libc::TP_STATUS_KERNEL, Ordering::Release);
        self.next = (self.next + 1) % FRAMES;
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and nothing borrows from it any more.
        unsafe { libc::munmap(self.memory.as_ptr().cast(), RING_LEN) };
    }
}

fn link_address(interface: u32, protocol: u16) -> sockaddr_ll {
    sockaddr_ll {
        sll_family: libc::AF_PACKET as u16,
        sll_protocol: protocol.to_be(),
        sll_ifindex: interface.cast_signed(),
        sll_hatype: 0,
        sll_pkttype: 0,
        sll_halen: 0,
        sll_addr: [0; 8],
    }
}

/// Binds to all protocols, since only then does the kernel show outgoing packets.
pub(super) fn bind(fd: BorrowedFd<'_>, interface: u32) -> io::Result<()> {
    let address = link_address(interface, libc::ETH_P_ALL as u16);
    let len = size_of_val(&address) as socklen_t;
    // SAFETY: the kernel reads at most `len` bytes, which is all of `address`.
    check(unsafe { libc::bind(fd.as_raw_fd(), (&raw const address).cast(), len) })
}

pub(super) fn take_drops(fd: BorrowedFd<'_>) -> io::Result<u32> {
    let mut stats = libc::tpacket_stats {
        tp_packets: 0,
        tp_drops: 0,
    };
    let mut len = size_of_val(&stats) as socklen_t;
    let (option, value) = (libc::PACKET_STATISTICS, (&raw mut stats).cast());
    // SAFETY: the kernel writes at most `len` bytes at `value`, which is all of `stats`.
    check(unsafe {
        libc::getsockopt(
            fd.as_raw_fd(),
            libc::SOL_PACKET,
            option,
            value,
            &raw mut len,
        )
    })?;
    Ok(stats.tp_drops)
}

/// Whether an interface has the feature of that name switched on, as `ethtool -k` lists them.
pub(super) fn has_feature(fd: BorrowedFd<'_>, interface: &str, feature: &str) -> io::Result<bool> {
    // From `linux/ethtool.h`. Each request is a row of 32-bit words, and begins with its command.
    const GET_STRINGS: u32 = 0x1b;
    const GET_SET_INFO: u32 = 0x37;
    const GET_FEATURES: u32 = 0x3a;
    const FEATURE_NAMES: u32 = 4;
    const NAME_WORDS: usize = 8;
    let ask = |header: &[u32], answer_words: usize| {
        let mut words = [header, &vec![0; answer_words]].concat();
        let mut request = named_request(interface);
        request.ifr_ifru.ifru_data = words.as_mut_ptr().cast();
        // SAFETY: each of the three calls below leaves room for all that its command writes.
        check(unsafe { libc::ioctl(fd.as_raw_fd(), libc::SIOCETHTOOL as _, &raw mut request) })?;
        io::Result::Ok(words.split_off(header.len()))
    };
    let mask = (1u64 << FEATURE_NAMES).to_ne_bytes();
    let [first, second] = [0, 1].map(|half| u32::from_ne_bytes(mask.as_chunks().0[half]));
    let count = ask(&[GET_SET_INFO, 0, first, second], 1)?[0];
    let names = ask(
        &[GET_STRINGS, FEATURE_NAMES, count],
        count as usize * NAME_WORDS,
    )?;
    // For each 32 features: the available, the requested, the active, and the fixed ones.
    let blocks = ask(
        &[GET_FEATURES, count.div_ceil(32)],
        count.div_ceil(32) as usize * 4,
    )?;
    let is_it = |name: &[u32]| {
        let letters = name.iter().flat_map(|word| word.to_ne_bytes());
        letters
            .take_while(|&letter| letter != 0)
            .eq(feature.bytes())
    };
    let index = names.chunks(NAME_WORDS).position(is_it);
    Ok(index.is_some_and(|index| blocks[index / 32 * 4 + 2] >> (index % 32) & 1 != 0))
}

/// Sends each packet with its Ethernet protocol number, and returns how many were refused.
pub(super) fn send_all<'a>(
    fd: BorrowedFd<'_>,
    interface: u32,
    packets: impl Iterator<Item = (u16, &'a [u8])>,
) -> usize {
    let mut parts: Vec<_> = packets
        .map(|(protocol, packet)| (link_address(interface, protocol), io::IoSlice::new(packet)))
        .collect();
    let message = |(address, packet): &mut (sockaddr_ll, io::IoSlice)| {
        // SAFETY: it holds only integers and raw pointers, for which zero is valid.
        let mut message: libc::mmsghdr = unsafe { std::mem::zeroed() };
        message.msg_hdr.msg_name = ptr::from_mut(address).cast();
        message.msg_hdr.msg_namelen = size_of::<sockaddr_ll>() as socklen_t;
        // An `IoSlice` is guaranteed to be laid out as an `iovec`.
        message.msg_hdr.msg_iov = ptr::from_mut(packet).cast();
        message.msg_hdr.msg_iovlen = 1;
        message
    };
    let mut messages: Vec<_> = parts.iter_mut().map(message).collect();
    let (mut rest, mut refused) = (&mut messages[..], 0);
    while !rest.is_empty() {
        let count = rest.len() as u32;
        // SAFETY: `rest` has `count` messages, and each points into `parts`, which outlives it.
        let sent = unsafe { libc::sendmmsg(fd.as_raw_fd(), rest.as_mut_ptr(), count, 0) };
        // An error is the first packet's alone.
        refused += usize::from(sent < 1);
        rest = &mut rest[sent.max(1) as usize..];
    }
    refused
}
