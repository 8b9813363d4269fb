//! One contender's game: its two namespaces, its link, and what was measured.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use thintcp_sim::traffic::Write;
use thintcp_tun::IpNet;
use tokio::net::TcpSocket;

use super::{
    Contender, Game, Kernel, Namespace, Outcome, PLAYERS, Passage, Plug, SERVER, Score, Wire,
    Worker, echo,
};
use crate::error::{Error, Result};
use crate::traffic::{self, Measured, Part, Tally};

/// How long the last measured messages are waited for, beyond a round trip.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Lane {
    name: String,
    sent: Tally,
    received: Tally,
    downloaded: Tally,
    /// How often a message crosses the link, from the server's direction on.
    directions: usize,
    _parts: Vec<Box<dyn Send>>,
    wire: Wire,
}

impl Lane {
    pub(super) fn new(
        game: &Game,
        contender: &dyn Contender,
        period: &Range<SystemTime>,
    ) -> Result<Self> {
        let (near, far, wire) = wired_hosts(game)?;
        let part = |profile, seed| Part::following(profile, seed, Measured::During(period.clone()));
        let mut parts = Vec::new();
        let mut start = |contender: &dyn Contender, server: Part, client: Part, count| -> Result {
            let server = near.enter(|| contender.serve(server))?;
            let clients = far.enter(|| join(&wire, server.address, client, count))?;
            parts.extend([Box::new(clients), server.parts]);
            Ok(())
        };

        let (server, players) = (
            part(Some(game.profile), game.seed),
            part(game.input(), !game.seed),
        );
        let (sent, received) = (server.tally.clone(), players.tally.clone());
        start(contender, server, players, game.players)?;

        let (mut source, sink) = (part(None, 0), part(None, 0));
        let downloaded = sink.tally.clone();
        if game.download {
            let (at, size) = (Duration::ZERO, 1 << 16);
            source.writes = Arc::new(move |_| Box::new(std::iter::repeat(Write { at, size })));
            let Ok(cubic) = "cubic".parse::<Kernel>();
            start(&cubic, source, sink, 1)?;
        }
        Ok(Self {
            name: contender.to_string(),
            sent,
            received,
            downloaded,
            directions: 1,
            _parts: parts,
            wire,
        })
    }

    pub(super) fn echoing(
        game: &Game,
        passage: &dyn Passage,
        period: &Range<SystemTime>,
    ) -> Result<Self> {
        let (near, far, wire) = wired_hosts(game)?;
        let echo = near.enter(|| echo::start(passage.controller()))?;
        let server = near.enter(|| passage.before_server(echo::PORT))?;
        let entrance = far.enter(|| passage.before_players(server.address))?;

        let measured = Measured::During(period.clone());
        let part = Part::following(Some(game.profile), game.seed, measured);
        let (tally, count) = (part.tally.clone(), game.players);
        let (address, controller) = (entrance.address, passage.controller().map(str::to_owned));
        let own_delay = wire.round_trips();
        let connect = move |number| {
            let connecting = traffic::connect(address, controller.clone());
            (connecting, Some(own_delay(number as u32)))
        };
        let play = async move || part.dial_known_paths(count, connect).await;
        let players = far.enter(|| Worker::start(|| Ok(play)))?;
        Ok(Self {
            name: passage.to_string(),
            sent: tally.clone(),
            received: tally,
            downloaded: Tally::default(),
            directions: 2,
            _parts: vec![
                Box::new(players),
                entrance.parts,
                server.parts,
                Box::new(echo),
            ],
            wire,
        })
    }

    pub(super) fn measure(self, game: &Game, period: &Range<SystemTime>) -> Result<Score> {
        let counts_at = |time: SystemTime| {
            sleep(time.duration_since(SystemTime::now()).unwrap_or_default());
            let downloaded = self.downloaded.update(|report| report.bytes_received);
            let stats = self.wire.stats();
            let crossed = stats[..self.directions].iter().map(|link| link.bytes);
            [crossed.sum(), downloaded].map(|count| count as f64)
        };
        let (before, after) = (counts_at(period.start), counts_at(period.end));
        let [wire_bytes, downloaded] = [0, 1].map(|i| after[i] - before[i]);

        let sent = || self.sent.update(|report| report.measured_sent);
        let missing = || sent().saturating_sub(self.received.update(|r| r.latency.count()));
        let waited = || period.end.elapsed().unwrap_or_default();
        while missing() > 0 && waited() < GRACE + 2 * game.link.delay {
            sleep(Duration::from_millis(20));
        }

        let (mut report, mut lateness) = (self.received)
            .update_with_lateness(|report, lateness| (report.clone(), lateness.clone()));
        let undelivered = sent().saturating_sub(report.latency.count());
        for _ in 0..undelivered {
            report.latency.record(waited());
            lateness.record_undelivered(waited(), game.link.delay * self.directions as u32);
        }
        let figures = report
            .latency
            .percentiles()
            .zip(lateness.per_1000())
            .zip(lateness.excess());
        let ((latency_ms, late_per_1000), excess_ms) = figures.ok_or_else(|| {
            let cause = report.first_failure.as_deref();
            Error::new(format!(
                "{} sent no message while it was measured",
                self.name
            ))
            .cause(cause.unwrap_or("no player had joined, or none was due a message"))
            .fix("use a longer --duration or --warm-up, or less --loss")
        })?;
        let absent = game.players - report.connections;
        let outcome = Outcome {
            name: self.name.clone(),
            latency_ms,
            latencies: report.latency,
            bytes_per_message: (!game.download).then(|| wire_bytes / sent() as f64),
            undelivered,
            dropped_players: report.failures.max(absent),
            download_mbit_s: (game.download)
                .then(|| downloaded * 8e-6 / game.duration.as_secs_f64()),
        };
        Ok(Score {
            outcome,
            late_per_1000,
            excess_ms,
        })
    }
}

/// The server's host, the players', and the link between them.
fn wired_hosts(game: &Game) -> Result<(Namespace, Namespace, Wire)> {
    let (near, far) = (Namespace::new()?, Namespace::new()?);
    let plug = |host, ip: Ipv4Addr| Plug::new(host, "wan0", &[IpNet::new_assert(ip.into(), 24)]);
    let mut link = game.link.clone();
    link.players = u32::try_from(game.players).ok().filter(|&count| count > 0);
    let plugs = [plug(&near, SERVER)?, plug(&far, PLAYERS)?];
    let wire = Wire::new(plugs, &link, game.seed)?;
    Ok((near, far, wire))
}

/// Each client gets its port first, so that the wire knows whose it is from its
/// first SYN on, whichever handshakes are lost and whatever order they end in.
fn join(wire: &Wire, server: SocketAddr, part: Part, count: u64) -> Result<Worker> {
    let enroll = wire.enroller();
    let connect = move |number: u64| {
        let bound = bound_socket();
        let own_delay = (bound.as_ref().ok()).map(|(_, own)| enroll([server, *own], number as u32));
        (async move { bound?.0.connect(server).await }, own_delay)
    };
    Worker::start(|| Ok(async move || part.dial_known_paths(count, connect).await))
}

fn bound_socket() -> io::Result<(TcpSocket, SocketAddr)> {
    let any_port = SocketAddr::from((PLAYERS, 0));
    let socket = traffic::socket(any_port, None)?;
    socket.bind(any_port)?;
    let address = socket.local_addr()?;
    Ok((socket, address))
}
