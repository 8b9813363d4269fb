//! Whatever a host sends and whatever reaches it, a follower copies only that host's bytes.

#![no_main]

use thintcp_fuzz::Input;
use thintcp_fuzz::support::followed::Tap;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = Input::new(bytes);
    let mut tap = Tap::drawn(&mut input);
    while !input.is_empty() {
        tap.take_drawn_step(&mut input);
    }
    tap.check_that_all_is_freed();
});
