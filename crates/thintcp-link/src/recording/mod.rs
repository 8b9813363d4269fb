//! A path's delay and loss over time, measured or generated.

mod file;
mod presets;

use std::fmt::{self, Debug, Display};
use std::sync::Arc;
use std::time::Duration;

use thintcp_core::Instant;

pub use self::presets::Preset;

const MAX_ROWS: usize = 2_000_000;
const MAX_DELAY: Duration = Duration::from_secs(60);
const MAX_LENGTH: Duration = Duration::from_secs(365 * 24 * 3600);

/// Which way a link leads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// Towards the players.
    #[default]
    Down,
    /// Back to the server.
    Up,
}

/// One direction of a path, at one moment.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The one-way delay.
    pub delay: Duration,
    /// The chance that a packet is lost, from 0 to 1.
    pub loss: f64,
}

impl Conditions {
    /// A one-way delay, and a chance of loss from 0 to 1.
    pub fn new(delay: Duration, loss: f64) -> Self {
        Self { delay, loss }
    }
}

/// A path from one moment on. Its loss holds until the next row, and its
/// delay moves evenly towards that row's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// When this begins. Only the time since the first row matters.
    pub time: Duration,
    /// Towards the player.
    pub down: Conditions,
    /// Back to the server.
    pub up: Conditions,
}

impl Row {
    /// Both directions from `time` on.
    pub fn new(time: Duration, down: Conditions, up: Conditions) -> Self {
        Self { time, down, up }
    }

    fn towards(&self, direction: Direction) -> Conditions {
        match direction {
            Direction::Down => self.down,
            Direction::Up => self.up,
        }
    }

    fn check(&self, earlier: &[Self]) -> Result<(), RecordingError> {
        let both = [self.down, self.up];
        let refuse = |problem: &str, remedy: &str| Err(RecordingError::new(problem, remedy));
        if earlier.len() == MAX_ROWS {
            refuse(
                "there are more than 2,000,000 rows",
                "use a part of the recording, or longer steps",
            )
        } else if earlier.last().is_some_and(|last| last.time >= self.time) {
            refuse(
                "the time is not later than that of the row before",
                "sort the rows by time, and keep one for each time",
            )
        } else if (earlier.first()).is_some_and(|first| self.time - first.time > MAX_LENGTH) {
            refuse(
                "the time is more than a year after the first row's",
                "write times in milliseconds",
            )
        } else if both.iter().any(|way| way.delay > MAX_DELAY) {
            refuse(
                "a delay is longer than 60 s",
                "write delays in milliseconds, and an outage as a loss of 1",
            )
        } else if both.iter().any(|way| !(0.0..=1.0).contains(&way.loss)) {
            refuse(
                "a loss is not between 0 and 1",
                "write 5 in 100 as 0.05 or 5%",
            )
        } else {
            Ok(())
        }
    }
}

/// A path's delay and loss over time. Clones share their rows.
///
/// The last row lasts as long as the one before it, and then the first comes again.
///
/// ```
/// use std::time::Duration;
/// use thintcp_link::{Conditions, Direction, Recording, Row};
///
/// let ms = Duration::from_millis;
/// let (calm, bad) = (Conditions::new(ms(20), 0.0), Conditions::new(ms(60), 0.1));
/// let path = Recording::new([Row::new(ms(0), calm, calm), Row::new(ms(100), bad, calm)])?;
///
/// assert_eq!(path.length(), ms(200));
/// assert_eq!(path.at(ms(50), Direction::Down), Conditions::new(ms(40), 0.0));
/// # Ok::<(), thintcp_link::RecordingError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Recording {
    /// At least one, with rising times that start at zero.
    rows: Arc<[Row]>,
    length: Duration,
}

impl Recording {
    /// A path of one's own: 1 to 2,000,000 rows, in the order of their times.
    pub fn new(rows: impl IntoIterator<Item = Row>) -> Result<Self, RecordingError> {
        let mut checked = Vec::new();
        for row in rows {
            row.check(&checked).map_err(|error| {
                let problem = format!("in row {}, {}", checked.len() + 1, error.problem);
                RecordingError { problem, ..error }
            })?;
            checked.push(row);
        }
        Self::from_checked(checked)
    }

    fn from_checked(mut rows: Vec<Row>) -> Result<Self, RecordingError> {
        let origin = rows.first().map(|first| first.time).ok_or_else(|| {
            RecordingError::new("there are no rows", "add one, such as 0,40,0.01,40,0.01")
        })?;
        rows.iter_mut().for_each(|row| row.time -= origin);
        let length = match rows[..] {
            [.., before, last] => last.time + (last.time - before.time),
            // A single row never changes, so any length will do.
            _ => Duration::from_secs(1),
        };
        let rows = rows.into();
        Ok(Self { rows, length })
    }

    /// The time after which it begins again.
    pub fn length(&self) -> Duration {
        self.length
    }

    /// The conditions at `time` after its start.
    pub fn at(&self, time: Duration, direction: Direction) -> Conditions {
        let time = Duration::from_nanos((time.as_nanos() % self.length.as_nanos()) as u64);
        let after = self.rows.partition_point(|row| row.time <= time);
        let row = &self.rows[after - 1];
        let (until, next) = match self.rows.get(after) {
            Some(next) => (next.time, next),
            None => (self.length, &self.rows[0]),
        };
        let progress = (time - row.time).div_duration_f64(until - row.time);
        let [from, to] = [row, next].map(|row| row.towards(direction).delay.as_nanos() as f64);
        let delay = Duration::from_nanos((from + (to - from) * progress).round() as u64);
        Conditions::new(delay, row.towards(direction).loss)
    }

    /// What a player meets who starts this `share` of the way in.
    pub(crate) fn stretch(&self, share: f64, direction: Direction) -> Stretch {
        Stretch {
            recording: self.clone(),
            start: self.length.mul_f64(share),
            direction,
        }
    }
}

impl Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("rows", &self.rows.len())
            .field("length", &self.length)
            .finish()
    }
}

/// One player's part of a [`Recording`], in one direction.
#[derive(Debug, Clone)]
pub struct Stretch {
    recording: Recording,
    start: Duration,
    direction: Direction,
}

impl Stretch {
    /// What a packet meets that leaves at `now`, by the link's clock.
    pub fn at(&self, now: Instant) -> Conditions {
        let time = self.start + (now - Instant::ZERO);
        self.recording.at(time, self.direction)
    }
}

/// A recording cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordingError {
    /// The file's line, counting from 1, if one line is at fault.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub remedy: String,
}

impl RecordingError {
    pub(crate) fn new(problem: impl Display, remedy: impl Display) -> Self {
        Self {
            line: None,
            problem: problem.to_string(),
            remedy: remedy.to_string(),
        }
    }
}

impl Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        write!(f, "{}; {}", self.problem, self.remedy)
    }
}

impl std::error::Error for RecordingError {}
