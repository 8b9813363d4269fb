//! One thread's listeners.

use std::io;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use mio::unix::SourceFd;
use mio::{Interest, Registry};
use socket2::{Domain, Socket, Type};
use thintcp_core::{Endpoint, ListenerId};
use thintcp_io::plumbing::io_error;

use crate::plan::{Binding, Duty};
use crate::sessions::{Context, Sessions};
use crate::shard::token;
use crate::{Error, Route, kernel};

/// Connections taken from one kernel listener in a turn.
const ACCEPT_BATCH: usize = 32;

struct Listener {
    route: Arc<Route>,
    on: On,
}

enum On {
    Stack(ListenerId),
    Kernel(Arc<Socket>),
}

pub(crate) struct Listeners {
    duty: Duty,
    all: Vec<Listener>,
    /// Closed for a moment when descriptors run out, so that a client can be accepted and
    /// refused. It would otherwise wait in the backlog.
    spare_descriptor: Option<Socket>,
}

impl Listeners {
    pub(crate) fn new(duty: Duty) -> Self {
        Self {
            duty,
            all: Vec::new(),
            spare_descriptor: spare_descriptor(),
        }
    }

    /// Listens on exactly those bindings that this thread serves, and fills in the ports that were picked.
    pub(crate) fn apply(
        &mut self,
        bindings: &mut [Binding],
        endpoint: &mut Endpoint,
        registry: &Registry,
    ) -> Result<(), Error> {
        let wanted = |old: &Listener| bindings.iter().any(|new| new.route.is_same_as(&old.route));
        for gone in self.all.extract_if(.., |old| !wanted(old)) {
            match gone.on {
                On::Stack(id) => endpoint.unlisten(id),
                On::Kernel(socket) => registry.deregister(&mut SourceFd(&socket.as_raw_fd()))?,
            }
        }
        let duty = self.duty;
        let mut served = bindings
            .iter_mut()
            .filter(|binding| duty.serves(&binding.route));
        served.try_for_each(|binding| {
            let address = binding.route.listen;
            let opened = self.open(binding, endpoint, registry);
            opened.map_err(|source| Error::Listen { address, source })
        })
    }

    fn open(
        &mut self,
        binding: &mut Binding,
        endpoint: &mut Endpoint,
        registry: &Registry,
    ) -> io::Result<()> {
        let route = Arc::clone(&binding.route);
        if let Some(old) = self.all.iter_mut().find(|old| old.route.is_same_as(&route)) {
            match &old.on {
                On::Stack(id) => endpoint
                    .configure_listener(*id, route.tcp.clone())
                    .and_then(|()| endpoint.set_backlog(*id, route.backlog))
                    .map_err(io_error)?,
                On::Kernel(socket) => kernel::set_backlog(socket, &route)?,
            }
            old.route = route;
            return Ok(());
        }
        let on = if let Some(socket) = &binding.socket {
            let source = &mut SourceFd(&socket.as_raw_fd());
            registry.register(source, token::LISTENERS, Interest::READABLE)?;
            On::Kernel(Arc::clone(socket))
        } else {
            let config = Some(route.tcp.clone());
            let id = endpoint
                .listen(binding.address, route.backlog, config)
                .map_err(io_error)?;
            binding.address = endpoint.listener_addr(id).map_err(io_error)?;
            On::Stack(id)
        };
        self.all.push(Listener { route, on });
        Ok(())
    }

    pub(crate) fn accept_inbound(
        &self,
        id: ListenerId,
        sessions: &mut Sessions,
        cx: &mut Context<'_>,
    ) {
        let is_it = |listener: &&Listener| matches!(listener.on, On::Stack(on) if on == id);
        let Some(listener) = self.all.iter().find(is_it) else {
            return;
        };
        while let Ok(connection) = cx.endpoint.accept(id) {
            sessions.open_inbound(cx, &listener.route, connection);
        }
    }

    /// Returns whether more clients may be waiting.
    pub(crate) fn accept_outbound(
        &mut self,
        sessions: &mut Sessions,
        cx: &mut Context<'_>,
    ) -> bool {
        let mut more = false;
        for Listener { route, on } in &self.all {
            let On::Kernel(listener) = on else { continue };
            more |= (0..ACCEPT_BATCH).all(|_| match kernel::accept(listener, route) {
                Ok((socket, client, dialled)) => {
                    sessions.open_outbound(cx, route, socket, client, dialled);
                    true
                }
                Err(error) if kernel::is_out_of_descriptors(&error) => {
                    self.spare_descriptor = None;
                    let refused = kernel::accept(listener, route).is_ok();
                    self.spare_descriptor = spare_descriptor();
                    if refused {
                        cx.reporter.out_of_descriptors(route, error);
                    }
                    refused
                }
                // Any other error is one client's, which gave up while it waited.
                Err(error) => error.kind() != io::ErrorKind::WouldBlock,
            });
        }
        more
    }
}

fn spare_descriptor() -> Option<Socket> {
    Socket::new(Domain::UNIX, Type::DGRAM, None).ok()
}
