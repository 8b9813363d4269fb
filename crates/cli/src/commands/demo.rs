//! `thintcp demo`: the same game through the kernel's TCP and through the daemon.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use clap::builder::ArgPredicate::IsPresent;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use thintcp_settings::{Count, FirewallRule, LinkSettings, Rate, RecordingName, Share, Size, Time};
use thintcp_sim::latency::Lateness;
use thintcp_sim::traffic::Profile;
use thintcp_tun::proto::cc::Algorithm;
use thintcp_tun::{Config, Redundancy};

use crate::error::{Context, Error, Result, print};
use crate::lab::{
    self, Contender, Daemon, Game, Kernel, Outcome, Passage, Protected, Score, Shadowed,
};

/// Play the same game through the kernel's TCP and through thintcp, over a lossy link
///
/// Everything runs in network namespaces that end with the command.
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// What the server sends: bzflag, skype, tick20, wow, anarchy, "SIZE every GAP", or
    /// one with lumps, as in "tick20 + 8kB every 2s"
    #[arg(long, value_name = "NAME", default_value = "bzflag")]
    profile: Profile,
    /// A recorded path, with a stretch for each player: a CSV file, wifi, mobile or satellite.
    /// With it, --rtt and --loss are 0 unless given, and come on top
    #[arg(long, value_name = "FILE|PRESET")]
    path: Option<RecordingName>,
    /// Round-trip time
    #[arg(long, value_name = "TIME", default_value = "130ms")]
    #[arg(default_value_if("path", IsPresent, "0"))]
    rtt: Time,
    /// Packets lost in each direction
    #[arg(long, value_name = "SHARE", default_value = "5%")]
    #[arg(default_value_if("path", IsPresent, "0"))]
    loss: Share,
    /// Lose them in outages of this mean length, which each player has alone
    #[arg(long, value_name = "TIME")]
    burst: Option<Time>,
    /// The link's rate in each direction, which all players share [default: unlimited]
    #[arg(long, value_name = "RATE")]
    rate: Option<Rate>,
    /// Packets that can wait for the link [default: 1000]
    #[arg(long, value_name = "N", requires = "rate")]
    queue: Option<Count>,
    /// Drop what exceeds this rate in each direction, without a queue
    #[arg(long, value_name = "RATE")]
    police: Option<Rate>,
    /// How much that policer lets through at once [default: 15kB]
    #[arg(long, value_name = "SIZE", requires = "police")]
    police_burst: Option<Size>,
    /// Drop segments that mix old and new bytes (no-overlap), or begin below the last ACK (no-old-bytes)
    #[arg(long, value_name = "RULE")]
    firewall: Option<FirewallRule>,
    /// How many players join
    #[arg(long, value_name = "N", default_value_t = 40)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=10_000))]
    players: u64,
    /// The players send input too, 20 times a second
    #[arg(long)]
    input: bool,
    /// A download by the kernel's CUBIC shares the link
    #[arg(long, requires = "rate")]
    download: bool,
    /// The players send the profile and the server echoes it: with Linux, with thintcp on the
    /// server, and with thintcp at both ends, as `thintcp connect` gives
    #[arg(long, conflicts_with_all = ["input", "download", "firewall"])]
    round_trip: bool,
    /// How long to play before measuring
    #[arg(long, value_name = "TIME", default_value = "5s")]
    warm_up: Time,
    /// How long to measure
    #[arg(long, value_name = "TIME", default_value = "15s")]
    duration: Time,
    /// The kernel's controllers; NAME+thin adds its thin-stream timeouts and a 5 ms RTO floor
    #[arg(
        long,
        value_name = "NAMES",
        default_value = "cubic",
        value_delimiter = ','
    )]
    kernel_cc: Vec<Kernel>,
    /// The relay's modes: off, rdb, adaptive or copies:N [default: adaptive]
    #[arg(long, value_name = "MODES", value_delimiter = ',')]
    redundancy: Vec<Redundancy>,
    /// The same for shadow mode, beside the kernel's CUBIC [default: adaptive, or none with --redundancy]
    #[arg(long, value_name = "MODES", value_delimiter = ',')]
    shadow: Vec<Redundancy>,
    /// thintcp's controller
    #[arg(long, value_name = "NAME", default_value = "cubic")]
    #[arg(value_parser = thintcp_settings::controller)]
    cc: Algorithm,
    /// Fixes the traffic, and the link's random draws
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(mut args: Args) -> Result {
    if args.redundancy.is_empty() {
        args.redundancy.push(Redundancy::Adaptive);
        if args.shadow.is_empty() {
            args.shadow.push(Redundancy::Adaptive);
        }
    }
    let game = args.game()?;
    let daemons: Vec<Daemon> = args
        .redundancy
        .iter()
        .map(|mode| args.daemon(*mode))
        .collect();
    if args.round_trip {
        return round_trips(&args, &game, daemons);
    }
    let shadows: Vec<_> = (args.shadow.iter())
        .map(|mode| Shadowed(args.daemon(*mode).0))
        .collect();
    if let Err(obstacle) = lab::check_access() {
        eprintln!("note: {obstacle}\n\nUntil then the demo runs in the simulator, where thintcp");
        eprintln!(
            "without redundancy stands in for the kernel's TCP.\n{}",
            args.describe()
        );
        let stand_in = args.daemon(Redundancy::Off);
        let others = daemons
            .iter()
            .filter(|daemon| daemon.0.redundancy != Redundancy::Off);
        let scores = [&stand_in]
            .into_iter()
            .chain(others)
            .map(|daemon| game.play_simulated(daemon))
            .chain(
                shadows
                    .iter()
                    .map(|shadow| game.play_simulated_shadow(shadow)),
            );
        return args.report(&scores.collect::<Result<Vec<_>>>()?, false);
    }
    let kernels = args.kernel_cc.iter().map(|kernel| kernel as &dyn Contender);
    let contenders: Vec<_> = kernels
        .chain(daemons.iter().map(|daemon| daemon as _))
        .chain(shadows.iter().map(|shadow| shadow as _))
        .collect();
    args.show(&game, || game.play(&contenders))
}

fn round_trips(args: &Args, game: &Game, daemons: Vec<Daemon>) -> Result {
    lab::check_access().map_err(|obstacle| obstacle.at("--round-trip needs a real link"))?;
    let places =
        |Daemon(tcp): Daemon| [Protected::OnServer(tcp.clone()), Protected::AtBothEnds(tcp)];
    let protected: Vec<_> = daemons.into_iter().flat_map(places).collect();
    let kernels = args.kernel_cc.iter().map(|kernel| kernel as &dyn Passage);
    let passages: Vec<_> = kernels
        .chain(protected.iter().map(|one| one as _))
        .collect();
    args.show(game, || game.play_round_trips(&passages))
}

impl Args {
    fn show(&self, game: &Game, play: impl FnOnce() -> Result<Vec<Score>>) -> Result {
        let total = game.warm_up + game.duration;
        eprintln!("{}\nPlaying for {}.", self.describe(), Time(total));
        self.report(&with_progress(game, play)?, true)
    }

    fn game(&self) -> Result<Game> {
        let mut link = LinkSettings::default();
        (link.rtt, link.loss, link.burst) = (Some(self.rtt), Some(self.loss), self.burst);
        (link.rate, link.queue) = (self.rate, self.queue);
        (link.police, link.police_burst) = (self.police, self.police_burst);
        (link.recording, link.firewall) = (self.path.clone(), self.firewall);
        let link = link.config().context("the link's settings are wrong")?;
        if self.duration.0.is_zero() || self.loss.0 >= 1.0 {
            return Err(Error::new("no message could be measured")
                .fix("use a --duration above zero, and a --loss below 100%"));
        }
        Ok(Game {
            link,
            profile: self.profile,
            players: self.players,
            input: self.input,
            download: self.download,
            warm_up: self.warm_up.0,
            duration: self.duration.0,
            seed: self.seed,
        })
    }

    fn daemon(&self, redundancy: Redundancy) -> Daemon {
        let mut config = Config::default();
        config.redundancy = redundancy;
        config.congestion = self.cc.clone();
        Daemon(config)
    }

    fn describe(&self) -> String {
        let Self {
            players,
            profile,
            rtt,
            loss,
            ..
        } = self;
        let mut text = format!("{players} players, {profile} traffic");
        text.extend(
            self.path
                .as_ref()
                .map(|path| format!(", on the path {path}")),
        );
        if self.path.is_none() || !rtt.0.is_zero() || loss.0 > 0.0 {
            let joint = if self.path.is_some() { " plus" } else { "," };
            text += &format!("{joint} {rtt} round trip, {loss} lost each way");
        }
        text.extend(self.burst.map(|mean| format!(" in outages of {mean}")));
        text.extend(self.rate.map(|rate| format!(", {rate}")));
        text.extend(self.police.map(|rate| format!(", policed to {rate}")));
        text + "."
    }

    fn report(&self, scores: &[Score], live: bool) -> Result {
        if self.json {
            return print(format_args!(
                "{:#}\n",
                json!({"live": live, "runs": scores})
            ));
        }
        let (kind, least) = match self.round_trip {
            true => ("Round-trip", self.rtt.0),
            false => ("One-way", self.rtt.0 / 2),
        };
        let longest = scores.iter().map(|score| score.outcome.name.len()).max();
        let width = longest.unwrap_or_default().max(20);
        let floor = match self.path {
            Some(_) => String::new(),
            None => format!("; the path itself takes {}", Time(least)),
        };
        let mut text = format!(
            "\n{kind} latency in ms{floor}.\nA message is late if it takes {} more than its path.\n\n",
            Time(Lateness::LIMIT)
        );
        let cost = if self.download {
            "download, Mbit/s"
        } else {
            "bytes/message"
        };
        text += &format!(
            "{:<width$}{:>8}{:>8}{:>8}{:>8}{cost:>18}{:>12}\n",
            "", "p50", "p99", "p99.9", "max", "late/1000"
        );
        for score in scores {
            let Outcome {
                name,
                latency_ms: ms,
                bytes_per_message,
                download_mbit_s,
                ..
            } = &score.outcome;
            let cost = download_mbit_s.or(*bytes_per_message).unwrap_or_default();
            let (p50, p99, p999, max) = (ms.p50, ms.p99, ms.p999, ms.max);
            text += &format!("{name:<width$}{p50:>8.1}{p99:>8.1}{p999:>8.1}{max:>8.1}{cost:>18.1}");
            text += &format!("{:>12.1}\n", score.late_per_1000);
        }
        for Outcome {
            name,
            undelivered,
            dropped_players,
            ..
        } in scores.iter().map(|score| &score.outcome)
        {
            if undelivered + dropped_players > 0 {
                text += &format!(
                    "{name}: {dropped_players} players dropped, {undelivered} messages undelivered.\n"
                );
            }
        }
        print(text)
    }
}

fn with_progress<T>(game: &Game, job: impl FnOnce() -> T) -> T {
    let total = game.warm_up + game.duration;
    let style = ProgressStyle::with_template("{msg:<11}{bar:40} {elapsed}");
    let bar = ProgressBar::new(total.as_millis() as u64);
    bar.set_style(style.expect("the template is valid"));
    let (done, finished) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (start, tick) = (Instant::now(), Duration::from_millis(200));
            while finished.recv_timeout(tick) == Err(RecvTimeoutError::Timeout) {
                let warm = start.elapsed() > game.warm_up;
                bar.set_message(if warm { "measuring" } else { "warming up" });
                bar.set_position(start.elapsed().as_millis() as u64);
            }
            bar.finish_and_clear();
        });
        let _done = done;
        job()
    })
}
