//! A follower beside a scripted host. Decoding a copy checks its bytes and its checksums.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use thintcp_core::follow::{Follower, Outgoing, Watch};
use thintcp_core::{Checksum, Config, EndpointConfig, Instant, Redundancy};

use super::{
    ACK, Draw, FIN, PSH, Segment, ack, addresses, data, flags, ip_packet, ms, secs, syn, syn_ack,
};

/// A follower of port 7000.
pub fn follower(config: Config, unprotected: f64, seed: u8) -> Follower {
    let mut watch = Watch::new(7000..=7000, config);
    watch.unprotected = unprotected;
    let mut follower = Follower::new(EndpointConfig::default(), vec![watch], [seed; 32]).unwrap();
    follower.set_prefetch(|_| ());
    follower
}

/// The last segment of a write.
pub fn write(range: Range<i64>) -> Segment {
    data(range).with(PSH).ack(1)
}

/// Changes a packet's TCP segment, and renews its checksums.
pub fn rewrite(packet: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let (from, to) = addresses(packet);
    let mut tcp = packet[if from.is_ipv4() { 20 } else { 40 }..].to_vec();
    change(&mut tcp);
    ip_packet(from, to, 6, 0, 16, &tcp)
}

pub struct Tap {
    pub follower: Follower,
    pub now: Instant,
    pub host: SocketAddr,
    pub peer: SocketAddr,
    /// The numbers of the host's SYN and of the peer's.
    pub origins: (u32, u32),
    /// What the host has sent in drawn steps, and whether it uses timestamps.
    sent: i64,
    stamps: bool,
}

impl Tap {
    pub fn new(redundancy: Redundancy) -> Self {
        let mut config = Config::default();
        config.redundancy = redundancy;
        Self {
            follower: follower(config, 0.0, 1),
            now: Instant::ZERO + secs(1),
            host: "192.0.2.1:7000".parse().unwrap(),
            peer: "192.0.2.2:50000".parse().unwrap(),
            origins: (u32::MAX - 150, 77),
            sent: 1,
            stamps: true,
        }
    }

    pub fn over_ipv6(mut self) -> Self {
        self.host = "[2001:db8::1]:7000".parse().unwrap();
        self.peer = "[2001:db8::2]:50000".parse().unwrap();
        self
    }

    pub fn packet(&self, segment: Segment) -> Vec<u8> {
        segment.encode(self.host, self.peer, self.origins)
    }

    pub fn sends(&mut self, segment: Segment) -> &mut Self {
        self.sends_packet(&self.packet(segment))
    }

    pub fn sends_packet(&mut self, packet: &[u8]) -> &mut Self {
        (self.follower).handle_outgoing(self.now, Outgoing::new(packet, Checksum::Unverified));
        self
    }

    pub fn receives(&mut self, segment: Segment) -> &mut Self {
        let packet = self.incoming(segment);
        self.follower.handle_incoming(self.now, &packet);
        self
    }

    pub fn shakes_hands(&mut self, rtt: Duration) -> &mut Self {
        self.receives(syn().mss(1460)).sends(syn_ack());
        self.packets_in(rtt);
        self.receives(ack(1))
    }

    fn incoming(&self, mut segment: Segment) -> Vec<u8> {
        segment.seq.get_or_insert(1);
        segment.encode(self.peer, self.host, (self.origins.1, self.origins.0))
    }

    /// Lets time pass, and returns the packets that the follower sent.
    pub fn packets_in(&mut self, span: Duration) -> Vec<Vec<u8>> {
        let (end, mut packets) = (self.now + span, Vec::new());
        loop {
            (self.follower).transmit(self.now, |_, copy| packets.push(copy.to_vec()));
            let next = self.follower.next_deadline();
            assert!(next.is_none_or(|at| at > self.now), "a timer would spin");
            let Some(next) = next.filter(|&at| at <= end) else {
                self.now = end;
                return packets;
            };
            self.now = next;
        }
    }

    pub fn copies_in(&mut self, span: Duration) -> Vec<Segment> {
        let packets = self.packets_in(span);
        (packets
            .iter()
            .map(|packet| Segment::decode(packet, self.origins)))
        .collect()
    }

    /// The first and the last position of each copy.
    pub fn ranges_in(&mut self, span: Duration) -> Vec<(i64, i64)> {
        let ends = |copy: Segment| copy.seq.map(|seq| (seq, seq + copy.len as i64));
        self.copies_in(span).into_iter().filter_map(ends).collect()
    }
}

/// For the fuzzer, and for its seeded twin.
impl Tap {
    pub fn drawn(draw: &mut impl Draw) -> Self {
        let modes = [Redundancy::Adaptive, Redundancy::Fixed(4), Redundancy::Rdb];
        let mut tap = Self::new(draw.pick(&modes));
        tap.stamps = draw.chance(0.7);
        if draw.chance(0.5) {
            tap = tap.over_ipv6();
        }
        if draw.chance(0.5) {
            tap.shakes_hands(ms(50));
        }
        tap
    }

    pub fn take_drawn_step(&mut self, draw: &mut impl Draw) {
        match draw.below(16) {
            0..=5 => self.write_drawn(draw),
            6..=9 => self.receive_drawn(draw),
            10 => {
                let start = (self.sent - draw.below(3000) as i64).max(1);
                let end = self.sent.min(start + draw.below(1500) as i64);
                self.sends(self.stamped(write(start..end)));
            }
            11 if draw.chance(0.3) => self.reconnect(draw),
            11 => _ = self.sends(self.stamped(ack(1).seq(self.sent))),
            _ => {}
        }
        let pause = draw.pick(&[0, 0, 1, 7, 20, 50, 50, 300, 5000]);
        let copies = self.ranges_in(ms(pause));
        assert!(
            copies
                .iter()
                .all(|&(start, end)| 1 <= start && end <= self.sent)
        );
        assert!(copies.len() < 3000, "{} copies at once", copies.len());
    }

    pub fn check_that_all_is_freed(&mut self) {
        self.copies_in(secs(130));
        let stats = self.follower.stats();
        assert_eq!((stats.connections, stats.buffer_memory), (0, 0));
        assert_eq!(self.follower.next_deadline(), None);
    }

    fn stamped(&self, mut segment: Segment) -> Segment {
        segment.stamp = self
            .stamps
            .then(|| (self.now - Instant::ZERO).as_millis() as u32);
        segment
    }

    fn write_drawn(&mut self, draw: &mut impl Draw) {
        let most = draw.pick(&[3, 200, 200, 1448, 12_000]);
        let range = self.sent..self.sent + 1 + draw.below(most) as i64;
        self.sent = range.end;
        let segment = data(range).ack(1).with(draw.pick(&[PSH, PSH, PSH, 0]));
        let mut packet = self.packet(self.stamped(segment));
        let at = draw.below(packet.len() as u64) as usize;
        match draw.below(24) {
            21 => return,
            22 => packet.truncate(at),
            // Behind the IP header, the TCP checksum shows it.
            23 if at >= 40 => packet[at] ^= 1 << draw.below(8),
            _ => {}
        }
        let mut outgoing = Outgoing::new(&packet, Checksum::Unverified);
        outgoing.segment_size = draw.pick(&[None, None, Some(1448), Some(90), Some(1), Some(0)]);
        self.follower.handle_outgoing(self.now, outgoing);
    }

    fn receive_drawn(&mut self, draw: &mut impl Draw) {
        let mut near = || {
            let reach = draw.pick(&[1, 300, 300, 3000, 1 << 32]);
            self.sent + 1 - draw.below(reach + 1) as i64
        };
        let (position, edges) = (near(), [(); 6].map(|()| near()));
        let mut segment = self.stamped(ack(position));
        for block in edges.chunks(2).take(draw.below(4) as usize) {
            segment = segment.sack(block[0].min(block[1])..block[0].max(block[1]));
        }
        if draw.chance(0.1) {
            segment.flags = draw.below(256) as u8;
            segment.mss = segment.sacks.is_empty().then(|| draw.below(600) as u16);
        }
        let mut packet = self.incoming(segment);
        while draw.chance(0.1) && !packet.is_empty() {
            let at = draw.below(packet.len() as u64) as usize;
            packet[at] = draw.below(256) as u8;
            packet.truncate(packet.len() - 1);
        }
        let both_ways = [(&packet[..], false), (&packet[..], true)];
        self.follower.prefetch(both_ways.into_iter());
        self.follower.handle_incoming(self.now, &packet);
    }

    /// Ends the connection, and begins another at the same addresses, close to its numbers.
    fn reconnect(&mut self, draw: &mut impl Draw) {
        if draw.chance(0.5) {
            self.sends(self.stamped(flags(FIN | ACK).seq(self.sent).ack(1)));
        }
        let shift = self.sent - draw.below(500) as i64;
        (self.origins.0, self.sent) = (self.origins.0.wrapping_add(shift as u32), 1);
        match draw.chance(0.5) {
            true => _ = self.sends(self.stamped(syn_ack())),
            false => self.follower.handle_gap(),
        }
    }
}
