//! A scenario file with its sweeps, checked and ready to run on all cores.

mod document;
mod overrides;
mod sweep;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use thintcp_settings::{FileError, Source, ValueError};

pub use self::overrides::Override;
use crate::output::pcap::Capture;
use crate::report::{Outcome, Pool, Report};
use crate::scenario::{Inputs, Scenario, ScenarioBuilder};
use crate::tidy::{Files, Rows, Settings, TidyError};
use crate::world::{Watch, World};

/// Only this many combinations are plotted over time; more would not be read.
const MAX_TRACED: usize = 8;
const STEPS_PER_SIMULATION: u64 = 100;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// One combination of swept values.
#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) settings: Vec<(String, String)>,
    pub(crate) scenario: Scenario,
}

/// Every scenario that a file describes.
#[derive(Debug)]
pub struct Study {
    pub(crate) name: String,
    pub(crate) points: Vec<Point>,
    captures: Vec<PathBuf>,
    recordings: Vec<PathBuf>,
    warnings: Vec<String>,
    traced: bool,
}

impl Study {
    /// Checks every combination in a scenario file, and reads the captures and recordings
    /// that it names. Their paths start from the directory in the source's name.
    pub fn parse(source: &Source) -> Result<Self, FileError> {
        Self::parse_with(source, &[])
    }

    /// Like [`parse`](Self::parse), with values that replace the file's.
    pub fn parse_with(source: &Source, overrides: &[Override]) -> Result<Self, FileError> {
        let mut inputs = Inputs::new(source.name());
        let (points, warnings) = sweep::Input { source, overrides }.expand(&mut inputs)?;
        let name = points[0]
            .scenario
            .name
            .clone()
            .unwrap_or_else(|| source.name().into());
        Ok(Self {
            name,
            points,
            captures: inputs.capture_files(),
            recordings: inputs.recording_files(),
            warnings: [warnings, inputs.warnings].concat(),
            traced: false,
        })
    }

    /// Checks some scenarios, each with a name. Their runs have it as the setting `case`.
    pub fn from_cases<N: Into<String>>(
        cases: impl IntoIterator<Item = (N, ScenarioBuilder)>,
    ) -> Result<Self, ValueError> {
        let points = cases.into_iter().map(|(name, scenario)| {
            Ok(Point {
                settings: vec![("case".into(), name.into())],
                scenario: scenario.check()?,
            })
        });
        let points = points.collect::<Result<Vec<_>, _>>()?;
        if points.is_empty() {
            return Err(ValueError::new("there is no case", "give at least one"));
        }
        Ok(Self {
            name: "Simulation".into(),
            points,
            captures: Vec::new(),
            recordings: Vec::new(),
            warnings: Vec::new(),
            traced: false,
        })
    }

    /// Keeps the combinations that have all of `values`.
    pub(crate) fn only(mut self, values: &[&str]) -> Self {
        self.points.retain(|point| {
            let has = |wanted| point.settings.iter().any(|(_, value)| value == wanted);
            values.iter().all(has)
        });
        self
    }

    /// Adds studies of the same file with further overrides. In place of those, the setting
    /// `key` gives each one's name, and `own_name` for this study's combinations.
    pub(crate) fn with_variants(
        mut self,
        key: &str,
        own_name: &str,
        variants: Vec<(&str, Self)>,
    ) -> Self {
        if variants.is_empty() {
            return self;
        }
        let shared = self.points[0].settings.len();
        let own = (own_name, std::mem::take(&mut self.points));
        let others = variants
            .into_iter()
            .map(|(name, study)| (name, study.points));
        for (name, points) in [own].into_iter().chain(others) {
            for mut point in points {
                point.settings.truncate(shared);
                point.settings.push((key.into(), name.into()));
                self.points.push(point);
            }
        }
        self
    }

    /// The capture files that the scenario takes traffic from.
    pub fn captures(&self) -> impl Iterator<Item = &Path> {
        self.captures.iter().map(PathBuf::as_path)
    }

    /// The files that the scenario takes recorded paths and traces from.
    pub fn recordings(&self) -> impl Iterator<Item = &Path> {
        self.recordings.iter().map(PathBuf::as_path)
    }

    /// Where an override has no effect, and what was wrong with the scenario's captures.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Also records windows, packets and queues over time, for the HTML report.
    #[must_use]
    pub fn traced(mut self, traced: bool) -> Self {
        self.traced = traced;
        self
    }

    /// How many combinations there are, and so how many runs the report has.
    pub fn combinations(&self) -> usize {
        self.points.len()
    }

    /// How many steps [`run_with_progress`](Self::run_with_progress) reports in all.
    pub fn steps(&self) -> u64 {
        self.jobs().count() as u64 * STEPS_PER_SIMULATION
    }

    /// Runs every combination with each of its seeds. The report does not
    /// depend on the number of cores.
    pub fn run(&self) -> Report {
        self.run_with_progress(|_| {})
    }

    /// Like [`run`](Self::run), and calls `progress` with the steps made since its last call.
    pub fn run_with_progress(&self, progress: impl FnMut(u64)) -> Report {
        let Ok(report) = self.run_all(None, progress, |_, _| Ok::<_, Infallible>(()));
        report
    }

    /// Like [`run`](Self::run), and writes tables of plain numbers for pandas or R into
    /// `directory`, which is made if need be.
    ///
    /// | File | A row for each combination, seed and |
    /// |---|---|
    /// | `runs.csv` | nothing else: all TCP flows together, and the busiest link |
    /// | `flows.csv` | `[[flow]]` table |
    /// | `connections.csv` | member of such a table |
    /// | `links.csv` | direction of a link |
    /// | `flow_series.csv` | member and `sample_interval`: window, RTT and goodput |
    /// | `link_series.csv` | direction and `sample_interval`: rate, queue and drops |
    pub fn run_tidy(&self, directory: impl AsRef<Path>) -> Result<Report, TidyError> {
        self.run_tidy_with_progress(directory, |_| {})
    }

    /// Like [`run_tidy`](Self::run_tidy), with progress as in
    /// [`run_with_progress`](Self::run_with_progress).
    pub fn run_tidy_with_progress(
        &self,
        directory: impl AsRef<Path>,
        progress: impl FnMut(u64),
    ) -> Result<Report, TidyError> {
        crate::tidy::check_size(&self.points)?;
        let settings = Settings::new(&self.points);
        let mut files = Files::create(directory.as_ref(), &settings)?;
        self.run_all(Some(&settings), progress, |job, rows| files.add(job, rows))
    }

    /// The files that [`run_tidy`](Self::run_tidy) writes.
    pub fn tidy_files(directory: &Path) -> Vec<PathBuf> {
        Files::paths(directory).into()
    }

    /// With `tidy`, gives each job's number and rows to `save`, and stops if that fails.
    fn run_all<E>(
        &self,
        tidy: Option<&Settings>,
        mut progress: impl FnMut(u64),
        mut save: impl FnMut(usize, Rows) -> Result<(), E>,
    ) -> Result<Report, E> {
        let jobs: Vec<_> = self.jobs().collect();
        let (next_job, steps) = (AtomicUsize::new(0), AtomicU64::new(0));
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (mut pools, mut runs) = (BTreeMap::new(), BTreeMap::new());

        thread::scope(|scope| {
            // Workers wait for a collector that falls behind, or their outcomes would pile up.
            let (post, outcomes) = mpsc::sync_channel(cores);
            for post in std::iter::repeat_n(post, cores.min(jobs.len())) {
                let (jobs, next_job, steps) = (&jobs, &next_job, &steps);
                scope.spawn(move || {
                    while let job = next_job.fetch_add(1, Ordering::Relaxed)
                        && let Some(&(point, repeat)) = jobs.get(job)
                    {
                        let mut outcome = self.simulate(point, repeat, tidy.is_some(), steps);
                        let scenario = &self.points[point].scenario;
                        let rows = tidy.map(|settings| {
                            Rows::new(settings.of(point), scenario, repeat, &mut outcome)
                        });
                        if post.send((job, outcome, rows)).is_err() {
                            break;
                        }
                    }
                });
            }
            loop {
                let received = outcomes.recv_timeout(PROGRESS_INTERVAL);
                progress(steps.swap(0, Ordering::Relaxed));
                let (job, outcome, rows) = match received {
                    Ok(done) => done,
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                };
                rows.map_or(Ok(()), |rows| save(job, rows))?;
                let (point, repeat) = jobs[job];
                let Point { settings, scenario } = &self.points[point];
                let mut pool = pools.remove(&point).unwrap_or_else(|| Pool::new(scenario));
                pool.add(repeat, outcome);
                if pool.is_complete() {
                    runs.insert(point, pool.finish(settings));
                } else {
                    pools.insert(point, pool);
                }
            }
        })?;
        Ok(Report {
            name: self.name.clone(),
            runs: runs.into_values().collect(),
        })
    }

    /// Runs one combination with its first seed, and writes what the node
    /// `capture_at` sends and receives as a pcap file.
    ///
    /// # Panics
    ///
    /// If `combination` is not below [`combinations`](Self::combinations).
    pub fn write_pcap(&self, combination: usize, out: impl Write) -> io::Result<()> {
        let scenario = &self.points[combination].scenario;
        let mut capture = Capture::new(out)?;
        let mut tap = |now, packet: &[u8]| capture.record(now, packet);
        World::new(
            scenario,
            scenario.seed,
            Watch {
                tap: Some(&mut tap),
                ..Watch::default()
            },
        )
        .run(|_| {});
        capture.finish()
    }

    /// Each combination with each of its repeats.
    pub(crate) fn jobs(&self) -> impl Iterator<Item = (usize, u32)> {
        let repeats = self
            .points
            .iter()
            .map(|point| point.scenario.repeats)
            .enumerate();
        repeats.flat_map(|(point, repeats)| (0..repeats).map(move |repeat| (point, repeat)))
    }

    fn simulate(&self, point: usize, repeat: u32, detailed: bool, made: &AtomicU64) -> Outcome {
        let scenario = &self.points[point].scenario;
        let traced = self.traced && repeat == 0 && point < MAX_TRACED;
        let mut reported = 0;
        let mut advance = |share: f64| {
            let steps = (share.min(1.0) * STEPS_PER_SIMULATION as f64) as u64;
            // A count, not a message, so that progress never makes a worker wait.
            made.fetch_add(steps - reported, Ordering::Relaxed);
            reported = steps;
        };
        let seed = scenario.seed + u64::from(repeat);
        let watch = Watch {
            traced,
            detailed,
            tap: None,
        };
        let outcome = World::new(scenario, seed, watch).run(&mut advance);
        advance(1.0);
        outcome
    }
}
