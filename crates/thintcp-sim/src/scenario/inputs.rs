//! The files that a scenario names: captures for its traffic, and recordings and traces for its links.

use std::collections::BTreeMap;
use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use thintcp_analyze::Error;
use thintcp_link::{Capacity, Recording};
use thintcp_settings::{RecordingName, TraceName, ValueError};

use crate::traffic::Write;

/// The writes of a connection's sender, and those of its receiver.
type Sides = [Arc<[Write]>; 2];

/// Reads each file once, however many combinations use it.
pub(crate) struct Inputs {
    directory: PathBuf,
    captures: BTreeMap<(PathBuf, Option<SocketAddr>), Sides>,
    recordings: BTreeMap<RecordingName, Recording>,
    traces: BTreeMap<TraceName, Capacity>,
    pub(crate) warnings: Vec<String>,
}

impl Inputs {
    /// For the scenario at this path, from whose directory relative paths start.
    pub(crate) fn new(scenario: &str) -> Self {
        Self {
            directory: Path::new(scenario)
                .parent()
                .map(Into::into)
                .unwrap_or_default(),
            captures: BTreeMap::new(),
            recordings: BTreeMap::new(),
            traces: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn capture_files(&self) -> Vec<PathBuf> {
        self.captures.keys().map(|(path, _)| path.clone()).collect()
    }

    pub(crate) fn recording_files(&self) -> Vec<PathBuf> {
        let files = self.recordings.keys().filter_map(RecordingName::file);
        let traces = self.traces.keys().map(TraceName::file);
        files.chain(traces).map(Into::into).collect()
    }

    pub(super) fn recording(&mut self, name: &RecordingName) -> Result<Recording, ValueError> {
        let name = name.within(&self.directory);
        if let Some(recording) = self.recordings.get(&name) {
            return Ok(recording.clone());
        }
        let recording = name.load()?;
        Ok(self.recordings.entry(name).or_insert(recording).clone())
    }

    pub(super) fn trace(&mut self, name: &TraceName) -> Result<Capacity, ValueError> {
        let name = name.within(&self.directory);
        if let Some(trace) = self.traces.get(&name) {
            return Ok(trace.clone());
        }
        let trace = name.load()?;
        Ok(self.traces.entry(name).or_insert(trace).clone())
    }

    /// The server is the sender, unless it wrote nothing.
    pub(super) fn capture(&mut self, file: &Path, end: Option<&str>) -> Result<Sides, ValueError> {
        let end = end.map(|text| {
            text.trim().parse().map_err(|_| {
                ValueError::new(
                    format!("connection cannot be {text:?}"),
                    "write the address and port of one of its ends, such as \"192.0.2.7:50312\"",
                )
            })
        });
        let key = (self.directory.join(file), end.transpose()?);
        if let Some(sides) = self.captures.get(&key) {
            return Ok(sides.clone());
        }
        let path = key.0.display();
        let recording = File::open(&key.0)
            .map_err(Error::Io)
            .and_then(|file| thintcp_analyze::Recording::read(file, key.1))
            .map_err(|error| ValueError::new(format!("capture {path}: {error}"), error.remedy()))?;
        let warnings = recording.warnings.iter();
        self.warnings
            .extend(warnings.map(|warning| format!("{path}: {warning}")));

        let mut sides = [recording.server_writes, recording.client_writes]
            .map(|writes| writes.into_iter().map(Write::from).collect::<Arc<[_]>>());
        if sides[0].is_empty() {
            sides.reverse();
        }
        Ok(self.captures.entry(key).or_insert(sides).clone())
    }
}
