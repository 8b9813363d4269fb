//! The same game in the simulator, which needs no device and no privilege.

use thintcp_settings::TcpSettings;
use thintcp_sim::latency::Latencies;
use thintcp_sim::{FlowBuilder, ScenarioBuilder, Study};
use thintcp_tun::Config;

use super::{Daemon, Game, Outcome, Score, Shadowed};
use crate::error::{Context, Error, Result};

impl Game {
    /// Like [`play_simulated`](Self::play_simulated), with only the outcome.
    pub fn simulate(&self, daemon: &Daemon) -> Result<Outcome> {
        self.play_simulated(daemon).map(|score| score.outcome)
    }

    /// Plays on a virtual clock. Of the daemon's settings, redundancy and controller apply.
    pub fn play_simulated(&self, daemon: &Daemon) -> Result<Score> {
        self.score(daemon.to_string(), self.scenario(&daemon.0))
    }

    /// The same in shadow mode, where thintcp without redundancy stands for the kernel's TCP.
    pub(crate) fn play_simulated_shadow(&self, shadowed: &Shadowed) -> Result<Score> {
        self.score(
            shadowed.to_string(),
            self.scenario(&shadowed.0).shadow(true),
        )
    }

    fn score(&self, name: String, scenario: ScenarioBuilder) -> Result<Score> {
        let study = Study::from_cases([(name.clone(), scenario)]);
        let report = study.context("cannot simulate this game")?.run();
        let flows = &report.runs[0].flows;
        let players = &flows[0];
        let silent = || Error::new("no message was sent").fix("use a longer --duration");
        Ok(Score {
            outcome: Outcome {
                name,
                latency_ms: players.latency_ms.ok_or_else(silent)?,
                latencies: Latencies::default(),
                bytes_per_message: players.wire_bytes_per_message,
                undelivered: players.undelivered,
                dropped_players: players.failed,
                download_mbit_s: flows.get(1).and_then(|download| download.goodput_mbit),
            },
            late_per_1000: players.late_per_1000.ok_or_else(silent)?,
            excess_ms: players.excess_ms.ok_or_else(silent)?,
        })
    }

    fn scenario(&self, config: &Config) -> ScenarioBuilder {
        let mut tcp = TcpSettings::default();
        tcp.redundancy = Some(config.redundancy);
        tcp.cc = Some(config.congestion.clone());
        let players = FlowBuilder::profile(self.profile)
            .count(u32::try_from(self.players).unwrap_or(u32::MAX))
            .reply(self.input())
            .tcp(tcp);
        let scenario = ScenarioBuilder::new(self.link.clone())
            .warm_up(self.warm_up)
            .duration(self.duration)
            .seed(self.seed as u32)
            .flow(players);
        if self.download {
            scenario.flow(FlowBuilder::transfer(None))
        } else {
            scenario
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use thintcp_tun::Redundancy;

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
