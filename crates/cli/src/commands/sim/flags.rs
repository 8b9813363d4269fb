//! Flags that set or sweep a scenario's keys.
//!
//! Those for links and TCP are the ones that other commands have, except that
//! their values stay text here, so that each can be a list.

use std::path;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use thintcp_settings::{LinkSettings, RecordingName, Source, TcpSettings};
use thintcp_sim::Override;

/// The flag, its value's name, the key that it sets, and its help.
#[rustfmt::skip]
const SCENARIO_FLAGS: [[&str; 4]; 13] = [
    ["profile", "NAME", "flow.profile", "What the server sends: bzflag, skype, tick20, wow, anarchy, ssh, rdp, halo3, casa or \"SIZE every GAP\"; add lumps as in \"tick20 + 8kB every 2s\" [default: bzflag]"],
    ["size", "SIZE", "flow.size", "Message size, or a distribution such as uniform:40B:200B"],
    ["gap", "TIME", "flow.gap", "Time between messages, or a distribution such as exp:24ms"],
    ["reply", "PROFILE", "flow.reply", "What the players send, such as \"40B every 50ms\""],
    ["transfer", "SIZE", "flow.transfer", "Download this much, or \"endless\", in place of messages"],
    ["capture", "FILE", "flow.capture", "Send what the busiest connection in this capture did"],
    ["players", "N", "flow.count", "How many connections [default: 20, or 1 for a transfer]"],
    ["shadow", "on|off", "shadow", "Send the copies from beside a plain TCP, as `thintcp-tun --shadow` does [default: off]"],
    ["duration", "TIME", "duration", "How long to measure [default: 60s]"],
    ["warm-up", "TIME", "warm_up", "How long to run before that [default: 5s, or 0 for a transfer or a capture]"],
    ["repeats", "N", "repeats", "How many seeds to run [default: 5]"],
    ["seed", "N", "seed", "The first seed [default: 1]"],
    ["sample-interval", "TIME", "sample_interval", "The step of the time series that sim --tidy writes; 0 for none [default: 100ms]"],
];

/// Settings that are lists already, which a file can hold.
const LISTS: [&str; 2] = ["outages", "drop"];

/// What flags alone start from.
const MESSAGES: &str = "repeats = 5\nwarm_up = '5s'\n[path]\n[[flow]]\nname = 'players'\nprofile = 'bzflag'\ncount = 20";
const TRANSFER: &str = "repeats = 5\n[path]\n[[flow]]\nname = 'transfer'";
const CAPTURE: &str = "repeats = 5\n[path]\n[[flow]]\nname = 'players'\ncount = 20";
const DEFAULT_RTT: &str = "100ms";
const DEFAULT_TRANSFER_RATE: &str = "100Mbit";

#[derive(Debug)]
struct Given {
    flag: String,
    key: String,
    values: Vec<String>,
}

impl Given {
    fn is_file(&self, value: &str) -> bool {
        match self.flag.as_str() {
            "--capture" | "--trace" => true,
            "--path" => value
                .parse()
                .is_ok_and(|name: RecordingName| name.file().is_some()),
            _ => false,
        }
    }
}

/// The flags that were given, in their order.
#[derive(Debug)]
pub(super) struct Flags(Vec<Given>);

impl Flags {
    fn has(&self, key: &str) -> bool {
        self.0.iter().any(|given| given.key == key)
    }

    /// The scenario to use when there is no file.
    pub(super) fn scenario(&self) -> Source {
        Source::new(
            "thintcp sim",
            if self.has("flow.transfer") {
                TRANSFER
            } else if self.has("flow.capture") {
                CAPTURE
            } else {
                MESSAGES
            },
        )
    }

    /// Without a file, the network's defaults come as overrides too, so that the report names them.
    pub(super) fn overrides(&self, with_defaults: bool) -> Vec<Override> {
        let defaults = [
            (
                "path.rtt",
                DEFAULT_RTT,
                !self.has("path.delay") && !self.has("path.recording"),
            ),
            (
                "path.rate",
                DEFAULT_TRANSFER_RATE,
                self.has("flow.transfer") && !self.has("path.rates") && !self.has("path.trace"),
            ),
        ];
        let defaults = defaults
            .into_iter()
            .filter(|&(.., applies)| with_defaults && applies);
        let given = self.0.iter().map(|given| {
            // A file's paths start from its own directory, but a flag's from the current one.
            let values = given
                .values
                .iter()
                .map(|value| match path::absolute(value) {
                    Ok(path) if !with_defaults && given.is_file(value) => {
                        path.display().to_string()
                    }
                    _ => value.clone(),
                });
            Override::new(&given.key, values).origin(&given.flag)
        });
        defaults
            .map(|(key, value, _)| Override::new(key, [value]))
            .chain(given)
            .collect()
    }
}

/// Each flag, with the key that it sets.
fn definitions() -> Vec<(Arg, String)> {
    let own = SCENARIO_FLAGS.map(|[flag, value, key, help]| {
        (
            Arg::new(flag)
                .long(flag)
                .value_name(value)
                .help(help)
                .help_heading("Scenario"),
            key.into(),
        )
    });
    let shared = |table: &str, augment: fn(Command) -> Command| -> Vec<(Arg, String)> {
        let command = augment(Command::new("settings"));
        let flags = command
            .get_arguments()
            .filter(|arg| !LISTS.contains(&arg.get_id().as_str()));
        flags
            .map(|arg| {
                (
                    arg.clone().value_parser(value_parser!(String)),
                    format!("{table}.{}", arg.get_id()),
                )
            })
            .collect()
    };
    [
        own.into(),
        shared("path", LinkSettings::augment_args),
        shared("tcp", TcpSettings::augment_args),
    ]
    .concat()
}

/// Splits at commas, except those between a controller's parameters, as in `vegas:alpha=2,beta=4`.
fn split(list: &str) -> Vec<String> {
    let mut values: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim) {
        match values.last_mut() {
            Some(last) if piece.contains('=') && !piece.contains(':') => {
                *last += &format!(",{piece}")
            }
            _ => values.push(piece.into()),
        }
    }
    values
}

fn key_and_values(text: &str) -> Result<(String, String), &'static str> {
    let (key, values) = text
        .split_once('=')
        .ok_or("write KEY=VALUE, such as path.reverse.loss=1%,5%")?;
    Ok((key.trim().into(), values.into()))
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let set = Arg::new("set")
            .long("set")
            .value_name("KEY=VALUES")
            .value_parser(key_and_values)
            .action(ArgAction::Append)
            .help("Set or sweep any key, such as path.reverse.loss=1%,5%")
            .help_heading("Scenario");
        command
            .arg(set)
            .args(definitions().into_iter().map(|(arg, _)| arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut found = Vec::new();
        for (arg, key) in definitions() {
            let id = arg.get_id().as_str();
            if let Some(list) = matches.get_one::<String>(id) {
                let flag = format!("--{}", arg.get_long().unwrap_or(id));
                found.push((
                    matches.index_of(id),
                    Given {
                        flag,
                        key,
                        values: split(list),
                    },
                ));
            }
        }
        let sets = matches
            .get_many::<(String, String)>("set")
            .into_iter()
            .flatten();
        for ((key, list), place) in sets.zip(matches.indices_of("set").into_iter().flatten()) {
            found.push((
                Some(place),
                Given {
                    flag: format!("--set {key}"),
                    key: key.clone(),
                    values: split(list),
                },
            ));
        }
        found.sort_by_key(|(place, _)| *place);
        Ok(Self(found.into_iter().map(|(_, given)| given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_controllers_parameters_stay_with_it() {
        assert_eq!(
            split("reno, vegas:alpha=2,beta=4,cubic:hystart=0"),
            ["reno", "vegas:alpha=2,beta=4", "cubic:hystart=0"]
        );
    }
}
