//! SIGHUP: new settings are adopted whole, or not at all.

use std::thread;

use serde_json::json;

use super::{Message, Phase, Supervisor, explain};
use crate::check::{self, Stage};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::host::Survey;
use crate::plan::Plan;
use crate::self_test::Verdict;

impl Supervisor<'_> {
    /// Reads on another thread: a slow name lookup on this one would let the steering lease run
    /// out.
    pub(super) fn read_config(&mut self) {
        if self.sources.file.is_none() {
            self.log.info(
                "SIGHUP looks the backend up again; there is no --config to read",
                json!({}),
            );
        }
        self.reloads = (self.reloads + 1).min(2);
        if self.reloads > 1 {
            return;
        }
        let (sources, site) = (self.sources.clone(), self.daemon.site.clone());
        let (log, mailbox) = (self.log.clone(), self.mailbox.clone());
        let load = move || {
            let (config, survey) = (Config::load(&sources)?, Survey::take()?);
            let mut plan = Plan::new(&config, &site, &survey)?;
            check::admit(&mut plan, &site, &survey, Stage::Reload, &log)?;
            Ok((config, plan))
        };
        thread::spawn(move || mailbox.send(Message::Loaded(Box::new(load()))).is_ok());
    }

    pub(super) fn reload(&mut self, loaded: Result<(Config, Plan)>) {
        match loaded.and_then(|(config, plan)| self.adopt(config, plan)) {
            Ok(()) => {
                self.announce();
                self.log.info("reloaded", json!({}));
            }
            Err(error) => self
                .log
                .warn(&error.at("reload refused, the old settings stay")),
        }
        if std::mem::take(&mut self.reloads) > 1 {
            self.read_config();
        }
    }

    pub(super) fn adopt(&mut self, config: Config, plan: Plan) -> Result {
        if self.phase != Phase::Serving {
            return Err(Error::new("the daemon is draining"));
        }
        let modes = |plan: &Plan| (plan.routes.is_empty(), plan.shadow.is_none());
        let other_modes =
            (modes(&plan) != modes(&self.plan)).then_some("whether to relay or shadow");
        if let Some(key) = other_modes.or(config.settings.needs_restart(&self.config.settings)) {
            return Err(
                Error::new(format!("{key} cannot change in a running daemon"))
                    .fix("start a new daemon with this file, then stop this one"),
            );
        }
        if let Err(error) = self.apply(&plan) {
            self.apply(&self.plan.clone())?;
            return Err(error);
        }
        self.log
            .set_format(config.settings.log_format.unwrap_or_default());
        (self.config, self.plan) = (config, plan);
        self.upkeep.plan_changed();
        if !self.plan.tests_itself() {
            self.record(Verdict::default());
        }
        Ok(())
    }

    fn apply(&mut self, plan: &Plan) -> Result {
        // The host comes first, as a transparent route fails without its rules. New
        // ports are steered last, once they are listened on.
        self.host.prepare(plan, &self.directory.take_turn()?)?;
        if let Some(relay) = &self.daemon.relay {
            let (endpoint, routes) = (plan.endpoint.clone(), plan.routes.clone());
            relay.reconfigure(endpoint, routes).map_err(explain)?;
        }
        if let Some((shadow, settings)) = self.daemon.shadow.as_ref().zip(plan.shadow.clone()) {
            shadow.reconfigure(settings).map_err(explain)?;
        }
        self.daemon.journal.listeners.set(&plan.listeners);
        self.host.steer(&self.steered(plan))
    }
}
