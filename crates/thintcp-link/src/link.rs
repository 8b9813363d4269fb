//! Queue, wire and delay, put together.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use fastrand::Rng;
use thintcp_core::{Instant, router};

use crate::firewall::Inspector;
use crate::loss::{LossProcess, chance};
use crate::players::Players;
use crate::policer::Policer;
use crate::queue::{Backlog, Waiting};
use crate::stats::Ledger;
use crate::summary::{carries_data, flow};
use crate::table::{Ends, Shared, Table};
use crate::transmitter::Transmitter;
use crate::{Conditions, ConfigError, DropCause, Dropped, LinkConfig, LinkStats, Stretch, Summary};

/// One direction of a link. Times given to it must not go backwards.
#[derive(Debug)]
pub struct Link {
    config: LinkConfig,
    rng: Rng,
    firewall: Option<Shared<Inspector>>,
    /// The other direction's, which must see the ACKs that this one carries.
    opposite_firewall: Option<Shared<Inspector>>,
    policer: Option<Policer>,
    players: Shared<Players>,
    backlog: Backlog,
    loss: LossProcess,
    ledger: Ledger,
    transmitter: Option<Transmitter>,
    /// The arrival time of the last packet that keeps its place in line.
    last_in_order: Instant,
    /// The same for each player of a recording, who has a line of their own.
    last_of_player: Table<Instant>,
    /// Packets under way, by arrival time.
    travelling: VecDeque<Arrival>,
}

/// A packet at the far end of a link.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Arrival {
    /// When it got there.
    pub at: Instant,
    /// How long it waited in the queue, until the wire began to send it.
    pub waited: Duration,
    /// The packet.
    pub packet: Vec<u8>,
}

impl Link {
    /// An empty link, whose random choices follow from `seed`.
    pub fn new(config: LinkConfig, seed: u64) -> Result<Self, ConfigError> {
        config.validate()?;
        Ok(Self {
            rng: Rng::with_seed(seed).fork(),
            firewall: (config.firewall).map(|rule| Shared::new(Inspector::new(rule))),
            opposite_firewall: None,
            policer: (config.police).map(|rate| Policer::new(rate, config.police_burst)),
            players: Shared::default(),
            backlog: Backlog::new(&config.queue, seed),
            loss: LossProcess::new(config.loss.clone()),
            ledger: Ledger {
                stats: LinkStats::default(),
                kept: config.keep_dropped.then(VecDeque::new),
            },
            transmitter: Transmitter::new(&config),
            last_in_order: Instant::ZERO,
            last_of_player: Table::default(),
            travelling: VecDeque::new(),
            config,
        })
    }

    /// The two directions of one link, each with its settings and its seed.
    ///
    /// They agree on where each player is in a recording, and a firewall in
    /// one sees the ACKs in the other.
    pub fn pair(configs: [LinkConfig; 2], seeds: [u64; 2]) -> Result<[Self; 2], ConfigError> {
        let [forth, back] = configs;
        let (mut forth, mut back) = (Self::new(forth, seeds[0])?, Self::new(back, seeds[1])?);
        back.players = forth.players.clone();
        back.opposite_firewall = forth.firewall.clone();
        forth.opposite_firewall = back.firewall.clone();
        Ok([forth, back])
    }

    /// Says which player, counting from 0, the connection between these two ends belongs to.
    /// Otherwise each new connection is the next player.
    pub fn assign_player(&self, ends: [SocketAddr; 2], player: u32) {
        self.players.lock().assign(ends, player);
    }

    /// The part of the recording, if there is one, for the connection between these two ends.
    pub fn stretch(&self, ends: [SocketAddr; 2]) -> Option<Stretch> {
        let recording = self.config.recording.as_ref()?;
        let start = self.players.lock().start(ends, self.config.players);
        Some(recording.stretch(start, self.config.direction))
    }

    /// Gives the link an IP packet.
    ///
    /// If it exceeds the MTU, this returns the ICMP error to hand back to the
    /// sender. The error comes from the packet's destination address.
    pub fn send(&mut self, now: Instant, packet: Vec<u8>) -> Option<Vec<u8>> {
        self.ledger.offered(&packet);
        if let Some(mtu) = self.config.mtu.filter(|&mtu| packet.len() > mtu.into()) {
            let answer = Summary::of(&packet)
                .filter(|_| !self.config.black_hole)
                .and_then(|summary| router::packet_too_big(&packet, summary.destination.ip(), mtu));
            self.ledger.drop(now, DropCause::TooBig, packet);
            return answer;
        }
        if let Some(cause) = self.refusal(now, &packet) {
            self.ledger.drop(now, cause, packet);
            return None;
        }
        self.serve_queue(now);
        let Some(wire) = &mut self.transmitter else {
            self.transmit(now, packet, Duration::ZERO);
            return None;
        };
        let idle_packets = wire.idle_bits(now) / (8 * packet.len().max(1)) as f64;
        if self.backlog.len() == 0 {
            wire.skip_to(now);
        }
        self.backlog
            .push(now, packet, idle_packets, &mut self.rng, &mut self.ledger);
        self.serve_queue(now);
        let longest = &mut self.ledger.stats.longest_queue;
        *longest = self.backlog.len().max(*longest);
        None
    }

    /// The next packet that has reached the far end by `now`.
    pub fn receive(&mut self, now: Instant) -> Option<Vec<u8>> {
        self.receive_timed(now).map(|arrival| arrival.packet)
    }

    /// Like [`receive`](Self::receive), with the packet's times.
    pub fn receive_timed(&mut self, now: Instant) -> Option<Arrival> {
        self.serve_queue(now);
        if self.travelling.front()?.at > now {
            return None;
        }
        self.ledger.stats.delivered += 1;
        self.travelling.pop_front()
    }

    /// The packet under way that has `ahead` others before it.
    #[deprecated(note = "it no longer speeds anything up")]
    pub fn look_ahead(&self, ahead: usize) -> Option<&[u8]> {
        self.travelling.get(ahead).map(|it| &it.packet[..])
    }

    /// When to call [`receive`](Self::receive) next. It may be early, but is
    /// never late; `None` means that the link is empty.
    pub fn next_deadline(&self) -> Option<Instant> {
        let travelling = self.travelling.front().map(|next| next.at);
        let Some(wire) = self.transmitter.as_ref().filter(|_| self.backlog.len() > 0) else {
            return travelling;
        };
        let queued = wire.next_start() + (self.config.delay - self.config.jitter);
        Some(travelling.map_or(queued, |arrival| arrival.min(queued)))
    }

    /// How many packets wait for the wire at `now`.
    pub fn queue_len(&mut self, now: Instant) -> usize {
        self.serve_queue(now);
        self.backlog.len()
    }

    /// The oldest dropped packet not yet taken, under [`LinkConfig::keep_dropped`].
    pub fn take_dropped(&mut self) -> Option<Dropped> {
        self.ledger.kept.as_mut()?.pop_front()
    }

    /// The counters.
    pub fn stats(&self) -> LinkStats {
        self.ledger.stats
    }

    /// The settings.
    pub fn config(&self) -> &LinkConfig {
        &self.config
    }

    fn refusal(&mut self, now: Instant, packet: &[u8]) -> Option<DropCause> {
        if let Some(firewall) = &self.firewall
            && !firewall.lock().admits(packet)
        {
            return Some(DropCause::Filtered);
        }
        let admitted = self.policer.as_mut()?.admits(now, packet);
        (!admitted).then_some(DropCause::Congestion)
    }

    /// Catches up with all that the wire did until `now`, each packet at its
    /// own time, so that a caller who comes late changes nothing.
    fn serve_queue(&mut self, now: Instant) {
        while let Some(wire) = &mut self.transmitter
            && let start = wire.next_start()
            && start <= now
            && self.backlog.len() > 0
        {
            if let Some(Waiting { since, packet }) = self.backlog.pop(start, &mut self.ledger) {
                let sent = wire.send(packet.len());
                self.transmit(sent, packet, start - since);
            }
        }
    }

    fn transmit(&mut self, now: Instant, mut packet: Vec<u8>, waited: Duration) {
        let player = self.config.recording.as_ref().map(|_| ends_of(&packet));
        let stretch = player.and_then(|ends| self.stretch(ends));
        let recorded = stretch.map_or_else(Conditions::default, |stretch| stretch.at(now));
        if let Some(cause) = self.mishap(now, &packet, recorded.loss) {
            return self.ledger.drop(now, cause, packet);
        }
        if let Some(firewall) = &self.opposite_firewall {
            firewall.lock().see_reply(&packet);
        }
        if self.config.ceten {
            router::record_error_rate(&mut packet, self.config.corruption);
        }
        let travelling = Arrival {
            at: self.arrival_time(now + recorded.delay, player),
            waited,
            packet,
        };
        if chance(&mut self.rng, self.config.duplicate) {
            self.ledger.stats.duplicated += 1;
            self.dispatch(travelling.clone());
        }
        self.dispatch(travelling);
    }

    fn mishap(&mut self, now: Instant, packet: &[u8], recorded_loss: f64) -> Option<DropCause> {
        if self.config.data_only && !carries_data(packet) {
            None
        } else if self.loss.loses(now, packet, &mut self.rng)
            || chance(&mut self.rng, recorded_loss)
        {
            Some(DropCause::Loss)
        } else {
            chance(&mut self.rng, self.config.corruption).then_some(DropCause::Corruption)
        }
    }

    fn arrival_time(&mut self, start: Instant, player: Option<Ends>) -> Instant {
        let LinkConfig { delay, jitter, .. } = self.config;
        let mut arrival = start + (delay - jitter);
        if !jitter.is_zero() {
            let spread = u64::try_from(2 * jitter.as_nanos()).unwrap_or(u64::MAX);
            arrival += Duration::from_nanos(self.rng.u64(..=spread));
        }
        let last_in_order = match player {
            Some(ends) => self.last_of_player.get_or(ends, || Instant::ZERO),
            None => &mut self.last_in_order,
        };
        arrival = arrival.max(*last_in_order);
        if chance(&mut self.rng, self.config.reorder) {
            self.ledger.stats.reordered += 1;
            return arrival + self.config.reorder_delay;
        }
        *last_in_order = arrival;
        arrival
    }

    fn dispatch(&mut self, new: Arrival) {
        let is_ahead = |other: &Arrival| other.at <= new.at;
        if self.travelling.back().is_none_or(is_ahead) {
            return self.travelling.push_back(new);
        }
        let place = self.travelling.partition_point(is_ahead);
        self.travelling.insert(place, new);
    }
}

/// All that is not IP counts as one connection.
fn ends_of(packet: &[u8]) -> Ends {
    flow(packet).map_or([(Ipv4Addr::UNSPECIFIED, 0).into(); 2], Into::into)
}
