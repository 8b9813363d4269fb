//! The ways in which each stack is run.

use crate::rig::{MTU, PROXY, Rig};

pub const STACKS: [&str; 4] = ["thintcp", "netstack-smoltcp", "lwIP", "ipstack"];
const TOKIOS_BUFFER: usize = 8 << 10;
const LARGE_BUFFER: usize = 128 << 10;

#[derive(Debug, Clone, Copy)]
pub struct Entrant {
    pub stack: &'static str,
    pub offload: bool,
    threads: usize,
    /// For each direction of `copy_bidirectional`, which thintcp does not use.
    copy_buffer: usize,
}

impl Entrant {
    pub fn all() -> impl Iterator<Item = Self> {
        let ways = [(false, 1), (false, 2), (true, 1), (true, 2)];
        let of = move |stack| {
            ways.map(|(offload, threads)| Self {
                stack,
                offload,
                threads,
                copy_buffer: TOKIOS_BUFFER,
            })
        };
        STACKS.into_iter().flat_map(of).filter(|it| match it.stack {
            // As the example runs.
            "thintcp" => it.threads == 1,
            // It reads its device itself, and needs tokio's threads to close a stream.
            "ipstack" => it.threads == 2 && !it.offload,
            _ => true,
        })
    }

    /// Large writes help some peers, and slow others down.
    pub fn for_bulk() -> impl Iterator<Item = Self> {
        let peers = Self::all().filter(|it| it.stack != "thintcp");
        Self::all().chain(peers.map(|it| Self {
            copy_buffer: LARGE_BUFFER,
            ..it
        }))
    }

    /// One for each stack: on its own device, with the fewest threads.
    pub fn plainest() -> impl Iterator<Item = Self> {
        let first = |stack| Self::all().find(|it| it.stack == stack && it.has_its_own_device());
        STACKS.into_iter().filter_map(first)
    }

    /// Only thintcp comes with offloads.
    pub fn has_its_own_device(&self) -> bool {
        self.offload == (self.stack == "thintcp")
    }

    pub fn start(self) -> Rig {
        let Self {
            stack,
            offload,
            threads,
            copy_buffer,
        } = self;
        match (stack, offload) {
            ("thintcp", true) => Rig::start("tun2socks", PROXY),
            _ => Rig::start(
                "peer",
                &format!("{stack} {PROXY} {MTU} {offload} {threads} {copy_buffer}"),
            ),
        }
    }
}
