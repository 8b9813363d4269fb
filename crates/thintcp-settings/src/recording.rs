//! Recorded paths, by a preset's name or a file's.

use std::fmt::{self, Display};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use thintcp_link::{Preset, Recording, RecordingError};

use crate::{ValueError, choose, deserialize_from_str};

/// A preset is one fixed path, as a file is.
const PRESET_SEED: u64 = 1;

/// `wifi`, `mobile` or `satellite`, or else a CSV file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordingName(PathBuf);

deserialize_from_str!(RecordingName);

impl RecordingName {
    /// The file, unless this is a preset.
    pub fn file(&self) -> Option<&Path> {
        self.preset().is_none().then_some(&self.0)
    }

    /// The same, where a file's relative path starts from `directory`.
    #[must_use]
    pub fn within(&self, directory: &Path) -> Self {
        (self.file()).map_or_else(|| self.clone(), |file| Self(directory.join(file)))
    }

    /// Generates the preset, or reads the file.
    pub fn load(&self) -> Result<Recording, ValueError> {
        if let Some(preset) = self.preset() {
            return Ok(preset.generate(PRESET_SEED));
        }
        let file = File::open(&self.0).map_err(|error| {
            let presets: Vec<&str> = Preset::NAMED.iter().map(|(name, _)| *name).collect();
            ValueError::new(
                format!("recording {self}: {error}"),
                format!("name a CSV file, or one of: {}", presets.join(", ")),
            )
        })?;
        Recording::from_csv(file).map_err(|error| in_file(&format!("recording {self}"), error))
    }

    fn preset(&self) -> Option<Preset> {
        choose("preset", self.0.to_str()?, Preset::NAMED).ok()
    }
}

/// An error in the file that goes by `name`.
pub(crate) fn in_file(name: &str, error: RecordingError) -> ValueError {
    let line = error.line.map(|line| format!(", line {line}"));
    let problem = format!("{name}{}: {}", line.unwrap_or_default(), error.problem);
    ValueError::new(problem, error.remedy)
}

impl FromStr for RecordingName {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.trim() {
            "" => Err(ValueError::new(
                "recording has no name",
                "name a CSV file, or a preset such as wifi",
            )),
            name => Ok(Self(name.into())),
        }
    }
}

impl Display for RecordingName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
