//! How much a stream may spend on copies.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::redundancy) struct Allowance {
    /// Bytes of copies for each byte that the stream would put on the wire without them.
    pub(in crate::redundancy) ratio: f32,
    pub(in crate::redundancy) repeats: bool,
    /// Behind a longer queue, small writes wait for an ACK and leave together. That saves even
    /// their headers, to drain a queue that copies have built.
    pub(in crate::redundancy) merge_above: f32,
}

impl Allowance {
    pub(in crate::redundancy) const FULL: Self = Self::up_to(f32::INFINITY);
    /// Enough for one copy of a typical message, in a bundle.
    pub(in crate::redundancy) const BUNDLES: Self = Self {
        repeats: false,
        ..Self::up_to(0.75)
    };
    pub(in crate::redundancy) const NOTHING: Self = Self::up_to(0.0);

    pub(super) const fn up_to(ratio: f32) -> Self {
        Self {
            ratio,
            repeats: ratio > 0.0,
            merge_above: f32::INFINITY,
        }
    }

    pub(in crate::redundancy) fn min(self, other: Self) -> Self {
        Self {
            ratio: self.ratio.min(other.ratio),
            repeats: self.repeats && other.repeats,
            merge_above: self.merge_above.min(other.merge_above),
        }
    }

    pub(in crate::redundancy) fn is_limited(&self) -> bool {
        self.ratio.is_finite()
    }

    /// Whether it is too little even for a bundle on each write, so the link may be full.
    pub(in crate::redundancy) fn is_scarce(&self) -> bool {
        self.ratio < Self::BUNDLES.ratio
    }
}
