//! Players come and go on a lossy link, through reloads and backend restarts.
//!
//! `SOAK_MINUTES` sets its length, and `SOAK_PLAYERS` its crowd.

use std::collections::VecDeque;
use std::thread::sleep;
use std::time::{Duration, Instant};

use thintcp_tests::{Process, Site, eventually};

use crate::*;

/// The players are in this many groups, and one group is replaced at each step.
const GROUPS: usize = 10;
const STEP: Duration = Duration::from_secs(3);
const STEPS_PER_RESTART: usize = 20;
const GAME: &str = "--listen 127.0.0.1:7000 --size uniform:20B:200B --gap exp:500ms";

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// Players that a restart of the backend turned away may fail, but never on a wrong byte.
struct Group {
    process: Process,
    excused: bool,
}

impl Group {
    fn finish(mut self) -> f64 {
        // A stream that is stuck would keep it from exiting.
        let status = self.process.wait();
        let said = self.process.stderr();
        assert!(
            status.success() || (self.excused && !said.contains("is not what")),
            "{said}"
        );
        number(&serde_json::from_str::<Value>(&self.process.stdout()).unwrap()["messages_received"])
    }

    fn leave(mut self) -> Self {
        if self.process.is_running() {
            self.process.signal("SIGTERM");
        }
        self
    }
}

#[test]
fn soak() {
    let (minutes, players) = (setting("SOAK_MINUTES", 3), setting("SOAK_PLAYERS", 1000));
    let site = Site::lossy("--rtt 60ms --loss 2%");
    let config = |step: usize| {
        let cc = ["cubic", "reno", "bbr", "westwood"][step % 4];
        site.write(
            "a.toml",
            &format!("[tcp]\ncc = '{cc}'\n[limits]\ndead_peer_timeout = '20s'"),
        )
    };
    let mut daemon = site.daemon(&format!(
        "{STEERED} --metrics {METRICS} --config {}",
        config(0)
    ));
    let at_rest = daemon.descriptors();
    let join = format!(
        "gen --json --connect {PUBLIC} --connections {} --size 20B --gap exp:2s",
        players / GROUPS
    );

    let mut game = site.game(GAME);
    let (mut playing, mut leaving) = (VecDeque::<Group>::new(), VecDeque::new());
    let (mut messages, mut memory) = (0.0, Vec::new());
    let end = Instant::now() + Duration::from_secs(60 * minutes as u64);
    for step in (1..).take_while(|_| Instant::now() < end) {
        if step % STEPS_PER_RESTART == 0 {
            let (resident, descriptors) = (daemon.resident_kib(), daemon.descriptors());
            println!(
                "{:?} players, {resident} KiB, {descriptors} descriptors",
                site.relayed()
            );
            memory.push(resident);
            playing.back_mut().unwrap().excused = true;
            game.signal("SIGTERM");
            game.finish();
            game = site.game(GAME);
        }
        config(step);
        daemon.signal("SIGHUP");
        let process = site.tool(&site.players, &join);
        playing.push_back(Group {
            process,
            excused: false,
        });
        sleep(STEP);
        if playing.len() > GROUPS {
            leaving.extend(playing.pop_front().map(Group::leave));
        }
        if leaving.len() > 2 {
            messages += leaving.pop_front().map_or(0.0, Group::finish);
        }
    }
    leaving.extend(playing.into_iter().map(Group::leave));
    messages += leaving.into_iter().map(Group::finish).sum::<f64>();
    game.stop();
    eventually("no connection is left", || site.relayed() == [0]);
    eventually("the descriptors are back", || {
        daemon.descriptors() == at_rest
    });
    let [connections, sent, received] =
        ["accepted_total", "sent_bytes_total", "received_bytes_total"]
            .map(|name| metric(&site, name));
    let reloads = daemon.stderr().matches(" reloaded").count();
    println!(
        "{minutes} minutes: {connections} connections, {reloads} reloads, {} backend restarts\n\
         {sent} bytes to players, in {messages} intact messages, and {received} bytes from them\n\
         at the end: {} KiB, and the {at_rest} descriptors of the start",
        memory.len(),
        daemon.resident_kib(),
    );
    assert!(!daemon.stderr().contains("reload refused"));
    daemon.stop();

    let (earlier, later) = memory.split_at(memory.len().div_ceil(2));
    let peak = |samples: &[usize]| samples.iter().copied().max().unwrap_or(0);
    assert!(
        peak(later) <= peak(earlier) * 5 / 4,
        "memory climbs: {memory:?}"
    );
}
