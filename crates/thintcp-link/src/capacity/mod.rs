//! A rate that changes with time: in steps, or as a trace of chances to deliver.

mod mahimahi;

use std::fmt::{self, Debug};
use std::sync::Arc;
use std::time::Duration;

use thintcp_core::Instant;

use crate::RecordingError;

const MAX_STEPS: usize = 1_000_000;
const MAX_LENGTH: Duration = Duration::from_secs(365 * 24 * 3600);
const NANOS_PER_MILLI: u64 = 1_000_000;
/// What one line of a Mahimahi trace can deliver.
const OPPORTUNITY: Work = work_of(1500);

/// An amount of sending, in billionths of a bit: what 1 bit/s does in a nanosecond.
pub(crate) type Work = u128;

pub(crate) const fn work_of(bytes: usize) -> Work {
    bytes as Work * 8_000_000_000
}

/// A link's rate over time, counted from the clock's origin. Clones share their data.
///
/// ```
/// use std::time::Duration;
/// use thintcp_link::{Capacity, LinkConfig};
///
/// let seconds = Duration::from_secs;
/// let mut link = LinkConfig::default();
/// link.capacity = Some(Capacity::steps([(10_000_000, seconds(5)), (2_000_000, seconds(1))])?);
///
/// // One packet each millisecond is 12 Mbit/s.
/// link.capacity = Some(Capacity::from_mahimahi("1\n".as_bytes())?);
/// # Ok::<(), thintcp_link::RecordingError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Capacity {
    shape: Shape,
    /// The nanoseconds after which it begins again. Never zero.
    lap: u64,
    /// What it can do in that time. Never zero.
    lap_work: Work,
}

#[derive(Clone, PartialEq, Eq)]
enum Shape {
    Steps(Arc<[Step]>),
    /// The millisecond of each opportunity, in order.
    Opportunities(Arc<[u32]>),
}

#[derive(PartialEq, Eq)]
struct Step {
    start: u64,
    rate: u64,
    work_before: Work,
}

impl Capacity {
    /// Each rate, in bits of IP packet per second, for its time; then the first again.
    ///
    /// A rate of 0 stalls the link, and packets wait. A last time of [`Duration::MAX`] never ends.
    pub fn steps(steps: impl IntoIterator<Item = (u64, Duration)>) -> Result<Self, RecordingError> {
        let refuse = |problem, remedy| Err(RecordingError::new(problem, remedy));
        let (mut list, mut lap, mut lap_work) = (Vec::new(), 0, 0);
        for (rate, time) in steps {
            let end = Duration::from_nanos(lap).saturating_add(time);
            if lap == u64::MAX {
                return refuse("a step follows one without end", "give that one a time");
            } else if time.is_zero() {
                return refuse("a step lasts no time", "give it a time, such as 5s");
            } else if time == Duration::MAX && rate == 0 {
                return refuse("the link stalls for ever", "give the last step a time");
            } else if list.len() == MAX_STEPS || (end > MAX_LENGTH && time != Duration::MAX) {
                return refuse(
                    "there are more than 1,000,000 steps, or they last over a year",
                    "use fewer or shorter ones",
                );
            }
            list.push(Step {
                start: lap,
                rate,
                work_before: lap_work,
            });
            let end = u64::try_from(end.as_nanos()).unwrap_or(u64::MAX);
            lap_work += Work::from(rate) * Work::from(end - lap);
            lap = end;
        }
        if lap_work == 0 {
            return refuse("no step has a rate above zero", "give one, such as 10Mbit");
        }
        Ok(Self {
            shape: Shape::Steps(list.into()),
            lap,
            lap_work,
        })
    }

    /// The bytes that the link can carry from `start` until `end`.
    pub(crate) fn bytes_between(&self, start: Instant, end: Instant) -> f64 {
        self.work_until(end).saturating_sub(self.work_until(start)) as f64 / work_of(1) as f64
    }

    /// All that the link could have done by `now`, an opportunity at that moment included.
    pub(crate) fn work_until(&self, now: Instant) -> Work {
        let (laps, time) = (now.as_nanos() / self.lap, now.as_nanos() % self.lap);
        let in_lap = match &self.shape {
            Shape::Steps(steps) => {
                let step = &steps[steps.partition_point(|step| step.start <= time) - 1];
                step.work_before + Work::from(step.rate) * Work::from(time - step.start)
            }
            Shape::Opportunities(millis) => {
                let passed = millis.partition_point(|&at| u64::from(at) <= time / NANOS_PER_MILLI);
                passed as Work * OPPORTUNITY
            }
        };
        Work::from(laps) * self.lap_work + in_lap
    }

    /// When the link does what comes after the first `work`.
    pub(crate) fn time_of(&self, work: Work) -> Instant {
        let (laps, work) = (work / self.lap_work, work % self.lap_work);
        let in_lap = match &self.shape {
            // A stall has the `work_before` of the step after it, so it is never the one found.
            Shape::Steps(steps) => {
                let step = &steps[steps.partition_point(|step| step.work_before <= work) - 1];
                Work::from(step.start) + (work - step.work_before) / Work::from(step.rate)
            }
            Shape::Opportunities(millis) => {
                Work::from(millis[(work / OPPORTUNITY) as usize]) * Work::from(NANOS_PER_MILLI)
            }
        };
        let nanos = (laps.saturating_mul(self.lap.into())).saturating_add(in_lap);
        Instant::from_nanos(u64::try_from(nanos).unwrap_or(u64::MAX))
    }
}

/// A trace may have millions of lines, so they are only counted.
impl Debug for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, count) = match &self.shape {
            Shape::Steps(steps) => ("steps", steps.len()),
            Shape::Opportunities(millis) => ("opportunities", millis.len()),
        };
        (f.debug_struct("Capacity").field(name, &count))
            .field("lap", &Duration::from_nanos(self.lap))
            .finish()
    }
}
