//! The shadow's thread: packets from the rings to the follower, and copies back.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};
use std::{io, mem, thread};

use rustix::event::{PollFd, PollFlags, poll};
use thintcp_core::Instant;
use thintcp_core::follow::Follower;
use thintcp_io::device::Clock;
use thintcp_io::plumbing::lock;
use thintcp_io::plumbing::packet::{MAX_DOWNLOADS, PacketSocket, Seen};

use super::{Event, Hook, Settings, State};
use crate::lag::Lag;

/// While packets keep coming, they are left to gather for this long. Waking for each would
/// cost more than all the rest, and would cost the host's own send path too.
const NAP: Duration = Duration::from_millis(1);
/// Many packets that call for no copy can wait longer, and a busy core is then disturbed less
/// often. That is so for a download, and for players whose ACKs come before a copy is due.
/// No write needs its first copy within 10 ms.
const LONG_NAP: Duration = Duration::from_millis(8);
/// So many packets in one turn count as many.
const MANY: usize = 8;
/// With this many it naps twice as long. Fewer turns are worth a millisecond's delay of some copies.
const VERY_MANY: usize = 64;
/// How often interfaces are looked up by name, and the handle's wishes are heeded.
const REVIEW: Duration = Duration::from_millis(250);
/// The packets of one turn, so that a flood cannot hold up copies or the handle.
const BATCH: usize = 8192;

struct Tap {
    name: String,
    socket: PacketSocket,
    /// What the last attempt to attach came to: the interface's index, or the error's number.
    outcome: Option<Result<Option<u32>, Option<i32>>>,
}

pub(super) struct Worker {
    taps: Vec<Tap>,
    ports: Vec<RangeInclusive<u16>>,
    /// The fast downloads that the taps leave out, until the next review.
    downloads: Vec<(u16, SocketAddr)>,
    clock: Clock,
    lag: Lag,
    review_at: Instant,
    /// Packets were lost, and the rings may still hold some from before that.
    is_behind_gap: bool,
    hook: Hook,
}

impl Worker {
    pub(super) fn new(settings: &Settings, hook: Hook) -> io::Result<Self> {
        let mut worker = Self {
            taps: Vec::new(),
            ports: ports_of(settings),
            downloads: Vec::new(),
            clock: Clock::system(),
            lag: Lag::new(Instant::ZERO),
            review_at: Instant::ZERO,
            is_behind_gap: false,
            hook,
        };
        for name in &settings.interfaces {
            worker.watch(name)?;
        }
        Ok(worker)
    }

    pub(super) fn interfaces(&self) -> Vec<(String, bool)> {
        let describe = |tap: &Tap| (tap.name.clone(), tap.socket.interface().is_some());
        self.taps.iter().map(describe).collect()
    }

    pub(super) fn run(mut self, state: &Mutex<State>) {
        let (mut deadline, mut nap) = (None, Duration::ZERO);
        loop {
            if self.review_at <= self.clock.now() && !self.review(state) {
                return;
            }
            let mut state = lock(state);
            let (packets, copies) = self.turn(&mut state, deadline, nap);
            deadline = state.follower.next_deadline();
            let download = state.follower.take_fast_download();
            drop(state);
            if let Some(download) = download {
                self.leave_out(download);
            }
            let due = deadline.map_or(self.review_at, |at| at.min(self.review_at));
            nap = match packets {
                0 | BATCH => Duration::ZERO,
                MANY.. if copies == 0 => (due - self.clock.now()).clamp(NAP, LONG_NAP),
                VERY_MANY.. => 2 * NAP,
                _ => NAP,
            };
            match packets {
                0 => self.wait(due),
                BATCH => thread::yield_now(),
                _ => thread::sleep(nap),
            }
        }
    }

    /// Returns how many packets it took, and how many it sent. The `nap` before it is no lag.
    fn turn(
        &mut self,
        state: &mut State,
        deadline: Option<Instant>,
        nap: Duration,
    ) -> (usize, usize) {
        let woke = self.clock.now();
        let (packets, oldest) = self.read(&mut state.follower, woke);
        // A count that cannot be read may hide a gap too.
        let taps = self.taps.iter().filter(|_| packets > 0);
        let drops: u64 = taps
            .map(|tap| u64::from(tap.socket.take_drops().unwrap_or(1)))
            .sum();
        state.stats.capture_drops += drops;
        if drops > 0 || self.is_behind_gap {
            state.follower.handle_gap();
        }
        self.is_behind_gap = drops > 0 || (self.is_behind_gap && packets == BATCH);
        let mut copies = 0;
        state.follower.transmit(self.clock.now(), |route, packet| {
            copies += 1;
            let is_its = |tap: &&mut Tap| tap.socket.interface() == Some(route.interface());
            match self.taps.iter_mut().find(is_its) {
                Some(tap) => tap.socket.queue(route.link_header(), packet),
                None => state.stats.send_drops += 1,
            }
        });
        for tap in &mut self.taps {
            state.stats.send_drops += tap.socket.flush() as u64;
        }
        let due = (oldest + nap).min(deadline.unwrap_or(woke)).min(woke);
        self.lag.record(due, self.clock.now());
        (state.stats.lag, state.stats.is_shedding) = (self.lag.mean(), self.lag.sheds());
        state.follower.shed_repeats(self.lag.sheds());
        (packets, copies)
    }

    /// Takes the packets of all interfaces in the order of their capture, since data may leave
    /// by one and its ACK come by another. Returns their number, and the time of the oldest.
    fn read(&mut self, follower: &mut Follower, now: Instant) -> (usize, Instant) {
        // The kernel stamps packets by the wall clock, which may be set. Only their age is used.
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut oldest = now;
        for count in 0..BATCH {
            if count % Follower::LOOKAHEAD == 0 {
                (self.taps.iter()).for_each(|tap| tap.socket.prefetch(follower));
            }
            let heads =
                (self.taps.iter_mut()).filter_map(|tap| Some((tap.socket.next_time()?, tap)));
            let Some((stamp, tap)) = heads.min_by_key(|(stamp, _)| *stamp) else {
                return (count, oldest);
            };
            let at =
                Instant::ZERO + (now - Instant::ZERO).saturating_sub(wall.saturating_sub(stamp));
            oldest = oldest.min(at);
            tap.socket.take(|seen| match seen {
                Seen::Outgoing(outgoing) => follower.handle_outgoing(at, outgoing),
                Seen::Incoming(packet) => follower.handle_incoming(at, packet),
            });
        }
        (BATCH, oldest)
    }

    /// Sleeps until a packet comes, or `deadline`.
    fn wait(&self, deadline: Instant) {
        let sockets = self.taps.iter().map(|tap| &tap.socket);
        let mut polled: Vec<_> = (sockets.clone())
            .map(|socket| PollFd::new(socket, PollFlags::IN))
            .collect();
        let timeout = (deadline - self.clock.now()).try_into().unwrap_or_default();
        // A failure, such as a signal, only ends the wait early.
        let _ = poll(&mut polled, Some(&timeout));
        for (socket, polled) in sockets.zip(&polled) {
            if polled.revents().contains(PollFlags::ERR) {
                socket.clear_error();
            }
        }
    }

    /// Follows the handle and the host's interfaces. Returns whether to go on.
    fn review(&mut self, state: &Mutex<State>) -> bool {
        let pending = lock(state).pending.take();
        if let Some(settings) = pending {
            (self.ports, self.downloads) = (ports_of(&settings), Vec::new());
            self.taps
                .retain(|tap| settings.interfaces.contains(&tap.name));
            for name in &settings.interfaces {
                if let Err(error) = self.watch(name) {
                    let interface = name.clone();
                    (self.hook)(Event::Failed { interface, error });
                }
            }
        }
        (self.taps.iter_mut().filter_map(Tap::attach)).for_each(&*self.hook);
        // A game may have followed any of them. Those that go on are soon left out again.
        if !mem::take(&mut self.downloads).is_empty() {
            self.set_filters();
        }
        self.review_at = self.clock.now() + REVIEW;
        let mut state = lock(state);
        state.stats.interfaces = self.interfaces();
        !state.is_stopped
    }

    /// Capturing a fast download's ACKs, and the small ends of its writes, would slow it down.
    fn leave_out(&mut self, download: (u16, SocketAddr)) {
        if self.downloads.len() < MAX_DOWNLOADS && !self.downloads.contains(&download) {
            self.downloads.push(download);
            self.set_filters();
        }
    }

    fn set_filters(&self) {
        for Tap { socket, .. } in &self.taps {
            // Beside very many ranges, an older kernel may have no room for the downloads.
            let _ = (socket.set_ports(&self.ports, &self.downloads))
                .or_else(|_| socket.set_ports(&self.ports, &[]));
        }
    }

    /// Watches the ports on an interface, which may be watched already.
    fn watch(&mut self, name: &str) -> io::Result<()> {
        if let Some(tap) = self.taps.iter().find(|tap| tap.name == name) {
            return tap.socket.set_ports(&self.ports, &[]);
        }
        let mut tap = Tap {
            name: name.to_owned(),
            socket: PacketSocket::open()?,
            outcome: None,
        };
        tap.socket.set_ports(&self.ports, &[])?;
        tap.attach().into_iter().for_each(&*self.hook);
        self.taps.push(tap);
        Ok(())
    }
}

fn ports_of(settings: &Settings) -> Vec<RangeInclusive<u16>> {
    (settings.watches.iter())
        .map(|watch| watch.ports.clone())
        .collect()
}

impl Tap {
    /// Follows the interface of its name, and returns the news if there is any.
    fn attach(&mut self) -> Option<Event> {
        let result = self.socket.attach(&self.name);
        let outcome = (result.as_ref())
            .map(|()| self.socket.interface())
            .map_err(io::Error::raw_os_error);
        let is_news = self.outcome.replace(outcome) != Some(outcome);
        let interface = is_news.then(|| self.name.clone())?;
        Some(match result {
            Ok(()) => Event::Attached { interface },
            Err(error) if error.raw_os_error() == Some(libc::ENODEV) => {
                Event::Missing { interface }
            }
            Err(error) => Event::Failed { interface, error },
        })
    }
}
