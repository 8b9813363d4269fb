//! The daemon or HAProxy in front of a backend, and what it costs.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use std::{fs, thread};

use thintcp_tests::{Host, Process, Site};

const BACKEND: &str = "127.0.0.1:7000";
const HAPROXY_CONFIG: &str = "\
global
    nbthread 1
    maxconn 2000
listen game
    mode tcp
    bind 0.0.0.0:7001
    timeout connect 10s
    timeout client 10m
    timeout server 10m
    server game 127.0.0.1:7000
";

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// No proxy: clients connect to the backend itself.
    Direct,
    Haproxy,
    /// The daemon, with these flags.
    Thintcp(&'a str),
}

/// A proxy on the server's host of a site.
pub struct Proxy {
    process: Option<Process>,
    address: &'static str,
    pub backend: TcpListener,
    pub site: Site,
}

impl Proxy {
    pub fn start(site: Site, kind: Kind<'_>) -> Self {
        let site = site.routed();
        let backend = site.listen("0.0.0.0:7000");
        let (process, address) = match kind {
            Kind::Direct => (None, "10.77.0.1:7000"),
            Kind::Haproxy => {
                let config = site.write("haproxy.cfg", HAPROXY_CONFIG);
                let haproxy = site.server.spawn("haproxy", &format!("-db -f {config}"));
                site.server.wait_for_port(7001);
                (Some(haproxy), "10.77.0.1:7001")
            }
            Kind::Thintcp(flags) => {
                let device = "--tun thin0 --host-addr 10.78.0.1/24 --listen 10.78.0.2:7000";
                (
                    Some(site.daemon(&format!("{device} --backend {BACKEND} {flags}"))),
                    "10.78.0.2:7000",
                )
            }
        };
        Self {
            process,
            address,
            backend,
            site,
        }
    }

    /// A connection from `host` through the proxy: the backend's end, and the client's.
    pub fn join(&self, host: &Host) -> (TcpStream, TcpStream) {
        let client = host.enter(|| TcpStream::connect(self.address)).unwrap();
        let (server, _) = self.backend.accept().unwrap();
        server.set_nodelay(true).unwrap();
        (server, client)
    }

    /// Makes `count` connections side by side. A pair need not be the ends of the same one.
    pub fn join_many(&self, host: &Host, count: usize) -> Vec<(TcpStream, TcpStream)> {
        const AT_ONCE: usize = 100;
        let mut ends = Vec::new();
        while ends.len() < count {
            thread::scope(|scope| {
                let joining = (ends.len()..count)
                    .take(AT_ONCE)
                    .map(|_| scope.spawn(|| self.join(host)));
                let joining: Vec<_> = joining.collect();
                ends.extend(joining.into_iter().map(|thread| thread.join().unwrap()));
            });
        }
        ends
    }

    /// Like [`join`](Self::join), from the proxy's own host.
    pub fn join_locally(&self) -> (TcpStream, TcpStream) {
        self.join(&self.site.server)
    }

    /// The time that its threads have run, in user space and in the kernel.
    pub fn cpu_time(&self) -> Duration {
        let threads = self
            .process
            .iter()
            .flat_map(|it| fs::read_dir(format!("/proc/{}/task", it.id())).unwrap());
        let stats = threads
            .map(|thread| fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
        Duration::from_nanos(stats.map(|line| number_after("", &line, 0)).sum())
    }

    pub fn resident_kib(&self) -> f64 {
        let status =
            |it: &Process| fs::read_to_string(format!("/proc/{}/smaps_rollup", it.id())).unwrap();
        self.process
            .as_ref()
            .map_or(0, |it| number_after("Rss:", &status(it), 0)) as f64
    }

    /// The packets that the daemon has written to its device.
    pub fn packets_sent(&self) -> f64 {
        let devices = self
            .site
            .server
            .enter(|| fs::read_to_string("/proc/thread-self/net/dev"));
        number_after("thin0:", &devices.unwrap(), 1) as f64
    }
}

/// Zero if `label` is not in `text`.
fn number_after(label: &str, text: &str, column: usize) -> u64 {
    let number = |(_, rest): (_, &str)| {
        rest.split_whitespace()
            .nth(column)
            .unwrap()
            .parse()
            .unwrap()
    };
    text.split_once(label).map_or(0, number)
}
