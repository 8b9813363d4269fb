//! Reports as text, CSV, JSON and HTML.
//!
//! [`Table`], [`Chart`] and [`Page`] know nothing of simulations, and serve other tools too.

mod chart;
mod page;
pub(crate) mod pcap;
pub(crate) mod plots;
mod summary;
mod table;

pub use self::chart::{Axis, Chart, Style};
pub use self::page::Page;
pub(crate) use self::table::defuse;
pub use self::table::{Cell, Table};
use crate::Report;

impl Report {
    /// The main figures as tables for a terminal, with confidence intervals.
    pub fn to_text(&self) -> String {
        let tables = summary::tables(self)
            .into_iter()
            .map(|table| table.to_string());
        let parts: Vec<String> = [summary::preamble(self) + "\n"]
            .into_iter()
            .chain(tables)
            .collect();
        format!("{}\n{}", table::printable(&self.name), parts.join("\n"))
    }

    /// Every figure, as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }

    /// Every figure, with one row for each run and `[[flow]]` table.
    pub fn to_csv(&self) -> String {
        summary::everything(self).to_csv()
    }

    /// One self-contained page with the tables and the [`charts`](Self::charts).
    pub fn to_html(&self) -> String {
        let mut page = Page::new(&self.name);
        page.paragraph(&summary::preamble(self));
        for chart in self.charts() {
            page.chart(&chart);
        }
        for table in summary::tables(self) {
            page.table(&table);
        }
        page.finish()
    }

    /// Sweep curves, latency distributions and, for a
    /// [`traced`](crate::Study::traced) study, plots over time.
    pub fn charts(&self) -> Vec<Chart> {
        [
            plots::sweeps(self),
            plots::distributions(self),
            plots::timelines(self),
        ]
        .concat()
    }
}
