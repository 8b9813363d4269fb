//! The cases, who plays in each, and what the default settings must reach.

use std::time::Duration;

use thintcp_cli::lab::Game;
use thintcp_link::LinkConfig;
use thintcp_settings::{LinkSettings, Source};
use thintcp_sim::traffic::Profile;

use crate::entrant::Entrant::{self, Bbr, Cubic, Default, Off, Rdb, Shadow, Smoltcp, Thin};
use crate::goals::Goal::{self, *};

const PROFILES: [&str; 5] = ["bzflag", "skype", "tick20", "wow", "anarchy"];
/// Sparse profiles get more players, so that every case has as many messages.
const MESSAGES_PER_SECOND: f64 = 600.0;
/// Input is 20 messages a second from each player, which the CPU must carry too.
const MAX_PLAYERS_WITH_INPUT: u64 = 100;
/// Bytes per message do not depend on the number of players, so a few will do.
const PLAYERS_WITHOUT_LOSS: u64 = 10;
const SEGMENT: u64 = 1448;
/// The bits per second of one tick20 player without copies.
const TICK20_RATE: u64 = 172 * 8 * 20;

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
    ShortQueue,
    Wifi,
    LightLoss,
    Lumps,
    LargeTicks,
    NoOverlap,
    NoOldBytes,
    /// All from short-queue to here
    Real,
    /// Only on request, and without targets
    FullLinks,
    /// The same, for a few players who send input over a longer path
    FullLinksInput,
}

pub struct Case {
    /// Cases with the same title are printed together.
    pub title: String,
    pub name: String,
    pub game: Game,
    pub entrants: Vec<Entrant>,
    pub goals: Vec<Goal>,
    /// The game in which Linux's bytes without loss are measured, if they are shown.
    pub lossless: Option<Game>,
    pub is_simulated: bool,
}

impl Row {
    pub const ALL: &[Self] = &[
        Self::Random,
        Self::RandomInput,
        Self::Burst,
        Self::BurstInput,
        Self::Rtts,
        Self::Clean,
        Self::CleanSparse,
        Self::Crowd,
        Self::Download,
        Self::Real,
    ];
    const REAL: &[Self] = &[
        Self::ShortQueue,
        Self::Wifi,
        Self::LightLoss,
        Self::Lumps,
        Self::LargeTicks,
        Self::NoOverlap,
        Self::NoOldBytes,
    ];

    pub fn cases(self) -> Vec<Case> {
        match self {
            Self::Random | Self::RandomInput => {
                let goals = [
                    P99(80.0),
                    P999(100.0),
                    BytesOverLossless(6.0),
                    ShadowP99(80.0),
                    ShadowP999(110.0),
                ];
                let cases = self.each_profile("130 ms RTT, 5% random loss each way", "loss='5%'");
                cases
                    .map(|case| case.with_goals(&goals).with_own_lossless())
                    .into()
            }
            Self::Burst | Self::BurstInput => self
                .each_profile(
                    "130 ms RTT, 2% lost in 30 ms outages",
                    "loss='2%', burst='30ms'",
                )
                .map(|case| case.with_goals(&[P99(120.0), P999(260.0)]))
                .into(),
            Self::Rtts => [
                ("bzflag", 20, 8),
                ("wow", 60, 2),
                ("tick20", 200, 1),
                ("anarchy", 300, 8),
            ]
            .map(other_rtt)
            .into(),
            Self::Clean => vec![
                Case::laboratory("No loss, after 40 s", "bzflag", link("rtt='130ms'"))
                    .with_warm_up(40)
                    .with_goals(&[BytesOverLinux(1.1), ShadowBytes]),
            ],
            Self::CleanSparse => vec![clean_sparse()],
            Self::Crowd => vec![crowd()],
            Self::Download => vec![download()],
            Self::ShortQueue => vec![
                Case::real(
                    "160 players on 7 Mbit/s, 50 ms RTT, 40-packet queue, after 20 s",
                    link("rtt='50ms', rate='7Mbit', queue=40"),
                )
                .with_players(160)
                .with_warm_up(20)
                .with_entrants(&[Cubic, Default, Shadow])
                .with_goals(&[LateOverLinux(5.0)]),
            ],
            Self::Wifi => vec![
                Case::real("Like Wi-Fi", link("recording='wifi'"))
                    .with_goals(&[Late(2.0), BytesOverLossless(3.0)]),
            ],
            Self::LightLoss => vec![
                Case::real("130 ms RTT, 0.3% loss", link("rtt='130ms', loss='0.3%'"))
                    .with_goals(&[Late(1.0), BytesOverLossless(2.4)]),
            ],
            Self::Lumps => vec![
                Case::real(
                    "130 ms RTT, 5% loss, lumps among the ticks",
                    link("rtt='130ms', loss='5%'"),
                )
                .with_profile("tick20 + 8kB every 2s")
                .with_entrants(&[Cubic, Default, Shadow])
                .with_goals(&[Late(10.0)]),
            ],
            Self::LargeTicks => vec![
                Case::real(
                    "130 ms RTT, 1% loss, ticks of two segments",
                    link("rtt='130ms', loss='1%'"),
                )
                .with_profile("1800B every 50ms")
                .with_entrants(&[Cubic, Default, Shadow])
                .with_goals(&[Late(5.0)]),
            ],
            Self::NoOverlap => behind_firewall("no-overlap"),
            Self::NoOldBytes => behind_firewall("no-old-bytes"),
            Self::FullLinks => [10, 60].into_iter().flat_map(nearly_full).collect(),
            Self::FullLinksInput => [1, 2, 6].into_iter().flat_map(full_with_input).collect(),
            Self::Real => Self::REAL.iter().flat_map(|row| row.cases()).collect(),
        }
    }

    fn each_profile(self, title: &str, loss: &str) -> [Case; 5] {
        PROFILES.map(|profile| {
            let mut case = Case::laboratory(title, profile, link(&format!("rtt='130ms', {loss}")));
            if matches!(self, Self::Random | Self::Burst) {
                return case.with_entrants(&[Cubic, Bbr, Thin, Smoltcp, Rdb, Default, Shadow]);
            }
            case.title += ", input at 20 Hz";
            case.game.input = true;
            case.game.players = case.game.players.min(MAX_PLAYERS_WITH_INPUT);
            case
        })
    }
}

fn other_rtt((profile, rtt, loss): (&str, u32, u32)) -> Case {
    let link = link(&format!("rtt='{rtt}ms', loss='{loss}%'"));
    let mut case = Case::laboratory("Other RTTs, random loss", profile, link);
    case.name += &format!(", {rtt} ms, {loss}%");
    case.with_goals(&[P99(f64::from(rtt) / 2.0 + 20.0)])
}

fn clean_sparse() -> Case {
    let title = "No loss, after 10 minutes, simulated";
    let mut case = Case::laboratory(title, "wow", link("rtt='130ms'"));
    case.is_simulated = true;
    case.with_players(40)
        .with_warm_up(600)
        .with_entrants(&[Off, Rdb, Default])
        .with_goals(&[BytesOverOff(1.2)])
}

fn crowd() -> Case {
    let title = "200 players on 7 Mbit/s, 50 ms RTT, 300-packet queue, after 15 s";
    Case::laboratory(title, "tick20", link("rtt='50ms', rate='7Mbit', queue=300"))
        .with_players(200)
        .with_warm_up(15)
        .with_goals(&[P99OverLinux(25.0), NoPlayerDropped])
}

fn download() -> Case {
    let title = "20 players and a CUBIC download on 10 Mbit/s, 50 ms RTT, 100-packet queue";
    let mut case = Case::laboratory(
        title,
        "tick20",
        link("rtt='50ms', rate='10Mbit', queue=100"),
    );
    case.game.download = true;
    case.with_players(20)
        .with_warm_up(10)
        .with_goals(&[DownloadOverLinux(0.9)])
}

fn behind_firewall(rule: &str) -> Vec<Case> {
    let case = |name: &str, loss: &str| {
        let link = link(&format!("rtt='130ms', loss='{loss}', firewall='{rule}'"));
        let mut case = Case::real(format!("130 ms RTT, behind the firewall {rule}"), link);
        case.name = name.into();
        case.with_players(20).with_entrants(&[Off, Default, Shadow])
    };
    let mut clean = case("no loss, first 20 s", "0").with_warm_up(0);
    clean.game.duration = Duration::from_secs(20);
    vec![case("5% loss", "5%"), clean]
}

fn nearly_full(players: u64) -> Vec<Case> {
    let title = format!("{players} players who fill a link to 95%, 50 ms RTT, after 20 s");
    narrow_links(&title, players, players * TICK20_RATE * 100 / 95, "50ms")
}

/// The ACKs of the input take some more of the link.
fn full_with_input(players: u64) -> Vec<Case> {
    let title = format!("{players} with input who fill a link to 75%, 170 ms RTT, after 20 s");
    let mut cases = narrow_links(&title, players, players * TICK20_RATE * 100 / 75, "170ms");
    cases.iter_mut().for_each(|case| case.game.input = true);
    cases
}

/// Two runs of one contender differ too much on these links for any target.
fn narrow_links(title: &str, players: u64, rate: u64, rtt: &str) -> Vec<Case> {
    let case = |queue: u32, loss: &str| {
        let (name, keys) = match queue {
            0 => ("policer".into(), format!("police='{rate}bit'")),
            _ => (
                format!("queue {queue}"),
                format!("rate='{rate}bit', queue={queue}"),
            ),
        };
        let mut case = Case::laboratory(
            title,
            "tick20",
            link(&format!("rtt='{rtt}', loss='{loss}', {keys}")),
        );
        (case.name, case.game.duration) = (format!("{name}, {loss}"), Duration::from_secs(30));
        case.with_players(players)
            .with_warm_up(20)
            .with_entrants(&[Cubic, Off, Default, Shadow])
    };
    let cases = [0, 5, 40, 1000].map(|queue| ["0%", "3%"].map(|loss| case(queue, loss)));
    cases.into_iter().flatten().collect()
}

/// From a link's keys, with commas between them.
fn link(keys: &str) -> LinkConfig {
    let settings = Source::new("link", keys.replace(", ", "\n")).parse::<LinkSettings>();
    settings
        .expect("known keys")
        .config()
        .expect("valid settings")
}

impl Case {
    /// A steady path, with as many players as give steady percentiles.
    fn laboratory(title: &str, name: &str, link: LinkConfig) -> Self {
        let profile: Profile = name.parse().expect("a known profile");
        Self {
            title: title.into(),
            name: name.into(),
            game: Game {
                link,
                profile,
                players: (MESSAGES_PER_SECOND * profile.gap().mean().0.as_secs_f64()).ceil() as u64,
                input: false,
                download: false,
                warm_up: Duration::from_secs(5),
                duration: Duration::from_secs(20),
                seed: 1,
            },
            entrants: vec![Cubic, Default, Shadow],
            goals: Vec::new(),
            lossless: None,
            is_simulated: false,
        }
    }

    /// A hundred players of a 20 Hz game, under the two rules that hold on every path.
    pub fn real(title: impl AsRef<str>, link: LinkConfig) -> Self {
        let mut case = Self::laboratory(title.as_ref(), "tick20", link);
        case.game.duration = Duration::from_secs(25);
        case.with_players(100)
            .with_warm_up(12)
            .with_profile("tick20")
            .with_entrants(&[Cubic, Off, Rdb, Default, Shadow])
            .with_goals(&[
                NoLaterThanOff,
                UnbeatenByRdb,
                ShadowNoLaterThanRelay,
                ShadowBytes,
            ])
    }

    pub fn with_goals(mut self, goals: &[Goal]) -> Self {
        self.goals.extend(goals);
        self
    }

    fn with_entrants(mut self, entrants: &[Entrant]) -> Self {
        self.entrants = entrants.into();
        self
    }

    fn with_players(mut self, players: u64) -> Self {
        self.game.players = players;
        self
    }

    fn with_warm_up(mut self, seconds: u64) -> Self {
        self.game.warm_up = Duration::from_secs(seconds);
        self
    }

    /// For a profile whose sizes and gaps are fixed.
    fn with_profile(mut self, name: &str) -> Self {
        self.name = name.into();
        self.game.profile = name.parse().expect("a known profile");
        let reference = Self::laboratory("", name, link("rtt='130ms'"));
        self.lossless = Some(reference.with_players(PLAYERS_WITHOUT_LOSS).game);
        self
    }

    fn with_own_lossless(mut self) -> Self {
        let mut game = self.game.clone();
        game.link.loss = thintcp_link::Loss::None;
        self.lossless = Some(game);
        self
    }
}

/// Packets each second, as a measure of the CPU that one contender needs.
pub fn load(game: &Game) -> f64 {
    let segments = game.profile.size().mean().0.div_ceil(SEGMENT) as f64;
    let input = if game.input { 20.0 } else { 0.0 };
    let download = if game.download { 1000.0 } else { 0.0 };
    game.players as f64 * (segments / game.profile.gap().mean().0.as_secs_f64() + input) + download
}
