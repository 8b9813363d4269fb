//! `thintcp compare`: one scenario in the simulator, live on thintcp, and live on the kernel.

mod kernel;
mod schedule;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use thintcp_core::Instant;
use thintcp_settings::{Rate, Time};
use thintcp_sim::live::{Comparison, Platform, Trial};

use self::schedule::side_by_side;
use super::files::{check_outputs, progress_bar, save, warn};
use super::sim::{Input, csv_target};
use crate::error::{Error, Result, print};
use crate::lab::trial::{self, Played, Sender};
use crate::{lab, limits};

const RATE_PER_CORE: u64 = 50_000_000;
/// At one time. Each link takes two threads, and each connection three descriptors.
const MAX_LINKS: u32 = 64;
const MAX_CONNECTIONS: u32 = 1000;
/// A lag below this, or below this share of the RTT, changes little.
const HARMLESS_LAG: (Duration, f64) = (Duration::from_micros(500), 0.05);

/// Run a scenario in the simulator, live on thintcp and live on the kernel, side by side
///
/// It takes the files and flags of `thintcp sim`, for one link with transfers
/// and messages. The kernel uses its controller of the same name:
///
///   thintcp compare --transfer endless --rate 10Mbit --rtt 40ms --queue 50 \
///       --cc reno,cubic,bbr --duration 20s --repeats 2
///
/// Live runs take real time, in network namespaces that end with the command.
#[derive(Debug, clap::Args)]
#[command(verbatim_doc_comment)]
pub(super) struct Args {
    /// Print the figures as JSON, in place of the tables
    #[arg(long)]
    json: bool,
    /// Write a tidy row for each seed and platform; - prints them in place of the tables
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the tables as a page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The kernel's stand-in for a controller that it lacks [default: leave that run out]
    #[arg(long, value_name = "NAME")]
    kernel_cc: Option<String>,
    /// The sum of the rates of the links that run at one time [default: 50Mbit for each core]
    #[arg(long, value_name = "RATE")]
    total_rate: Option<Rate>,
    #[command(flatten)]
    input: Input,
}

pub(super) fn run(args: Args) -> Result {
    let study = args.input.study()?;
    let trials = (study.trials()).map_err(|it| Error::new(it.problem()).fix(it.remedy()))?;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let total_rate = (args.total_rate).unwrap_or(Rate(RATE_PER_CORE * cores as u64));
    (trials.iter()).try_for_each(|trial| check_size(trial, total_rate))?;
    let (csv_file, prints_csv) = csv_target(args.csv.as_ref(), args.json)?;
    let outputs = csv_file.into_iter().chain(&args.html);
    check_outputs(args.input.files(&study), outputs)?;
    lab::check_access()?;
    limits::raise_descriptor_limit();
    let live_runs = kernel::live_runs(&trials, args.kernel_cc.as_deref())?;

    let weight = |(trial, _): &(Trial, Sender)| weight(trial, total_rate);
    let seconds = |run: &(Trial, Sender)| run.0.measured().end.as_secs_f64();
    let longest = live_runs.iter().map(seconds).fold(0.0, f64::max);
    let packed: f64 = live_runs.iter().map(|run| weight(run) * seconds(run)).sum();
    let (count, time) = (live_runs.len(), (packed / longest).ceil() * longest);
    eprintln!("Making {count} live runs, in up to about {time:.0} s.");

    let mut comparison = Comparison::new(&study);
    let bar = progress_bar(count as u64);
    let mut doubts = Doubts::default();
    // The simulations come first, since they would take the live runs' CPU.
    side_by_side(
        &trials,
        |_| 1.0 / cores as f64,
        |trial| Ok(trial.simulate()),
        |trial, measurement| {
            doubts.autotuning |= measurement.is_held_by_autotuning(trial);
            comparison.add(trial, Platform::Simulated, &measurement);
        },
    )?;
    side_by_side(
        &live_runs,
        weight,
        |(trial, sender)| trial::play(trial, sender),
        |(trial, sender), played| {
            let platform = match sender {
                Sender::Thintcp => Platform::Live,
                Sender::Kernel(_) => Platform::Kernel,
            };
            comparison.add(trial, platform, &played.measurement);
            doubts.note(trial, played);
            bar.inc(1);
        },
    )?;
    bar.finish_and_clear();
    doubts.tell();

    print(match (args.json, prints_csv) {
        (true, _) => comparison.to_json(),
        (_, true) => comparison.to_csv(),
        _ => comparison.to_text(),
    })?;
    csv_file.map_or(Ok(()), |path| save(path, &comparison.to_csv()))?;
    (args.html.as_ref()).map_or(Ok(()), |path| save(path, &comparison.to_html()))
}

/// The bits per second that a trial's transfers can reach, on average.
fn peak_rate(trial: &Trial) -> f64 {
    let ([(link, _), _], end) = (trial.links(), trial.measured().end);
    let bytes = link.bytes_during(Instant::ZERO..Instant::ZERO + end);
    let rate = bytes.map_or(f64::INFINITY, |bytes| 8.0 * bytes / end.as_secs_f64());
    match trial.has_transfer() {
        true => link.police.map_or(rate, |police| rate.min(police as f64)),
        false => 0.0,
    }
}

/// The share of the machine that one live run takes.
fn weight(trial: &Trial, total_rate: Rate) -> f64 {
    let connections = f64::from(trial.connection_count()) / f64::from(MAX_CONNECTIONS);
    let rate = peak_rate(trial) / total_rate.0 as f64;
    rate.max(connections).max(1.0 / f64::from(MAX_LINKS))
}

fn check_size(trial: &Trial, total_rate: Rate) -> Result {
    let (count, rate) = (
        trial.connection_count(),
        Rate(peak_rate(trial).round() as u64),
    );
    if count > MAX_CONNECTIONS {
        return Err(Error::new(format!("a live run cannot have {count} flows"))
            .fix(format!("use up to {MAX_CONNECTIONS}")));
    }
    if rate > total_rate {
        let problem = format!("a transfer at {rate} is above the limit of {total_rate}");
        return Err(Error::new(problem)
            .cause("on a machine that cannot keep up, a live run measures the CPU")
            .fix("give the link a lower --rate, or raise --total-rate"));
    }
    Ok(())
}

/// Reasons not to trust some of the runs.
#[derive(Default)]
struct Doubts {
    autotuning: bool,
    lags: Vec<Duration>,
    failures: BTreeSet<String>,
}

impl Doubts {
    fn note(&mut self, trial: &Trial, played: Played) {
        let rtt: Duration = trial.links().iter().map(|(link, _)| link.delay).sum();
        if played.lag > HARMLESS_LAG.0.max(rtt.mul_f64(HARMLESS_LAG.1)) {
            self.lags.push(played.lag);
        }
        self.failures.extend(played.failure);
    }

    fn tell(&self) {
        if self.autotuning {
            warn(
                "a simulated receiver's window held a transfer back, where the kernel's grows with \
                 the queue; --recv-autotune off lifts that limit",
            );
        }
        if let Some(worst) = self.lags.iter().max() {
            warn(format_args!(
                "the machine was too busy for {} live runs, and added up to {} to their mean RTT; \
                 stop other work, or lower --total-rate",
                self.lags.len(),
                Time(Duration::from_micros(worst.as_micros() as u64))
            ));
        }
        for failure in &self.failures {
            warn(format_args!("a live connection failed: {failure}"));
        }
    }
}
