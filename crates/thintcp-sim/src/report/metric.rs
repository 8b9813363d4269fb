//! Each single number in [`Figures`], by name, and its confidence interval.

use super::Figures;

/// One number. Its key is its path in the JSON output.
pub(crate) struct Metric {
    pub(crate) key: &'static str,
    pub(crate) get: fn(&Figures) -> Option<f64>,
}

macro_rules! metrics {
    (delays: $($delay:ident),+; attempts: $($attempt:literal),+; numbers: $($number:ident),+; counts: $($count:ident),+) => {
        &[
            $(
                metrics!(@ $delay.mean), metrics!(@ $delay.p50), metrics!(@ $delay.p90),
                metrics!(@ $delay.p99), metrics!(@ $delay.p999), metrics!(@ $delay.max),
            )+
            $(Metric {
                key: concat!("retransmission_delay_by_attempt_ms.", $attempt, ".mean"),
                get: |figures| Some(figures.retransmission_delay_by_attempt_ms[$attempt]?.mean),
            },)+
            $(Metric { key: stringify!($number), get: |figures| figures.$number },)+
            $(Metric { key: stringify!($count), get: |figures| Some(figures.$count as f64) },)+
        ]
    };
    (@ $delay:ident.$part:ident) => {
        Metric { key: concat!(stringify!($delay), ".", stringify!($part)), get: |figures| Some(figures.$delay?.$part) }
    };
}

const ORIGINAL: &[Metric] = metrics!(
    delays: latency_ms, reply_latency_ms, ack_latency_ms, completion_ms, retransmission_delay_ms;
    attempts: 0, 1, 2, 3;
    numbers: goodput_mbit, total_goodput_mbit, fairness, wire_bytes_per_message, payload_bytes_per_packet,
        redundancy_percent, retransmitted_percent, retransmitted_kb, data_packets, timeouts, bundles, repeats,
        losses_repaired, withdrawals, loss_percent, least_percent, least_error_percent, least_far_off_percent,
        counting_error_percent;
    counts: undelivered, unfinished, failed
);

const LATENESS: &[Metric] = &[
    Metric {
        key: "late_per_1000",
        get: |figures| figures.late_per_1000,
    },
    metrics!(@ excess_ms.mean),
    metrics!(@ excess_ms.p50),
    metrics!(@ excess_ms.p90),
    metrics!(@ excess_ms.p99),
    metrics!(@ excess_ms.p999),
    metrics!(@ excess_ms.max),
];

/// The CSV has each block's figures and then its intervals. New figures go
/// into a new block, so that no column moves.
pub(crate) const METRIC_BLOCKS: [&[Metric]; 2] = [ORIGINAL, LATENESS];

impl Metric {
    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        METRIC_BLOCKS.into_iter().flatten()
    }

    pub(crate) fn named(key: &str) -> Option<&'static Self> {
        Self::all().find(|metric| metric.key == key)
    }

    /// A maximum or a total over all seeds estimates no mean, so it has no interval.
    pub(crate) fn has_interval(&self) -> bool {
        !self.key.ends_with(".max") && !["undelivered", "unfinished", "failed"].contains(&self.key)
    }
}

/// The mean and the spread of some samples, without the samples (Welford 1962).
#[derive(Clone, Copy, Default)]
pub(crate) struct Spread {
    count: usize,
    mean: f64,
    squared_deviations: f64,
}

impl Spread {
    pub(crate) fn add(&mut self, sample: f64) {
        let deviation = sample - self.mean;
        self.count += 1;
        self.mean += deviation / self.count as f64;
        self.squared_deviations += deviation * (sample - self.mean);
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// Half the width of the 95% confidence interval of the mean.
    pub(crate) fn half_interval(&self) -> Option<f64> {
        let freedom = self.count.checked_sub(1).filter(|&freedom| freedom > 0)?;
        let variance = self.squared_deviations / freedom as f64;
        Some(student_t(freedom) * (variance / self.count as f64).sqrt())
    }
}

/// The 97.5th percentile of Student's t. Past the table, the first terms of
/// Fisher's expansion in 1/n are within 0.1%.
fn student_t(freedom: usize) -> f64 {
    const TABLE: [f64; 8] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306];
    let n = freedom as f64;
    TABLE
        .get(freedom - 1)
        .copied()
        .unwrap_or(1.96 + 2.372 / n + 2.823 / (n * n) + 2.556 / (n * n * n))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_textbook() {
        let mut spread = Spread::default();
        spread.add(4.0);
        assert_eq!(spread.half_interval(), None);
        for sample in [1.0, 2.0, 3.0, 5.0] {
            spread.add(sample);
        }
        assert!((spread.half_interval().unwrap() - 1.963).abs() < 0.001);
        for (freedom, exact) in [(9, 2.262), (30, 2.042), (120, 1.980)] {
            assert!((student_t(freedom) - exact).abs() < 0.001);
        }
    }
}
