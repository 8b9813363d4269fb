//! Network namespaces. Those made here have no name, and end with the process.

use std::fs::{self, File};
use std::path::Path;
use std::{panic, thread};

use nix::sched::{CloneFlags, setns, unshare};
use rustix::process::{getegid, geteuid};
use rustix::thread::{CapabilitySet, capabilities};

use crate::error::{Context, Remedy, Result};

/// One host's interfaces, routes and sysctls.
#[derive(Debug)]
pub struct Namespace(File);

impl Namespace {
    /// A new one, whose loopback interface is up.
    pub fn new() -> Result<Self> {
        let made = on_a_thread(|| {
            unshare(CloneFlags::CLONE_NEWNET)?;
            thintcp_tun::interface::bring_up("lo")?;
            File::open("/proc/thread-self/ns/net")
        });
        made.map(Self).context("cannot make a network namespace")
    }

    /// One that `ip netns add` made, or the one at an absolute path.
    pub fn open(name: &Path) -> Result<Self> {
        let file = File::open(Path::new("/run/netns").join(name));
        file.map(Self)
            .context(format!("cannot open the network namespace {name:?}"))
            .fix(format!("create it first:\n  sudo ip netns add {name:?}"))
    }

    /// Runs `job` in here. Sockets, devices and threads that it makes stay here.
    pub fn enter<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        on_a_thread(|| {
            setns(&self.0, CloneFlags::CLONE_NEWNET)
                .context("cannot enter a network namespace")
                .fix("run this as root, and name a namespace that `ip netns list` shows")?;
            job()
        })
    }
}

/// Gains the right to make namespaces and devices, by a user namespace if need be.
///
/// The kernel allows that only while the process has a single thread.
pub fn gain_privilege() -> Result {
    let needed = CapabilitySet::SYS_ADMIN | CapabilitySet::NET_ADMIN;
    if capabilities(None).is_ok_and(|sets| sets.effective.contains(needed)) {
        return Ok(());
    }
    let maps = [
        ("setgroups", "deny".to_owned()),
        ("uid_map", format!("0 {} 1", geteuid().as_raw())),
        ("gid_map", format!("0 {} 1", getegid().as_raw())),
    ];
    let map = |(file, text)| fs::write(format!("/proc/self/{file}"), text);
    let entered = unshare(CloneFlags::CLONE_NEWUSER).map_err(Into::into);
    entered
        .and_then(|()| maps.into_iter().try_for_each(map))
        .context("cannot make a user namespace")
        .fix("run the same command with sudo")
}

/// Sets a sysctl of the current namespace, named by its path below `/proc/sys/net`.
pub(super) fn set_sysctl(name: &str, value: &str) -> Result {
    let path = format!("/proc/sys/net/{name}");
    if fs::read_to_string(&path).is_ok_and(|text| text.trim() == value) {
        return Ok(());
    }
    fs::write(&path, value).context(format!("cannot set {path}"))
}

/// A thread's namespace is its own, so a short-lived one leaves the caller's alone.
fn on_a_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(job).join()).unwrap_or_else(|e| panic::resume_unwind(e))
}
