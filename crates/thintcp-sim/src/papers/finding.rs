//! What an experiment showed.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::output::{Cell, Table};
use crate::{Report, Run};

/// An experiment's results beside the paper's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The experiment's short name.
    pub name: &'static str,
    /// Author and year.
    pub paper: &'static str,
    /// What the experiment is about.
    pub title: String,
    /// The paper's figures and ours.
    pub comparisons: Vec<Comparison>,
    /// The effects that were checked.
    pub claims: Vec<Claim>,
}

/// Some figures from the paper, and the same from the simulator.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// What they measure, with the unit.
    pub what: String,
    /// The paper's; empty if it only has a plot.
    pub paper: Vec<f64>,
    /// Ours.
    pub ours: Vec<f64>,
}

/// An effect that the paper reports.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Claim {
    /// The effect, with the margin that the check allows.
    pub effect: &'static str,
    /// Whether this run showed it.
    pub holds: bool,
    /// Why not, if the effect is known to be missing here.
    pub cause: Option<&'static str>,
}

impl Claim {
    /// Whether the effect is missing although it should appear.
    pub fn is_regression(&self) -> bool {
        !self.holds && self.cause.is_none()
    }
}

impl Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}.",
            if self.holds { "Holds" } else { "Does not hold" },
            self.effect
        )?;
        self.cause
            .map_or(Ok(()), |cause| write!(f, " Cause: {cause}."))
    }
}

impl Comparison {
    /// The three columns of [`Finding::table`].
    pub fn columns(&self) -> [String; 3] {
        let list = |values: &[f64], show: fn(f64) -> String| match values {
            [] => "-".into(),
            _ => values
                .iter()
                .copied()
                .map(show)
                .collect::<Vec<_>>()
                .join(", "),
        };
        let rounded = |value| Cell::Number(value, None).to_string();
        [
            self.what.clone(),
            list(&self.paper, |value| value.to_string()),
            list(&self.ours, rounded),
        ]
    }
}

impl Finding {
    pub(super) fn compare(&mut self, what: impl Into<String>, paper: &[f64], ours: &[f64]) {
        self.comparisons.push(Comparison {
            what: what.into(),
            paper: paper.to_vec(),
            ours: ours.to_vec(),
        });
    }

    pub(super) fn claim(&mut self, effect: &'static str, holds: bool) {
        self.claims.push(Claim {
            effect,
            holds,
            cause: None,
        });
    }

    /// A claim that is known to fail here, for the reason given.
    pub(super) fn doubt(&mut self, effect: &'static str, holds: bool, cause: &'static str) {
        self.claims.push(Claim {
            effect,
            holds,
            cause: (!holds).then_some(cause),
        });
    }

    /// The comparisons, under the experiment's title.
    pub fn table(&self) -> Table {
        let title = format!("{}: {} ({})", self.paper, self.title, self.name);
        let mut table = Table::new(title, ["", "paper", "thintcp"]);
        for comparison in &self.comparisons {
            table.push(comparison.columns().map(Cell::Text));
        }
        table
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)?;
        self.claims
            .iter()
            .try_for_each(|claim| writeln!(f, "  {claim}"))
    }
}

/// Figures by the values of settings. A missing one is NaN, which fails every comparison.
pub(super) struct Results<'a>(pub(super) &'a Report);

impl Results<'_> {
    /// The mean of `figure` over the runs that have all of `values`.
    pub(super) fn mean(&self, values: &[&str], figure: impl Fn(&Run) -> Option<f64>) -> f64 {
        let figures: Vec<f64> = self
            .0
            .runs
            .iter()
            .filter(|run| run.has(values))
            .filter_map(figure)
            .collect();
        figures.iter().sum::<f64>() / figures.len() as f64
    }

    /// A figure of all TCP flows.
    pub(super) fn all(&self, values: &[&str], key: &str) -> f64 {
        self.mean(values, |run| run.all.get(key))
    }

    /// A figure of one `[[flow]]` table.
    pub(super) fn flow(&self, name: &str, values: &[&str], key: &str) -> f64 {
        self.mean(values, |run| run.flow(name)?.get(key))
    }
}

/// Whether `value` differs from `target` by no more than that `share` of it.
pub(super) fn within(share: f64, value: f64, target: f64) -> bool {
    (value - target).abs() <= share * target
}
