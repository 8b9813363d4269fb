//! A researcher's job: a controller of one's own, links that vary, and tidy tables.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use thintcp_sim::cc::{Ack, Algorithm, Congestion, Controller, Window};
use thintcp_sim::{Override, Report, Run, Source, Study, TidyError, register_controller};

use super::{START, assert_refused, parse};

type Row = BTreeMap<String, String>;

/// Keeps this many segments in flight.
#[derive(Debug)]
struct Fixed(f64);

impl Controller for Fixed {
    fn on_ack(&mut self, window: &mut Window, _: &Ack) {
        window.set_segments(self.0);
    }

    fn on_congestion(&mut self, _: &mut Window, _: &Congestion) {}
}

fn fixed(name: &'static str) -> Algorithm {
    Algorithm::tunable(name, [("segments", 10.0, 1.0..=1e3)], |[it]| Fixed(it))
}

struct Tidy {
    report: Report,
    directory: tempfile::TempDir,
}

impl Tidy {
    fn of(text: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let report = parse(text, &[]).unwrap().run_tidy(&directory).unwrap();
        Self { report, directory }
    }

    fn rows(&self, table: &str) -> Vec<Row> {
        let path = self.directory.path().join(table).with_extension("csv");
        let mut reader = csv::Reader::from_path(path).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }
}

#[track_caller]
fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    let error = (actual / expected - 1.0).abs();
    assert!(error < 0.03, "{actual} is not near {expected}");
}

#[test]
fn a_registered_controller_is_swept_and_its_series_follow_from_its_window() {
    let text = "
        warm_up = '1s'
        duration = '2s'
        sample_interval = '500ms'
        path = { rtt = '50ms', rate = '6Mbit' }
        flow = [{ transfer = 'endless', spread = 0 }]
        sweep.tcp.cc = ['Held', 'held:segments=50']";
    assert!(parse(text, &[]).unwrap_err().contains("unknown congestion"));
    register_controller(fixed("held")).unwrap();
    let tidy = Tidy::of(text);
    assert!(tidy.report.to_html().contains("held:segments=50"));

    let last = |table, run| (tidy.rows(table).into_iter()).rfind(|row| row["run"] == run);
    // A packet takes 2 ms. So 10 leave the link idle, and 50 make a round trip of 100 ms.
    for (run, segments, rtt) in [("1", 10.0, 52.0), ("2", 50.0, 100.0)] {
        let flow = last("flow_series", run).unwrap();
        assert_eq!(number(&flow, "tcp_cc_segments"), segments);
        assert_eq!(number(&flow, "cwnd_bytes"), segments * 1448.0);
        assert_eq!((&*flow["tcp_cc_name"], &*flow["time_s"]), ("held", "3"));
        assert!((rtt..rtt + 4.0).contains(&number(&flow, "srtt_ms").round()));
    }
    let full = last("runs", "2").unwrap();
    assert_near(number(&full, "goodput_mbit_s"), 6.0 * 1448.0 / 1500.0);
    assert_near(number(&full, "queue_delay_mean_ms"), 47.0);
    assert_eq!(full["link"], "server->client");

    assert_refused(&format!("{START}tcp.cc = 'hold'"), 6, "held");
    assert_refused(&format!("{START}tcp.cc = 'held:segments=0'"), 6, "1000");
    assert_refused(&format!("{START}tcp.cc = 'held:size=1'"), 6, "segments");
}

#[test]
fn a_name_that_is_taken_or_cannot_be_typed_is_refused() {
    register_controller(fixed("my-own")).unwrap();
    for name in ["My_Own", "CUBIC", "", "a,b", "a:b", "=a"] {
        assert!(register_controller(fixed(name)).is_err(), "{name:?}");
    }
}

const MIXED: &str = "
    warm_up = '250ms'
    duration = '1s'
    seed = 7
    repeats = 3
    path = { rate = '4Mbit', queue = 20 }
    flow = [
        { name = '=sum(1)', transfer = 'endless', count = 2, spread = '100ms' },
        { name = 'a, \"b\"', rate = '500kbit', spread = 0 },
    ]
    [sweep]
    path.rtt = ['20ms', '0.05 s']
    path.loss = [0, '0.7%']
    path.aqm = ['fq-codel', 'pie']";

#[test]
fn tidy_tables_hold_numbers_and_add_up_to_the_report() {
    let tidy = Tidy::of(MIXED);
    let plain = parse(MIXED, &[]).unwrap().run();
    assert_eq!(tidy.report.to_json(), plain.to_json());

    let runs = tidy.rows("runs");
    let keys = [
        "run",
        "seed",
        "path_rtt_ms",
        "path_loss_percent",
        "path_aqm",
    ];
    let settings = |row: usize| keys.map(|key| runs[row][key].as_str());
    assert_eq!(settings(0), ["1", "7", "20", "0", "fq-codel"]);
    assert_eq!(settings(23), ["8", "9", "50", "0.7", "pie"]);

    let [connections, series] = ["connections", "flow_series"].map(|table| tidy.rows(table));
    for run in &runs {
        let is_own = |row: &&Row| {
            (&row["run"], &row["seed"], &*row["flow"]) == (&run["run"], &run["seed"], "'=sum(1)")
        };
        let goodputs = connections.iter().filter(is_own);
        let goodputs: Vec<_> = goodputs.map(|row| number(row, "goodput_mbit_s")).collect();
        let [a, b] = goodputs[..] else { panic!() };
        let jain = (a + b) * (a + b) / (2.0 * (a * a + b * b));
        assert!((number(run, "fairness") - jain).abs() < 1e-5);

        let steps = (series.iter().filter(is_own)).filter(|row| row["measured"] == "true");
        let megabits = steps.map(|row| number(row, "goodput_mbit_s") * number(row, "interval_s"));
        assert!((megabits.sum::<f64>() - number(run, "total_goodput_mbit_s")).abs() < 1e-4);
    }

    let text_columns = ["path_aqm", "flow", "link", "measured"];
    for table in Study::tidy_files(Path::new("")) {
        for (name, value) in tidy.rows(table.to_str().unwrap()).iter().flatten() {
            let is_number = value.is_empty() || value.parse().is_ok_and(f64::is_finite);
            assert_ne!(is_number, text_columns.contains(&&**name), "{name}");
            assert!(name.chars().all(|c| c.is_alphanumeric() || c == '_'));
        }
    }
}

#[test]
fn a_setting_that_is_not_always_a_number_keeps_its_text_too() {
    let tidy = Tidy::of(&format!(
        "{START}[sweep]\nflow.gap = ['0.1s', 'exp:20ms']\ntcp.nagle = ['on']\npath.queue = [9]"
    ));
    let keys = ["flow_gap", "flow_gap_ms", "tcp_nagle", "path_queue_packets"];
    let rows = tidy.rows("flows");
    let settings = [0, 1].map(|row| keys.map(|key| rows[row][key].as_str()));
    let expected = [["0.1s", "100", "true", "9"], ["exp:20ms", "", "true", "9"]];
    assert_eq!(settings, expected);
}

#[test]
fn tables_that_are_too_large_or_cannot_be_written_are_refused_at_once() {
    let directory = tempfile::tempdir().unwrap();
    let run = |interval, path: &Path| {
        let step = Override::new("sample_interval", [interval]);
        parse(START, &[step]).unwrap().run_tidy(path)
    };
    let error = run("1us", directory.path()).unwrap_err();
    assert!(matches!(error, TidyError::TooLarge(3_000_003)), "{error}");

    run("0", directory.path()).unwrap();
    let series = directory.path().join("flow_series.csv");
    assert_eq!(fs::read_to_string(&series).unwrap().lines().count(), 1);
    assert!(matches!(run("0", &series), Err(TidyError::Write(..))));
}

#[test]
fn a_transfer_follows_a_rate_that_changes() {
    let tidy = Tidy::of(
        "warm_up = '1s'\nduration = '3s'\nsample_interval = '1s'
        path = { rtt = '10ms', queue = 30, forward.rates = '6Mbit for 2s then 2Mbit for 1s' }
        flow = [{ transfer = 'endless', spread = 0 }]",
    );
    let mut rows = tidy.rows("link_series");
    rows.retain(|row| row["link"] == "server->client" && row["measured"] == "true");
    assert_eq!(rows.len(), 3);
    for (row, rate) in rows.iter().zip([6.0, 2.0, 6.0]) {
        assert_eq!(number(row, "capacity_mbit_s"), rate);
        assert_near(number(row, "throughput_mbit_s"), rate);
    }
    let link = &tidy.report.runs[0].links[0];
    assert_near(link.utilization_percent.unwrap(), 100.0);
}

#[test]
fn a_trace_is_found_beside_its_scenario_and_a_rate_can_replace_it() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("lte.down"), "2\n4\n12\n").unwrap();
    let text = "warm_up = '1s'\nduration = '1s'
        path = { rtt = '10ms', trace = 'lte.down' }\nflow = [{ transfer = 'endless', spread = 0 }]";
    let source = Source::new(directory.path().join("a.toml").to_str().unwrap(), text);
    for (overrides, rate) in [
        (&[][..], 3.0),
        (&[Override::new("path.rate", ["1Mbit"])], 1.0),
    ] {
        let run = &Study::parse_with(&source, overrides).unwrap().run().runs[0];
        assert_near(run.all.goodput_mbit.unwrap(), rate * 1448.0 / 1500.0);
    }
    assert_refused(text, 3, "trace lte.down");
}

#[test]
fn a_deep_queue_fills_only_if_the_receiver_offers_its_whole_buffer() {
    let text = "warm_up = '5s'\nduration = '5s'\nflow = [{ transfer = 'endless', spread = 0 }]
        path = { rtt = '20ms', rate = '3Mbit', queue = 100 }\nsweep.tcp.recv_autotune = [true, false]";
    let study = parse(text, &[]).unwrap();
    let delay = |run: &Run| run.links[0].queue_delay_ms.unwrap();
    let delays: Vec<_> = study.run().runs.iter().map(delay).collect();
    // 64 KiB take 180 ms here, and the queue holds 400 ms.
    assert!(delays[0] < 180.0 && delays[1] > 280.0, "{delays:?}");

    let trials = study.trials().unwrap();
    let is_held = |run: usize| trials[run].simulate().is_held_by_autotuning(&trials[run]);
    assert!(is_held(0) && !is_held(1));
}

#[test]
fn bbr_keeps_its_headroom_in_the_queue() {
    let text = "warm_up = '2s'\nduration = '5s'\nflow = [{ transfer = 'endless', spread = 0 }]
        path = { rtt = '40ms', rate = '3Mbit' }\nsweep.tcp.cc = ['bbr', 'bbr:headroom=8']";
    let runs = parse(text, &[]).unwrap().run().runs;
    let [plain, roomy] = [0, 1].map(|run| runs[run].links[0].queue_mean.unwrap());
    assert!((3.0..7.0).contains(&(roomy - plain)), "{plain} and {roomy}");
}

#[test]
fn what_cannot_run_live_is_named() {
    for (added, words) in [
        ("[[link]]\nbetween = ['client', 'phone']", "one link"),
        ("shadow = true", "shadow mode"),
        ("[[flow]]\nprofile = 'wow'\nown_clock = true", "own clock"),
        ("[[flow]]\nrate = '1Mbit'", "\"flow2\" sends UDP"),
        (
            "[[flow]]\ntransfer = '1kB'\nfrom = 'client'\nto = 'server'",
            "against",
        ),
    ] {
        let study = parse(&format!("{START}{added}"), &[]).unwrap();
        assert!(study.trials().unwrap_err().problem().contains(words));
    }
}

#[test]
fn cubic_as_linux_has_it_is_slower_under_random_loss() {
    let text = "duration = '20s'\nflow = [{ transfer = 'endless' }]
        path = { rtt = '80ms', forward.loss = '2%' }\nsweep.tcp.cc = ['cubic', 'cubic:linux=1']";
    let runs = parse(text, &[]).unwrap().run().runs;
    let ratio = runs[1].all.goodput_mbit.unwrap() / runs[0].all.goodput_mbit.unwrap();
    assert!((0.7..0.92).contains(&ratio), "{ratio}");
}
