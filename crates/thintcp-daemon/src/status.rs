//! The status socket, and what a daemon says on it.
//!
//! A client sends one line. `status` is answered with a [`Status`] as JSON.
//! `yield` asks a draining daemon to leave its metrics port to its successor.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use thintcp_core::Counters;
use thintcp_relay::shadow::Followed;
use thintcp_relay::{self as relay, Relay};

use crate::error::{Context, Result};
pub use crate::figures::{Messages, PortFigures};
use crate::run_dir::{RunDir, Turn};
use crate::{Running, serve};

const PATIENCE: Duration = Duration::from_secs(3);

/// A running daemon.
#[derive(Debug, Serialize, Deserialize)]
#[expect(
    missing_docs,
    reason = "the fields are the keys of `thintcp status --json`"
)]
pub struct Status {
    pub pid: u32,
    pub version: String,
    pub device: String,
    pub draining: bool,
    pub uptime_seconds: u64,
    pub listeners: Vec<SocketAddr>,
    #[serde(default)]
    pub stepped_aside: Vec<SocketAddr>,
    #[serde(default)]
    pub lag_ms: f64,
    #[serde(default)]
    pub shedding_threads: usize,
    #[serde(default)]
    pub interfaces: Vec<String>,
    #[serde(default)]
    pub missing_interfaces: Vec<String>,
    #[serde(default)]
    pub ports: Vec<PortFigures>,
    pub connections: Vec<Connection>,
}

/// A connection that is relayed or followed.
#[derive(Debug, Serialize, Deserialize)]
#[expect(
    missing_docs,
    reason = "the fields are the keys of `thintcp status --json`"
)]
pub struct Connection {
    pub state: String,
    pub local: SocketAddr,
    pub peer: SocketAddr,
    pub client: SocketAddr,
    pub backend: SocketAddr,
    pub seconds: u64,
    pub send_queue: u64,
    pub rtt_ms: Option<f64>,
    pub bytes_sent: u64,
    pub data_packets_sent: u64,
    pub retransmissions: u64,
    pub loss: f64,
    pub losses_repaired: u64,
    pub copies_planned: u8,
    pub bundles: u64,
    pub repeats: u64,
    pub redundant_bytes: u64,
    /// Of a relayed connection.
    #[serde(flatten)]
    pub tcp: Option<Tcp>,
    /// Of a followed one.
    #[serde(flatten)]
    pub messages: Option<Messages>,
}

/// What only a connection's own TCP knows.
#[derive(Debug, Serialize, Deserialize)]
#[expect(
    missing_docs,
    reason = "the fields are the keys of `thintcp status --json`"
)]
pub struct Tcp {
    pub recv_queue: u64,
    pub cc: String,
    pub recovery: String,
    pub redundancy: String,
    pub rtt_var_ms: f64,
    pub rto_ms: f64,
    pub mss: u32,
    pub cwnd: u64,
    pub ssthresh: Option<u64>,
    pub bytes_received: u64,
    pub lost: u64,
    pub error_rate: Option<f64>,
}

impl From<relay::Connection> for Connection {
    fn from(connection: relay::Connection) -> Self {
        let info = &connection.info;
        Self {
            state: info.state.to_string(),
            client: connection.client,
            backend: connection.backend,
            send_queue: info.unsent + info.in_flight,
            rtt_ms: info.srtt.map(millis),
            loss: info.loss.recent,
            copies_planned: info.copies_planned,
            tcp: Some(Tcp {
                recv_queue: info.unread,
                cc: info.congestion.to_owned(),
                recovery: info.recovery.to_string(),
                redundancy: info.redundancy.to_string(),
                rtt_var_ms: millis(info.rtt_var),
                rto_ms: millis(info.rto),
                mss: info.mss,
                cwnd: info.cwnd,
                ssthresh: info.ssthresh,
                bytes_received: info.counters.bytes_received,
                lost: info.loss.lost,
                error_rate: info.error_rate,
            }),
            ..Self::new(info.local, info.remote, connection.age, &info.counters)
        }
    }
}

impl From<Followed> for Connection {
    fn from(followed: Followed) -> Self {
        let state = if followed.is_protected {
            "PROTECTED"
        } else {
            "UNPROTECTED"
        };
        Self {
            state: state.to_owned(),
            rtt_ms: followed.srtt.map(millis),
            loss: followed.loss,
            copies_planned: followed.copies_planned,
            messages: Some(followed.lateness.into()),
            ..Self::new(
                followed.local,
                followed.remote,
                followed.age,
                &followed.counters,
            )
        }
    }
}

impl Connection {
    /// With what the addresses and the counters tell.
    fn new(local: SocketAddr, peer: SocketAddr, age: Duration, counters: &Counters) -> Self {
        Self {
            state: String::new(),
            local,
            peer,
            client: peer,
            backend: local,
            seconds: age.as_secs(),
            send_queue: counters.bytes_sent.saturating_sub(counters.bytes_acked),
            rtt_ms: None,
            bytes_sent: counters.bytes_sent,
            data_packets_sent: counters.data_packets_sent,
            retransmissions: counters.retransmissions,
            loss: 0.0,
            losses_repaired: counters.losses_repaired,
            copies_planned: 0,
            bundles: counters.bundles,
            repeats: counters.repeats,
            redundant_bytes: counters.redundant_bytes,
            tcp: None,
            messages: None,
        }
    }
}

pub(crate) fn millis(span: Duration) -> f64 {
    span.as_micros() as f64 / 1e3
}

/// This daemon's socket. Dropping it removes the file.
#[derive(Debug)]
pub(crate) struct Socket {
    pub(crate) path: PathBuf,
}

impl Socket {
    pub(crate) fn open(turn: &Turn<'_>, daemon: Arc<Running>) -> Result<Self> {
        for path in turn.directory().sockets(true) {
            if ask(&path, "").is_err_and(|error| is_gone(&error)) {
                // Left by a crash. If it cannot be removed, it is only ever skipped.
                let _ = fs::remove_file(path);
            }
        }
        let path = turn.directory().socket();
        let what = format!("cannot open the status socket {}", path.display());
        let listener = UnixListener::bind(&path).context(&what)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600)).context(what)?;
        let accept = move || Ok(listener.accept()?.0);
        serve::spawn(accept, move |stream| answer(&stream, &daemon));
        Ok(Self { path })
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // The next daemon to start removes what this one cannot.
        let _ = fs::remove_file(&self.path);
    }
}

fn answer(stream: &UnixStream, daemon: &Running) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut request = String::new();
    BufReader::new(stream.take(64)).read_line(&mut request)?;
    match request.trim() {
        "status" => {
            let mut writer = BufWriter::new(stream);
            serde_json::to_writer(&mut writer, &describe(daemon)?)?;
            writer.flush()?;
        }
        "yield" => daemon.yield_metrics(),
        _ => {}
    }
    Ok(())
}

fn describe(daemon: &Running) -> io::Result<Status> {
    let census = daemon.census().map_err(io::Error::other)?;
    let parts = daemon.stats().map_err(io::Error::other)?;
    let stats = parts.total();
    let interfaces = |wanted: bool| {
        let found = parts
            .shadow
            .interfaces
            .iter()
            .filter(|(_, is_there)| *is_there == wanted);
        found.map(|(name, _)| name.clone()).collect()
    };
    let relayed = census.relayed.into_iter().map(Into::into);
    Ok(Status {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        device: daemon.site.device.clone(),
        draining: daemon.is_draining(),
        uptime_seconds: daemon.started.elapsed().as_secs(),
        listeners: daemon.relay.iter().flat_map(Relay::listeners).collect(),
        stepped_aside: daemon.stepped_aside(),
        lag_ms: millis(stats.lag),
        shedding_threads: stats.shedding_threads,
        interfaces: interfaces(true),
        missing_interfaces: interfaces(false),
        ports: census.ports,
        connections: relayed
            .chain(census.followed.into_iter().map(Into::into))
            .collect(),
    })
}

/// The sockets of this user's daemons, in this network namespace or in all.
pub fn sockets(all_namespaces: bool) -> Vec<PathBuf> {
    RunDir::all()
        .flat_map(|directory| directory.sockets(all_namespaces))
        .collect()
}

/// Asks the daemon at `path` for its status.
pub fn query(path: &Path) -> io::Result<Status> {
    Ok(serde_json::from_reader(BufReader::new(ask(
        path, "status",
    )?))?)
}

/// Whether the error means that the socket's daemon has exited.
pub fn is_gone(error: &io::Error) -> bool {
    use io::ErrorKind::{ConnectionRefused, NotFound};
    matches!(error.kind(), ConnectionRefused | NotFound)
}

pub(crate) fn ask(path: &Path, request: &str) -> io::Result<UnixStream> {
    use socket2::{Domain, SockAddr, Type};
    let socket = socket2::Socket::new(Domain::UNIX, Type::STREAM, None)?;
    // The write timeout bounds `connect` too, should a stopped daemon's backlog be full.
    socket.set_write_timeout(Some(PATIENCE))?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.connect(&SockAddr::unix(path)?)?;
    let mut stream = UnixStream::from(std::os::fd::OwnedFd::from(socket));
    stream.write_all(format!("{request}\n").as_bytes())?;
    Ok(stream)
}
