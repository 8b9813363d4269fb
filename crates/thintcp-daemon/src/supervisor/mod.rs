//! The daemon's life: start-up, the lease, and the drain.

mod handover;
mod reload;
mod upkeep;

use std::net::SocketAddr;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use sd_notify::NotifyState;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use thintcp_core::cc::Algorithm;
use thintcp_relay::{self as relay, Direction, Event, Relay};

use self::upkeep::{Trial, Upkeep};
use crate::capture::Capture;
use crate::check::{self, Stage};
use crate::config::{Config, Sources};
use crate::error::{Context, Error, Result};
use crate::host::{Host, Inspection, Survey};
use crate::journal::Journal;
use crate::log::Log;
use crate::plan::Plan;
use crate::run_dir::{RunDir, Turn};
use crate::running::Stats;
use crate::site::Site;
use crate::{Running, carrier, shadow, status};

/// A quarter of the lease, so that one late tick does not end steering.
const TICK: Duration = Duration::from_millis(500);
/// How long handshakes that were steered here may take, once steering has stopped.
const HANDSHAKE_GRACE: Duration = Duration::from_secs(4);

enum Message {
    Reload,
    Stop,
    Loaded(Box<Result<(Config, Plan)>>),
    /// With the CPU time that it took.
    Inspected(Box<Result<Inspection>>, Duration),
    /// `None` if the host could not be read.
    Tried(Option<Box<Trial>>),
    Drained,
    DeviceFailed(io::Error),
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Serving,
    /// Steering has stopped at this time, but the listeners are still open.
    Closing(Instant),
    Draining(Instant),
}

struct Supervisor<'a> {
    sources: &'a Sources,
    log: &'a Log,
    directory: &'a RunDir,
    host: &'a mut Host,
    config: Config,
    plan: Plan,
    daemon: Arc<Running>,
    mailbox: Sender<Message>,
    phase: Phase,
    stats: Stats,
    /// The metrics port, for as long as another daemon has it.
    wanted_port: Option<Vec<SocketAddr>>,
    /// Whether a reload is being read, and whether another was asked for meanwhile.
    reloads: u8,
    upkeep: Upkeep,
}

pub(crate) fn run(sources: &Sources, config: Config, log: &Log) -> Result {
    let (mailbox, messages) = mpsc::channel();
    forward_signals(mailbox.clone())?;
    let directory = RunDir::create()?;
    let turn = directory.take_turn()?;
    let survey = Survey::take()?;
    let site = Site::choose(&config, &survey)?;
    let mut plan = Plan::new(&config, &site, &survey)?;
    check::admit(&mut plan, &site, &survey, Stage::Start, log)?;

    let queues = site.open(&config.settings)?;
    let capture = config
        .settings
        .pcap
        .as_deref()
        .map(|path| Capture::create(path, log))
        .transpose()?;
    let journal = Arc::new(Journal::new(log.clone()));
    journal.listeners.set(&plan.listeners);
    let relay = || {
        start_relay(
            queues,
            &site,
            &plan,
            capture.as_ref(),
            journal.clone(),
            mailbox.clone(),
        )
    };
    let daemon = Arc::new(Running {
        relay: (!plan.routes.is_empty()).then(relay).transpose()?,
        shadow: (plan.shadow.as_ref().map(|plan| shadow::start(plan, log))).transpose()?,
        site: site.clone(),
        journal,
        started: Instant::now(),
        draining: false.into(),
        metrics: None.into(),
        verdict: Default::default(),
    });
    let socket = status::Socket::open(&turn, daemon.clone())?;
    let mut host = Host::new(&site);
    let mut supervisor = Supervisor {
        stats: daemon.stats().map_err(explain)?,
        sources,
        log,
        directory: &directory,
        host: &mut host,
        config,
        plan,
        daemon: daemon.clone(),
        mailbox,
        phase: Phase::Serving,
        wanted_port: None,
        reloads: 0,
        upkeep: Upkeep::new(),
    };
    let outcome = supervisor
        .start(turn, &socket)
        .and_then(|()| supervisor.supervise(&messages));

    // Reset before the host is restored: without its address translation, the resets would not
    // reach the players.
    daemon.relay.iter().for_each(Relay::reset_all);
    daemon
        .shadow
        .iter()
        .for_each(|shadow| shadow::sum_up(shadow, log));
    let restored = host.restore(&directory);
    if outcome.is_ok() {
        log.info("stopped", json!({}));
    }
    outcome.and(restored)
}

fn forward_signals(mailbox: Sender<Message>) -> Result {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).context("cannot catch signals")?;
    let message = |signal| {
        if signal == SIGHUP {
            Message::Reload
        } else {
            Message::Stop
        }
    };
    thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| mailbox.send(message(signal)))
    });
    Ok(())
}

fn start_relay(
    queues: Vec<Box<dyn thintcp_io::device::Device>>,
    site: &Site,
    plan: &Plan,
    capture: Option<&Capture>,
    journal: Arc<Journal>,
    mailbox: Sender<Message>,
) -> Result<Relay> {
    let mut builder = Relay::builder(queues, plan.endpoint.clone()).on_event(move |event| {
        // Nobody is left to read these only when the daemon is exiting anyway.
        let _ = mailbox.send(match event {
            Event::Drained => Message::Drained,
            Event::DeviceFailed { error } => Message::DeviceFailed(error),
            other => return journal.record(&other),
        });
    });
    if let Some(address) = site.carrier {
        builder = builder.carrier(carrier::open(address, plan)?);
    }
    if let Some(capture) = capture {
        builder = builder.capture(capture.tap());
    }
    builder.start(plan.routes.clone()).map_err(explain)
}

fn explain(error: relay::Error) -> Error {
    match error {
        relay::Error::Listen { address, source } => {
            Error::new(format!("cannot listen on {address}"))
                .cause(source)
                .fix("choose another address or port with --listen")
        }
        other => Error::new("the relay failed").cause(other),
    }
}

fn notify(states: &[NotifyState<'_>]) {
    // A service manager that misses this applies its own timeouts.
    let _ = sd_notify::notify(states);
}

impl Supervisor<'_> {
    fn start(&mut self, turn: Turn<'_>, socket: &status::Socket) -> Result {
        self.start_metrics()?;
        self.host.prepare(&self.plan, &turn)?;
        self.host.steer(&self.steered(&self.plan))?;
        self.announce();
        let (device, version) = (&self.daemon.site.device, env!("CARGO_PKG_VERSION"));
        self.log.info(
            "ready",
            json!({"device": device, "status": socket.path.to_string_lossy(), "version": version}),
        );
        notify(&[NotifyState::Ready]);
        self.start_upkeep();
        Ok(())
    }

    fn announce(&self) {
        if let Some(cc) = self.plan.inherited_cc.as_deref() {
            let message = if Algorithm::NAMES.contains(&cc) {
                "without --cc, following the host's congestion controller"
            } else {
                "thintcp lacks the host's congestion controller, and uses its own default"
            };
            self.log.info(message, json!({"host_cc": cc}));
        }
        (self.plan.shadow.iter()).for_each(|plan| shadow::announce(plan, self.log));
        for route in self.plan.leading_routes() {
            let backends: Vec<_> = route.backends.iter().map(ToString::to_string).collect();
            let mut fields = json!({
                "listen": route.listen,
                "backend": backends.join(","),
                "steered": self.plan.steered().any(|steered| steered.listen == route.listen),
                "redundancy": route.tcp.redundancy.to_string(),
                "cc": route.tcp.congestion.name(),
                "recovery": route.tcp.recovery.to_string(),
            });
            let ports = self.plan.range_of(route);
            if ports.count() > 1 {
                fields["ports"] = json!(ports.to_string());
            }
            if route.direction == Direction::Carried {
                fields["carrier"] = json!(self.daemon.site.carrier);
            }
            self.log.info("listening", fields);
        }
    }

    fn supervise(&mut self, messages: &Receiver<Message>) -> Result {
        let mut next_tick = Instant::now() + TICK;
        loop {
            let step =
                match messages.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                    Ok(message) => self.handle(message),
                    Err(_) => {
                        next_tick = Instant::now() + TICK;
                        self.tick()
                    }
                };
            if let Break(outcome) = step {
                return outcome;
            }
        }
    }

    fn handle(&mut self, message: Message) -> ControlFlow<Result> {
        match message {
            // No player depends on a shadow.
            Message::Stop if self.daemon.relay.is_none() => return Break(Ok(())),
            Message::Stop if self.phase == Phase::Serving => self.stop_taking_players(),
            Message::Stop => return self.give_up("a second signal came"),
            Message::Reload => self.read_config(),
            Message::Loaded(loaded) => self.reload(*loaded),
            Message::Inspected(inspection, took) => self.mend_host(*inspection, took),
            Message::Tried(trial) => self.heed(trial),
            Message::Drained => return Break(Ok(())),
            Message::DeviceFailed(cause) => {
                let error = Error::new(format!("lost the device {}", self.daemon.site.device));
                return Break(Err(error.cause(cause).fix("start the daemon again")));
            }
        }
        Continue(())
    }

    fn tick(&mut self) -> ControlFlow<Result> {
        // Renew the lease and feed the watchdog only if the packet threads answer. Otherwise
        // new players would be steered to a relay that hangs.
        match self.daemon.stats() {
            Ok(stats) => {
                self.daemon
                    .journal
                    .compare(&self.stats.total(), &stats.total());
                shadow::compare(&self.stats.shadow, &stats.shadow, self.log);
                self.stats = stats;
                if let Err(error) = self.host.renew(&self.steered(&self.plan)) {
                    self.log.warn_rarely(
                        "",
                        "reloading the nftables table",
                        json!({"cause": error.to_string()}),
                    );
                }
                notify(&[NotifyState::Watchdog]);
            }
            Err(relay::Error::Stopped) => return Break(Err(explain(relay::Error::Stopped))),
            Err(error) => {
                self.log.warn_rarely(
                    "",
                    "the relay does not answer",
                    json!({"cause": error.to_string()}),
                );
            }
        }
        self.start_upkeep();
        match self.phase {
            Phase::Serving => self.claim_metrics_port(),
            Phase::Closing(since) | Phase::Draining(since)
                if since.elapsed() >= self.plan.drain_timeout =>
            {
                return self.give_up("the drain timeout has passed");
            }
            Phase::Closing(since) => self.close_listeners_when_quiet(since),
            _ => {}
        }
        Continue(())
    }

    fn stop_taking_players(&mut self) {
        let now = Instant::now();
        self.phase = Phase::Closing(now);
        self.daemon.draining.store(true, Ordering::Relaxed);
        notify(&[NotifyState::Stopping]);
        if let Err(error) = self.host.steer(&[]) {
            self.log.warn(&error);
        }
        if let Ok(stats) = self.daemon.stats() {
            self.stats = stats;
        }
        self.close_listeners_when_quiet(now);
        let fields = json!({"connections": self.stats.relay.relayed, "timeout_seconds": self.plan.drain_timeout.as_secs()});
        self.log
            .info("draining; a second signal resets the rest", fields);
    }

    /// Waits for handshakes under way first. A player whose SYN was steered here would be
    /// refused if the listener closed before the handshake ends.
    fn close_listeners_when_quiet(&mut self, since: Instant) {
        let handshakes = self.stats.relay.tcp.connections > self.stats.relay.relayed;
        if self.plan.steering.is_none() || !handshakes || since.elapsed() > HANDSHAKE_GRACE {
            self.daemon.relay.iter().for_each(Relay::drain);
            self.phase = Phase::Draining(since);
        }
    }

    fn give_up(&self, cause: &str) -> ControlFlow<Result> {
        self.log.info(
            "resetting the remaining connections",
            json!({"cause": cause}),
        );
        Break(Ok(()))
    }
}
