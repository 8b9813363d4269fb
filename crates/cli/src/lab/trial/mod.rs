//! A simulator's scenario, played over a live link.
//!
//! The client is always the kernel, so that two runs differ only in the server's TCP.

mod hosts;
mod player;

use std::rc::Rc;
use std::time::Duration;

use thintcp_sim::live::{Measurement, Trial};
use tokio::task::{JoinSet, LocalSet};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use self::hosts::Hosts;
pub(crate) use self::hosts::Sender;
use self::player::Player;
use super::runtime;
use crate::error::Result;

/// As in the simulator, traffic goes on for at most this long until the measured messages arrive.
const MAX_DRAIN: Duration = Duration::from_secs(60);

/// What a live run gave, and how far it can be trusted.
pub(crate) struct Played {
    pub(crate) measurement: Measurement,
    /// By how much the machine delayed a round trip beyond the link's settings, on average.
    pub(crate) lag: Duration,
    /// Why a connection failed, if any did.
    pub(crate) failure: Option<String>,
}

pub(crate) fn play(trial: &Trial, sender: &Sender) -> Result<Played> {
    LocalSet::new().block_on(&runtime()?, measure(trial, sender))
}

async fn measure(trial: &Trial<'_>, sender: &Sender) -> Result<Played> {
    let connections = trial.connections();
    let (mut hosts, ends) = Hosts::new(trial, sender, &connections)?;
    let origin = Instant::now();
    let measured = origin + trial.measured().start..origin + trial.measured().end;

    let (mut players, mut running) = (Vec::new(), JoinSet::new());
    for (connection, ends) in connections.into_iter().zip(ends) {
        let player = Rc::new(Player::new(connection, origin, measured.clone()));
        running.spawn_local(Rc::clone(&player).play(ends));
        players.push(player);
    }

    sleep_until(measured.start).await;
    hosts.wire.take_delays();
    let mut failure = None;
    while let Ok(Some(ended)) = timeout_at(measured.end, running.join_next()).await {
        let error = ended.expect("a player does not panic").err();
        failure = failure.or(error.map(|error| error.to_string()));
    }
    let [down, up] = hosts.wire.take_delays();
    while !running.is_empty()
        && measured.end.elapsed() < MAX_DRAIN
        && players.iter().any(|player| player.owes())
    {
        sleep(Duration::from_millis(20)).await;
    }

    let mut measurement = Measurement::new(trial, down.queueing());
    (players.iter()).for_each(|player| player.settle(&mut measurement));
    hosts.wire.stop()?;
    Ok(Played {
        measurement,
        lag: down.lag() + up.lag(),
        failure,
    })
}
