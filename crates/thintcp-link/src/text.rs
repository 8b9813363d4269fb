//! What the readers of recordings and traces share.

use std::io::Read;

use crate::RecordingError;

const MAX_BYTES: u64 = 64 << 20;
const MAX_QUOTED: usize = 40;

/// All of a file, which errors say should be in this `format`.
pub(crate) fn read_text(input: impl Read, format: &str) -> Result<String, RecordingError> {
    let mut bytes = Vec::new();
    (input.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(|error| {
        RecordingError::new(error, format!("name a {format} file that you may read"))
    })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(RecordingError::new(
            "the file is larger than 64 MiB",
            "use a part of the recording",
        ));
    }
    String::from_utf8(bytes).map_err(|_| {
        RecordingError::new(
            "the file is not UTF-8 text",
            format!("save it as {format} with the encoding UTF-8"),
        )
    })
}

/// As much of a value as an error shows.
pub(crate) fn quoted(value: &str) -> String {
    value.chars().take(MAX_QUOTED).collect()
}
