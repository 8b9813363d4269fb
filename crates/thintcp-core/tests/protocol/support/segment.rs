//! Segments as a script writes them, with an encoder that shares no code with the stack's.
//!
//! Sequence numbers are relative: each side's SYN is 0, and its first byte is 1.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use smoltcp::wire::checksum;

use super::bytes;

pub const FIN: u8 = 0x01;
pub const SYN: u8 = 0x02;
pub const RST: u8 = 0x04;
pub const PSH: u8 = 0x08;
pub const ACK: u8 = 0x10;
pub const ECE: u8 = 0x40;
pub const CWR: u8 = 0x80;

/// When injected, a field left `None` takes its natural value. When expected, it matches anything.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Segment {
    pub flags: u8,
    pub seq: Option<i64>,
    pub len: u64,
    pub ack: Option<i64>,
    pub window: Option<u16>,
    pub sacks: Vec<Range<i64>>,
    pub mss: Option<u16>,
    pub scale: Option<u8>,
    pub sack_permitted: Option<bool>,
    /// The timestamp's value, and the script's millisecond that it echoes.
    pub stamp: Option<u32>,
    pub echo: Option<u32>,
    pub ecn: Option<u8>,
}

pub fn flags(flags: u8) -> Segment {
    Segment {
        flags,
        ..Segment::default()
    }
}

pub fn syn() -> Segment {
    flags(SYN).seq(0)
}

pub fn syn_ack() -> Segment {
    flags(SYN | ACK).seq(0).ack(1)
}

pub fn ack(ack: i64) -> Segment {
    flags(ACK).ack(ack)
}

pub fn data(range: Range<i64>) -> Segment {
    Segment {
        len: (range.end - range.start) as u64,
        ..flags(ACK).seq(range.start)
    }
}

pub fn fin(seq: i64) -> Segment {
    flags(FIN | ACK).seq(seq)
}

pub fn rst(seq: i64) -> Segment {
    flags(RST).seq(seq)
}

impl Segment {
    pub fn with(self, flags: u8) -> Self {
        Self {
            flags: self.flags | flags,
            ..self
        }
    }

    pub fn seq(self, seq: i64) -> Self {
        Self {
            seq: Some(seq),
            ..self
        }
    }

    pub fn ack(self, ack: i64) -> Self {
        Self {
            ack: Some(ack),
            ..self
        }
    }

    pub fn window(self, window: u16) -> Self {
        Self {
            window: Some(window),
            ..self
        }
    }

    pub fn sack(mut self, block: Range<i64>) -> Self {
        self.sacks.push(block);
        self
    }

    pub fn mss(self, mss: u16) -> Self {
        Self {
            mss: Some(mss),
            ..self
        }
    }

    pub fn scale(self, shift: u8) -> Self {
        Self {
            scale: Some(shift),
            ..self
        }
    }

    pub fn sack_permitted(self, permitted: bool) -> Self {
        Self {
            sack_permitted: Some(permitted),
            ..self
        }
    }

    pub fn stamp(self, value: u32) -> Self {
        Self {
            stamp: Some(value),
            ..self
        }
    }

    pub fn echo(self, echo: u32) -> Self {
        Self {
            echo: Some(echo),
            ..self
        }
    }

    pub fn ecn(self, bits: u8) -> Self {
        Self {
            ecn: Some(bits),
            ..self
        }
    }

    /// Whether `actual` is what this segment, as an expectation, describes.
    pub fn matches(&self, actual: &Self) -> bool {
        fn same<T: PartialEq>(expected: Option<T>, actual: Option<T>) -> bool {
            expected.is_none() || expected == actual
        }
        // ECN's flags come and go with every reduction, so they count only where named.
        let watched = if self.ecn.is_some() || self.flags & (ECE | CWR) != 0 {
            0xf7
        } else {
            0x37
        };
        (self.flags, self.len, &self.sacks) == (actual.flags & watched, actual.len, &actual.sacks)
            && same(self.seq, actual.seq)
            && same(self.ack, actual.ack)
            && same(self.window, actual.window)
            && same(self.mss, actual.mss)
            && same(self.scale, actual.scale)
            && same(self.sack_permitted, actual.sack_permitted)
            && same(self.echo, actual.echo)
            && same(self.ecn, actual.ecn)
    }

    /// The whole packet. `origins` are the absolute numbers of the sender's SYN and the receiver's.
    pub fn encode(&self, from: SocketAddr, to: SocketAddr, origins: (u32, u32)) -> Vec<u8> {
        let absolute =
            |origin: u32, relative: i64| origin.wrapping_add(relative as u32).to_be_bytes();
        let mut options = Vec::new();
        if let Some(mss) = self.mss {
            options.extend([[2, 4], mss.to_be_bytes()].concat());
        }
        if let Some(shift) = self.scale {
            options.extend([3, 3, shift]);
        }
        if self.sack_permitted == Some(true) {
            options.extend([4, 2]);
        }
        if let Some(stamp) = self.stamp {
            options.extend(
                [
                    &[8, 10][..],
                    &stamp.to_be_bytes(),
                    &self.echo.unwrap_or(0).to_be_bytes(),
                ]
                .concat(),
            );
        }
        if !self.sacks.is_empty() {
            options.extend([5, 2 + 8 * self.sacks.len() as u8]);
            options.extend(
                self.sacks
                    .iter()
                    .flat_map(|block| [block.start, block.end])
                    .flat_map(|edge| absolute(origins.1, edge)),
            );
        }
        options.resize(options.len().next_multiple_of(4), 0);

        let seq = self.seq.unwrap();
        let first = (seq - 1).max(0) as u64;
        let tcp = [
            &from.port().to_be_bytes()[..],
            &to.port().to_be_bytes(),
            &absolute(origins.0, seq),
            &absolute(origins.1, self.ack.unwrap_or(0)),
            &[(5 + options.len() as u8 / 4) << 4, self.flags],
            &self.window.unwrap_or(u16::MAX).to_be_bytes(),
            &[0; 4],
            &options,
            &bytes(first..first + self.len),
        ];
        ip_packet(
            from.ip(),
            to.ip(),
            6,
            self.ecn.unwrap_or(0),
            16,
            &tcp.concat(),
        )
    }

    /// Reads a packet, and checks its checksums and its payload.
    pub fn decode(packet: &[u8], origins: (u32, u32)) -> Self {
        let (class, tcp) = match packet[0] >> 4 {
            4 => (packet[1], &packet[20..]),
            _ => (packet[1] >> 4, &packet[40..]),
        };
        let (from, to) = addresses(packet);
        assert_eq!(
            packet,
            ip_packet(from, to, 6, class, 16, tcp),
            "a wrong length or checksum"
        );

        let word = |bytes: &[u8]| u32::from_be_bytes(bytes[..4].try_into().unwrap());
        let relative =
            |origin: u32, bytes: &[u8]| i64::from(word(bytes).wrapping_sub(origin) as i32);
        let (header, payload) = tcp.split_at(usize::from(tcp[12] >> 4) * 4);
        let seq = relative(origins.0, &tcp[4..]);
        assert!(
            payload.is_empty()
                || payload == bytes(seq as u64 - 1..seq as u64 - 1 + payload.len() as u64),
            "wrong bytes at {seq}"
        );
        let mut segment = Self {
            len: payload.len() as u64,
            ack: (tcp[13] & ACK != 0).then(|| relative(origins.1, &tcp[8..])),
            ..flags(tcp[13])
                .seq(seq)
                .window(word(&tcp[12..]) as u16)
                .sack_permitted(false)
                .ecn(class & 3)
        };
        let mut options = &header[20..];
        while let [kind, rest @ ..] = options {
            let (option, later) = options.split_at(if *kind == 1 { 1 } else { rest[0].into() });
            segment = match kind {
                2 => segment.mss(word(option) as u16),
                3 => segment.scale(option[2]),
                4 => segment.sack_permitted(true),
                5 => option[2..].chunks(8).fold(segment, |segment, block| {
                    segment.sack(relative(origins.1, block)..relative(origins.1, &block[4..]))
                }),
                8 => segment.stamp(word(&option[2..])).echo(word(&option[6..])),
                _ => segment,
            };
            options = later;
        }
        segment
    }
}

pub fn addresses(packet: &[u8]) -> (IpAddr, IpAddr) {
    let v4 = |at: usize| IpAddr::from(<[u8; 4]>::try_from(&packet[at..at + 4]).unwrap());
    let v6 = |at: usize| IpAddr::from(<[u8; 16]>::try_from(&packet[at..at + 16]).unwrap());
    if packet[0] >> 4 == 4 {
        (v4(12), v4(16))
    } else {
        (v6(8), v6(24))
    }
}

/// Wraps `body` in an IP header, and fills the checksum at `checksum_at` within it.
pub fn ip_packet(
    from: IpAddr,
    to: IpAddr,
    protocol: u8,
    class: u8,
    checksum_at: usize,
    body: &[u8],
) -> Vec<u8> {
    let mut body = body.to_vec();
    body[checksum_at..checksum_at + 2].fill(0);
    let pseudo = if protocol == 1 {
        0
    } else {
        checksum::pseudo_header(&from.into(), &to.into(), protocol.into(), body.len() as u32)
    };
    let sum = !checksum::combine(&[pseudo, checksum::data(&body)]);
    body[checksum_at..checksum_at + 2].copy_from_slice(&sum.to_be_bytes());
    let len = body.len() as u16;
    match (from, to) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            let header = [
                &[0x45, class][..],
                &(20 + len).to_be_bytes(),
                &[0, 0, 0x40, 0, 64, protocol, 0, 0],
                &from.octets(),
                &to.octets(),
            ];
            seal([header.concat(), body].concat())
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => [
            &[0x60, class << 4, 0, 0][..],
            &len.to_be_bytes(),
            &[protocol, 64],
            &from.octets(),
            &to.octets(),
            &body,
        ]
        .concat(),
        _ => unreachable!(),
    }
}

/// Renews the checksum of an IPv4 header.
pub fn seal(mut packet: Vec<u8>) -> Vec<u8> {
    smoltcp::wire::Ipv4Packet::new_unchecked(&mut packet).fill_checksum();
    packet
}
