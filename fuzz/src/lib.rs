//! What the fuzz targets share: the protocol tests' rig, driven by the fuzzer's input.

#[path = "../../crates/thintcp-core/tests/protocol/support/mod.rs"]
pub mod support;

use libfuzzer_sys::arbitrary::Unstructured;

use crate::support::Draw;

/// The fuzzer's bytes as a series of choices. Once they run out, each is the first.
pub struct Input<'a>(Unstructured<'a>);

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn flip(&mut self) -> bool {
        self.below(2) == 1
    }

    /// A number of any magnitude below `2^bits`, so that small ones are common.
    pub fn number(&mut self, bits: u64) -> u64 {
        let bits = self.below(bits + 1);
        self.below(1 << bits)
    }

    /// A value at any distance from `centre`.
    pub fn near(&mut self, centre: i64) -> i64 {
        centre + self.pick(&[1, -1]) * self.number(32) as i64
    }

    /// Up to `most` bytes.
    pub fn bytes(&mut self, most: u64) -> &'a [u8] {
        let len = (self.below(most + 1) as usize).min(self.0.len());
        self.0.bytes(len).unwrap_or_default()
    }

    /// Overwrites a few places in `bytes`, and may cut it short.
    pub fn damage(&mut self, bytes: &mut Vec<u8>) {
        for _ in 0..self.below(4) {
            let at = self.below(bytes.len() as u64) as usize;
            for (old, &new) in bytes[at..].iter_mut().zip(self.bytes(8)) {
                *old = new;
            }
        }
        if self.below(8) == 7 {
            bytes.truncate(self.below(bytes.len() as u64) as usize);
        }
    }
}

impl Draw for Input<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.0.int_in_range(0..=bound.max(1) - 1).unwrap_or(0)
    }

    fn chance(&mut self, probability: f64) -> bool {
        (self.below(256) as f64) < probability * 256.0
    }
}
