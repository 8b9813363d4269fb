//! Shadow mode: copies for connections that the kernel's own TCP serves.
//!
//! One thread watches some ports on some interfaces, and sends the copies that a
//! [`Follower`] makes. Nothing passes through it. So it can start and stop at any time, and
//! it changes nothing on the host. It needs `CAP_NET_RAW`.
//!
//! ```no_run
//! # mod thintcp_tun { pub use {thintcp_relay as relay, thintcp_sockets::*}; }
//! use thintcp_tun::Config;
//! use thintcp_tun::relay::shadow::{Settings, Shadow, Watch};
//!
//! let watch = Watch::new(7000..=7099, Config::default());
//! let shadow = Shadow::start(Settings::new(vec!["eth0".into()], vec![watch]), drop)?;
//! println!("{} players", shadow.stats()?.tcp.connections);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod worker;

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};

use thintcp_core::EndpointConfig;
use thintcp_core::follow::Follower;
pub use thintcp_core::follow::{Figures, Followed, Lateness, Watch};
use thintcp_io::plumbing::packet::{MAX_RANGES, enable_prefetch};
use thintcp_io::plumbing::{lock, random_bytes};

use self::worker::Worker;
use crate::Error;

/// What a [`Shadow`] watches.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Settings {
    /// By name. One that is missing is watched from when it appears.
    pub interfaces: Vec<String>,
    /// The ports, in 256 ranges at most.
    pub watches: Vec<Watch>,
    /// Its `max_connections`, `max_buffer_memory` and `max_redundant_rate` apply.
    pub limits: EndpointConfig,
}

impl Settings {
    /// With the default limits.
    pub fn new(interfaces: Vec<String>, watches: Vec<Watch>) -> Self {
        Self {
            interfaces,
            watches,
            limits: EndpointConfig::default(),
        }
    }

    /// Checks all that can be checked without the host.
    pub fn validate(&self) -> Result<(), Error> {
        self.follower().map(drop)
    }

    fn follower(&self) -> Result<Follower, Error> {
        if self.watches.len() > MAX_RANGES {
            let problem = format!("there are more than {MAX_RANGES} ranges of ports: join some");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem).into());
        }
        Ok(Follower::new(
            self.limits.clone(),
            self.watches.clone(),
            random_bytes()?,
        )?)
    }
}

/// Something that happened to a [`Shadow`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// An interface is watched from now on.
    Attached {
        /// Its name.
        interface: String,
    },
    /// An interface is missing.
    Missing {
        /// Its name.
        interface: String,
    },
    /// An interface cannot be watched as asked.
    Failed {
        /// Its name.
        interface: String,
        /// What the system said.
        error: io::Error,
    },
    /// A connection has ended, or has sent nothing for two minutes.
    Closed(Box<Followed>),
}

/// A [`Shadow`]'s counters.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Stats {
    /// See [`Follower::stats`].
    pub tcp: thintcp_core::Stats,
    /// Each interface, and whether it is being watched.
    pub interfaces: Vec<(String, bool)>,
    /// Packets that the thread was too late to see.
    pub capture_drops: u64,
    /// Copies that an interface refused.
    pub send_drops: u64,
    /// How late timers and packets were served in the last quarter second.
    pub lag: Duration,
    /// Whether it sends no timed repeats for now, because it has lagged.
    pub is_shedding: bool,
}

type Hook = Arc<dyn Fn(Event) + Send + Sync>;

/// What the thread shares with its handle. It holds the lock for one turn at a time.
struct State {
    follower: Follower,
    stats: Stats,
    /// Settings whose interfaces and ports the thread has yet to take on.
    pending: Option<Settings>,
    is_stopped: bool,
}

/// A running shadow. Dropping it ends the copies, and nothing else.
pub struct Shadow {
    state: Arc<Mutex<State>>,
    thread: Option<JoinHandle<()>>,
}

impl Shadow {
    /// Starts the thread, in the caller's network namespace. It watches when this returns.
    /// `on_event` is called under a lock, so it must neither block nor call the shadow.
    pub fn start(
        settings: Settings,
        on_event: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let (mut follower, hook): (_, Hook) = (settings.follower()?, Arc::new(on_event));
        let worker = Worker::new(&settings, Arc::clone(&hook))?;
        enable_prefetch(&mut follower);
        follower.set_close_hook(move |followed| hook(Event::Closed(Box::new(followed))));
        let state = Arc::new(Mutex::new(State {
            follower,
            stats: Stats {
                interfaces: worker.interfaces(),
                ..Stats::default()
            },
            pending: None,
            is_stopped: false,
        }));
        let shared = Arc::clone(&state);
        let thread = thread::Builder::new().name("shadow".into());
        Ok(Self {
            state,
            thread: Some(thread.spawn(move || worker.run(&shared))?),
        })
    }

    /// Takes on new settings, or on an error keeps the old ones. New ports and interfaces are
    /// watched within a quarter of a second.
    pub fn reconfigure(&self, settings: Settings) -> Result<(), Error> {
        settings.validate()?;
        let mut state = self.state()?;
        (state.follower).reconfigure(settings.limits.clone(), settings.watches.clone())?;
        state.pending = Some(settings);
        Ok(())
    }

    /// The counters.
    pub fn stats(&self) -> Result<Stats, Error> {
        let state = self.state()?;
        Ok(Stats {
            tcp: state.follower.stats(),
            ..state.stats.clone()
        })
    }

    /// Each watch with its figures.
    pub fn figures(&self) -> Result<Vec<(Watch, Figures)>, Error> {
        let state = self.state()?;
        let figures = state.follower.figures();
        Ok(figures
            .map(|(watch, figures)| (watch.clone(), figures))
            .collect())
    }

    /// The connections that are being followed.
    pub fn connections(&self) -> Result<Vec<Followed>, Error> {
        Ok(self.state()?.follower.connections().collect())
    }

    fn state(&self) -> Result<MutexGuard<'_, State>, Error> {
        match self.thread.as_ref().is_none_or(JoinHandle::is_finished) {
            true => Err(Error::Stopped),
            false => Ok(lock(&self.state)),
        }
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        lock(&self.state).is_stopped = true;
        // A panic has been printed where it happened.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl fmt::Debug for Shadow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shadow").finish_non_exhaustive()
    }
}
