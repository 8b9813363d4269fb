//! One player, or a few, on a link with little room for copies.

#[path = "support/compare.rs"]
mod compare;
mod support;

use compare::{PLAYER, off_and_on};
use support::{late, one_run};

/// Mobile plans are throttled to such rates. The game needs 28 kbit/s, and its first copies 70 more.
#[test]
fn a_lone_player_on_a_throttled_link_is_left_alone() {
    for link in [
        "rate = '64kbit', queue = 20",
        "rate = '64kbit', queue = 100",
        "police = '64kbit'",
    ] {
        for (rtt, shadow) in [
            ("50ms", false),
            ("150ms", false),
            ("50ms", true),
            ("150ms", true),
        ] {
            let run = one_run(&format!(
                "warm_up = '15s'\nduration = '30s'\nrepeats = 8\nshadow = {shadow}
                path = {{ rtt = '{rtt}', {link} }}\nflow = [{{ profile = 'tick20' }}]"
            ));
            assert!(late(&run) <= 5.0, "{link}, {rtt}, {shadow}: {}", late(&run));
        }
    }
}

/// By then the guard trusts the path, and the queue looks like one of its bad spells. The first three
/// links fall far behind the copies, and the others only drop some.
#[test]
fn a_lone_player_is_left_alone_once_the_link_is_throttled() {
    for (rate, queue) in [(48, 100), (64, 5), (64, 20), (80, 2), (96, 3)] {
        for shadow in [false, true] {
            let [off, on] = off_and_on(&format!(
                "warm_up = '40s'\nduration = '30s'\nrepeats = 8\nshadow = {shadow}
                flow = [{{ profile = 'tick20' }}]
                [path]\nrtt = '80ms'\nloss = '5%'\nqueue = {queue}
                rates = '10Mbit for 20s then {rate}kbit'"
            ))
            .map(|run| late(&run));
            assert!(
                on <= 1.2 * off + 5.0,
                "{rate}, {queue}, {shadow}: {on} for {off}"
            );
        }
    }
}

/// The copies need only a little more than the link has, so it drops next to nothing.
#[test]
fn a_queue_that_creeps_up_or_stands_level_is_noticed() {
    for (load, queue, shadow) in [(60, 8, false), (62, 300, false), (52, 5, true)] {
        let run = one_run(&format!(
            "warm_up = '40s'\nduration = '30s'\nrepeats = 8\nshadow = {shadow}
            path = {{ rtt = '120ms', queue = {queue}, rates = '1Gbit for 20s then {}bit' }}
            flow = [{{ profile = 'tick20' }}]",
            PLAYER * 100 / load
        ));
        assert!(late(&run) <= 5.0, "{load}%, {shadow}: {}", late(&run));
    }
}

/// The link has so little room that each second of copies would take ten to drain.
#[test]
fn copies_pause_as_soon_as_a_throttled_link_falls_behind() {
    for shadow in [false, true] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '40s'\nduration = '30s'\nrepeats = 48\nshadow = {shadow}
            path = {{ rtt = '50ms', loss = '3%', queue = 300, rates = '1Gbit for 20s then {}bit' }}
            flow = [{{ profile = 'tick20' }}]",
            PLAYER * 100 / 80
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 5.0, "{shadow}: {on} for {off}");
    }
}

/// A second try would leave a backlog that lasts for half a minute.
#[test]
fn the_first_copies_are_enough_to_show_a_link_without_room() {
    for queue in [5, 300] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = 48\nflow = [{{ profile = 'tick20' }}]
            path = {{ rtt = '50ms', loss = '3%', rate = '{}bit', queue = {queue} }}",
            PLAYER * 100 / 95
        ))
        .map(|run| late(&run));
        assert!(on <= 1.1 * off, "{queue}: {on} for {off}");
    }
}

/// A light plan fits these links. But the first loss brings a heavier one, and a queue that feeds on
/// its own overdue ACKs.
#[test]
fn a_link_that_falls_only_a_little_behind_is_known_after_one_backlog() {
    for (profile, rate, rtt) in [("300B every 100ms", 51, 70), ("200B every 25ms", 95, 20)] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = 24\nflow = [{{ profile = '{profile}' }}]
            path = {{ rtt = '{rtt}ms', loss = '0.5%', rate = '{rate}kbit', queue = 200 }}"
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 15.0, "{profile}: {on} for {off}");
    }
}

/// The fair rate holds these overflows at a loss and a queue that are each too small for an alarm.
#[test]
fn a_mild_overflow_does_not_last_for_ever() {
    for (count, link, shadow) in [
        (1, "police = '127kbit', rtt = '160ms'", false),
        (1, "rate = '179kbit', queue = 5, rtt = '160ms'", true),
        (2, "rate = '460kbit', queue = 10, rtt = '110ms'", true),
    ] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '120s'\nduration = '20s'\nrepeats = 12\nshadow = {shadow}
            path = {{ loss = '0.5%', jitter = '3ms', {link} }}
            flow = [{{ size = 200, gap = 'uniform:20ms:30ms', count = {count} }}]"
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 5.0, "{link}: {on} for {off}");
    }
}

/// Its first copies leave a queue that no longer grows, and is still there when it stops being young.
#[test]
fn a_young_stream_does_not_resume_its_copies_into_their_own_queue() {
    let run = one_run(
        "warm_up = '15s'\nduration = '10s'\nrepeats = 8\nshadow = true
        path = { rtt = '40ms', rate = '30kbit', queue = 1000 }
        flow = [{ profile = '60B every 33ms' }]",
    );
    assert!(late(&run) <= 5.0, "{}", late(&run));
}

/// A message takes 33 ms on this wire, so even a few bundles make others late.
#[test]
fn copies_do_not_creep_back_onto_a_busy_link() {
    let [off, on] = off_and_on(
        "warm_up = '70s'\nduration = '60s'\nrepeats = 24
        path = { rtt = '160ms', loss = '0.5%', rate = '85kbit', queue = 1000 }
        flow = [{ size = 300, gap = 'uniform:80ms:120ms', count = 2 }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// Each bundle takes over 60 ms on this wire, but is gone before the next write could queue behind it.
#[test]
fn bundles_that_delay_their_own_write_do_not_creep_back() {
    let [off, on] = off_and_on(
        "warm_up = '60s'\nduration = '60s'\nrepeats = 48
        path = { rtt = '50ms', loss = '1%', rate = '78kbit', queue = 10 }
        flow = [{ size = 300, gap = 'uniform:80ms:120ms' }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 2.0, "{on} for {off}");
}

/// A message takes 45 ms longer on this wire than the handshake did, with copies or without.
#[test]
fn a_slow_wire_does_not_pass_for_a_downloads_queue() {
    let [off, on] = off_and_on(
        "warm_up = '15s'\nduration = '15s'\nrepeats = 200
        path = { rtt = '100ms', loss = '1%', rate = '55kbit', queue = 100 }
        flow = [{ size = 300, gap = 'uniform:80ms:120ms' }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off, "{on} for {off}");
}

/// One of the two finds that the link is overrun. The other must not need two more trials.
#[test]
fn one_players_proof_counts_for_those_in_the_same_queue() {
    let [off, on] = off_and_on(
        "warm_up = '28s'\nduration = '12s'\nrepeats = 48\nflow = [{ profile = 'tick20', count = 2 }]
        path = { rtt = '50ms', loss = '3%', queue = 40, rates = '1Gbit for 20s then 69kbit' }",
    )
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// The link overflows again only some seconds after the copies are all back.
#[test]
fn a_long_shared_queue_needs_only_two_verdicts() {
    let [off, on] = off_and_on(
        "warm_up = '40s'\nduration = '30s'\nrepeats = 24
        path = { rtt = '73ms', jitter = '3ms', queue = 20, rates = '1Gbit for 20s then 196kbit' }
        flow = [{ size = 120, gap = 'uniform:40ms:60ms', count = 6 }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

/// A follower cannot drain a queue. So it must not build a second one, nor take the first for a download's.
#[test]
fn shadow_mode_builds_no_second_backlog_on_a_nearly_full_link() {
    for loss in ["0%", "3%"] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = 288\nshadow = true
            path = {{ rtt = '50ms', loss = '{loss}', rate = '{}bit', queue = 5 }}
            flow = [{{ profile = 'tick20', count = 2, own_clock = true }}]",
            2 * PLAYER * 100 / 95
        ))
        .map(|run| late(&run));
        assert!(on <= 1.1 * off + 5.0, "{loss}: {on} for {off}");
    }
}

/// Each player takes the swings of this queue for its path's own, and loses too little to stand out.
#[test]
fn players_whose_short_queue_overflows_join_its_trial() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 96\nshadow = true
        path = { rtt = '99ms', jitter = '3ms', loss = '0.5%', rate = '256kbit', queue = 5 }
        flow = [{ size = 300, gap = 'uniform:80ms:120ms', count = 3, own_clock = true }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// The link falls too little behind for any of them to be sure alone.
#[test]
fn a_shared_queue_that_returns_with_the_copies_needs_no_third_trial() {
    for (count, rate) in [(2, 80), (10, 400)] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '28s'\nduration = '12s'\nrepeats = {}
            path = {{ rtt = '50ms', loss = '3%', queue = 100, rates = '1Gbit for 20s then {rate}kbit' }}
            flow = [{{ profile = 'tick20', count = {count} }}]",
            96 / count
        ))
        .map(|run| late(&run));
        assert!(on <= 1.1 * off + 5.0, "{count}: {on} for {off}");
    }
}

/// Its copies overrun the link for a moment, but those of the ticks fit.
#[test]
fn a_games_first_state_does_not_cost_the_ticks_their_copies() {
    let state = (0..8).map(|nth| format!("['{}ms', 1400]", 20 * nth));
    let ticks = (10..600).map(|nth| format!("['{}ms', 120]", 50 * nth));
    let run = one_run(&format!(
        "warm_up = '10s'\nduration = '15s'\nrepeats = 16\nflow = [{{ writes = [{}] }}]
        path = {{ rtt = '130ms', loss = '5%', rate = '400kbit', queue = 100 }}",
        state.chain(ticks).collect::<Vec<_>>().join(", ")
    ));
    assert!(late(&run) <= 5.0, "{}", late(&run));
}

/// Each spell of delay or loss that ends during a trial counts against the copies.
#[test]
fn bad_spells_do_not_cost_a_few_players_their_copies_for_good() {
    for count in [1, 2, 3] {
        let [off, on] = off_and_on(&format!(
            "duration = '10min'\nrepeats = {}\npath.recording = 'satellite'
            flow = [{{ profile = 'tick20', count = {count} }}]",
            6 / count
        ))
        .map(|run| late(&run));
        assert!(on <= off / 6.0, "{count}: {on} for {off}");
    }
}

/// Even the smallest window holds dozens of these writes, so their retransmissions could keep the
/// queue overflowing long after the last copy.
#[test]
fn small_writes_recover_from_an_overflow_that_copies_began() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 24
        path = { recording = 'mobile', rate = '31kbit', queue = 5 }
        flow = [{ size = 60, gap = 'uniform:27ms:39ms', reply = '20B every 33ms' }]",
    )
    .map(|run| late(&run));
    // It is still about a fifth later than `off`. An overflow that lasts makes that ten times.
    assert!(on <= 1.5 * off, "{on} for {off}");
}

/// The radio loses nothing between its stalls, so the streams plan no copies for a pulse to carry.
#[test]
fn pulses_without_copies_do_not_clear_a_narrow_link() {
    let [off, on] = off_and_on(
        "warm_up = '130s'\nduration = '60s'\nrepeats = 24
        path = { recording = 'mobile', rate = '320kbit', queue = 50 }
        flow = [{ size = 200, gap = 'uniform:20ms:30ms', count = 3 }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

#[test]
fn no_copies_fill_a_link_between_the_pulses_of_a_probe() {
    let [off, on] = off_and_on(
        "warm_up = '130s'\nduration = '30s'\nrepeats = 6\nshadow = true
        path = { recording = 'mobile', rate = '950kbit', queue = 50 }
        flow = [{ size = 200, gap = 'uniform:20ms:30ms', count = 10 }]",
    )
    .map(|run| late(&run));
    // The pulses themselves still make it a third later than `off`.
    assert!(on <= 2.0 * off, "{on} for {off}");
}
