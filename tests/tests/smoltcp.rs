//! The protocol against smoltcp's TCP, in memory and on a virtual clock.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use smoltcp::iface::{self, Interface, SocketHandle, SocketSet};
use smoltcp::phy::{self, DeviceCapabilities, Medium};
use smoltcp::socket::tcp;
use smoltcp::wire::{HardwareAddress, IpCidr};
use thintcp_core::{Checksum, ConnectionId, Endpoint, EndpointConfig, Instant, Redundancy};
use thintcp_link::{Link, LinkConfig, Loss};

const STEP: Duration = Duration::from_millis(1);
const FAMILIES: [[&str; 2]; 2] = [["10.0.0.1", "10.0.0.2"], ["fd00::1", "fd00::2"]];

/// The two links, as smoltcp's device.
struct Wire {
    now: Instant,
    to_smoltcp: Link,
    to_thintcp: Link,
}

struct Arrived(Vec<u8>);

struct Leaving<'a>(&'a mut Wire);

impl phy::Device for Wire {
    type RxToken<'a> = Arrived;
    type TxToken<'a> = Leaving<'a>;

    fn receive(&mut self, _: smoltcp::time::Instant) -> Option<(Arrived, Leaving<'_>)> {
        Some((Arrived(self.to_smoltcp.receive(self.now)?), Leaving(self)))
    }

    fn transmit(&mut self, _: smoltcp::time::Instant) -> Option<Leaving<'_>> {
        Some(Leaving(self))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ip;
        capabilities.max_transmission_unit = 1500;
        capabilities
    }
}

impl phy::RxToken for Arrived {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl phy::TxToken for Leaving<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, write: F) -> R {
        let mut packet = vec![0; len];
        let result = write(&mut packet);
        self.0.to_thintcp.send(self.0.now, packet);
        result
    }
}

struct Pair {
    wire: Wire,
    thintcp: Endpoint,
    interface: Interface,
    sockets: SocketSet<'static>,
    socket: SocketHandle,
}

impl Pair {
    fn new([ours, theirs]: [IpAddr; 2], redundancy: Redundancy, loss: f64) -> Self {
        let mut link = LinkConfig::default();
        link.delay = Duration::from_millis(20);
        link.loss = Loss::Random(loss);
        let mut wire = Wire {
            now: Instant::ZERO,
            to_smoltcp: Link::new(link.clone(), 1).unwrap(),
            to_thintcp: Link::new(link, 2).unwrap(),
        };
        let mut config = EndpointConfig::default();
        config.addresses.push(ours);
        config.connection.redundancy = redundancy;

        let settings = iface::Config::new(HardwareAddress::Ip);
        let mut interface = Interface::new(settings, &mut wire, smoltcp::time::Instant::ZERO);
        interface.update_ip_addrs(|own| own.push(IpCidr::new(theirs.into(), 24)).unwrap());
        let buffer = || tcp::SocketBuffer::new(vec![0; 100_000]);
        let mut sockets = SocketSet::new(Vec::new());
        let socket = sockets.add(tcp::Socket::new(buffer(), buffer()));
        let thintcp = Endpoint::new(config, [7; 32]).unwrap();
        Self {
            wire,
            thintcp,
            interface,
            sockets,
            socket,
        }
    }

    fn smoltcp(&mut self) -> &mut tcp::Socket<'static> {
        self.sockets.get_mut(self.socket)
    }

    /// Lets time pass until `step` gives a value.
    fn until<T>(&mut self, mut step: impl FnMut(&mut Self) -> Option<T>) -> T {
        let mut packet = [0; 1500];
        loop {
            if let Some(value) = step(self) {
                return value;
            }
            let now = self.wire.now;
            assert!(
                now - Instant::ZERO < Duration::from_secs(600),
                "the transfer is stuck"
            );
            while let Some(arrived) = self.wire.to_thintcp.receive(now) {
                self.thintcp
                    .handle_packet(now, &arrived, Checksum::Unverified);
            }
            self.thintcp.handle_timeout(now);
            while let Some(transmit) = self.thintcp.poll_transmit(now, &mut packet) {
                self.wire
                    .to_smoltcp
                    .send(now, packet[..transmit.len].into());
            }
            let clock = smoltcp::time::Instant::from_micros(now.as_nanos() as i64 / 1000);
            self.interface
                .poll(clock, &mut self.wire, &mut self.sockets);
            self.wire.now += STEP;
        }
    }

    fn accept(&mut self, [ours, _]: [IpAddr; 2]) -> ConnectionId {
        let listener = self
            .thintcp
            .listen(SocketAddr::new(ours, 80), 8, None)
            .unwrap();
        let socket = self.sockets.get_mut::<tcp::Socket>(self.socket);
        socket
            .connect(self.interface.context(), (ours, 80), 50_000)
            .unwrap();
        self.until(|pair| pair.thintcp.accept(listener).ok())
    }

    fn connect(&mut self, [_, theirs]: [IpAddr; 2]) -> ConnectionId {
        self.smoltcp().listen(80).unwrap();
        self.thintcp
            .connect(Instant::ZERO, None, SocketAddr::new(theirs, 80), None)
            .unwrap()
    }

    /// smoltcp sends back what it has received, and closes after thintcp does.
    fn echo(&mut self) {
        let socket = self.smoltcp();
        let mut bytes =
            vec![0; (socket.send_capacity() - socket.send_queue()).min(socket.recv_queue())];
        if let Ok(len @ 1..) = socket.recv_slice(&mut bytes) {
            assert_eq!(socket.send_slice(&bytes[..len]), Ok(len));
        }
        if socket.state() == tcp::State::CloseWait && socket.recv_queue() == 0 {
            socket.close();
        }
    }

    /// Writes `chunk` bytes of `data` each `gap`, then closes. Returns the echo.
    fn exchange(
        &mut self,
        id: ConnectionId,
        mut data: &[u8],
        chunk: usize,
        gap: Duration,
    ) -> Vec<u8> {
        let (mut echoed, mut next_write) = (Vec::new(), Instant::ZERO);
        self.until(|pair| {
            let now = pair.wire.now;
            if next_write <= now && !data.is_empty() {
                let written = pair.thintcp.write(now, id, &data[..chunk.min(data.len())]);
                (data, next_write) = (&data[written.unwrap_or(0)..], now + gap);
                if data.is_empty() {
                    pair.thintcp.shutdown(id).unwrap();
                }
            }
            pair.echo();
            assert_eq!(pair.thintcp.error(id), None);
            let (front, back) = pair.thintcp.peek(id).ok()?;
            let len = front.len() + back.len();
            echoed.extend([front, back].concat());
            pair.thintcp.consume(id, len);
            (len == 0).then_some(())
        });
        self.until(|pair| (pair.smoltcp().state() == tcp::State::Closed).then_some(()));
        echoed
    }
}

/// Runs one stream with thintcp in each role and over each family. Returns the redundant bytes.
fn check(redundancy: Redundancy, loss: f64, len: usize, chunk: usize, gap: Duration) -> u64 {
    let mut data = vec![0; len];
    fastrand::Rng::with_seed(1).fill(&mut data);
    let mut redundant_bytes = 0;
    for addresses in FAMILIES.map(|family| family.map(|ip| ip.parse().unwrap())) {
        for open in [Pair::accept, Pair::connect] {
            let mut pair = Pair::new(addresses, redundancy, loss);
            let id = open(&mut pair, addresses);
            assert!(
                pair.exchange(id, &data, chunk, gap) == data,
                "{addresses:?}"
            );
            redundant_bytes += pair.thintcp.stats().totals.redundant_bytes;
        }
    }
    redundant_bytes
}

#[test]
fn bulk_is_echoed_exactly() {
    for loss in [0.0, 0.03] {
        check(Redundancy::Adaptive, loss, 300_000, 65_536, STEP);
    }
}

#[test]
fn smoltcp_takes_each_byte_of_a_redundant_stream_once() {
    for redundancy in [
        Redundancy::Off,
        Redundancy::Rdb,
        Redundancy::Fixed(3),
        Redundancy::Adaptive,
    ] {
        let redundant_bytes = check(redundancy, 0.05, 6_000, 30, Duration::from_millis(24));
        assert_eq!(redundant_bytes > 0, redundancy != Redundancy::Off);
    }
}
