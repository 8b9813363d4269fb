//! Rows and columns, for a terminal or a spreadsheet.

use std::fmt::{self, Display};

/// One entry of a [`Table`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// Any text. It never becomes markup, a formula or a terminal command.
    Text(String),
    /// A number, perhaps with half the width of its confidence interval.
    Number(f64, Option<f64>),
    /// Nothing was measured.
    Empty,
}

impl From<Option<f64>> for Cell {
    fn from(value: Option<f64>) -> Self {
        value.map_or(Self::Empty, |value| Self::Number(value, None))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Cell {
    /// As it stands in CSV.
    pub(crate) fn to_field(&self) -> String {
        match self {
            Self::Text(text) => defuse(text),
            Self::Number(value, _) => value.to_string(),
            Self::Empty => String::new(),
        }
    }
}

/// Enough decimals for three significant digits, and none beyond that.
fn decimals(value: f64) -> usize {
    match value.abs() {
        0.0 => 0,
        size => (2.0 - size.log10().floor()).clamp(0.0, 6.0) as usize,
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.write_str(&printable(text)),
            Self::Number(value, None) if value.fract() == 0.0 => write!(f, "{value}"),
            Self::Number(value, None) => write!(f, "{value:.*}", decimals(value)),
            Self::Number(value, Some(interval)) => {
                write!(f, "{value:.0$} ±{interval:.0$}", decimals(value))
            }
            Self::Empty => f.write_str("-"),
        }
    }
}

pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A titled table. It displays as aligned text.
#[derive(Debug, Clone)]
pub struct Table {
    pub(super) title: String,
    pub(super) columns: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table without rows.
    pub fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            columns: columns.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
        }
    }

    /// Adds a row, cut or filled to the number of columns.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let cells = row.into_iter().chain(std::iter::repeat(Cell::Empty));
        self.rows.push(cells.take(self.columns.len()).collect());
    }

    /// Leaves out each column in which nothing was measured.
    #[must_use]
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column] == Cell::Empty) {
                self.columns.remove(column);
                self.rows
                    .iter_mut()
                    .for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    /// Text aligns left, and numbers right.
    pub(super) fn is_text(&self, column: usize) -> bool {
        self.rows
            .iter()
            .any(|row| matches!(row[column], Cell::Text(_)))
    }

    /// The columns' names and the rows, with numbers in full and without their intervals.
    pub fn to_csv(&self) -> String {
        let header: Vec<String> = self.columns.iter().map(|name| defuse(name)).collect();
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(Cell::to_field).collect());

        let mut writer = csv::Writer::from_writer(Vec::new());
        for record in [header].into_iter().chain(rows) {
            writer
                .write_record(record)
                .expect("rows have one length, and memory takes any write");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// Spreadsheets run a field that begins like a formula, unless an apostrophe leads.
pub(crate) fn defuse(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let header: Vec<String> = self.columns.iter().map(|name| printable(name)).collect();
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(Cell::to_string).collect());
        let lines: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
        let width = |column: usize| {
            lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let layout: Vec<_> = (0..self.columns.len())
            .map(|column| (width(column), self.is_text(column)))
            .collect();

        writeln!(f, "{}", printable(&self.title))?;
        for line in &lines {
            let cells = line.iter().zip(&layout).map(|(text, &(width, is_text))| {
                if is_text {
                    format!("  {text:<width$}")
                } else {
                    format!("  {text:>width$}")
                }
            });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let mut table = Table::new("Latency", ["name", "p99", "unused"]);
        table.push(["=1+1,\"x\"".into(), Cell::Number(104.26, Some(2.6))]);
        table.push(["a\x1b[2J".into(), Cell::Number(0.012_345, None)]);
        table
    }

    #[test]
    fn text_is_aligned_and_carries_no_control_codes() {
        let lines = [
            "Latency",
            "  name         p99",
            "  =1+1,\"x\"  104 ±3",
            "  a [2J     0.0123",
            "",
        ];
        assert_eq!(
            table().without_empty_columns().to_string(),
            lines.join("\n")
        );
    }

    #[test]
    fn csv_holds_no_formulas() {
        assert_eq!(
            table().to_csv(),
            "name,p99,unused\n\"'=1+1,\"\"x\"\"\",104.26,\na [2J,0.012345,\n"
        );
    }
}
