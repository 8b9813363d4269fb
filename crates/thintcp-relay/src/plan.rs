//! A whole set of settings, checked and ready for the threads to take on.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use socket2::Socket;
use thintcp_core::EndpointConfig;

use crate::{Direction, Error, Route, kernel};

#[derive(Clone, Default)]
pub(crate) struct Plan {
    /// The settings of one thread's endpoint, with its share of the limits.
    pub(crate) config: EndpointConfig,
    pub(crate) bindings: Vec<Binding>,
}

/// A route, and where it listens.
#[derive(Clone)]
pub(crate) struct Binding {
    pub(crate) route: Arc<Route>,
    /// The first thread resolves an inbound route's port 0, for the others to follow.
    pub(crate) address: SocketAddr,
    /// An outbound route's listener. All threads accept from it.
    pub(crate) socket: Option<Arc<Socket>>,
}

/// What a thread serves.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Duty {
    Queue,
    Carrier,
}

impl Duty {
    pub(crate) fn serves(self, route: &Route) -> bool {
        (self == Self::Carrier) == (route.direction == Direction::Carried)
    }
}

impl Plan {
    /// The settings of the endpoint of a thread with this duty.
    pub(crate) fn config_for(&self, duty: Duty) -> EndpointConfig {
        let mut config = self.config.clone();
        if duty == Duty::Carrier {
            // The kernel has already chosen which of the host's addresses reach the carrier.
            (config.addresses, config.any_address) = (Vec::new(), true);
        }
        config
    }

    /// The plan that follows this one. It keeps the listeners that both have.
    pub(crate) fn successor(
        &self,
        mut config: EndpointConfig,
        routes: Vec<Route>,
        duties: &[Duty],
    ) -> Result<Self, Error> {
        check(&routes, duties)?;
        let threads = duties.len();
        // Connections of a route that is gone still need its address.
        let kept = self.config.addresses.iter().copied();
        let inbound = routes
            .iter()
            .filter(|route| route.direction == Direction::Inbound);
        for address in kept.chain(inbound.map(|route| route.listen.ip())) {
            if !address.is_unspecified() && !config.addresses.contains(&address) {
                config.addresses.push(address);
            }
        }
        config.max_buffer_memory = config.max_buffer_memory.div_ceil(threads);
        config.max_accept_rate = config
            .max_accept_rate
            .map(|rate| rate.div_ceil(threads as u32));
        config.max_redundant_rate = config.max_redundant_rate.map(|rate| rate / threads as u64);
        let bindings = routes.into_iter().map(|route| self.bind(route));
        let bindings = bindings.collect::<Result<_, _>>()?;
        Ok(Self { config, bindings })
    }

    fn bind(&self, route: Route) -> Result<Binding, Error> {
        let route = Arc::new(route);
        if let Some(old) = self
            .bindings
            .iter()
            .find(|old| old.route.is_same_as(&route))
        {
            return Ok(Binding {
                route,
                ..old.clone()
            });
        }
        let address = route.listen;
        if route.is_inbound() {
            return Ok(Binding {
                route,
                address,
                socket: None,
            });
        }
        let failed = |source| Error::Listen { address, source };
        let socket = kernel::listen(&route).map_err(failed)?;
        Ok(Binding {
            route,
            address: socket.local_addr().and_then(|bound| kernel::inet(&bound))?,
            socket: Some(Arc::new(socket)),
        })
    }
}

fn check(routes: &[Route], duties: &[Duty]) -> Result<(), Error> {
    for (index, route) in routes.iter().enumerate() {
        route.tcp.validate()?;
        if !duties.iter().any(|duty| duty.serves(route)) {
            let problem = "a carried route needs a carrier, and any other a device queue";
            return Err(Error::Listen {
                address: route.listen,
                source: io::Error::new(io::ErrorKind::InvalidInput, problem),
            });
        }
        if route.backends.is_empty() {
            return Err(Error::NoBackend {
                route: route.listen,
            });
        }
        if routes[..index]
            .iter()
            .any(|earlier| earlier.is_same_as(route))
        {
            return Err(Error::DuplicateRoute {
                route: route.listen,
            });
        }
    }
    Ok(())
}
