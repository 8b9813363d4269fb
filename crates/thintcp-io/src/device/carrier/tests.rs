//! Two stacks and their carriers on a virtual clock, with a NAT between them.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use proptest::prelude::*;
use thintcp_core::{ConnectionId, Endpoint, EndpointConfig, Error, ListenerId};

use super::datagram::{Id, MAX_LEN, Message, Open};
use super::segment::Segment;
use super::table::MAX_SESSIONS_PER_ADDRESS;
use super::tokens::proof;
use super::{Carrier, MTU, Path, Protocol, Timeouts, Wire};
use crate::device::{Instant, MAX_PACKET_LEN, Outgoing};

const SERVER: &str = "198.51.100.1:7001";
const HOME: &str = "203.0.113.1:4000";
const ROAMING: &str = "203.0.113.2:5000";
const STRANGER: &str = "203.0.113.66:6666";
const DELAY: Duration = Duration::from_millis(10);
const SYN: [u8; 12] = [0, 0, 0, 1, 0, 0, 0, 0, 0x50, 0x02, 0xff, 0xff];

fn at(text: &str) -> SocketAddr {
    text.parse().unwrap()
}

/// Datagrams, each with its destination.
type Sent = Vec<(SocketAddr, Vec<u8>)>;

impl Wire for Sent {
    fn send(&mut self, path: Path, bytes: &[u8], stride: usize) -> io::Result<()> {
        assert!(stride <= MAX_LEN);
        self.extend(bytes.chunks(stride).map(|one| (path.remote, one.to_vec())));
        Ok(())
    }
}

struct Host {
    tcp: Endpoint,
    carrier: Protocol,
    sent: Sent,
    buffer: Vec<u8>,
}

impl Host {
    fn new(servers: &[SocketAddr], seed: u8) -> Self {
        let mut config = EndpointConfig::default();
        (config.addresses, config.mtu) = (Carrier::ADDRESSES.into(), MTU);
        (config.checksum_offload, config.segmentation_offload) = (true, true);
        Self {
            tcp: Endpoint::new(config, [seed; 32]).unwrap(),
            carrier: Protocol::new(servers.to_vec(), Timeouts::default(), [seed; 16]),
            sent: Vec::new(),
            buffer: vec![0; MAX_PACKET_LEN],
        }
    }

    fn receive(&mut self, now: Instant, from: SocketAddr, datagram: &[u8]) {
        let deliver = &mut |packet: &[u8], sum| drop(self.tcp.handle_packet(now, packet, sum));
        (self.carrier).handle_datagram(now, Path::to(from), datagram, &mut self.sent, deliver);
    }

    fn turn(&mut self, now: Instant) -> Sent {
        let deliver = &mut |packet: &[u8], sum| drop(self.tcp.handle_packet(now, packet, sum));
        self.carrier.handle_timeout(now, &mut self.sent, deliver);
        self.tcp.handle_timeout(now);
        while let Some(transmit) = self.tcp.poll_transmit(now, &mut self.buffer) {
            let mut packet = Outgoing::new(&self.buffer[..transmit.len], transmit.destination);
            packet.offload = transmit.offload;
            self.carrier.send(now, packet, &mut self.sent).unwrap();
        }
        std::mem::take(&mut self.sent)
    }
}

struct Net {
    now: Instant,
    player: Host,
    server: Host,
    listener: ListenerId,
    server_address: SocketAddr,
    /// The address that the NAT gives the player now. Its earlier ones lead nowhere.
    outside: SocketAddr,
    /// One datagram in so many is lost.
    lose_one_in: usize,
    /// Arrival, source, destination and bytes.
    travelling: VecDeque<(Instant, SocketAddr, SocketAddr, Vec<u8>)>,
    /// When the player sent what.
    uplink: Vec<(Instant, Vec<u8>)>,
    count: usize,
}

impl Net {
    fn new() -> Self {
        Self::between(at(HOME), &[at(SERVER)])
    }

    /// Only the last of the `servers` is up.
    fn between(outside: SocketAddr, servers: &[SocketAddr]) -> Self {
        let mut server = Host::new(&[], 1);
        Self {
            now: Instant::ZERO,
            player: Host::new(servers, 2),
            listener: server.tcp.listen(at("[::]:7000"), 16, None).unwrap(),
            server,
            server_address: servers[servers.len() - 1],
            outside,
            lose_one_in: usize::MAX,
            travelling: VecDeque::new(),
            uplink: Vec::new(),
            count: 0,
        }
    }

    fn run(&mut self, millis: u64) {
        let end = self.now + Duration::from_millis(millis);
        while self.now < end {
            self.exchange();
            let hosts = [&self.player, &self.server];
            let timers = hosts.map(|host| [host.tcp.next_deadline(), host.carrier.next_deadline()]);
            let arrival = self.travelling.front().map(|datagram| datagram.0);
            let deadlines = timers.into_iter().flatten().chain([arrival]).flatten();
            self.now = deadlines.fold(end, Instant::min).max(self.now);
        }
    }

    fn exchange(&mut self) {
        let now = self.now;
        while self.travelling.front().is_some_and(|next| next.0 <= now) {
            let (_, from, to, datagram) = self.travelling.pop_front().unwrap();
            if to == self.server_address {
                self.server.receive(now, from, &datagram);
            } else if to == self.outside {
                self.player.receive(now, from, &datagram);
            }
        }
        let (up, down) = (self.player.turn(now), self.server.turn(now));
        (self.uplink).extend(up.iter().map(|(_, datagram)| (now, datagram.clone())));
        for (from, sent) in [(self.outside, up), (self.server_address, down)] {
            for (to, datagram) in sent {
                self.count += 1;
                if !self.count.is_multiple_of(self.lose_one_in) {
                    self.travelling.push_back((now + DELAY, from, to, datagram));
                }
            }
        }
    }

    fn dial(&mut self, port: u16) -> ConnectionId {
        let game = SocketAddr::new(self.server_address.ip(), port);
        self.player.tcp.connect(self.now, None, game, None).unwrap()
    }

    /// Both ends of a new connection: the player's, and the server's.
    fn join(&mut self) -> (ConnectionId, ConnectionId) {
        let player = self.dial(7000);
        self.run(900);
        (player, self.server.tcp.accept(self.listener).unwrap())
    }

    #[track_caller]
    fn assert_carries(&mut self, (player, server): (ConnectionId, ConnectionId), len: usize) {
        let bytes: Vec<u8> = (0..len).map(|at| (at % 251) as u8).collect();
        let mut received = [Vec::new(), Vec::new()];
        let mut written = [0, 0];
        for _ in 0..100 {
            let ends = [(&mut self.player, player), (&mut self.server, server)];
            for (side, (host, id)) in ends.into_iter().enumerate() {
                let rest = &bytes[written[side]..];
                written[side] += host.tcp.write(self.now, id, rest).unwrap_or(0);
                while let Ok(len @ 1..) = host.tcp.read(id, &mut host.buffer) {
                    received[side].extend_from_slice(&host.buffer[..len]);
                }
            }
            if received.iter().all(|got| got.len() >= len) {
                break;
            }
            self.run(100);
        }
        assert!(received.iter().all(|got| *got == bytes));
    }

    fn id(&self) -> Id {
        Message::parse(&self.uplink[0].1).unwrap().0
    }

    /// What the server sends, to anyone, because of this datagram.
    fn answers(&mut self, from: &str, datagram: &[u8]) -> Sent {
        self.server.receive(self.now, at(from), datagram);
        self.server.turn(self.now)
    }

    /// The token in the server's answer to `message`.
    fn token(&mut self, from: &str, id: Id, message: Message<'_>) -> [u8; 8] {
        match Message::parse(&self.answers(from, &message.to_datagram(id))[0].1) {
            Some((_, Message::Cookie(token) | Message::Challenge(token))) => token,
            other => panic!("no token in {other:?}"),
        }
    }
}

fn open(id: Id, cookie: [u8; 8]) -> Vec<u8> {
    let open = Open {
        cookie,
        key: [7; 16],
        port: 7000,
        syn: Segment::parse(&SYN).unwrap(),
    };
    Message::Open(open).to_datagram(id)
}

#[test]
fn a_download_crosses_a_lossy_path_in_either_family() {
    for (outside, server) in [(HOME, SERVER), ("[2001:db8::2]:4000", "[2001:db8::1]:7001")] {
        let mut net = Net::between(at(outside), &[at(server)]);
        net.lose_one_in = 37;
        let ends = net.join();
        net.assert_carries(ends, 300_000);
        assert_eq!(net.server.tcp.addrs(ends.1).unwrap().1, at(outside));
    }
}

#[test]
fn the_format_is_as_documented() {
    let mut net = Net::new();
    let ends = net.join();
    net.assert_carries(ends, 5);
    let id = net.id();
    let sent: Vec<_> = net.uplink.iter().map(|(_, datagram)| datagram).collect();
    assert_eq!(*sent[0], [&[0x11], &id[..], &[0; 8]].concat());
    // The open: cookie and key, the port, and the SYN's flags with ECN's request.
    assert_eq!((sent[1][0], &sent[1][1..9]), (0x13, &id[..]));
    assert_eq!((&sent[1][33..35], sent[1][44]), (&[0x1b, 0x58][..], 0xc2));
    // With timestamps, 33 bytes stand before a segment's data.
    let data = sent.iter().find(|one| one.ends_with(&[0, 1, 2, 3, 4]));
    assert_eq!(data.map(|one| (one[0], one.len())), Some((0x10, 38)));
    // SipHash-2-4 of 00..07 under the key 00..0f, from the reference implementation's vectors.
    let answer = proof(
        &std::array::from_fn(|at| at as u8),
        [0, 1, 2, 3, 4, 5, 6, 7],
    );
    assert_eq!(answer, [0x62, 0x24, 0x93, 0x9a, 0x79, 0xf5, 0xf5, 0x93]);
}

#[test]
fn the_address_that_answers_is_taken() {
    let mut net = Net::between(at(HOME), &[at("[2001:db8::1]:7001"), at(SERVER)]);
    let ends = net.join();
    net.assert_carries(ends, 100);
}

#[test]
fn silence_is_told_apart_from_a_closed_port() {
    for server in [SERVER, "[2001:db8::1]:7001"] {
        let mut net = Net::between(at(HOME), &[at(server)]);
        net.lose_one_in = 1;
        let unanswered = net.dial(7000);
        net.run(9_990);
        assert_eq!(net.player.tcp.error(unanswered), None);
        net.run(20);
        assert_eq!(
            net.player.tcp.error(unanswered),
            Some(Error::HostUnreachable)
        );
    }
    let mut net = Net::new();
    let refused = net.dial(22);
    net.run(50);
    assert_eq!(net.player.tcp.error(refused), Some(Error::Refused));
    assert_eq!(net.server.carrier.sessions(), 0);
}

#[test]
fn a_connection_survives_a_new_address() {
    let mut net = Net::new();
    let ends = net.join();
    for outside in [ROAMING, "203.0.113.2:5001", HOME] {
        net.outside = at(outside);
        net.assert_carries(ends, 20_000);
    }
}

#[test]
fn a_player_who_only_listens_is_found_again_by_its_ping() {
    let mut net = Net::new();
    let (player, server) = net.join();
    net.outside = at(ROAMING);
    for _ in 0..30 {
        net.server.tcp.write(net.now, server, b"tick").unwrap();
        net.run(50);
    }
    assert_eq!(net.player.tcp.read(player, &mut [0; 200]), Ok(120));
}

#[test]
fn an_idle_connection_keeps_its_nat_entry_for_an_hour() {
    let mut net = Net::new();
    let ends = net.join();
    net.run(3_600_000);
    let gaps = net.uplink.windows(2).map(|pair| pair[1].0 - pair[0].0);
    assert_eq!(gaps.max(), Some(Duration::from_secs(10)));
    assert!(net.uplink.len() < 370);
    net.assert_carries(ends, 100);
}

#[test]
fn sessions_end_with_their_connections() {
    let sessions = |net: &Net| [&net.player, &net.server].map(|host| host.carrier.sessions());
    let mut net = Net::new();
    let (player, server) = net.join();
    net.player.tcp.shutdown(player).unwrap();
    net.run(300_000);
    assert_eq!(sessions(&net), [1, 1], "a half-closed connection lives on");
    net.server.tcp.close(server);
    net.run(100);
    let said = net.uplink.len();
    net.run(66_000);
    assert_eq!((sessions(&net), net.uplink.len()), ([0, 0], said));
    assert_eq!(net.player.tcp.read(player, &mut [0]), Ok(0));

    let (player, server) = net.join();
    net.player.tcp.abort(player);
    net.run(66_000);
    assert_eq!(sessions(&net), [0, 0]);
    assert_eq!(net.server.tcp.error(server), Some(Error::Reset));
}

#[test]
fn idle_ends_learn_that_their_peer_is_gone() {
    let mut net = Net::new();
    let (player, server) = net.join();
    net.lose_one_in = 1;
    net.run(181_000);
    assert_eq!(net.player.tcp.error(player), Some(Error::Reset));
    assert_eq!(net.server.tcp.error(server), Some(Error::Reset));

    let mut net = Net::new();
    let (player, _) = net.join();
    net.server = Host::new(&[], 3);
    net.run(1_000);
    assert_eq!(net.player.tcp.error(player), Some(Error::Reset));
}

#[test]
fn two_connections_from_one_port_stay_apart() {
    let mut net = Net::new();
    let (first, second) = (net.join(), net.join());
    net.assert_carries(first, 10);
    net.assert_carries(second, 20);
    assert_eq!(
        net.server.tcp.addrs(second.1).unwrap().1.ip(),
        at(HOME).ip()
    );
}

#[test]
fn a_cookie_is_good_for_one_address_and_a_short_time() {
    let (mut net, id) = (Net::new(), [1; 8]);
    let cookie = net.token(HOME, id, Message::Hello);
    net.answers(STRANGER, &open(id, cookie));
    net.answers(HOME, &open([2; 8], cookie));
    net.run(20_000);
    net.answers(HOME, &open(id, cookie));
    assert_eq!(net.server.carrier.sessions(), 0);
    let cookie = net.token(HOME, id, Message::Hello);
    net.answers(HOME, &open(id, cookie));
    assert_eq!(net.server.carrier.sessions(), 1);
}

#[test]
fn knowing_its_id_does_not_take_over_a_session() {
    let mut net = Net::new();
    let (ends, id) = (net.join(), net.id());
    let challenge = net.token(STRANGER, id, Message::Ping);
    let cookie = net.token(STRANGER, [1; 8], Message::Hello);
    let guesses = [challenge, proof(&[0; 16], challenge)].map(Message::Move);
    let forged = guesses.into_iter().chain([Message::Gone]);
    for datagram in forged
        .map(|one| one.to_datagram(id))
        .chain([open(id, cookie)])
    {
        net.answers(STRANGER, &datagram);
    }
    net.server.tcp.write(net.now, ends.1, b"secret").unwrap();
    assert_eq!(net.server.turn(net.now)[0].0, at(HOME));
}

#[test]
fn a_recorded_move_cannot_be_played_again() {
    let mut net = Net::new();
    let ends = net.join();
    for outside in [ROAMING, HOME] {
        net.outside = at(outside);
        net.assert_carries(ends, 10);
    }
    let moves = net.uplink.iter().filter(|(_, sent)| sent[0] == 0x17);
    let recorded: Vec<_> = moves.map(|(_, sent)| sent.clone()).collect();
    assert!(recorded.len() >= 2);
    for datagram in recorded {
        net.answers(ROAMING, &datagram);
    }
    net.server.tcp.write(net.now, ends.1, b"secret").unwrap();
    assert_eq!(net.server.turn(net.now)[0].0, at(HOME));
}

#[test]
fn one_address_cannot_fill_the_table() {
    let mut carrier = Protocol::new(Vec::new(), Timeouts::default(), [1; 16]);
    let mut ask = |from: &str, number: usize| {
        let (id, from, mut sent) = (
            (number as u64).to_be_bytes(),
            Path::to(at(from)),
            Sent::new(),
        );
        let hello = Message::Hello.to_datagram(id);
        carrier.handle_datagram(Instant::ZERO, from, &hello, &mut sent, &mut |_, _| {});
        let open = open(id, sent[0].1[9..].try_into().unwrap());
        carrier.handle_datagram(Instant::ZERO, from, &open, &mut sent, &mut |_, _| {});
        carrier.sessions()
    };
    let held = (0..MAX_SESSIONS_PER_ADDRESS + 10).map(|number| ask(HOME, number));
    assert_eq!(held.max(), Some(MAX_SESSIONS_PER_ADDRESS));
    assert_eq!(ask(ROAMING, usize::MAX), MAX_SESSIONS_PER_ADDRESS + 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_forged_datagram_draws_no_more_than_it_holds(noise: [u8; 48], knows_id: bool) {
        let mut net = Net::new();
        net.join();
        let id = if knows_id { net.id() } else { [9; 8] };
        let opening = open(id, [0; 8]);
        let bodies = [&noise[..], &SYN, &opening[9..]];
        let cut = bodies.iter().flat_map(|body| (0..=body.len()).map(|len| &body[..len]));
        for (kind, body) in cut.flat_map(|body| (0x0f..=0x20).map(move |kind| (kind, body))) {
            let forged = [&[kind], &id[..], body].concat();
            let answers = net.answers(STRANGER, &forged);
            let drawn: usize = answers.iter().map(|(_, answer)| answer.len()).sum();
            prop_assert!(answers.len() <= 1 && drawn <= forged.len(), "{forged:x?}");
        }
        prop_assert_eq!(net.server.carrier.sessions(), 1);
    }
}
