//! The same game in the simulator, which needs no device and no privilege.

use thintcp_link::Loss;
use thintcp_settings::{Source, Time};
use thintcp_sim::Study;
use thintcp_sim::latency::Latencies;

use super::{Daemon, Game, INPUT, Outcome};
use crate::error::{Error, Result};

impl Game {
    /// Plays on a virtual clock. Of the daemon's settings, redundancy and controller apply.
    pub fn simulate(&self, daemon: &Daemon) -> Result<Outcome> {
        let report =
            Study::parse(&Source::new("the demo's scenario", self.scenario(daemon)))?.run();
        let flows = &report.runs[0].flows;
        let players = &flows[0];
        let silent = || Error::new("no message was sent").fix("use a longer --duration");
        Ok(Outcome {
            name: daemon.to_string(),
            latency_ms: players.latency_ms.ok_or_else(silent)?,
            latencies: Latencies::default(),
            bytes_per_message: players.wire_bytes_per_message,
            undelivered: players.undelivered,
            dropped_players: players.failed,
            download_mbit_s: flows.get(1).and_then(|download| download.goodput_mbit),
        })
    }

    fn scenario(&self, Daemon(tcp): &Daemon) -> String {
        let Self {
            link,
            profile,
            players,
            ..
        } = self;
        let mut path = format!(
            "delay = '{}'\nqueue = {}\n",
            Time(link.delay),
            link.queue.limit
        );
        path.extend(link.rate.map(|rate| format!("rate = '{rate}bit'\n")));
        match link.loss {
            Loss::Random(share) => path += &format!("loss = {share}\n"),
            Loss::Bursts { share, mean, .. } => {
                path += &format!("loss = {share}\nburst = '{}'\n", Time(mean))
            }
            _ => {}
        }
        let mut text = format!(
            "warm_up = '{}'\nduration = '{}'\nseed = {}\nrepeats = 1\n[path]\n{path}\
             [[flow]]\nprofile = '{profile}'\ncount = {players}\nreply = '{}'\n\
             tcp = {{ redundancy = '{}', cc = '{}' }}\n",
            Time(self.warm_up),
            Time(self.duration),
            self.seed as u32,
            if self.input { INPUT } else { "none" },
            tcp.redundancy,
            tcp.congestion,
        );
        text.extend(self.download.then_some("[[flow]]\ntransfer = 'endless'\n"));
        text
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use thintcp_tun::{Config, Redundancy};

    use super::*;

    #[test]
    fn only_the_duration_is_measured() {
        let game = Game {
            link: Default::default(),
            profile: "tick20".parse().unwrap(),
            players: 2,
            input: true,
            download: false,
            warm_up: Duration::from_secs(5),
            duration: Duration::from_secs(3),
            seed: 1,
        };
        let mut config = Config::default();
        config.redundancy = Redundancy::Fixed(3);
        config.congestion = "vegas:alpha=1,beta=3".parse().unwrap();
        let outcome = game.simulate(&Daemon(config)).unwrap();
        assert_eq!(outcome.latency_ms.count, 2 * 3 * 20);
    }
}
