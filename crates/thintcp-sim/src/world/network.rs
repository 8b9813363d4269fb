//! Packets on their way: out of hosts, over links and through routers.

use std::mem;
use std::ops::Range;
use std::time::Duration;

use thintcp_core::follow::Outgoing;
use thintcp_core::{Checksum, Instant};
use thintcp_link::{Dropped, Link, LinkStats, Summary};

use super::address::Address;
use super::agenda::{Alarm, Event};
use super::flow::Side;
use super::{Phase, Watch, World};
use crate::latency::Latencies;
use crate::report::{HopTally, Series};
use crate::scenario::{Hop, Node, Traffic};

/// A host whose deadline has passed already waits this long, so that time always moves.
const SHORTEST_SLEEP: Duration = Duration::from_micros(1);

/// One direction of a link, with its measurements.
pub(super) struct Wire {
    pub(super) link: Link,
    alarm: Alarm,
    /// The link's counters when the measured time began.
    baseline: Option<LinkStats>,
    tally: HopTally,
    detail: Option<Box<WireDetail>>,
}

#[derive(Default)]
struct WireDetail {
    waits: Latencies,
    /// The time series' present step, and the link's counters when it began.
    step: HopTally,
    baseline: LinkStats,
}

impl Wire {
    /// The two directions of a link that so many `players` cross.
    pub(super) fn pair(
        hops: &[Hop; 2],
        players: Option<u32>,
        seeds: [u64; 2],
        watch: &Watch,
    ) -> [Self; 2] {
        let configs = hops.each_ref().map(|hop| {
            let mut config = hop.config.clone();
            config.players = players;
            config
        });
        let links = Link::pair(configs, seeds).expect("the scenario was checked");
        links.map(|link| Self {
            link,
            alarm: Alarm::default(),
            baseline: None,
            tally: HopTally {
                history: watch.traced.then(Series::default),
                ..HopTally::default()
            },
            detail: watch.detailed.then(Box::default),
        })
    }

    pub(super) fn begin_measuring(&mut self) {
        self.baseline = Some(self.link.stats());
    }

    pub(super) fn end_measuring(&mut self, measured: Range<Instant>) {
        if let Some(before) = self.baseline.take() {
            self.tally.close(&self.link, &before, measured);
        }
    }

    /// What happened in a step of the time series that ends now.
    pub(super) fn take_step(&mut self, period: Range<Instant>) -> Option<HopTally> {
        let detail = self.detail.as_mut()?;
        let before = mem::replace(&mut detail.baseline, self.link.stats());
        detail.step.close(&self.link, &before, period);
        Some(mem::take(&mut detail.step))
    }

    pub(super) fn take_waits(&mut self) -> Option<Latencies> {
        self.detail.take().map(|detail| detail.waits)
    }

    pub(super) fn into_tally(self) -> HopTally {
        self.tally
    }

    fn sample_queue(&mut self, now: Instant) -> u64 {
        let waiting = self.link.queue_len(now) as u64;
        if let Some(history) = &mut self.tally.history {
            history.push(now, waiting as f64);
        }
        waiting
    }

    fn send(&mut self, now: Instant, packet: Vec<u8>) -> Option<Vec<u8>> {
        let waiting = self.sample_queue(now);
        if self.baseline.is_some() {
            self.tally.count_offer(waiting);
        }
        if let Some(detail) = &mut self.detail {
            detail.step.count_offer(waiting);
        }
        self.link.send(now, packet)
    }

    fn receive(&mut self, now: Instant) -> Option<Vec<u8>> {
        let arrival = self.link.receive_timed(now)?;
        self.sample_queue(now);
        let is_measured = self.baseline.is_some();
        if is_measured {
            self.tally.count_delivery(&arrival);
        }
        if let Some(detail) = &mut self.detail {
            detail.step.count_delivery(&arrival);
            if is_measured {
                detail.waits.record(arrival.waited);
            }
        }
        Some(arrival.packet)
    }
}

impl World<'_> {
    pub(super) fn wake_host(&mut self, node: Node) {
        let host = &mut self.hosts[node];
        if host.alarm.rings(self.now) {
            host.endpoint.handle_timeout(self.now);
            self.touch(node);
        }
    }

    pub(super) fn touch(&mut self, node: Node) {
        if self.touched.back() != Some(&node) {
            self.touched.push_back(node);
        }
    }

    /// Lets the applications on a host react, and sends all that its stack has.
    pub(super) fn serve(&mut self, node: Node) {
        loop {
            self.take_observations(node);
            while let Some(event) = self.hosts[node].endpoint.poll_event() {
                self.react(node, event);
            }
            let Some(transmit) = self.hosts[node]
                .endpoint
                .poll_transmit(self.now, &mut self.buffer)
            else {
                break;
            };
            let packet = self.spares.copy_of(&self.buffer[..transmit.len]);
            if let Some(follower) = &mut self.hosts[node].follower {
                follower.handle_outgoing(self.now, Outgoing::new(&packet, Checksum::Trusted));
            }
            self.originate(node, packet);
        }
        self.send_copies(node);
        let host = &mut self.hosts[node];
        let deadline = host.next_deadline();
        let deadline = deadline.map(|at| {
            if at > self.now {
                at
            } else {
                self.now + SHORTEST_SLEEP
            }
        });
        host.alarm
            .set(deadline, Event::Host(node), &mut self.agenda);
    }

    fn take_observations(&mut self, node: Node) {
        let host = &mut self.hosts[node];
        host.swap_observed(&mut self.observed);
        for (at, id, observed) in self.observed.drain(..) {
            if let Some((flow, Side::Sender)) = host.owner(id) {
                let flow = &mut self.flows[flow];
                flow.connection.segments.observe(
                    at,
                    &observed,
                    &self.measured,
                    &mut self.tallies[flow.group],
                );
                let stream = flow.connection.stream(Side::Sender);
                stream.top_up(self.now, &observed, &mut host.endpoint, id);
                if let Some(trace) = flow
                    .trace
                    .as_mut()
                    .filter(|_| self.phase != Phase::Draining)
                {
                    trace.observe(at, &observed);
                }
            }
        }
    }

    pub(super) fn originate(&mut self, node: Node, packet: Vec<u8>) {
        self.packets += 1;
        self.show_tap(node, &packet);
        self.route(node, packet);
    }

    fn show_tap(&mut self, node: Node, packet: &[u8]) {
        if let Some(tap) = self
            .tap
            .as_mut()
            .filter(|_| node == self.scenario.capture_at)
        {
            tap(self.now, packet);
        }
    }

    pub(super) fn poll_wire(&mut self, hop: usize) {
        if !self.wires[hop].alarm.rings(self.now) {
            return;
        }
        if let Some(packet) = self.wires[hop].receive(self.now) {
            let node = self.scenario.topology.hops[hop].to;
            self.show_tap(node, &packet);
            self.route(node, packet);
        }
        self.tend_wire(hop);
    }

    fn tend_wire(&mut self, hop: usize) {
        while let Some(dropped) = self.wires[hop].link.take_dropped() {
            self.count_drop(&dropped);
        }
        let wire = &mut self.wires[hop];
        wire.alarm
            .set(wire.link.next_deadline(), Event::Hop(hop), &mut self.agenda);
    }

    /// Takes a packet that is at `node` one step further.
    fn route(&mut self, node: Node, packet: Vec<u8>) {
        let Some(summary) = Summary::of(&packet) else {
            return;
        };
        let destination = Address::from_ip(summary.destination.ip());
        let Some(hop) = self.routes[destination.node][node] else {
            self.arrive(destination, &summary, &packet);
            return self.spares.keep(packet);
        };
        if let Some(trace) = self
            .flow_at(summary.destination)
            .and_then(|flow| self.flows[flow].trace.as_mut())
        {
            trace.note_sequence(summary.sequence);
        }
        let answer = self.wires[hop].send(self.now, packet);
        self.tend_wire(hop);
        if let Some(too_big) = answer {
            self.show_tap(node, &too_big);
            self.route(node, too_big);
        }
    }

    fn arrive(&mut self, destination: Address, summary: &Summary, packet: &[u8]) {
        if let Some(flow) = self
            .flow_at(summary.destination)
            .map(|flow| &mut self.flows[flow])
            && let Traffic::Datagrams { .. } = self.scenario.groups[flow.group].traffic
        {
            return flow.count_received(summary.payload_len as u64, self.phase);
        }
        if let Some(follower) = &mut self.hosts[destination.node].follower {
            follower.handle_incoming(self.now, packet);
        }
        // Links discard what they damage, so checksums need no second look.
        self.hosts[destination.node]
            .endpoint
            .handle_packet(self.now, packet, Checksum::Trusted);
        self.touch(destination.node);
    }

    fn count_drop(&mut self, dropped: &Dropped) {
        let Some(summary) = Summary::of(&dropped.packet).filter(|summary| summary.payload_len > 0)
        else {
            return;
        };
        let Some(flow) = self.flow_at(summary.destination) else {
            return;
        };
        let flow = &mut self.flows[flow];
        flow.connection.dropped += u64::from(flow.connection.port == summary.destination.port());
        if let Some(trace) = flow
            .trace
            .as_mut()
            .filter(|_| self.phase == Phase::Measuring)
        {
            trace.note_drop(dropped.at, summary.sequence, summary.payload_len);
        }
    }
}
