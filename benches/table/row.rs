//! One line of the table, in Markdown.

use std::fmt;

pub const HEADER: &str =
    "| Work | thintcp | Compared with | Ratio | Target |\n|---|---|---|---|---|";

#[derive(Clone, Copy)]
pub enum Target {
    /// The row is only reported.
    None,
    RatioAtLeast(f64),
    RatioAtMost(f64),
    /// In the row's unit.
    AtMost(f64),
    /// How far we may be above the peer, in the row's unit.
    ExcessAtMost(f64),
}

pub struct Row {
    pub work: String,
    pub unit: &'static str,
    pub ours: f64,
    pub peer: (&'static str, f64),
    pub target: Target,
}

impl Row {
    pub fn new(
        work: impl Into<String>,
        unit: &'static str,
        ours: f64,
        peer: (&'static str, f64),
        target: Target,
    ) -> Self {
        let work = work.into();
        Self {
            work,
            unit,
            ours,
            peer,
            target,
        }
    }

    pub fn is_met(&self) -> bool {
        match self.target {
            Target::None => true,
            Target::RatioAtLeast(least) => self.ours >= least * self.peer.1,
            Target::RatioAtMost(most) => self.ours <= most * self.peer.1,
            Target::AtMost(most) => self.ours <= most,
            Target::ExcessAtMost(most) => self.ours - self.peer.1 <= most,
        }
    }

    /// The last cell: the target, and whether it was missed.
    pub fn verdict(&self) -> String {
        let target = match self.target {
            Target::None => return " ".into(),
            Target::RatioAtLeast(least) => format!("≥ {least}×"),
            Target::RatioAtMost(most) => format!("≤ {most}×"),
            Target::AtMost(most) => format!("≤ {most} {}", self.unit),
            Target::ExcessAtMost(most) => format!("≤ +{most} {}", self.unit),
        };
        let missed = if self.is_met() { "" } else { ", **missed**" };
        format!(" {target}{missed} ")
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            work,
            unit,
            ours,
            peer: (peer, theirs),
            ..
        } = self;
        let ratio = three_digits(ours / theirs);
        let (ours, theirs) = (three_digits(*ours), three_digits(*theirs));
        write!(
            f,
            "| {work} | {ours} {unit} | {peer}: {theirs} | {ratio}× |{}|",
            self.verdict()
        )
    }
}

pub fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

pub fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

/// The median of each figure over `runs` runs.
pub fn medians<const N: usize>(runs: usize, run: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let runs: Vec<_> = (0..runs).map(run).collect();
    std::array::from_fn(|figure| quantile(runs.iter().map(|run| run[figure]).collect(), 0.5))
}
