//! An ordinary user, who runs the programs without any privilege.

use std::process::Command;

use tempfile::TempDir;

use crate::{Host, Process, binary};

/// The user `nobody`, with copies of the programs, since it may not reach the build's.
#[derive(Debug)]
pub struct User(TempDir);

impl User {
    /// Gives the user a directory, which goes when this does.
    #[expect(clippy::new_without_default, reason = "it needs root and may panic")]
    pub fn new() -> Self {
        let home = TempDir::new().expect("a scratch directory");
        // In another process: a copy that we wrote could not be run while a fork held it open.
        let mut install = Command::new("install");
        install.args(["thintcp", "thintcp-tun"].map(binary));
        Process::spawn(install.arg(home.path())).succeed();
        std::os::unix::fs::chown(home.path(), Some(65534), None).expect("this test needs root");
        Self(home)
    }

    /// A shell's words that run `thintcp` or `thintcp-tun` as this user.
    pub fn words(&self, program: &str, flags: &str) -> String {
        self.words_with("", program, flags)
    }

    fn words_with(&self, setting: &str, program: &str, flags: &str) -> String {
        let home = self.0.path().display();
        format!(
            "env THINTCP_RUN_DIR={home}/run setpriv --reuid=65534 --regid=65534 --clear-groups \
             --no-new-privs {setting} {home}/{program} {flags}"
        )
    }

    /// Starts one of those programs on `host`.
    pub fn spawn(&self, host: &Host, program: &str, flags: &str) -> Process {
        // Changing the user clears the signal that the host's command asked for.
        host.spawn("env", &self.words_with("--pdeathsig=KILL", program, flags))
    }

    /// Starts `thintcp-tun`, and waits until it is ready.
    #[track_caller]
    pub fn daemon(&self, host: &Host, flags: &str) -> Process {
        self.spawn(host, "thintcp-tun", flags).ready()
    }

    /// Starts `thintcp connect`, and waits until it listens.
    #[track_caller]
    pub fn connect(&self, host: &Host, flags: &str) -> Process {
        let helper = self.spawn(host, "thintcp", &format!("connect {flags}"));
        helper.wait_for("Listening on");
        helper
    }
}
