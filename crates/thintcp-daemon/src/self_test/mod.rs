//! Proves that a player would get through: from outside to thintcp, and from there to the backend.
//!
//! Each leg is a handshake that is reset before it ends. The relay therefore opens no session,
//! and the game server accepts, and logs, nothing.

mod backend;
mod device;

use std::net::SocketAddr;
use std::{io, thread};

use thintcp_relay::{Direction, Route};

pub(crate) use self::backend::KNOCK_PRIORITY;
use self::device::Answer;
pub(crate) use self::device::{DEVICE_PREFIX, TestDevice, device_name};
use crate::error::Error;
use crate::host::{Family, Survey};
use crate::plan::Plan;
use crate::{Running, check};

/// A listener whose players would not get through.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) listen: SocketAddr,
    pub(crate) error: Error,
    /// Whether they may fare better without the daemon.
    pub(crate) steps_aside: bool,
}

/// What the last self-test found.
#[derive(Debug, Clone, Default)]
pub(crate) struct Verdict {
    failures: Vec<Failure>,
    serves_nobody: bool,
}

impl Verdict {
    pub(crate) fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// The listeners whose players are left to the kernel.
    pub(crate) fn stepped_aside(&self) -> Vec<SocketAddr> {
        let aside = self.failures.iter().filter(|failure| failure.steps_aside);
        aside.map(|failure| failure.listen).collect()
    }

    /// Why the daemon is not healthy. One stopped server among several leaves it so.
    pub(crate) fn complaint(&self) -> Option<Error> {
        match self.failures.iter().find(|failure| failure.steps_aside) {
            Some(failure) => Some(failure.error.clone().at("stepped aside")),
            None => Some(
                self.failures
                    .first()
                    .filter(|_| self.serves_nobody)?
                    .error
                    .clone(),
            ),
        }
    }
}

pub(crate) fn run(daemon: &Running, plan: &Plan, device: &TestDevice, survey: &Survey) -> Verdict {
    let has_players = |route: &&Route| {
        route.listen.is_ipv4() || !survey.uplinks(Family::V6, &daemon.site.device).is_empty()
    };
    // One port is tried for a whole range, and if possible one that has a server.
    let has_server = |route: &&Route| {
        let mut ports = survey.listening.iter().map(SocketAddr::port);
        ports.any(|port| route.backends.iter().any(|backend| backend.port() == port))
    };
    let test = |leader| -> Option<Vec<Failure>> {
        let route = plan.led_by(leader).find(has_server).unwrap_or(leader);
        let failure = test_steering(daemon, route, device, survey)
            .or_else(|| test_backend(daemon, route, survey))?;
        let share = |route: &Route| Failure {
            listen: route.listen,
            ..failure.clone()
        };
        Some(plan.led_by(leader).map(share).collect())
    };
    thread::scope(|scope| {
        let start = |route| {
            thread::Builder::new()
                .spawn_scoped(scope, move || test(route))
                .ok()
        };
        let tests: Vec<_> = plan
            .leading_routes()
            .filter(|route| route.direction == Direction::Inbound)
            .filter(has_players)
            .filter_map(start)
            .collect();
        let count = tests.len();
        let failures: Vec<_> = tests
            .into_iter()
            .filter_map(|test| test.join().ok()?)
            .collect();
        Verdict {
            serves_nobody: failures.len() == count,
            failures: failures.concat(),
        }
    })
}

fn test_steering(
    daemon: &Running,
    route: &Route,
    device: &TestDevice,
    survey: &Survey,
) -> Option<Failure> {
    let (listen, site) = (route.listen, &daemon.site);
    let (stand_in, host) = site.test_addresses(listen.ip())?;
    let refusals = || daemon.stats().map(|stats| stats.relay.tcp.refused).ok();
    let before = refusals();
    // If our own device fails, that says nothing of the players' way.
    let cause = match device.greet(stand_in, (host, listen.port()).into()).ok()? {
        Answer::Accepted => return None,
        // A limit is at work. Stepping aside would let everyone around it.
        Answer::Reset if refusals() != before => return None,
        Answer::Reset => "it was reset on its way",
        Answer::Silence => "it got no answer",
    };
    if check::may_stop_only_the_self_test(listen, site, survey) {
        return None;
    }
    let error = Error::new(format!("a test connection did not reach {listen}"))
        .cause(cause)
        .fix(
            "see what --check says of the firewall; if players do get through, use --self-test off",
        );
    Some(Failure {
        listen,
        error,
        steps_aside: true,
    })
}

fn test_backend(daemon: &Running, route: &Route, survey: &Survey) -> Option<Failure> {
    let stand_in = daemon
        .site
        .test_addresses(route.listen.ip())
        .map(|(ip, _)| ip);
    let (mut last, mut is_stopped) = (None, true);
    for &backend in &route.backends {
        // Without a socket there is no test, and so no failure.
        let socket = backend::socket(route, stand_in, backend).ok()?;
        let error = backend::knock(&socket, route, backend).err()?;
        is_stopped &= error.kind() == io::ErrorKind::ConnectionRefused && survey.owns(backend.ip());
        last = Some(Error::new(format!("the backend {backend} does not answer")).cause(error));
    }
    let mut public = survey.listening.iter().filter(|at| !at.ip().is_loopback());
    let takes_family = |at: &SocketAddr| at.is_ipv6() || route.listen.is_ipv4();
    let has_fallback = public.any(|at| at.port() == route.listen.port() && takes_family(at));
    Some(Failure {
        listen: route.listen,
        error: last?.fix(if route.transparent {
            "start the server, or correct --backend; its replies must pass through this host"
        } else {
            "start the server, or correct --backend"
        }),
        // While a server on this host restarts, players are refused either way. If steering
        // stays on, those who come back first are protected too.
        steps_aside: !is_stopped || has_fallback,
    })
}
