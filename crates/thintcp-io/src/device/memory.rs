//! Two devices joined in memory, for testing programs under delay and loss without root.
//!
//! They follow tokio's clock, so under `#[tokio::test(start_paused = true)]` an
//! hour of traffic takes only the time to compute it.

use std::io;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use thintcp_link::Link;
pub use thintcp_link::{
    Capacity, Conditions, ConfigError, Direction, Discipline, Firewall, LinkConfig, LinkStats,
    Loss, Preset, Queue, Recording, RecordingError, Row,
};

use super::{Capabilities, Checksum, Clock, DEFAULT_MTU, Deliver, Device, Instant, Outgoing};
use crate::util::lock;

/// Two devices, with the impairments of `link` in each direction.
/// Which packets are hit follows from `seed`.
///
/// With a [`Recording`] the first device is the server's, and each connection is a player.
pub fn pair(link: LinkConfig, seed: u64) -> Result<(Memory, Memory), ConfigError> {
    let back = link.reversed();
    asymmetric_pair(link, back, seed)
}

/// Like [`pair`], with one link from the first device to the second, and another back.
/// Each takes the half of its recording that its own `direction` names.
pub fn asymmetric_pair(
    forth: LinkConfig,
    back: LinkConfig,
    seed: u64,
) -> Result<(Memory, Memory), ConfigError> {
    let [forth, back] = Link::pair([forth, back], [seed, !seed])?.map(Lane::new);
    let clock = Clock::tokio();
    let end = |outgoing: &Shared, incoming: &Shared| Memory {
        outgoing: Arc::clone(outgoing),
        incoming: Arc::clone(incoming),
        clock,
        icmp_error: None,
    };
    Ok((end(&forth, &back), end(&back, &forth)))
}

/// One end of a [`pair`]. If the other end is dropped, what is sent is lost.
#[derive(Debug)]
pub struct Memory {
    outgoing: Shared,
    incoming: Shared,
    clock: Clock,
    /// The link's answer to the last packet that exceeded its MTU.
    icmp_error: Option<Vec<u8>>,
}

impl Memory {
    /// A view of the counters of the link that this device sends into.
    pub fn monitor(&self) -> Monitor {
        Monitor(Arc::clone(&self.outgoing))
    }
}

/// Reads a link's counters while a stack owns the device.
#[derive(Debug, Clone)]
pub struct Monitor(Shared);

impl Monitor {
    /// The counters so far.
    pub fn stats(&self) -> LinkStats {
        lock(&self.0).link.stats()
    }
}

type Shared = Arc<Mutex<Lane>>;

#[derive(Debug)]
struct Lane {
    link: Link,
    receiver: Option<Waker>,
    abandoned: bool,
}

impl Lane {
    fn new(link: Link) -> Shared {
        Arc::new(Mutex::new(Self {
            link,
            receiver: None,
            abandoned: false,
        }))
    }
}

impl Device for Memory {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            clock: self.clock,
            ..Capabilities::new(DEFAULT_MTU)
        }
    }

    fn receive(&mut self, now: Instant, deliver: Deliver<'_>) -> io::Result<()> {
        let packet = self
            .icmp_error
            .take()
            .or_else(|| lock(&self.incoming).link.receive(now));
        deliver(
            &packet.ok_or(io::ErrorKind::WouldBlock)?,
            Checksum::Unverified,
        );
        Ok(())
    }

    fn send(&mut self, now: Instant, packet: Outgoing<'_>) -> io::Result<()> {
        let mut lane = lock(&self.outgoing);
        if lane.abandoned {
            return Err(io::ErrorKind::NotConnected.into());
        }
        let arrival = lane.link.next_deadline();
        if let Some(answer) = lane.link.send(now, packet.bytes.to_vec()) {
            self.icmp_error = Some(answer);
        }
        if lane.link.next_deadline() != arrival
            && let Some(receiver) = &lane.receiver
        {
            receiver.wake_by_ref();
        }
        Ok(())
    }

    fn set_waker(&mut self, waker: Waker) {
        lock(&self.incoming).receiver = Some(waker);
    }

    fn next_deadline(&self) -> Option<Instant> {
        match self.icmp_error {
            Some(_) => Some(Instant::ZERO),
            None => lock(&self.incoming).link.next_deadline(),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        lock(&self.incoming).abandoned = true;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_first_device_sends_down_a_recording_and_the_second_up() {
        let file = "time_ms,down_ms,down_loss,up_ms,up_loss\n0,30,0,70,0";
        let mut link = LinkConfig::default();
        link.recording = Some(Recording::from_csv(file.as_bytes()).unwrap());
        let (server, player) = pair(link, 1).unwrap();
        for (from, to, delay) in [(&server, &player, 30), (&player, &server, 70)] {
            lock(&from.outgoing).link.send(Instant::ZERO, vec![0]);
            let arrival = Instant::ZERO + Duration::from_millis(delay);
            assert_eq!(to.next_deadline(), Some(arrival));
        }
    }
}
