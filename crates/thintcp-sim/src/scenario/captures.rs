//! The captures that a scenario names as its traffic.

use std::collections::BTreeMap;
use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use thintcp_analyze::{Error, Recording};
use thintcp_settings::ValueError;

use crate::traffic::Write;

/// The writes of a connection's sender, and those of its receiver.
type Sides = [Arc<[Write]>; 2];

/// Reads each capture once, however many combinations use it.
pub(crate) struct Captures {
    directory: PathBuf,
    known: BTreeMap<(PathBuf, Option<SocketAddr>), Sides>,
    pub(crate) warnings: Vec<String>,
}

impl Captures {
    /// For the scenario at this path, from whose directory relative paths start.
    pub(crate) fn new(scenario: &str) -> Self {
        Self {
            directory: Path::new(scenario)
                .parent()
                .map(Into::into)
                .unwrap_or_default(),
            known: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    /// The files that have been read.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.known.keys().map(|(path, _)| path.clone()).collect()
    }

    /// The server is the sender, unless it wrote nothing.
    pub(super) fn read(&mut self, file: &Path, end: Option<&str>) -> Result<Sides, ValueError> {
        let end = end.map(|text| {
            text.trim().parse().map_err(|_| {
                ValueError::new(
                    format!("connection cannot be {text:?}"),
                    "write the address and port of one of its ends, such as \"192.0.2.7:50312\"",
                )
            })
        });
        let key = (self.directory.join(file), end.transpose()?);
        if let Some(sides) = self.known.get(&key) {
            return Ok(sides.clone());
        }
        let path = key.0.display();
        let recording = File::open(&key.0)
            .map_err(Error::Io)
            .and_then(|file| Recording::read(file, key.1))
            .map_err(|error| ValueError::new(format!("capture {path}: {error}"), error.remedy()))?;
        let warnings = recording.warnings.iter();
        self.warnings
            .extend(warnings.map(|warning| format!("{path}: {warning}")));

        let mut sides = [recording.server_writes, recording.client_writes]
            .map(|writes| writes.into_iter().map(Write::from).collect::<Arc<[_]>>());
        if sides[0].is_empty() {
            sides.reverse();
        }
        Ok(self.known.entry(key).or_insert(sides).clone())
    }
}
