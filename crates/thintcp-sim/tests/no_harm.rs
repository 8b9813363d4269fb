//! Copies must not congest a link, and one peer's trouble must not cost another its copies.

#[path = "support/compare.rs"]
mod compare;
mod support;

use compare::{PLAYER, off_and_on, sweep};
use support::{late, one_run};
use thintcp_sim::Run;

#[test]
fn a_crowd_on_a_narrow_link_stands_down() {
    for (count, queue, joining, one_address) in [
        (110, 40, "0s", false),
        (110, 40, "0s", true),
        (150, 300, "0s", false),
        (150, 300, "3s", false),
    ] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '15s'\nduration = '10s'
            path = {{ rtt = '50ms', rate = '7Mbit', queue = {queue} }}
            flow = [
                {{ profile = 'tick20', count = {count}, one_address = {one_address} }},
                {{ profile = 'tick20', count = 50, start = '{joining}' }},
            ]"
        ));
        let p99 = |run: &Run| run.all.latency_ms.unwrap().p99;
        assert!(
            p99(&on) <= p99(&off) + 10.0,
            "{queue}, {joining}: {}",
            p99(&on)
        );
        assert_eq!(on.all.failed, 0);
    }
}

#[test]
fn copies_are_no_later_than_none_behind_any_queue_or_policer() {
    let mut harmed_by_fixed_copies = 0;
    for (count, load) in [(10, 80), (40, 50), (40, 80)] {
        let rate = count * PLAYER * 100 / load;
        for link in [
            format!("police = '{rate}bit'"),
            format!("rate = '{rate}bit', queue = 10"),
            format!("rate = '{rate}bit', queue = 1000"),
        ] {
            let scenario = |loss: &str| {
                format!(
                    "warm_up = '20s'\nduration = '20s'
                    path = {{ rtt = '50ms', loss = '{loss}', {link} }}
                    flow = [{{ profile = 'tick20', count = {count} }}]"
                )
            };
            for loss in ["0%", "3%"] {
                let [off, on] = off_and_on(&scenario(loss)).map(|run| late(&run));
                assert!(
                    on <= 1.2 * off + 5.0,
                    "{count}, {link}, {loss}: {on} for {off}"
                );
            }
            if count == 10 {
                let [fixed] = sweep(&scenario("0%"), ["copies = 3"]);
                harmed_by_fixed_copies += u32::from(late(&fixed) > 100.0);
            }
        }
    }
    assert_eq!(harmed_by_fixed_copies, 3);
}

#[test]
fn a_download_keeps_its_share_also_when_players_join_a_full_queue() {
    for start in ["0s", "3s"] {
        let text = format!(
            "warm_up = '15s'\nduration = '15s'
            path = {{ rtt = '50ms', rate = '10Mbit', queue = 100 }}
            flow = [
                {{ transfer = 'endless' }},
                {{ profile = 'tick20', count = 20, start = '{start}' }},
            ]"
        );
        let modes = [
            "redundancy = 'off'",
            "redundancy = 'adaptive'",
            "redundancy = 'rdb'",
        ];
        let [off, on, rdb] = sweep(&text, modes).map(|run| run.flows[0].goodput_mbit.unwrap());
        assert!(
            on >= 0.97 * off && rdb < 0.95 * off,
            "{start}: {on} and {rdb} of {off}"
        );
    }
}

/// A download that starts with the players can pass for their copies' doing, until its queue
/// has outlasted them. So one run in twelve may go unprotected for a while.
#[test]
fn a_player_with_loss_stays_protected_behind_the_queue_of_a_download() {
    for count in [1, 8] {
        let tail = |redundancy: &str, seed: u32| {
            let run = one_run(&format!(
                "warm_up = '15s'\nduration = '25s'\nseed = {seed}\ntcp.redundancy = '{redundancy}'
                path = {{ rtt = '50ms', rate = '10Mbit', queue = 100, loss = '3%' }}
                flow = [
                    {{ profile = 'tick20', count = {count} }},
                    {{ transfer = 'endless', count = 2, tcp.cc = 'bbr' }},
                ]"
            ));
            let latency = run.flows[0].latency_ms.unwrap();
            assert!(latency.p50 > 60.0, "{count}: no queue stands");
            latency.p99 - latency.p50
        };
        assert!(tail("off", 1) > 100.0, "{count}");
        let mut tails: Vec<_> = (1..=12).map(|seed| tail("adaptive", seed)).collect();
        tails.sort_by(f64::total_cmp);
        assert!(tails[6] < 30.0 && tails[10] < 50.0, "{count}: {tails:?}");
    }
}

#[test]
fn troubled_peers_cost_a_newcomer_nothing() {
    for trouble in [
        "rate = '200kbit', queue = 300",
        "police = '200kbit'",
        "loss = '35%'",
    ] {
        for one_address in [true, false] {
            let run = one_run(&format!(
                "warm_up = '15s'\nduration = '30s'\nrepeats = 8
                link = [
                    {{ between = ['game', 'good'], rtt = '130ms', loss = '5%' }},
                    {{ between = ['game', 'bad'], rtt = '50ms', {trouble} }},
                ]
                flow = [
                    {{ from = 'game', to = 'good', profile = 'tick20', count = 10, start = '14s' }},
                    {{ from = 'game', to = 'bad', profile = 'tick20', count = 5, one_address = {one_address} }},
                ]"
            ));
            // Without copies it would be about 150.
            assert!(
                late(&run) <= 2.0,
                "{trouble}, {one_address}: {}",
                late(&run)
            );
            // Random loss is no congestion, however heavy. Without copies it would be 650.
            let troubled = run.flows[1].late_per_1000.unwrap();
            assert!(
                !trouble.starts_with("loss") || troubled <= 200.0,
                "{one_address}: {troubled}"
            );
        }
    }
}

/// Their own bad runs meet the others' trials by chance, and the others recover during a wide step.
#[test]
fn congested_peers_cost_players_on_a_lossy_path_little() {
    for (count, trouble) in [
        (2, "police = '200kbit'"),
        (2, "police = '160kbit', loss = '3%'"),
        (10, "police = '200kbit'"),
        (30, "rate = '180kbit', queue = 5, loss = '3%'"),
    ] {
        let run = one_run(&format!(
            "warm_up = '15s'\nduration = '90s'\nrepeats = {}
            link = [
                {{ between = ['game', 'good'], rtt = '130ms', loss = '5%' }},
                {{ between = ['game', 'bad'], rtt = '50ms', {trouble} }},
            ]
            flow = [
                {{ from = 'game', to = 'good', size = 120, gap = 'uniform:40ms:60ms', count = {count} }},
                {{ from = 'game', to = 'bad', size = 120, gap = 'uniform:40ms:60ms', count = 5 }},
            ]",
            (32 / count).max(3)
        ));
        // Without copies it would be about 150. Loss on both paths is the harder to tell apart.
        let bound = if trouble.contains("loss") { 20.0 } else { 2.0 };
        assert!(late(&run) <= bound, "{count}, {trouble}: {}", late(&run));
    }
}

/// Those whom the policer spares must be cut too, on the word of a large group.
#[test]
fn a_crowd_behind_a_policer_stands_down_together() {
    let [off, on] = off_and_on(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 2
        path = {{ rtt = '50ms', loss = '3%', police = '{}bit' }}
        flow = [{{ profile = 'tick20', count = 60 }}]",
        60 * PLAYER * 100 / 95
    ))
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// The bucket has room for each write, and not for the trailer behind it.
#[test]
fn shadow_mode_notices_a_policer_that_drops_its_trailers() {
    for (count, load, rtt) in [(10, 50, "80ms"), (2, 45, "230ms")] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = {}\nshadow = true
            path = {{ rtt = '{rtt}', loss = '0.5%', police = '{}bit' }}
            flow = [{{ size = 60, gap = 'uniform:26ms:40ms', count = {count} }}]",
            80 / count,
            count * PLAYER * 100 / load
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 5.0, "{count}: {on} for {off}");
    }
}

/// The link spares some players, whose bundles then keep the others' losses going.
#[test]
fn players_who_have_lost_nothing_give_up_their_copies_on_a_full_link() {
    for (count, load, queue, repeats, shadow) in [
        (2, 65, 12, 24, false),
        (2, 65, 5, 96, true),
        (160, 50, 5, 4, false),
    ] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '40s'\nduration = '20s'\nrepeats = {repeats}\nshadow = {shadow}
            path = {{ rtt = '50ms', queue = {queue}, rates = '1Gbit for 20s then {}bit' }}
            flow = [{{ profile = 'tick20', count = {count} }}]",
            count * PLAYER * 100 / load
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 5.0, "{count}, {queue}: {on} for {off}");
    }
}

/// The others' copies cause a second round of loss, which must not pass for the link's own.
#[test]
fn a_crowd_wants_no_copies_for_losses_that_copies_caused() {
    let was_late = |seed: &u32| {
        late(&one_run(&format!(
            "seed = {seed}\nwarm_up = '20s'\nduration = '30s'
            path = {{ rtt = '50ms', rate = '{}bit', queue = 5 }}
            flow = [{{ profile = 'tick20', count = 10 }}]",
            10 * PLAYER * 100 / 95
        ))) > 0.0
    };
    // Now and then this link goes on overflowing with retransmissions alone.
    let late_runs = (1..=16).filter(was_late).count();
    assert!(late_runs <= 3, "{late_runs} of 16");
}

/// Among so many, a run of random loss that seems to be of another path comes every few seconds.
#[test]
fn random_loss_frees_no_player_of_a_crowd_on_a_full_link() {
    let [off, on] = off_and_on(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 3
        path = {{ rtt = '50ms', loss = '3%', police = '{}bit' }}
        flow = [{{ profile = 'tick20', count = 160 }}]",
        160 * PLAYER * 100 / 95
    ))
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// Their first copies go out on a guess, and would leave a backlog that lasts for a minute.
#[test]
fn players_who_nearly_fill_a_link_leave_no_backlog() {
    for (count, load, queue) in [(2, 80, 300), (2, 95, 300), (10, 95, 40), (60, 95, 40)] {
        let rate = count * PLAYER * 100 / load;
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = {}
            path = {{ rtt = '50ms', loss = '3%', rate = '{rate}bit', queue = {queue} }}
            flow = [{{ profile = 'tick20', count = {count} }}]",
            (24 / count).max(2)
        ))
        .map(|run| late(&run));
        assert!(
            on <= 1.2 * off + 5.0,
            "{count}, {load}%, {queue}: {on} for {off}"
        );
    }
}

/// A follower cannot merge writes, so any backlog of its copies drains only as the link has room.
#[test]
fn shadow_mode_leaves_no_backlog_on_a_nearly_full_link() {
    for (count, load, loss) in [(2, 80, "3%"), (2, 95, "0%"), (10, 95, "0%"), (60, 95, "0%")] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = {}\nshadow = true
            path = {{ rtt = '50ms', loss = '{loss}', rate = '{}bit', queue = 300 }}
            flow = [{{ profile = 'tick20', count = {count} }}]",
            (24 / count).max(2),
            count * PLAYER * 100 / load
        ))
        .map(|run| late(&run));
        assert!(on <= 1.2 * off + 5.0, "{count}, {load}%: {on} for {off}");
    }
}

/// With random loss on top, the queue hardly drains, and some streams lose more than the others.
#[test]
fn shadow_mode_keeps_all_who_shared_a_queue_from_their_copies() {
    let [off, on] = off_and_on(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 8\nshadow = true
        path = {{ rtt = '50ms', loss = '3%', rate = '{}bit', queue = 40 }}
        flow = [{{ profile = 'tick20', count = 10 }}]",
        10 * PLAYER * 100 / 95
    ))
    .map(|run| late(&run));
    assert!(on <= 1.2 * off + 5.0, "{on} for {off}");
}

/// After a stall, more writes are taken for lost than one packet holds. Each must not get a packet of
/// its own, filled up with those just sent.
#[test]
fn one_players_timeouts_do_not_flood_the_link_of_others() {
    let [off, on] = off_and_on(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 2
        path = { recording = 'mobile', rate = '530kbit', queue = 1000 }
        flow = [{ size = 60, gap = 'uniform:26ms:40ms', count = 10 }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

/// Such a queue shows no delay, and spreads its drops so that few addresses stand out.
#[test]
fn a_crowd_behind_a_few_packets_of_queue_stands_down_together() {
    for (count, rtt, rate) in [(40, "75ms", "2850kbit"), (20, "180ms", "1550kbit")] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '15s'\nrepeats = 6\nshadow = true
            path = {{ rtt = '{rtt}', rate = '{rate}', queue = 5 }}
            flow = [{{ size = 60, gap = 'uniform:26ms:40ms', count = {count} }}]"
        ))
        .map(|run| late(&run));
        assert!(on <= 1.1 * off + 5.0, "{count}: {on} for {off}");
    }
}
