//! Checks of the interfaces and ports that shadow mode watches.

use thintcp_relay::shadow::Settings;

use super::Findings;
use super::Severity::{Fatal, Note};
use crate::config::Ports;
use crate::error::Error;
use crate::host::{Family, Survey};
use crate::plan::Plan;

pub(super) fn interfaces(shadow: &Settings, survey: &Survey) -> Findings {
    let uplinks = survey.uplinks(Family::V4, "");
    let fix = match uplinks.iter().next() {
        Some(name) => format!("name the interface that leads to the players, such as {name}"),
        None => "name one that `ip link` lists".to_owned(),
    };
    let exists = |name: &String| survey.interfaces.contains_key(name);
    // A tunnel may come up later. But if no name is known, a typing error is likelier.
    let severity = if shadow.interfaces.iter().any(exists) {
        Note
    } else {
        Fatal
    };
    let finding = |name: &String| match name.as_str() {
        "lo" => {
            let error = Error::new("cannot shadow the interface \"lo\"")
                .cause("loopback loses no packets, and would refuse the copies");
            Some((Fatal, error.fix(&fix)))
        }
        _ if exists(name) => None,
        _ => Some((
            severity,
            Error::new(format!("there is no interface {name:?}")).fix(&fix),
        )),
    };
    shadow.interfaces.iter().filter_map(finding).collect()
}

/// A port without a server is worth a note only if `is_asked`: its server may be in a container.
pub(super) fn ports(shadow: &Settings, plan: &Plan, survey: &Survey, is_asked: bool) -> Findings {
    let (mut findings, steered) = (Vec::new(), plan.steered_ports());
    for watch in &shadow.watches {
        if let Some(port) = steered.iter().find(|port| watch.ports.contains(port)) {
            let error = Error::new(format!("port {port} is both steered and shadowed"))
                .cause("the relay sends its own copies");
            findings.push((Fatal, error.fix("choose one of the two for each port")));
        }
        let mut sockets = survey.listening.iter();
        if is_asked && !sockets.any(|socket| watch.ports.contains(&socket.port())) {
            let ports = Ports::from(&watch.ports);
            let error = Error::new(format!("nothing on this host listens on {ports}"))
                .fix("none if it is a container's published port; else correct --ports");
            findings.push((Note, error));
        }
    }
    findings
}
