//! Latency and cost under loss: Linux at its best, smoltcp, RDB and adaptive redundancy.
//!
//! ```text
//! cargo run --release --example latency -- [ROWS] [--plot FILE]
//! ```

mod rows;
mod smoltcp;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Condvar, Mutex};
use std::thread;

use clap::{Parser, ValueEnum};
use thintcp_cli::error::{Context, Error, Result, print};
use thintcp_cli::lab::{self, Contender, Daemon, Game, Kernel, Outcome};
use thintcp_settings::Time;
use thintcp_sim::output::{Axis, Chart, Style};
use thintcp_tun::{Config, Redundancy};

use self::rows::{Case, Row};
use self::smoltcp::Smoltcp;

/// The first is the baseline of the targets.
const LINUX: [&str; 3] = ["cubic", "bbr", "cubic+thin"];
/// Messages each second that one core carries while it stays about half idle.
const LOAD_PER_CORE: f64 = 6000.0;

/// Measure thintcp's relay beside Linux and smoltcp, and fail if it misses a target
#[derive(Parser)]
struct Args {
    /// The rows to run [default: all]
    #[arg(value_delimiter = ',')]
    rows: Vec<Row>,
    /// How long each case is measured
    #[arg(long, value_name = "TIME", default_value = "20s")]
    duration: Time,
    /// Draw the first case's latencies into this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

fn main() -> ExitCode {
    thintcp_cli::error::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result {
    lab::check_access()?;
    let rows = if args.rows.is_empty() {
        Row::value_variants()
    } else {
        &args.rows
    };
    let mut cases: Vec<Case> = rows
        .iter()
        .flat_map(|row| row.cases(args.duration.0))
        .collect();
    let results = measure(&mut cases)?;

    let mut missed = 0;
    for (index, (case, outcomes)) in cases.iter().zip(&results).enumerate() {
        if index == 0 || cases[index - 1].row != case.row {
            print(format_args!("\n{}\n", case.row.title()))?;
        }
        let targets = case.targets(&outcomes[outcomes.len() - 1], &outcomes[0]);
        missed += targets.iter().filter(|target| !target.is_met()).count();
        print(table(case, outcomes, &targets))?;
    }
    if let Some(path) = &args.plot {
        std::fs::write(path, plot(&cases[0], &results[0]))
            .context(format!("cannot write {}", path.display()))?;
    }
    if missed > 0 {
        Err(Error::new(format!("targets missed: {missed}")))
    } else {
        Ok(())
    }
}

fn daemon(redundancy: Redundancy) -> Daemon {
    let mut config = Config::default();
    config.redundancy = redundancy;
    Daemon(config)
}

/// Every contender in every case, each on a link of its own, as many at once as the CPU allows.
fn measure(cases: &mut [Case]) -> Result<Vec<Vec<Outcome>>> {
    let kernels = LINUX.map(|name| name.parse::<Kernel>().expect("any name parses"));
    let daemons = [Redundancy::Rdb, Redundancy::Adaptive].map(daemon);
    let mut contenders: Vec<&dyn Contender> = kernels.iter().map(|kernel| kernel as _).collect();
    contenders.extend([&Smoltcp as &dyn Contender, &daemons[0], &daemons[1]]);

    let (budget, count) = (&Budget::new(), cases.len());
    thread::scope(|scope| {
        let start = |game: Game, load: f64, contender| {
            let share = budget.take(load);
            scope.spawn(move || {
                let _share = share;
                Ok::<_, Error>(game.compare(&[contender])?.remove(0))
            })
        };
        let mut running = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            eprintln!("{}/{count}  {}: {}", index + 1, case.row.title(), case.name);
            let live = contenders.iter().filter(|_| case.row != Row::CleanSparse);
            let games: Vec<_> = live
                .map(|contender| start(case.game.clone(), case.load(), *contender))
                .collect();
            running.push((
                games,
                case.without_loss()
                    .map(|game| start(game, case.load(), contenders[0])),
            ));
        }
        let finish =
            |game: thread::ScopedJoinHandle<'_, _>| game.join().expect("a game does not panic");
        let mut results = Vec::new();
        for (case, (games, lossless)) in cases.iter_mut().zip(running) {
            case.lossless = lossless.map(finish).transpose()?;
            results.push(games.into_iter().map(finish).collect::<Result<Vec<_>>>()?);
        }
        // The simulator takes all the CPU there is, so it comes last.
        for (case, outcomes) in cases
            .iter()
            .zip(&mut results)
            .filter(|(case, _)| case.row == Row::CleanSparse)
        {
            for mode in [Redundancy::Off, Redundancy::Rdb, Redundancy::Adaptive] {
                outcomes.push(case.game.simulate(&daemon(mode))?);
            }
        }
        Ok(results)
    })
}

struct Budget {
    total: f64,
    used: Mutex<Vec<f64>>,
    freed: Condvar,
}

struct Share<'a>(&'a Budget, f64);

impl Budget {
    fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self {
            total: LOAD_PER_CORE * cores as f64,
            used: Mutex::default(),
            freed: Condvar::new(),
        }
    }

    fn take(&self, load: f64) -> Share<'_> {
        let is_full =
            |used: &mut Vec<f64>| !used.is_empty() && used.iter().sum::<f64>() + load > self.total;
        self.freed
            .wait_while(self.used.lock().unwrap(), is_full)
            .unwrap()
            .push(load);
        Share(self, load)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut used = self.0.used.lock().unwrap();
        let index = used.iter().position(|load| *load == self.1);
        used.swap_remove(index.expect("it was taken"));
        self.0.freed.notify_all();
    }
}

/// The kernel's best setting by p99, and then all other contenders.
fn shown(outcomes: &[Outcome]) -> impl Iterator<Item = &Outcome> {
    let is_linux = |outcome: &&Outcome| outcome.name.starts_with("Linux");
    let by_p99 = |a: &&Outcome, b: &&Outcome| a.latency_ms.p99.total_cmp(&b.latency_ms.p99);
    let best = outcomes.iter().filter(is_linux).min_by(by_p99);
    // The baseline is always there, since the targets refer to it.
    let keep = move |outcome: &&Outcome| {
        !is_linux(outcome)
            || outcome.name == outcomes[0].name
            || best.is_some_and(|best| best.name == outcome.name)
    };
    outcomes.iter().filter(keep)
}

fn table(case: &Case, outcomes: &[Outcome], targets: &[rows::Target]) -> String {
    let cost = if case.game.download {
        "Mbit/s"
    } else {
        "B/msg"
    };
    let heading = format!("{}, {} players", case.name, case.game.players);
    let mut text = format!(
        "  {heading:<36}{:>8}{:>8}{:>8}{cost:>8}{:>10}\n",
        "p50", "p99", "p99.9", "messages"
    );
    for outcome in shown(outcomes) {
        let (name, ms) = (&outcome.name, outcome.latency_ms);
        let cost = outcome
            .download_mbit_s
            .or(outcome.bytes_per_message)
            .unwrap_or(f64::NAN);
        text += &format!(
            "    {name:<34}{:>8.1}{:>8.1}{:>8.1}{cost:>8.1}{:>10}",
            ms.p50, ms.p99, ms.p999, ms.count
        );
        text.extend(
            (outcome.undelivered > 0).then(|| format!(", {} undelivered", outcome.undelivered)),
        );
        text.extend(
            (outcome.dropped_players > 0)
                .then(|| format!(", {} players dropped", outcome.dropped_players)),
        );
        text += "\n";
    }
    for target in targets {
        let verdict = if target.is_met() { "met" } else { "MISSED" };
        let side = if target.is_floor {
            "at least"
        } else {
            "at most"
        };
        text += &format!(
            "      {verdict}: {} is {:.2}, {side} {:.2}\n",
            target.what, target.value, target.bound
        );
    }
    text
}

fn plot(case: &Case, outcomes: &[Outcome]) -> String {
    let title = format!("{}: {}", case.name, case.row.title());
    let mut chart = Chart::new(
        title,
        Axis::logarithmic("one-way latency (ms)"),
        Axis::percentile("messages delivered"),
    );
    for outcome in shown(outcomes) {
        // Evenly spaced on that axis, out to 99.9%.
        let shares = (1..=120).map(|step| 1.0 - 10_f64.powf(-f64::from(step) / 40.0));
        let point = |share| (outcome.latencies.quantile(share).as_secs_f64() * 1e3, share);
        chart.add(
            &outcome.name,
            Style::Line,
            &shares.map(point).collect::<Vec<_>>(),
        );
    }
    chart.to_svg()
}
