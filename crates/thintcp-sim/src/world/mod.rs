//! One simulation: real endpoints and links, driven by an agenda of events.

mod address;
mod agenda;
mod applications;
mod datagram;
mod flow;
mod host;
mod network;
mod players;
mod sampling;
mod segments;
mod shadow;
mod spares;
mod stream;

use std::collections::{HashMap, VecDeque};
use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use thintcp_core::Instant;

use self::address::Address;
use self::agenda::{Agenda, Event};
use self::flow::{Flow, Side};
use self::host::{Host, Observed};
use self::network::Wire;
use self::players::Roster;
use self::sampling::Sampler;
use self::spares::Spares;
use crate::report::{Outcome, SenderCounts, Tally};
use crate::scenario::{Node, Scenario, Traffic};

/// After the measured time, traffic goes on for at most this long, so that the
/// slowest messages are not the ones that go uncounted.
const MAX_DRAIN: Duration = Duration::from_secs(60);
const DRAIN_STEP: Duration = Duration::from_millis(100);
const FIRST_PORT: u16 = 7000;
const BACKLOG: usize = 1 << 16;

pub(crate) type Tap<'a> = &'a mut dyn FnMut(Instant, &[u8]);

/// What to record beyond the figures.
#[derive(Default)]
pub(crate) struct Watch<'a> {
    /// What the plots need.
    pub(crate) traced: bool,
    /// What the tidy tables need.
    pub(crate) detailed: bool,
    /// Sees each packet that the scenario's `capture_at` sends or receives.
    pub(crate) tap: Option<Tap<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    WarmingUp,
    Measuring,
    Draining,
    Over,
}

/// Each part draws from a stream of its own, so that changing one leaves the others' luck alone.
#[derive(Clone, Copy)]
enum Part {
    Host,
    Hop,
    Flow { group: usize },
}

fn rng_for(seed: u64, part: Part, index: usize) -> Rng {
    let part = match part {
        Part::Host => 0,
        Part::Hop => 1,
        Part::Flow { group } => 2 + group as u64,
    };
    [part, index as u64]
        .into_iter()
        .fold(Rng::with_seed(seed).fork(), |mut rng, salt| {
            Rng::with_seed(rng.u64(..) ^ salt).fork()
        })
}

/// The seeds of a link's two directions.
pub(crate) fn link_seeds(seed: u64, link: usize) -> [u64; 2] {
    [0, 1].map(|way| rng_for(seed, Part::Hop, 2 * link + way).u64(..))
}

/// What a flow draws before anything happens to it, so that loss cannot change its traffic.
pub(crate) struct Draw {
    pub(crate) start: Duration,
    /// For the messages of its sender, and of its receiver.
    pub(crate) seeds: [u64; 2],
    rng: Rng,
}

impl Draw {
    pub(crate) fn new(scenario: &Scenario, seed: u64, group: usize, member: u32) -> Self {
        let mut rng = rng_for(seed, Part::Flow { group }, member as usize);
        let group = &scenario.groups[group];
        Self {
            start: group.start + group.spread.mul_f64(rng.f64()),
            seeds: [rng.u64(..), rng.u64(..)],
            rng,
        }
    }
}

pub(crate) struct World<'a> {
    scenario: &'a Scenario,
    now: Instant,
    phase: Phase,
    measured: Range<Instant>,
    agenda: Agenda,
    hosts: Vec<Host>,
    wires: Vec<Wire>,
    /// The next hop, by destination and then by the node where the packet is.
    routes: Vec<Vec<Option<usize>>>,
    flows: Vec<Flow>,
    roster: Roster,
    /// The flows of receivers that share their address, and differ only in their ports.
    sharing_address: HashMap<SocketAddr, usize>,
    /// Flows that keep the run going; it ends early when the last has finished.
    unfinished: usize,
    tallies: Vec<Tally>,
    /// For each group, what its follower had counted when last asked.
    shadow_counts: Vec<SenderCounts>,
    /// Hosts that have been touched, and may have something to send.
    touched: VecDeque<Node>,
    spares: Spares,
    packets: u64,
    buffer: Vec<u8>,
    observed: Observed,
    tap: Option<Tap<'a>>,
    sampler: Option<Sampler>,
}

impl<'a> World<'a> {
    pub(crate) fn new(scenario: &'a Scenario, seed: u64, watch: Watch<'a>) -> Self {
        let nodes = 0..scenario.topology.names.len();
        // Only a capture's reader looks at checksums.
        let mut endpoint = scenario.endpoint.clone();
        endpoint.checksum_offload = watch.tap.is_none();
        let host = |node| Host::new(scenario, node, &endpoint, rng_for(seed, Part::Host, node));
        let roster = Roster::new(scenario);
        let (links, _) = scenario.topology.hops.as_chunks();
        let wires = links.iter().enumerate().flat_map(|(link, hops)| {
            Wire::pair(hops, roster.count(link), link_seeds(seed, link), &watch)
        });
        let start = Instant::ZERO + scenario.warm_up;
        let mut world = Self {
            scenario,
            now: Instant::ZERO,
            phase: Phase::WarmingUp,
            measured: start..start + scenario.duration,
            agenda: Agenda::default(),
            hosts: nodes.clone().map(host).collect(),
            wires: wires.collect(),
            routes: nodes
                .map(|node| scenario.topology.routes_to(node))
                .collect(),
            flows: Vec::new(),
            roster,
            sharing_address: HashMap::new(),
            unfinished: 0,
            tallies: vec![Tally::default(); scenario.groups.len()],
            shadow_counts: vec![SenderCounts::default(); scenario.groups.len()],
            touched: VecDeque::new(),
            spares: Spares::default(),
            packets: 0,
            buffer: vec![0; scenario.endpoint.mtu.into()],
            observed: Observed::new(),
            tap: watch.tap,
            sampler: watch.detailed.then(Sampler::default),
        };
        for group in 0..scenario.groups.len() {
            world.add_group(group, seed, watch.traced);
        }
        world.agenda.add(Instant::ZERO, Event::Progress);
        world.agenda.add(world.measured.start, Event::WarmedUp);
        world.agenda.add(world.measured.end, Event::End);
        world
    }

    fn add_group(&mut self, index: usize, seed: u64, traced: bool) {
        let group = &self.scenario.groups[index];
        let address = self.sender_address(index);
        let listening =
            self.hosts[group.from]
                .endpoint
                .listen(address, BACKLOG, Some(group.sender.clone()));
        listening.expect("each group has its own port, and a checked configuration");

        let traceable = traced && !group.traffic.is_background();
        for member in 0..group.count {
            let draw = Draw::new(self.scenario, seed, index, member);
            let start = Instant::ZERO + draw.start;
            let mut flow = Flow::new(index, member, draw);
            flow.trace = (traceable && member == 0).then(Box::default);
            self.agenda.add(start, Event::Start(self.flows.len()));
            if let Some(stop) = group.stop {
                self.agenda
                    .add(Instant::ZERO + stop, Event::Stop(self.flows.len()));
            }
            self.unfinished += usize::from(!group.traffic.is_background());
            self.flows.push(flow);
        }
    }

    fn sender_address(&self, group: usize) -> SocketAddr {
        let address = Address {
            node: self.scenario.groups[group].from,
            flow: None,
        };
        SocketAddr::new(address.to_ip(self.scenario.ipv6), FIRST_PORT + group as u16)
    }

    /// Runs to the end, and now and then tells `progress` the share that is done.
    pub(crate) fn run(mut self, mut progress: impl FnMut(f64)) -> Outcome {
        let length = self.measured.end - Instant::ZERO;
        while self.phase != Phase::Over
            && let Some((now, event)) = self.agenda.pop()
        {
            self.sample_until(now);
            self.now = now;
            match event {
                Event::Hop(hop) => self.poll_wire(hop),
                Event::Host(node) => self.wake_host(node),
                Event::Write(flow, side) => self.write_when_due(flow, side),
                Event::Start(flow) => self.start(flow),
                Event::Stop(flow) => self.stop(flow),
                Event::WarmedUp => self.begin_measuring(),
                Event::End => self.end_measuring(),
                Event::CheckDrained => self.check_drained(),
                Event::Progress => {
                    progress((now - Instant::ZERO).div_duration_f64(length));
                    self.agenda
                        .add(now + (length / 100).max(DRAIN_STEP), Event::Progress);
                }
            }
            while let Some(node) = self.touched.pop_front() {
                self.serve(node);
            }
        }
        self.outcome()
    }

    fn begin_measuring(&mut self) {
        if self.phase == Phase::WarmingUp {
            self.end_step(self.now);
            (0..self.flows.len()).for_each(|flow| self.collect_counts(flow));
            self.collect_shadow_counts();
            self.wires.iter_mut().for_each(Wire::begin_measuring);
            self.phase = Phase::Measuring;
        }
    }

    fn end_measuring(&mut self) {
        if self.phase == Phase::Draining {
            return;
        }
        self.end_step(self.now);
        self.measured.end = self.now;
        self.collect_shadow_counts();
        for flow in 0..self.flows.len() {
            self.collect_counts(flow);
            self.collect_loss(flow);
        }
        for wire in &mut self.wires {
            wire.end_measuring(self.measured.clone());
        }
        self.phase = Phase::Draining;
        self.agenda.add(self.now, Event::CheckDrained);
    }

    fn check_drained(&mut self) {
        let end = self.measured.end;
        if self.now - end < MAX_DRAIN && self.flows.iter().any(|flow| flow.connection.owes(end)) {
            self.agenda.add(self.now + DRAIN_STEP, Event::CheckDrained);
        } else {
            self.phase = Phase::Over;
        }
    }

    fn sender_info(&self, flow: usize) -> Option<thintcp_core::Info> {
        let id = self.flows[flow].connection.id(Side::Sender)?;
        self.hosts[self.node(flow, Side::Sender)]
            .endpoint
            .info(id)
            .ok()
    }

    /// Adds what the flow's sender has done since the last call, if that was measured time.
    fn collect_counts(&mut self, flow: usize) {
        let Some(info) = self.sender_info(flow) else {
            return;
        };
        let counts = self.flows[flow].connection.take_counts(&info);
        if self.phase == Phase::Measuring {
            self.tallies[self.flows[flow].group].sent += counts;
        }
    }

    /// Sets the sender's estimate of its losses against the truth, once for each connection.
    fn collect_loss(&mut self, flow: usize) {
        if self.phase == Phase::Measuring
            && let Some(info) = self.sender_info(flow)
        {
            let Flow {
                group, connection, ..
            } = &self.flows[flow];
            let tally = &mut self.tallies[*group];
            tally
                .loss
                .record(&info, connection.shadow_copies, connection.dropped);
            tally.held_by_receiver |=
                !info.in_recovery && info.in_flight + 3 * u64::from(info.mss) > info.peer_window;
        }
    }

    fn outcome(mut self) -> Outcome {
        let mut traces = Vec::new();
        let mut detail = self.sampler.map(|sampler| sampler.detail);
        for flow in &mut self.flows {
            let tally = &mut self.tallies[flow.group];
            flow.connection.abandon(self.now, &self.measured, tally);
            let goodput = flow.settle(&self.measured, tally);
            if let Some(detail) = &mut detail {
                detail.goodputs.push((flow.group, flow.member, goodput));
            }
            let sized = matches!(
                self.scenario.groups[flow.group].traffic,
                Traffic::Transfer(Some(_))
            );
            tally.unfinished +=
                u64::from(sized && flow.finished.is_none_or(|at| at > self.measured.end));
            traces.extend(flow.trace.take().map(|trace| (flow.group, *trace)));
        }
        if let Some(detail) = &mut detail {
            detail.waits = self.wires.iter_mut().filter_map(Wire::take_waits).collect();
        }
        Outcome {
            groups: self.tallies,
            hops: self.wires.into_iter().map(Wire::into_tally).collect(),
            traces,
            packets: self.packets,
            measured: self.measured.end - self.measured.start,
            detail,
        }
    }
}
