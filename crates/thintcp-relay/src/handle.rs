//! Starts the relay's threads, and talks to them.

use std::net::SocketAddr;
use std::sync::atomic::AtomicUsize;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, io};

use thintcp_core::EndpointConfig;
use thintcp_io::device::{Carrier, Device};
use thintcp_io::plumbing::{lock, random_bytes};

use crate::admission::Admission;
use crate::capture::{self, Captured};
use crate::plan::{Duty, Plan};
use crate::sessions::EventHook;
use crate::shard::{Mailbox, Shard};
use crate::{Connection, Error, Event, Route, Stats};

const QUERY_TIMEOUT: Duration = Duration::from_secs(2);

/// A running relay. Dropping it resets its connections, and ends its threads.
///
/// A method that asks the threads waits two seconds at most.
pub struct Relay {
    duties: Vec<Duty>,
    mailboxes: Vec<Mailbox>,
    threads: Vec<JoinHandle<()>>,
    /// `None` once it drains.
    plan: Mutex<Option<Plan>>,
}

impl Relay {
    /// Describes a relay with one thread for each of a device's `queues`.
    ///
    /// The MTU, the offloads and the shard in `config` are filled in, and the
    /// inbound routes' addresses are added to it. The limits on connections hold
    /// over all threads; each gets an equal share of the memory and the rates.
    pub fn builder(queues: Vec<impl Device>, config: EndpointConfig) -> Builder {
        Builder {
            queues: queues
                .into_iter()
                .map(|queue| Box::new(queue) as _)
                .collect(),
            carrier: None,
            config,
            on_event: Arc::new(drop),
            capture: None,
        }
    }

    /// Takes on new settings and routes, or on an error keeps the old ones.
    ///
    /// No connection is dropped. Those of a route that stays get its new TCP
    /// settings; those of a route that goes carry on, and so its address is kept.
    pub fn reconfigure(&self, config: EndpointConfig, routes: Vec<Route>) -> Result<(), Error> {
        let mut plan = lock(&self.plan);
        let old = plan.as_mut().ok_or(Error::Draining)?;
        let new = old.successor(config, routes, &self.duties)?;
        let applied = self.mailboxes.iter().try_fold(new, |new, mailbox| {
            answer(&ask(mailbox, |shard| shard.apply(new)), QUERY_TIMEOUT)?
        });
        *old = applied.inspect_err(|_| {
            let old = old.clone();
            // Put the old plan back on the threads that took the new one. If that fails too,
            // the first error is still the one to report.
            let _ = self.ask_all(QUERY_TIMEOUT, move |shard| shard.apply(old));
        })?;
        Ok(())
    }

    /// The addresses that are listened on, in the order of the routes.
    pub fn listeners(&self) -> Vec<SocketAddr> {
        let plan = lock(&self.plan);
        let bindings = plan.iter().flat_map(|plan| &plan.bindings);
        bindings.map(|binding| binding.address).collect()
    }

    /// Closes all listeners. [`Event::Drained`] follows when the last connection has ended.
    pub fn drain(&self) {
        if lock(&self.plan).take().is_some() {
            let undrained = Arc::new(AtomicUsize::new(self.mailboxes.len()));
            // An error needs no handling: a slow thread still gets the job, and one that has
            // ended has no listeners.
            let _ = self.ask_all(QUERY_TIMEOUT, move |shard| shard.drain(undrained));
        }
    }

    /// Resets both sides of every connection.
    pub fn reset_all(&self) {
        // An error needs no handling: a slow thread still gets the job, and one that has ended
        // reset its connections then.
        let _ = self.ask_all(QUERY_TIMEOUT, Shard::reset_all);
    }

    /// The connections that are being relayed.
    pub fn connections(&self) -> Result<Vec<Connection>, Error> {
        let lists = self.ask_all(QUERY_TIMEOUT, |shard| shard.connections())?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// The counters.
    pub fn stats(&self) -> Result<Stats, Error> {
        let mut total = Stats::default();
        for stats in self.ask_all(QUERY_TIMEOUT, |shard| shard.stats())? {
            total += stats;
        }
        Ok(total)
    }

    /// Succeeds if every packet loop takes a turn within `timeout`.
    pub fn ping(&self, timeout: Duration) -> Result<(), Error> {
        self.ask_all(timeout, |_| ()).map(drop)
    }

    fn ask_all<T: Send + 'static>(
        &self,
        timeout: Duration,
        job: impl FnOnce(&mut Shard) -> T + Clone + Send + 'static,
    ) -> Result<Vec<T>, Error> {
        let start = Instant::now();
        let asked: Vec<_> = self
            .mailboxes
            .iter()
            .map(|to| ask(to, job.clone()))
            .collect();
        let left = || timeout.saturating_sub(start.elapsed());
        asked.iter().map(|reply| answer(reply, left())).collect()
    }
}

fn ask<T: Send + 'static>(
    mailbox: &Mailbox,
    job: impl FnOnce(&mut Shard) -> T + Send + 'static,
) -> Receiver<T> {
    let (sender, reply) = mpsc::sync_channel(1);
    mailbox.post(Box::new(move |shard| drop(sender.send(job(shard)))));
    reply
}

fn answer<T>(reply: &Receiver<T>, timeout: Duration) -> Result<T, Error> {
    reply.recv_timeout(timeout).map_err(|error| match error {
        RecvTimeoutError::Timeout => Error::Unresponsive,
        RecvTimeoutError::Disconnected => Error::Stopped,
    })
}

impl Drop for Relay {
    fn drop(&mut self) {
        for mailbox in &self.mailboxes {
            mailbox.post(Box::new(Shard::stop));
        }
        for thread in self.threads.drain(..) {
            // A panic has been printed where it happened.
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Relay").field(&self.listeners()).finish()
    }
}

/// The settings of a [`Relay`].
#[must_use]
pub struct Builder {
    queues: Vec<Box<dyn Device>>,
    carrier: Option<Carrier>,
    config: EndpointConfig,
    on_event: EventHook,
    capture: Option<capture::Hook>,
}

impl Builder {
    /// Adds a thread that serves the [carried](Route::carried) routes, under the same limits as
    /// the others. With a carrier, a relay needs no queue.
    pub fn carrier(mut self, carrier: Carrier) -> Self {
        self.carrier = Some(carrier);
        self
    }

    /// Sets who hears of each [`Event`]. It is called on the packet threads, so it must not block.
    pub fn on_event(mut self, hook: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.on_event = Arc::new(hook);
        self
    }

    /// Shows `hook` every IP packet, in and out, with its checksum complete.
    /// It is called on the packet threads. Offloaded sending is switched off.
    pub fn capture(mut self, hook: impl Fn(&[u8]) + Send + Sync + 'static) -> Self {
        self.capture = Some(Arc::new(hook));
        self
    }

    /// Starts the threads, in the caller's network namespace. It listens when this returns.
    pub fn start(self, routes: Vec<Route>) -> Result<Relay, Error> {
        let mut duties = vec![Duty::Queue; self.queues.len()];
        duties.extend(self.carrier.as_ref().map(|_| Duty::Carrier));
        if duties.is_empty() {
            let problem = "a relay needs at least one device queue, or a carrier";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem).into());
        }
        let mut plan = Plan::default().successor(self.config.clone(), routes, &duties)?;
        let (mut shards, mailboxes) = self.shards(&plan)?;
        for shard in &mut shards {
            shard.peers.clone_from(&mailboxes);
            plan = shard.apply(plan)?;
        }
        let mut relay = Relay {
            duties,
            mailboxes,
            threads: Vec::new(),
            plan: Mutex::new(Some(plan)),
        };
        for (index, shard) in shards.into_iter().enumerate() {
            let thread = thread::Builder::new().name(format!("relay-{index}"));
            relay.threads.push(thread.spawn(|| shard.run())?);
        }
        Ok(relay)
    }

    /// The carrier's comes last, so that a queue's index is also that of its mailbox.
    fn shards(self, plan: &Plan) -> Result<(Vec<Shard>, Vec<Mailbox>), Error> {
        let (count, key, admission) = (self.queues.len(), random_bytes()?, Admission::default());
        let queues = self.queues.into_iter().map(|queue| (Duty::Queue, queue));
        let carrier = self
            .carrier
            .map(|carrier| (Duty::Carrier, Box::new(carrier) as _));
        let shards = queues
            .chain(carrier)
            .enumerate()
            .map(|(index, (duty, mut device))| {
                if let Some(hook) = &self.capture {
                    device = Box::new(Captured::new(device, Arc::clone(hook)));
                }
                let mut config = plan.config_for(duty);
                config.shard = (duty == Duty::Queue && count > 1)
                    .then(|| thintcp_core::Shard::new(index, count, key));
                let hook = Arc::clone(&self.on_event);
                Shard::new(duty, device, config, admission.clone(), hook)
            });
        shards.collect()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
