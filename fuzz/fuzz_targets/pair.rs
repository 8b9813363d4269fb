//! Two endpoints with any settings, link and writes deliver exactly, and free everything.

#![no_main]

use thintcp_fuzz::Input;
use thintcp_fuzz::support::{Draw, world};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut input = Input::new(bytes);
    let seed = input.below(1 << 16);
    world::check_drawn(&mut input, seed);
});
