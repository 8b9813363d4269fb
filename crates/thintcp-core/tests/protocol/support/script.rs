//! One endpoint against a scripted peer. Every packet that it sends must be expected,
//! at the very millisecond, so silence is asserted too.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use thintcp_core::{
    Checksum, Config, ConnectionId, Counters, Endpoint, EndpointConfig, Event, Info, Instant,
    ListenerId, State, Verdict,
};

use super::segment::*;
use super::{bytes, ms};

/// The round-trip time of the handshake in [`Script::established`].
pub const RTT: Duration = ms(50);
/// The script's time zero, which leaves room for a handshake before it.
const EPOCH: Duration = ms(1_000_000);
/// The peer's sequence numbers wrap a little into each test.
const PEER_ORIGIN: u32 = u32::MAX - 1500;

pub struct Script {
    pub endpoint: Endpoint,
    pub local: SocketAddr,
    pub peer: SocketAddr,
    pub listener: Option<ListenerId>,
    pub id: Option<ConnectionId>,
    /// What became of the last packet injected.
    pub verdict: Verdict,
    /// The last packet expected, as it was sent.
    pub last_packet: Vec<u8>,
    now: Instant,
    sent: VecDeque<(Instant, Vec<u8>)>,
    origin: u32,
    /// The stack's timestamp at the script's time zero, once it has sent one.
    clock: Option<u32>,
    written: u64,
    peer_next: i64,
    peer_ack: i64,
}

impl Script {
    pub fn new(change: impl FnOnce(&mut EndpointConfig)) -> Self {
        let (local, peer): (SocketAddr, _) = (
            "192.0.2.2:7000".parse().unwrap(),
            "192.0.2.1:40000".parse().unwrap(),
        );
        let mut config = EndpointConfig::default();
        config.addresses = vec![local.ip(), "2001:db8::2".parse().unwrap()];
        change(&mut config);
        Self {
            endpoint: Endpoint::new(config, [9; 32]).unwrap(),
            local,
            peer,
            listener: None,
            id: None,
            verdict: Verdict::Handled,
            last_packet: Vec::new(),
            now: Instant::ZERO + EPOCH,
            sent: VecDeque::new(),
            origin: 0,
            clock: None,
            written: 0,
            peer_next: 1,
            peer_ack: 1,
        }
    }

    pub fn listening(config: Config) -> Self {
        Self::new(|endpoint| endpoint.connection = config).listen(16)
    }

    pub fn listen(mut self, backlog: usize) -> Self {
        self.listener = Some(
            self.endpoint
                .listen("[::]:7000".parse().unwrap(), backlog, None)
                .unwrap(),
        );
        self
    }

    pub fn over_ipv6(mut self) -> Self {
        (self.local, self.peer) = (
            "[2001:db8::2]:7000".parse().unwrap(),
            "[2001:db8::1]:40000".parse().unwrap(),
        );
        self
    }

    /// The SYN is about to be expected, at time zero.
    pub fn connecting(config: Config) -> Self {
        let mut script = Self::new(|endpoint| endpoint.connection = config);
        script.id = Some(
            script
                .endpoint
                .connect(script.now, Some(script.local), script.peer, None)
                .unwrap(),
        );
        script
    }

    /// A connection with SACK, without timestamps, and with 1000 bytes to a segment.
    pub fn established(config: Config) -> Self {
        Self::listening(config).open(syn().mss(1000).sack_permitted(true))
    }

    /// The same with timestamps. The peer's clock is the script's, plus 10,000.
    pub fn with_timestamps(config: Config) -> Self {
        Self::listening(config).open(syn().mss(1012).sack_permitted(true).stamp(9_000))
    }

    /// Completes a handshake from `syn` that ends at time zero, and accepts the connection.
    pub fn open(mut self, syn: Segment) -> Self {
        self.now = Instant::ZERO + (EPOCH - RTT);
        self.inject(syn).expect(syn_ack());
        self.at(ms(0)).inject(ack(1).echo(-50i32 as u32)).accept();
        self
    }

    pub fn accept(&mut self) -> &mut Self {
        self.id = Some(self.endpoint.accept(self.listener.unwrap()).unwrap());
        self.events();
        self
    }

    pub fn now(&self) -> Instant {
        self.now
    }

    fn millis(&self, time: Instant) -> f64 {
        (time.as_nanos() as f64 - EPOCH.as_nanos() as f64) / 1e6
    }

    fn collect(&mut self) {
        let mut buffer = [0; 1500];
        while let Some(transmit) = self.endpoint.poll_transmit(self.now, &mut buffer) {
            self.sent
                .push_back((self.now, buffer[..transmit.len].to_vec()));
        }
    }

    /// Advances the clock, running timers. Nothing may have been sent before `time`.
    #[track_caller]
    pub fn at(&mut self, time: Duration) -> &mut Self {
        let time = Instant::ZERO + EPOCH + time;
        assert!(time >= self.now, "the script goes back in time");
        self.collect();
        while self.sent.is_empty()
            && let Some(deadline) = self
                .endpoint
                .next_deadline()
                .filter(|&deadline| deadline <= time)
        {
            assert!(deadline > self.now, "a timer would spin");
            self.now = deadline;
            self.endpoint.handle_timeout(deadline);
            self.collect();
        }
        // Timers follow smoothed values, so they need not fall on a whole millisecond.
        if let Some((at, packet)) = self.sent.front().filter(|(at, _)| time - *at >= ms(1)) {
            panic!(
                "at {} ms, unexpected {:?}",
                self.millis(*at),
                Segment::decode(packet, (self.origin, PEER_ORIGIN))
            );
        }
        self.now = time;
        self
    }

    /// Jumps ahead without running timers on the way, as a host that slept does.
    pub fn wake_at(&mut self, time: Duration) -> &mut Self {
        self.now = Instant::ZERO + EPOCH + time;
        self.endpoint.handle_timeout(self.now);
        self
    }

    #[track_caller]
    pub fn expect_silence_until(&mut self, time: Duration) -> &mut Self {
        self.at(time).expect_nothing()
    }

    #[track_caller]
    pub fn expect_nothing(&mut self) -> &mut Self {
        let sent = self.drain();
        assert!(
            sent.is_empty(),
            "at {} ms, unexpected {sent:?}",
            self.millis(self.now)
        );
        self
    }

    /// The next packet, as it was sent.
    pub fn next_packet(&mut self) -> Option<Vec<u8>> {
        self.collect();
        self.sent.pop_front().map(|(_, packet)| packet)
    }

    fn next_segment(&mut self) -> Option<Segment> {
        self.last_packet = self.next_packet()?;
        let tcp = &self.last_packet[if self.local.is_ipv4() { 20 } else { 40 }..];
        if tcp[13] & SYN != 0 {
            self.origin = u32::from_be_bytes(tcp[4..8].try_into().unwrap());
        }
        let segment = Segment::decode(&self.last_packet, (self.origin, PEER_ORIGIN));
        if let Some(stamp) = segment.stamp.filter(|_| segment.flags & SYN != 0) {
            self.clock = Some(stamp.wrapping_sub(self.millis(self.now) as i64 as u32));
        }
        Some(segment)
    }

    /// Everything that is being sent now, whatever it is.
    pub fn drain(&mut self) -> Vec<Segment> {
        std::iter::from_fn(|| self.next_segment()).collect()
    }

    /// Runs until `time`, and returns everything sent on the way, with its millisecond.
    pub fn drain_until(&mut self, time: Duration) -> Vec<(u64, Segment)> {
        let (end, mut sent) = (Instant::ZERO + EPOCH + time, Vec::new());
        loop {
            let millis = self.millis(self.now).ceil() as u64;
            sent.extend(self.drain().into_iter().map(|segment| (millis, segment)));
            let Some(deadline) = self
                .endpoint
                .next_deadline()
                .filter(|&deadline| deadline <= end)
            else {
                self.now = end;
                return sent;
            };
            self.now = deadline;
            self.endpoint.handle_timeout(deadline);
        }
    }

    #[track_caller]
    pub fn expect(&mut self, expected: Segment) -> &mut Self {
        let actual = self.next_segment();
        assert!(
            actual
                .as_ref()
                .is_some_and(|actual| expected.matches(actual)),
            "at {} ms\n  expected {expected:?}\n  actual   {actual:?}\n  next timer at {:?} ms",
            self.millis(self.now),
            self.endpoint.next_deadline().map(|at| self.millis(at)),
        );
        self
    }

    /// Expects `range` in segments of 1000 bytes.
    #[track_caller]
    pub fn expect_segments(&mut self, range: std::ops::Range<i64>) -> &mut Self {
        for start in range.clone().step_by(1000) {
            self.expect(data(start..range.end.min(start + 1000)));
        }
        self
    }

    /// The packet that carries `segment` from the peer.
    pub fn packet(&mut self, mut segment: Segment) -> Vec<u8> {
        let seq = *segment.seq.get_or_insert(self.peer_next);
        if segment.len > 0 || segment.flags & FIN != 0 {
            self.peer_next = self
                .peer_next
                .max(seq + segment.len as i64 + i64::from(segment.flags & FIN));
        }
        if segment.flags & ACK != 0 {
            self.peer_ack = *segment.ack.get_or_insert(self.peer_ack);
        }
        if let Some((clock, echo)) = self.clock.zip(segment.echo) {
            segment
                .stamp
                .get_or_insert((self.millis(self.now) as u64 + 10_000) as u32);
            segment.echo = Some(clock.wrapping_add(echo));
        }
        segment.encode(self.peer, self.local, (PEER_ORIGIN, self.origin))
    }

    #[track_caller]
    pub fn inject(&mut self, segment: Segment) -> &mut Self {
        let packet = self.packet(segment);
        self.inject_packet(&packet)
    }

    #[track_caller]
    pub fn inject_packet(&mut self, packet: &[u8]) -> &mut Self {
        self.expect_nothing();
        self.verdict = self
            .endpoint
            .handle_packet(self.now, packet, Checksum::Unverified);
        self
    }

    /// Writes the next `len` bytes of the stream, all of which must be taken.
    #[track_caller]
    pub fn write(&mut self, len: u64) -> &mut Self {
        let data = bytes(self.written..self.written + len);
        assert_eq!(
            self.endpoint.write(self.now, self.id.unwrap(), &data),
            Ok(data.len())
        );
        self.written += len;
        self
    }

    /// Reads all that is there, which must be the stream's `range`.
    #[track_caller]
    pub fn read(&mut self, range: std::ops::Range<u64>) -> &mut Self {
        let mut buffer = vec![0; (range.end - range.start) as usize + 1];
        let len = self.endpoint.read(self.id.unwrap(), &mut buffer).unwrap();
        assert!(
            buffer[..len] == bytes(range.start - 1..range.end - 1),
            "read {len} bytes, not {range:?}"
        );
        self
    }

    pub fn shutdown(&mut self) -> &mut Self {
        self.endpoint.shutdown(self.id.unwrap()).unwrap();
        self
    }

    pub fn close(&mut self) -> &mut Self {
        self.endpoint.close(self.id.unwrap());
        self
    }

    #[track_caller]
    pub fn expect_state(&mut self, state: State) -> &mut Self {
        assert_eq!(self.info().state, state);
        self
    }

    pub fn events(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.endpoint.poll_event()).collect()
    }

    pub fn info(&self) -> Info {
        self.endpoint.info(self.id.unwrap()).unwrap()
    }

    pub fn counters(&self) -> Counters {
        self.info().counters
    }

    pub fn error(&self) -> Option<thintcp_core::Error> {
        self.endpoint.error(self.id.unwrap())
    }
}
