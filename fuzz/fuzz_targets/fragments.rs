//! Pieces of pings in any order, with overlaps and lies: an answer is always the whole
//! ping, and honest pieces always get one once the rest have expired.

#![no_main]

use std::ops::Range;

use thintcp_core::{Checksum, DropReason, Endpoint, EndpointConfig, Instant, Verdict};
use thintcp_fuzz::Input;
use thintcp_fuzz::support::{Draw, bytes, ip_packet, seal, secs};

struct Ping {
    header: Vec<u8>,
    message: Vec<u8>,
}

impl Ping {
    fn new([from, to]: [&str; 2], len: u64) -> Self {
        let (protocol, kind, header) = if from.contains(':') {
            (58, 128, 40)
        } else {
            (1, 8, 20)
        };
        let body = [vec![kind, 0, 0, 0, 0, 1, 0, 1], bytes(0..len)].concat();
        let mut packet = ip_packet(
            from.parse().unwrap(),
            to.parse().unwrap(),
            protocol,
            0,
            2,
            &body,
        );
        Self {
            message: packet.split_off(header),
            header: packet,
        }
    }

    /// The piece that holds `range`, claiming to lie at `offset`.
    fn piece(&self, id: u8, range: Range<usize>, offset: u16, more: bool) -> Vec<u8> {
        let (mut header, body) = (self.header.clone(), &self.message[range]);
        if header.len() == 20 {
            header[2..4].copy_from_slice(&(20 + body.len() as u16).to_be_bytes());
            header[5] = id;
            header[6..8].copy_from_slice(&((offset / 8) | (u16::from(more) << 13)).to_be_bytes());
            return seal([&header, body].concat());
        }
        header[4..6].copy_from_slice(&(8 + body.len() as u16).to_be_bytes());
        header[6] = 44;
        let [high, low] = (offset & !7 | u16::from(more)).to_be_bytes();
        [&header, &[58, 0, high, low, 0, 0, 0, id][..], body].concat()
    }

    fn honest_piece(&self, id: u8, start: usize, len: usize) -> Vec<u8> {
        let end = self.message.len().min(start + len);
        self.piece(id, start..end, start as u16, end < self.message.len())
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut input = Input::new(data);
    let names = input.pick(&[["192.0.2.1", "192.0.2.2"], ["2001:db8::1", "2001:db8::2"]]);
    let mut config = EndpointConfig::default();
    (config.addresses, config.mtu) = (vec![names[1].parse().unwrap()], u16::MAX);
    let mut endpoint = Endpoint::new(config, [1; 32]).unwrap();
    let ping = Ping::new(names, input.number(12));
    let (len, mut now, mut lied) = (ping.message.len(), Instant::ZERO, false);

    let mut buffer = vec![0; 1 << 16];
    let mut feed = |now, packet: &[u8], lied: bool| {
        endpoint.handle_timeout(now);
        let verdict = endpoint.handle_packet(now, packet, Checksum::Unverified);
        let answer = endpoint.poll_transmit(now, &mut buffer);
        // A lie can make up another ping, or a damaged one.
        if !lied {
            assert_ne!(verdict, Verdict::Dropped(DropReason::Checksum));
            assert!(answer.is_none_or(|sent| buffer[ping.header.len() + 4..sent.len] == ping.message[4..]));
        }
        answer.is_some()
    };
    while !input.is_empty() {
        let (id, start) = (
            input.number(7) as u8,
            8 * input.below(len.div_ceil(8) as u64) as usize,
        );
        let size = 8 * input.number(9) as usize;
        let piece = match input.below(16) {
            15 => {
                lied = true;
                let end = start + input.below((len - start) as u64) as usize;
                ping.piece(id, start..end, input.number(16) as u16, input.flip())
            }
            _ => ping.honest_piece(id, start, size),
        };
        now += secs(input.number(5) / 8);
        feed(now, &piece, lied);
    }

    now += secs(30);
    let starts = (0..len).step_by(64).rev();
    let answers = starts.filter(|&start| feed(now, &ping.honest_piece(0, start, 64), false));
    assert_eq!(answers.collect::<Vec<_>>(), [0]);
    assert_eq!(endpoint.next_deadline(), None);
});
