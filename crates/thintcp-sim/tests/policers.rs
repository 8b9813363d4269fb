//! One player, or a few, behind a token bucket that drops what exceeds its rate.

#[path = "support/compare.rs"]
mod compare;
mod support;

use compare::{PLAYER, off_and_on};
use support::{late, one_run};

/// An empty bucket passes the others' small packets, and none of a stream that has fallen behind.
#[test]
fn a_policer_locks_no_player_out() {
    for (count, load, shadow) in [
        (1, 50, false),
        (1, 95, false),
        (2, 50, false),
        (2, 80, false),
        (4, 50, false),
        (4, 80, false),
        (1, 95, true),
        (2, 80, true),
    ] {
        let run = one_run(&format!(
            "warm_up = '20s'\nduration = '20s'\nrepeats = 64\nshadow = {shadow}
            path = {{ rtt = '50ms', police = '{}bit' }}
            flow = [{{ profile = 'tick20', count = {count} }}]",
            count * PLAYER * 100 / load
        ));
        assert!(
            late(&run) <= 5.0,
            "{count}, {load}%, {shadow}: {}",
            late(&run)
        );
    }
}

/// These policers drop the large packets that would repair a loss, and pass the small ones.
#[test]
fn a_policer_is_known_by_its_steady_rate() {
    for link in [
        "recording = 'satellite', police = '40kbit'",
        "recording = 'mobile', police = '50kbit'",
        "rtt = '90ms', jitter = '15ms', loss = '1%', police = '40kbit'",
        "rtt = '90ms', loss = '8%', police = '34kbit'",
    ] {
        for shadow in [false, true] {
            let [off, on] = off_and_on(&format!(
                "warm_up = '10s'\nduration = '30s'\nrepeats = 32\nshadow = {shadow}
                path = {{ {link} }}\nflow = [{{ profile = 'tick20' }}]"
            ))
            .map(|run| late(&run));
            assert!(on <= 1.2 * off + 5.0, "{link}, {shadow}: {on} for {off}");
        }
    }
}

/// The policer drops few of the packets, but always those that would repair a loss.
#[test]
fn a_lone_player_does_not_stay_far_behind_a_policer() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '20s'\nrepeats = 24\nflow = [{ profile = 'tick20' }]
        path = { recording = 'satellite', police = '50kbit' }",
    )
    .map(|run| late(&run));
    // Some runs have one more relapse. Left unnoticed, it would be over 500.
    assert!(on <= 3.0 * off, "{on} for {off}");
}

/// A follower hears of a message when it is SACKed, long before the hole below it is filled.
#[test]
fn shadow_mode_notices_a_policer_that_holds_messages_up() {
    let [off, on] = off_and_on(
        "warm_up = '15s'\nduration = '20s'\nrepeats = 48\nshadow = true
        path = { rtt = '90ms', jitter = '15ms', loss = '1%', police = '36kbit' }
        flow = [{ profile = 'tick20' }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// They too deliver much less than is sent, for a period or two.
#[test]
fn lumps_and_heavy_random_loss_do_not_pass_for_a_policer() {
    for (profile, loss) in [("tick20 + 8kB every 2s", "5%"), ("tick20", "15%")] {
        for shadow in [false, true] {
            let run = one_run(&format!(
                "warm_up = '5s'\nduration = '30s'\nrepeats = 16\nshadow = {shadow}
                path = {{ rtt = '130ms', loss = '{loss}' }}\nflow = [{{ profile = '{profile}' }}]"
            ));
            assert!(late(&run) <= 5.0, "{profile}, {shadow}: {}", late(&run));
        }
    }
}

/// Even a few copies would empty the bucket again, and it refills slowly.
#[test]
fn copies_are_slow_to_return_behind_a_policer_without_room() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '2min'\nrepeats = 24\nflow = [{ profile = 'tick20' }]
        path = { rtt = '50ms', loss = '3%', police = '32kbit' }",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off, "{on} for {off}");
}

/// Its new writes would take each token, and leave none for the large packet that fills the hole.
#[test]
fn a_players_writes_do_not_starve_its_own_repair() {
    let [off, on] = off_and_on(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 96\nflow = [{{ profile = 'tick20' }}]
        path = {{ rtt = '120ms', loss = '3%', police = '{}bit' }}",
        PLAYER * 100 / 95
    ))
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

/// The player catches up so slowly that it still loses when its trial ends.
#[test]
fn loss_that_outlasts_a_trial_does_not_clear_the_copies_behind_a_policer() {
    let run = one_run(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 32\nflow = [{ profile = '300B every 100ms' }]
        path = { rtt = '70ms', police = '29957bit' }",
    );
    assert!(late(&run) <= 5.0, "{}", late(&run));
}

/// The policer spares one player, whose copies then take the room that the other needs to catch up.
#[test]
fn one_of_two_players_is_rarely_locked_out_by_the_others_copies() {
    let run = one_run(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 96
        path = { rtt = '120ms', police = '59914bit' }
        flow = [{ profile = '300B every 100ms', count = 2, own_clock = true }]",
    );
    // Each run with a lockout adds 5. Without copies there would be none.
    assert!(late(&run) <= 20.0, "{}", late(&run));
}

/// Once it is found, this policer has room for enough copies to hide the path's own loss.
#[test]
fn a_mild_overflow_that_follows_a_clean_start_is_tried_sooner() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 48
        path = { rtt = '182ms', loss = '0.5%', police = '76444bit' }
        flow = [{ size = 120, gap = 'uniform:40ms:60ms' }]",
    )
    .map(|run| late(&run));
    assert!(on <= off / 2.0 + 5.0, "{on} for {off}");
}

/// The policer has too little room even for the copies that the first cut leaves.
#[test]
fn heavy_loss_without_delay_is_not_excused_after_a_partial_cut() {
    let run = one_run(
        "warm_up = '22s'\nduration = '20s'\nrepeats = 24\nshadow = true
        path = { rtt = '80ms', police = '32744bit' }
        flow = [{ size = 300, gap = 'uniform:80ms:120ms' }]",
    );
    assert!(late(&run) <= 5.0, "{}", late(&run));
}

/// Loss lowers the fair rate, until the copies only just overflow the policer. That raises no other alarm.
#[test]
fn a_policer_is_known_by_how_evenly_bytes_arrive() {
    for (count, shadow) in [(1, false), (1, true), (4, false)] {
        let run = one_run(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = {}\nshadow = {shadow}
            path = {{ rtt = '210ms', police = '{}kbit' }}
            flow = [{{ size = 200, gap = 'uniform:20ms:30ms', count = {count} }}]",
            48 / count,
            145 * count
        ));
        assert!(late(&run) <= 5.0, "{count}, {shadow}: {}", late(&run));
    }
}

/// Random loss is that even now and then, which may cost a trial but not the copies.
#[test]
fn evenness_by_chance_does_not_convict() {
    for firewall in ["", ", firewall = 'no-old-bytes'"] {
        let run = one_run(&format!(
            "warm_up = '5s'\nduration = '5min'\nrepeats = 16\nflow = [{{ profile = 'tick20' }}]
            path = {{ rtt = '130ms', loss = '7%'{firewall} }}"
        ));
        assert!(late(&run) <= 2.0, "{firewall}: {}", late(&run));
    }
}
