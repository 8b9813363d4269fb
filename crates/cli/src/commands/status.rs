//! `thintcp status`: the live connections of running daemons.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use thintcp_daemon::status::{Connection, Messages, PortFigures, Status, is_gone, query, sockets};

use crate::error::{Error, Result, print, print_while_read};

/// List the connections of the daemons in this network namespace, as `ss -ti` does
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Show it again every second
    #[arg(long)]
    watch: bool,
    /// Print JSON; with --watch, one line each time
    #[arg(long)]
    json: bool,
    /// Include the daemons of other network namespaces
    #[arg(long)]
    all: bool,
    /// Ask only the daemon with this socket, which its log names
    #[arg(long, value_name = "PATH", conflicts_with = "all")]
    socket: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result {
    let mut daemons = args.ask()?;
    if daemons.is_empty() {
        return Err(Error::new("found no running daemon")
            .cause("only those of your own user and network namespace are looked for")
            .fix("use sudo for the service, --all for other namespaces, or --socket PATH"));
    }
    if !args.watch {
        return print(args.render(&daemons));
    }
    let redraws = std::io::stdout().is_terminal() && !args.json;
    let clear = if redraws { "\x1b[H\x1b[2J" } else { "" };
    while print_while_read(format_args!("{clear}{}", args.render(&daemons)))? {
        std::thread::sleep(Duration::from_secs(1));
        daemons = args.ask()?;
    }
    Ok(())
}

impl Args {
    /// Fails only if there are daemons and none of them answers.
    fn ask(&self) -> Result<Vec<Status>> {
        let found = || sockets(self.all);
        let paths: Vec<PathBuf> = self.socket.clone().map_or_else(found, |path| vec![path]);
        let (mut daemons, mut silent) = (Vec::new(), Vec::new());
        for path in paths {
            match query(&path) {
                Ok(status) => daemons.push(status),
                Err(error) if is_gone(&error) => {}
                Err(error) => silent.push(
                    Error::new(format!("no answer on {}", path.display()))
                        .cause(error)
                        .fix("run this as the daemon's user, and see whether the daemon hangs"),
                ),
            }
        }
        if let Some(error) = silent.first().filter(|_| daemons.is_empty()) {
            return Err(error.clone());
        }
        silent
            .iter()
            .for_each(|error| eprintln!("warning: {error}"));
        daemons.sort_by_key(|daemon| daemon.pid);
        Ok(daemons)
    }

    fn render(&self, daemons: &[Status]) -> String {
        match (self.json, self.watch) {
            (true, true) => format!("{}\n", json!({"daemons": daemons})),
            (true, false) => format!("{:#}\n", json!({"daemons": daemons})),
            (false, _) if daemons.is_empty() => "No daemon is running.\n".to_owned(),
            (false, _) => daemons.iter().map(table).collect::<Vec<_>>().join("\n"),
        }
    }
}

fn table(daemon: &Status) -> String {
    let Status {
        device,
        pid,
        uptime_seconds,
        listeners,
        connections,
        ..
    } = daemon;
    let watching = format!("watching {}", daemon.interfaces.join(", "));
    let state = match (listeners.is_empty(), daemon.interfaces.is_empty()) {
        _ if daemon.draining => "draining".to_owned(),
        (true, true) => "watching nothing".to_owned(),
        (true, false) => watching,
        (false, true) => format!("listening on {}", brief(listeners)),
        (false, false) => format!("listening on {}, {watching}", brief(listeners)),
    };
    let mut text = format!(
        "{device}: pid {pid}, up {uptime_seconds} s, {state}, lag {:.1} ms, connections: {}\n",
        daemon.lag_ms,
        connections.len()
    );
    if daemon.shedding_threads > 0 {
        text += "Shedding repeats: the daemon is short of CPU.\n";
    }
    if !daemon.stepped_aside.is_empty() {
        text += &format!(
            "Not steering to {:?}: the self-test fails, and the log says why.\n",
            daemon.stepped_aside
        );
    }
    for name in &daemon.missing_interfaces {
        text += &format!("Waiting for the interface {name} to appear.\n");
    }
    text.extend(daemon.ports.iter().map(port_summary));
    let row = |[state, recv, send, local, peer, backend]: [&dyn ToString; 6]| {
        let [state, recv, send, local, peer, backend] =
            [state, recv, send, local, peer, backend].map(ToString::to_string);
        format!("{state:<12} {recv:>7} {send:>7}  {local:<21} {peer:<21} {backend}\n")
    };
    text += &row([
        &"State", &"Recv-Q", &"Send-Q", &"Local", &"Peer", &"Backend",
    ]);
    for c in connections {
        text += &row([
            &c.state,
            &c.tcp
                .as_ref()
                .map_or("-".to_owned(), |tcp| tcp.recv_queue.to_string()),
            &c.send_queue,
            &c.local,
            &c.peer,
            &c.backend,
        ]);
        text += &details(c);
    }
    text
}

/// A range of ports has too many addresses to list.
fn brief(listeners: &[SocketAddr]) -> String {
    match listeners.split_at_checked(8) {
        Some((first, rest @ [_, ..])) => format!("{first:?} and {} more", rest.len()),
        _ => format!("{listeners:?}"),
    }
}

fn port_summary(figures: &PortFigures) -> String {
    let PortFigures {
        ports,
        mode,
        connections,
        bytes_sent,
        redundant_bytes,
        losses_repaired,
        ..
    } = figures;
    let mut text = format!(
        "{ports} ({mode}): connections:{connections} bytes_sent:{bytes_sent} \
         redundant_bytes:{redundant_bytes} repaired:{losses_repaired}\n"
    );
    for (group, counts) in [
        ("protected", figures.protected),
        ("unprotected", figures.unprotected),
    ] {
        if let Some(Messages {
            messages: messages @ 1..,
            late,
            would_have_saved,
        }) = counts
        {
            let share = 1000.0 * late as f64 / messages as f64;
            text += &format!("\t{group}: {late} of {messages} messages late ({share:.1} in 1,000)");
            text.extend(
                (would_have_saved > 0)
                    .then(|| format!("; copies would have saved {would_have_saved}")),
            );
            text += "\n";
        }
    }
    text
}

fn details(c: &Connection) -> String {
    let mut words = Vec::new();
    if let Some(tcp) = &c.tcp {
        words.push(format!(
            "{} {} {} rto:{:.0}",
            tcp.cc, tcp.recovery, tcp.redundancy, tcp.rto_ms
        ));
        words.extend(
            c.rtt_ms
                .map(|rtt| format!("rtt:{rtt:.1}/{:.1}", tcp.rtt_var_ms)),
        );
        words.push(format!("mss:{} cwnd:{}", tcp.mss, tcp.cwnd));
        words.extend(tcp.ssthresh.map(|bytes| format!("ssthresh:{bytes}")));
        words.push(format!(
            "bytes_sent:{} bytes_received:{}",
            c.bytes_sent, tcp.bytes_received
        ));
        words.push(format!("retrans:{} lost:{}", c.retransmissions, tcp.lost));
    } else {
        words.extend(c.rtt_ms.map(|rtt| format!("rtt:{rtt:.1}")));
        words.push(format!(
            "bytes_sent:{} retrans:{}",
            c.bytes_sent, c.retransmissions
        ));
    }
    words.push(format!("loss:{:.1}%", 100.0 * c.loss));
    let error_rate = c.tcp.as_ref().and_then(|tcp| tcp.error_rate);
    words.extend(error_rate.map(|rate| format!("error_rate:{:.1}%", 100.0 * rate)));
    words.push(format!(
        "copies:{} repaired:{}",
        c.copies_planned, c.losses_repaired
    ));
    words.push(format!("redundant_bytes:{}", c.redundant_bytes));
    words.extend(
        c.messages
            .map(|counts| format!("late:{}/{}", counts.late, counts.messages)),
    );
    format!("\t{}\n", words.join(" "))
}
