//! Keeps steering true to a host that changes: restores what was undone, looks backends up again,
//! and steps aside for players who would not get through.
//!
//! All that may be slow runs on other threads. On this one it would let the lease run out.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use super::{Message, Phase, Supervisor};
use crate::error::Result;
use crate::host::{Inspection, Survey};
use crate::plan::Plan;
use crate::self_test::{self, Verdict};

/// The time between self-tests that pass. One that fails is repeated at the next tick.
const TEST_INTERVAL: Duration = Duration::from_secs(5);
/// The host is left alone for this many times the CPU time that it took to inspect it.
const INSPECTION_REST: u32 = 100;
const LONGEST_REST: Duration = Duration::from_secs(30);

/// When each job is next due; `None` while it runs.
pub(super) struct Upkeep {
    inspection: Option<Instant>,
    trial: Option<Instant>,
    /// Counts plans, so that what was found for an earlier one is ignored.
    edition: u64,
    /// How many dials had failed when the last trial began.
    backend_failures: u64,
}

impl Upkeep {
    pub(super) fn new() -> Self {
        Self {
            inspection: Some(Instant::now()),
            trial: Some(Instant::now()),
            edition: 0,
            backend_failures: 0,
        }
    }

    pub(super) fn plan_changed(&mut self) {
        self.edition += 1;
        self.trial = self.trial.map(|_| Instant::now());
    }
}

/// The outcome of a self-test, and of looking the backends up again.
pub(super) struct Trial {
    edition: u64,
    verdict: Verdict,
    /// If a backend's name has other addresses now.
    moved: Option<Plan>,
}

impl Supervisor<'_> {
    pub(super) fn start_upkeep(&mut self) {
        let now = Instant::now();
        if self.plan.changes_host() && self.upkeep.inspection.is_some_and(|due| due <= now) {
            let inspect = self.host.inspection(&self.plan);
            let job = move || Message::Inspected(Box::new(inspect()), cpu_time());
            self.upkeep
                .inspection
                .take_if(|_| spawn(&self.mailbox, job));
        }
        let dials_failed = self.stats.relay.backend_failures > self.upkeep.backend_failures;
        let is_due = |due| dials_failed || (self.plan.tests_itself() && due <= now);
        if self.phase == Phase::Serving && self.upkeep.trial.is_some_and(is_due) {
            let job = self.trial(dials_failed);
            self.upkeep.backend_failures = self.stats.relay.backend_failures;
            self.upkeep.trial.take_if(|_| spawn(&self.mailbox, job));
        }
    }

    pub(super) fn mend_host(&mut self, inspection: Result<Inspection>, took: Duration) {
        self.upkeep.inspection = Some(Instant::now() + LONGEST_REST.min(took * INSPECTION_REST));
        let mended = inspection.and_then(|inspection| {
            if self.host.has_drifted(&self.plan, &inspection)? {
                self.host
                    .prepare(&self.plan, &self.directory.take_turn()?)?;
            }
            Ok(inspection.missing)
        });
        let (message, fields) = match mended {
            Ok(missing) if missing.is_empty() => return,
            Ok(missing) => (
                "restoring the host's settings",
                json!({"missing": missing.join(", ")}),
            ),
            Err(error) => (
                "cannot restore the host's settings",
                json!({"cause": error.to_string()}),
            ),
        };
        self.log.warn_rarely("", message, fields);
    }

    fn trial(&self, dials_failed: bool) -> impl FnOnce() -> Message + use<> {
        let (daemon, config, plan) = (self.daemon.clone(), self.config.clone(), self.plan.clone());
        let device = self
            .host
            .test_device
            .clone()
            .filter(|_| plan.tests_itself());
        let edition = self.upkeep.edition;
        move || {
            let trial = Survey::take().ok().map(|survey| {
                let test = |device| self_test::run(&daemon, &plan, device, &survey);
                let verdict = device.as_deref().map(test).unwrap_or_default();
                let look_up = || Plan::new(&config, &daemon.site, &survey).ok();
                let fresh = (dials_failed || !verdict.failures().is_empty())
                    .then(look_up)
                    .flatten();
                let moved = fresh.filter(|fresh| backends(fresh) != backends(&plan));
                Box::new(Trial {
                    edition,
                    verdict,
                    moved,
                })
            });
            Message::Tried(trial)
        }
    }

    pub(super) fn heed(&mut self, trial: Option<Box<Trial>>) {
        self.upkeep.trial = Some(Instant::now());
        let is_current =
            |trial: &Trial| trial.edition == self.upkeep.edition && self.phase == Phase::Serving;
        let Some(Trial { verdict, moved, .. }) = trial.map(|trial| *trial).filter(is_current)
        else {
            return;
        };
        if verdict.failures().is_empty() {
            self.upkeep.trial = Some(Instant::now() + TEST_INTERVAL);
        }
        self.record(verdict);
        if let Some(mut plan) = moved {
            // The checks may have lowered its limits.
            plan.endpoint = self.plan.endpoint.clone();
            match self.adopt(self.config.clone(), plan) {
                Ok(()) => {
                    self.log.info("a backend has a new address", json!({}));
                    self.announce();
                }
                Err(error) => {
                    let fields = json!({"cause": error.to_string()});
                    self.log
                        .warn_rarely("", "cannot follow a backend to its new address", fields);
                }
            }
        }
    }

    /// Steps aside for its failures, and for no others.
    pub(super) fn record(&mut self, verdict: Verdict) {
        let before = self.daemon.stepped_aside();
        *self.daemon.verdict() = verdict.clone();
        let after = self.daemon.stepped_aside();
        if before != after
            && let Err(error) = self.host.steer(&self.steered(&self.plan))
        {
            self.log.warn(&error);
        }
        for failure in verdict.failures() {
            if failure.steps_aside && !before.contains(&failure.listen) {
                let place = format!("stepping aside on {}", failure.listen);
                self.log.warn(&failure.error.clone().at(place));
            }
        }
        for listen in before.iter().filter(|listen| !after.contains(listen)) {
            self.log.info("steering again", json!({"listen": listen}));
        }
    }

    /// The listeners that new players are steered to.
    pub(super) fn steered(&self, plan: &Plan) -> Vec<SocketAddr> {
        let aside = self.daemon.stepped_aside();
        let listeners = plan.steered().map(|route| route.listen);
        listeners
            .filter(|listen| self.phase == Phase::Serving && !aside.contains(listen))
            .collect()
    }
}

/// Returns whether the thread started.
fn spawn(mailbox: &Sender<Message>, job: impl FnOnce() -> Message + Send + 'static) -> bool {
    let mailbox = mailbox.clone();
    thread::Builder::new()
        .spawn(move || mailbox.send(job()).is_ok())
        .is_ok()
}

/// What this thread has used so far.
fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

fn backends(plan: &Plan) -> BTreeSet<(SocketAddr, SocketAddr)> {
    let pairs = plan
        .routes
        .iter()
        .flat_map(|route| route.backends.iter().map(|to| (route.listen, *to)));
    pairs.collect()
}
