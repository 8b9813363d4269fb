//! The call into Windows that no dependency wraps.

#![allow(unsafe_code)]

// SAFETY: these are the signatures in `timeapi.h`, and neither function touches our memory.
#[link(name = "winmm")]
unsafe extern "system" {
    safe fn timeBeginPeriod(milliseconds: u32) -> u32;
    safe fn timeEndPeriod(milliseconds: u32) -> u32;
}

/// While it lives, this process's timers have steps of 1 ms. With the default of 15.6 ms, a
/// repeat that is due after 10 would leave too late to be of use.
pub(crate) struct FineTimers(());

impl FineTimers {
    pub(crate) fn request() -> Self {
        timeBeginPeriod(1);
        Self(())
    }
}

impl Drop for FineTimers {
    fn drop(&mut self) {
        timeEndPeriod(1);
    }
}
