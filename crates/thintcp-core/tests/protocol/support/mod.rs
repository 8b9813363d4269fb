//! Two ways to test on a virtual clock: one endpoint against a [`Script`], or a [`Pair`].

pub mod followed;
pub mod pair;
pub mod script;
pub mod segment;
pub mod world;

use std::time::Duration;

pub use pair::{Faults, Pair, Side};
pub use script::Script;
pub use segment::*;
use thintcp_core::{Config, Redundancy};

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// The defaults without redundancy, then `change`.
pub fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    config.redundancy = Redundancy::Off;
    change(&mut config);
    config
}

/// The byte that every test stream has at `position`.
pub fn byte_at(position: u64) -> u8 {
    (position.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

pub fn bytes(range: std::ops::Range<u64>) -> Vec<u8> {
    range.map(byte_at).collect()
}

/// A source of choices: seeded dice here, and the fuzzer's input in `fuzz/`.
pub trait Draw {
    fn below(&mut self, bound: u64) -> u64;

    fn chance(&mut self, probability: f64) -> bool {
        (self.below(1 << 30) as f64) < probability * f64::from(1 << 30)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }
}

/// SplitMix64.
#[derive(Debug, Clone)]
pub struct Dice(pub u64);

impl Draw for Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (z ^ (z >> 31)) % bound.max(1)
    }
}
