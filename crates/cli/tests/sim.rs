//! `thintcp sim` and `thintcp reproduce`, as a user runs them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// Standard output, or else standard error.
fn thintcp(line: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_thintcp"))
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .args(line.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}

fn scratch(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name)
}

#[test]
fn flags_alone_give_one_run_for_each_setting() {
    let line =
        "sim --profile bzflag --rtt 130ms --loss 5% --redundancy off,rdb --duration 10s --json";
    let report: Value = serde_json::from_str(&thintcp(line).unwrap()).unwrap();
    let [off, rdb] = &report["runs"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(rdb["settings"]["tcp.redundancy"], "rdb");
    let p99 = |run: &Value| run["latency_ms"]["p99"].as_f64().unwrap();
    assert!(
        p99(off) > 250.0 && (65.0..130.0).contains(&p99(rdb)),
        "{report}"
    );
}

#[test]
fn a_built_in_scenario_runs_as_a_file_and_writes_each_output() {
    fs::write(
        scratch("alone.toml"),
        thintcp("reproduce --show brakmo-alone").unwrap(),
    )
    .unwrap();
    let outputs = ["alone.csv", "alone.html", "alone-1.pcap", "alone-2.pcap"].map(scratch);
    outputs.iter().for_each(|path| fs::write(path, "").unwrap());

    let line =
        "sim alone.toml --queue 10 --repeats 2 --csv alone.csv --html alone.html --pcap alone.pcap";
    assert!(thintcp(line).unwrap().contains("vegas"));
    assert_eq!(fs::read_to_string(&outputs[0]).unwrap().lines().count(), 3);
    assert!(
        outputs
            .iter()
            .all(|path| fs::metadata(path).unwrap().len() > 1000)
    );
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let scenario = "duration = '1d'\npath.rtt = '1ms'\nflow = [{ transfer = 'endless' }]";
    fs::write(scratch("long.toml"), scenario).unwrap();
    for (line, message) in [
        (
            "sim --rtt 130",
            "error: --rtt: \"130\" needs a clear unit\n  fix:   write \"130ms\" or \"130s\"\n",
        ),
        (
            "sim --set tcp.nagel=on",
            "error: --set tcp.nagel: unknown key \"nagel\"",
        ),
        ("sim absent.toml", "error: absent.toml: "),
        (
            "sim long.toml --html absent/a.html",
            "error: cannot write absent/a.html",
        ),
        (
            "sim long.toml --csv ./long.toml",
            "error: ./long.toml is named twice",
        ),
        ("reproduce edy", "eddy-least"),
    ] {
        let error = thintcp(line).unwrap_err();
        assert!(error.contains(message), "{line}: {error}");
    }
    assert_eq!(fs::read_to_string(scratch("long.toml")).unwrap(), scenario);
}

#[test]
fn reproduce_prints_the_same_each_time() {
    let first = thintcp("reproduce --quick paaby-thin").unwrap();
    assert!(
        first.contains("467, 417, 417") && first.contains("Holds: "),
        "{first}"
    );
    assert_eq!(thintcp("reproduce --quick paaby-thin").unwrap(), first);
}
