//! One flow or one queue over time, in bounded memory.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use thintcp_core::{Instant, SendKind, Trace};

const MAX_POINTS: usize = 1600;
/// A time-sequence plot shows this many events before the first loss and after its repair.
const CONTEXT: usize = 40;
const MAX_MARKS: usize = 1500;

fn seconds(at: Instant) -> f64 {
    (at - Instant::ZERO).as_secs_f64()
}

/// A value over time. Each bucket of time keeps only its lowest and highest
/// point, so that peaks survive; buckets double in width as the series grows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Series {
    width: Duration,
    buckets: Vec<[(Instant, f64); 2]>,
}

impl Series {
    pub(crate) fn push(&mut self, at: Instant, value: f64) {
        self.add(at, value);
        if 2 * self.buckets.len() > MAX_POINTS {
            self.width = (2 * self.width).max((at - Instant::ZERO) * 4 / MAX_POINTS as u32);
            for (at, value) in std::mem::take(&mut self.buckets).into_iter().flatten() {
                self.add(at, value);
            }
        }
    }

    fn add(&mut self, at: Instant, value: f64) {
        let bucket = |at: Instant| u128::from(at.as_nanos()) / self.width.as_nanos().max(1);
        match self.buckets.last_mut() {
            Some([low, high]) if bucket(low.0) == bucket(at) => {
                if value < low.1 {
                    *low = (at, value);
                } else if value >= high.1 {
                    *high = (at, value);
                }
            }
            _ => self.buckets.push([(at, value); 2]),
        }
    }

    /// Seconds and values, in the order of time.
    pub(crate) fn points(&self) -> Vec<(f64, f64)> {
        let in_order = |&[a, b]: &[(Instant, f64); 2]| if a.0 <= b.0 { [a, b] } else { [b, a] };
        let mut points: Vec<_> = self
            .buckets
            .iter()
            .flat_map(in_order)
            .map(|(at, value)| (seconds(at), value))
            .collect();
        points.dedup();
        points
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum MarkKind {
    New,
    Copy,
    Resent,
    Dropped,
    Acked,
}

/// Something that happened to a range of the stream.
#[derive(Debug, Clone)]
pub(crate) struct Mark {
    pub(crate) seconds: f64,
    pub(crate) kind: MarkKind,
    pub(crate) bytes: Range<u64>,
}

/// A sender's window, and its packets around the first measured loss.
#[derive(Debug, Clone, Default)]
pub(crate) struct FlowTrace {
    pub(crate) window: Series,
    pub(crate) threshold: Series,
    pub(crate) marks: VecDeque<Mark>,
    pub(crate) last_window: Option<(u64, Option<u64>)>,
    /// The sequence number of the stream's first byte.
    origin: Option<u32>,
    highest_sent: u64,
    lost_up_to: Option<u64>,
    /// How many more marks are wanted, once the loss has been repaired.
    remaining: Option<usize>,
}

impl FlowTrace {
    pub(crate) fn observe(&mut self, at: Instant, trace: &Trace) {
        match *trace {
            Trace::Window { cwnd, ssthresh, .. } => self.last_window = Some((cwnd, ssthresh)),
            Trace::Sent {
                ref range,
                new_from,
                kind,
                ..
            } => {
                let split = new_from.clamp(range.start, range.end);
                let is_copy = matches!(kind, SendKind::Bundle | SendKind::Repeat);
                let old = if is_copy {
                    MarkKind::Copy
                } else {
                    MarkKind::Resent
                };
                for (kind, bytes) in [(old, range.start..split), (MarkKind::New, split..range.end)]
                {
                    if !bytes.is_empty() {
                        self.mark(at, kind, bytes);
                    }
                }
                self.highest_sent = self.highest_sent.max(range.end);
            }
            Trace::Acked { up_to, .. } => {
                if self.lost_up_to.is_some_and(|lost| up_to >= lost) {
                    self.remaining.get_or_insert(CONTEXT);
                }
                self.mark(at, MarkKind::Acked, up_to..up_to);
            }
            _ => {}
        }
        // Sampling at every event carries a window that stays put to the end of the plot.
        if let Some((window, threshold)) = self.last_window {
            self.window.push(at, window as f64);
            if let Some(threshold) = threshold {
                self.threshold.push(at, threshold as f64);
            }
        }
    }

    /// Sees each packet towards the receiver; the first is the SYN-ACK.
    pub(crate) fn note_sequence(&mut self, sequence: u32) {
        self.origin.get_or_insert(sequence.wrapping_add(1));
    }

    pub(crate) fn note_drop(&mut self, at: Instant, sequence: u32, len: usize) {
        let Some(origin) = self.origin else { return };
        let distance = sequence
            .wrapping_sub(origin)
            .wrapping_sub(self.highest_sent as u32)
            .cast_signed();
        let start = self.highest_sent.saturating_add_signed(distance.into());
        self.lost_up_to.get_or_insert(start + len as u64);
        self.mark(at, MarkKind::Dropped, start..start + len as u64);
    }

    fn mark(&mut self, at: Instant, kind: MarkKind, bytes: Range<u64>) {
        if self.remaining == Some(0) || self.marks.len() == MAX_MARKS {
            return;
        }
        self.remaining = self.remaining.map(|remaining| remaining - 1);
        if self.lost_up_to.is_none() && self.marks.len() == CONTEXT {
            self.marks.pop_front();
        }
        self.marks.push_back(Mark {
            seconds: seconds(at),
            kind,
            bytes,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_stays_short_and_keeps_its_peak() {
        let mut series = Series::default();
        for step in 0..1_000_000 {
            series.push(
                Instant::from_nanos(step * 1000),
                if step == 123_456 {
                    99.0
                } else {
                    (step % 7) as f64
                },
            );
        }
        let points = series.points();
        assert!((MAX_POINTS / 4..=MAX_POINTS).contains(&points.len()));
        assert!(points.contains(&(0.123_456, 99.0)));
        assert!(points.is_sorted_by(|a, b| a.0 <= b.0));
    }
}
