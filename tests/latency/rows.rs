//! The cases, and what adaptive redundancy must reach in each.

use std::time::Duration;

use thintcp_cli::lab::{Game, Outcome};
use thintcp_settings::{LinkSettings, Source};
use thintcp_sim::traffic::Profile;

const PROFILES: [&str; 5] = ["bzflag", "skype", "tick20", "wow", "anarchy"];
/// Sparse profiles get more players, so that every case has as many messages.
const MESSAGES_PER_SECOND: f64 = 600.0;
/// Input is 20 messages a second from each player, which the CPU must carry too.
const MAX_PLAYERS_WITH_INPUT: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Row {
    Random,
    RandomInput,
    Burst,
    BurstInput,
    Rtts,
    Clean,
    CleanSparse,
    Crowd,
    Download,
}

pub struct Case {
    pub row: Row,
    pub name: String,
    pub game: Game,
    /// The kernel's CUBIC with the same traffic and no loss, where a target needs it.
    pub lossless: Option<Outcome>,
}

/// One figure of adaptive redundancy, and its bound.
pub struct Target {
    pub what: &'static str,
    pub value: f64,
    pub bound: f64,
    pub is_floor: bool,
}

impl Target {
    pub fn is_met(&self) -> bool {
        if self.is_floor {
            self.value >= self.bound
        } else {
            self.value <= self.bound
        }
    }
}

impl Row {
    pub fn title(self) -> &'static str {
        match self {
            Self::Random => "130 ms RTT, 5% random loss each way",
            Self::RandomInput => "130 ms RTT, 5% random loss each way, input at 20 Hz",
            Self::Burst => "130 ms RTT, 2% lost in 30 ms outages",
            Self::BurstInput => "130 ms RTT, 2% lost in 30 ms outages, input at 20 Hz",
            Self::Rtts => "Other RTTs, random loss",
            Self::Clean => "No loss, after 40 s",
            Self::CleanSparse => "No loss, after 10 minutes, simulated",
            Self::Crowd => "200 players on 7 Mbit/s, 50 ms RTT, 300-packet queue, after 15 s",
            Self::Download => {
                "20 players and a CUBIC download on 10 Mbit/s, 50 ms RTT, 100-packet queue"
            }
        }
    }

    pub fn cases(self, duration: Duration) -> Vec<Case> {
        let case = |name: &str, link: &str| self.case(name, link, duration);
        let changed = |name, link, warm_up, change: &dyn Fn(&mut Game)| {
            let mut case = case(name, link);
            case.game.warm_up = Duration::from_secs(warm_up);
            change(&mut case.game);
            vec![case]
        };
        match self {
            Self::Random | Self::RandomInput => PROFILES
                .map(|name| case(name, "rtt='130ms'\nloss='5%'"))
                .into(),
            Self::Burst | Self::BurstInput => PROFILES
                .map(|name| case(name, "rtt='130ms'\nloss='2%'\nburst='30ms'"))
                .into(),
            Self::Rtts => [
                ("bzflag", 20, 8),
                ("wow", 60, 2),
                ("tick20", 200, 1),
                ("anarchy", 300, 8),
            ]
            .map(|(name, rtt, loss)| Case {
                name: format!("{name}, {rtt} ms, {loss}%"),
                ..case(name, &format!("rtt='{rtt}ms'\nloss='{loss}%'"))
            })
            .into(),
            Self::Clean => changed("bzflag", "rtt='130ms'", 40, &|_| {}),
            Self::CleanSparse => changed("wow", "rtt='130ms'", 600, &|game| game.players = 40),
            Self::Crowd => changed(
                "tick20",
                "rtt='50ms'\nrate='7Mbit'\nqueue=300",
                15,
                &|game| game.players = 200,
            ),
            Self::Download => changed(
                "tick20",
                "rtt='50ms'\nrate='10Mbit'\nqueue=100",
                10,
                &|game| {
                    (game.players, game.download) = (20, true);
                },
            ),
        }
    }

    fn case(self, name: &str, link: &str, duration: Duration) -> Case {
        let profile: Profile = name.parse().expect("a known profile");
        let link: LinkSettings = Source::new("link", link).parse().expect("valid settings");
        let input = matches!(self, Self::RandomInput | Self::BurstInput);
        let players = (MESSAGES_PER_SECOND * profile.gap().mean().0.as_secs_f64()).ceil() as u64;
        let game = Game {
            link: link.config().expect("valid settings"),
            profile,
            players: if input {
                players.min(MAX_PLAYERS_WITH_INPUT)
            } else {
                players
            },
            input,
            download: false,
            warm_up: Duration::from_secs(5),
            duration,
            seed: 1,
        };
        Case {
            row: self,
            name: name.to_owned(),
            game,
            lossless: None,
        }
    }
}

impl Case {
    /// Messages each second, as a measure of the CPU that one contender needs.
    pub fn load(&self) -> f64 {
        let game = &self.game;
        let input = if game.input { 20.0 } else { 0.0 };
        let download = if game.download { 1000.0 } else { 0.0 };
        game.players as f64 * (1.0 / game.profile.gap().mean().0.as_secs_f64() + input) + download
    }

    /// The game that gives [`Self::lossless`].
    pub fn without_loss(&self) -> Option<Game> {
        matches!(self.row, Row::Random | Row::RandomInput).then(|| {
            let mut game = self.game.clone();
            game.link.loss = Default::default();
            game
        })
    }

    /// `baseline` is the kernel's CUBIC, or thintcp without redundancy in the simulator.
    pub fn targets(&self, adaptive: &Outcome, baseline: &Outcome) -> Vec<Target> {
        let at_most = |what, value, bound| Target {
            what,
            value,
            bound,
            is_floor: false,
        };
        let (p99, p999) = (adaptive.latency_ms.p99, adaptive.latency_ms.p999);
        let bytes = |outcome: &Outcome| outcome.bytes_per_message.unwrap_or(f64::NAN);
        let speed = |outcome: &Outcome| outcome.download_mbit_s.unwrap_or(f64::NAN);
        let lossless = self.lossless.as_ref().map_or(f64::NAN, bytes);
        let one_way = self.game.link.delay.as_secs_f64() * 1e3;
        match self.row {
            Row::Random | Row::RandomInput => vec![
                at_most("p99", p99, 80.0),
                at_most("p99.9", p999, 100.0),
                at_most("bytes over lossless", bytes(adaptive) / lossless, 6.0),
            ],
            Row::Burst | Row::BurstInput => {
                vec![at_most("p99", p99, 120.0), at_most("p99.9", p999, 260.0)]
            }
            Row::Rtts => vec![at_most("p99", p99, one_way + 20.0)],
            Row::Clean => vec![at_most(
                "bytes over Linux's",
                bytes(adaptive) / bytes(baseline),
                1.1,
            )],
            Row::CleanSparse => vec![at_most(
                "bytes over off's",
                bytes(adaptive) / bytes(baseline),
                1.2,
            )],
            Row::Crowd => vec![
                at_most("p99", p99, baseline.latency_ms.p99 + 25.0),
                at_most("players dropped", adaptive.dropped_players as f64, 0.0),
            ],
            Row::Download => vec![Target {
                is_floor: true,
                ..at_most(
                    "download over Linux's",
                    speed(adaptive) / speed(baseline),
                    0.9,
                )
            }],
        }
    }
}
