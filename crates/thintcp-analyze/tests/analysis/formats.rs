//! The same traffic gives the same report, however it was saved.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use thintcp_analyze::{Analyzer, Recording, Warning};

use crate::script::{RAW, Record, Saver, read, sample};

/// A link type, and its header for an EtherType.
type Link = (u32, fn([u8; 2]) -> Vec<u8>);

const LINKS: [Link; 8] = [
    (RAW, |_| Vec::new()),
    (1, |kind| [&[2; 12][..], &kind].concat()),
    (1, |kind| [&[2; 12][..], &[0x81, 0, 0, 7], &kind].concat()),
    (1, |kind| {
        [&[2; 12][..], &[0x88, 0xa8, 0, 9, 0x81, 0, 0, 7], &kind].concat()
    }),
    (113, |kind| [&[0; 14][..], &kind].concat()),
    (276, |kind| [&kind, &[0; 18][..]].concat()),
    (0, |kind| vec![if kind[0] == 8 { 2 } else { 30 }, 0, 0, 0]),
    (108, |kind| vec![0, 0, 0, if kind[0] == 8 { 2 } else { 24 }]),
];

/// Short frames are padded, as on Ethernet.
fn framed(header: fn([u8; 2]) -> Vec<u8>) -> Vec<Record> {
    let frame = |(at, packet): Record| {
        let kind = if packet[0] >> 4 == 4 {
            [8, 0]
        } else {
            [0x86, 0xdd]
        };
        let mut frame = [header(kind), packet].concat();
        frame.resize(frame.len().max(60), 0);
        (at, frame)
    };
    sample().into_iter().map(frame).collect()
}

pub fn gzip(file: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(file).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_gives_the_same_report() {
    let expected = read(&Saver::default().pcap(RAW, &sample()));
    let resent: Vec<_> = expected
        .flows
        .iter()
        .map(|flow| flow.retransmissions_by_kind.fast)
        .collect();
    assert_eq!((resent, &expected.warnings), (vec![0, 1, 0, 1], &vec![]));

    for (link, header) in LINKS {
        for variant in 0..8 {
            let saver = Saver {
                big_endian: variant & 1 != 0,
                nanoseconds: variant & 2 != 0,
                snap: (variant & 4 != 0).then_some(104),
            };
            for file in [
                saver.pcap(link, &framed(header)),
                saver.pcapng(link, &framed(header)),
            ] {
                assert_eq!(read(&file), expected, "{link} {saver:?}");
                assert_eq!(read(&gzip(&file)), expected, "{link} {saver:?}");
            }
        }
    }
}

#[test]
fn sections_and_gzip_members_follow_each_other_through_a_slow_pipe() {
    struct Trickle<'a>(&'a [u8]);
    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&mut self.0).take(1).read(buffer)
        }
    }
    let big = Saver {
        big_endian: true,
        ..Saver::default()
    };
    let parts = [
        Saver::default().pcapng(RAW, &sample()[..7]),
        big.pcapng(1, &framed(LINKS[1].1)[7..]),
    ];
    let expected = read(&Saver::default().pcap(RAW, &sample()));
    for file in [parts.concat(), parts.map(|part| gzip(&part)).concat()] {
        assert_eq!(Analyzer::new().read(Trickle(&file)).unwrap(), expected);
    }
}

#[test]
fn a_packet_seen_on_two_interfaces_counts_once() {
    let once = framed(LINKS[5].1);
    let twice = once.iter().flat_map(|(at, frame)| {
        let mut forwarded = frame.clone();
        forwarded[7] = 3;
        [(*at, frame.clone()), (*at, forwarded)]
    });
    let report = read(&Saver::default().pcap(276, &twice.collect::<Vec<_>>()));
    assert_eq!(report.flows, read(&Saver::default().pcap(276, &once)).flows);
    assert_eq!(report.warnings, [Warning::Duplicates(once.len() as u64)]);
}

#[test]
fn filters_and_recordings_choose_by_either_end() {
    let file = Saver::default().pcap(RAW, &sample());
    let ports = |analyzer: Analyzer| -> Vec<u16> {
        let flows = analyzer.read(&file[..]).unwrap().flows;
        flows.iter().map(|flow| flow.src.port()).collect()
    };
    let player = || Analyzer::new().host("10.0.0.2".parse().unwrap());
    assert_eq!(ports(Analyzer::new().port(22)), [40001, 22]);
    assert_eq!(ports(player()), [40000, 7000]);
    assert_eq!(ports(player().port(22)), []);

    let recording = Recording::read(&file[..], "[fd00::2]:40001".parse().ok()).unwrap();
    let writes: Vec<_> = recording
        .server_writes
        .iter()
        .map(|it| (it.at.as_millis(), it.size))
        .collect();
    assert_eq!(
        (recording.server.port(), writes),
        (22, vec![(100, 2), (150, 300)])
    );
    assert!(Recording::read(&file[..], "10.0.0.2:7000".parse().ok()).is_err());
}
