//! One tun2socks in a namespace, between clients and a SOCKS5 proxy that plays the servers too.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use std::{env, thread};

use socket2::SockRef;
use thintcp_tests::{Host, PATIENCE, Process};

use crate::bulk::{self, Meter};

pub const MTU: u16 = 1500;
pub const PROXY: &str = "127.0.0.1:1080";
const MESSAGE: [u8; 1000] = [7; 1000];
const CLIENTS: usize = 8;
/// lwIP, as it is built, has room for two of these.
const BATCH: usize = 500;

pub struct Rig {
    program: Process,
    proxy: TcpListener,
    host: Host,
}

impl Rig {
    /// Starts one of this package's programs.
    pub fn start(program: &str, arguments: &str) -> Self {
        let host = Host::new();
        host.run(&format!(
            "ip tuntap add dev thin0 mode tun; ip address add 10.78.0.1/24 dev thin0
             ip link set thin0 mtu {MTU} txqueuelen 4096 up; ip route add 198.51.100.0/24 dev thin0"
        ));
        let proxy = host.enter(|| TcpListener::bind(PROXY)).unwrap();
        SockRef::from(&proxy)
            .set_read_timeout(Some(PATIENCE))
            .unwrap();
        let program = host.spawn(
            env::current_exe().unwrap().with_file_name(program),
            arguments,
        );
        program.wait_for("listening on");
        Self {
            program,
            proxy,
            host,
        }
    }

    /// The server's end of the next connection.
    fn accept(&self) -> io::Result<TcpStream> {
        let (mut stream, _) = self.proxy.accept()?;
        stream.set_nodelay(true)?;
        stream.read_exact(&mut [0; 3])?;
        stream.write_all(&[5, 0])?;
        stream.read_exact(&mut [0; 10])?;
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        Ok(stream)
    }

    fn answer(&self) -> io::Result<TcpStream> {
        let (mut stream, mut request) = (self.accept()?, MESSAGE);
        stream.read_exact(&mut request)?;
        stream.write_all(&request)?;
        Ok(stream)
    }

    /// The server's end of a connection that has carried a message each way, and the client's.
    fn join(&self, number: usize) -> (TcpStream, TcpStream) {
        thread::scope(|scope| {
            let server = scope.spawn(|| self.answer().unwrap());
            let client = self.host.enter(|| ask(number, PATIENCE)).unwrap();
            (server.join().unwrap(), client)
        })
    }

    /// In Gbit/s.
    pub fn download(&self) -> f64 {
        let (server, client) = self.join(0);
        bulk::transfer(server, client, Meter::local())
    }

    pub fn upload(&self) -> f64 {
        let (server, client) = self.join(0);
        bulk::transfer(client, server, Meter::local())
    }

    pub fn connections_per_second(&self) -> f64 {
        const SPAN: Duration = Duration::from_secs(1);
        let end = Instant::now() + SPAN;
        let client = |first: usize| {
            let numbers = (first..)
                .step_by(CLIENTS)
                .take_while(|_| Instant::now() < end);
            numbers.filter(|&number| ask(number, SPAN).is_ok()).count()
        };
        let serve = || while self.answer().is_ok() || Instant::now() < end {};
        let served: usize = self.host.enter(|| {
            thread::scope(|scope| {
                let clients: Vec<_> = (0..CLIENTS)
                    .map(|first| {
                        scope.spawn(serve);
                        scope.spawn(move || client(first))
                    })
                    .collect();
                let served = clients.into_iter().map(|it| it.join().unwrap()).sum();
                // This ends each wait in `accept`.
                SockRef::from(&self.proxy)
                    .shutdown(std::net::Shutdown::Both)
                    .unwrap();
                served
            })
        });
        served as f64 / SPAN.as_secs_f64()
    }

    /// How much the program's resident memory grows with each connection of a second batch, in KiB.
    ///
    /// The allocator keeps what a stack frees. So what the first batch gives up during `pause`
    /// shows only in that the second needs less.
    pub fn kib_each(&self, pause: Duration) -> f64 {
        let batch = || (0..BATCH).map(|n| self.join(n)).collect::<Vec<_>>();
        let _first = batch();
        thread::sleep(pause);
        let before = self.program.resident_kib();
        let _second = batch();
        (self.program.resident_kib() as f64 - before as f64) / BATCH as f64
    }
}

/// Connects to one of many servers, so that TIME-WAIT does not use up the ports, and has it
/// echo a message.
fn ask(number: usize, patience: Duration) -> io::Result<TcpStream> {
    let server = SocketAddr::from(([198, 51, 100, 1 + (number % 250) as u8], 80));
    let mut stream = TcpStream::connect_timeout(&server, patience)?;
    stream.set_read_timeout(Some(patience))?;
    stream.write_all(&MESSAGE)?;
    let mut echo = [0; MESSAGE.len()];
    stream.read_exact(&mut echo)?;
    assert_eq!(echo, MESSAGE);
    Ok(stream)
}
