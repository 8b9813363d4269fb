//! Prints where adaptive redundancy makes players on a shared link later than no copies would.
//!
//! Each cell covers ten links: a policer and four queues, each with and without random loss.
//! With the argument `shadow`, the copies are shadow mode's.

use thintcp_settings::{FileError, Source};
use thintcp_sim::Study;

const PLAYERS: [u32; 6] = [1, 2, 10, 60, 160, 500];
const LOAD_PERCENT: [u32; 3] = [50, 80, 95];
const QUEUES: [u32; 4] = [5, 40, 300, 1000];
/// The bits per second of one tick20 player without copies.
const PLAYER_RATE: u32 = 172 * 8 * 20;

struct Outcome {
    link: String,
    off: f64,
    adaptive: f64,
}

fn main() -> Result<(), FileError> {
    let shadow = std::env::args().any(|argument| argument == "shadow");
    println!("| Players | 50% load | 80% | 95% |\n|---|---|---|---|");
    for players in PLAYERS {
        print!("| {players} |");
        for load in LOAD_PERCENT {
            print!(" {} |", summarise(sweep(players, load, shadow)?));
        }
        println!();
    }
    Ok(())
}

fn sweep(players: u32, load: u32, shadow: bool) -> Result<Vec<Outcome>, FileError> {
    let rate = players * PLAYER_RATE * 100 / load;
    let policer = ("policer".to_owned(), format!("police = '{rate}bit'"));
    let queues = QUEUES.map(|queue| {
        let keys = format!("rate = '{rate}bit', queue = {queue}");
        (format!("queue {queue}"), keys)
    });
    let mut outcomes = Vec::new();
    for (name, keys) in [policer].into_iter().chain(queues) {
        for loss in ["0%", "3%"] {
            let scenario = format!(
                "warm_up = '20s'\nduration = '30s'\nrepeats = {}\nshadow = {shadow}
                path = {{ rtt = '50ms', loss = '{loss}', {keys} }}
                flow = [{{ profile = 'tick20', count = {players} }}]
                sweep.tcp.redundancy = ['off', 'adaptive']",
                (120 / players).max(2)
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

/// How many links are worse by more than chance explains, and the worst of them.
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
