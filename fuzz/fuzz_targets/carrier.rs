//! Both ends of the UDP carrier, with their datagrams lost, damaged, replayed and forged.
//!
//! Neither may panic or send too long a datagram. An address that never receives must get no
//! session, and no more bytes than were sent in its name.

#![no_main]

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use thintcp_core::{Endpoint, EndpointConfig, Instant};
use thintcp_fuzz::Input;
use thintcp_fuzz::support::Draw;
use thintcp_io::device::{Carrier, Outgoing};
use thintcp_io::plumbing::carrier::{Path, Protocol, Timeouts, Wire};

const fn host(last: u8) -> SocketAddr {
    SocketAddr::new(IpAddr::V4(Ipv4Addr::new(198, 51, 100, last)), 7001)
}

const SERVER: SocketAddr = host(1);
const VICTIM: SocketAddr = host(2);
const PLAYERS: [SocketAddr; 3] = [
    host(3),
    host(4),
    SocketAddr::new(IpAddr::V6(Ipv6Addr::LOCALHOST), 7001),
];

#[derive(Default)]
struct Sent {
    datagrams: Vec<Vec<u8>>,
    to_victim: usize,
}

impl Wire for Sent {
    fn send(&mut self, path: Path, bytes: &[u8], stride: usize) -> io::Result<()> {
        assert!(stride <= 1232);
        if path.remote == VICTIM {
            self.to_victim += bytes.len();
        } else {
            self.datagrams.extend(bytes.chunks(stride).map(Vec::from));
        }
        Ok(())
    }
}

struct End {
    tcp: Endpoint,
    carrier: Protocol,
    sent: Sent,
}

impl End {
    fn new(servers: Vec<SocketAddr>, seed: u8) -> Self {
        let mut config = EndpointConfig::default();
        (config.addresses, config.mtu) = (Carrier::ADDRESSES.into(), 1251);
        (config.checksum_offload, config.segmentation_offload) = (true, true);
        Self {
            tcp: Endpoint::new(config, [seed; 32]).unwrap(),
            carrier: Protocol::new(servers, Timeouts::default(), [seed; 16]),
            sent: Sent::default(),
        }
    }

    fn receive(&mut self, now: Instant, from: SocketAddr, datagram: &[u8]) {
        let deliver = &mut |packet: &[u8], sum| drop(self.tcp.handle_packet(now, packet, sum));
        (self.carrier).handle_datagram(now, Path::to(from), datagram, &mut self.sent, deliver);
    }

    fn turn(&mut self, now: Instant) {
        let deliver = &mut |packet: &[u8], sum| drop(self.tcp.handle_packet(now, packet, sum));
        self.carrier.handle_timeout(now, &mut self.sent, deliver);
        self.tcp.handle_timeout(now);
        let mut buffer = [0; 8192];
        while let Some(transmit) = self.tcp.poll_transmit(now, &mut buffer) {
            let mut packet = Outgoing::new(&buffer[..transmit.len], transmit.destination);
            packet.offload = transmit.offload;
            self.carrier.send(now, packet, &mut self.sent).unwrap();
        }
    }
}

/// The oldest datagram that waits, perhaps damaged and perhaps left for a replay; or a made-up one.
fn next(waiting: &mut Vec<Vec<u8>>, input: &mut Input<'_>) -> Vec<u8> {
    if waiting.is_empty() {
        return [&[0x10 + input.below(10) as u8], input.bytes(64)].concat();
    }
    let mut datagram = match input.below(8) {
        7 => waiting[0].clone(),
        _ => waiting.remove(0),
    };
    if input.below(4) == 3 {
        input.damage(&mut datagram);
    }
    datagram
}

fuzz_target!(|bytes: &[u8]| {
    let (mut input, mut now, mut forged) = (Input::new(bytes), Instant::ZERO, 0);
    let (mut player, mut server) = (End::new(vec![SERVER], 1), End::new(Vec::new(), 2));
    let any = (Ipv6Addr::UNSPECIFIED, SERVER.port()).into();
    let listener = server.tcp.listen(any, 4, None).unwrap();
    let mut connection = player.tcp.connect(now, None, SERVER, None).unwrap();
    let mut outside = PLAYERS[0];
    while !input.is_empty() {
        player.turn(now);
        server.turn(now);
        if let Ok(accepted) = server.tcp.accept(listener) {
            assert_ne!(server.tcp.addrs(accepted).unwrap().1.ip(), VICTIM.ip());
            let _ = server.tcp.write(now, accepted, &[0; 3000]);
            let _ = server.tcp.shutdown(accepted);
        }
        match input.below(16) {
            0..=4 => server.receive(now, outside, &next(&mut player.sent.datagrams, &mut input)),
            5..=9 => player.receive(now, SERVER, &next(&mut server.sent.datagrams, &mut input)),
            10 | 11 => {
                let datagram = next(&mut player.sent.datagrams, &mut input);
                forged += datagram.len();
                server.receive(now, VICTIM, &datagram);
            }
            12 => outside = input.pick(&PLAYERS),
            13 => now += Duration::from_millis(input.number(18)),
            14 => drop(player.tcp.write(now, connection, input.bytes(100))),
            _ => {
                player.tcp.close(connection);
                connection = player.tcp.connect(now, None, SERVER, None).unwrap();
            }
        }
        assert!(server.sent.to_victim <= forged);
    }
});
