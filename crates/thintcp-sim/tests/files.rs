//! Sweeps, and what a wrong scenario file is told.

mod studies;

use thintcp_settings::Source;
use thintcp_sim::{Override, Run, Study};

/// Five lines, so that what a test adds begins on line 6.
const START: &str = "duration = '1s'\n[path]\nrtt = '10ms'\n[[flow]]\nprofile = 'tick20'\n";

fn parse(text: &str, overrides: &[Override]) -> Result<Study, String> {
    Study::parse_with(&Source::new("a.toml", text), overrides).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_refused(text: &str, line: usize, words: &str) {
    let error = parse(text, &[]).unwrap_err();
    assert!(
        error.starts_with(&format!("a.toml, line {line}: ")),
        "{error}"
    );
    assert!(
        error.contains(words) && error.contains("\n  fix: "),
        "{error}"
    );
}

#[test]
fn errors_name_the_line_and_the_remedy() {
    let cases = [
        ("cuont = 3", 6, "write \"count\""),
        ("gap = 50", 6, "\"50ms\" or \"50s\""),
        ("gap = 0", 6, "10us or more"),
        ("size = 0", 6, "from 1B"),
        ("[path.forward]\nred_min = 900", 7, "below red_max"),
        ("[path.forward]\ncodel_interval = 0", 7, "such as 100ms"),
        ("size = '5ms'", 6, "no unit of size"),
        ("to = 'mars'", 6, "use one of: server, client"),
        ("transfer = '1MB'", 6, "different kinds of traffic"),
        ("count = 10001", 6, "up to 10000 flows"),
        ("start = '2s'", 6, "raise duration"),
        ("tcp.cc = 'cubik'", 6, "cubic"),
        ("[tcp]\nnagle = true\ninitial_window = 0", 8, "from 1 to"),
        ("[path.reverse]\nloss = '1%'\njitter = '1s'", 8, "the delay"),
        ("[[link]]\nbetween = ['a', 'b']\nlos = '1%'", 8, "\"loss\""),
        ("to = 'b'\n[[link]]\nbetween = ['a', 'b']", 6, "be reached"),
        ("[sweep]\npath.loss = [\n'1%',\n'5',\n]", 9, "\"5%\""),
        ("[sweep]\n'path.los' = ['1%']", 7, "write \"loss\""),
        ("[sweep]\npath.loss = '1%'", 7, "list its values"),
        ("[[case]]\ntcp.nagle = true", 6, "name = "),
    ];
    for (added, line, words) in cases {
        assert_refused(&format!("{START}{added}"), line, words);
    }
    assert!(parse("", &[]).unwrap_err().contains("add [path]"));
}

#[test]
fn sweeps_and_networks_have_limits() {
    let values = format!("{:?}", (1..=100).collect::<Vec<_>>());
    assert_refused(
        &format!("{START}[sweep]\nseed = {values}\npath.queue = {values}"),
        8,
        "5000 combinations",
    );

    let chain: String = (0..300)
        .map(|n| format!("[[link]]\nbetween = ['{n}', '{}']\n", n + 1))
        .collect();
    assert!(
        parse(&format!("{START}{chain}"), &[])
            .unwrap_err()
            .contains("up to 256")
    );
}

#[test]
fn an_override_replaces_the_files_sweep_and_takes_the_blame() {
    let text = format!("{START}[sweep]\npath.loss = ['1%', '2%', '3%']");
    let loss = |value| [Override::new("path.loss", [value]).origin("--loss")];
    assert_eq!(parse(&text, &loss("5%")).unwrap().combinations(), 1);
    assert!(
        parse(&text, &loss("5"))
            .unwrap_err()
            .starts_with("--loss: \"5\" needs a clear unit")
    );
}

#[test]
fn an_override_replaces_a_setting_by_either_of_its_names() {
    let overrides = [("path.delay", "30ms"), ("tcp.copies", "2")]
        .map(|(key, value)| Override::new(key, [value]));
    let study = parse(&format!("{START}[tcp]\nredundancy = 'off'"), &overrides);
    let figures = &study.unwrap().run().runs[0].all;
    assert_eq!(figures.latency_ms.unwrap().p50.round(), 30.0);
    assert!(figures.redundancy_percent > Some(50.0));
}

#[test]
fn an_override_that_the_file_outranks_draws_a_warning() {
    let text = format!("{START}tcp.copies = 2\n[path.reverse]\nloss = '1%'");
    let warnings = |key, value| {
        let overrides = [
            Override::new("path.loss", ["5%"]).origin("--loss"),
            Override::new(key, [value]),
        ];
        parse(&text, &overrides).unwrap().warnings().to_vec()
    };
    assert_eq!(
        warnings("tcp.redundancy", "off"),
        [
            "--loss does not replace the file's path.reverse.loss; set that key to change it",
            "tcp.redundancy does not replace the file's flow.1.tcp.copies; set that key to change it",
        ]
    );
    assert!(warnings("path.reverse.loss", "0").is_empty());
}

#[test]
fn a_flow_that_never_connects_is_explained() {
    let text = |loss| {
        parse(START, &[Override::new("path.loss", loss)])
            .unwrap()
            .run()
            .to_text()
    };
    assert!(text(["0", "100%"]).contains("In 1 of 2 runs, no connection of \"flow1\""));
    assert!(!text(["0", "1%"]).contains("no connection"));
}

#[test]
fn cases_and_sweeps_combine_and_reach_flows_by_name() {
    let text = "
        tcp.redundancy = 'off'
        path.rtt = '10ms'
        flow = [{ name = 'a', profile = 'tick20' }, { name = 'b', profile = 'tick20' }]
        case = [{ name = 'near' }, { name = 'far', path.rtt = '100ms' }]
        sweep.'flow.b.size' = ['10B', '1kB']";
    let figures = |run: &Run| {
        let size = |name| run.flow(name).unwrap().payload_bytes_per_packet.unwrap();
        [run.all.latency_ms.unwrap().p50, size("a"), size("b")].map(|figure| figure.round() as u32)
    };
    let report = parse(text, &[]).unwrap().run();
    let expected = [[5, 120, 10], [5, 120, 1000], [50, 120, 10], [50, 120, 1000]];
    assert_eq!(
        report.runs.iter().map(figures).collect::<Vec<_>>(),
        expected
    );
    assert!(report.runs[2].has(&["far", "10B"]));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let json = |text: &str| parse(text, &[]).unwrap().run().to_json();
    let typed = START
        .replace('\n', " \r\n\r\n")
        .replace("10ms", "0.01 s")
        .replace("tick20", "Tick20");
    assert_eq!(json(&format!("\u{feff}{typed}")), json(START));
}
