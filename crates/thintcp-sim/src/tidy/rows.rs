//! One simulation's rows in each of the tables.

use std::ops::Range;

use thintcp_core::Instant;

use super::Settings;
use super::columns::{Column, FLOW_SAMPLE, LINK, QUEUE_DELAY, name_of, utilization};
use crate::output::{Cell, defuse};
use crate::report::{Figures, Metric, Outcome, Tally};
use crate::scenario::Scenario;

pub(super) const TABLES: [&str; 6] = [
    "runs.csv",
    "flows.csv",
    "connections.csv",
    "links.csv",
    "flow_series.csv",
    "link_series.csv",
];

/// CSV for each of the [`TABLES`].
pub(crate) struct Rows(pub(super) [Vec<u8>; 6]);

/// Writes rows that all begin with the same fields.
struct Sheet<'a> {
    prefix: &'a [String],
    csv: csv::Writer<Vec<u8>>,
}

impl<'a> Sheet<'a> {
    fn set(prefix: &'a [String]) -> [Self; 6] {
        TABLES.map(|_| Self {
            prefix,
            csv: csv::Writer::from_writer(Vec::new()),
        })
    }

    fn row(&mut self, parts: &[&[String]]) {
        let fields = self.prefix.iter().chain(parts.iter().copied().flatten());
        (self.csv.write_record(fields)).expect("rows have one length, and memory takes any write");
    }

    fn finish(self) -> Vec<u8> {
        self.csv.into_inner().unwrap_or_default()
    }
}

fn number(value: Option<f64>) -> String {
    // More digits would only show the rounding of binary fractions, and double the files.
    let rounded = value.map(|value| (value * 1e6).round() / 1e6);
    rounded.map(|value| value.to_string()).unwrap_or_default()
}

fn values<T>(columns: &[Column<T>], source: &T) -> Vec<String> {
    columns.iter().map(|(_, get)| number(get(source))).collect()
}

fn names<T>(columns: &[Column<T>]) -> Vec<String> {
    columns.iter().map(|(name, _)| (*name).into()).collect()
}

fn figures(tally: &Tally) -> Vec<String> {
    let figures = Figures::new(tally, 1);
    (Metric::all().map(|metric| number((metric.get)(&figures)))).collect()
}

fn seconds(period: &Range<Instant>) -> f64 {
    (period.end - period.start).as_secs_f64()
}

impl Rows {
    pub(super) fn headers(settings: &Settings) -> Self {
        let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
        let prefix = [words("run seed"), settings.columns().into()].concat();
        let figures: Vec<_> = Metric::all().map(name_of).collect();
        let link = [words("link"), names(&LINK)].concat();
        let (waits, member) = (names(&QUEUE_DELAY), words("flow connection"));
        let step = words("time_s interval_s measured");

        let mut sheets = Sheet::set(&prefix);
        let [runs, flows, connections, links, flow_series, link_series] = &mut sheets;
        runs.row(&[&figures, &link, &waits]);
        flows.row(&[&words("flow"), &figures]);
        connections.row(&[&member, &words("goodput_mbit_s")]);
        links.row(&[&link, &waits]);
        flow_series.row(&[&step, &member, &names(&FLOW_SAMPLE)]);
        link_series.row(&[&step, &link]);
        Self(sheets.map(Sheet::finish))
    }

    /// Takes the outcome's detail.
    pub(crate) fn new(
        (run, settings): (usize, &[Cell]),
        scenario: &Scenario,
        repeat: u32,
        outcome: &mut Outcome,
    ) -> Self {
        let detail = outcome.detail.take().unwrap_or_default();
        let ids = [run as u64, scenario.seed + u64::from(repeat)].map(|id| id.to_string());
        let prefix: Vec<_> = (ids.into_iter().chain(settings.iter().map(Cell::to_field))).collect();
        let flow = |group: usize| defuse(&scenario.groups[group].name);
        let member = |group, member: u32| [flow(group), (member + 1).to_string()];
        let link = |hop: usize, tally, seconds| {
            let (hop, names) = (&scenario.topology.hops[hop], &scenario.topology.names);
            let name = defuse(&format!("{}->{}", names[hop.from], names[hop.to]));
            [vec![name], values(&LINK, &(tally, seconds))].concat()
        };
        let whole_link = |hop: usize| {
            let tally = outcome.hops[hop].clone();
            let waits = values(&QUEUE_DELAY, &detail.waits[hop].percentiles());
            [link(hop, tally, outcome.measured.as_secs_f64()), waits].concat()
        };
        let step = |period: &Range<Instant>| {
            let end = period.end - Instant::ZERO;
            let [time, interval] = [end.as_secs_f64(), seconds(period)].map(|it| it.to_string());
            [time, interval, (end > scenario.warm_up).to_string()]
        };

        let mut sheets = Sheet::set(&prefix);
        let [runs, flows, connections, links, flow_series, link_series] = &mut sheets;
        let all = figures(&outcome.all_tcp(scenario));
        runs.row(&[&all, &whole_link(busiest_hop(outcome))]);
        for (group, tally) in outcome.groups.iter().enumerate() {
            flows.row(&[&[flow(group)], &figures(tally)]);
        }
        for &(group, place, goodput) in &detail.goodputs {
            let goodput = number(goodput.map(|bits| bits / 1e6));
            connections.row(&[&member(group, place), &[goodput]]);
        }
        (0..outcome.hops.len()).for_each(|hop| links.row(&[&whole_link(hop)]));
        for sample in &detail.flows {
            let who = member(sample.group, sample.member);
            flow_series.row(&[&step(&sample.period), &who, &values(&FLOW_SAMPLE, sample)]);
        }
        for sample in detail.hops {
            let figures = link(sample.hop, sample.tally, seconds(&sample.period));
            link_series.row(&[&step(&sample.period), &figures]);
        }
        Self(sheets.map(Sheet::finish))
    }
}

fn busiest_hop(outcome: &Outcome) -> usize {
    let used = |hop: &usize| utilization(&outcome.hops[*hop]).unwrap_or(0.0);
    let hops = (0..outcome.hops.len()).rev();
    hops.max_by(|a, b| used(a).total_cmp(&used(b))).unwrap_or(0)
}
