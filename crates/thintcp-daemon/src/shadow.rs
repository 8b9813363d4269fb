//! Shadow mode: from the config to what is watched, and its lines in the log.

use serde_json::json;
use thintcp_core::EndpointConfig;
use thintcp_relay::shadow::{Event, Followed, Settings, Shadow, Stats, Watch};

use crate::config::{Config, Ports};
use crate::error::{Context, Error, Result};
use crate::log::Log;
use crate::status::millis;

/// What to watch, unless the config asks for no shadow.
pub(crate) fn plan(config: &Config, limits: &EndpointConfig) -> Result<Option<Settings>> {
    let settings = &config.settings;
    let observes = settings.observe.unwrap_or_default().0;
    if settings.shadow.is_empty() {
        let needs_shadow = [
            ("--ports", !config.watched.is_empty()),
            ("--observe", observes),
            ("--control", settings.control.is_some()),
        ];
        return match needs_shadow.iter().find(|(_, is_set)| *is_set) {
            None => Ok(None),
            Some((flag, _)) => Err(Error::new(format!("{flag} needs --shadow"))
                .fix("name the interface that leads to the players, as in --shadow eth0")),
        };
    }
    if config.watched.is_empty() {
        return Err(Error::new("--shadow needs --ports")
            .fix("name the ports that players connect to, as in --ports 7000,7100-7199"));
    }

    let mut watches = Vec::new();
    for placed in &config.watched {
        let tcp = placed
            .listener
            .tcp
            .config()
            .context("the TCP settings are wrong");
        let tcp = tcp.map_err(|error| placed.blame(error))?;
        watches.extend(placed.listener.ports.iter().map(|ports| {
            let mut watch = Watch::new(ports.range(), tcp.clone());
            let control = settings.control.map_or(0.0, |share| share.0);
            watch.unprotected = if observes { 1.0 } else { control };
            watch
        }));
    }
    let names = settings.shadow.iter().map(|name| name.0.clone());
    let mut plan = Settings::new(names.collect(), watches);
    plan.limits = limits.clone();
    plan.validate().context("cannot watch these ports")?;
    Ok(Some(plan))
}

/// How a watch treats its connections, in a word.
pub(crate) fn mode(watch: &Watch) -> &'static str {
    if watch.unprotected < 1.0 {
        "shadow"
    } else {
        "observe"
    }
}

pub(crate) fn start(plan: &Settings, log: &Log) -> Result<Shadow> {
    let log = log.clone();
    Shadow::start(plan.clone(), move |event| record(&log, event))
        .context("cannot open a packet socket")
}

pub(crate) fn announce(plan: &Settings, log: &Log) {
    for watch in &plan.watches {
        let fields = json!({
            "ports": Ports::from(&watch.ports).to_string(),
            "mode": mode(watch),
            "redundancy": watch.config.redundancy.to_string(),
            "unprotected_share": watch.unprotected,
        });
        log.info("watching", fields);
    }
}

/// Logs what has changed since `before`, and has no event.
pub(crate) fn compare(before: &Stats, now: &Stats, log: &Log) {
    if now.capture_drops > before.capture_drops {
        let message = "the daemon missed packets, whose streams went without copies for a moment; \
                       give it more CPU";
        log.warn_rarely("", message, json!({"missed_in_all": now.capture_drops}));
    }
    if now.tcp.refused > before.tcp.refused {
        let fields = json!({"limit": "max_connections"});
        log.warn_rarely("", "leaving further connections unprotected", fields);
    }
}

/// Logs what each range of ports has come to.
pub(crate) fn sum_up(shadow: &Shadow, log: &Log) {
    for (watch, figures) in shadow.figures().unwrap_or_default() {
        let (protected, unprotected) = (figures.protected, figures.unprotected);
        let fields = json!({
            "ports": Ports::from(&watch.ports).to_string(),
            "protected_messages": protected.messages,
            "protected_late": protected.late,
            "unprotected_messages": unprotected.messages,
            "unprotected_late": unprotected.late,
            "would_have_saved": unprotected.avoidable,
        });
        log.info("late messages so far", fields);
    }
}

fn record(log: &Log, event: Event) {
    match event {
        Event::Attached { interface } => log.info("attached", json!({"interface": interface})),
        Event::Missing { interface } => {
            let fields = json!({"interface": interface});
            log.warn_rarely(&interface, "waiting for an interface to appear", fields);
        }
        Event::Failed { interface, error } => {
            let fields = json!({"interface": interface, "error": error.to_string()});
            log.warn_rarely(&interface, "cannot watch an interface", fields);
        }
        Event::Closed(connection) => record_close(log, &connection),
        _ => {}
    }
}

fn record_close(log: &Log, connection: &Followed) {
    let counters = &connection.counters;
    let fields = json!({
        "client": connection.remote,
        "listen": connection.local,
        "protected": connection.is_protected,
        "seconds": connection.age.as_millis() as f64 / 1e3,
        "bytes_to_client": counters.bytes_sent,
        "rtt_ms": connection.srtt.map(millis),
        "messages": connection.lateness.messages,
        "late": connection.lateness.late,
        "losses_repaired": counters.losses_repaired,
        "retransmissions": counters.retransmissions,
        "redundant_bytes": counters.redundant_bytes,
    });
    log.info("closed", fields);
}
