//! A `[[flow]]` table: some connections that carry the same kind of traffic.

use std::path::PathBuf;
use std::str::FromStr;

use std::time::Duration;

use serde::Deserialize;
use thintcp_core::{Config, Redundancy};
use thintcp_settings::{
    Count, Rate, Size, Switch, TcpSettings, Time, ValueError, deserialize_from_str,
};

use super::traffic::{Messages, Traffic};
use super::{Fault, Inputs, Node, ScenarioFile, Topology, check_name};
use crate::traffic::{Distribution, Profile, Write};

const DEFAULT_SPREAD: Duration = Duration::from_secs(1);
const DEFAULT_REQUEST: u64 = 300;
const DEFAULT_THINK: Time = Time(Duration::from_secs(1));
const DEFAULT_DATAGRAM: u64 = 1000;
const MAX_BURST: u32 = 10_000;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FlowFile {
    pub(super) name: Option<String>,
    pub(super) from: Option<String>,
    pub(super) to: Option<String>,
    pub(super) count: Option<Count>,
    pub(super) one_address: Switch,
    pub(super) start: Time,
    pub(super) spread: Option<Time>,
    pub(super) stop: Option<Time>,
    pub(super) profile: Option<Profile>,
    pub(super) size: Option<Distribution<Size>>,
    pub(super) gap: Option<Distribution<Time>>,
    pub(super) burst: Option<Count>,
    pub(super) own_clock: Switch,
    pub(super) writes: Option<Vec<(Time, Size)>>,
    pub(super) reply_writes: Option<Vec<(Time, Size)>>,
    pub(super) capture: Option<PathBuf>,
    pub(super) connection: Option<String>,
    pub(super) reply: Option<Reply>,
    pub(super) transfer: Option<Amount>,
    pub(super) response: Option<Distribution<Size>>,
    pub(super) request: Option<Size>,
    pub(super) think: Option<Distribution<Time>>,
    pub(super) rate: Option<Rate>,
    pub(super) packet: Option<Size>,
    pub(super) on: Option<Distribution<Time>>,
    pub(super) off: Option<Distribution<Time>>,
    pub(super) shadow: Option<Switch>,
    pub(super) tcp: TcpSettings,
    pub(super) receiver: TcpSettings,
}

/// A size, or `endless`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Amount(pub(super) Option<u64>);

/// A profile, or `none`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reply(pub(super) Option<Profile>);

deserialize_from_str!(Amount, Reply);

impl FromStr for Amount {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        if text.eq_ignore_ascii_case("endless") {
            return Ok(Self(None));
        }
        match text.parse() {
            Ok(Size(0)) => Err(ValueError::new(
                "the transfer is empty",
                "write a size above zero, or \"endless\"",
            )),
            Ok(Size(bytes)) => Ok(Self(Some(bytes))),
            Err(error) => Err(ValueError::new(
                error.problem(),
                format!("{}, or write \"endless\"", error.remedy()),
            )),
        }
    }
}

impl FromStr for Reply {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        (!text.eq_ignore_ascii_case("none"))
            .then(|| text.parse())
            .transpose()
            .map(Self)
    }
}

/// `count` flows. Each sender listens at `from`, and its receiver connects from `to`.
#[derive(Debug)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) from: Node,
    pub(crate) to: Node,
    pub(crate) count: u32,
    /// All receivers have the same address, as behind a NAT.
    pub(crate) one_address: bool,
    pub(crate) start: Duration,
    /// Each flow starts at a random time up to this much later.
    pub(crate) spread: Duration,
    pub(crate) stop: Option<Duration>,
    pub(crate) traffic: Traffic,
    /// The sender's messages are timed from the flow's start, and not from its handshake.
    pub(crate) own_clock: bool,
    pub(crate) sender: Config,
    /// The settings of the follower that makes the sender's copies, in shadow mode.
    pub(crate) shadow: Option<Config>,
    pub(crate) receiver: Config,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Drawn,
    Listed,
    Captured,
    Transfer,
    Exchanges,
    Datagrams,
}

impl FlowFile {
    pub(super) fn check(
        &self,
        number: usize,
        file: &ScenarioFile,
        topology: &Topology,
        inputs: &mut Inputs,
    ) -> Result<Group, Fault> {
        let table = format!("flow.{number}");
        let name = self.name.clone().unwrap_or_else(|| format!("flow{number}"));
        check_name(format!("{table}.name"), &name)?;
        let (from, to) = self.ends(&table, topology)?;
        if self.stop.is_some_and(|stop| stop <= self.start) {
            return Err(Fault::new(
                table + ".stop",
                "the flow stops before it starts",
                "set stop later than start",
            ));
        }

        // Like a player's own stack, a receiver sends no copies unless told to.
        let mut plain = TcpSettings::default();
        plain.redundancy = Some(Redundancy::Off);
        let sender = file.tcp.merge(&self.tcp);
        let receiver = sender
            .merge(&plain)
            .merge(&file.receiver)
            .merge(&self.receiver);
        let mut sender =
            (sender.config()).map_err(|error| Fault::within(&format!("{table}.tcp"), error))?;
        let shadow = (self.shadow.unwrap_or(file.shadow).0).then(|| sender.clone());
        if shadow.is_some() {
            (sender.redundancy, sender.imitates_linux) = (Redundancy::Off, true);
        }
        Ok(Group {
            name,
            from,
            to,
            count: self.count.map_or(1, |count| count.0),
            one_address: self.one_address.0,
            start: self.start.0,
            spread: self.spread.map_or(DEFAULT_SPREAD, |time| time.0),
            stop: self.stop.map(|time| time.0),
            traffic: self
                .traffic(inputs)
                .map_err(|error| Fault::within(&table, error))?,
            own_clock: self.own_clock.0,
            sender,
            shadow,
            receiver: receiver
                .config()
                .map_err(|error| Fault::within(&format!("{table}.receiver"), error))?,
        })
    }

    fn ends(&self, table: &str, topology: &Topology) -> Result<(Node, Node), Fault> {
        let from_name = self.from.as_deref().unwrap_or("server");
        let to_name = self.to.as_deref().unwrap_or("client");
        let from = topology.find(format!("{table}.from"), from_name)?;
        let to = topology.find(format!("{table}.to"), to_name)?;
        let (problem, remedy) = if from == to {
            (
                format!("the flow runs from {from_name:?} to itself"),
                "set both from and to",
            )
        } else if topology.routes_to(to)[from].is_none() {
            (
                format!("the host {to_name:?} cannot be reached from {from_name:?}"),
                "add a [[link]] that joins their parts of the network",
            )
        } else {
            return Ok((from, to));
        };
        Err(Fault::new(format!("{table}.to"), problem, remedy))
    }

    fn kind(&self) -> Result<Kind, ValueError> {
        let thin = if self.writes.is_some() {
            Kind::Listed
        } else if self.capture.is_some() {
            Kind::Captured
        } else {
            Kind::Drawn
        };
        let keys = [
            ("profile", self.profile.is_some(), Kind::Drawn),
            ("size", self.size.is_some(), Kind::Drawn),
            ("gap", self.gap.is_some(), Kind::Drawn),
            ("burst", self.burst.is_some(), Kind::Drawn),
            ("own_clock", self.own_clock.0, Kind::Drawn),
            ("writes", self.writes.is_some(), Kind::Listed),
            ("reply_writes", self.reply_writes.is_some(), Kind::Listed),
            ("capture", self.capture.is_some(), Kind::Captured),
            ("connection", self.connection.is_some(), Kind::Captured),
            ("reply", self.reply.is_some(), thin),
            ("transfer", self.transfer.is_some(), Kind::Transfer),
            ("response", self.response.is_some(), Kind::Exchanges),
            ("request", self.request.is_some(), Kind::Exchanges),
            ("think", self.think.is_some(), Kind::Exchanges),
            ("rate", self.rate.is_some(), Kind::Datagrams),
            ("packet", self.packet.is_some(), Kind::Datagrams),
            ("on", self.on.is_some(), Kind::Datagrams),
            ("off", self.off.is_some(), Kind::Datagrams),
        ];
        let mut present = keys.into_iter().filter(|&(_, is_set, _)| is_set);
        let (first, _, kind) = present.next().ok_or_else(|| {
            ValueError::new(
                "the flow sends nothing",
                "set profile, size and gap, writes, capture, transfer, response or rate",
            )
        })?;
        match present.find(|&(_, _, other)| other != kind) {
            Some((second, ..)) => Err(ValueError::new(
                format!("{second} and {first} describe different kinds of traffic"),
                "keep one, or give each a [[flow]] of its own",
            )),
            None => Ok(kind),
        }
    }

    fn traffic(&self, inputs: &mut Inputs) -> Result<Traffic, ValueError> {
        let drawn = |profile| Messages::Drawn { profile, burst: 1 };
        let reply = |listed| self.reply.map_or(listed, |reply| reply.0.map(drawn));
        Ok(match self.kind()? {
            Kind::Drawn => Traffic::Messages {
                messages: self.drawn()?,
                reply: reply(None),
            },
            Kind::Listed => Traffic::Messages {
                messages: listed(
                    "writes",
                    required(self.writes.as_ref(), "writes", "[[\"0s\", 120]]")?,
                )?,
                reply: reply(
                    self.reply_writes
                        .as_ref()
                        .map(|writes| listed("reply_writes", writes))
                        .transpose()?,
                ),
            },
            Kind::Captured => {
                let file = required(self.capture.as_ref(), "capture", "\"game.pcap\"")?;
                let [messages, back] = inputs
                    .capture(file, self.connection.as_deref())?
                    .map(Messages::Listed);
                Traffic::Messages {
                    messages,
                    reply: reply(Some(back)),
                }
            }
            Kind::Transfer => Traffic::Transfer(self.transfer.and_then(|amount| amount.0)),
            Kind::Exchanges => Traffic::Exchanges {
                request: self.request.map_or(DEFAULT_REQUEST, |size| size.0.max(1)),
                response: required(self.response, "response", "\"exp:20kB\"")?,
                think: self
                    .think
                    .unwrap_or(Distribution::Exponential(DEFAULT_THINK)),
            },
            Kind::Datagrams => self.datagrams()?,
        })
    }

    fn drawn(&self) -> Result<Messages, ValueError> {
        let size = required(
            self.size.or(self.profile.map(|profile| profile.size())),
            "size",
            "\"120B\"",
        )?;
        let gap = required(
            self.gap.or(self.profile.map(|profile| profile.gap())),
            "gap",
            "\"50ms\"",
        )?;
        match self.burst.map_or(1, |count| count.0) {
            burst @ 1..=MAX_BURST => Ok(Messages::Drawn {
                profile: match self.profile {
                    Some(profile) => profile.with_messages(size, gap)?,
                    None => Profile::new(size, gap)?,
                },
                burst: burst as usize,
            }),
            burst => Err(ValueError::new(
                format!("burst cannot be {burst}"),
                format!("use 1 to {MAX_BURST}"),
            )),
        }
    }

    fn datagrams(&self) -> Result<Traffic, ValueError> {
        let Rate(rate) = required(self.rate, "rate", "\"1Mbit\"")?;
        if !(1..=100_000_000_000).contains(&rate) {
            return Err(ValueError::new(
                "rate is out of range",
                "use a rate above zero, and up to 100Gbit",
            ));
        }
        let size = u16::try_from(self.packet.map_or(DEFAULT_DATAGRAM, |size| size.0))
            .ok()
            .filter(|&size| size >= 64);
        let size =
            size.ok_or_else(|| ValueError::new("packet is out of range", "use 64 to 65535 bytes"))?;
        let periods = match (self.on, self.off) {
            (None, None) => None,
            (on, off) => Some([
                required(on, "on", "\"exp:2.5s\"")?,
                required(off, "off", "\"exp:2.5s\"")?,
            ]),
        };
        if periods.is_some_and(|[on, _]| on.mean().0 < Duration::from_micros(10)) {
            return Err(ValueError::new("on is too short", "use 10us or more"));
        }
        Ok(Traffic::Datagrams {
            rate,
            size,
            periods,
        })
    }
}

fn required<T>(value: Option<T>, key: &str, example: &str) -> Result<T, ValueError> {
    value.ok_or_else(|| {
        ValueError::new(
            format!("{key} is missing from this flow"),
            format!("add a line such as {key} = {example}"),
        )
    })
}

fn listed(key: &str, writes: &[(Time, Size)]) -> Result<Messages, ValueError> {
    let fits = |(_, size): &(Time, Size)| (1..=Profile::MAX_SIZE as u64).contains(&size.0);
    if !writes.iter().all(fits) || !writes.is_sorted_by_key(|(at, _)| at) {
        return Err(ValueError::new(
            format!("{key} has a size or a time out of place"),
            "list sizes from 1B to 16MiB, in the order of their times",
        ));
    }
    let write = |&(Time(at), Size(size))| Write {
        at,
        size: size as usize,
    };
    Ok(Messages::Listed(writes.iter().map(write).collect()))
}
