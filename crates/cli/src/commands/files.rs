//! What the commands that read and write files share.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};

use crate::error::{Context, Error, Remedy, Result};

const CHECK_PATH: &str = "name a file in a directory that exists, and that you may write to";

/// Whether `path` stands for standard input or output.
pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn warn(text: impl Display) {
    // With standard error closed, there is nobody to warn.
    let _ = writeln!(io::stderr(), "warning: {text}");
}

/// Opens a capture, or standard input for `-`. Reading it moves `bar`.
pub(super) fn open_capture(path: &Path, bar: &ProgressBar) -> io::Result<Box<dyn Read>> {
    if !is_standard(path) {
        return Ok(Box::new(bar.wrap_read(File::open(path)?)));
    }
    if io::stdin().is_terminal() {
        return Err(io::Error::other(
            "standard input is a terminal, and nothing is piped to it",
        ));
    }
    Ok(Box::new(bar.wrap_read(io::stdin())))
}

/// A bar for reading these files, or a count of bytes if one of them is a pipe.
pub(super) fn reading_bar(paths: &[&Path]) -> ProgressBar {
    let size = |path: &&Path| Some(path.metadata().ok().filter(|it| it.is_file())?.len());
    paths.iter().map(size).sum::<Option<u64>>().map_or_else(
        || {
            let style = ProgressStyle::with_template("{bytes} read");
            ProgressBar::no_length().with_style(style.expect("the template is valid"))
        },
        progress_bar,
    )
}

pub(super) fn capture_error(path: &Path, error: &thintcp_analyze::Error) -> Error {
    Error::new(error).at(path.display()).fix(error.remedy())
}

/// A bar on standard error, if that is a terminal.
pub(super) fn progress_bar(steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {percent:>3}%, {eta} left {msg}");
    ProgressBar::new(steps).with_style(style.expect("the template is valid"))
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub(super) fn save(path: &Path, text: &str) -> Result {
    fs::write(path, text).context(cannot_write(path))
}

/// Finds out before a long run that its results can be saved, and that they replace nothing else of this run.
pub(super) fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result {
    let mut taken: Vec<PathBuf> = inputs
        .into_iter()
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    for path in outputs {
        let opened = File::options().create(true).append(true).open(path);
        opened.context(cannot_write(path)).fix(CHECK_PATH)?;
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        if taken.contains(&real) {
            return Err(Error::new(format!("{} is named twice", path.display()))
                .fix("give each output a file of its own"));
        }
        taken.push(real);
    }
    Ok(())
}
