//! Prints the tun2socks example's figures beside its peers', measured in turns.

#[path = "../../table/bulk.rs"]
mod bulk;
mod entrant;
mod rig;
#[expect(dead_code, reason = "the main table uses the rest")]
#[path = "../../table/row.rs"]
mod row;

use std::process::ExitCode;
use std::time::Duration;

use entrant::{Entrant, STACKS};
use rig::Rig;
use row::{Row, Target, quantile, three_digits};

const RUNS: usize = 3;

/// A name for the command line, and what prints its rows and says whether they meet their targets.
type Part = (&'static str, fn() -> bool);

const PARTS: [Part; 4] = [
    ("download", || bulk_rows("Download", Rig::download)),
    ("upload", || bulk_rows("Upload", Rig::upload)),
    ("connections", connection_row),
    ("memory", memory_rows),
];

type Figures = Vec<(Entrant, f64)>;

/// Each entrant's median.
fn race(name: &str, entrants: impl Iterator<Item = Entrant>, measure: fn(&Rig) -> f64) -> Figures {
    let mut samples: Vec<_> = entrants.map(|it| (it, Vec::new())).collect();
    for _ in 0..RUNS {
        for (entrant, samples) in &mut samples {
            samples.push(measure(&entrant.start()));
        }
    }
    let median = |(entrant, samples)| {
        eprintln!("{name}, {entrant:?}: {samples:.2?}");
        (entrant, quantile(samples, 0.5))
    };
    samples.into_iter().map(median).collect()
}

fn bulk_rows(name: &str, measure: fn(&Rig) -> f64) -> bool {
    let figures = race(name, Entrant::for_bulk(), measure);
    let row = |label, target, counts: fn(&Entrant) -> bool| {
        let figures = figures.iter().copied().filter(|(it, _)| counts(it));
        print_row(
            &format!("{name}{label}"),
            "Gbit/s",
            target,
            figures.collect(),
        )
    };
    let double = Target::RatioAtLeast(2.0);
    row("", double, Entrant::has_its_own_device)
        & row(", with offloads added to the peers", double, |_| true)
        & row(", without offloads", Target::None, |it| !it.offload)
}

fn connection_row() -> bool {
    let figures = race("Connections", Entrant::all(), Rig::connections_per_second);
    print_row(
        "Connections",
        "a second",
        Target::RatioAtLeast(1.0),
        figures,
    )
}

fn memory_rows() -> bool {
    let row = |name, seconds, target| {
        let pause = Duration::from_secs(seconds);
        let measure = |it: Entrant| (it, it.start().kib_each(pause));
        let figures = Entrant::plainest().map(measure).collect();
        print_row(name, "KiB", target, figures)
    };
    row("An idle connection", 5, Target::AtMost(4.0))
        & row("One that has just carried 1 kB each way", 0, Target::None)
}

/// Prints each stack's best figure, and returns whether thintcp's meets `target`.
fn print_row(name: &str, unit: &'static str, target: Target, figures: Figures) -> bool {
    let better = if unit == "KiB" { f64::min } else { f64::max };
    let best = STACKS.map(|stack| {
        let own = figures.iter().filter(|(it, _)| it.stack == stack);
        own.map(|&(_, figure)| figure).fold(f64::NAN, better)
    });
    let [ours, peers @ ..] = best;
    let rival = peers.into_iter().fold(f64::NAN, better);
    let row = Row::new(name, unit, ours, ("the best", rival), target);
    let (cells, ratio) = (
        best.map(three_digits).join(" | "),
        three_digits(ours / rival),
    );
    println!("| {name}, {unit} | {cells} | {ratio}× |{}|", row.verdict());
    row.is_met()
}

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        let names = names.join(", ");
        eprintln!("error: there is no part {unknown:?}\n  fix:   name none, or some of: {names}");
        return ExitCode::from(2);
    }
    println!("| Work | {} | To the best | Target |", STACKS.join(" | "));
    println!("|---|---|---|---|---|---|---|");
    let mut all_met = true;
    for (name, print_rows) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|part| part == name) {
            all_met &= print_rows();
        }
    }
    ExitCode::from(u8::from(!all_met))
}
