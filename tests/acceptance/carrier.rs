//! The round trip through `thintcp connect` and `--carrier`, both run by an ordinary user.

use std::fmt::{self, Display};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use thintcp_cli::error::Result;
use thintcp_cli::lab::{Game, Kernel, Passage, Score, Server};
use thintcp_link::{LinkConfig, Loss, Recording};
use thintcp_tests::{Host, Process, Site, User, accept, connect, workspace_root};

/// The laboratory's server.
const SERVER: &str = "10.77.0.2";
const LOCAL: &str = "127.0.0.1:7000";

/// A program at each end, with the line that says when it is ready.
struct Programs {
    name: &'static str,
    server: (String, &'static str),
    player: (String, &'static str),
}

impl Programs {
    fn thintcp(user: &User) -> Self {
        let daemon = format!("--carrier 0.0.0.0:7001 --backend {LOCAL}");
        let helper = format!("connect {SERVER}:7000 --carrier-port 7001 --listen {LOCAL}");
        Self {
            name: "thintcp",
            server: (user.words("thintcp-tun", &daemon), ".sock"),
            player: (user.words("thintcp", &helper), "Listening on"),
        }
    }

    fn kcp(name: &'static str, fec: u8) -> Self {
        let tunnel = |flags: String| {
            (
                format!("target/tools/kcp -fec {fec} {flags}"),
                "Listening on",
            )
        };
        Self {
            name,
            server: tunnel(format!("-server -listen :7001 -target {LOCAL}")),
            player: tunnel(format!("-listen {LOCAL} -target {SERVER}:7001")),
        }
    }
}

fn start((words, ready): &(String, &str)) -> Result<Server> {
    let mut command = Command::new("env");
    command.args(words.split_whitespace());
    let process = Process::spawn(command.current_dir(workspace_root()));
    process.wait_for(ready);
    let (address, parts) = (LOCAL.parse().unwrap(), Box::new(process));
    Ok(Server { address, parts })
}

impl Passage for Programs {
    fn before_server(&self, _port: u16) -> Result<Server> {
        start(&self.server)
    }

    fn before_players(&self, _server: SocketAddr) -> Result<Server> {
        start(&self.player)
    }
}

impl Display for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

fn game(profile: &str, players: u64, link: LinkConfig, [warm_up, duration]: [u64; 2]) -> Game {
    Game {
        link,
        profile: profile.parse().unwrap(),
        players,
        input: false,
        download: false,
        warm_up: Duration::from_secs(warm_up),
        duration: Duration::from_secs(duration),
        seed: 1,
    }
}

fn distant(loss: f64) -> LinkConfig {
    let mut link = LinkConfig::default();
    (link.delay, link.loss) = (Duration::from_millis(65), Loss::Random(loss));
    link
}

/// Prints and returns the scores of Linux, thintcp and the `others`.
fn play(label: &str, game: &Game, others: &[Programs]) -> Vec<Score> {
    let (user, linux) = (User::new(), "cubic".parse::<Kernel>().unwrap());
    let thintcp = Programs::thintcp(&user);
    let mut passages: Vec<&dyn Passage> = vec![&linux, &thintcp];
    passages.extend(others.iter().map(|other| other as &dyn Passage));
    let scores = game.play_round_trips(&passages).unwrap();
    for score in &scores {
        let (run, ms) = (&score.outcome, score.outcome.latency_ms);
        println!(
            "{label}, {:<13} p50 {:.2}, p99 {:.0}, p99.9 {:.0} ms of {}; {:.1} late per 1,000; {:.0} B",
            run.name,
            ms.p50,
            ms.p99,
            ms.p999,
            ms.count,
            score.late_per_1000,
            bytes(score),
        );
        assert_eq!(run.dropped_players, 0);
    }
    scores
}

fn bytes(score: &Score) -> f64 {
    score.outcome.bytes_per_message.unwrap()
}

fn assert_meets_its_goal_and_beats_kcp(profile: &str, players: u64) {
    let kcp = [Programs::kcp("KCP", 0), Programs::kcp("KCP, 2+2 FEC", 2)];
    let game = game(profile, players, distant(0.05), [6, 30]);
    let scores = play(profile, &game, &kcp);
    let ours = scores[1].outcome.latency_ms;
    assert!(ours.p99 <= 160.0 && ours.p999 <= 200.0);
    let mut theirs = scores[2..].iter().map(|score| score.outcome.latency_ms);
    assert!(theirs.all(|kcp| ours.p99 < kcp.p99 && ours.p999 < kcp.p999));
}

#[test]
fn tick20_under_loss() {
    assert_meets_its_goal_and_beats_kcp("tick20", 25);
}

#[test]
fn bzflag_under_loss() {
    assert_meets_its_goal_and_beats_kcp("bzflag", 12);
}

#[test]
fn wow_under_loss() {
    assert_meets_its_goal_and_beats_kcp("wow", 100);
}

/// One process plays all helpers and another the link, so more players would fill two cores.
#[test]
fn a_recorded_path_has_a_fifth_of_the_late_messages_of_linux() {
    let file = std::env::var("RECORDING").expect("RECORDING names a recorded path's CSV file");
    let mut link = LinkConfig::default();
    link.recording = Some(Recording::from_csv(std::fs::File::open(file).unwrap()).unwrap());
    let scores = play("recorded", &game("tick20", 40, link, [12, 45]), &[]);
    assert!(scores[1].late_per_1000 <= scores[0].late_per_1000 / 5.0);
}

/// The warm-up is as long as tick20 takes to send the messages after which copies stop. wow
/// takes seven minutes for those, so here it misses the goal for bytes, as the manual says.
#[test]
fn a_clean_path_costs_few_bytes_and_little_time() {
    let met = thread::scope(|scope| {
        let games = [("tick20", 5), ("bzflag", 3), ("wow", 20)].map(|(profile, players)| {
            scope.spawn(move || {
                play(
                    profile,
                    &game(profile, players, distant(0.0), [75, 15]),
                    &[],
                )
            })
        });
        games.map(|game| {
            let scores = game.join().unwrap();
            let added = scores[1].outcome.latency_ms.p50 - scores[0].outcome.latency_ms.p50;
            (bytes(&scores[1]) <= 1.25 * bytes(&scores[0]), added < 0.5)
        })
    });
    let [tick20, bzflag, (_, wow_is_prompt)] = met;
    assert!(
        [tick20, bzflag] == [(true, true); 2] && wow_is_prompt,
        "{met:?}"
    );
}

/// The Mbit/s from `server` to `player` between two times, in seconds.
fn download(mut player: TcpStream, mut server: TcpStream, [from, until]: [f64; 2]) -> f64 {
    thread::spawn(move || while server.write_all(&[0; 1 << 16]).is_ok() {});
    let (start, mut buffer, mut count) = (Instant::now(), vec![0; 1 << 18], 0);
    while start.elapsed().as_secs_f64() < until {
        let len = player.read(&mut buffer).unwrap();
        assert!(len > 0);
        count += len * usize::from(start.elapsed().as_secs_f64() > from);
    }
    count as f64 * 8e-6 / (until - from)
}

/// The carrier's part of the two downloads, if both have this controller.
fn share_of_a_link(controller: &str) -> f64 {
    let (site, user) = (
        Site::lossy("--rtt 50ms --rate 10Mbit --queue 100"),
        User::new(),
    );
    let backend = site.listen("0.0.0.0:7000");
    let _daemon = user.daemon(
        &site.server,
        &format!("--carrier 7001 --backend {LOCAL} --cc {controller}"),
    );
    let _helper = user.connect(&site.players, "10.77.0.1:7000 --carrier-port 7001");
    // Set before the handshake: a socket that began under BBR would go on pacing.
    let listener = socket2::SockRef::from(&backend);
    listener.set_tcp_congestion(controller.as_bytes()).unwrap();
    let [carried, linux] =
        [LOCAL, "10.77.0.1:7000"].map(|address| (site.connect(address), accept(&backend)));
    let downloads = [carried, linux]
        .map(|(player, server)| thread::spawn(|| download(player, server, [10.0, 60.0])));
    let [carried, linux] = downloads.map(|download| download.join().unwrap());
    println!("{controller}: the carrier {carried:.2} Mbit/s, Linux {linux:.2}");
    carried / (carried + linux)
}

#[test]
fn a_download_shares_a_link_evenly_with_linux() {
    let shares = ["cubic", "bbr"].map(|name| thread::spawn(|| share_of_a_link(name)));
    let shares = shares.map(|share| share.join().unwrap());
    assert!(
        shares.iter().all(|share| (0.4..=0.6).contains(share)),
        "{shares:?}"
    );
}

#[test]
fn a_download_reaches_a_gigabit_on_loopback() {
    let (host, user) = (Host::new(), User::new());
    let backend = host.enter(|| TcpListener::bind(LOCAL)).unwrap();
    let _helper = user.connect(&host, &format!("{LOCAL} --carrier-port 7001 --listen 7002"));
    let rates = ["cubic", "bbr"].map(|name| {
        let daemon = user.daemon(
            &host,
            &format!("--carrier 7001 --backend {LOCAL} --cc {name}"),
        );
        let player = connect(&host, "127.0.0.1:7002").unwrap();
        let rate = download(player, accept(&backend), [1.0, 4.0]);
        println!("loopback, {name}: {rate:.0} Mbit/s");
        // Else the helper has fallen back, and this was the kernel's speed.
        daemon.wait_for(" closed ");
        rate
    });
    assert!(rates.iter().all(|&rate| rate >= 1000.0));
}
