//! The daemon or HAProxy in front of a backend, and what it costs.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use std::{fs, thread};

use rustix::time::{ClockId, clock_gettime};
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
    /// Shadow mode beside the backend, with these flags.
    Shadow(&'a str),
    /// Shadow mode on another port, which costs only what any packet socket does.
    Elsewhere,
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
        let (process, address) = Self::launch(&site, kind);
        Self {
            process,
            address,
            backend,
            site,
        }
    }

    /// Kills it, and starts another.
    pub fn restart(&mut self, kind: Kind<'_>) {
        self.process = None;
        (self.process, self.address) = Self::launch(&self.site, kind);
    }

    fn launch(site: &Site, kind: Kind<'_>) -> (Option<Process>, &'static str) {
        match kind {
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
                    Some(site.daemon(&format!("{device} --backend {BACKEND} --cc cubic {flags}"))),
                    "10.78.0.2:7000",
                )
            }
            Kind::Elsewhere => (
                Some(site.daemon("--shadow wan0 --ports 9")),
                "10.77.0.1:7000",
            ),
            Kind::Shadow(flags) => {
                let daemon = site.daemon(&format!("--shadow wan0 --ports 7000 {flags}"));
                (Some(daemon), "10.77.0.1:7000")
            }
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
        self.process
            .as_ref()
            .map_or(Duration::ZERO, |it| cpu_time_of(it.id()))
    }

    /// The same for the link, and for this process with its servers and players.
    pub fn others_cpu_time(&self) -> Duration {
        let own = clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap();
        (self.site.link.iter()).fold(own, |sum, link| sum + cpu_time_of(link.id()))
    }

    /// Without the pages of files, which come and go with the page cache and not with players.
    pub fn resident_kib(&self) -> f64 {
        let status =
            |it: &Process| fs::read_to_string(format!("/proc/{}/smaps_rollup", it.id())).unwrap();
        self.process
            .as_ref()
            .map_or(0, |it| number_after("Anonymous:", &status(it), 0)) as f64
    }

    /// The packets that the daemon has written to its device, or else that the host has sent.
    pub fn packets_sent(&self) -> f64 {
        let devices = self
            .site
            .server
            .enter(|| fs::read_to_string("/proc/thread-self/net/dev"));
        let devices = devices.unwrap();
        match devices.contains("thin0:") {
            true => number_after("thin0:", &devices, 1) as f64,
            false => number_after("wan0:", &devices, 9) as f64,
        }
    }
}

fn cpu_time_of(process: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let stats =
        threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    Duration::from_nanos(stats.map(|line| number_after("", &line, 0)).sum())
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
