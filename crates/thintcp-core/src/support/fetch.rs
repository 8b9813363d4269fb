//! Loads memory that will soon be needed, so that the waits for it overlap.
//!
//! These are real loads. A CPU may drop prefetch hints once a few are pending, and then gains little.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::any::Any;

/// The CPU follows more items by itself.
const MOST_ITEMS: usize = 4;

/// Loads all of a value into the cache. Only a driver can, as that is unsafe.
pub type Prefetch = fn(&dyn Any);

pub(crate) fn prefetch_boxed<T: Any>(prefetch: Prefetch, boxed: &Option<Box<T>>) {
    if let Some(value) = boxed.as_deref() {
        prefetch(value);
    }
}

/// Loads the oldest items.
pub(crate) fn prefetch_queue<T: Any>(prefetch: Prefetch, queue: &VecDeque<T>) {
    queue
        .iter()
        .take(MOST_ITEMS)
        .for_each(|item| prefetch(item));
}
