//! Hints that load memory into the processor's cache without waiting for it.

use alloc::collections::VecDeque;
use core::ptr;

const LINE: usize = 64;
/// The second-level cache, which can await more lines at once than the first.
const LEVEL: i32 = 1;
/// How many items at the front of a queue one packet usually concerns.
const FRONT_ITEMS: usize = 4;

/// Starts to load `value`.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(ptr::from_ref(value).cast(), size_of_val(value));
}

/// Starts to load the front of `queue`, and the place where it grows.
#[inline]
pub fn prefetch_ends<T>(queue: &VecDeque<T>) {
    let (front, _) = queue.as_slices();
    prefetch(&front[..front.len().min(FRONT_ITEMS)]);
    match queue.back() {
        Some(last) => prefetch_bytes(ptr::from_ref(last).cast(), 2 * size_of::<T>()),
        None if queue.capacity() > 0 => prefetch_bytes(front.as_ptr().cast(), size_of::<T>()),
        None => {}
    }
}

/// A hint never faults, so the bytes may reach past their allocation.
#[inline]
fn prefetch_bytes(start: *const u8, len: usize) {
    let load = |offset| branches::prefetch_read_data::<_, LEVEL>(start.wrapping_add(offset));
    if let Some(last) = len.checked_sub(1) {
        (0..last.div_ceil(LINE)).for_each(|line| load(line * LINE));
        load(last);
    }
}
