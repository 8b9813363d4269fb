//! Path files for scenarios to ride.

use tempfile::NamedTempFile;

/// A file with these `rows` under the header. It lasts until it is dropped.
pub fn path_file(rows: &str) -> NamedTempFile {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    let header = "time_ms,down_ms,down_loss,up_ms,up_loss";
    std::fs::write(&file, format!("{header}\n{rows}")).unwrap();
    file
}
