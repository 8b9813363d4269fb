//! The one error type of both programs: what failed, why, and what to do next.

use std::fmt::{self, Display};

use crate::FileError;

/// The result of anything that a command does.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A failure, worded for the person at the terminal.
#[derive(Debug, Clone)]
pub struct Error {
    what: String,
    cause: Option<String>,
    fix: Option<String>,
}

impl Error {
    /// Says what failed, and on which value.
    pub fn new(what: impl Display) -> Self {
        Self {
            what: what.to_string(),
            cause: None,
            fix: None,
        }
    }

    /// Says why.
    #[must_use]
    pub fn cause(mut self, cause: impl Display) -> Self {
        self.cause = Some(cause.to_string());
        self
    }

    /// Says what to do next. Commands go on lines of their own.
    #[must_use]
    pub fn fix(mut self, fix: impl Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    /// Says where, or in the course of what, it failed.
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        self.what = format!("{place}: {}", self.what);
        self
    }

    /// What failed, its cause and its remedy.
    pub fn parts(&self) -> (&str, Option<&str>, Option<&str>) {
        (&self.what, self.cause.as_deref(), self.fix.as_deref())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        for (label, text) in [("cause:", &self.cause), ("fix:", &self.fix)] {
            if let Some(text) = text {
                let text = text.trim_end().replace('\n', "\n         ");
                write!(f, "\n  {label:<6} {text}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        let line = error.line.map(|line| format!(", line {line}"));
        let place = error.file + &line.unwrap_or_default();
        Self::new(error.problem).at(place).fix(error.remedy)
    }
}

#[cfg(all(feature = "devices", target_os = "linux"))]
impl From<thintcp_io::device::OpenError> for Error {
    fn from(error: thintcp_io::device::OpenError) -> Self {
        Self {
            what: error.to_string(),
            cause: error.cause(),
            fix: error.remedy(),
        }
    }
}

/// Turns a library's error into the cause of an [`Error`].
pub trait Context<T> {
    /// Says what failed; the original error becomes the cause.
    fn context(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(what).cause(cause))
    }
}

/// Adds a remedy to a failed [`Result`].
pub trait Remedy {
    /// Says what to do next, if this is an error.
    #[must_use]
    fn fix(self, fix: impl Display) -> Self;
}

impl<T> Remedy for Result<T> {
    fn fix(self, fix: impl Display) -> Self {
        self.map_err(|error| error.fix(fix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cause_and_fix_line_up_under_the_headline() {
        let failed: Result = Err("no such file").context("cannot read a.toml");
        let error = failed.fix("create it:\n  touch a.toml").unwrap_err();
        let lines = [
            "cannot read a.toml",
            "  cause: no such file",
            "  fix:   create it:",
            "           touch a.toml",
        ];
        assert_eq!(error.to_string(), lines.join("\n"));
    }
}
