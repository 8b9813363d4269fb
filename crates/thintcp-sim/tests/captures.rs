//! The analyser against the simulator, which knows the truth, and captures as traffic.

use std::fs;
use std::net::Ipv4Addr;
use std::path::Path;

use thintcp_analyze::{Analyzer, Flow, Report};
use thintcp_settings::Source;
use thintcp_sim::{Override, Run, Study};

/// A second flow that hardly ever starts keeps the run going after the first has
/// stopped, so that counters and capture cover the same packets.
fn study(traffic: &str, place: &str) -> Study {
    let text = format!(
        "duration = '70s'\ncapture_at = '{place}'\npath = {{ rtt = '130ms', loss = '5%' }}\n\
         [[flow]]\nstop = '60s'\n{traffic}\n[[flow]]\nprofile = 'casa'\nstart = '69s'\nspread = '1h'"
    );
    Study::parse(&Source::new("test", text)).unwrap()
}

fn capture(traffic: &str, place: &str) -> Vec<u8> {
    let mut file = Vec::new();
    study(traffic, place).write_pcap(0, &mut file).unwrap();
    file
}

fn truth(traffic: &str) -> Run {
    study(traffic, "server").run().runs.remove(0)
}

fn downstream(report: &Report) -> &Flow {
    report
        .flows
        .iter()
        .find(|flow| flow.src.port() == 7000)
        .unwrap()
}

#[track_caller]
fn assert_near(what: &str, ours: f64, truth: f64, share: f64) {
    assert!(
        (ours - truth).abs() <= share * truth,
        "{what}: {ours} for {truth}"
    );
}

#[test]
fn counts_match_the_stacks_own() {
    for traffic in [
        "profile = 'bzflag'\ntcp.redundancy = 'off'",
        "profile = 'wow'\ntcp = { redundancy = 'off', recovery = 'newreno' }",
        "transfer = '2MB'",
        "profile = 'bzflag'\ntcp.redundancy = 'rdb'",
        "profile = 'tick20'\nreply = '20B every 70ms'",
        "profile = 'wow'",
    ] {
        let report = Analyzer::new()
            .read(&capture(traffic, "server")[..])
            .unwrap();
        let (flow, stack) = (downstream(&report), &truth(traffic).flows[0]);
        let packets = stack.data_packets.unwrap();
        let of = |percent: Option<f64>, whole: f64| (percent.unwrap() * whole / 100.0).round();
        assert_eq!(flow.thin, !traffic.starts_with("transfer"));
        assert_eq!(
            (flow.data_packets as f64, flow.bundles as f64),
            (packets, stack.bundles.unwrap()),
            "{traffic}"
        );
        assert_near(traffic, flow.repeats as f64, stack.repeats.unwrap(), 0.01);
        assert_near(
            traffic,
            flow.redundant_bytes as f64,
            of(stack.redundancy_percent, flow.bytes as f64),
            0.01,
        );
        if flow.redundant_bytes == 0 {
            let resent: u64 = flow.retransmissions_by_attempt.iter().sum();
            assert_eq!(
                resent as f64,
                of(stack.retransmitted_percent, packets),
                "{traffic}"
            );
        }
        assert_near(traffic, flow.rtt_ms.quantile(0.0).unwrap(), 130.0, 0.01);
    }
}

#[test]
fn least_finds_the_true_loss() {
    for traffic in [
        "transfer = '3MB'",
        "profile = 'bzflag'\ntcp.redundancy = 'rdb'",
    ] {
        let report = Analyzer::new()
            .read(&capture(traffic, "server")[..])
            .unwrap();
        let real = truth(traffic).flows[0].loss_percent.unwrap();
        assert_near(
            traffic,
            downstream(&report).loss.percent.unwrap(),
            real,
            0.2,
        );
    }
}

/// As a player would have captured it: by another clock, and behind a NAT.
fn at_home(mut file: Vec<u8>, offset_s: u64, drift_ppm: u64) -> Vec<u8> {
    let mut rest = &mut file[24..];
    while let Some((head, tail)) = rest.split_first_chunk_mut::<16>() {
        let words = head.as_chunks_mut::<4>().0;
        let [seconds, nanos, len] =
            [0, 1, 2].map(|index| u64::from(u32::from_le_bytes(words[index])));
        let at = seconds * 1_000_000_000 + nanos;
        let at = at + at * drift_ppm / 1_000_000 + offset_s * 1_000_000_000;
        words[0] = ((at / 1_000_000_000) as u32).to_le_bytes();
        words[1] = ((at % 1_000_000_000) as u32).to_le_bytes();
        for address in tail[12..20].chunks_mut(4).filter(|address| address[1] == 1) {
            address.copy_from_slice(&Ipv4Addr::new(192, 168, 0, 9).octets());
        }
        rest = &mut tail[len as usize..];
    }
    file
}

#[test]
fn the_receivers_capture_gives_true_loss_and_latency_despite_its_clock() {
    let traffic = "size = '100B'\ngap = 'exp:20ms'\ntcp.redundancy = 'off'";
    let (sender, receiver) = (
        capture(traffic, "server"),
        at_home(capture(traffic, "client"), 3600, 500),
    );
    let stack = &truth(traffic).flows[0];
    for (near, far, sign) in [(&sender, &receiver, 1.0), (&receiver, &sender, -1.0)] {
        let report = Analyzer::new()
            .read_pair(|| Ok(&near[..]), || Ok(&far[..]))
            .unwrap();
        let clock = report.clock.unwrap();
        assert!((clock.offset_ms - sign * 3.6e6).abs() < 1.0, "{clock:?}");
        assert!((clock.drift_ppm - sign * 500.0).abs() < 1.0, "{clock:?}");

        let delivery = downstream(&report).delivery.as_ref().unwrap();
        assert_near(
            "loss",
            delivery.loss_percent.unwrap(),
            stack.loss_percent.unwrap(),
            0.01,
        );
        let latency = stack.latency_ms.unwrap();
        assert_near(
            "least",
            delivery.latency_ms.quantile(0.0).unwrap(),
            65.0,
            0.01,
        );
        assert_near(
            "p99",
            delivery.latency_ms.quantile(0.99).unwrap(),
            latency.p99,
            0.05,
        );
    }
}

#[test]
fn a_scenario_plays_the_capture_that_lies_beside_it() {
    let traffic = "profile = 'tick20'\nreply = '9B every 100ms'\ntcp.redundancy = 'rdb'";
    let (folder, file) = (
        Path::new(env!("CARGO_TARGET_TMPDIR")),
        capture(traffic, "server"),
    );
    fs::write(folder.join("game.pcap"), &file[..file.len() - 1]).unwrap();
    let text = "duration = '70s'\npath.rtt = '20ms'\ntcp.redundancy = 'off'\n[[flow]]\ncapture = 'game.pcap'";
    let source = Source::new(folder.join("replay.toml").display().to_string(), text);

    let study = Study::parse(&source).unwrap();
    assert!(study.warnings()[0].contains("cut off"));
    let (played, original) = (
        study.run().runs.remove(0).all,
        truth(traffic).flows.remove(0),
    );
    assert_eq!(
        played.latency_ms.unwrap().count,
        original.latency_ms.unwrap().count
    );
    assert_eq!(played.payload_bytes_per_packet, Some(120.0));
    assert!(played.reply_latency_ms.unwrap().count > 300);

    for (key, value, words) in [
        ("flow.capture", "absent.pcap", "absent.pcap: No such file"),
        ("flow.connection", "10.9.9.9:1", "no such TCP connection"),
        ("flow.connection", "7000", "address and port"),
    ] {
        let error = Study::parse_with(&source, &[Override::new(key, [value])]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn repeats_are_recognised_after_a_resent_handshake() {
    let text = "duration = '5s'\npath = { rtt = '130ms', forward.drop = [1] }\nflow = [{ profile = 'tick20' }]";
    let mut file = Vec::new();
    Study::parse(&Source::new("test", text))
        .unwrap()
        .write_pcap(0, &mut file)
        .unwrap();
    let report = Analyzer::new().read(&file[..]).unwrap();
    let flow = downstream(&report);
    assert_eq!(flow.retransmissions, flow.retransmissions_by_kind.control);
    assert!(flow.retransmissions > 0 && flow.repeats > 100);
}
