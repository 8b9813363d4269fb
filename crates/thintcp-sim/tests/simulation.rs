//! Small scenarios whose results can be worked out by hand.

use thintcp_link::Summary;
use thintcp_settings::Source;
use thintcp_sim::{Run, Study};

fn study(text: &str) -> Study {
    Study::parse(&Source::new("test.toml", text)).unwrap_or_else(|error| panic!("{error}"))
}

fn run(text: &str) -> Run {
    study(text).run().runs.remove(0)
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64, share: f64) {
    let actual = actual.unwrap();
    assert!(
        (actual - expected).abs() <= share * expected,
        "{actual} is not near {expected}"
    );
}

#[test]
fn a_clean_path_costs_its_delay_and_the_headers() {
    for (ipv6, headers) in [(false, 52.0), (true, 72.0)] {
        let run = run(&format!(
            "
            ipv6 = {ipv6}
            warm_up = '2s'
            duration = '10s'
            tcp.redundancy = 'off'
            path = {{ forward.delay = '30ms', reverse.delay = '70ms' }}
            flow = [{{ profile = 'tick20', count = 3 }}]"
        ));
        assert_eq!(run.all.latency_ms.unwrap().count, 3 * 200);
        assert_near(run.all.get("latency_ms.max"), 30.0, 0.001);
        assert_near(run.all.get("ack_latency_ms.p50"), 100.0, 0.001);
        assert_near(run.all.wire_bytes_per_message, 120.0 + headers, 0.001);
        assert_near(run.all.goodput_mbit, 120.0 * 8.0 * 20.0 / 1e6, 0.001);
    }
}

/// So short a stretch holds the ticks of only some players.
#[test]
fn ticks_on_their_own_clock_do_not_move_with_the_handshake() {
    for own_clock in [false, true] {
        let counts = [20, 30, 40, 50].map(|rtt| {
            let run = run(&format!(
                "warm_up = '2s'\nduration = '15ms'\npath.rtt = '{rtt}ms'
                flow = [{{ profile = 'tick20', count = 100, own_clock = {own_clock} }}]"
            ));
            run.all.latency_ms.unwrap().count
        });
        assert_eq!(counts == [counts[0]; 4], own_clock, "{counts:?}");
    }
}

#[test]
fn replies_take_the_reverse_path() {
    let run = run("
        path = { rtt = '20ms', reverse.delay = '70ms' }
        flow = [{ profile = 'wow', reply = '40B every 50ms' }]");
    assert_near(run.all.get("reply_latency_ms.p50"), 70.0, 0.001);
    assert_near(run.all.get("latency_ms.p50"), 10.0, 0.001);
}

#[test]
fn a_transfer_fills_the_slowest_link_of_its_route() {
    let run = run("
        duration = '20s'
        warm_up = '5s'
        link = [
            { between = ['a', 'r1'], rate = '100Mbit', delay = '1ms' },
            { between = ['r2', 'r1'], rate = '4Mbit', delay = '10ms', queue = 30 },
            { between = ['r2', 'b'], delay = '1ms' },
            { between = ['r2', 'unused'], rate = '1kbit' },
        ]
        flow = [{ from = 'a', to = 'b', transfer = 'endless', count = 2 }]");
    assert_near(run.all.total_goodput_mbit, 4.0 * 1448.0 / 1500.0, 0.02);
    assert!(run.all.fairness > Some(0.7));
    let bottleneck = run
        .links
        .iter()
        .find(|link| link.from == "r1" && link.to == "r2")
        .unwrap();
    assert_near(bottleneck.utilization_percent, 100.0, 0.01);
    assert_eq!(bottleneck.queue_max, 30);
}

#[test]
fn a_link_with_a_small_mtu_is_discovered() {
    let run = run("path = { rtt = '10ms', mtu = 1000 }\nflow = [{ transfer = '1MB' }]");
    assert_eq!((run.all.unfinished, run.all.failed), (0, 0));
    assert_near(run.all.payload_bytes_per_packet, 948.0, 0.02);
}

#[test]
fn backoff_shows_in_the_delay_of_each_attempt() {
    let run = run("
        duration = '10s'
        path = { rtt = '100ms', forward = { drop = [2, 3, 4], data_only = true } }
        tcp = { redundancy = 'off', recovery = 'sack', acks = 'immediate' }
        flow = [{ writes = [['0s', 100], ['1s', 100]] }]");
    let delays = run.all.retransmission_delay_by_attempt_ms;
    let [first, second, third, later] = delays.map(|delay| delay.map(|delay| delay.mean));
    assert_near(first, 300.0, 0.01);
    assert_near(second, 600.0, 0.01);
    assert_near(third, 1200.0, 0.01);
    assert_eq!(later, None);
    assert_near(run.all.get("latency_ms.max"), 2150.0, 0.01);
    assert_eq!(
        (run.all.loss_percent, run.all.least_percent),
        (Some(60.0), Some(60.0))
    );
}

#[test]
fn messages_that_never_arrive_are_counted() {
    let run = run("
        warm_up = '2s'
        duration = '4s'
        path = { rtt = '2ms', outages = ['4s..1h'] }
        flow = [{ profile = 'tick20', tcp.send_buffer = '1KiB' }]");
    assert_eq!(
        (run.all.latency_ms.unwrap().count, run.all.undelivered),
        (80, 40)
    );
    assert!(run.all.latency_ms.unwrap().p90 > 60_000.0);
}

#[test]
fn background_sources_keep_their_rate_and_rhythm() {
    let run = run("
        duration = '100s'
        path = { rtt = '100ms' }
        flow = [
            { name = 'udp', rate = '200kbit', packet = 528, on = '1s', off = '3s' },
            { name = 'web', response = '5kB', think = '800ms', spread = 0 },
        ]");
    assert_near(
        run.flow("udp").unwrap().goodput_mbit,
        0.2 / 4.0 * 500.0 / 528.0,
        0.04,
    );
    let responses = run.flow("web").unwrap().completion_ms.unwrap();
    assert_eq!(responses.count, 100);
    assert_near(Some(responses.max), 200.0, 0.001);
}

#[test]
fn a_timed_transfer_stops_and_ends_the_run() {
    let run = run("
        duration = '1d'
        path = { rtt = '10ms', rate = '1Mbit', queue = 10 }
        flow = [{ transfer = 'endless', stop = '20s' }]");
    assert_near(run.all.goodput_mbit, 0.965, 0.03);
    assert!(run.simulated_packets < 4000);
}

#[test]
fn thousands_of_transfers_each_get_their_window() {
    // Full send buffers would exhaust the host's memory, and starve those that start last.
    let run = run("
        duration = '3s'
        path = { rtt = '100ms', rate = '100Gbit' }
        flow = [
            { name = 'early', transfer = 'endless', count = 4200, spread = '100ms', to = 'far', tcp.initial_window = 1 },
            { name = 'late', transfer = '100kB', start = '1.7s', spread = 0 },
        ]
        link = [{ between = ['client', 'far'], rtt = '900ms' }]");
    // The handshake, and then windows of 10, 20 and 40 segments.
    assert_near(
        run.flow("late").unwrap().get("completion_ms.max"),
        400.0,
        0.01,
    );
}

#[test]
fn a_crowd_is_simulated_like_a_few() {
    let run = run("
        warm_up = '2s'
        duration = '1s'
        link = [{ between = ['server', 'router'] }, { between = ['router', 'client'], delay = '30ms' }]
        flow = [{ profile = 'tick20', reply = '40B every 100ms', count = 500 }]");
    assert_eq!(run.all.latency_ms.unwrap().count, 500 * 20);
    assert_near(run.all.get("latency_ms.max"), 30.0, 0.001);
    assert_near(run.all.get("reply_latency_ms.max"), 30.0, 0.001);
}

#[test]
fn a_flow_may_have_the_name_of_a_key() {
    let run = run("
        path.rtt = '100ms'
        flow = [{ name = 'transfer' }, { name = 'tcp' }]
        [sweep]
        flow.transfer = ['2kB']
        flow.tcp.initial_window = [1]
        flow.tcp.count = [3]");
    for (name, count) in [("transfer", 1), ("tcp", 3)] {
        let completion = run.flow(name).unwrap().completion_ms.unwrap();
        assert_eq!(completion.count, count);
        assert_near(Some(completion.max), 300.0, 0.01);
    }
}

const LOSSY: &str = "
    name = '<script>'
    duration = '5s'
    repeats = 3
    path = { rtt = '50ms', loss = '5%', jitter = '2ms', rate = '2Mbit' }
    flow = [{ name = '=<b>', profile = 'bzflag', count = 4 }, { transfer = 'endless' }]
    sweep.tcp.redundancy = ['off', 'rdb']";

#[test]
fn the_same_seed_gives_the_same_bytes() {
    let outputs = |text: &str| -> [Vec<u8>; 5] {
        let study = study(text).traced(true);
        let (report, mut pcap) = (study.run(), Vec::new());
        study.write_pcap(1, &mut pcap).unwrap();
        [
            report.to_json().into(),
            report.to_csv().into(),
            report.to_html().into(),
            report.to_text().into(),
            pcap,
        ]
    };
    let (first, other) = (outputs(LOSSY), outputs(&format!("seed = 9{LOSSY}")));
    assert!(first == outputs(LOSSY));
    assert!(
        first
            .iter()
            .zip(&other)
            .all(|(ours, theirs)| ours != theirs)
    );
}

#[test]
fn names_stay_text_and_every_plot_is_there() {
    let report = study(LOSSY).traced(true).run();
    let html = report.to_html();
    assert!(!html.contains("<script>") && !html.contains("<b>") && html.contains("&lt;b&gt;"));
    for text in [
        "p99 latency by redundancy",
        "Latency distribution",
        "slow-start threshold",
        "packet dropped",
        "copy",
        "Queue length",
    ] {
        assert!(html.contains(text), "{text}");
    }
    assert!(report.to_csv().contains("\noff,'=<b>,"));
    assert!(report.runs[0].all.ci95["latency_ms.p99"] > 0.0);
}

#[test]
fn a_capture_holds_the_senders_packets() {
    let mut bytes = Vec::new();
    study("path.rtt = '10ms'\nflow = [{ transfer = '100kB' }]")
        .write_pcap(0, &mut bytes)
        .unwrap();
    let mut reader = pcap_file::pcap::PcapReader::new(&bytes[..]).unwrap();
    let mut payload = 0;
    while let Some(packet) = reader.next_packet() {
        payload += Summary::of(packet.unwrap().data()).unwrap().payload_len;
    }
    assert_eq!(payload, 100_000);
}

#[test]
fn progress_adds_up() {
    let study = study(LOSSY);
    let mut steps = 0;
    study.run_with_progress(|more| steps += more);
    assert_eq!(steps, study.steps());
}

#[test]
fn a_lossy_connection_does_not_slow_the_next_one_down() {
    // Only the first download meets loss, and the median is one of those that follow.
    let drops: Vec<_> = (50..2000).step_by(50).collect();
    let [cached, uncached] = [true, false].map(|path_cache| {
        let run = run(&format!(
            "
            path_cache = {path_cache}
            duration = '60s'
            path = {{ rtt = '130ms', rate = '100Mbit', forward.drop = {drops:?} }}
            flow = [{{ response = '3MB', think = '15s' }}]"
        ));
        run.all.completion_ms.unwrap()
    });
    assert!(uncached.max > 3.0 * uncached.p50, "{uncached:?}");
    assert_near(Some(cached.p50), uncached.p50, 0.01);
}

#[test]
fn the_true_loss_counts_a_followers_copies_among_the_packets() {
    for shadow in [false, true] {
        let run = run(&format!(
            "
            shadow = {shadow}
            duration = '30s'
            path = {{ rtt = '130ms', loss = '5%' }}
            flow = [{{ profile = 'tick20', count = 10 }}]"
        ));
        assert_near(run.all.loss_percent, 5.0, 0.1);
    }
}
