//! The Debian package, and the operator's guide word for word.

use std::fs;

use thintcp_tests::{Process, Site, binary, eventually, workspace_root};

use crate::*;

/// A mount namespace on the server's host in which changes to the system are thrown away.
struct Machine<'a> {
    site: &'a Site,
    keeper: Process,
}

impl<'a> Machine<'a> {
    fn new(site: &'a Site) -> Self {
        let layers = site.path("layers").display().to_string();
        let script = format!(
            "mkdir {layers}; mount -t tmpfs none {layers}; mount -t tmpfs none /run
             for top in usr etc var; do
                 mkdir {layers}/$top {layers}/$top.work
                 mount -t overlay none -o lowerdir=/$top,upperdir={layers}/$top,workdir={layers}/$top.work /$top
             done
             mount -t tmpfs none /dev/net; mknod -m 666 /dev/net/tun c 10 200
             echo mounted; exec sleep 3600"
        );
        let keeper = Process::spawn(
            site.server
                .command("unshare")
                .args(["--mount", "sh", "-ec", &script]),
        );
        keeper.wait_for("mounted");
        Self { site, keeper }
    }

    fn start(&self, line: &str) -> Process {
        let mut command = self.site.server.command("nsenter");
        command.arg(format!("--mount=/proc/{}/ns/mnt", self.keeper.id()));
        command.arg(format!("--wd={}", workspace_root().display()));
        // The package is made of the binaries under test.
        command.env("THINTCP_BIN_DIR", binary("thintcp-tun").parent().unwrap());
        Process::spawn(command.args([
            "sh",
            "-ec",
            &format!("exec {}", line.trim_start_matches("sudo ")),
        ]))
    }
}

/// The lines of a guide's shell blocks under one heading, given as `PAGE: HEADING`.
fn commands(heading: &str) -> Vec<String> {
    let (page, heading) = heading.split_once(": ").unwrap();
    let guide = fs::read_to_string(workspace_root().join(format!("docs/{page}.md"))).unwrap();
    let section = guide
        .split("\n## ")
        .find(|section| section.starts_with(heading))
        .expect(heading);
    let blocks = section
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    blocks
        .flat_map(str::lines)
        .map(|line| line.replace("eth0", "wan0"))
        .collect()
}

#[test]
fn the_guide_takes_a_running_server_to_protected_and_back() {
    binary("thintcp");
    let site = Site::wired();
    let backend = site.listen("0.0.0.0:7000");
    let online = site.join(PUBLIC, &backend);
    let machine = Machine::new(&site);
    let follow = |heading| {
        commands(heading)
            .iter()
            .map(|line| machine.start(line).finish())
            .collect::<String>()
    };

    follow("operating: 1. Install");
    for (step, state) in [("2. See", "UNPROTECTED"), ("3. Protect", "\nPROTECTED")] {
        let mut daemon = machine
            .start(&commands(&format!("operating: {step}"))[0])
            .ready();
        online.talk();
        eventually(state, || follow("operating: 4. See").contains(state));
        daemon.signal("SIGINT");
        daemon.succeed();
    }

    assert!(follow("relay: 1. Check").contains("ok       firewall"));
    let mut daemon = machine.start(&commands("relay: 2. Protect")[0]).ready();
    let protected = site.join(PUBLIC, &backend);
    assert_eq!(protected.seen_as(), "10.77.0.2");
    assert!(follow("relay: 3. See").contains(&protected.player.local_addr().unwrap().to_string()));

    daemon.signal("SIGINT");
    daemon.wait_for("draining");
    protected.talk();
    drop(protected);
    daemon.succeed();
    site.join(PUBLIC, &backend);
    online.talk();
    assert_eq!(
        site.server
            .run("nft list ruleset; ip rule | grep -v 'local\\|main\\|default' || true"),
        ""
    );

    // As the unit runs it: its own user, one capability, and the shipped config.
    machine
        .start("systemd-analyze verify thintcp-shadow.service thintcp-tun.service thintcp-tun@a.service")
        .succeed();
    machine.start("chown thintcp /run/thintcp").succeed();
    let mut service = machine
        .start(
            "setpriv --reuid thintcp --regid thintcp --clear-groups --no-new-privs --pdeathsig KILL \
             --inh-caps +net_admin --ambient-caps +net_admin --bounding-set -all,+net_admin \
             /usr/bin/thintcp-tun --config /etc/thintcp/thintcp-tun.toml",
        )
        .ready();
    let pair = site.join(PUBLIC, &backend);
    assert!(
        machine
            .start("thintcp status")
            .succeed()
            .contains("connections: 1")
    );
    drop(pair);
    service.stop();

    follow("operating: Remove");
    eventually("it is gone", || {
        machine
            .start("test ! -e /usr/bin/thintcp-tun")
            .wait()
            .success()
    });
}
