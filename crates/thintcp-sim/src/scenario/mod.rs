//! One checked combination of settings: a network, and the flows on it.

mod builder;
mod flow;
mod inputs;
mod topology;
mod traffic;

use std::fmt::Display;
use std::time::Duration;

use serde::Deserialize;
use thintcp_core::EndpointConfig;
use thintcp_settings::{Count, Rate, Size, Switch, TcpSettings, Time, ValueError};

pub use self::builder::{FlowBuilder, ScenarioBuilder};
use self::flow::FlowFile;
pub(crate) use self::flow::Group;
pub(crate) use self::inputs::Inputs;
use self::topology::LinkFile;
pub(crate) use self::topology::{Hop, Node, Topology};
pub(crate) use self::traffic::{Message, Messages, Traffic};

const MAX_GROUPS: usize = 256;
const MAX_FLOWS: u64 = 10_000;
const MAX_REPEATS: u32 = 1000;
const MAX_TIME: Duration = Duration::from_secs(7 * 24 * 3600);
const DEFAULT_DURATION: Duration = Duration::from_secs(60);
const DEFAULT_SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

/// A scenario as it is written.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ScenarioFile {
    name: Option<String>,
    duration: Option<Time>,
    #[serde(alias = "warmup")]
    warm_up: Time,
    seed: Option<Count>,
    repeats: Option<Count>,
    ipv6: Switch,
    shadow: Switch,
    mtu: Option<Size>,
    path_cache: Option<Switch>,
    max_redundant_rate: Option<Rate>,
    capture_at: Option<String>,
    sample_interval: Option<Time>,
    path: Option<LinkFile>,
    link: Vec<LinkFile>,
    tcp: TcpSettings,
    receiver: TcpSettings,
    flow: Vec<FlowFile>,
    // These two are taken out before; naming them here lets errors offer them.
    #[serde(rename = "sweep")]
    _sweep: (),
    #[serde(rename = "case")]
    _case: (),
}

/// A scenario that is known to run.
#[derive(Debug)]
pub(crate) struct Scenario {
    pub(crate) name: Option<String>,
    pub(crate) warm_up: Duration,
    pub(crate) duration: Duration,
    pub(crate) seed: u64,
    pub(crate) repeats: u32,
    pub(crate) ipv6: bool,
    pub(crate) endpoint: EndpointConfig,
    pub(crate) capture_at: Node,
    /// The step of the tidy time series, unless there are to be none.
    pub(crate) sample_interval: Option<Duration>,
    pub(crate) topology: Topology,
    pub(crate) groups: Vec<Group>,
}

/// What is wrong, and the dotted path of the key or table where.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) path: String,
    pub(crate) error: ValueError,
}

impl Fault {
    fn new(path: impl Display, problem: impl Display, remedy: impl Display) -> Self {
        Self {
            path: path.to_string(),
            error: ValueError::new(problem, remedy),
        }
    }

    /// An error among the settings of `table`; its first word is the key.
    fn within(table: &str, error: ValueError) -> Self {
        let key = error.problem().split(' ').next().unwrap_or_default();
        Self {
            path: format!("{table}.{key}"),
            error,
        }
    }
}

/// Names go into tables and plots.
fn check_name(path: impl Display, name: &str) -> Result<(), Fault> {
    if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
        return Err(Fault::new(
            path,
            "this name cannot be shown",
            "use one line of up to 200 bytes",
        ));
    }
    Ok(())
}

impl ScenarioFile {
    pub(crate) fn check(&self, inputs: &mut Inputs) -> Result<Scenario, Fault> {
        let repeats = self.repeats.map_or(1, |count| count.0);
        if !(1..=MAX_REPEATS).contains(&repeats) {
            let remedy = format!("use 1 to {MAX_REPEATS}");
            return Err(Fault::new(
                "repeats",
                format!("repeats cannot be {repeats}"),
                remedy,
            ));
        }
        let duration = self.duration.map_or(DEFAULT_DURATION, |time| time.0);
        if duration.is_zero() || duration.saturating_add(self.warm_up.0) > MAX_TIME {
            let remedy = "use a duration above zero, and at most 7 days with the warm-up";
            return Err(Fault::new(
                "duration",
                "the run's length is out of range",
                remedy,
            ));
        }
        if let Some(name) = &self.name {
            check_name("name", name)?;
        }
        let topology = Topology::new(self.path.as_ref(), &self.link, inputs)?;
        let groups = self.groups(&topology, self.warm_up.0 + duration, inputs)?;
        Ok(Scenario {
            name: self.name.clone(),
            warm_up: self.warm_up.0,
            duration,
            seed: self.seed.map_or(1, |seed| seed.0.into()),
            repeats,
            ipv6: self.ipv6.0,
            endpoint: self.endpoint()?,
            capture_at: match &self.capture_at {
                Some(name) => topology.find("capture_at", name)?,
                None => groups[0].from,
            },
            sample_interval: match self.sample_interval {
                Some(Time(interval)) => (!interval.is_zero()).then_some(interval),
                None => Some(DEFAULT_SAMPLE_INTERVAL),
            },
            topology,
            groups,
        })
    }

    fn groups(
        &self,
        topology: &Topology,
        end: Duration,
        inputs: &mut Inputs,
    ) -> Result<Vec<Group>, Fault> {
        if self.flow.is_empty() {
            return Err(Fault::new(
                "flow",
                "there is no traffic",
                "add [[flow]] with a line such as profile = \"bzflag\"",
            ));
        }
        self.tcp
            .config()
            .map_err(|error| Fault::within("tcp", error))?;
        self.tcp
            .merge(&self.receiver)
            .config()
            .map_err(|error| Fault::within("receiver", error))?;

        let mut groups: Vec<Group> = Vec::new();
        let mut flows = 0;
        for (number, flow) in (1..).zip(&self.flow) {
            let group = flow.check(number, self, topology, inputs)?;
            let fault = |key, problem: &str, remedy: &str| {
                Err(Fault::new(format!("flow.{number}.{key}"), problem, remedy))
            };
            flows += u64::from(group.count);
            if flows > MAX_FLOWS || number > MAX_GROUPS {
                let remedy =
                    format!("use up to {MAX_FLOWS} flows in up to {MAX_GROUPS} [[flow]] tables");
                return fault("count", "there are too many flows", &remedy);
            }
            if groups.iter().any(|other| other.name == group.name) {
                return fault("name", "an earlier flow has this name", "give each its own");
            }
            if group.start >= end {
                return fault(
                    "start",
                    "the flow starts after the run has ended",
                    "start it sooner, or raise duration",
                );
            }
            groups.push(group);
        }
        if self.path.is_some() && !topology.uses_path(&groups) {
            let remedy =
                "change the [[link]] tables instead; as a flag, that is --set link.KEY=VALUE";
            return Err(Fault::new(
                "path",
                "path joins server and client, which no flow or link uses",
                remedy,
            ));
        }
        Ok(groups)
    }

    fn endpoint(&self) -> Result<EndpointConfig, Fault> {
        let mut config = EndpointConfig::default();
        config.any_address = true;
        config.max_redundant_rate = self.max_redundant_rate.map(Rate::bytes_per_second);
        if self.path_cache == Some(Switch(false)) {
            config.path_cache = 0;
        }
        if let Some(Size(mtu)) = self.mtu {
            let least = if self.ipv6.0 { 1280 } else { 576 };
            config.mtu = u16::try_from(mtu)
                .ok()
                .filter(|&mtu| mtu >= least)
                .ok_or_else(|| {
                    Fault::new(
                        "mtu",
                        format!("mtu cannot be {mtu}"),
                        format!("use {least} to 65535"),
                    )
                })?;
        }
        Ok(config)
    }
}
