//! Checks that the firewall lets relayed packets through, and keeps out whom it did.

use std::net::SocketAddr;

use thintcp_tun::relay::Direction;

use super::Findings;
use super::Severity::{Fatal, Warning};
use crate::daemon::firewall::{Fate, Firewall, Hook, Manager, Packet, Table, Verdict};
use crate::daemon::host::{Family, Survey};
use crate::daemon::plan::Plan;
use crate::daemon::site::Site;
use crate::error::Error;

/// Bans beyond these are counted, not listed.
const LISTED_BANS: usize = 5;

/// A connection that crosses the host, between the outside and the daemon's device.
struct Crossing<'a> {
    firewall: &'a Firewall,
    family: Family,
    device: &'a str,
    uplinks: &'a [&'a str],
    direction: Direction,
    destination: SocketAddr,
}

pub(super) fn check(plan: &Plan, site: &Site, survey: &Survey) -> Findings {
    let mut findings = Findings::new();
    for family in plan.forwarded_families() {
        let uplinks: Vec<_> = survey.uplinks(family, &site.device).into_iter().collect();
        let firewall = match Firewall::read(family) {
            Ok(firewall) => firewall,
            Err(error) => return vec![(Warning, error.at("cannot check the firewall"))],
        };
        let steered = plan
            .steered()
            .map(|route| (Direction::Inbound, route.listen));
        let backends = plan
            .routes(Direction::Outbound)
            .flat_map(|route| &route.backends);
        let crossings = steered.chain(backends.map(|backend| (Direction::Outbound, *backend)));
        for (direction, destination) in crossings.filter(|(_, to)| Family::of(to.ip()) == family) {
            // A host that has no address yet is most likely to get one of IPv4.
            let uplinks = if uplinks.is_empty() {
                family.pick(&["eth0"][..], &[])
            } else {
                &uplinks
            };
            let crossing = Crossing {
                firewall: &firewall,
                family,
                device: &site.device,
                uplinks,
                direction,
                destination,
            };
            findings.extend(crossing.black_hole());
            if let (Direction::Inbound, Some(uplink)) = (direction, uplinks.first()) {
                findings.extend(
                    crossing
                        .bypassed_rules(uplink)
                        .map(|error| (Warning, error)),
                );
            }
        }
    }
    findings
}

impl Crossing<'_> {
    fn first_packet<'a>(&'a self, uplink: &'a str) -> Packet<'a> {
        let (from, to, tracked) = match self.direction {
            Direction::Inbound => (uplink, self.device, &["new", "dnat"][..]),
            _ => (self.device, uplink, &["new"][..]),
        };
        Packet {
            from,
            to,
            destination: Some(self.destination.ip()),
            port: Some(self.destination.port()),
            tracked,
        }
    }

    fn obstacle(&self, uplink: &str) -> Option<Verdict<'_>> {
        let first = self.first_packet(uplink);
        let translation = if self.direction == Direction::Inbound {
            "dnat"
        } else {
            "snat"
        };
        let tracked = &["established", translation];
        let later = Packet { tracked, ..first };
        let reply = Packet {
            from: first.to,
            to: first.from,
            destination: None,
            port: None,
            tracked,
        };
        let verdicts =
            [first, later, reply].map(|packet| self.firewall.obstacle(Hook::Forward, packet));
        verdicts
            .into_iter()
            .flatten()
            .max_by_key(|verdict| verdict.fate)
    }

    fn black_hole(&self) -> Option<(super::Severity, Error)> {
        let verdicts: Vec<_> = self
            .uplinks
            .iter()
            .filter_map(|uplink| self.obstacle(uplink))
            .collect();
        let Verdict { table, chain, .. } = verdicts.iter().max_by_key(|verdict| verdict.fate)?;
        let certain = verdicts
            .iter()
            .filter(|verdict| verdict.fate == Fate::Dropped)
            .count();
        let (severity, verb) = if certain == self.uplinks.len() {
            (Fatal, "would")
        } else {
            (Warning, "may")
        };
        let error = Error::new(format!(
            "the firewall {verb} drop connections to {}",
            self.destination
        ))
        .cause(format!(
            "they are forwarded, and the FORWARD policy or a rule of chain {:?} drops them",
            chain.name
        ))
        .fix(format!(
            "let them through:\n{}",
            self.allow(table, &chain.name)
        ));
        Some((severity, error))
    }

    fn allow(&self, table: &Table, chain: &str) -> String {
        // The next daemon of an upgrade has another number.
        let devices =
            |wildcard: &str| match self.device.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "thin" => format!("thin{wildcard}"),
                _ => self.device.to_owned(),
            };
        let (plus, star, port) = (devices("+"), devices("*"), self.destination.port());
        let iptables = |program, place| {
            ["-o", "-i"]
                .map(|side| format!("{program} {place} {side} {plus} -j ACCEPT"))
                .to_vec()
        };
        commands(match &table.manager {
            Manager::Ufw => {
                let side = if self.direction == Direction::Inbound {
                    "out"
                } else {
                    "in"
                };
                vec![format!(
                    "ufw route allow {side} on {plus} to any port {port} proto tcp"
                )]
            }
            Manager::Docker { program } => iptables(program, "-I DOCKER-USER"),
            Manager::Iptables { program } => iptables(program, "-I FORWARD"),
            Manager::Nft { table } => ["oifname", "iifname"]
                .map(|side| {
                    nft(&format!(
                        "insert rule {table} {chain} {side} \"{star}\" accept"
                    ))
                })
                .to_vec(),
        })
    }

    /// Steered packets take the FORWARD chains in place of the INPUT chains.
    fn bypassed_rules(&self, uplink: &str) -> Option<Error> {
        let forwarded = self.first_packet(uplink);
        let direct = Packet {
            to: "",
            destination: None,
            tracked: &["new"],
            ..forwarded
        };
        let port = self.destination.port();
        let kept = self.firewall.bans(Hook::Forward, forwarded);
        let mut bans = self.firewall.bans(Hook::Input, direct);
        bans.retain(|(_, source)| !kept.iter().any(|(_, other)| other == source));
        if let Some((_, first)) = bans.first() {
            let mirrored = bans
                .iter()
                .take(LISTED_BANS)
                .flat_map(|(table, source)| self.ban(table, source));
            return Some(
                Error::new(format!("steering would bypass INPUT bans on port {port}"))
                    .cause(format!("{first} is banned in INPUT but not in FORWARD, where steered players pass ({} in all)", bans.len()))
                    .fix(format!("ban them there too:\n{}", commands(mirrored.collect()))),
            );
        }
        let closed = self
            .firewall
            .obstacle(Hook::Input, direct)
            .filter(|_| self.obstacle(uplink).is_none())?;
        Some(
            Error::new(format!("steering would open port {port} to everyone"))
                .cause(format!("chain {:?} restricts it in INPUT, which steered players do not pass", closed.chain.name))
                .fix("open the port in INPUT too, or steer only those whom it admits, with --steer-from"),
        )
    }

    fn ban(&self, table: &Table, source: &str) -> Vec<String> {
        let (not, who) = source
            .strip_prefix("!= ")
            .map_or(("", source), |who| ("! ", who));
        let iptables = |program: &str, chain: &str| {
            let test = match who.strip_prefix('@') {
                Some(set) => format!("-m set {not}--match-set {} src", quote(set)),
                None if who.contains('-') => format!("-m iprange {not}--src-range {who}"),
                None => format!("{not}-s {who}"),
            };
            vec![format!(
                "{program} -I {chain} {test} -o {} -j DROP",
                self.device.trim_end_matches(char::is_numeric).to_owned() + "+"
            )]
        };
        match &table.manager {
            Manager::Ufw if not.is_empty() && !who.contains(['@', '-']) => {
                vec![format!("ufw route prepend deny from {who}")]
            }
            Manager::Ufw => iptables(self.family.pick("iptables", "ip6tables"), "FORWARD"),
            Manager::Docker { program } => iptables(program, "DOCKER-USER"),
            Manager::Iptables { program } => iptables(program, "FORWARD"),
            Manager::Nft { table: name } => {
                let chain = table
                    .base_chain(Hook::Forward)
                    .map_or("forward", |chain| &chain.name);
                let create =
                    format!("add chain {name} {chain} {{ type filter hook forward priority 0; }}");
                let ip = self.family.pick("ip", "ip6");
                let rule =
                    format!("insert rule {name} {chain} ct status dnat {ip} saddr {source} drop");
                let create = table.base_chain(Hook::Forward).is_none().then_some(create);
                create
                    .into_iter()
                    .chain([rule])
                    .map(|command| nft(&command))
                    .collect()
            }
        }
    }
}

fn nft(command: &str) -> String {
    format!("nft {}", quote(command))
}

fn quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

fn commands(lines: Vec<String>) -> String {
    lines
        .iter()
        .map(|line| format!("  sudo {line}\n"))
        .collect()
}
