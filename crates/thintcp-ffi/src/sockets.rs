//! A context's sockets, and the stacks under them: one for each listener or dialled connection.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::task::Waker;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use thintcp_core::{ConnectionId, Endpoint, EndpointConfig, Error, Instant, ListenerId};
use thintcp_io::device::Carrier;
use thintcp_io::plumbing::Engine;

use crate::Code;

const BACKLOG: usize = 1024;
/// The batches that one stack moves in a turn, so that a flood cannot hold up a frame.
const BATCHES_PER_TURN: usize = 8;

pub(crate) type Result<T = ()> = std::result::Result<T, Code>;

/// Names a listener or a connection within its context. It is never 0, and never used twice.
pub type Handle = u64;

/// Whom to connect to.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) port: u16,
    pub(crate) carrier_port: u16,
    pub(crate) answer_timeout: Option<Duration>,
}

/// A stack is named by the handle of the socket for which it was made.
enum Socket {
    Resolving(Target, Receiver<Vec<SocketAddr>>),
    /// Its stack could not be made.
    Failed(Code),
    Listener(ListenerId),
    Connection {
        stack: Handle,
        id: ConnectionId,
    },
}

struct Stack {
    engine: Engine,
    udp_port: u16,
    /// Without any, it stays only until it has delivered what they wrote.
    sockets: usize,
}

pub(crate) struct Sockets {
    sockets: HashMap<Handle, Socket>,
    stacks: HashMap<Handle, Stack>,
    last_handle: Handle,
    /// The sockets that wait for a name, each with the thread that looks it up.
    lookups: Vec<(Handle, JoinHandle<()>)>,
    /// Wakes the context's thread, if it has one.
    waker: Waker,
    /// Where that thread waits for input.
    #[cfg_attr(
        not(unix),
        expect(dead_code, reason = "there a carrier uses the waker")
    )]
    registry: Option<mio::Registry>,
}

/// Opening and closing.
impl Sockets {
    pub(crate) fn new(waker: Waker, registry: Option<mio::Registry>) -> Self {
        Self {
            sockets: HashMap::new(),
            stacks: HashMap::new(),
            last_handle: 0,
            lookups: Vec::new(),
            waker,
            registry,
        }
    }

    pub(crate) fn connect(&mut self, host: &str, target: Target) -> Result<Handle> {
        let handle = self.new_handle();
        let socket = match host.parse::<IpAddr>() {
            Ok(ip) => self.dial(handle, &[(ip, target.carrier_port).into()], target)?,
            Err(_) => self.look_up(handle, host.to_owned(), target)?,
        };
        self.sockets.insert(handle, socket);
        Ok(handle)
    }

    /// On a thread, since the system's resolver blocks.
    fn look_up(&mut self, handle: Handle, host: String, target: Target) -> Result<Socket> {
        let ((answer, addresses), waker) = (mpsc::channel(), self.waker.clone());
        let look_up = move || {
            let found = (host, target.carrier_port).to_socket_addrs();
            // Nobody listens if the socket has been closed meanwhile.
            let _ = answer.send(found.map(Vec::from_iter).unwrap_or_default());
            waker.wake();
        };
        self.lookups
            .push((handle, thread::Builder::new().spawn(look_up)?));
        Ok(Socket::Resolving(target, addresses))
    }

    fn dial(&mut self, handle: Handle, carriers: &[SocketAddr], target: Target) -> Result<Socket> {
        let server = SocketAddr::new(carriers.first().ok_or(Code::UnknownHost)?.ip(), target.port);
        let mut builder = Carrier::builder();
        if let Some(timeout) = target.answer_timeout {
            builder = builder.answer_timeout(timeout);
        }
        let mut stack = self.new_stack(builder.dial(carriers)?)?;
        let now = stack.engine.now();
        let id = stack.engine.endpoint.connect(now, None, server, None)?;
        stack.engine.transmit(now);
        self.stacks.insert(handle, stack);
        self.waker.wake_by_ref();
        Ok(Socket::Connection { stack: handle, id })
    }

    pub(crate) fn listen(
        &mut self,
        ip: Option<IpAddr>,
        port: u16,
        udp_port: u16,
    ) -> Result<Handle> {
        let bind = |ip: IpAddr| Carrier::listen((ip, udp_port));
        let carrier = match ip.map_or_else(|| bind(Ipv6Addr::UNSPECIFIED.into()), bind) {
            Err(error) if ip.is_none() && error.kind() != std::io::ErrorKind::AddrInUse => {
                bind(Ipv4Addr::UNSPECIFIED.into())
            }
            bound => bound,
        };
        let mut stack = self.new_stack(carrier?)?;
        let any = (Ipv6Addr::UNSPECIFIED, port).into();
        let id = stack.engine.endpoint.listen(any, BACKLOG, None)?;
        let handle = self.new_handle();
        self.stacks.insert(handle, stack);
        self.sockets.insert(handle, Socket::Listener(id));
        Ok(handle)
    }

    pub(crate) fn accept(&mut self, listener: Handle) -> Result<Handle> {
        let (id, stack) = self.listener(listener)?;
        let id = stack.engine.endpoint.accept(id)?;
        stack.sockets += 1;
        let (handle, stack) = (self.new_handle(), listener);
        self.sockets
            .insert(handle, Socket::Connection { stack, id });
        Ok(handle)
    }

    pub(crate) fn udp_port(&mut self, listener: Handle) -> Result<u16> {
        Ok(self.listener(listener)?.1.udp_port)
    }

    pub(crate) fn close(&mut self, handle: Handle) -> Result {
        match self.sockets.remove(&handle).ok_or(Code::InvalidSocket)? {
            Socket::Resolving(..) | Socket::Failed(_) => Ok(()),
            Socket::Listener(id) => self.release(handle, |endpoint| endpoint.unlisten(id)),
            Socket::Connection { stack, id } => self.release(stack, |endpoint| endpoint.close(id)),
        }
    }

    fn release(&mut self, stack: Handle, release: impl FnOnce(&mut Endpoint)) -> Result {
        let held = self.stacks.get_mut(&stack).ok_or(Code::Internal)?;
        held.sockets -= 1;
        release(&mut held.engine.endpoint);
        held.engine.transmit(held.engine.now());
        // A listener's UDP port is so free again at once.
        if held.is_spent() {
            self.stacks.remove(&stack);
        }
        self.waker.wake_by_ref();
        Ok(())
    }

    fn new_handle(&mut self) -> Handle {
        self.last_handle += 1;
        self.last_handle
    }

    fn new_stack(&self, carrier: Carrier) -> Result<Stack> {
        #[cfg(unix)]
        if let Some((registry, fd)) =
            (self.registry.as_ref()).zip(thintcp_io::device::Device::descriptor(&carrier))
        {
            let source = &mut mio::unix::SourceFd(&std::os::fd::AsRawFd::as_raw_fd(&fd));
            registry.register(source, mio::Token(1), mio::Interest::READABLE)?;
        }
        let udp_port = carrier.local_addr()?.port();
        let mut config = EndpointConfig::default();
        config.addresses = Carrier::ADDRESSES.into();
        let engine = Engine::new(Box::new(carrier), config, self.waker.clone());
        Ok(Stack {
            engine: engine.map_err(|_| Code::System)?,
            udp_port,
            sockets: 1,
        })
    }

    fn listener(&mut self, handle: Handle) -> Result<(ListenerId, &mut Stack)> {
        match (self.sockets.get(&handle), self.stacks.get_mut(&handle)) {
            (Some(&Socket::Listener(id)), Some(stack)) => Ok((id, stack)),
            _ => Err(Code::InvalidSocket),
        }
    }
}

/// Using and driving.
impl Sockets {
    /// Makes a call on a connection, and sends what that causes without waiting for a turn.
    pub(crate) fn call<T>(
        &mut self,
        handle: Handle,
        call: impl FnOnce(&mut Endpoint, Instant, ConnectionId) -> std::result::Result<T, Error>,
    ) -> Result<T> {
        let (stack, id) = match self.sockets.get(&handle) {
            Some(&Socket::Connection { stack, id }) => (stack, id),
            Some(Socket::Resolving(..)) => return Err(Code::WouldBlock),
            Some(&Socket::Failed(code)) => return Err(code),
            Some(Socket::Listener(_)) | None => return Err(Code::InvalidSocket),
        };
        let engine = &mut self.stacks.get_mut(&stack).ok_or(Code::Internal)?.engine;
        let (now, deadline) = (engine.now(), engine.next_deadline());
        let outcome = call(&mut engine.endpoint, now, id);
        if engine.transmit(now) || engine.next_deadline() != deadline {
            self.waker.wake_by_ref();
        }
        Ok(outcome?)
    }

    /// Does all that is due. Returns how soon the next turn is, if no input comes first.
    pub(crate) fn turn(&mut self) -> Option<Duration> {
        self.finish_lookups();
        let soonest = self.stacks.values_mut().filter_map(Stack::turn).min();
        self.stacks.retain(|_, stack| !stack.is_spent());
        soonest
    }

    fn finish_lookups(&mut self) {
        for index in 0..self.lookups.len() {
            let handle = self.lookups[index].0;
            if let Some(Socket::Resolving(target, answer)) = self.sockets.get(&handle)
                && let (target, found) = (*target, answer.try_recv())
                && found != Err(TryRecvError::Empty)
            {
                let socket = self.dial(handle, &found.unwrap_or_default(), target);
                self.sockets
                    .insert(handle, socket.unwrap_or_else(Socket::Failed));
            }
        }
        self.lookups.retain(|(handle, thread)| {
            let waits = matches!(self.sockets.get(handle), Some(Socket::Resolving(..)));
            waits || !thread.is_finished()
        });
    }

    /// Whether every socket is closed, and all that they sent has been delivered or given up.
    pub(crate) fn is_idle(&self) -> bool {
        self.sockets.is_empty() && self.stacks.is_empty()
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        for stack in self.stacks.values_mut() {
            stack.engine.reset_all();
        }
        // The library may be unloaded next, so none of its code must still be running.
        for (_, thread) in self.lookups.drain(..) {
            let _ = thread.join();
        }
    }
}

impl Stack {
    fn turn(&mut self) -> Option<Duration> {
        let engine = &mut self.engine;
        let is_busy = (0..BATCHES_PER_TURN).all(|_| {
            let more_input = engine.receive(engine.now()).unwrap_or_else(|_| {
                engine.reset_all();
                engine.close_device();
                false
            });
            engine.run_timers(engine.now());
            let more_output = engine.transmit(engine.now());
            // The game asks each socket itself.
            while engine.endpoint.poll_event().is_some() {}
            more_input || more_output
        });
        let wait = engine.next_deadline().map(|due| due - engine.now());
        is_busy.then_some(Duration::ZERO).or(wait)
    }

    fn is_spent(&self) -> bool {
        self.sockets == 0 && self.engine.endpoint.is_idle()
    }
}
