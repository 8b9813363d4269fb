//! A server's host and its players' host, and the programs that run on them.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Host, LossyLink, PATIENCE, Process, binary, poll, veth};

/// The server is 10.77.0.1 and fd77::1, and the players are 10.77.0.2 and fd77::2.
/// Each host's default routes lead to the other through `wan0`.
#[derive(Debug)]
pub struct Site {
    /// Where the daemon and the game run.
    pub server: Host,
    /// Where the clients run.
    pub players: Host,
    /// The link between them, if it is a lossy one.
    pub link: Option<LossyLink>,
    scratch: TempDir,
}

impl Site {
    /// The daemon's flags for a relay that players reach by routing, at 10.78.0.2:7000.
    pub const ROUTED: &str =
        "--tun thin0 --host-addr 10.78.0.1/24 --listen 10.78.0.2:7000 --backend 127.0.0.1:7000";

    /// Two hosts on a perfect link.
    pub fn wired() -> Self {
        let site = Self::apart();
        let (server, players) = (&site.server, &site.players);
        veth(
            "wan0",
            (server, "10.77.0.1/24 fd77::1/64"),
            (players, "10.77.0.2/24 fd77::2/64"),
        );
        server.run("ip route add default via 10.77.0.2; ip route add default via fd77::2");
        players.run("ip route add default via 10.77.0.1; ip route add default via fd77::1");
        site
    }

    /// Two hosts on a link with these flags of `thintcp link`.
    pub fn lossy(flags: &str) -> Self {
        let mut site = Self::apart();
        site.link = Some(LossyLink::new(&site.server, &site.players, flags));
        site
    }

    fn apart() -> Self {
        let (server, players) = (Host::new(), Host::new());
        // A new namespace inherits this from the machine.
        for host in [&server, &players] {
            host.set_sysctl("net/ipv4/ip_forward", "0");
        }
        let scratch = TempDir::new().expect("a scratch directory");
        Self {
            server,
            players,
            link: None,
            scratch,
        }
    }

    /// Makes the server's host forward, as a relay without `--steer` needs.
    #[must_use]
    pub fn routed(self) -> Self {
        self.server.set_sysctl("net/ipv4/ip_forward", "1");
        self.server.set_sysctl("net/ipv6/conf/all/forwarding", "1");
        self
    }

    /// A path in a directory that goes with the site.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes a file there, and returns its path.
    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("it is in the directory")).expect("it is writable");
        fs::write(&path, text).expect("it is writable");
        path.display().to_string()
    }

    /// A command on `host` whose daemons keep their sockets in the site's directory.
    pub fn command(&self, host: &Host, program: impl AsRef<Path>, flags: &str) -> Command {
        let mut command = host.command(program.as_ref());
        command.args(flags.split_whitespace());
        command.env("THINTCP_RUN_DIR", self.path("run"));
        command
    }

    /// Starts `thintcp` on a host.
    pub fn tool(&self, host: &Host, flags: &str) -> Process {
        Process::spawn(&mut self.command(host, binary("thintcp"), flags))
    }

    /// Starts `thintcp-tun` on a host.
    pub fn launch(&self, host: &Host, flags: &str) -> Process {
        Process::spawn(&mut self.command(host, binary("thintcp-tun"), flags))
    }

    /// Starts the daemon on the server's host, and waits until it is ready.
    #[track_caller]
    pub fn daemon(&self, flags: &str) -> Process {
        self.launch(&self.server, flags).ready()
    }

    /// Starts `thintcp gen` on the server's host, and waits until it listens.
    #[track_caller]
    pub fn game(&self, flags: &str) -> Process {
        let game = self.tool(&self.server, &format!("gen --json {flags}"));
        game.wait_for("Listening on");
        game
    }

    /// What `thintcp status` says of each daemon on the server's host.
    #[track_caller]
    pub fn status(&self) -> Vec<Value> {
        let status = self.tool(&self.server, "status --json").json();
        status["daemons"].as_array().expect("a list").clone()
    }

    /// How many connections each daemon on the server's host has, the oldest first.
    pub fn relayed(&self) -> Vec<usize> {
        let count = |daemon: &Value| daemon["connections"].as_array().map_or(0, Vec::len);
        self.status().iter().map(count).collect()
    }

    /// A listener on the server's host, for [`accept`].
    pub fn listen(&self, address: &str) -> TcpListener {
        self.server
            .enter(|| TcpListener::bind(address))
            .expect("the port is free")
    }

    /// A player's connection.
    #[track_caller]
    pub fn connect(&self, address: &str) -> TcpStream {
        connect(&self.players, address).unwrap_or_else(|e| panic!("cannot reach {address}: {e}"))
    }

    /// A player's connection and the server's end of it, after a word each way.
    #[track_caller]
    pub fn join(&self, address: &str, backend: &TcpListener) -> Pair {
        let player = self.connect(address);
        let pair = Pair {
            player,
            server: accept(backend),
        };
        pair.talk();
        pair
    }
}

/// Both ends of one connection.
#[derive(Debug)]
pub struct Pair {
    /// The player's.
    pub player: TcpStream,
    /// The game server's.
    pub server: TcpStream,
}

impl Pair {
    /// Sends a word each way, the server first.
    #[track_caller]
    pub fn talk(&self) {
        for (mut from, mut to) in [(&self.server, &self.player), (&self.player, &self.server)] {
            let mut word = [0; 5];
            from.write_all(b"hello").expect("the connection is open");
            to.read_exact(&mut word).expect("the word arrives");
            assert_eq!(&word, b"hello");
        }
    }

    /// The address that the server sees.
    pub fn seen_as(&self) -> String {
        let peer = self.server.peer_addr().expect("it is connected");
        peer.ip().to_canonical().to_string()
    }
}

/// Connects from `host`. No call on the stream waits for ever.
pub fn connect(host: &Host, address: &str) -> std::io::Result<TcpStream> {
    let address: SocketAddr = address.parse().expect("an address and a port");
    host.enter(|| TcpStream::connect_timeout(&address, PATIENCE))
        .map(impatient)
}

/// The next connection. Neither this nor a call on the stream waits for ever.
#[track_caller]
pub fn accept(listener: &TcpListener) -> TcpStream {
    listener.set_nonblocking(true).expect("it is a socket");
    impatient(
        poll(|| listener.accept().ok())
            .expect("a connection arrives")
            .0,
    )
}

fn impatient(stream: TcpStream) -> TcpStream {
    stream
        .set_read_timeout(Some(PATIENCE))
        .expect("it is a socket");
    stream
        .set_write_timeout(Some(PATIENCE))
        .expect("it is a socket");
    stream
}
