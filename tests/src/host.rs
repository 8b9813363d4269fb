//! A network namespace that stands for one machine.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::{panic, thread};

use nix::sched::{CloneFlags, setns, unshare};

use crate::{Process, eventually};

/// A machine with its own interfaces, routes, sysctls and firewall.
#[derive(Debug)]
pub struct Host {
    namespace: File,
}

impl Host {
    /// A host with only a loopback interface, which is up.
    #[expect(clippy::new_without_default, reason = "it needs root and may panic")]
    pub fn new() -> Self {
        let namespace = on_a_thread(|| {
            unshare(CloneFlags::CLONE_NEWNET).expect("this test needs root");
            File::open("/proc/thread-self/ns/net").expect("/proc is mounted")
        });
        let host = Self { namespace };
        host.run("ip link set lo up");
        // Duplicate address detection would keep IPv6 addresses unusable for a second.
        host.set_sysctl("net/ipv6/conf/default/accept_dad", "0");
        host
    }

    /// A path that names this namespace to other programs.
    pub fn path(&self) -> String {
        let (pid, fd) = (std::process::id(), self.namespace.as_raw_fd());
        format!("/proc/{pid}/fd/{fd}")
    }

    /// Runs `job` on this host. Sockets, devices and threads that it makes stay there.
    pub fn enter<T: Send>(&self, job: impl FnOnce() -> T + Send) -> T {
        on_a_thread(|| {
            setns(&self.namespace, CloneFlags::CLONE_NEWNET).expect("the namespace exists");
            job()
        })
    }

    /// A command that runs on this host.
    ///
    /// It is killed when the thread that starts it ends, even if the test itself is killed.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net={}", self.path()));
        command.args(["setpriv", "--pdeathsig=KILL"]).arg(program);
        command
    }

    /// Starts a program. `arguments` are split at white space.
    pub fn spawn(&self, program: impl AsRef<OsStr>, arguments: &str) -> Process {
        Process::spawn(self.command(program).args(arguments.split_whitespace()))
    }

    /// Runs a shell script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        Process::spawn(self.command("sh").args(["-ec", script])).succeed()
    }

    /// Sets a sysctl, named by its path below `/proc/sys`.
    pub fn set_sysctl(&self, name: &str, value: &str) {
        self.enter(|| fs::write(format!("/proc/sys/{name}"), value))
            .unwrap_or_else(|error| panic!("cannot set {name}: {error}"));
    }

    /// Waits until one of the kernel's TCP sockets listens on `port`.
    #[track_caller]
    pub fn wait_for_port(&self, port: u16) {
        let query = format!("ss -Hltn sport = {port}");
        eventually("the port is open", || !self.run(&query).is_empty());
    }
}

/// Joins two hosts by a veth pair. Each end is called `name`, and gets the
/// addresses given for it, such as `"10.0.0.1/24 fd00::1/64"`.
pub fn veth(name: &str, left: (&Host, &str), right: (&Host, &str)) {
    let peer = right.0.path();
    left.0.run(&format!(
        "ip link add {name} type veth peer name {name} netns {peer}"
    ));
    for (host, addresses) in [left, right] {
        let mut script = String::new();
        for address in addresses.split_whitespace() {
            // Even with `accept_dad=0`, an IPv6 address is unusable until the
            // kernel gets round to it, unless it is added with this flag.
            let flag = if address.contains(':') { "nodad" } else { "" };
            script += &format!("ip addr add {address} dev {name} {flag}\n");
        }
        host.run(&format!("{script}ip link set {name} up"));
    }
}

/// A thread's namespace is its own, so a short-lived one leaves the caller's alone.
fn on_a_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(job).join()).unwrap_or_else(|e| panic::resume_unwind(e))
}
