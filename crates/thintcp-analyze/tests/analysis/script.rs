//! Writes a connection packet by packet, and saves it in each format.

use std::net::{IpAddr, SocketAddr};

use thintcp_analyze::{Analyzer, Flow, Report};

pub const FIN: u8 = 0x01;
pub const SYN: u8 = 0x02;
pub const ACK: u8 = 0x10;
pub const RAW: u32 = 101;

/// A time in microseconds, and a packet or frame.
pub type Record = (u64, Vec<u8>);

/// A capture at the server, 100 ms of RTT from its client. Times are in
/// milliseconds, and positions count the server's bytes from zero.
pub struct Script {
    pub server: SocketAddr,
    pub client: SocketAddr,
    /// Just before the wrap.
    pub initial: u32,
    pub records: Vec<Record>,
}

impl Script {
    pub fn new(server: &str, client: &str) -> Self {
        Self {
            server: server.parse().unwrap(),
            client: client.parse().unwrap(),
            initial: u32::MAX - 150,
            records: Vec::new(),
        }
    }

    /// With a handshake that ends at 100 ms, and an MSS of 1,000.
    pub fn open(sack: bool) -> Self {
        let mut script = Self::new("10.0.0.1:7000", "10.0.0.2:40000");
        script.handshake(0, sack);
        script
    }

    pub fn handshake(&mut self, ms: u64, sack: bool) -> &mut Self {
        let options = [2, 4, 3, 232, 1, 1, 4, 2];
        let options = &options[..if sack { 8 } else { 4 }];
        self.packet(ms, false, SYN, 0, 0, options);
        self.packet(ms, true, SYN | ACK, -1, 0, options);
        self.ack(ms + 100, 0, &[])
    }

    pub fn data(&mut self, ms: u64, start: i32, end: i32) -> &mut Self {
        self.packet(ms, true, ACK, start, (end - start) as usize, &[])
    }

    pub fn ack(&mut self, ms: u64, ack: i32, blocks: &[(i32, i32)]) -> &mut Self {
        let mut options = Vec::new();
        if !blocks.is_empty() {
            options.extend([1, 1, 5, 2 + 8 * blocks.len() as u8]);
            let edges = blocks.iter().flat_map(|&(start, end)| [start, end]);
            options.extend(edges.flat_map(|edge| self.sequence(edge).to_be_bytes()));
        }
        self.packet(ms, false, ACK, ack, 0, &options)
    }

    fn sequence(&self, position: i32) -> u32 {
        self.initial.wrapping_add_signed(position + 1)
    }

    pub fn packet(
        &mut self,
        ms: u64,
        from_server: bool,
        flags: u8,
        position: i32,
        len: usize,
        options: &[u8],
    ) -> &mut Self {
        let own = (self.initial / 2 + 1) - u32::from(flags == SYN);
        let (src, dst, seq, ack) = match from_server {
            true => (self.server, self.client, self.sequence(position), own),
            false => (self.client, self.server, own, self.sequence(position)),
        };
        let mut tcp = [src.port(), dst.port()].map(u16::to_be_bytes).concat();
        tcp.extend([seq, ack].map(u32::to_be_bytes).concat());
        tcp.extend([
            (5 + options.len() as u8 / 4) << 4,
            flags,
            255,
            255,
            0,
            0,
            0,
            0,
        ]);
        tcp.extend(options);
        tcp.resize(tcp.len() + len, b'<');

        // Too long for its field, the length is zero, as Linux leaves it.
        let length = |header| u16::try_from(header + tcp.len()).unwrap_or(0).to_be_bytes();
        let id = (self.records.len() as u16 + 1).to_be_bytes();
        let header = match (src.ip(), dst.ip()) {
            (IpAddr::V4(src), IpAddr::V4(dst)) => [
                &[0x45, 0][..],
                &length(20),
                &id,
                &[0x40, 0, 64, 6, 0, 0],
                &src.octets(),
                &dst.octets(),
            ]
            .concat(),
            (IpAddr::V6(src), IpAddr::V6(dst)) => {
                let hop_by_hop = [6, 0, 1, 4, 0, 0, 0, 0];
                [
                    &[0x60, 0, 0, 0][..],
                    &length(8),
                    &[0, 64],
                    &src.octets(),
                    &dst.octets(),
                    &hop_by_hop,
                ]
                .concat()
            }
            _ => unreachable!(),
        };
        self.records
            .push((1_700_000_000_000_000 + 1000 * ms, [header, tcp].concat()));
        self
    }

    pub fn report(&self) -> Report {
        read(&Saver::default().pcap(RAW, &self.records))
    }

    /// The server's direction.
    pub fn flow(&self) -> Flow {
        let mut flows = self.report().flows.into_iter();
        flows.find(|flow| flow.src == self.server).unwrap()
    }
}

/// Two connections with a loss each, over IPv4 and IPv6.
pub fn sample() -> Vec<Record> {
    let ends = [
        ("10.0.0.1:7000", "10.0.0.2:40000"),
        ("[fd00::1]:22", "[fd00::2]:40001"),
    ];
    let scripts = ends.map(|(server, client)| {
        let mut script = Script::new(server, client);
        script.handshake(0, true).data(200, 0, 2).data(250, 2, 302);
        script
            .ack(350, 0, &[(2, 302)])
            .data(351, 0, 2)
            .ack(451, 302, &[]);
        script.records
    });
    let mut records = scripts.concat();
    records.sort_by_key(|(at, _)| *at);
    records
}

pub fn read(file: &[u8]) -> Report {
    Analyzer::new().read(file).unwrap()
}

#[derive(Debug, Default, Clone, Copy)]
pub struct Saver {
    pub big_endian: bool,
    pub nanoseconds: bool,
    pub snap: Option<usize>,
}

impl Saver {
    fn words(self, words: &[u32]) -> Vec<u8> {
        let order = if self.big_endian {
            u32::to_be_bytes
        } else {
            u32::to_le_bytes
        };
        words.iter().copied().flat_map(order).collect()
    }

    /// Two 16-bit fields.
    fn halves(self, first: u32, second: u32) -> u32 {
        if self.big_endian {
            first << 16 | second
        } else {
            second << 16 | first
        }
    }

    fn cut(self, frame: &[u8]) -> &[u8] {
        &frame[..frame.len().min(self.snap.unwrap_or(usize::MAX))]
    }

    /// The ticks in a second, and those in a time.
    fn ticks(self, micros: u64) -> (u64, u64) {
        match self.nanoseconds {
            true => (1_000_000_000, micros * 1000 + 789),
            false => (1_000_000, micros),
        }
    }

    pub fn pcap(self, link: u32, records: &[Record]) -> Vec<u8> {
        let magic = if self.nanoseconds {
            0xa1b2_3c4d
        } else {
            0xa1b2_c3d4
        };
        let mut file = self.words(&[magic, self.halves(2, 4), 0, 0, 1 << 18, link]);
        for (at, frame) in records {
            let ((second, ticks), kept) = (self.ticks(*at), self.cut(frame));
            let head = [
                ticks / second,
                ticks % second,
                kept.len() as u64,
                frame.len() as u64,
            ];
            file.extend(self.words(&head.map(|word| word as u32)));
            file.extend(kept);
        }
        file
    }

    pub fn block(self, kind: u32, words: &[u32], bytes: &[u8]) -> Vec<u8> {
        let mut body = [&self.words(words), bytes].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let len = body.len() as u32 + 12;
        [self.words(&[kind, len]), body, self.words(&[len])].concat()
    }

    pub fn pcapng(self, link: u32, records: &[Record]) -> Vec<u8> {
        let mut file = self.block(0x0a0d_0d0a, &[0x1a2b_3c4d, self.halves(1, 0), !0, !0], &[]);
        let digits = if self.nanoseconds { 9 } else { 6 };
        file.extend(self.block(
            1,
            &[self.halves(link, 0), 0, self.halves(9, 1)],
            &[digits, 0, 0, 0, 0, 0, 0, 0],
        ));
        file.extend(self.block(0x0bad, &[0], b"\xff a custom block"));
        for (at, frame) in records {
            let (ticks, kept) = (self.ticks(*at).1, self.cut(frame));
            let head = [0, ticks >> 32, ticks, kept.len() as u64, frame.len() as u64];
            file.extend(self.block(6, &head.map(|word| word as u32), kept));
        }
        file
    }
}
