//! Queues and bad spells that come and go on a wide path, whatever the copies do.

#[path = "support/recording.rs"]
mod recording;
mod support;
#[path = "../examples/random_paths/trouble.rs"]
mod trouble;

use recording::path_file;
use support::{late, one_run};
use tempfile::NamedTempFile;
use trouble::{Path, Trouble};

fn path(trouble: Trouble, height: f32, loss: f32) -> NamedTempFile {
    let path = Path {
        trouble,
        rtt: 60.0,
        height,
        loss,
        seed: 1,
    };
    path.file()
}

/// Late messages without copies and with them. `players` are the keys of their flow.
fn off_and_on(path: &NamedTempFile, timing: &str, players: &str) -> [f64; 2] {
    ["off", "adaptive"].map(|redundancy| {
        late(&one_run(&format!(
            "{timing}\ntcp.redundancy = '{redundancy}'\npath.recording = '{}'
            flow = [{{ profile = 'tick20', {players} }}]",
            path.path().display()
        )))
    })
}

const A_MINUTE: &str = "warm_up = '12s'\nduration = '60s'\nrepeats = 24";
const LATER: &str = "warm_up = '120s'\nduration = '180s'\nrepeats = 12";
const BRIEFLY: &str = "warm_up = '12s'\nduration = '25s'\nrepeats = 2";

#[test]
fn no_kind_of_trouble_costs_a_lone_player_most_of_the_gain() {
    for trouble in Trouble::ALL {
        let [off, on] = off_and_on(&path(trouble, 300.0, 0.01), A_MINUTE, "count = 1");
        assert!(on < off / 2.0, "{trouble:?}: {on} for {off}");
    }
}

/// Each piece of the video builds a queue as fast as a narrow link would, and ends during the trial.
#[test]
fn a_queue_that_vanishes_does_not_convict_the_copies() {
    let file = path(Trouble::Video, 600.0, 0.03);
    let [off, on] = off_and_on(&file, A_MINUTE, "count = 1");
    assert!(on < off / 20.0, "{on} for {off}");
}

#[test]
fn such_a_queue_raises_no_alarm_when_it_comes_again() {
    let file = path(Trouble::Download, 600.0, 0.03);
    let [off, on] = off_and_on(&file, LATER, "count = 1");
    assert!(on < off / 10.0, "{on} for {off}");
}

/// The video is a real TCP here, which fills the household's queue. Only the player's last hop loses.
#[test]
fn a_player_with_loss_stays_protected_beside_a_video() {
    let [off, on] = ["off", "adaptive"].map(|redundancy| {
        let run = one_run(&format!(
            "warm_up = '12s'\nduration = '60s'\nrepeats = 3
            path = {{ rtt = '50ms', rate = '10Mbit', queue = 400 }}
            link = [{{ between = ['client', 'phone'], delay = '1ms', loss = '3%' }}]
            flow = [
                {{ profile = 'tick20', to = 'phone', tcp.redundancy = '{redundancy}' }},
                {{ response = '2MB', think = '3s', receiver.recv_autotune = false }},
            ]"
        ));
        run.flows[0].latency_ms.unwrap().p99
    });
    assert!(on < 0.85 * off, "{on} ms for {off}");
}

/// Each rides a stretch of its own, so at any time some of them wait.
#[test]
fn players_with_queues_of_their_own_are_not_convicted_together() {
    for trouble in [Trouble::Video, Trouble::Spells] {
        let [off, on] = off_and_on(&path(trouble, 600.0, 0.03), BRIEFLY, "count = 40");
        assert!(on < off / 3.0, "{trouble:?}: {on} for {off}");
    }
}

#[test]
fn one_players_own_queue_does_not_excuse_the_link_that_it_shares() {
    let file = path_file("0,1,0,1,0\n20000,1,0,1,0\n21000,1,0,500,0\n100000,1,0,500,0\n");
    let [off, on] = ["off", "adaptive"].map(|redundancy| {
        late(&one_run(&format!(
            "warm_up = '30s'\nduration = '20s'\nrepeats = 12\ntcp.redundancy = '{redundancy}'
            path = {{ rtt = '50ms', loss = '0.5%', queue = 200, rates = '1Gbit for 20s then 500kbit' }}
            link = [{{ between = ['client', 'home'], recording = '{}' }}]
            flow = [
                {{ size = 120, gap = 'uniform:40ms:60ms', count = 10 }},
                {{ profile = 'tick20', to = 'home' }},
            ]",
            file.path().display()
        )))
    });
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

/// The queue is on the way back, so only waiting for an ACK can make a message late.
#[test]
fn writes_do_not_wait_behind_someones_upload() {
    let file = path(Trouble::Upload, 600.0, 0.0);
    for (timing, players) in [(A_MINUTE, "count = 1"), (BRIEFLY, "count = 40")] {
        let [off, on] = off_and_on(&file, timing, players);
        assert!(on <= off + 2.0, "{players}: {on} for {off}");
    }
}

#[test]
fn a_trial_ends_although_the_delay_keeps_swinging() {
    let rows = (0..200).map(|row| format!("{},{},0.02,5,0\n", 600 * row, 10 + 300 * (row % 2)));
    let file = path_file(&rows.collect::<String>());
    let [off, on] = off_and_on(&file, "warm_up = '40s'\nduration = '20s'", "count = 40");
    assert!(on < off / 2.0, "{on} for {off}");
}

/// It is put on trial near its peak, while the load is new and one verdict would do.
#[test]
fn a_spell_that_ebbs_slowly_is_no_plateau_of_the_copies() {
    let [calm, after_spell] = [0, 30].map(|unit| {
        let rows = [(0, 0), (3, 0), (5, 3), (7, 4), (9, 2), (11, 0), (60, 0)]
            .map(|(second, units)| format!("{},{},0.03,20,0\n", 1000 * second, 20 + units * unit));
        let file = path_file(&rows.concat());
        let run = one_run(&format!(
            "warm_up = '15s'\nduration = '15s'\nrepeats = 12\npath.recording = '{}'
            flow = [{{ profile = 'tick20' }}]",
            file.path().display()
        ));
        run.all.wire_bytes_per_message.unwrap()
    });
    assert!(after_spell > 0.9 * calm, "{after_spell} for {calm}");
}

/// Some spells end just as the copies are cut. The calm between them speaks for the copies, and so do
/// the spells that come without any.
#[test]
fn spells_do_not_cost_a_whole_game_its_copies() {
    for (height, loss) in [(300.0, 0.03), (600.0, 0.01)] {
        let [off, on] = off_and_on(&path(Trouble::Spells, height, loss), LATER, "count = 1");
        assert!(on < off / 12.0, "{height} ms: {on} for {off}");
    }
}

/// Here the copies are rightly held back, although queues come without them too.
#[test]
fn a_narrow_link_is_left_alone_amid_such_trouble() {
    for trouble in [Trouble::Video, Trouble::Spells, Trouble::Upload] {
        for (count, kbit) in [(1, 33), (1, 50), (4, 200)] {
            let link = format!("{A_MINUTE}\npath.rate = '{kbit}kbit'\npath.queue = 50");
            let players = format!("count = {count}");
            let [off, on] = off_and_on(&path(trouble, 600.0, 0.01), &link, &players);
            assert!(on <= 1.1 * off + 5.0, "{trouble:?}, {kbit}: {on} for {off}");
        }
    }
}
