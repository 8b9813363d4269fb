//! `thintcp demo`, `gen` and `link`.

use std::io::Write;

use serde_json::Value;
use thintcp_tests::{Host, Process, Site, accept, binary, eventually};

use crate::*;

const SHORT_DEMO: &str = "demo --json --rtt 40ms --players 5 --warm-up 1s --duration 1s --redundancy off,rdb --shadow adaptive";

#[test]
#[ignore = "needs root"]
fn the_demo_needs_no_other_program_and_no_privilege_and_leaves_nothing() {
    let host = Host::new();
    let before = settings(&host);
    let demo = format!(
        "env PATH=/nowhere {} {SHORT_DEMO} --profile tick20",
        binary("thintcp").display()
    );
    // Root keeps only the capability that mapping its id into a user namespace needs.
    for privilege in ["", "--bounding-set=-all,+setfcap"] {
        let report = host.spawn("setpriv", &format!("{privilege} {demo}")).json();
        assert_eq!(report["live"], true);
        let runs = report["runs"].as_array().unwrap();
        let names: Vec<_> = runs.iter().map(|run| &run["name"]).collect();
        assert_eq!(
            names,
            [
                "Linux cubic",
                "thintcp off",
                "thintcp rdb",
                "thintcp shadow"
            ]
        );
        for run in runs {
            assert!(run["latency_ms"]["p50"].as_f64() >= Some(19.9), "{run}");
            // Half a message: on a busy machine some leave after the count has ended.
            assert!(run["bytes_per_message"].as_f64() > Some(60.0), "{run}");
        }
    }
    assert_eq!(settings(&host), before);
}

#[test]
#[ignore = "needs root"]
fn the_demo_times_each_player_against_its_own_stretch_of_a_path() {
    // The delay swings by 300 ms in 0.6 s, so a wrong stretch or clock would make messages
    // late. The way back loses the first SYN of the first player, who then joins last.
    let rows = (0..200).map(|row| {
        let (time, delay) = (600 * row, 10 + 300 * (row % 2));
        format!("{time},{delay},0,5,{}\n", u8::from(row == 0))
    });
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let header = "time_ms,down_ms,down_loss,up_ms,up_loss";
    write!(file, "{header}\n{}", rows.collect::<String>()).unwrap();

    let host = Host::new();
    let mut demo = host.command(binary("thintcp"));
    demo.args("demo --json --players 7 --warm-up 3s --duration 2s --path".split(' '))
        .arg(file.path())
        .args(["--profile", "tick20 + 300B every 200ms"])
        // The adaptive relay may take these swings for a queue, and hold writes back to drain it.
        .args("--redundancy rdb --shadow adaptive".split(' '));
    let is_right = |run: &Value| {
        let count = run["latency_ms"]["count"].as_u64().unwrap();
        count.abs_diff(7 * 40) <= 7
            && run["latency_ms"]["max"].as_f64() > Some(290.0)
            && run["late_per_1000"] == 0.0
    };
    // A stall of the machine makes messages late in one demo, and a wrong stretch in all.
    eventually("no message is late", || {
        let report = Process::spawn(&mut demo).json();
        println!("{report}");
        report["runs"].as_array().unwrap().iter().all(is_right)
    });
}

#[test]
#[ignore = "needs root"]
fn without_a_tun_device_the_demo_says_what_to_do_and_simulates() {
    let script = format!(
        "mount -t tmpfs none /dev/net; exec {} {SHORT_DEMO}",
        binary("thintcp").display()
    );
    let host = Host::new();
    let mut demo = Process::spawn(
        host.command("unshare")
            .args(["--mount", "sh", "-ec", &script]),
    );
    let report = demo.json();
    assert_eq!(report["live"], false);
    assert!(
        report["runs"][1]["latency_ms"]["p50"].as_f64() >= Some(19.9),
        "{report}"
    );
    assert_says(&demo.stderr(), &["/dev/net/tun", "fix:", "simulator"]);
}

#[test]
#[ignore = "needs root"]
fn the_link_delays_and_counts_what_gen_sends_through_thintcp() {
    let mut site = Site::lossy("--rtt 30ms --drop 3,4,5 --data-only").routed();
    let mut game = site.game("--listen 10.78.0.2:7000 --tun thin0 --connections 1 --size 100B --gap 10ms --duration 500ms");
    let report = site
        .tool(&site.players, &format!("gen --json --connect {RELAY}"))
        .json();
    assert_eq!(
        (&game.json()["messages_sent"], &report["messages_received"]),
        (&50.into(), &50.into())
    );
    assert!(
        report["latency_ms"]["p50"].as_f64() >= Some(14.9),
        "{report}"
    );
    assert_eq!(
        site.link.take().unwrap().stop()["left_to_right"]["data_dropped"],
        3
    );
}

#[test]
#[ignore = "needs root"]
fn compare_plays_one_scenario_on_three_platforms() {
    let line = "compare --json --transfer endless --rate 2Mbit --rtt 20ms --queue 20 --repeats 1 \
                --cc reno,ceten-a --set flow.spread=0 --warm-up 1s --duration 2s";
    let host = Host::new();
    let before = settings(&host);
    // Reno fills this link, and keeps between 8 and 20 packets of 6 ms in its queue.
    let is_right = |figures: &Value, platform: &str| {
        let [goodput, delay] = [0, 1].map(|figure| figures[figure][platform].as_f64().unwrap());
        (1.5..2.4).contains(&goodput) && (40.0..120.0).contains(&delay)
    };
    eventually("all fill the link and its queue", || {
        let mut compare = host.spawn(binary("thintcp"), line);
        let report = compare.json();
        println!("{report}");
        let [reno, ceten] = [0, 1].map(|run| &report["runs"][run]["figures"]);
        assert!(ceten[0]["kernel"].is_null());
        assert_says(&compare.stderr(), &["no ceten-a", "--kernel-cc"]);
        ["sim", "live", "kernel"]
            .iter()
            .all(|it| is_right(reno, it))
            && is_right(ceten, "live")
    });
    assert_eq!(settings(&host), before);
}

#[test]
#[ignore = "needs root"]
fn gen_fails_on_a_wrong_byte_and_on_a_stream_that_is_cut_short() {
    let site = Site::wired();
    let backend = site.listen(PUBLIC);
    for (bytes, cause) in [
        (&b"\x10 is no message of gen's"[..], "message 1"),
        (b"", "cut short"),
    ] {
        let mut client = site.tool(&site.players, &format!("gen --connect {PUBLIC}"));
        accept(&backend).write_all(bytes).unwrap();
        assert_says(&client.fail(), &[cause]);
    }
}
