//! Real programs behind a published port, while the daemon is killed and started again.

use std::thread::{self, sleep};

use thintcp_tests::{Process, accept, openttd};
use tungstenite::Message;

use super::*;
use crate::programs::{SSH, sshd};
use crate::*;

const BAD_PATH: &str = "--rtt 60ms --loss 5%";

/// Has `start` run a server on port 7000 of a container, whose port the host publishes as 7100.
fn publish<T>(site: &mut Site, start: impl FnOnce(&Site) -> T) -> (Host, T) {
    let mut container = container(site);
    site.server.set_sysctl("net/ipv4/ip_forward", "1");
    site.server
        .run("iptables -t nat -A PREROUTING -p tcp --dport 7100 -j DNAT --to 172.17.0.2:7000");
    std::mem::swap(&mut site.server, &mut container);
    let server = start(site);
    std::mem::swap(&mut site.server, &mut container);
    (container, server)
}

fn shadow(site: &Site) -> Process {
    site.daemon("--shadow wan0 --ports 7100")
}

/// Dropping a process kills it with SIGKILL.
fn kill_and_restart(site: &Site, daemon: Process) -> Process {
    wait_for_copies(site);
    drop(daemon);
    sleep(Duration::from_millis(300));
    let daemon = shadow(site);
    wait_for_copies(site);
    daemon
}

#[test]
#[ignore = "needs root"]
fn an_openttd_player_stays() {
    let mut site = Site::lossy(BAD_PATH);
    let (_container, server) = publish(&mut site, openttd::server);
    let daemon = shadow(&site);
    let _player = openttd::player(&site, "bot", "10.77.0.1:7100");
    server.wait_for("bot has joined the game");
    let daemon = kill_and_restart(&site, daemon);
    // The game compares checksums of its state, and drops a player whose own differs.
    eventually("the game goes on", || {
        figures(&site)["protected"]["messages"].as_u64() > Some(60)
    });
    assert!(!daemon.stderr().contains(" closed "));
    assert!(!(server.stdout() + &server.stderr()).contains("has left the game"));
}

#[test]
#[ignore = "needs root"]
fn an_ssh_session_stays() {
    let mut site = Site::lossy(BAD_PATH);
    let (_container, (_sshd, key)) = publish(&mut site, |site| sshd(site, "0.0.0.0:7000"));
    let daemon = shadow(&site);
    // The server's `tr` answers once its buffer is full, and ssh checks every byte's MAC.
    let done = site.path("done").display().to_string();
    let typing = format!(
        "(until [ -e {done} ]; do printf '%4096s\\n' thin; sleep 0.1; done; echo last) |
         {SSH} -i {key} -p 7100 root@10.77.0.1"
    );
    let mut ssh = Process::spawn(site.players.command("sh").args(["-c", &typing]));
    ssh.wait_for("THIN");
    let _daemon = kill_and_restart(&site, daemon);
    site.write("done", "");
    assert!(ssh.succeed().ends_with("LAST\n"));
}

#[test]
#[ignore = "needs root"]
fn a_websocket_stays() {
    let mut site = Site::lossy(BAD_PATH);
    let (_container, listener) = publish(&mut site, |site| site.listen("0.0.0.0:7000"));
    let daemon = shadow(&site);
    let stream = site.connect("10.77.0.1:7100");
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut socket = tungstenite::accept(accept(&listener)).unwrap();
            while let Message::Text(text) = socket.read().unwrap() {
                socket.send(text.to_uppercase().into()).unwrap();
            }
        });
        let (mut socket, _) = tungstenite::client("ws://10.77.0.1:7100", stream).unwrap();
        let restart = scope.spawn(|| drop(kill_and_restart(&site, daemon)));
        for number in (0..).take_while(|_| !restart.is_finished()) {
            socket.send(format!("move {number}").into()).unwrap();
            assert_eq!(
                socket.read().unwrap(),
                Message::from(format!("MOVE {number}"))
            );
        }
        socket.close(None).unwrap();
    });
}

#[test]
#[ignore = "needs root"]
fn two_hundred_players_outlast_a_hang_a_kill_and_an_upgrade() {
    let site = Site::wired();
    let backend = site.listen("0.0.0.0:7000");
    let pairs: Vec<_> = (0..200).map(|_| site.join(PUBLIC, &backend)).collect();
    let tick = || pairs.iter().for_each(|pair| deliver(pair, 120));
    let first = site.daemon(SHADOW);
    tick();
    first.signal("SIGSTOP");
    // This overflows its ring.
    (0..15).for_each(|_| tick());
    first.signal("SIGCONT");
    first.wait_for("missed packets");
    tick();
    drop(first);
    tick();

    // From here on, a message arrives only if a daemon copies it.
    let flags = format!("{SHADOW} --copies 2");
    let mut old = site.daemon(&flags);
    lose_originals(&site, &site.players);
    let tick = || {
        pairs
            .iter()
            .for_each(|pair| (&pair.server).write_all(b"tick").unwrap());
        for pair in &pairs {
            let mut word = [0; 4];
            (&pair.player).read_exact(&mut word).unwrap();
            assert_eq!(&word, b"tick");
        }
    };
    tick();
    let _new = site.daemon(&flags);
    old.stop();
    tick();
}
