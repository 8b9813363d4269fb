//! A queue for what most connections have none of, most of the time.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::ops::{Deref, DerefMut};

use super::{Prefetch, prefetch_boxed};

/// A [`VecDeque`] that takes one word until it is changed, and again after a trim finds it empty.
#[derive(Debug)]
#[expect(
    clippy::box_collection,
    reason = "the point is to be a quarter of its size"
)]
pub(crate) struct LazyDeque<T>(Option<Box<VecDeque<T>>>);

impl<T> LazyDeque<T> {
    pub(crate) fn prefetch(&self, prefetch: Prefetch)
    where
        T: 'static,
    {
        prefetch_boxed(prefetch, &self.0);
    }

    /// Gives back memory that is not in use.
    pub(crate) fn trim(&mut self) {
        self.0.take_if(|items| items.is_empty());
        if let Some(items) = &mut self.0 {
            items.shrink_to(2 * items.len());
        }
    }
}

impl<T> Default for LazyDeque<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: 'static> Deref for LazyDeque<T> {
    type Target = VecDeque<T>;

    #[inline]
    fn deref(&self) -> &VecDeque<T> {
        self.0.as_deref().unwrap_or(const { &VecDeque::new() })
    }
}

impl<T: 'static> DerefMut for LazyDeque<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut VecDeque<T> {
        self.0.get_or_insert_default()
    }
}
