//! Draws wide paths with troubles of their own, such as other people's queues, and prints how late
//! their players are without copies, with `rdb`, and with the adaptive policy. A number is the seed of
//! the draw. With `shadow`, the adaptive copies are shadow mode's, and `off` is its host alone.

mod trouble;

use fastrand::Rng;
use thintcp_settings::{FileError, Source};
use thintcp_sim::{Figures, Study};

use self::trouble::{Path, Trouble};

/// Each of these heights is drawn with each of these losses.
const HEIGHTS: [f32; 4] = [80.0, 150.0, 300.0, 600.0];
const LOSSES: [f32; 4] = [0.0, 0.003, 0.01, 0.03];
/// The players, the seconds that are measured after 12, and the seeds.
const GAMES: [(u32, u32, u32); 3] = [(1, 300, 6), (4, 300, 2), (60, 25, 1)];

fn main() -> Result<(), FileError> {
    let shadow = std::env::args().any(|argument| argument == "shadow");
    let seed = std::env::args().find_map(|argument| argument.parse().ok());
    let mut rng = Rng::with_seed(seed.unwrap_or(1));
    println!("Late per 1,000. Adaptive: for 1, 4 and 60 players. Games: of 48.");
    for trouble in Trouble::ALL {
        let mut games = GAMES.map(|_| Vec::new());
        for (height, loss) in HEIGHTS
            .into_iter()
            .flat_map(|ms| LOSSES.map(|loss| (ms, loss)))
        {
            let path = Path {
                trouble,
                rtt: rng.u32(20..=200) as f32,
                height,
                loss,
                seed: rng.u64(..),
            };
            for (results, game) in games.iter_mut().zip(GAMES) {
                results.push(play(&path, game, shadow)?);
            }
        }
        let [one, few, many] = games.each_ref().map(|games| mean(games, |game| &game.ours));
        let all: Vec<_> = games.into_iter().flatten().collect();
        let count = |holds: fn(&&Game) -> bool| all.iter().filter(holds).count();
        println!(
            "{trouble:?}: off {:.1}, rdb {:.1}, adaptive {one:.1}, {few:.1} and {many:.1}. \
             Games later than off: {}. Later and dearer than rdb: {}.",
            mean(&all, |game| &game.off),
            mean(&all, |game| &game.rdb),
            count(|game| is_later(&game.ours, &game.off)),
            count(|game| is_later(&game.ours, &game.rdb) && is_dearer(&game.ours, &game.rdb)),
        );
    }
    Ok(())
}

struct Game {
    off: Figures,
    rdb: Figures,
    ours: Figures,
}

fn play(path: &Path, game: (u32, u32, u32), shadow: bool) -> Result<Game, FileError> {
    let (file, (players, seconds, repeats)) = (path.file(), game);
    let scenario = format!(
        "warm_up = '12s'\nduration = '{seconds}s'\nrepeats = {repeats}\npath.recording = '{}'
        flow = [{{ profile = 'tick20', count = {players} }}]
        case = [
            {{ name = 'off', tcp.redundancy = 'off', shadow = {shadow} }},
            {{ name = 'rdb', tcp.redundancy = 'rdb' }},
            {{ name = 'ours', tcp.redundancy = 'adaptive', shadow = {shadow} }},
        ]",
        file.path().display()
    );
    let runs = Study::parse(&Source::new("drawn path", &scenario))?
        .run()
        .runs;
    let [off, rdb, ours] = [0, 1, 2].map(|run| runs[run].all.figures.clone());
    Ok(Game { off, rdb, ours })
}

fn late(figures: &Figures) -> f64 {
    figures.late_per_1000.unwrap_or(f64::NAN)
}

fn mean(games: &[Game], of: fn(&Game) -> &Figures) -> f64 {
    games.iter().map(of).map(late).sum::<f64>() / games.len() as f64
}

fn is_later(one: &Figures, other: &Figures) -> bool {
    late(one) > 1.1 * late(other) + 5.0
}

fn is_dearer(one: &Figures, other: &Figures) -> bool {
    one.wire_bytes_per_message > other.wire_bytes_per_message
}
