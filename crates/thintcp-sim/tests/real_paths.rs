//! Adaptive redundancy on generated twins of real paths and traffic. `scripts/latency real`
//! runs such cases live; here a sender without redundancy stands for Linux.

#[path = "support/recording.rs"]
mod recording;
mod support;

use recording::path_file;
use support::{late, one_run, runs};
use thintcp_sim::Run;

fn players(path: &str, profile: &str, count: u32, tcp: &str) -> Run {
    one_run(&format!(
        "warm_up = '12s'\nduration = '25s'\npath = {{ {path} }}\ntcp = {{ {tcp} }}
        flow = [{{ profile = '{profile}', count = {count} }}]"
    ))
}

/// Late messages, and bytes over those of a lossless tick20, for `off`, `rdb` and the default.
fn contest(path: &str, profile: &str, count: u32) -> [(f64, f64); 3] {
    ["off", "rdb", "adaptive"].map(|mode| {
        let run = players(path, profile, count, &format!("redundancy = '{mode}'"));
        (late(&run), run.all.wire_bytes_per_message.unwrap() / 172.0)
    })
}

#[test]
fn jitter_spells_and_light_loss_are_hidden_for_few_bytes() {
    for (path, most_late, most_bytes) in [
        ("recording = 'wifi'", 2.0, 3.0),
        ("recording = 'satellite'", 4.0, 3.8),
        ("rtt = '130ms', loss = '0.3%'", 1.0, 1.8),
    ] {
        let [off, rdb, on] = contest(path, "tick20", 60);
        assert!(on.0 <= most_late && on.1 <= most_bytes, "{path}: {on:?}");
        assert!(off.0 > 4.0 * most_late, "{path}: {off:?}");
        assert!(
            on.0 <= rdb.0 + 0.5 || on.1 <= rdb.1,
            "{path}: {on:?} {rdb:?}"
        );
    }
}

#[test]
fn stalls_without_loss_get_no_repeats_and_no_later() {
    let [off, rdb, on] = contest("recording = 'mobile'", "tick20", 60);
    assert!(
        on.0 <= off.0 + 2.0 && on.1 <= rdb.1.min(1.8),
        "{on:?} {off:?}"
    );
}

#[test]
fn lumps_and_large_ticks_are_protected() {
    for (loss, profile, most_late) in [
        ("5%", "tick20 + 8kB every 2s", 10.0),
        ("1%", "1800B every 50ms", 5.0),
    ] {
        let [_, rdb, on] = contest(&format!("rtt = '130ms', loss = '{loss}'"), profile, 15);
        assert!(
            on.0 <= most_late && rdb.0 > 50.0,
            "{profile}: {on:?} {rdb:?}"
        );
    }
}

#[test]
fn a_firewall_that_drops_bundles_gets_exact_repeats() {
    for firewall in ["no-overlap", "no-old-bytes"] {
        let path = format!("rtt = '130ms', firewall = '{firewall}'");
        let [off, _, on] = contest(&format!("{path}, loss = '5%'"), "tick20", 20);
        assert!(on.0 <= 2.0 && off.0 > 100.0, "{firewall}: {on:?} {off:?}");

        let from_the_start = runs(&format!(
            "duration = '20s'\npath = {{ {path} }}\nflow = [{{ profile = 'tick20', count = 20 }}]
            sweep.tcp.redundancy = ['adaptive', 'rdb']"
        ));
        assert_eq!(late(&from_the_start[0]), 0.0, "{firewall}");
        assert!(late(&from_the_start[1]) > 0.0, "{firewall}");
    }
}

/// Beside the player it drops every needless copy, and halfway along only the older ones.
#[test]
fn copies_that_a_firewall_drops_do_not_pass_for_loss() {
    for shadow in [false, true] {
        for [far, near] in [["128ms", "2ms"], ["1ms", "129ms"]] {
            for loss in ["1%", "5%"] {
                let run = one_run(&format!(
                    "warm_up = '12s'\nduration = '25s'\nrepeats = 4\nshadow = {shadow}
                    link = [
                        {{ between = ['game', 'router'], rtt = '{far}', loss = '{loss}' }},
                        {{ between = ['router', 'home'], rtt = '{near}', firewall = 'no-old-bytes' }},
                    ]
                    flow = [{{ from = 'game', to = 'home', profile = 'tick20', count = 20 }}]"
                ));
                // Without copies it would be 30 and 150. A follower does not notice this firewall.
                let bound = if shadow { 10.0 } else { 2.0 };
                assert!(
                    late(&run) <= bound,
                    "{shadow}, {near}, {loss}: {}",
                    late(&run)
                );
            }
        }
    }
}

#[test]
fn each_level_keeps_its_odds_on_nearly_clean_paths() {
    // The odds of being late, with room for chance. At the lowest rates, the streams that
    // have withdrawn their copies decide them.
    for (level, most_late) in [("low", 10.0), ("normal", 1.0), ("high", 0.1)] {
        for loss in ["0.03%", "0.1%", "0.3%", "1%"] {
            let run = one_run(&format!(
                "warm_up = '10s'\nduration = '5min'\ntcp.protection = '{level}'
                path = {{ rtt = '130ms', loss = '{loss}' }}
                flow = [{{ profile = 'tick20', count = 10 }}]"
            ));
            assert!(late(&run) <= most_late, "{level}, {loss}: {}", late(&run));
        }
    }
}

#[test]
fn the_goal_sets_the_tail_and_the_price() {
    let [tight, usual, loose] = ["30ms", "60ms", "400ms"].map(|goal| {
        let tcp = format!("lateness_goal = '{goal}'");
        let run = players("rtt = '300ms', loss = '3%'", "tick20", 40, &tcp);
        (run.all.excess_ms.unwrap().p999, run.all.repeats.unwrap())
    });
    assert!(tight.0 <= 30.0 && usual.0 <= 35.0, "{tight:?} {usual:?}");
    assert!((45.0..=400.0).contains(&loose.0), "{loose:?}");
    assert!(loose.1 < usual.1 / 4.0, "{loose:?} {usual:?}");
}

#[test]
fn a_newcomer_starts_from_what_the_others_have_seen() {
    let first_repeats = |loss: &str, others: u32| {
        let run = one_run(&format!(
            "duration = '22s'\npath = {{ rtt = '130ms', loss = '{loss}' }}
            flow = [
                {{ profile = 'tick20', count = 5, start = '20s', spread = '10ms', stop = '21s' }},
                {{ profile = 'tick20', count = {others} }},
            ]"
        ));
        run.flows[0].repeats.unwrap()
    };
    let [guessed, told_clean, told_lossy] =
        [("0%", 1), ("0%", 40), ("8%", 40)].map(|(loss, others)| first_repeats(loss, others));
    assert!(
        3.0 * told_clean < guessed.min(told_lossy),
        "{guessed} {told_clean} {told_lossy}"
    );
}

#[test]
fn the_loss_of_a_peer_without_timestamps_is_measured() {
    let run = one_run(
        "duration = '60s'\npath = { rtt = '130ms', loss = '5%' }\nreceiver.timestamps = false
        flow = [{ profile = 'tick20', count = 10 }]",
    );
    let estimate = run.all.least_percent.unwrap();
    assert!((4.0..6.5).contains(&estimate), "{estimate}");
}

#[test]
fn losses_among_ticks_of_two_segments_are_counted_once() {
    for shadow in [false, true] {
        let run = one_run(&format!(
            "duration = '60s'\npath = {{ rtt = '130ms', loss = '1%' }}\nshadow = {shadow}
            flow = [{{ profile = '1800B every 50ms', count = 10 }}]"
        ));
        // One in a hundred of each player's 2,400 segments.
        let repaired = run.flows[0].losses_repaired.unwrap();
        assert!((20.0..29.0).contains(&repaired), "{shadow}: {repaired}");
    }
}

#[test]
fn outages_make_fewer_messages_late_than_with_rdb() {
    let both = runs(
        "warm_up = '5s'\nduration = '20s'\nrepeats = 6
        path = { rtt = '130ms', loss = '2%', burst = '30ms' }
        flow = [{ profile = 'tick20', count = 30 }]
        sweep.tcp.redundancy = ['adaptive', 'rdb']",
    );
    assert!(late(&both[0]) < late(&both[1]), "{}", late(&both[0]));
}

#[test]
fn at_heavy_loss_a_first_repeat_does_the_work_of_a_trailer() {
    let both = runs(
        "warm_up = '12s'\nduration = '20s'\npath = { rtt = '130ms', loss = '5%' }
        flow = [{ profile = 'tick20', count = 30 }]\nsweep.shadow = [false, true]",
    );
    let [own, shadow] = [0, 1].map(|run| both[run].all.wire_bytes_per_message.unwrap());
    assert!(shadow < own + 40.0, "{shadow} for {own}");
    assert!(late(&both[1]) <= 0.5, "{}", late(&both[1]));
}

/// Each of these streams loses only one or two messages, which no ACK shows to a follower.
#[test]
fn a_trailer_waits_for_an_ack_that_is_about_to_come_until_the_first_loss() {
    let run = |path: &str| {
        one_run(&format!(
            "warm_up = '12s'\nduration = '40s'\nshadow = true\npath = {{ {path} }}
            flow = [{{ profile = 'tick20', count = 60 }}]"
        ))
    };
    let bytes = run("rtt = '52ms'").all.wire_bytes_per_message.unwrap();
    assert!(bytes < 180.0, "{bytes}");
    let late = late(&run("rtt = '45ms', jitter = '8ms', loss = '0.5%'"));
    assert!(late <= 0.4, "{late}");
}

#[test]
fn a_trailer_waits_even_where_other_players_have_outages() {
    let run = one_run(
        "warm_up = '12s'\nduration = '20s'\nshadow = true
        link = [
            { between = ['game', 'near'], rtt = '52ms' },
            { between = ['game', 'far'], rtt = '130ms', loss = '1%', burst = '100ms' },
        ]
        flow = [
            { from = 'game', to = 'near', profile = 'tick20', count = 10 },
            { from = 'game', to = 'far', profile = 'tick20', count = 40 },
        ]",
    );
    let bytes = run.flows[0].wire_bytes_per_message.unwrap();
    assert!(bytes < 180.0, "{bytes}");
}

#[test]
fn shadow_mode_learns_the_loss_of_sparse_streams() {
    let run = one_run(
        "warm_up = '5s'\nduration = '20s'\nrepeats = 6\nshadow = true
        path = { rtt = '130ms', loss = '5%' }
        flow = [{ profile = 'anarchy', count = 380, one_address = true }]",
    );
    let (tail, repaired) = (
        run.all.latency_ms.unwrap().p999,
        run.flows[0].losses_repaired.unwrap(),
    );
    assert!(
        tail <= 100.0 && (1.5..2.0).contains(&repaired),
        "{tail}, {repaired}"
    );
}

#[test]
fn shadow_mode_is_as_punctual_as_an_endpoint() {
    for (path, profile, count) in [
        ("recording = 'wifi'", "tick20", 30),
        ("rtt = '130ms', loss = '0.3%'", "tick20", 30),
        ("rtt = '130ms', loss = '1%'", "1800B every 50ms", 10),
        ("rtt = '50ms', rate = '2Mbit', queue = 40", "tick20", 45),
    ] {
        let both = runs(&format!(
            "warm_up = '20s'\nduration = '20s'\npath = {{ {path} }}\nsweep.shadow = [false, true]
            flow = [{{ profile = '{profile}', count = {count} }}]"
        ));
        let [own, shadow] = [0, 1].map(|run| (late(&both[run]), &both[run].all));
        assert!(
            shadow.0 <= own.0 + 1.5,
            "{path}: {} for {}",
            shadow.0,
            own.0
        );
        let [own, shadow] = [own.1, shadow.1].map(|all| all.wire_bytes_per_message.unwrap());
        assert!(
            (0.8 * own..1.1 * own + 52.0).contains(&shadow),
            "{path}: {shadow} for {own}"
        );
    }
}

/// Here no estimate is near a loss that changes the plan, or at which the fair rate binds.
#[test]
fn with_the_same_plan_shadow_mode_costs_at_most_a_header_more() {
    let both = runs(
        "warm_up = '12s'\nduration = '25s'\npath = { rtt = '70ms', loss = '2%' }
        flow = [{ profile = '1800B every 50ms', count = 30 }]\nsweep.shadow = [false, true]",
    );
    let [own, shadow] = [0, 1].map(|run| both[run].all.wire_bytes_per_message.unwrap());
    assert!(
        (own - 52.0..own + 52.0).contains(&shadow),
        "{shadow} for {own}"
    );
}

/// In such spells a write and its trailer often meet different fates.
#[test]
fn shadow_mode_keeps_up_in_spells_that_lose_only_some_packets() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut rows = String::new();
    for tenth in 0..6000 {
        let is_lossy = tenth % 200 < 20 && rng.bool();
        let loss = if is_lossy { 0.2 + 0.7 * rng.f32() } else { 0.0 };
        rows += &format!("{},85,{loss},85,0\n", 100 * tenth);
    }
    let file = path_file(&rows);
    let both = runs(&format!(
        "warm_up = '12s'\nduration = '40s'\nrepeats = 2\nsweep.shadow = [false, true]
        path.recording = '{}'\nflow = [{{ profile = 'tick20', count = 47, one_address = true }}]",
        file.path().display()
    ));
    let [own, shadow] = [0, 1].map(|run| late(&both[run]));
    assert!(shadow <= own, "{shadow} for {own}");
}
