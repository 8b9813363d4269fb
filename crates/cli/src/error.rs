//! How both programs report: results on standard output, and failures on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub use thintcp_settings::error::{Context, Error, Remedy, Result};

/// Writes a command's result to standard output.
///
/// Unlike `print!`, this does not panic when the reader has gone, as `head` does.
pub fn print(text: impl Display) -> Result {
    print_while_read(text).map(drop)
}

/// Like [`print()`], and says whether the reader is still there.
pub fn print_while_read(text: impl Display) -> Result<bool> {
    let mut out = io::stdout().lock();
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        result => result
            .map(|()| true)
            .context("cannot write to standard output"),
    }
}

/// Reports a failure on standard error, and picks the exit code.
pub fn exit_code(result: Result) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // With standard error closed, the exit code is all that can be said.
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::FAILURE
        }
    }
}
