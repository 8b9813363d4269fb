//! Tables of plain numbers, with a row for each observation and the unit in each column's name.

mod columns;
mod files;
mod rows;
mod settings;

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;

pub(crate) use self::files::Files;
pub(crate) use self::rows::Rows;
pub(crate) use self::settings::Settings;
use crate::study::Point;

/// A simulation holds its samples until it ends.
const MAX_ROWS_EACH: u128 = 2_000_000;
const MAX_ROWS: u128 = 20_000_000;

/// Why a study's tidy tables could not be written.
#[derive(Debug)]
#[non_exhaustive]
pub enum TidyError {
    /// They could have this many rows, which is past the limit. Nothing has been run.
    TooLarge(u128),
    /// This file or directory could not be written.
    Write(PathBuf, io::Error),
}

impl Display for TidyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(rows) => write!(
                f,
                "the tidy tables could have {rows} rows, but hold 2 million for one seed and 20 \
                 million in all\n  fix:   raise sample_interval, set it to 0 for no time series, \
                 or split the study"
            ),
            Self::Write(path, error) => write!(
                f,
                "cannot write {}: {error}\n  fix:   name a directory that you may write to, on a \
                 disk with room",
                path.display()
            ),
        }
    }
}

impl std::error::Error for TidyError {}

pub(crate) fn check_size(points: &[Point]) -> Result<(), TidyError> {
    let (mut most, mut all) = (0, 0);
    for Point { scenario, .. } in points {
        let flows: u32 = scenario.groups.iter().map(|group| group.count).sum();
        let length = (scenario.warm_up + scenario.duration).as_nanos();
        let steps = (scenario.sample_interval).map_or(0, |step| length.div_ceil(step.as_nanos()));
        let rows = (u128::from(flows) + scenario.topology.hops.len() as u128) * (1 + steps);
        most = rows.max(most);
        all += rows * u128::from(scenario.repeats);
    }
    if most > MAX_ROWS_EACH || all > MAX_ROWS {
        return Err(TidyError::TooLarge(all));
    }
    Ok(())
}
