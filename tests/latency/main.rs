//! Latency and cost under loss: Linux at its best, smoltcp, RDB and adaptive redundancy.
//!
//! ```text
//! scripts/latency [ROWS] [--duration TIME] [--plot FILE]
//! ```

mod budget;
mod output;
mod rows;
mod smoltcp;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use clap::{Parser, ValueEnum};
use thintcp_cli::error::{Context, Error, Result, print};
use thintcp_cli::lab::{self, Contender, Daemon, Game, Kernel, Outcome};
use thintcp_settings::Time;
use thintcp_tun::{Config, Redundancy};

use self::budget::Budget;
use self::output::{plot, table};
use self::rows::{Case, Row};
use self::smoltcp::Smoltcp;

/// The first is the baseline of the targets.
const LINUX: [&str; 3] = ["cubic", "bbr", "cubic+thin"];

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
