//! Any file, and any segments in a sound one: the analyser's counts agree with each other,
//! and a second reading gives the same.

#![no_main]

use std::net::SocketAddr;

use thintcp_analyze::{Analyzer, Report};
use thintcp_fuzz::Input;
use thintcp_fuzz::support::{ACK, Draw, FIN, RST, SYN, flags};

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn block(kind: u32, head: &[u32], bytes: &[u8]) -> Vec<u8> {
    let mut body = [&words(head), bytes].concat();
    body.resize(body.len().next_multiple_of(4), 0);
    let len = body.len() as u32 + 12;
    [words(&[kind, len]), body, words(&[len])].concat()
}

/// `reached` is how far each end's stream has come.
fn draw_packet(input: &mut Input, ends: [SocketAddr; 2], reached: &mut [i64; 2]) -> Vec<u8> {
    let from = input.below(2) as usize;
    let kind = input.pick(&[ACK, ACK, ACK, ACK, SYN, SYN | ACK, ACK | FIN, RST]);
    let seq = input.near(reached[from]);
    let mut segment = flags(kind).seq(seq).ack(input.near(reached[1 - from]));
    if kind & SYN != 0 {
        segment = segment
            .mss(input.number(16) as u16)
            .sack_permitted(input.flip());
    } else {
        segment.len = input.number(11);
        for _ in 0..input.below(3) {
            let start = input.near(reached[1 - from]);
            segment = segment.sack(start..start + input.number(12) as i64);
        }
    }
    if input.flip() {
        segment = segment
            .stamp(input.number(32) as u32)
            .echo(input.number(32) as u32);
    }
    reached[from] = reached[from].max(seq + segment.len as i64);
    segment.encode(ends[from], ends[1 - from], (0, 0))
}

/// The same packets as two captures, of which each misses some.
fn draw_captures(input: &mut Input) -> [Vec<u8>; 2] {
    let (link, link_header) = input.pick(&[(101, 0), (1, 14), (113, 16), (276, 20), (0, 4)]);
    let ends = input.pick(&[
        ["192.0.2.1:1", "192.0.2.2:2"],
        ["[2001:db8::1]:1", "[2001:db8::2]:2"],
    ]);
    let (ends, frame_header) = (
        ends.map(|end| end.parse().unwrap()),
        input.bytes(link_header),
    );
    let section = block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, !0, !0], &[]);
    let mut files = [
        words(&[0xa1b2_c3d4, 0x0004_0002, 0, 0, 1 << 18, link]),
        [section, block(1, &[link, 0], input.bytes(16))].concat(),
    ];
    let (mut reached, mut micros) = ([0; 2], 0);
    while !input.is_empty() {
        let mut frame = [frame_header, &draw_packet(input, ends, &mut reached)].concat();
        let len = frame.len() as u32;
        frame.truncate(128);
        let fate = input.below(8);
        if fate == 7 {
            input.damage(&mut frame);
        }
        micros += input.number(22);
        let (kept, later) = (frame.len() as u32, input.near(micros as i64));
        if fate != 5 {
            let stamp = [(micros / 1_000_000) as u32, (micros % 1_000_000) as u32];
            files[0].extend([words(&stamp), words(&[kept, len]), frame.clone()].concat());
        }
        if fate != 6 {
            files[1].extend(block(
                6,
                &[0, (later >> 32) as u32, later as u32, kept, len],
                &frame,
            ));
        }
    }
    files
}

fn check(report: &Report) {
    assert!(report.flows.iter().map(|flow| flow.packets).sum::<u64>() <= report.packets);
    for flow in &report.flows {
        assert!(flow.data_packets <= flow.packets.min(flow.data_segments));
        assert!(flow.loss.needless <= flow.retransmissions);
        assert!(flow.retransmissions_by_attempt.iter().sum::<u64>() <= flow.retransmissions);
        assert!(flow.delivery.as_ref().is_none_or(|it| it.lost <= it.sent));
        assert!(flow.writes.len() <= 100);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (head, rest) = bytes.split_at(bytes.len().min(48));
    let (mut vandal, mut files) = (Input::new(head), draw_captures(&mut Input::new(rest)));
    files.iter_mut().for_each(|file| vandal.damage(file));

    let analyzer = Analyzer::new().keep_writes(100);
    for file in [bytes, &files[0], &files[1]] {
        let report = analyzer.read(file);
        report.iter().for_each(check);
        assert_eq!(format!("{report:?}"), format!("{:?}", analyzer.read(file)));
    }
    let pair = analyzer.read_pair(|| Ok(&files[0][..]), || Ok(&files[1][..]));
    pair.iter().for_each(check);
});
