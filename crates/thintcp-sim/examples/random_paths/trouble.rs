//! Draws five minutes of a wide path, with one kind of trouble that no copy causes.

use std::f32::consts::PI;
use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use tempfile::NamedTempFile;

const STEP_MS: f32 = 50.0;
const STEPS: usize = 6000;

#[derive(Debug, Clone, Copy)]
pub enum Trouble {
    /// Someone's transfer keeps a queue on the way back for 3 to 25 s, in CUBIC's sawtooth.
    Upload,
    /// The same, towards the player.
    Download,
    /// A video fetches a piece every few seconds.
    Video,
    /// The delay swells and ebbs within 1 to 8 s, with 3 to 15% of loss meanwhile.
    Spells,
    /// The delay drifts all the time, as in a busy cell.
    Drift,
    /// The route is longer for 10 to 40 s.
    Detours,
    /// For up to 5 s, 5 to 30% are lost with no more delay.
    Fades,
}

impl Trouble {
    pub const ALL: [Self; 7] = [
        Self::Upload,
        Self::Download,
        Self::Video,
        Self::Spells,
        Self::Drift,
        Self::Detours,
        Self::Fades,
    ];
}

#[derive(Debug, Clone, Copy)]
pub struct Path {
    pub trouble: Trouble,
    /// In milliseconds: the least RTT, and how much the trouble adds.
    pub rtt: f32,
    pub height: f32,
    /// The share that is lost at random each way.
    pub loss: f32,
    pub seed: u64,
}

/// What the trouble adds during one step.
#[derive(Debug, Default, Clone, Copy)]
struct Step {
    down: f32,
    up: f32,
    loss: f32,
}

impl Path {
    /// The recording, which lasts until it is dropped.
    pub fn file(&self) -> NamedTempFile {
        let mut rng = Rng::with_seed(self.seed);
        let mut text = String::from("time_ms,down_ms,down_loss,up_ms,up_loss\n");
        for (nth, step) in self.steps(&mut rng).iter().enumerate() {
            let [down, up] = [step.down, step.up].map(|ms| self.rtt / 2.0 + ms + 2.0 * rng.f32());
            let (time, loss) = (nth as f32 * STEP_MS, self.loss.max(step.loss));
            writeln!(text, "{time},{down:.1},{loss:.3},{up:.1},{}", self.loss).unwrap();
        }
        let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
        std::fs::write(&file, text).unwrap();
        file
    }

    fn steps(&self, rng: &mut Rng) -> Vec<Step> {
        let (mut steps, height) = (vec![Step::default(); STEPS], self.height);
        let (pauses, lengths) = match self.trouble {
            Trouble::Upload | Trouble::Download => (5.0..30.0, 3.0..25.0),
            Trouble::Video => (2.0..5.0, 1.0..2.5),
            Trouble::Spells => (3.0..15.0, 1.0..8.0),
            Trouble::Detours => (10.0..40.0, 10.0..40.0),
            Trouble::Fades => (3.0..15.0, 0.5..5.0),
            Trouble::Drift => return drift(rng, height),
        };
        for episode in episodes(rng, pauses, lengths) {
            let (length, severity, mut queue) = (episode.len() as f32, rng.f32(), 0.0);
            for (nth, step) in steps[episode].iter_mut().enumerate() {
                let nth = nth as f32;
                queue = next_queue(queue, nth, height);
                match self.trouble {
                    Trouble::Upload => step.up = queue,
                    Trouble::Download => step.down = queue,
                    Trouble::Video => step.down = height * (nth / 10.0).min(1.0),
                    Trouble::Spells => {
                        step.down = height / 2.0 * (PI * nth / length).sin();
                        step.loss = 0.03 + 0.12 * severity;
                    }
                    Trouble::Detours => (step.down, step.up) = (height / 6.0, height / 6.0),
                    Trouble::Fades => step.loss = 0.05 + 0.25 * severity,
                    Trouble::Drift => {}
                }
            }
        }
        drain(&mut steps);
        steps
    }
}

/// Slow start fills the buffer in a second. After each overflow, CUBIC gives up 30% of it.
fn next_queue(queue: f32, nth: f32, buffer: f32) -> f32 {
    match nth < 20.0 {
        true => queue + buffer / 20.0,
        false if queue > buffer => 0.7 * queue,
        false => queue + buffer / 300.0,
    }
}

/// No queue shortens faster than time passes.
fn drain(steps: &mut [Step]) {
    let mut before = Step::default();
    for step in steps {
        step.down = step.down.max(before.down - STEP_MS);
        step.up = step.up.max(before.up - STEP_MS);
        before = *step;
    }
}

/// Log-normal delays that forget their past within a few seconds.
fn drift(rng: &mut Rng, height: f32) -> Vec<Step> {
    let mut logs = [0.0f32; 2];
    let mut next = || {
        logs = logs.map(|log| 0.98 * log + 0.7 * (rng.f32() - 0.5));
        Step {
            down: height / 8.0 * logs[0].exp(),
            up: height / 16.0 * logs[1].exp(),
            loss: 0.0,
        }
    };
    (0..STEPS).map(|_| next()).collect()
}

/// The steps of each episode. The pauses and the lengths are in seconds.
fn episodes(rng: &mut Rng, pauses: Range<f32>, lengths: Range<f32>) -> Vec<Range<usize>> {
    let mut steps = |seconds: &Range<f32>| {
        let drawn = seconds.start + rng.f32() * (seconds.end - seconds.start);
        (1000.0 * drawn / STEP_MS) as usize
    };
    let (mut episodes, mut start) = (Vec::new(), steps(&(0.0..pauses.end)));
    while start < STEPS {
        let end = STEPS.min(start + steps(&lengths));
        episodes.push(start..end);
        start = end + steps(&pauses);
    }
    episodes
}
