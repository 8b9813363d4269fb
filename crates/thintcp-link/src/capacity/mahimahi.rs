//! The trace files of Mahimahi's `mm-link` (Netravali et al. 2015).

use std::io::Read;

use super::{Capacity, NANOS_PER_MILLI, OPPORTUNITY, Shape, Work};
use crate::RecordingError;
use crate::text::{quoted, read_text};

impl Capacity {
    /// Reads up to 64 MiB of a Mahimahi trace: on each line, the millisecond at which the link
    /// can deliver 1,500 bytes. After the last line it begins again.
    ///
    /// Small packets share an opportunity, a large one takes several, and one that finds
    /// the queue empty is wasted.
    pub fn from_mahimahi(input: impl Read) -> Result<Self, RecordingError> {
        let text = read_text(input, "plain text")?;
        let lines = (text.trim_start_matches('\u{feff}').lines())
            .flat_map(|line| line.split('\r'))
            .map(str::trim);
        let mut millis = Vec::new();
        for (number, line) in (1..).zip(lines) {
            if !line.is_empty() && !line.starts_with('#') {
                let time = next_time(line, millis.last()).map_err(|error| RecordingError {
                    line: Some(number),
                    ..error
                });
                millis.push(time?);
            }
        }
        let &last = millis.last().filter(|&&last| last > 0).ok_or_else(|| {
            RecordingError::new(
                "the trace lasts no time",
                "end it with a time above 0; the one line 1 gives 12 Mbit/s",
            )
        })?;
        Ok(Self {
            lap: u64::from(last) * NANOS_PER_MILLI,
            lap_work: millis.len() as Work * OPPORTUNITY,
            shape: Shape::Opportunities(millis.into()),
        })
    }
}

fn next_time(line: &str, previous: Option<&u32>) -> Result<u32, RecordingError> {
    // numpy writes whole numbers as 1.200000000000000000e+01.
    let whole = |time: &f64| time.fract() == 0.0 && (0.0..=u32::MAX.into()).contains(time);
    // 1.000 is a thousand in much of the world.
    let is_grouped = line
        .rsplit_once('.')
        .is_some_and(|(_, rest)| rest.len() == 3);
    let time = line.parse().ok().filter(|time| whole(time) && !is_grouped);
    let time = time.ok_or_else(|| {
        RecordingError::new(
            format!("{:?} is not a time", quoted(line)),
            "write one whole number on each line: the milliseconds since the trace began",
        )
    })? as u32;
    match previous {
        Some(&previous) if time < previous => Err(RecordingError::new(
            format!("{time} comes after {previous}"),
            "sort the lines by time",
        )),
        _ => Ok(time),
    }
}
