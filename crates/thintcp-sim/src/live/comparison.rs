//! The same trials on three platforms, side by side.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::Trial;
use crate::Study;
use crate::latency::Latencies;
use crate::output::{Cell, Page, Table};
use crate::report::{Figures, Spread, Tally, ratio};
use crate::tidy::Settings;

/// A difference of more percent than this is marked.
const TOLERANCE: f64 = 15.0;

/// Where a trial ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Platform {
    /// In the simulator.
    Simulated,
    /// Live, with thintcp as the sender.
    Live,
    /// Live, with the kernel as the sender.
    Kernel,
}

impl Platform {
    const ALL: [Self; 3] = [Self::Simulated, Self::Live, Self::Kernel];
    /// Each is set against a reference that is nearer to the real world.
    const PAIRS: [[Self; 2]; 3] = [
        [Self::Simulated, Self::Live],
        [Self::Live, Self::Kernel],
        [Self::Simulated, Self::Kernel],
    ];

    fn name(self) -> &'static str {
        ["sim", "live", "kernel"][self as usize]
    }
}

/// What one trial gave on one platform.
#[derive(Debug)]
pub struct Measurement {
    pub(super) groups: Vec<Tally>,
    pub(super) queue_delay_ms: Option<f64>,
}

impl Measurement {
    /// For a live trial, whose packets towards the client waited this long on average.
    pub fn new(trial: &Trial, queue_delay: Option<Duration>) -> Self {
        Self {
            groups: vec![Tally::default(); trial.scenario.groups.len()],
            queue_delay_ms: queue_delay.map(|delay| 1e3 * delay.as_secs_f64()),
        }
    }

    /// Whether a simulated receiver's tuning of its window held a transfer back.
    pub fn is_held_by_autotuning(&self, trial: &Trial) -> bool {
        let mut groups = trial.scenario.groups.iter().zip(&self.groups);
        groups.any(|(group, tally)| group.receiver.recv_autotune && tally.held_by_receiver)
    }

    /// Adds a connection that delivered `bytes` in the measured time, of which it was `busy` so long.
    pub fn add(&mut self, group: usize, bytes: u64, busy: Duration, latencies: &Latencies) {
        let tally = &mut self.groups[group];
        if let Some(goodput) = ratio(8.0 * bytes as f64, busy.as_secs_f64()) {
            tally.goodput.record(goodput);
        }
        tally.latency.merge(latencies);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Figure {
    Goodput,
    QueueDelay,
    Latency,
    Fairness,
}

impl Figure {
    const ALL: [Self; 4] = [
        Self::Goodput,
        Self::QueueDelay,
        Self::Latency,
        Self::Fairness,
    ];

    /// Its column in `runs.csv`, and its table's title.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Goodput => ["goodput_mbit_s", "Goodput per flow (Mbit/s)"],
            Self::QueueDelay => ["queue_delay_mean_ms", "Mean queueing delay (ms)"],
            Self::Latency => ["latency_p99_ms", "p99 message latency (ms)"],
            Self::Fairness => ["fairness", "Jain's index of the transfers' goodput"],
        }
    }
}

/// A combination, a figure, and the `[[flow]]` table that it is of, if it is of one.
type Key = (usize, Figure, Option<usize>);

/// The results of a study's trials. It holds only what the tables need.
#[derive(Debug)]
pub struct Comparison<'a> {
    study: &'a Study,
    samples: BTreeMap<Key, BTreeMap<(Platform, u64), f64>>,
}

/// One line of a table: a figure over the seeds, on each platform.
struct Line<'a> {
    point: usize,
    figure: Figure,
    flow: Option<&'a str>,
    spreads: [Spread; 3],
}

impl Line<'_> {
    fn difference(&self, pair: [Platform; 2]) -> Option<f64> {
        let [value, reference] = pair.map(|platform| self.spreads[platform as usize].mean());
        let equal = value? == reference?;
        ratio(100.0 * (value? - reference?), reference?).or(equal.then_some(0.0))
    }
}

impl<'a> Comparison<'a> {
    /// One without results.
    pub fn new(study: &'a Study) -> Self {
        Self {
            study,
            samples: BTreeMap::new(),
        }
    }

    /// Adds a result. Their order does not matter.
    pub fn add(&mut self, trial: &Trial, platform: Platform, measurement: &Measurement) {
        let mut note = |figure, group, value: Option<f64>| {
            let samples = self.samples.entry((trial.point, figure, group));
            if let Some(value) = value {
                samples.or_default().insert((platform, trial.seed), value);
            }
        };
        let mut transfers = Vec::new();
        for (group, tally) in measurement.groups.iter().enumerate() {
            let figures = Figures::new(tally, 1);
            if trial.scenario.groups[group].traffic.is_bulk() {
                note(Figure::Goodput, Some(group), figures.goodput_mbit);
                transfers.push(tally);
            }
            note(
                Figure::Latency,
                Some(group),
                figures.latency_ms.map(|ms| ms.p99),
            );
        }
        note(Figure::QueueDelay, None, measurement.queue_delay_ms);
        let transfers = Figures::new(&Tally::sum(transfers), 1);
        note(Figure::Fairness, None, transfers.fairness);
    }

    fn flow_name(&self, (point, _, group): Key) -> Option<&'a str> {
        Some(&self.study.points[point].scenario.groups[group?].name)
    }

    fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        self.samples.iter().map(|(&key, samples)| {
            let mut spreads = [Spread::default(); 3];
            for (&(platform, _), &value) in samples {
                spreads[platform as usize].add(value);
            }
            Line {
                point: key.0,
                figure: key.1,
                flow: self.flow_name(key),
                spreads,
            }
        })
    }

    fn table(&self, figure: Figure) -> Option<Table> {
        let points = &self.study.points;
        let first = &points[0].settings;
        let varies = |&axis: &usize| points.iter().any(|it| it.settings[axis] != first[axis]);
        let axes: Vec<_> = (0..first.len()).filter(varies).collect();
        let columns = (axes.iter().map(|&axis| first[axis].0.clone()))
            .chain(["flow".into()])
            .chain(Platform::ALL.map(|platform| platform.name().into()))
            .chain(Platform::PAIRS.map(|[a, b]| format!("{}/{}", a.name(), b.name())));
        let mut table = Table::new(figure.names()[1], columns);

        let mut lines = self.lines().filter(|it| it.figure == figure).peekable();
        lines.peek()?;
        for line in lines {
            let point = &points[line.point];
            let labels = (axes.iter()).map(|&axis| point.settings[axis].1.as_str().into());
            let flow = line.flow.filter(|_| point.scenario.groups.len() > 1);
            let means = line.spreads.map(|spread| {
                (spread.mean()).map_or(Cell::Empty, |it| Cell::Number(it, spread.half_interval()))
            });
            let differences = Platform::PAIRS.map(|pair| match line.difference(pair) {
                Some(percent) if percent.abs() > TOLERANCE => {
                    Cell::Text(format!("{percent:+4.0}% *"))
                }
                Some(percent) => Cell::Text(format!("{percent:+4.0}%")),
                None => Cell::Empty,
            });
            let flow = flow.map_or(Cell::Empty, Cell::from);
            table.push(labels.chain([flow]).chain(means).chain(differences));
        }
        Some(table.without_empty_columns())
    }

    fn tables(&self) -> impl Iterator<Item = Table> {
        (Figure::ALL.into_iter()).filter_map(|figure| self.table(figure))
    }

    fn legend() -> String {
        format!(
            "sim: simulated. live: thintcp to the kernel. kernel: the kernel at both ends.\n\
             ± gives the 95% confidence interval over the seeds, and * marks a difference above {TOLERANCE}%."
        )
    }

    /// Tables for a terminal.
    pub fn to_text(&self) -> String {
        let tables = self.tables().map(|table| format!("\n{table}"));
        Self::legend() + "\n" + &tables.collect::<String>()
    }

    /// The same as a page.
    pub fn to_html(&self) -> String {
        let mut page = Page::new(&self.study.name);
        page.paragraph(&Self::legend());
        self.tables().for_each(|table| page.table(&table));
        page.finish()
    }

    /// The means, intervals and differences of each combination.
    pub fn to_json(&self) -> String {
        let mut figures = vec![Vec::new(); self.study.points.len()];
        for line in self.lines() {
            let mut entry = json!({"figure": line.figure.names()[0], "flow": line.flow});
            for (platform, spread) in Platform::ALL.iter().zip(line.spreads) {
                entry[platform.name()] = spread.mean().into();
                entry["ci95"][platform.name()] = spread.half_interval().into();
            }
            for pair @ [a, b] in Platform::PAIRS {
                entry[format!("{}_vs_{}_percent", a.name(), b.name())] =
                    line.difference(pair).into();
            }
            figures[line.point].push(entry);
        }
        let runs = (self.study.points.iter().zip(figures)).map(|(point, figures)| {
            let settings = point.settings.iter().cloned();
            let settings: Map<_, _> = settings.map(|(key, value)| (key, value.into())).collect();
            json!({"settings": settings, "seeds": point.scenario.repeats, "figures": figures})
        });
        let runs: Value = runs.collect();
        format!("{:#}\n", json!({"name": self.study.name, "runs": runs}))
    }

    /// A tidy table, with a row for each combination, seed, platform and `[[flow]]` table.
    pub fn to_csv(&self) -> String {
        let mut rows: BTreeMap<_, [Option<f64>; 4]> = BTreeMap::new();
        for (&(point, figure, group), samples) in &self.samples {
            // The link's figures stand in the row of each flow.
            let groups = 0..self.study.points[point].scenario.groups.len();
            for group in group.map_or(groups, |group| group..group + 1) {
                for (&(platform, seed), &value) in samples {
                    let row = rows.entry((point, seed, platform, group)).or_default();
                    row[figure as usize] = Some(value);
                }
            }
        }
        let settings = Settings::new(&self.study.points);
        let columns = (["run", "seed"].into_iter())
            .chain(settings.columns().iter().map(String::as_str))
            .chain(["platform", "flow"])
            .chain(Figure::ALL.map(|figure| figure.names()[0]));
        let mut table = Table::new("", columns);
        for ((point, seed, platform, group), figures) in rows {
            let (run, settings) = settings.of(point);
            let ids = [run as f64, seed as f64].map(|id| Cell::Number(id, None));
            let flow = &self.study.points[point].scenario.groups[group].name;
            let labels = [platform.name(), flow].map(Cell::from);
            let labels = ids.into_iter().chain(settings.to_vec()).chain(labels);
            table.push(labels.chain(figures.map(Cell::from)));
        }
        table.to_csv()
    }
}
