//! Loads a follower's memory into the cache, ahead of its use.

#![allow(unsafe_code)]

use std::any::Any;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr;

use thintcp_core::follow::Follower;

const CACHE_LINE: usize = 64;

/// Lets `follower` load its streams a batch at a time.
pub fn enable_prefetch(follower: &mut Follower) {
    follower.set_prefetch(load);
}

/// Loads the headers of a packet, and the start of its payload.
#[inline]
pub(super) fn load_packet(packet: &[u8]) {
    for &byte in packet.iter().step_by(CACHE_LINE).take(4) {
        black_box(byte);
    }
}

fn load(value: &dyn Any) {
    let start = ptr::from_ref(value).cast::<MaybeUninit<u8>>();
    let mut offset = 0;
    while offset < size_of_val(value) {
        // SAFETY: the byte lies within `value`, and may be padding. A follower shows only plain
        // data, which nobody can change while it is borrowed.
        unsafe { start.add(offset).read_volatile() };
        offset += CACHE_LINE - (start.addr() + offset) % CACHE_LINE;
    }
}
