//! The congestion window and its slow-start threshold.

/// The largest window that scaling can express (RFC 7323 §2.3).
const MAX_BYTES: f64 = (1u64 << 30) as f64;

/// The congestion window and its slow-start threshold.
///
/// Both count bytes, each sequence byte once, but are read and set in fractional segments,
/// as the algorithms are written. The window is never below one segment, nor the
/// threshold below two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    size: f64,
    threshold: f64,
    mss: f64,
}

impl Window {
    pub(crate) fn new(segments: u32, mss: u32) -> Self {
        Self {
            size: f64::from(segments) * f64::from(mss),
            threshold: f64::INFINITY,
            mss: mss.into(),
        }
    }

    /// The window, in segments.
    pub fn segments(&self) -> f64 {
        self.size / self.mss
    }

    /// Sets the window, in segments.
    pub fn set_segments(&mut self, segments: f64) {
        self.size = (segments.max(1.0) * self.mss).min(MAX_BYTES);
    }

    /// Adds to the window; a negative number shrinks it.
    pub fn grow(&mut self, segments: f64) {
        self.size = (self.size + segments * self.mss)
            .max(self.mss)
            .min(MAX_BYTES);
    }

    /// The slow-start threshold, in segments; infinite at first.
    pub fn threshold(&self) -> f64 {
        self.threshold / self.mss
    }

    /// Sets the slow-start threshold, in segments.
    pub fn set_threshold(&mut self, segments: f64) {
        self.threshold = segments.max(2.0) * self.mss;
    }

    /// Sets the threshold, and the window to match.
    pub fn reduce_to(&mut self, segments: f64) {
        self.set_threshold(segments);
        self.size = self.threshold.min(MAX_BYTES);
    }

    /// Whether the window is below the threshold.
    pub fn in_slow_start(&self) -> bool {
        self.size < self.threshold
    }

    /// Grows the window, but not beyond the threshold.
    pub fn slow_start(&mut self, segments: f64) {
        let ceiling = self.threshold.max(self.size);
        self.grow(segments);
        self.size = self.size.min(ceiling);
    }

    /// How many segments `bytes` make.
    pub fn segments_in(&self, bytes: u64) -> f64 {
        bytes as f64 / self.mss
    }

    /// The bytes in one segment.
    pub fn mss(&self) -> u32 {
        self.mss as u32
    }

    pub(crate) fn bytes(&self) -> u64 {
        // Whole segments must stay whole after a trip through floating point.
        (self.size + 0.5) as u64
    }

    pub(crate) fn threshold_bytes(&self) -> Option<u64> {
        self.threshold
            .is_finite()
            .then_some((self.threshold + 0.5) as u64)
    }

    pub(crate) fn set_mss(&mut self, mss: u32) {
        self.mss = mss.into();
        self.size = self.size.max(self.mss);
    }

    /// Takes whichever is larger of each value.
    pub(crate) fn restore(&mut self, earlier: &Self) {
        self.size = self.size.max(earlier.size);
        self.threshold = self.threshold.max(earlier.threshold);
    }
}
