//! One seed of one combination, in terms that a real network can follow.

use std::iter;
use std::ops::Range;
use std::time::Duration;

use thintcp_core::{Config, EndpointConfig};
use thintcp_link::LinkConfig;
use thintcp_settings::ValueError;

use super::Measurement;
use crate::Study;
use crate::scenario::{Messages, Scenario, Traffic};
use crate::world::{Draw, Watch, World, link_seeds};

/// Flows from a server to a client, over one link.
#[derive(Debug, Clone, Copy)]
pub struct Trial<'a> {
    pub(super) point: usize,
    pub(super) seed: u64,
    pub(super) scenario: &'a Scenario,
}

/// What one connection does, with the times and sizes that it has in the simulator.
pub struct Connection<'a> {
    /// The place of its `[[flow]]` table.
    pub group: usize,
    /// When the client connects.
    pub start: Duration,
    /// When it ends, if it has not by itself.
    pub stop: Option<Duration>,
    /// The server's settings.
    pub tcp: &'a Config,
    /// What the server writes, and what the client does.
    pub scripts: [Script; 2],
}

/// One end's writes.
pub type Script = Box<dyn Iterator<Item = Message> + Send>;

/// One write.
#[derive(Debug, Clone, Copy)]
pub struct Message {
    /// Its time after the handshake.
    pub at: Duration,
    /// Its bytes.
    pub size: u64,
    /// Whether its latency counts.
    pub timed: bool,
}

impl Study {
    /// Every seed of every combination, or why one of them cannot run live.
    #[doc(hidden)]
    pub fn trials(&self) -> Result<Vec<Trial<'_>>, ValueError> {
        (self.points.iter()).try_for_each(|point| check(&point.scenario))?;
        let trial = |(point, repeat): (usize, u32)| {
            let scenario = &self.points[point].scenario;
            Trial {
                point,
                seed: scenario.seed + u64::from(repeat),
                scenario,
            }
        };
        Ok(self.jobs().map(trial).collect())
    }
}

fn check(scenario: &Scenario) -> Result<(), ValueError> {
    if scenario.topology.hops.len() > 2 {
        return Err(ValueError::new(
            "a live run has one link, and this scenario has several",
            "describe the bottleneck as [path], and remove the [[link]] tables",
        ));
    }
    for group in &scenario.groups {
        let (problem, remedy) = if group.traffic.is_background() {
            ("sends UDP or requests", "use a transfer or messages")
        } else if group.shadow.is_some() {
            ("is in shadow mode", "remove the key shadow")
        } else if group.own_clock {
            ("keeps its own clock", "remove the key own_clock")
        } else if group.from != scenario.groups[0].from {
            ("runs against the first", "give all the same from and to")
        } else {
            continue;
        };
        let problem = format!("the flow {:?} {problem}, which cannot run live", group.name);
        return Err(ValueError::new(problem, remedy));
    }
    Ok(())
}

impl<'a> Trial<'a> {
    /// The hop towards the client.
    fn forward(&self) -> usize {
        usize::from(self.scenario.topology.hops[0].from != self.scenario.groups[0].from)
    }

    /// The settings and the seed of the way to the client, and of the way back.
    pub fn links(&self) -> [(LinkConfig, u64); 2] {
        [self.forward(), 1 - self.forward()].map(|hop| {
            let mut config = self.scenario.topology.hops[hop].config.clone();
            config.keep_dropped = false;
            config.players = Some(self.connection_count()).filter(|&count| count > 0);
            (config, link_seeds(self.seed, 0)[hop])
        })
    }

    /// The time that counts.
    pub fn measured(&self) -> Range<Duration> {
        self.scenario.warm_up..self.scenario.warm_up + self.scenario.duration
    }

    /// The server's stack.
    pub fn endpoint(&self) -> &'a EndpointConfig {
        &self.scenario.endpoint
    }

    /// Whether the hosts use IPv6.
    pub fn is_ipv6(&self) -> bool {
        self.scenario.ipv6
    }

    /// Whether some flow sends as fast as it can.
    pub fn has_transfer(&self) -> bool {
        (self.scenario.groups.iter()).any(|group| group.traffic.is_bulk())
    }

    /// The server's settings for each `[[flow]]` table.
    pub fn groups(&self) -> impl Iterator<Item = &'a Config> + use<'a> {
        self.scenario.groups.iter().map(|group| &group.sender)
    }

    /// How many [`connections`](Self::connections) there are.
    pub fn connection_count(&self) -> u32 {
        self.scenario.groups.iter().map(|group| group.count).sum()
    }

    /// All connections, in the order of their stretches of a recording.
    pub fn connections(&self) -> Vec<Connection<'a>> {
        let mut connections = Vec::new();
        for (index, group) in self.scenario.groups.iter().enumerate() {
            for member in 0..group.count {
                let draw = Draw::new(self.scenario, self.seed, index, member);
                connections.push(Connection {
                    group: index,
                    start: draw.start,
                    stop: group.stop,
                    tcp: &group.sender,
                    scripts: scripts(&group.traffic, draw.seeds),
                });
            }
        }
        connections
    }

    /// Runs it in the simulator.
    pub fn simulate(&self) -> Measurement {
        let outcome = World::new(self.scenario, self.seed, Watch::default()).run(|_| {});
        Measurement {
            queue_delay_ms: outcome.hops[self.forward()].queue_delay_ms(),
            groups: outcome.groups,
        }
    }
}

fn scripts(traffic: &Traffic, seeds: [u64; 2]) -> [Script; 2] {
    let script = |messages: &Messages, seed| -> Script {
        Box::new(messages.writes(seed).map(|message| Message {
            at: message.write.at,
            size: message.write.size as u64,
            timed: message.timed,
        }))
    };
    let silence = || -> Script { Box::new(iter::empty()) };
    match traffic {
        Traffic::Messages { messages, reply } => [
            script(messages, seeds[0]),
            (reply.as_ref()).map_or_else(silence, |reply| script(reply, seeds[1])),
        ],
        Traffic::Transfer(size) => {
            let all = Message {
                at: Duration::ZERO,
                size: size.unwrap_or(u64::MAX),
                timed: false,
            };
            [Box::new(iter::once(all)), silence()]
        }
        Traffic::Exchanges { .. } | Traffic::Datagrams { .. } => [silence(), silence()],
    }
}
