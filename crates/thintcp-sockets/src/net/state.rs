//! What a stack's sockets share with its driver.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::task::Wake;

use thintcp_core::{ConnectionId, Endpoint, Error, Event, Instant, ListenerId, UdpId};
use thintcp_io::plumbing::{Engine, io_error, lock};
use tokio::sync::Notify;

use super::signal::Signal;

pub(super) struct Shared {
    pub(super) state: Mutex<State>,
    pub(super) doorbell: Arc<Doorbell>,
    /// Raised when the phase becomes `Stopped`.
    pub(super) stopped: Signal,
}

/// Wakes the driver.
#[derive(Default)]
pub(super) struct Doorbell(pub(super) Notify);

impl Wake for Doorbell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.notify_one();
    }
}

pub(super) enum Phase {
    Running,
    /// Every socket is closed, and what they wrote has until `deadline` to arrive.
    Closing {
        deadline: Option<Instant>,
    },
    Stopped(Stop),
}

/// Why a stack stopped.
pub(super) enum Stop {
    Closed,
    Overdue,
    RuntimeGone,
    DeviceFailed(io::Error),
}

impl Stop {
    /// What the stack's sockets say from then on.
    pub(super) fn error(&self) -> io::Error {
        use io::ErrorKind::{ConnectionAborted, NetworkDown};
        match self {
            Self::Closed | Self::Overdue => {
                io::Error::new(ConnectionAborted, "the stack was shut down")
            }
            Self::RuntimeGone => io::Error::new(ConnectionAborted, "the stack's driver has ended"),
            Self::DeviceFailed(cause) => io::Error::new(NetworkDown, cause.to_string()),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Signals {
    pub(super) read: Arc<Signal>,
    pub(super) write: Arc<Signal>,
}

pub(super) struct State {
    pub(super) engine: Engine,
    pub(super) phase: Phase,
    pub(super) streams: HashMap<ConnectionId, Signals>,
    pub(super) listeners: HashMap<ListenerId, Arc<Signal>>,
    pub(super) udp: HashMap<UdpId, Arc<Signal>>,
    /// Raised when the endpoint has kept a packet that it has no use for.
    pub(super) unhandled: Arc<Signal>,
    /// Signals for the driver to raise once it has let go of the mutex.
    pub(super) due: Vec<Arc<Signal>>,
    /// When the driver wakes without being asked.
    pub(super) alarm: Option<Instant>,
}

impl Shared {
    /// Runs `action`, sends what it caused, and leaves the rest to the driver.
    pub(super) fn update<T>(&self, action: impl FnOnce(&mut State, Instant) -> T) -> T {
        let mut state = lock(&self.state);
        let now = state.engine.now();
        let outcome = action(&mut state, now);
        let backlog = state.engine.transmit(now);
        state.collect_events();
        let needs_driver = backlog || state.needs_driver();
        drop(state);
        if needs_driver {
            self.doorbell.wake_by_ref();
        }
        outcome
    }

    /// Like [`update`](Self::update), for a call that fails once the stack is no longer running.
    pub(super) fn call<T>(
        &self,
        action: impl FnOnce(&mut State, Instant) -> Result<T, Error>,
    ) -> io::Result<T> {
        self.update(|state, now| {
            state.check_running()?;
            action(state, now).map_err(io_error)
        })
    }

    /// Like [`call`](Self::call), for one that causes no packet.
    pub(super) fn query<T>(
        &self,
        query: impl FnOnce(&mut Endpoint) -> Result<T, Error>,
    ) -> io::Result<T> {
        let mut state = lock(&self.state);
        state.check_running()?;
        query(&mut state.engine.endpoint).map_err(io_error)
    }

    /// Like [`call`](Self::call), for a datagram or a packet. It need not wait when the
    /// endpoint's queue is full, since each call moves a batch of that queue to the device.
    pub(super) fn send(
        &self,
        mut send: impl FnMut(&mut Endpoint) -> Result<(), Error>,
    ) -> io::Result<()> {
        loop {
            match self.call(|state, _| send(&mut state.engine.endpoint)) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }

    pub(super) fn unlisten(&self, id: ListenerId) {
        self.update(|state, _| {
            if state.listeners.remove(&id).is_some() {
                state.engine.endpoint.unlisten(id);
            }
        });
    }
}

impl State {
    pub(super) fn new(engine: Engine) -> Self {
        Self {
            engine,
            phase: Phase::Running,
            streams: HashMap::new(),
            listeners: HashMap::new(),
            udp: HashMap::new(),
            unhandled: Arc::default(),
            due: Vec::new(),
            alarm: None,
        }
    }

    pub(super) fn check_running(&self) -> io::Result<()> {
        match &self.phase {
            Phase::Running => Ok(()),
            Phase::Closing { .. } => Err(Stop::Closed.error()),
            Phase::Stopped(why) => Err(why.error()),
        }
    }

    pub(super) fn collect_events(&mut self) {
        while let Some(event) = self.engine.endpoint.poll_event() {
            let (id, read, write) = match event {
                Event::Acceptable(id) => {
                    self.due.extend(self.listeners.get(&id).cloned());
                    continue;
                }
                Event::Datagram(id) => {
                    self.due.extend(self.udp.get(&id).cloned());
                    continue;
                }
                Event::Unhandled => {
                    self.due.push(Arc::clone(&self.unhandled));
                    continue;
                }
                Event::Readable(id) => (id, true, false),
                Event::Connected(id) | Event::Writable(id) => (id, false, true),
                Event::Failed(id) => (id, true, true),
                _ => continue,
            };
            if let Some(signals) = self.streams.get(&id) {
                self.due.extend(read.then(|| Arc::clone(&signals.read)));
                self.due.extend(write.then(|| Arc::clone(&signals.write)));
            }
        }
    }

    /// Closes every socket, and has those who wait on one look again.
    pub(super) fn close_sockets(&mut self) {
        for (id, signal) in self.listeners.drain() {
            self.engine.endpoint.unlisten(id);
            self.due.push(signal);
        }
        for (id, signal) in self.udp.drain() {
            self.engine.endpoint.close_udp(id);
            self.due.push(signal);
        }
        if self.engine.endpoint.keep_unhandled(false) {
            self.due.push(Arc::clone(&self.unhandled));
        }
        for (id, signals) in self.streams.drain() {
            self.engine.endpoint.close(id);
            self.due.extend([signals.read, signals.write]);
        }
    }

    /// Starts a graceful end, or brings its deadline forward.
    pub(super) fn wind_down(&mut self, by: Option<Instant>) {
        self.close_sockets();
        match &mut self.phase {
            Phase::Running => self.phase = Phase::Closing { deadline: by },
            Phase::Closing { deadline } => *deadline = by.into_iter().chain(*deadline).min(),
            Phase::Stopped(_) => {}
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let closing = match self.phase {
            Phase::Closing { deadline } => deadline,
            _ => None,
        };
        self.engine.next_deadline().into_iter().chain(closing).min()
    }

    fn needs_driver(&self) -> bool {
        let sooner = |deadline| self.alarm.is_none_or(|alarm| deadline < alarm);
        !self.due.is_empty()
            || matches!(self.phase, Phase::Closing { .. })
            || self.engine.next_deadline().is_some_and(sooner)
    }
}
