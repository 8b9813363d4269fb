//! Turns what the relay reports into lines of the log, and counts why connections close.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use thintcp_core::DropReason;
use thintcp_relay::{CloseReason, Connection, Event, Stats};

use crate::figures::Listeners;
use crate::log::Log;
use crate::status::millis;

#[derive(Debug)]
pub(crate) struct Journal {
    log: Log,
    pub(crate) listeners: Listeners,
    closed: Mutex<BTreeMap<&'static str, u64>>,
}

impl Journal {
    pub(crate) fn new(log: Log) -> Self {
        let reasons = CloseReason::ALL.iter().map(|reason| (reason.name(), 0));
        let closed = Mutex::new(reasons.collect());
        Self {
            log,
            listeners: Listeners::default(),
            closed,
        }
    }

    /// How many connections have closed, for each reason.
    pub(crate) fn closed(&self) -> BTreeMap<&'static str, u64> {
        self.closed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(crate) fn record(&self, event: &Event) {
        match event {
            Event::Closed { connection, reason } => self.close(connection, *reason),
            Event::BackendFailed { backend, error, .. } => {
                let fields = json!({"backend": backend, "error": error.to_string()});
                self.log
                    .warn_rarely(&backend.to_string(), "cannot reach the backend", fields);
            }
            Event::OutOfDescriptors { error, .. } => {
                let fields = json!({"limit": "open_files", "error": error.to_string()});
                self.log
                    .warn_rarely("open_files", "refusing connections", fields);
            }
            _ => {}
        }
    }

    /// Logs what has changed since `before`, and has no event in the relay.
    pub(crate) fn compare(&self, before: &Stats, now: &Stats) {
        self.compare_limits(before, now);
        let fields = json!({"threads": now.shedding_threads, "lag_ms": millis(now.lag)});
        if now.shedding_threads > before.shedding_threads {
            let message = "a packet thread lags, and sheds repeats where redundancy is adaptive; \
                           give it more CPU, or add --threads";
            self.log.warn_rarely("", message, fields);
        } else if now.shedding_threads == 0 && before.shedding_threads > 0 {
            self.log.info("sending repeats again", fields);
        }
    }

    fn compare_limits(&self, before: &Stats, now: &Stats) {
        let refusals = |stats: &Stats| {
            let dropped = |reason| stats.tcp.dropped(reason);
            [
                (
                    "max_connections",
                    dropped(DropReason::ConnectionLimit) + stats.over_limit
                        - stats.over_address_limit,
                ),
                (
                    "max_connections_per_address",
                    dropped(DropReason::AddressLimit) + stats.over_address_limit,
                ),
                ("max_connections_per_second", dropped(DropReason::RateLimit)),
            ]
        };
        for ((limit, total), (_, earlier)) in refusals(now).into_iter().zip(refusals(before)) {
            if total > earlier {
                let fields = json!({"limit": limit, "refused_in_all": total});
                self.log.warn_rarely(limit, "refusing connections", fields);
            }
        }
        let full = |stats: &Stats| stats.tcp.dropped(DropReason::BufferLimit);
        if full(now) > full(before) {
            let fields = json!({"limit": "max_buffer_memory", "dropped_in_all": full(now)});
            self.log
                .warn_rarely("", "dropping data for lack of buffers", fields);
        }
    }

    fn close(&self, connection: &Connection, reason: CloseReason) {
        let mut closed = self.closed.lock().unwrap_or_else(PoisonError::into_inner);
        *closed.entry(reason.name()).or_default() += 1;
        drop(closed);
        self.listeners.on_closed(connection);
        // Refusals come in floods, and have their own lines at a bounded rate.
        if matches!(
            reason,
            CloseReason::OverLimit | CloseReason::OutOfDescriptors
        ) {
            return;
        }
        let (info, counters) = (&connection.info, &connection.info.counters);
        let fields = json!({
            "client": connection.client,
            "listen": connection.route,
            "backend": connection.backend,
            "reason": reason.name(),
            "seconds": connection.age.as_millis() as f64 / 1e3,
            "bytes_to_backend": connection.bytes_to_backend,
            "bytes_to_client": connection.bytes_to_client,
            "rtt_ms": info.srtt.map(millis),
            "lost": info.loss.lost,
            "losses_repaired": counters.losses_repaired,
            "retransmissions": counters.retransmissions,
            "redundant_bytes": counters.redundant_bytes,
        });
        self.log.info("closed", fields);
    }
}
