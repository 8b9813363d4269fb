//! What would go wrong with a plan on this host, and what mends it. Changes nothing.

mod backend;
mod firewall;
mod remedy;
mod shadow;
mod steering;
mod system;

use thintcp_relay::Direction;

pub(crate) use self::firewall::may_stop_only_the_self_test;
use crate::config::Ports;
use crate::error::{Error, Result};
use crate::host::Survey;
use crate::limits::reserve_descriptors;
use crate::log::Log;
use crate::plan::Plan;
use crate::run_dir::RunDir;
use crate::site::{Medium, Site};
use crate::{carrier, status};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Severity {
    /// Worth knowing, and may be what the operator wants.
    Note,
    /// The daemon starts, but `--check` fails.
    Warning,
    /// The daemon refuses to start.
    Fatal,
}

type Findings = Vec<(Severity, Error)>;

/// Runs the checks that apply, each with its name.
fn run(
    plan: &mut Plan,
    site: &Site,
    survey: &Survey,
    stage: Stage,
) -> Vec<(&'static str, Findings)> {
    let mut checks = vec![("privileges", system::privileges(plan, site, survey))];
    if plan.changes_host() {
        checks.push(("programs", system::programs(plan)));
    }
    let can_read_firewall = checks
        .iter()
        .flat_map(|(_, findings)| findings)
        .all(|(severity, _)| *severity != Severity::Fatal);
    if stage == Stage::Check {
        let refusal = RunDir::check().err().map(|error| (Severity::Fatal, error));
        checks.push(("run directory", Vec::from_iter(refusal)));
    }
    if let Some(watched) = &plan.shadow {
        checks.push(("interfaces", shadow::interfaces(watched, survey)));
        let is_asked = stage == Stage::Check;
        checks.push(("ports", shadow::ports(watched, plan, survey, is_asked)));
    }
    if plan.routes.is_empty() {
        return checks;
    }
    if stage != Stage::Reload {
        checks.push(("device and subnets", system::device(site, survey)));
    }
    if let (Stage::Check, Some(address)) = (stage, site.carrier) {
        // A running daemon most likely has the port itself, and its new config is being checked.
        let severity = match status::sockets(false).is_empty() {
            true => Severity::Fatal,
            false => Severity::Note,
        };
        let refusal = carrier::open(address, plan).err();
        checks.push((
            "carrier",
            Vec::from_iter(refusal.map(|error| (severity, error))),
        ));
    }
    checks.push(("forwarding", system::forwarding(plan, site, survey)));
    if plan.needs_nft() && can_read_firewall {
        checks.push(("firewall", firewall::check(plan, site, survey)));
    }
    if let Some(steering) = &plan.steering {
        checks.push(("steering", steering::check(plan, steering, site, survey)));
    }
    checks.push((
        "backends",
        backend::check(plan, survey, stage == Stage::Check),
    ));
    let settings = [system::settings(plan), steering::idle_players(plan, survey)];
    checks.push(("settings", settings.concat()));
    checks
}

/// The occasion of the checks.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Check,
    Start,
    Reload,
}

/// Refuses a plan that cannot work, logs lesser findings, and fits it to the descriptors.
pub(crate) fn admit(
    plan: &mut Plan,
    site: &Site,
    survey: &Survey,
    stage: Stage,
    log: &Log,
) -> Result {
    let checks = run(plan, site, survey, stage);
    let findings: Vec<_> = checks.iter().flat_map(|(_, findings)| findings).collect();
    if let Some((_, error)) = findings
        .iter()
        .find(|(severity, _)| *severity == Severity::Fatal)
    {
        return Err(error.clone());
    }
    findings.iter().for_each(|(_, problem)| log.warn(problem));
    if !plan.routes.is_empty() {
        reserve_descriptors(plan.endpoint.max_connections);
    }
    Ok(())
}

/// What [`check`](crate::check()) found.
#[derive(Debug)]
pub struct Report {
    /// The plan and every finding, as lines for the operator.
    pub text: String,
    /// How many of the findings are warnings or errors.
    pub problems: usize,
}

pub(crate) fn report(plan: &Plan, site: &Site, survey: &Survey) -> Report {
    let mut text = String::new();
    if site.medium != Medium::None {
        text += &format!("device   {} {:?}\n", site.device, site.networks);
    }
    text.extend(
        site.carrier
            .map(|address| format!("carrier  UDP {address}\n")),
    );
    for watched in plan.shadow.iter() {
        for watch in &watched.watches {
            let (mode, ports) = (crate::shadow::mode(watch), Ports::from(&watch.ports));
            let interfaces = watched.interfaces.join(", ");
            text += &format!(
                "{mode:<8} {ports} on {interfaces}, {}\n",
                watch.config.redundancy
            );
        }
    }
    for route in plan.leading_routes() {
        let tcp = &route.tcp;
        let steered = plan.steered().any(|steered| steered.listen == route.listen);
        text += &format!("listen   {} -> {:?}", route.listen, route.backends);
        let ports = plan.range_of(route);
        text.extend((ports.count() > 1).then(|| format!(" and so on for {ports}")));
        text += &format!(
            ", {}, {}, {}",
            tcp.redundancy,
            tcp.congestion.name(),
            tcp.recovery
        );
        text.extend(steered.then_some(", steered"));
        text.extend((route.direction == Direction::Carried).then_some(", carried"));
        text.extend(route.transparent.then_some(", transparent"));
        text.extend(
            route
                .proxy_protocol
                .map(|version| format!(", PROXY {version}")),
        );
        text += "\n";
    }
    if let Some(cc) = &plan.inherited_cc {
        text += &format!("cc       without --cc, the host's ({cc}) where thintcp has it\n");
    }
    let mut problems = 0;
    for (name, findings) in run(&mut plan.clone(), site, survey, Stage::Check) {
        if findings.is_empty() {
            text += &format!("ok       {name}\n");
        }
        for (severity, finding) in findings {
            problems += usize::from(severity != Severity::Note);
            let label = match severity {
                Severity::Note => "note",
                Severity::Warning => "warning",
                Severity::Fatal => "error",
            };
            text += &format!("{label:<8} {finding}").replace('\n', "\n       ");
            text += "\n";
        }
    }
    Report { text, problems }
}
