//! Names memory that will soon be needed. Only a driver can ask the CPU for it, as that is unsafe.

/// Starts to load so many bytes at an address into the cache. It must not read them.
pub type Prefetch = fn(*const u8, usize);

pub(crate) fn prefetch_value<T: ?Sized>(prefetch: Prefetch, value: &T) {
    prefetch(core::ptr::from_ref(value).cast(), size_of_val(value));
}
