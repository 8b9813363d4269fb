//! A live link: two TUN devices, and a thread that carries packets between them.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::mem;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU64;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{self, Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use thintcp_core::Instant;
use thintcp_link::{Link, LinkConfig, LinkStats};
use thintcp_tun::device::{Tun, TunBuilder};
use thintcp_tun::{IpNet, interface};

use super::Namespace;
use crate::error::{Context, Result};
use crate::traffic::OwnDelay;

/// Packets read from one device before those that are due get their turn.
const BATCH: usize = 32;

/// One end of a [`Wire`].
#[derive(Debug)]
pub struct Plug(File);

impl Plug {
    /// Makes a device in `host`, and routes through it all that has no other way.
    pub fn new(host: &Namespace, name: &str, addresses: &[IpNet]) -> Result<Self> {
        Self::with_device(host, Tun::builder(name), addresses)
    }

    /// Like [`new`](Self::new), for a device with further settings.
    pub(super) fn with_device(
        host: &Namespace,
        device: TunBuilder,
        addresses: &[IpNet],
    ) -> Result<Self> {
        host.enter(|| {
            let builder = device.offload(false);
            let builder = addresses.iter().fold(builder, |tun, net| tun.address(*net));
            let tun = builder.open()?;
            interface::bring_up("lo").context("cannot bring up the loopback interface")?;
            for address in addresses {
                let everything = IpNet::new_assert(address.addr(), 0).trunc();
                match interface::add_route(tun.name(), everything, None) {
                    Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                    added => {
                        added.context(format!("cannot add a default route to {}", tun.name()))?
                    }
                }
            }
            Ok(Self(OwnedFd::from(tun).into()))
        })
    }
}

/// A running link. Dropping it removes both devices.
#[derive(Debug)]
pub struct Wire {
    ways: Ways,
    /// When the links' clock read zero, by the clock that stamps messages.
    origin: SystemTime,
    running: Option<(PipeWriter, JoinHandle<io::Result<()>>)>,
}

/// For each end, the way of what it sends.
#[derive(Debug, Clone)]
struct Ways(Arc<Mutex<[Way; 2]>>);

impl Ways {
    fn lock(&self) -> MutexGuard<'_, [Way; 2]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
struct Way {
    link: Link,
    delays: Delays,
}

/// Sums over delivered packets.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Delays {
    packets: u64,
    queued: Duration,
    lag: Duration,
}

impl Delays {
    /// The mean time in the link's queue.
    pub(super) fn queueing(&self) -> Option<Duration> {
        (self.packets > 0).then(|| self.queued.div_f64(self.packets as f64))
    }

    /// By how much this machine was late in delivering, on average.
    pub(super) fn lag(&self) -> Duration {
        self.lag.div_f64(self.packets.max(1) as f64)
    }
}

impl Wire {
    /// Joins two ends. `config` applies to each direction, and the first end is the
    /// server's in a recording.
    pub fn new(ends: [Plug; 2], config: &LinkConfig, seed: u64) -> Result<Self> {
        Self::with_ways(ends, [(config.clone(), seed), (config.reversed(), !seed)])
    }

    /// Joins two ends, with the settings and the seed for what each of them sends.
    pub(super) fn with_ways(ends: [Plug; 2], ways: [(LinkConfig, u64); 2]) -> Result<Self> {
        let seeds = ways.each_ref().map(|(_, seed)| *seed);
        let links = Link::pair(ways.map(|(config, _)| config), seeds);
        let ways = (links.context("the link's settings are wrong")?).map(|link| Way {
            link,
            delays: Delays::default(),
        });
        let ways = Ways(Arc::new(Mutex::new(ways)));
        let (stopped, stop) = io::pipe().context("cannot start the link")?;
        let origin = SystemTime::now();
        let carrier = Carrier {
            devices: ends.map(|end| end.0),
            ways: ways.clone(),
            origin: time::Instant::now(),
            stopped,
        };
        let running = Some((stop, thread::spawn(|| carrier.run())));
        Ok(Self {
            ways,
            origin,
            running,
        })
    }

    /// A function that gives the connection between two ends, before its first packet, to
    /// the player with a number. It returns that player's own delay from the server.
    pub(super) fn enroller(&self) -> impl Fn([SocketAddr; 2], u32) -> OwnDelay + Send + use<> {
        let (ways, origin) = (self.ways.clone(), self.origin);
        move |ends, player| {
            let down = &ways.lock()[0].link;
            down.assign_player(ends, player);
            let (fixed, stretch) = (down.config().delay, down.stretch(ends));
            Box::new(move |written| {
                let now = Instant::ZERO + written.duration_since(origin).unwrap_or_default();
                let recorded = stretch.as_ref().map(|stretch| stretch.at(now).delay);
                fixed + recorded.unwrap_or_default()
            })
        }
    }

    /// A function that gives the own delay, to the server and back, of the player with a number.
    /// Players are numbered as their first packets arrive, since a helper picks their ports.
    pub(super) fn round_trips(&self) -> impl Fn(u32) -> OwnDelay + Send + use<> {
        let (ways, origin) = (self.ways.clone(), self.origin);
        move |player| {
            // No packet has these ends: they only serve to ask for the player's stretch.
            let ends = [SocketAddr::from((Ipv4Addr::UNSPECIFIED, 1)); 2];
            let ways = ways.lock();
            let [down, up] = ways.each_ref().map(|way| &way.link);
            down.assign_player(ends, player);
            let legs = [up, down].map(|link| (link.config().delay, link.stretch(ends)));
            Box::new(move |written| {
                let start = Instant::ZERO + written.duration_since(origin).unwrap_or_default();
                let end = legs.iter().fold(start, |now, (fixed, stretch)| {
                    let recorded = stretch.as_ref().map(|stretch| stretch.at(now).delay);
                    now + *fixed + recorded.unwrap_or_default()
                });
                end - start
            })
        }
    }

    /// What became of the packets that each end sent.
    pub fn stats(&self) -> [LinkStats; 2] {
        self.ways.lock().each_ref().map(|way| way.link.stats())
    }

    /// The delays of what each end sent, since the last call.
    pub(super) fn take_delays(&self) -> [Delays; 2] {
        (self.ways.lock().each_mut()).map(|way| mem::take(&mut way.delays))
    }

    /// Whether it still carries packets, as it does unless a device is deleted.
    pub fn is_up(&self) -> bool {
        self.running
            .as_ref()
            .is_some_and(|(_, thread)| !thread.is_finished())
    }

    /// Takes the link down, and says whether it had failed.
    pub fn stop(&mut self) -> Result {
        let Some((stop, thread)) = self.running.take() else {
            return Ok(());
        };
        drop(stop);
        let outcome = thread
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("it panicked")));
        outcome.context("the link lost one of its devices")
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // Whoever cares about the outcome has asked already.
        let _ = self.stop();
    }
}

struct Carrier {
    devices: [File; 2],
    ways: Ways,
    origin: time::Instant,
    stopped: PipeReader,
}

impl Carrier {
    fn run(self) -> io::Result<()> {
        // The kernel would otherwise wake this thread up to 50 µs late.
        rustix::thread::set_current_timer_slack(NonZeroU64::new(1))?;
        let mut buffer = vec![0; 1 << 16];
        loop {
            let [left, right, stopped] = self.wait()?;
            if stopped {
                return Ok(());
            }
            let mut ways = self.ways.lock();
            for (from, readable) in [left, right].into_iter().enumerate() {
                let Way { link, delays } = &mut ways[from];
                if readable {
                    self.take_in(from, link, &mut buffer)?;
                }
                while let now = self.now()
                    && let Some(arrival) = link.receive_timed(now)
                {
                    delays.packets += 1;
                    delays.queued += arrival.waited;
                    delays.lag += now - arrival.at;
                    self.deliver(1 - from, &arrival.packet);
                }
            }
        }
    }

    fn wait(&self) -> io::Result<[bool; 3]> {
        let deadline = self
            .ways
            .lock()
            .iter()
            .filter_map(|way| way.link.next_deadline())
            .min();
        let now = self.now();
        let timeout = deadline.and_then(|at| Timespec::try_from(at.max(now) - now).ok());
        let mut watched = [
            PollFd::new(&self.devices[0], PollFlags::IN),
            PollFd::new(&self.devices[1], PollFlags::IN),
            PollFd::new(&self.stopped, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| poll(&mut watched, timeout.as_ref()))?;
        Ok(watched.map(|fd| !fd.revents().is_empty()))
    }

    fn take_in(&self, from: usize, link: &mut Link, buffer: &mut [u8]) -> io::Result<()> {
        for _ in 0..BATCH {
            let len = match (&self.devices[from]).read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                read => read?,
            };
            if let Some(too_big) = link.send(self.now(), buffer[..len].to_vec()) {
                self.deliver(from, &too_big);
            }
        }
        Ok(())
    }

    fn deliver(&self, to: usize, packet: &[u8]) {
        // A device that is down refuses packets, as an unplugged cable would.
        let _ = (&self.devices[to]).write(packet);
    }

    fn now(&self) -> Instant {
        Instant::ZERO + self.origin.elapsed()
    }
}
