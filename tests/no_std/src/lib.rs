//! A static library without `std`, as firmware would be, in which an endpoint talks to itself.
//!
//! An allocator and a C entry point cannot be written without `unsafe`.

#![no_std]

use core::alloc::{GlobalAlloc, Layout};
use core::cell::UnsafeCell;
use core::net::{Ipv4Addr, SocketAddr};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use thintcp_core::{Checksum, Endpoint, EndpointConfig, Error, Instant};

const HEAP_LEN: usize = 256 << 10;

/// Hands out its bytes in order, and never takes any back.
struct Heap {
    bytes: UnsafeCell<[u8; HEAP_LEN]>,
    used: AtomicUsize,
}

// SAFETY: `used` gives each range of `bytes` to one caller only.
unsafe impl Sync for Heap {}

// SAFETY: each block is aligned, lies within `bytes`, and overlaps no other.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let len = layout.size() + layout.align();
        let claim = |used: usize| used.checked_add(len).filter(|&end| end <= HEAP_LEN);
        let Ok(start) = self.used.fetch_update(Relaxed, Relaxed, claim) else {
            return core::ptr::null_mut();
        };
        let block = self.bytes.get().cast::<u8>().wrapping_add(start);
        block.map_addr(|address| address.next_multiple_of(layout.align()))
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static HEAP: Heap = Heap {
    bytes: UnsafeCell::new([0; HEAP_LEN]),
    used: AtomicUsize::new(0),
};

unsafe extern "C" {
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// The host's prebuilt `alloc` names this, though nothing unwinds here.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[unsafe(no_mangle)]
extern "C" fn main() -> core::ffi::c_int {
    (greet() != Ok(*b"hello")).into()
}

fn greet() -> Result<[u8; 5], Error> {
    let address = SocketAddr::from((Ipv4Addr::new(10, 0, 0, 1), 7000));
    let mut config = EndpointConfig::default();
    config.addresses.push(address.ip());
    let mut endpoint = Endpoint::new(config, [7; 32]).map_err(Error::Config)?;
    let listener = endpoint.listen(address, 1, None)?;
    let client = endpoint.connect(Instant::ZERO, None, address, None)?;
    endpoint.write(Instant::ZERO, client, b"hello")?;

    let mut packet = [0; 1500];
    while let Some(transmit) = endpoint.poll_transmit(Instant::ZERO, &mut packet) {
        endpoint.handle_packet(Instant::ZERO, &packet[..transmit.len], Checksum::Trusted);
    }
    let mut greeting = [0; 5];
    let server = endpoint.accept(listener)?;
    endpoint.read(server, &mut greeting)?;
    Ok(greeting)
}
