//! Checks that backends are up, without showing them a connection if that can be helped.

use std::collections::BTreeSet;
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use super::Findings;
use super::Severity::{Note, Warning};
use crate::error::Error;
use crate::host::Survey;
use crate::plan::Plan;

const PATIENCE: Duration = Duration::from_secs(3);

/// A backend on another host is tried only if `dial` is set.
pub(super) fn check(plan: &Plan, survey: &Survey, dial: bool) -> Findings {
    let listening = &survey.listening;
    let probe = |backend: &SocketAddr| {
        if survey.owns(backend.ip()) {
            let open = listening.iter().any(|socket| serves(*socket, *backend));
            return open.then_some(()).ok_or("nothing listens there".to_owned());
        }
        let attempt = dial.then(|| TcpStream::connect_timeout(backend, PATIENCE));
        attempt
            .transpose()
            .map(drop)
            .map_err(|error| error.to_string())
    };

    let mut findings = Vec::new();
    // Ports of a range are often kept free for later, so one server in it is enough.
    let is_local = |backend: &&SocketAddr| survey.owns(backend.ip());
    let backends_of = |leader| -> Vec<_> {
        let others = plan
            .led_by(leader)
            .skip(1)
            .flat_map(|route| &route.backends);
        leader
            .backends
            .iter()
            .chain(others.filter(is_local))
            .collect()
    };
    for backends in plan
        .leading_routes()
        .map(backends_of)
        .collect::<BTreeSet<_>>()
    {
        let causes: Option<Vec<_>> = backends
            .iter()
            .map(|backend| probe(backend).err())
            .collect();
        if let Some(cause) = causes.and_then(|mut causes| causes.pop()) {
            let error = Error::new(format!("the backend {} is unreachable", backends[0]))
                .cause(cause)
                .fix("start the server, or correct --backend; `ss -ltn` lists the open ports");
            findings.push((Warning, error));
        }
    }
    let ranges = plan.steered().map(|route| plan.range_of(route));
    for ports in ranges.collect::<BTreeSet<_>>() {
        let mut on_port = listening
            .iter()
            .filter(|socket| ports.range().contains(&socket.port()));
        if findings.is_empty() && on_port.all(|socket| socket.ip().is_loopback()) {
            let error = Error::new(format!(
                "players on port {ports} cannot fall back to the server"
            ))
            .cause("if the daemon stops, nothing listens on that port of a public address")
            .fix(format!("have the server listen on 0.0.0.0:{ports}"));
            findings.push((Note, error));
        }
    }
    findings
}

fn serves(socket: SocketAddr, backend: SocketAddr) -> bool {
    let ip = socket.ip();
    let wildcard = ip.is_unspecified() && (ip.is_ipv6() || backend.is_ipv4());
    socket.port() == backend.port() && (wildcard || ip == backend.ip())
}
