//! `thintcp sim`: run a scenario, from a file or from flags alone.

mod flags;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use thintcp_settings::Source;
use thintcp_sim::{Report, Study};

use self::flags::Flags;
use super::files::{cannot_write, check_outputs, is_standard, progress_bar, save, warn};
use crate::error::{Context, Error, Remedy, Result, print};

/// Each capture costs a run of its own, and a file.
const MAX_CAPTURES: usize = 64;

/// Simulate the real stack on a virtual network, without root
///
/// Every flag for a setting takes several values with commas, and then each
/// combination is run:
///
///   thintcp sim --profile bzflag --rtt 130ms --loss 5% --redundancy off,rdb
///
/// With a scenario file, flags replace its values. `thintcp reproduce --show
/// NAME` prints files to start from.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub(super) struct Args {
    /// Print every figure as JSON, in place of the tables
    #[arg(long)]
    json: bool,
    /// Write every figure as CSV; - prints it in place of the tables
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a report with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Capture the first seed's packets at the sender; a sweep gives numbered files
    #[arg(long, value_name = "FILE")]
    pcap: Option<PathBuf>,
    /// Write tables of plain numbers for pandas or R: each seed, flow and link, and time series
    #[arg(long, value_name = "DIRECTORY")]
    tidy: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

#[derive(Debug, clap::Args)]
pub(super) struct Input {
    /// A scenario in TOML
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Input {
    pub(super) fn study(&self) -> Result<Study> {
        let source = match &self.file {
            Some(path) => Source::read(path).map_err(Error::new)?,
            None => self.flags.scenario(),
        };
        let overrides = self.flags.overrides(self.file.is_none());
        let study = Study::parse_with(&source, &overrides).map_err(|mut error| {
            if self.file.is_none() {
                error.line = None;
            }
            Error::new(error)
        })?;
        study.warnings().iter().for_each(warn);
        Ok(study)
    }

    /// The files that `study` was read from.
    pub(super) fn files<'a>(&'a self, study: &'a Study) -> impl Iterator<Item = &'a Path> {
        (study.captures().chain(study.recordings())).chain(self.file.as_deref())
    }
}

/// The file that `--csv` names, and whether it is to be printed instead.
pub(super) fn csv_target(csv: Option<&PathBuf>, json: bool) -> Result<(Option<&PathBuf>, bool)> {
    let file = csv.filter(|path| !is_standard(path));
    let prints = csv.is_some() && file.is_none();
    if prints && json {
        return Err(Error::new("--json and --csv - would both print").fix("give --csv a file"));
    }
    Ok((file, prints))
}

pub(super) fn run(args: Args) -> Result {
    let study = args.input.study()?.traced(args.html.is_some());
    let (csv_file, prints_csv) = csv_target(args.csv.as_ref(), args.json)?;
    let captures = capture_paths(args.pcap.as_deref(), study.combinations())?;
    let tables = tidy_paths(args.tidy.as_deref())?;
    let outputs = csv_file.into_iter().chain(&args.html);
    check_outputs(
        args.input.files(&study),
        outputs.chain(&captures).chain(&tables),
    )?;

    let bar = progress_bar(study.steps());
    let advance = |steps| bar.inc(steps);
    let report = match &args.tidy {
        Some(directory) => {
            (study.run_tidy_with_progress(directory, advance)).map_err(Error::new)?
        }
        None => study.run_with_progress(advance),
    };
    bar.finish_and_clear();

    print(match (args.json, prints_csv) {
        (true, _) => report.to_json(),
        (_, true) => report.to_csv(),
        _ => report.to_text(),
    })?;
    for (path, render) in [
        (csv_file, Report::to_csv as fn(&Report) -> String),
        (args.html.as_ref(), Report::to_html),
    ] {
        path.map_or(Ok(()), |path| save(path, &render(&report)))?;
    }
    for (combination, path) in captures.iter().enumerate() {
        let written =
            File::create(path).and_then(|file| study.write_pcap(combination, BufWriter::new(file)));
        written.context(cannot_write(path))?;
    }
    Ok(())
}

/// Makes the directory too, so that its files can be checked like the other outputs.
fn tidy_paths(directory: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(directory) = directory else {
        return Ok(Vec::new());
    };
    if is_standard(directory) {
        return Err(Error::new("--tidy writes six files, and cannot print").fix("name a directory"));
    }
    (fs::create_dir_all(directory).context(cannot_write(directory)))
        .fix("name a directory that you may write to")?;
    Ok(Study::tidy_files(directory))
}

/// `out.pcap` for one combination, and `out-1.pcap`, `out-2.pcap`... for more.
fn capture_paths(path: Option<&Path>, combinations: usize) -> Result<Vec<PathBuf>> {
    let Some(path) = path else {
        return Ok(Vec::new());
    };
    let numbered = |number: usize| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path.with_file_name(name)
            .with_added_extension(path.extension().unwrap_or_default())
    };
    match combinations {
        1 => Ok(vec![path.into()]),
        ..=MAX_CAPTURES => Ok((1..=combinations).map(numbered).collect()),
        _ => Err(
            Error::new(format!("--pcap would write {combinations} files")).fix(format!(
                "narrow the sweep to {MAX_CAPTURES} combinations or fewer"
            )),
        ),
    }
}
