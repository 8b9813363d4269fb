//! Real programs, through the daemon and over a bad path.

use std::io::{Read, Write};
use std::thread::{self, sleep};
use std::time::Duration;

use thintcp_tests::{Process, Site, accept, openttd, unpacked};

use crate::*;

const BAD_PATH: &str = "--rtt 130ms --loss 5%";
pub(crate) const SSH: &str = "ssh -T -F none -o StrictHostKeyChecking=no \
                              -o UserKnownHostsFile=/dev/null -o IdentityAgent=none";

#[test]
#[ignore = "needs root"]
fn an_openttd_player_joins_and_stays() {
    let site = Site::lossy(BAD_PATH).routed();
    let server = openttd::server(&site);
    let daemon = site.daemon(Site::ROUTED);
    let _player = openttd::player(&site, "bot", RELAY);
    server.wait_for("bot has joined the game");

    let sent = || {
        site.status()[0]["connections"][0]["bytes_sent"]
            .as_u64()
            .unwrap()
    };
    let at_first = sent();
    sleep(Duration::from_secs(3));
    assert!(sent() > at_first);
    assert!(!daemon.stderr().contains(" closed "));
}

/// Starts a server that answers in capitals. Returns it, and the file of the key that it accepts.
pub(crate) fn sshd(site: &Site, address: &str) -> (Process, String) {
    let key = site.path("key").display().to_string();
    site.server
        .run(&format!("ssh-keygen -q -t ed25519 -N '' -f {key}"));
    let mut settings = format!(
        "ListenAddress {address}\nHostKey {key}\nAuthorizedKeysFile {key}.pub\n\
         StrictModes no\nPidFile none\nForceCommand tr a-z A-Z\n"
    );
    // From OpenSSH 9.8 on, sshd has helper programs.
    for (key, name) in [("SshdSessionPath", "session"), ("SshdAuthPath", "auth")] {
        let helper = unpacked(&format!("usr/lib/openssh/sshd-{name}"));
        if helper.exists() {
            settings += &format!("{key} {}\n", helper.display());
        }
    }
    // sshd insists on /run/sshd and a user, which it gets in a mount namespace of its own.
    let users = "root:*:0:0::/:/bin/sh\nsshd:*:99:99::/run/sshd:/bin/false\n";
    let start = format!(
        "mount -t tmpfs none /run; mkdir /run/sshd; mount --bind {} /etc/passwd; exec {} -De -f {}",
        site.write("passwd", users),
        unpacked("usr/sbin/sshd").display(),
        site.write("sshd_config", &settings)
    );
    let sshd = site.server.spawn(
        "unshare",
        &format!("--mount sh -e {}", site.write("start", &start)),
    );
    site.server.wait_for_port(7000);
    (sshd, key)
}

#[test]
#[ignore = "needs root"]
fn ssh_runs_a_command() {
    let site = Site::lossy(BAD_PATH).routed();
    let (_sshd, key) = sshd(&site, "127.0.0.1:7000");
    let _daemon = site.daemon(Site::ROUTED);
    let said = site.players.run(&format!(
        "echo thin | {SSH} -i {key} -p 7000 root@10.78.0.2"
    ));
    assert_says(&said, &["THIN"]);
}

#[test]
#[ignore = "needs root"]
fn curl_fetches_a_page_that_ends_with_the_connection() {
    let site = Site::lossy(BAD_PATH).routed();
    let backend = site.listen("127.0.0.1:7000");
    let _daemon = site.daemon(Site::ROUTED);
    let page: String = (0..10_000).map(|line| format!("{line}\n")).collect();
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut stream = accept(&backend);
            assert!(stream.read(&mut [0; 1000]).unwrap() > 0);
            stream
                .write_all(format!("HTTP/1.0 200 OK\r\n\r\n{page}").as_bytes())
                .unwrap();
        });
        assert!(site.players.run(&format!("{CURL} http://{RELAY}/")) == page);
    });
}
