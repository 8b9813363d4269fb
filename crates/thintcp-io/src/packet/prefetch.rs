//! Asks the CPU to load memory ahead of its use.

#![allow(unsafe_code)]

const CACHE_LINE: usize = 64;

/// Starts to load `len` bytes at `start` into the cache. Any address is harmless.
pub fn prefetch(start: *const u8, len: usize) {
    let into_line = start.addr() % CACHE_LINE;
    for offset in (0..into_line + len).step_by(CACHE_LINE) {
        prefetch_line(start.wrapping_sub(into_line).wrapping_add(offset));
    }
}

#[cfg(target_arch = "x86_64")]
fn prefetch_line(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 has SSE, and a prefetch neither faults nor reads.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

#[cfg(target_arch = "aarch64")]
fn prefetch_line(address: *const u8) {
    // SAFETY: a prefetch neither faults nor reads.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn prefetch_line(_address: *const u8) {}
