//! Draws narrow links at random, and prints where adaptive redundancy makes their players later than
//! no copies would. A number is the seed of the draw. With `shadow`, the copies are shadow mode's.
//! With `wandering`, each link lies on one of the preset paths, whose delay and loss change.
//! With `throttled`, it is wide for 20 s first, and PIE takes the place of a policer.
//! With `no-timestamps`, the players send none, and with `delayed-acks` their ACKs always wait, both
//! as on Windows. With `input`, they send 20 bytes at a steady rate. With `lone-policed`, each link
//! has one player and a policer.
//!
//! Copies change which packets meet the random loss, so some links are later by chance. Each that is
//! later is therefore played again with other seeds, and printed only if that confirms it.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use thintcp_link::Preset;
use thintcp_settings::{FileError, Source};
use thintcp_sim::Study;

const LINKS: usize = 400;
const PLAYERS: [u32; 10] = [1, 1, 2, 2, 3, 4, 6, 10, 20, 40];
/// The bytes of a message, and the mean milliseconds between two.
const TRAFFIC: [(u32, u32); 4] = [(120, 50), (60, 33), (300, 100), (200, 25)];
/// In packets. Zero stands for a policer.
const QUEUES: [u32; 7] = [0, 5, 10, 20, 50, 200, 1000];
const LOSS_PERCENT: [f32; 4] = [0.0, 0.0, 0.5, 2.0];
/// In milliseconds.
const INPUT_GAPS: [u32; 4] = [33, 50, 100, 200];
const ACK_DELAY: u32 = 40;
const HEADERS: u32 = 52;
/// The seconds of play before each stretch that is measured.
const WARM_UPS: [u32; 2] = [20, 130];
/// The second look at a link has so many times the seeds of the first.
const SECOND_LOOK: u32 = 4;

/// The seconds before a link is throttled.
const WIDE: u32 = 20;

#[derive(Clone, Copy)]
struct Mode {
    shadow: bool,
    wandering: bool,
    throttled: bool,
    timestamps: bool,
    delayed_acks: bool,
    input: bool,
    lone_policed: bool,
}

struct Link {
    description: String,
    scenario: String,
    seeds: Range<u32>,
}

fn main() -> Result<(), FileError> {
    let is_given = |word| std::env::args().any(|argument| argument == word);
    let mode = Mode {
        shadow: is_given("shadow"),
        wandering: is_given("wandering"),
        throttled: is_given("throttled"),
        timestamps: !is_given("no-timestamps"),
        delayed_acks: is_given("delayed-acks"),
        input: is_given("input"),
        lone_policed: is_given("lone-policed"),
    };
    let seed = std::env::args().find_map(|argument| argument.parse().ok());
    let mut rng = Rng::with_seed(seed.unwrap_or(1));
    let links: Vec<_> = (0..LINKS).map(|nth| draw(&mut rng, nth, mode)).collect();
    for warm_up in WARM_UPS {
        let (mut worse, mut confirmed, mut better, mut sums) = (0, 0, 0, [0.0; 2]);
        for link in &links {
            let [off, adaptive] = late_per_1000(link, link.seeds.clone(), warm_up, mode)?;
            sums = [sums[0] + off, sums[1] + adaptive];
            better += usize::from(is_later(off, adaptive));
            if !is_later(adaptive, off) {
                continue;
            }
            worse += 1;
            let Range { start, end } = link.seeds;
            let others = end..end + SECOND_LOOK * (end - start);
            let [off, adaptive] = late_per_1000(link, others, warm_up, mode)?;
            if is_later(adaptive, off) {
                confirmed += 1;
                println!("  {}: {adaptive:.0} for {off:.0}", link.description);
            }
        }
        let [off, adaptive] = sums.map(|sum| sum / LINKS as f64);
        println!(
            "From {warm_up} s on, {worse} of {LINKS} links are worse ({confirmed} confirmed) and {better} better. \
             Late per 1,000: {adaptive:.1}, and {off:.1} without copies."
        );
    }
    Ok(())
}

fn is_later(one: f64, other: f64) -> bool {
    one > 1.1 * other + 5.0
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn draw(rng: &mut Rng, nth: usize, mode: Mode) -> Link {
    let (players, (size, gap)) = (pick(rng, &PLAYERS), pick(rng, &TRAFFIC));
    let (load, rtt, jitter) = (rng.u32(35..=90), rng.u32(20..=240), pick(rng, &[0, 0, 3]));
    let (queue, loss) = (pick(rng, &QUEUES), pick(rng, &LOSS_PERCENT));
    let (players, queue) = match mode.lone_policed {
        true => (1, 0),
        false => (players, queue),
    };
    let input_gap = INPUT_GAPS[nth % INPUT_GAPS.len()];
    // The ACKs of input load the link too, unless a write comes in time to take them along.
    let (reply, acks) = match mode.input {
        true => (
            format!("20B every {input_gap}ms"),
            HEADERS * gap.saturating_sub(ACK_DELAY) / input_gap,
        ),
        false => ("none".to_owned(), 0),
    };
    let rate = players * (size + HEADERS + acks) * 8000 / gap * 100 / load;
    let rates = format!("rates = '1Gbit for {WIDE}s then {rate}bit'");
    let bottleneck = match (queue, mode.throttled) {
        (0, false) => format!("police = '{rate}bit'"),
        (0, true) => format!("{rates}, aqm = 'pie'"),
        (_, false) => format!("rate = '{rate}bit', queue = {queue}"),
        (_, true) => format!("{rates}, queue = {queue}"),
    };
    let way = match mode.wandering {
        true => format!("recording = '{}'", pick(rng, Preset::NAMED).0),
        false => format!("rtt = '{rtt}ms', jitter = '{jitter}ms', loss = '{loss}%'"),
    };
    let path = format!("{way}, {bottleneck}");
    // With fixed gaps, the time of two players' handshakes would decide if they collide for ever.
    let [shortest, longest] = [0.8, 1.2].map(|by| Duration::from_millis(gap.into()).mul_f32(by));
    let gaps = format!(
        "uniform:{}us:{}us",
        shortest.as_micros(),
        longest.as_micros()
    );
    // With one seed for all, they would all ride the same stretch of a preset.
    let seed = 1 + 100 * nth as u32;
    Link {
        description: format!(
            "{players} × {size} B every {gap} ms, input {reply}, {load}% load, {path}"
        ),
        scenario: format!(
            "path = {{ {path} }}
            flow = [{{ size = {size}, gap = '{gaps}', reply = '{reply}', count = {players} }}]"
        ),
        seeds: seed..seed + (30 / players).max(2),
    }
}

/// Without copies, and with them.
fn late_per_1000(
    link: &Link,
    seeds: Range<u32>,
    warm_up: u32,
    mode: Mode,
) -> Result<[f64; 2], FileError> {
    let (warm_up, shadow) = (warm_up + WIDE * u32::from(mode.throttled), mode.shadow);
    let (seed, repeats, timestamps) = (seeds.start, seeds.len(), mode.timestamps);
    let acks = if mode.delayed_acks {
        "delayed"
    } else {
        "linux"
    };
    let scenario = format!(
        "warm_up = '{warm_up}s'\nduration = '30s'\nseed = {seed}\nrepeats = {repeats}\nshadow = {shadow}
        receiver = {{ timestamps = {timestamps}, acks = '{acks}' }}
        sweep.tcp.redundancy = ['off', 'adaptive']\n{}",
        link.scenario
    );
    let study = Study::parse(&Source::new(&link.description, &scenario))?;
    let runs = study.run().runs;
    Ok([0, 1].map(|run| runs[run].all.late_per_1000.unwrap_or(f64::NAN)))
}
