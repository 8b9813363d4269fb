//! Two endpoints joined by a faulty link, with applications that check every byte.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use thintcp_core::follow::{Follower, Outgoing};
use thintcp_core::{
    Checksum, Config, ConnectionId, Endpoint, EndpointConfig, Error, Event, Info, Instant,
    ListenerId, router,
};

use super::{Dice, Draw, addresses, byte_at, bytes, ms, secs};

/// What one direction of the link does to packets.
#[derive(Debug, Clone, Default)]
pub struct Faults {
    pub delay: Duration,
    pub loss: f64,
    pub duplication: f64,
    /// This share of packets is delayed by up to `lateness` more.
    pub reordering: f64,
    pub lateness: Duration,
    /// Bytes per second, and the packets that may queue.
    pub bottleneck: Option<(u64, u64)>,
    /// Larger packets are dropped, and with `true` answered by ICMP.
    pub mtu: Option<(u16, bool)>,
    /// The share of packets marked as congested.
    pub marking: f64,
    /// The error rate that a CETEN router reports.
    pub reported_errors: Option<f64>,
}

impl Faults {
    pub fn delay(delay: Duration) -> Self {
        Self {
            delay,
            ..Self::default()
        }
    }

    pub fn lossy(delay: Duration, loss: f64) -> Self {
        Self {
            delay,
            loss,
            ..Self::default()
        }
    }
}

/// One endpoint, its application, and the link away from it.
pub struct Side {
    pub endpoint: Endpoint,
    pub id: Option<ConnectionId>,
    pub faults: Faults,
    /// Bytes that the application wants written, has written, and has read.
    pub wanted: u64,
    pub written: u64,
    pub read: u64,
    pub reading: bool,
    /// Shut down once all is written.
    pub finishing: bool,
    pub saw_end: bool,
    pub failure: Option<Error>,
    /// Packets with data that the link dropped.
    pub dropped: u64,
    /// They see its packets both ways, and each other's copies.
    pub followers: Vec<Follower>,
    blocked: bool,
    link_free_at: Instant,
}

impl Side {
    pub fn info(&self) -> Info {
        self.endpoint.info(self.id.unwrap()).unwrap()
    }

    /// Acts only on events, so that a missing one stalls the test.
    fn run_application(&mut self, now: Instant, listener: Option<ListenerId>) {
        let mut readable = false;
        while let Some(event) = self.endpoint.poll_event() {
            match event {
                Event::Acceptable(_) => {
                    self.id = self.id.or(self.endpoint.accept(listener.unwrap()).ok());
                    readable = true;
                }
                Event::Readable(_) => readable = true,
                Event::Writable(_) => self.blocked = false,
                Event::Failed(id) => self.failure = self.endpoint.error(id),
                _ => {}
            }
        }
        let Some(id) = self.id else { return };
        if readable && self.reading {
            self.read_all();
        }
        while self.written < self.wanted && !self.blocked {
            let data = bytes(self.written..self.wanted.min(self.written + 20_000));
            let taken = self.endpoint.write(now, id, &data).unwrap_or(0);
            self.written += taken as u64;
            self.blocked = taken < data.len();
        }
        if self.written == self.wanted && std::mem::take(&mut self.finishing) {
            self.endpoint.shutdown(id).ok();
        }
    }

    /// The stack's packets, and then the copies. All followers send before any sees another's.
    fn transmit(&mut self, now: Instant) -> Vec<Vec<u8>> {
        let (mut packets, mut buffer) = (Vec::new(), [0; 2000]);
        let show = |follower: &mut Follower, packet: &[u8]| {
            follower.handle_outgoing(now, Outgoing::new(packet, Checksum::Unverified));
        };
        while let Some(transmit) = self.endpoint.poll_transmit(now, &mut buffer) {
            let packet = &buffer[..transmit.len];
            self.followers
                .iter_mut()
                .for_each(|follower| show(follower, packet));
            packets.push(packet.to_vec());
        }
        let mut copies = Vec::new();
        for (sender, follower) in self.followers.iter_mut().enumerate() {
            follower.transmit(now, |_, copy| copies.push((sender, copy.to_vec())));
        }
        for (index, follower) in self.followers.iter_mut().enumerate() {
            let others = copies.iter().filter(|(sender, _)| *sender != index);
            others.for_each(|(_, copy)| show(follower, copy));
            follower.transmit(now, |_, copy| packets.push(copy.to_vec()));
        }
        packets.extend(copies.into_iter().map(|(_, copy)| copy));
        packets
    }

    fn next_deadline(&self) -> Option<Instant> {
        let copies = self.followers.iter().filter_map(Follower::next_deadline);
        copies.chain(self.endpoint.next_deadline()).min()
    }

    pub fn read_all(&mut self) {
        let (Some(id), mut buffer) = (self.id, [0; 4096]) else {
            return;
        };
        while !self.saw_end {
            let Ok(len) = self.endpoint.read(id, &mut buffer) else {
                break;
            };
            assert!(
                buffer[..len]
                    .iter()
                    .zip(self.read..)
                    .all(|(&byte, at)| byte == byte_at(at)),
                "wrong byte after {}",
                self.read
            );
            self.read += len as u64;
            self.saw_end = len == 0;
        }
    }
}

pub struct Pair {
    arrivals: DefaultHasher,
    pub now: Instant,
    pub client: Side,
    pub server: Side,
    listener: ListenerId,
    /// By arrival time and serial number: whether it goes to the server, and the packet.
    in_transit: BTreeMap<(Instant, u64), (bool, Vec<u8>)>,
    serial: u64,
    dice: Dice,
}

pub struct Setup {
    pub seed: u64,
    pub start: Instant,
    pub ipv6: bool,
    pub configs: [Config; 2],
    pub faults: [Faults; 2],
    pub buffer_memory: usize,
    pub fast_paths: bool,
}

impl Setup {
    pub fn new(config: Config, faults: Faults) -> Self {
        Self {
            seed: 1,
            start: Instant::ZERO,
            ipv6: false,
            configs: [config.clone(), config],
            faults: [faults.clone(), faults],
            buffer_memory: 1 << 30,
            fast_paths: true,
        }
    }

    fn addresses(&self) -> [IpAddr; 2] {
        let names = if self.ipv6 {
            ["2001:db8::1", "2001:db8::2"]
        } else {
            ["192.0.2.1", "192.0.2.2"]
        };
        names.map(|name| name.parse().unwrap())
    }

    fn side(&self, index: usize) -> Side {
        let mut config = EndpointConfig::default();
        config.addresses = vec![self.addresses()[index]];
        config.connection = self.configs[index].clone();
        config.max_buffer_memory = self.buffer_memory;
        let mut dice = Dice(self.seed + index as u64);
        Side {
            endpoint: Endpoint::new(config, std::array::from_fn(|_| dice.below(256) as u8))
                .unwrap(),
            id: None,
            faults: self.faults[index].clone(),
            wanted: 0,
            written: 0,
            read: 0,
            reading: true,
            finishing: false,
            saw_end: false,
            failure: None,
            dropped: 0,
            followers: Vec::new(),
            blocked: false,
            link_free_at: Instant::ZERO,
        }
    }

    /// Moves the start so that the client's sequence numbers wrap after about `bytes`.
    /// They follow a clock that ticks every 4 µs (RFC 6528).
    pub fn wrapping_after(mut self, bytes: u32) -> Self {
        let mut packet = [0; 1500];
        self.start = Instant::ZERO;
        Pair::new(&self)
            .client
            .endpoint
            .poll_transmit(self.start, &mut packet)
            .unwrap();
        let initial = u32::from_be_bytes(
            packet[if self.ipv6 { 44 } else { 24 }..][..4]
                .try_into()
                .unwrap(),
        );
        self.start =
            Instant::from_nanos(4000 * u64::from(initial.wrapping_add(bytes).wrapping_neg()));
        self
    }
}

impl Pair {
    /// The client has called `connect`, and nothing has been sent yet.
    pub fn new(setup: &Setup) -> Self {
        let (mut client, mut server) = (setup.side(0), setup.side(1));
        if !setup.fast_paths {
            client.endpoint.skip_fast_paths();
            server.endpoint.skip_fast_paths();
        }
        let address = SocketAddr::new(setup.addresses()[1], 7000);
        let listener = server.endpoint.listen(address, 16, None).unwrap();
        client.id = Some(
            client
                .endpoint
                .connect(setup.start, None, address, None)
                .unwrap(),
        );
        Self {
            arrivals: DefaultHasher::new(),
            now: setup.start,
            client,
            server,
            listener,
            in_transit: BTreeMap::new(),
            serial: 0,
            dice: Dice(!setup.seed),
        }
    }

    /// An established connection, whose link has `faults` both ways from now on.
    pub fn connected(config: Config, faults: Faults) -> Self {
        let mut pair = Self::new(&Setup::new(config, Faults::delay(faults.delay)));
        assert!(pair.run_until(secs(10), |pair| pair.server.id.is_some()));
        (pair.client.faults, pair.server.faults) = (faults.clone(), faults);
        pair
    }

    /// Sums up every packet that has arrived, and when.
    pub fn digest(&self) -> u64 {
        self.arrivals.finish()
    }

    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Returns whether `done` came true within `limit`.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now + limit;
        loop {
            self.flush(true);
            self.flush(false);
            if done(self) {
                return true;
            }
            let timers = [&self.client, &self.server].map(Side::next_deadline);
            assert!(
                timers.iter().flatten().all(|&at| at > self.now),
                "a timer would spin at {:?}",
                self.now
            );
            let arrival = self.in_transit.first_key_value().map(|(key, _)| key.0);
            let Some(next) = timers
                .into_iter()
                .chain([arrival])
                .flatten()
                .min()
                .filter(|&at| at <= end)
            else {
                self.now = end;
                return false;
            };
            self.now = next;
            if arrival == Some(next) {
                let (to_server, packet) = self.in_transit.pop_first().unwrap().1;
                (next, &packet).hash(&mut self.arrivals);
                let side = if to_server {
                    &mut self.server
                } else {
                    &mut self.client
                };
                for follower in &mut side.followers {
                    follower.handle_incoming(next, &packet);
                }
                side.endpoint
                    .handle_packet(next, &packet, Checksum::Unverified);
            }
            self.client.endpoint.handle_timeout(next);
            self.server.endpoint.handle_timeout(next);
        }
    }

    /// Has the server send `bytes` more, and returns how long they took to arrive.
    pub fn download(&mut self, bytes: u64) -> Duration {
        let began = self.now;
        self.server.wanted += bytes;
        assert!(
            self.run_until(secs(3600), |pair| pair.client.read == pair.server.wanted),
            "stalled: {:#?}",
            self.server.info()
        );
        self.now - began
    }

    /// Has the server write `count` messages, `gap` apart, and returns their latencies, sorted.
    pub fn play(&mut self, count: usize, size: u64, gap: Duration) -> Vec<Duration> {
        let (first, began) = (self.server.wanted, self.now);
        let mut latencies = Vec::new();
        for index in 0..count + 100 {
            self.server.wanted += if index < count { size } else { 0 };
            let finished = self.run_until(if index < count { gap } else { ms(500) }, |pair| {
                while pair.client.read >= first + (latencies.len() as u64 + 1) * size {
                    latencies.push(pair.now - (began + gap * latencies.len() as u32));
                }
                index + 1 >= count && latencies.len() == count
            });
            if finished {
                latencies.sort();
                return latencies;
            }
        }
        panic!("stalled: {:#?}", self.server.info());
    }

    fn flush(&mut self, from_client: bool) {
        let (side, listener) = if from_client {
            (&mut self.client, None)
        } else {
            (&mut self.server, Some(self.listener))
        };
        side.run_application(self.now, listener);
        for mut packet in side.transmit(self.now) {
            assert!(
                packet.len() <= 1500,
                "a packet of {} bytes exceeds the MTU",
                packet.len()
            );
            let mut deliver = |at, to_server, packet| {
                self.serial += 1;
                self.in_transit
                    .insert((at, self.serial), (to_server, packet));
            };
            let faults = &side.faults;
            if let Some((mtu, report)) = faults.mtu.filter(|&(mtu, _)| packet.len() > mtu.into()) {
                if let Some(error) =
                    router::packet_too_big(&packet, addresses(&packet).1, mtu).filter(|_| report)
                {
                    deliver(self.now + faults.delay, !from_client, error);
                }
                continue;
            }
            let (mut leaves, mut lost) = (self.now, self.dice.chance(faults.loss));
            if let Some((rate, queue)) = faults.bottleneck.filter(|_| !lost) {
                let time_for = |bytes: u64| Duration::from_nanos(bytes * 1_000_000_000 / rate);
                lost = side.link_free_at - self.now > time_for(queue * 1500);
                if !lost {
                    side.link_free_at =
                        side.link_free_at.max(self.now) + time_for(packet.len() as u64);
                    leaves = side.link_free_at;
                }
            }
            if lost {
                side.dropped += u64::from(packet.len() > 120);
                continue;
            }
            if self.dice.chance(faults.marking) {
                router::mark_congestion(&mut packet);
            }
            if let Some(rate) = faults.reported_errors {
                router::record_error_rate(&mut packet, rate);
            }
            for _ in 0..=u8::from(self.dice.chance(faults.duplication)) {
                let late = if self.dice.chance(faults.reordering) {
                    self.dice.below(faults.lateness.as_nanos() as u64)
                } else {
                    0
                };
                deliver(
                    leaves + faults.delay + Duration::from_nanos(late),
                    from_client,
                    packet.clone(),
                );
            }
        }
    }
}
