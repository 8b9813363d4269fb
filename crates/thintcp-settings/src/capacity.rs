//! Rates that change with time: as steps, or by the name of a Mahimahi trace.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use thintcp_link::Capacity;

use crate::recording::in_file;
use crate::{Rate, Time, ValueError, deserialize_from_str};

/// Steps such as `10Mbit for 5s then 2Mbit for 1s`, which repeat unless the last has no time.
#[derive(Debug, Clone)]
pub struct Rates(pub(crate) Capacity);

/// The file of a Mahimahi trace.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TraceName(PathBuf);

deserialize_from_str!(Rates, TraceName);

impl FromStr for Rates {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        // A rate's unit keeps its case, which tells bits from bytes.
        let words: Vec<&str> = text.split_whitespace().collect();
        let steps: Vec<_> = (words.split(|word| word.eq_ignore_ascii_case("then"))).collect();
        if steps.len() < 2 {
            return Err(ValueError::new(
                format!("{text:?} is not two or more steps"),
                "write it like \"10Mbit for 5s then 2Mbit for 1s\"",
            ));
        }
        let steps: Vec<_> = steps.into_iter().map(step).collect::<Result<_, _>>()?;
        (Capacity::steps(steps).map(Self))
            .map_err(|error| ValueError::new(error.problem, error.remedy))
    }
}

fn step(words: &[&str]) -> Result<(u64, Duration), ValueError> {
    let mut parts =
        (words.splitn(2, |word| word.eq_ignore_ascii_case("for"))).map(|part| part.join(" "));
    let Rate(rate) = parts.next().unwrap_or_default().parse()?;
    let Time(time) = (parts.next()).map_or(Ok(Time(Duration::MAX)), |time| time.parse())?;
    Ok((rate, time))
}

impl TraceName {
    /// The file.
    pub fn file(&self) -> &Path {
        &self.0
    }

    /// The same, where a relative path starts from `directory`.
    #[must_use]
    pub fn within(&self, directory: &Path) -> Self {
        Self(directory.join(&self.0))
    }

    /// Reads the file.
    pub fn load(&self) -> Result<Capacity, ValueError> {
        let name = format!("trace {}", self.0.display());
        let file = File::open(&self.0).map_err(|error| {
            let remedy = "name a Mahimahi trace, which has a millisecond on each line";
            ValueError::new(format!("{name}: {error}"), remedy)
        })?;
        Capacity::from_mahimahi(file).map_err(|error| in_file(&name, error))
    }
}

impl FromStr for TraceName {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.trim() {
            "" => Err(ValueError::new("trace has no name", "name a file")),
            name => Ok(Self(name.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_read_as_they_are_spoken() {
        let second = Duration::from_secs(1);
        let steps = [(8_000, second), (0, second), (2_000_000, Duration::MAX)];
        let typed: Rates = "1 kB/s for 1 s  THEN 0 For 1000ms then 2Mbit"
            .parse()
            .unwrap();
        assert_eq!(typed.0, Capacity::steps(steps).unwrap());

        for (text, words) in [
            ("10Mbit for 5s", "two or more"),
            ("10Mbit then 2Mbit", "without end"),
            ("10Mbit for 5 then 2Mbit", "clear unit"),
            ("10Mbit for 0 then 2Mbit", "no time"),
            ("10Mbit for 1s then 0", "for ever"),
            ("0 for 1s then 0 for 1s", "above zero"),
            ("1Mbit for 400d then 2Mbit", "over a year"),
            ("then", "not a number"),
        ] {
            let error = text.parse::<Rates>().unwrap_err().to_string();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
