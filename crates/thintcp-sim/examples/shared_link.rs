//! Prints where adaptive redundancy makes players on a shared link later than no copies would.
//!
//! Each cell covers ten links: a policer and four queues, each with and without random loss.
//! With the argument `shadow`, the copies are shadow mode's. With `throttled`, the link is wide
//! for the first 20 s, and PIE takes the place of the policer, whose rate cannot change.
//!
//! The players keep their own clocks, so that the same ticks collide with copies and without.

use thintcp_settings::{FileError, Source};
use thintcp_sim::Study;

const PLAYERS: [u32; 6] = [1, 2, 10, 60, 160, 500];
const LOAD_PERCENT: [u32; 3] = [50, 80, 95];
const THROTTLED_LOAD_PERCENT: [u32; 3] = [30, 50, 80];
const QUEUES: [u32; 4] = [5, 40, 300, 1000];
/// The bits per second of one tick20 player without copies.
const PLAYER_RATE: u32 = 172 * 8 * 20;

#[derive(Clone, Copy)]
struct Mode {
    shadow: bool,
    throttled: bool,
}

struct Outcome {
    link: String,
    off: f64,
    adaptive: f64,
}

fn main() -> Result<(), FileError> {
    let is_given = |word| std::env::args().any(|argument| argument == word);
    let mode = Mode {
        shadow: is_given("shadow"),
        throttled: is_given("throttled"),
    };
    let loads @ [low, middle, high] = match mode.throttled {
        true => THROTTLED_LOAD_PERCENT,
        false => LOAD_PERCENT,
    };
    println!("| Players | {low}% load | {middle}% | {high}% |\n|---|---|---|---|");
    for players in PLAYERS {
        print!("| {players} |");
        for load in loads {
            print!(" {} |", summarise(sweep(players, load, mode)?));
        }
        println!();
    }
    Ok(())
}

fn sweep(players: u32, load: u32, mode: Mode) -> Result<Vec<Outcome>, FileError> {
    let rate = players * PLAYER_RATE * 100 / load;
    let (wire, warm_up) = match mode.throttled {
        true => (format!("rates = '1Gbit for 20s then {rate}bit'"), 40),
        false => (format!("rate = '{rate}bit'"), 20),
    };
    let dropper = match mode.throttled {
        true => ("PIE".to_owned(), format!("{wire}, aqm = 'pie'")),
        false => ("policer".to_owned(), format!("police = '{rate}bit'")),
    };
    let queues = QUEUES.map(|queue| (format!("queue {queue}"), format!("{wire}, queue = {queue}")));
    let mut outcomes = Vec::new();
    for (name, keys) in [dropper].into_iter().chain(queues) {
        for loss in ["0%", "3%"] {
            let scenario = format!(
                "warm_up = '{warm_up}s'\nduration = '30s'\nrepeats = {}\nshadow = {}
                path = {{ rtt = '50ms', loss = '{loss}', {keys} }}
                flow = [{{ profile = 'tick20', count = {players}, own_clock = true }}]
                sweep.tcp.redundancy = ['off', 'adaptive']",
                (120 / players).max(2),
                mode.shadow
            );
            let runs = Study::parse(&Source::new(&name, &scenario))?.run().runs;
            let late = |run: usize| runs[run].all.late_per_1000.unwrap_or(f64::NAN);
            outcomes.push(Outcome {
                link: format!("{name}, {loss}"),
                off: late(0),
                adaptive: late(1),
            });
        }
    }
    Ok(outcomes)
}

/// How many links are worse by over 10% and 5 in 1,000, and the worst of them.
fn summarise(mut outcomes: Vec<Outcome>) -> String {
    outcomes.retain(|outcome| outcome.adaptive > 1.1 * outcome.off + 5.0);
    let harm = |outcome: &Outcome| outcome.adaptive - outcome.off;
    match outcomes.iter().max_by(|a, b| harm(a).total_cmp(&harm(b))) {
        None => "None".to_owned(),
        Some(worst) => format!(
            "**{} missed**; {}: {:.0} for {:.0}",
            outcomes.len(),
            worst.link,
            worst.adaptive,
            worst.off
        ),
    }
}
