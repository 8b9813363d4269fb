//! Scenarios that a program puts together, in place of a file.

use std::time::Duration;

use thintcp_link::LinkConfig;
use thintcp_settings::{Count, Size, Switch, TcpSettings, Time, ValueError};

use super::flow::{Amount, FlowFile, Reply};
use super::{Inputs, Scenario, ScenarioFile};
use crate::traffic::{Profile, Write};

/// Flows from a server to its clients, over one link: a scenario file's `[path]`.
///
/// Each method is named after a key of such a file, and has its default.
///
/// ```
/// use std::time::Duration;
/// use thintcp_link::{LinkConfig, Preset};
/// use thintcp_sim::{FlowBuilder, ScenarioBuilder, Study};
///
/// let mut path = LinkConfig::default();
/// path.recording = Some(Preset::Wifi.generate(7));
/// let scenario = ScenarioBuilder::new(path)
///     .duration(Duration::from_secs(10))
///     .flow(FlowBuilder::profile("tick20".parse()?).count(5));
///
/// let report = Study::from_cases([("wifi", scenario)])?.run();
/// assert!(report.runs[0].all.late_per_1000.is_some());
/// # Ok::<(), thintcp_settings::ValueError>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ScenarioBuilder {
    file: ScenarioFile,
    forward: LinkConfig,
    reverse: LinkConfig,
}

impl ScenarioBuilder {
    /// A scenario without flows, with `path` in each direction.
    pub fn new(path: LinkConfig) -> Self {
        Self {
            file: ScenarioFile {
                path: Some(Default::default()),
                ..ScenarioFile::default()
            },
            reverse: path.reversed(),
            forward: path,
        }
    }

    /// Other settings for the way back to the server.
    pub fn reverse(mut self, path: LinkConfig) -> Self {
        self.reverse = path;
        self
    }

    /// The time before measuring.
    pub fn warm_up(mut self, time: Duration) -> Self {
        self.file.warm_up = Time(time);
        self
    }

    /// The measured time.
    pub fn duration(mut self, time: Duration) -> Self {
        self.file.duration = Some(Time(time));
        self
    }

    /// The first seed.
    pub fn seed(mut self, seed: u32) -> Self {
        self.file.seed = Some(Count(seed));
        self
    }

    /// How many seeds to run.
    pub fn repeats(mut self, repeats: u32) -> Self {
        self.file.repeats = Some(Count(repeats));
        self
    }

    /// The step of the time series that [`Study::run_tidy`](crate::Study::run_tidy) writes.
    pub fn sample_interval(mut self, time: Duration) -> Self {
        self.file.sample_interval = Some(Time(time));
        self
    }

    /// Whether the hosts use IPv6.
    pub fn ipv6(mut self, ipv6: bool) -> Self {
        self.file.ipv6 = Switch(ipv6);
        self
    }

    /// Whether the senders' copies come from beside their TCP, as in shadow mode.
    pub fn shadow(mut self, shadow: bool) -> Self {
        self.file.shadow = Switch(shadow);
        self
    }

    /// The TCP settings of all flows.
    pub fn tcp(mut self, settings: TcpSettings) -> Self {
        self.file.tcp = settings;
        self
    }

    /// Adds some flows.
    pub fn flow(mut self, flow: FlowBuilder) -> Self {
        self.file.flow.push(flow.0);
        self
    }

    pub(crate) fn check(self) -> Result<Scenario, ValueError> {
        let checked = self.file.check(&mut Inputs::new(""));
        let mut scenario = checked.map_err(|fault| fault.error)?;
        for (hop, config) in (scenario.topology.hops.iter_mut()).zip([self.forward, self.reverse]) {
            (config.validate()).map_err(|error| ValueError::new(error, "change this setting"))?;
            hop.config = super::topology::simulated(config);
        }
        Ok(scenario)
    }
}

/// Connections with the same kind of traffic: a scenario file's `[[flow]]`.
#[derive(Debug, Clone)]
#[must_use]
pub struct FlowBuilder(FlowFile);

impl FlowBuilder {
    /// Messages drawn from a profile.
    pub fn profile(profile: Profile) -> Self {
        Self(FlowFile {
            profile: Some(profile),
            ..FlowFile::default()
        })
    }

    /// These messages from the sender, and those back, timed from the handshake.
    pub fn writes(writes: &[Write], replies: &[Write]) -> Self {
        let listed = |writes: &[Write]| {
            let entry = |write: &Write| (Time(write.at), Size(write.size as u64));
            Some(writes.iter().map(entry).collect())
        };
        Self(FlowFile {
            writes: listed(writes),
            reply_writes: listed(replies),
            ..FlowFile::default()
        })
    }

    /// A download of so many bytes, or without end.
    pub fn transfer(bytes: Option<u64>) -> Self {
        Self(FlowFile {
            transfer: Some(Amount(bytes)),
            ..FlowFile::default()
        })
    }

    /// How many connections there are.
    pub fn count(mut self, count: u32) -> Self {
        self.0.count = Some(Count(count));
        self
    }

    /// The messages that the receivers send back, if any.
    pub fn reply(mut self, profile: Option<Profile>) -> Self {
        self.0.reply = Some(Reply(profile));
        self
    }

    /// Whether all receivers have the same address.
    pub fn one_address(mut self, shared: bool) -> Self {
        self.0.one_address = Switch(shared);
        self
    }

    /// TCP settings that replace the scenario's.
    pub fn tcp(mut self, settings: TcpSettings) -> Self {
        self.0.tcp = settings;
        self
    }
}
