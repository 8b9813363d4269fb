//! Percentiles in little memory. A capture has several for each of thousands of
//! flows, so only the buckets that hold something are stored.

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// Values below 256 are exact, and larger ones share a bucket with those within 0.8%.
const BUCKET_BITS: u32 = 7;

#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(Rust, packed(4))]
struct Bucket {
    /// The first value that fell here. It stands for all, so that a constant stays exact.
    value: u32,
    weight: u64,
}

fn bucket_of(value: u32) -> u32 {
    let shift = (value | 1).ilog2().saturating_sub(BUCKET_BITS);
    value >> shift << shift
}

/// Samples of one quantity, in the unit that its field names. Percentiles are within 0.8%.
///
/// It serializes as `count`, `min`, `mean`, `p50`, `p90`, `p99`, `p999` and
/// `max`, or as nothing if there are no samples.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Distribution {
    buckets: Vec<Bucket>,
    count: u64,
    sum: f64,
    min: u32,
    max: u32,
    /// The samples are microseconds, and are read as milliseconds.
    is_time: bool,
}

impl Distribution {
    pub(crate) fn record(&mut self, value: u32, weight: u64) {
        if weight == 0 {
            return;
        }
        self.min = if self.count == 0 {
            value
        } else {
            self.min.min(value)
        };
        self.max = self.max.max(value);
        self.count = self.count.saturating_add(weight);
        self.sum += f64::from(value) * weight as f64;

        let floor = bucket_of(value);
        let index = self.buckets.partition_point(|bucket| bucket.value < floor);
        match self.buckets.get_mut(index) {
            Some(bucket) if bucket_of(bucket.value) == floor => {
                bucket.weight = bucket.weight.saturating_add(weight);
            }
            _ => {
                if self.buckets.len() == self.buckets.capacity() {
                    self.buckets.reserve_exact(1 + self.buckets.len() / 4);
                }
                self.buckets.insert(index, Bucket { value, weight });
            }
        }
    }

    /// Spans are cut to between zero and 71 minutes.
    pub(crate) fn record_time(&mut self, span: crate::Micros, weight: u64) {
        self.is_time = true;
        self.record(span.clamp(0, u32::MAX.into()) as u32, weight);
    }

    /// Adds the samples of `other`, which has the same unit.
    pub fn merge(&mut self, other: &Self) {
        if self.count == 0 {
            return self.clone_from(other);
        }
        let sum = self.sum + other.sum;
        for &Bucket { value, weight } in &other.buckets {
            self.record(value, weight);
            (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        }
        self.sum = sum;
    }

    /// How many samples there are. Where they are weighted by bytes, this counts bytes.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The mean, unless there are no samples.
    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.in_unit(self.sum / self.count as f64))
    }

    /// The value that this `share` of the samples do not exceed: 0 gives the
    /// least and 1 the greatest.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let mut missing = (share * self.count as f64).ceil() as u64;
        let reached = self.buckets.iter().find(|bucket| {
            missing = missing.saturating_sub(bucket.weight);
            missing == 0
        });
        let value = match reached {
            _ if share <= 0.0 => self.min,
            Some(bucket) if share < 1.0 => bucket.value,
            _ => self.max,
        };
        (self.count > 0).then(|| self.in_unit(value.into()))
    }

    fn in_unit(&self, value: f64) -> f64 {
        if self.is_time { value / 1e3 } else { value }
    }
}

impl Serialize for Distribution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(mean) = self.mean() else {
            return serializer.serialize_none();
        };
        let mut summary = serializer.serialize_struct("Distribution", 8)?;
        summary.serialize_field("count", &self.count)?;
        summary.serialize_field("min", &self.quantile(0.0))?;
        summary.serialize_field("mean", &((mean * 1e3).round() / 1e3))?;
        for (name, share) in [
            ("p50", 0.5),
            ("p90", 0.9),
            ("p99", 0.99),
            ("p999", 0.999),
            ("max", 1.0),
        ] {
            summary.serialize_field(name, &self.quantile(share))?;
        }
        summary.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_halves_give_the_percentiles_of_the_whole() {
        let mut halves = [Distribution::default(), Distribution::default()];
        assert_eq!(halves[0].quantile(0.5), None);
        for micros in 1..=100_000 {
            halves[usize::from(micros % 3 == 0)].record_time(micros, 1);
        }
        let [mut all, rest] = halves;
        all.merge(&rest);

        assert_eq!((all.count(), all.mean()), (100_000, Some(50.0005)));
        assert_eq!(
            [0.0, 1.0].map(|share| all.quantile(share)),
            [Some(0.001), Some(100.0)]
        );
        for share in [0.01, 0.5, 0.99] {
            let error = all.quantile(share).unwrap() / (100.0 * share) - 1.0;
            assert!(error.abs() < 0.008, "{error} at {share}");
        }
    }

    #[test]
    fn a_constant_stays_exact_and_weights_count() {
        let mut sizes = Distribution::default();
        sizes.record(1447, 99);
        sizes.record(7, 1);
        assert_eq!(
            [0.01, 0.02].map(|share| sizes.quantile(share)),
            [Some(7.0), Some(1447.0)]
        );
    }
}
