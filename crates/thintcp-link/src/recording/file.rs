//! Recordings as CSV files.

use std::io::Read;
use std::time::Duration;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::{Conditions, Recording, RecordingError, Row};
use crate::text::{quoted, read_text};

const COLUMNS: [&str; 5] = ["time_ms", "down_ms", "down_loss", "up_ms", "up_loss"];

impl Recording {
    /// Reads up to 64 MiB of CSV, whose first line names the columns
    /// `time_ms,down_ms,down_loss,up_ms,up_loss`.
    ///
    /// Their order and letter case do not matter, and other columns are ignored.
    pub fn from_csv(input: impl Read) -> Result<Self, RecordingError> {
        let text = read_text(input, "CSV")?;
        let mut reader = ReaderBuilder::new()
            .delimiter(delimiter(&text))
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(text.as_bytes());
        // Text in memory cannot fail to be read, and any number of fields is allowed.
        let mut records = (reader.records().map_while(Result::ok))
            .filter(|record| record.iter().any(|field| !field.is_empty()));
        let blame = |record: &StringRecord, error| RecordingError {
            line: line_of(record, &text),
            ..error
        };

        let names = records
            .next()
            .ok_or_else(|| no_header("the file is empty"))?;
        let header = Header::new(&names).map_err(|error| blame(&names, error))?;
        let mut rows = Vec::new();
        for record in records {
            let row = header
                .row(&record)
                .and_then(|row| row.check(&rows).map(|()| row));
            rows.push(row.map_err(|error| blame(&record, error))?);
        }
        Self::from_checked(rows)
    }
}

/// Spreadsheets also save with semicolons or tabs. The header comes first, and shows which.
fn delimiter(text: &str) -> u8 {
    let first = text.bytes().find(|byte| b",;\t".contains(byte));
    first.unwrap_or(b',')
}

/// The parser's own count is that of the empty lines before a record, if there are any.
fn line_of(record: &StringRecord, text: &str) -> Option<usize> {
    let rest = text.get(usize::try_from(record.position()?.byte()).ok()?..)?;
    let before = &text[..text.len() - rest.trim_start_matches(['\u{feff}', '\r', '\n']).len()];
    Some(1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count())
}

fn no_header(problem: &str) -> RecordingError {
    let remedy = format!("begin the file with the line {}", COLUMNS.join(","));
    RecordingError::new(problem, remedy)
}

/// Where each of [`COLUMNS`] is, and how many there are in all.
struct Header {
    places: [usize; 5],
    width: usize,
}

impl Header {
    fn new(names: &StringRecord) -> Result<Self, RecordingError> {
        let plain = |name: &str| name.replace([' ', '-'], "_").to_lowercase();
        let mut places = [0; 5];
        for (place, column) in places.iter_mut().zip(COLUMNS) {
            let mut found = (0..names.len()).filter(|&index| plain(&names[index]) == column);
            *place =
                (found.next()).ok_or_else(|| no_header(&format!("there is no column {column}")))?;
            if found.next().is_some() {
                let problem = format!("two columns are called {column}");
                return Err(RecordingError::new(problem, "keep one of them"));
            }
        }
        let width = names.len();
        Ok(Self { places, width })
    }

    fn row(&self, record: &StringRecord) -> Result<Row, RecordingError> {
        if (record.iter().skip(self.width)).any(|field| !field.is_empty()) {
            return Err(RecordingError::new(
                format!(
                    "there are {} values for {} columns",
                    record.len(),
                    self.width
                ),
                "write decimals with a point, as in 36.5",
            ));
        }
        let [time, down_delay, down_loss, up_delay, up_loss] = [0, 1, 2, 3, 4].map(|index| Field {
            column: COLUMNS[index],
            text: record.get(self.places[index]).unwrap_or_default(),
        });
        Ok(Row::new(
            time.millis()?,
            Conditions::new(down_delay.millis()?, down_loss.share()?),
            Conditions::new(up_delay.millis()?, up_loss.share()?),
        ))
    }
}

struct Field<'a> {
    column: &'static str,
    text: &'a str,
}

impl Field<'_> {
    fn millis(&self) -> Result<Duration, RecordingError> {
        let nanos = self.text.parse().map(|millis: f64| (millis * 1e6).round());
        match nanos {
            Ok(nanos) if (0.0..u64::MAX as f64).contains(&nanos) => {
                Ok(Duration::from_nanos(nanos as u64))
            }
            _ => Err(self.refuse("write milliseconds from 0 up, such as 1250 or 36.5")),
        }
    }

    fn share(&self) -> Result<f64, RecordingError> {
        let share = match self.text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
            None => self.text.parse(),
        };
        (share.ok().filter(|share| (0.0..=1.0).contains(share)))
            .ok_or_else(|| self.refuse("write a share from 0 to 1, such as 0.05 or 5%"))
    }

    fn refuse(&self, remedy: &str) -> RecordingError {
        let problem = match quoted(self.text) {
            text if text.is_empty() => format!("{} has no value", self.column),
            text => format!("{} cannot be {text:?}", self.column),
        };
        RecordingError::new(problem, remedy)
    }
}
