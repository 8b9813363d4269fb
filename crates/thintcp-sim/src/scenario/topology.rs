//! Hosts and routers, the links between them, and the routes.

use std::collections::VecDeque;
use std::fmt::Display;
use std::iter::successors;

use serde::Deserialize;
use thintcp_link::{Direction, LinkConfig};
use thintcp_settings::{LinkSettings, ValueError};

use super::{Fault, Group, Inputs, check_name};

const MAX_NODES: usize = 256;
const MAX_LINKS: usize = 1024;
/// On a link without any rate, a transfer would send without end in no time.
const DEFAULT_RATE: u64 = 1_000_000_000;

/// The index of a host or router. Any node forwards; one with flows is a host.
pub(crate) type Node = usize;

/// A link as it is written, once its loose keys have been gathered under `both`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LinkFile {
    between: Vec<String>,
    both: LinkSettings,
    forward: LinkSettings,
    reverse: LinkSettings,
}

/// One direction of a link.
#[derive(Debug)]
pub(crate) struct Hop {
    pub(crate) from: Node,
    pub(crate) to: Node,
    pub(crate) config: LinkConfig,
}

#[derive(Debug, Default)]
pub(crate) struct Topology {
    pub(crate) names: Vec<String>,
    /// In pairs: each link's forward direction, and then its reverse.
    pub(crate) hops: Vec<Hop>,
}

impl Topology {
    pub(super) fn new(
        path: Option<&LinkFile>,
        links: &[LinkFile],
        inputs: &mut Inputs,
    ) -> Result<Self, Fault> {
        if links.len() > MAX_LINKS {
            return Err(Fault::new(
                "link",
                "there are too many links",
                format!("use up to {MAX_LINKS}"),
            ));
        }
        let mut topology = Self::default();
        match path {
            Some(path) if path.between.is_empty() => {
                topology.join("path", "server", "client", path, inputs)?
            }
            Some(_) => {
                let remedy = "remove this key, or make the table a [[link]]";
                return Err(Fault::new(
                    "path.between",
                    "path always joins server and client",
                    remedy,
                ));
            }
            None if links.is_empty() => {
                return Err(Fault::new(
                    "path",
                    "there is no network",
                    "add [path] with a line such as rtt = \"100ms\"",
                ));
            }
            None => {}
        }
        for (number, link) in (1..).zip(links) {
            let table = format!("link.{number}");
            match &link.between[..] {
                [a, b] if a != b => topology.join(&table, a, b, link, inputs)?,
                _ => {
                    let remedy = "write between = [\"one\", \"other\"]";
                    return Err(Fault::new(
                        table + ".between",
                        "a link needs two different ends",
                        remedy,
                    ));
                }
            }
        }
        Ok(topology)
    }

    fn join(
        &mut self,
        table: &str,
        a: &str,
        b: &str,
        link: &LinkFile,
        inputs: &mut Inputs,
    ) -> Result<(), Fault> {
        let ends = format!("{table}.between");
        let (a, b) = (self.add_node(&ends, a)?, self.add_node(&ends, b)?);
        if self.hops.iter().any(|hop| (hop.from, hop.to) == (a, b)) {
            return Err(Fault::new(
                ends,
                "these two are joined already",
                "keep one of the links",
            ));
        }
        for (name, settings, direction, from, to) in [
            ("forward", &link.forward, Direction::Down, a, b),
            ("reverse", &link.reverse, Direction::Up, b, a),
        ] {
            let mut config = link_config(link.both.merge(settings), inputs).map_err(|error| {
                let shared =
                    link_config(link.both.clone(), inputs).is_err_and(|other| other == error);
                Fault::within(
                    &format!("{table}.{}", if shared { "both" } else { name }),
                    error,
                )
            })?;
            config.direction = direction;
            let config = simulated(config);
            self.hops.push(Hop { from, to, config });
        }
        Ok(())
    }

    fn add_node(&mut self, path: &str, name: &str) -> Result<Node, Fault> {
        if let Some(node) = self.names.iter().position(|known| known == name) {
            return Ok(node);
        }
        check_name(path, name)?;
        if self.names.len() == MAX_NODES {
            return Err(Fault::new(
                path,
                "there are too many hosts and routers",
                format!("use up to {MAX_NODES}"),
            ));
        }
        self.names.push(name.into());
        Ok(self.names.len() - 1)
    }

    /// The node called `name`, which the key at `path` asks for.
    pub(super) fn find(&self, path: impl Display, name: &str) -> Result<Node, Fault> {
        self.names
            .iter()
            .position(|known| known == name)
            .ok_or_else(|| {
                let remedy = format!(
                    "add a [[link]] to it, or use one of: {}",
                    self.names.join(", ")
                );
                Fault::new(path, format!("no link leads to the host {name:?}"), remedy)
            })
    }

    /// Whether anything touches the two nodes that `[path]` makes.
    pub(super) fn uses_path(&self, groups: &[Group]) -> bool {
        let links = self.hops[2..].iter().map(|hop| hop.from);
        links
            .chain(groups.iter().map(|group| group.from))
            .any(|node| node < 2)
    }

    /// The hops that a packet takes from one node to another.
    pub(crate) fn route(&self, from: Node, to: Node) -> Vec<usize> {
        let routes = self.routes_to(to);
        successors(routes[from], |&hop| routes[self.hops[hop].to]).collect()
    }

    /// For each node, the first hop of a route to `destination` with the fewest hops.
    pub(crate) fn routes_to(&self, destination: Node) -> Vec<Option<usize>> {
        let mut routes = vec![None; self.names.len()];
        let mut frontier = VecDeque::from([destination]);
        while let Some(node) = frontier.pop_front() {
            for (index, hop) in self.hops.iter().enumerate() {
                if hop.to == node && hop.from != destination && routes[hop.from].is_none() {
                    routes[hop.from] = Some(index);
                    frontier.push_back(hop.from);
                }
            }
        }
        routes
    }
}

/// A link's settings, with what the simulator needs of every link.
pub(super) fn simulated(mut config: LinkConfig) -> LinkConfig {
    config.rate.get_or_insert(DEFAULT_RATE);
    config.keep_dropped = true;
    config
}

fn link_config(mut settings: LinkSettings, inputs: &mut Inputs) -> Result<LinkConfig, ValueError> {
    let recording = settings.recording.take();
    let mut config = settings.config_with(|name| inputs.trace(name))?;
    config.recording = recording.map(|name| inputs.recording(&name)).transpose()?;
    Ok(config)
}
