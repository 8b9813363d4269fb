//! TOML files, and errors that give file, line and remedy.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;

/// No file of settings comes near this; a capture named by mistake does.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The text of a TOML file, and the name by which errors call it.
#[derive(Debug, Clone)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
        }
    }

    /// Reads a UTF-8 file of up to 1 MiB.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let mut source = Self::new(path.display().to_string(), "");
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error: io::Error| {
            source.error(None, error, "check the path, and that you may read it")
        })?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(source.error(
                None,
                "the file is larger than 1 MiB",
                "check that this is the right file",
            ));
        }
        source.text = String::from_utf8(bytes).map_err(|_| {
            source.error(
                None,
                "the file is not UTF-8 text",
                "save it with the encoding UTF-8",
            )
        })?;
        Ok(source)
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Deserializes the whole file.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        toml::from_str(&self.text).map_err(|error| self.explain(&error))
    }

    /// An error about the bytes at `span`, such as those of a [`toml::Spanned`] value.
    pub fn error(
        &self,
        span: Option<Range<usize>>,
        problem: impl Display,
        remedy: impl Display,
    ) -> FileError {
        let before = span.and_then(|span| self.text.as_bytes().get(..span.start));
        FileError {
            file: self.name.clone(),
            line: before.map(|before| 1 + before.iter().filter(|&&byte| byte == b'\n').count()),
            problem: problem.to_string(),
            remedy: remedy.to_string(),
        }
    }

    /// The line on which `span` starts.
    fn line_at(&self, span: Option<Range<usize>>) -> &str {
        let before = span.and_then(|span| self.text.get(..span.start));
        let start = before.map(|before| before.rfind('\n').map_or(0, |at| at + 1));
        let line = start.and_then(|start| self.text[start..].lines().next());
        line.unwrap_or_default()
    }

    /// Rewords an error that `toml` found in this text.
    pub fn explain(&self, error: &toml::de::Error) -> FileError {
        let message = error.message();
        let (problem, remedy) = if let Some(rest) = message.strip_prefix("unknown field ") {
            explain_unknown_key(rest)
        } else if let Some(key) = message.strip_prefix("missing field ") {
            (
                format!("the key {key} is missing"),
                "add it to this table".into(),
            )
        } else if let Some((problem, remedy)) = message.rsplit_once("; ") {
            (problem.into(), remedy.into())
        } else if let Some((problem, expected)) = message.split_once(", expected ")
            && ["invalid type", "invalid value", "invalid length"]
                .iter()
                .any(|start| problem.starts_with(start))
        {
            (
                problem.replace("sequence", "list").replace("map", "table"),
                format!("write {}", plain_type(expected)),
            )
        } else if message.starts_with("duplicate key") {
            (message.into(), "keep only one of the two".into())
        } else {
            explain_syntax(message, self.line_at(error.span()))
        };
        self.error(error.span(), problem, remedy)
    }
}

/// Text pasted from a web page brings marks that are hard to see, or to suspect.
fn explain_syntax(message: &str, line: &str) -> (String, String) {
    let is_odd = |c: &char| !c.is_ascii() && c.is_whitespace();
    if let Some(space) = line.chars().find(is_odd) {
        let code = u32::from(space);
        let problem = format!("this line has a special space, U+{code:04X}");
        (problem, "type an ordinary space in its place".into())
    } else if line.trim_start().starts_with("```") {
        let problem = "this line is a Markdown code fence";
        (problem.into(), "remove the lines with ```".into())
    } else {
        let quotes = "names and values with units go in straight quotes, as in \"130ms\"";
        (message.into(), format!("correct this line; {quotes}"))
    }
}

/// Serde names Rust's types, which mean nothing to someone who writes TOML.
fn plain_type(expected: &str) -> &str {
    match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number in this setting's range",
        "a sequence" => "a list in [ ], or a heading in [[ ]]",
        _ if expected == "a map" || expected.starts_with("struct ") => {
            "a table, under a heading in [ ]"
        }
        _ => expected,
    }
}

/// `message` quotes the unknown key and then each known one, in backticks.
fn explain_unknown_key(message: &str) -> (String, String) {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let key = quoted.next().unwrap_or_default();
    let known: Vec<&str> = quoted.collect();
    let distance = |name: &str| strsim::damerau_levenshtein(&key.to_lowercase(), name);
    let nearest = known
        .iter()
        .filter(|name| name.len().abs_diff(key.len()) <= 2)
        .min_by_key(|name| distance(name));
    let remedy = match nearest {
        Some(name) if distance(name) <= name.len().div_ceil(4) => format!("write {name:?}"),
        _ => format!("use one of: {}", known.join(", ")),
    };
    (format!("unknown key {key:?}"), remedy)
}

/// Something is wrong in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileError {
    /// The file's name.
    pub file: String,
    /// The line, counting from 1, if one line is at fault.
    pub line: Option<usize>,
    /// What is wrong.
    pub problem: String,
    /// What to do about it.
    pub remedy: String,
}

impl Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}\n  fix:   {}", self.problem, self.remedy)
    }
}

impl std::error::Error for FileError {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Share, Time};

    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Path {
        delay: Time,
        loss: Share,
    }

    fn parse(text: &str) -> Result<Path, String> {
        Source::new("a.toml", text)
            .parse()
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_from_windows_reads_like_any_other() {
        let clean = parse("delay = '1s'\nloss = '5%'").unwrap();
        assert_eq!(
            parse("\u{feff}delay = '1 s'\r\n\r\nloss = 0.05\r\n"),
            Ok(clean)
        );
    }

    #[test]
    fn errors_give_line_and_remedy() {
        let cases = [
            (
                "loss = 0\ndelay = 130",
                "a.toml, line 2: \"130\" needs a clear unit\n  fix:   write \"130ms\" or \"130s\"",
            ),
            (
                "\n\nDealy = '1s'",
                "a.toml, line 3: unknown key \"Dealy\"\n  fix:   write \"delay\"",
            ),
            (
                "speed = 1",
                "a.toml, line 1: unknown key \"speed\"\n  fix:   use one of: delay, loss",
            ),
            (
                "loss = [0]",
                "a.toml, line 1: invalid type: list\n  fix:   write a single value",
            ),
        ];
        for (text, message) in cases {
            assert_eq!(parse(text).unwrap_err(), message);
        }
        for (text, cause) in [
            ("delay = 130ms", "quotes"),
            ("loss = 0\ndelay =\u{a0}'1s'", "U+00A0"),
            ("```toml\nloss = 0", "code fence"),
        ] {
            assert!(parse(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
