//! The daemon's figures in Prometheus's text format.

use std::fmt::Display;
use std::fs;

use thintcp_core::DropReason;
use thintcp_relay::{self as relay, Stats};

use crate::Running;
use crate::figures::{Messages, PortFigures};
use crate::site::Medium;

pub(crate) fn render(daemon: &Running) -> Result<String, relay::Error> {
    let (parts, census) = (daemon.stats()?, daemon.census()?);
    let stats = parts.total();
    let tcp = &stats.tcp;
    let mut page = Page::default();
    for (name, help, value) in plain(daemon, &stats) {
        page.metric(name, help).sample("", value);
    }

    page.metric(
        "lag_seconds",
        "How late the worst packet thread does its work",
    )
    .sample("", stats.lag.as_secs_f64());

    let closed = daemon.journal.closed();
    page.metric("closed_total", "Connections that have ended")
        .by("reason", closed);
    let dropped = DropReason::ALL
        .iter()
        .map(|reason| (reason.name(), tcp.dropped(*reason)));
    page.metric("dropped_packets_total", "Packets that were discarded")
        .by("reason", dropped);
    let inward = (daemon.site.medium == Medium::Tun)
        .then(|| queue_drops(&daemon.site.device))
        .flatten();
    let missed = daemon.shadow.as_ref().map(|_| parts.shadow.capture_drops);
    let device = inward
        .into_iter()
        .chain(missed)
        .reduce(|a, b| a + b)
        .map(|drops| ("in", drops))
        .into_iter()
        .chain([("out", stats.device_send_drops)]);
    page.metric(
        "device_queue_drops_total",
        "Packets lost at the device's queue",
    )
    .by("direction", device);

    let relayed = (census.relayed.iter()).map(|c| (c.info.srtt, c.info.loss.recent));
    let paths = relayed.chain(census.followed.iter().map(|c| (c.srtt, c.loss)));
    let rtts = spread(
        paths
            .clone()
            .filter_map(|(rtt, _)| Some(rtt?.as_secs_f64())),
    );
    page.metric(
        "rtt_seconds",
        "Smoothed round-trip time, across connections",
    )
    .by("stat", rtts);
    let losses = spread(paths.map(|(_, loss)| loss));
    page.metric(
        "loss_ratio",
        "Recent share of packets lost, across connections",
    )
    .by("stat", losses);

    add_ports(&mut page, &census.ports);
    if daemon.shadow.is_some() {
        add_lateness(&mut page, &census.ports);
        let interfaces = parts.shadow.interfaces.iter();
        page.metric(
            "interface_present",
            "1 while an interface to watch is there",
        )
        .by(
            "interface",
            interfaces.map(|(name, is_there)| (name.as_str(), u8::from(*is_there))),
        );
    }
    Ok(page.text)
}

/// A metric's name and description, and how to read it from a `T`.
type Column<T> = (&'static str, &'static str, fn(&T) -> u64);

fn add_ports(page: &mut Page, all: &[PortFigures]) {
    #[rustfmt::skip]
    let columns: [Column<PortFigures>; 5] = [
        ("listener_connections", "Connections on these ports", |f| f.connections),
        ("listener_sent_bytes_total", "Bytes of new data sent from these ports", |f| f.bytes_sent),
        ("listener_redundant_bytes_total", "Bytes sent from them as copies", |f| f.redundant_bytes),
        ("listener_losses_repaired_total", "Their losses that a copy repaired", |f| f.losses_repaired),
        ("listener_retransmissions_total", "Their packets sent again after a loss", |f| f.retransmissions),
    ];
    for (name, help, value) in columns {
        page.metric(name, help);
        for figures in all {
            let PortFigures { ports, mode, .. } = figures;
            page.sample(
                &format!("{{ports=\"{ports}\",mode=\"{mode}\"}}"),
                value(figures),
            );
        }
    }
}

fn add_lateness(page: &mut Page, all: &[PortFigures]) {
    #[rustfmt::skip]
    let columns: [Column<Messages>; 3] = [
        ("messages_total", "Messages that watched ports have delivered", |m| m.messages),
        ("late_messages_total", "Messages that a loss held up beyond the goal", |m| m.late),
        ("would_have_saved_total", "Late messages that copies would have saved", |m| m.would_have_saved),
    ];
    for (name, help, value) in columns {
        page.metric(name, help);
        for PortFigures {
            ports,
            protected,
            unprotected,
            ..
        } in all
        {
            for (group, messages) in [("protected", protected), ("unprotected", unprotected)] {
                if let Some(messages) = messages {
                    page.sample(
                        &format!("{{ports=\"{ports}\",group=\"{group}\"}}"),
                        value(messages),
                    );
                }
            }
        }
    }
}

/// The name, description and value of each metric that has no labels.
#[rustfmt::skip]
fn plain(daemon: &Running, stats: &Stats) -> Vec<(&'static str, &'static str, u64)> {
    let (tcp, sum) = (&stats.tcp, &stats.tcp.totals);
    vec![
        ("connections", "Connections being relayed or followed", stats.relayed as u64),
        ("buffer_bytes", "Memory that holds the connections' data", tcp.buffer_memory as u64),
        ("draining", "1 once the daemon takes no more players", daemon.is_draining().into()),
        ("stepped_aside", "Listeners not steered to, since the self-test fails", daemon.stepped_aside().len() as u64),
        ("shedding_threads", "Packet threads that shed repeats, since they lag", stats.shedding_threads as u64),
        ("uptime_seconds", "Time since the daemon started", daemon.started.elapsed().as_secs()),
        ("accepted_total", "Connections that peers opened", tcp.accepted),
        ("dialled_total", "Connections that client mode opened", tcp.connected),
        ("backend_failures_total", "Failures to connect to a backend", stats.backend_failures),
        ("syn_cookies_total", "Handshakes answered with a SYN cookie", tcp.syn_cookies_sent),
        ("challenge_acks_total", "Answers to segments that may be forged", tcp.challenge_acks),
        ("tiny_mss_offers_total", "Peers with too small a segment size", tcp.tiny_mss_offers),
        ("split_acks_total", "ACKs that ended within a segment", tcp.split_acks),
        ("bad_sack_blocks_total", "SACK blocks that made no sense", tcp.bad_sack_blocks),
        ("window_probes_total", "Probes of a closed window", tcp.window_probes),
        ("peer_timeouts_total", "Peers that went silent or never closed", tcp.timed_out),
        ("sent_packets_total", "Packets sent", sum.packets_sent),
        ("received_packets_total", "Packets received", sum.packets_received),
        ("sent_data_packets_total", "Packets sent with data", sum.data_packets_sent),
        ("sent_bytes_total", "Bytes of new data sent", sum.bytes_sent),
        ("received_bytes_total", "Bytes of new data received", sum.bytes_received),
        ("wire_bytes_total", "Bytes sent, with headers and copies", sum.wire_bytes_sent),
        ("redundant_bytes_total", "Bytes of data sent as copies", sum.redundant_bytes),
        ("bundles_total", "Packets with copies in front of new data", sum.bundles),
        ("repeats_total", "Packets with only copies", sum.repeats),
        ("losses_repaired_total", "Losses that a copy repaired", sum.losses_repaired),
        ("withdrawals_total", "Times that copies were stopped by congestion", sum.withdrawals),
        ("retransmissions_total", "Packets sent again after a loss", sum.retransmissions),
        ("timeouts_total", "Retransmission timeouts", sum.timeouts),
    ]
}

/// The median, the 90th percentile and the largest; not numbers without connections.
fn spread(values: impl Iterator<Item = f64>) -> [(&'static str, f64); 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    [("median", 50), ("p90", 90), ("max", 100)].map(|(name, percent)| {
        let rank = (values.len() * percent).div_ceil(100);
        (
            name,
            values
                .get(rank.saturating_sub(1))
                .copied()
                .unwrap_or(f64::NAN),
        )
    })
}

/// What the kernel could not queue for the daemon counts as the device's transmit drops.
fn queue_drops(device: &str) -> Option<u64> {
    const TRANSMIT_DROPS: usize = 11;
    let table = fs::read_to_string("/proc/thread-self/net/dev").ok()?;
    let mut rows = table.lines().filter_map(|line| line.split_once(':'));
    let (_, counters) = rows.find(|(name, _)| name.trim() == device)?;
    counters
        .split_whitespace()
        .nth(TRANSMIT_DROPS)?
        .parse()
        .ok()
}

/// Labels are constants, ports, or names that the config has checked, so none needs escaping.
#[derive(Default)]
struct Page {
    text: String,
    name: &'static str,
}

impl Page {
    fn metric(&mut self, name: &'static str, help: &str) -> &mut Self {
        let kind = if name.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        self.text += &format!("# HELP thintcp_{name} {help}.\n# TYPE thintcp_{name} {kind}\n");
        self.name = name;
        self
    }

    fn sample(&mut self, labels: &str, value: impl Display) {
        self.text += &format!("thintcp_{}{labels} {value}\n", self.name);
    }

    fn by<'a>(&mut self, label: &str, samples: impl IntoIterator<Item = (&'a str, impl Display)>) {
        for (key, value) in samples {
            self.sample(&format!("{{{label}=\"{key}\"}}"), value);
        }
    }
}
