//! What the programs at the two ends of each flow do.

use std::mem;
use std::net::SocketAddr;
use std::time::Duration;

use thintcp_core::{ConnectionId, Event as Socket};
use thintcp_settings::Time;

use super::address::Address;
use super::agenda::Event;
use super::datagram::datagram;
use super::flow::Side;
use super::{FIRST_PORT, Phase, World};
use crate::scenario::{Group, Node, Traffic};
use crate::traffic::Distribution;

/// How a connection is let go.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Close,
    Reset,
}

impl<'a> World<'a> {
    fn group(&self, flow: usize) -> &'a Group {
        &self.scenario.groups[self.flows[flow].group]
    }

    pub(super) fn node(&self, flow: usize, side: Side) -> Node {
        match side {
            Side::Sender => self.group(flow).from,
            Side::Receiver => self.group(flow).to,
        }
    }

    /// The flow whose receiver is at this address and port.
    pub(super) fn flow_at(&self, receiver: SocketAddr) -> Option<usize> {
        let flow = Address::from_ip(receiver.ip()).flow?;
        if self.group(flow).one_address {
            return self.sharing_address.get(&receiver).copied();
        }
        Some(flow)
    }

    /// Makes a flow's new ends known, before its first packet from them.
    fn introduce(&mut self, flow: usize, sender: SocketAddr, receiver: SocketAddr) {
        if self.group(flow).one_address {
            self.sharing_address.insert(receiver, flow);
        }
        self.enroll(flow, [sender, receiver]);
    }

    /// A flow's place in its group if they all share an address, and otherwise 0.
    fn place_at_address(&self, flow: usize) -> u32 {
        self.flows[flow].member * u32::from(self.group(flow).one_address)
    }

    fn addresses(&self, flow: usize, receiver_port: u16) -> (SocketAddr, SocketAddr) {
        let receiver = Address {
            node: self.group(flow).to,
            flow: Some(flow - self.place_at_address(flow) as usize),
        }
        .to_ip(self.scenario.ipv6);
        (
            self.sender_address(self.flows[flow].group),
            SocketAddr::new(receiver, receiver_port),
        )
    }

    pub(super) fn start(&mut self, flow: usize) {
        if self.flows[flow].finished.is_some() {
            return;
        }
        let group = self.group(flow);
        if let Traffic::Datagrams {
            rate,
            size,
            periods,
        } = group.traffic
        {
            return self.send_datagram(flow, rate, size, periods);
        }
        let (sender, receiver) = self.addresses(flow, 0);
        let host = &mut self.hosts[group.to];
        let Ok(id) = host.endpoint.connect(
            self.now,
            Some(receiver),
            sender,
            Some(group.receiver.clone()),
        ) else {
            return self.fail(flow);
        };
        host.adopt(id, flow, Side::Receiver);
        let connection = &mut self.flows[flow].connection;
        connection.opened = self.now;
        connection.port = host.endpoint.addrs(id).map_or(0, |(local, _)| local.port());
        connection.ids[Side::Receiver as usize] = Some(id);
        let receiver = SocketAddr::new(receiver.ip(), connection.port);
        self.introduce(flow, sender, receiver);
        self.touch(group.to);
    }

    fn send_datagram(
        &mut self,
        index: usize,
        rate: u64,
        size: u16,
        periods: Option<[Distribution<Time>; 2]>,
    ) {
        let port = FIRST_PORT + self.place_at_address(index) as u16;
        let (from, to) = self.addresses(index, port);
        if self.flows[index].busy_since.is_none() {
            self.introduce(index, from, to);
        }
        self.originate(self.group(index).from, datagram(from, to, size));

        let flow = &mut self.flows[index];
        flow.busy_since.get_or_insert(self.now);
        let mut next =
            self.now + Duration::from_nanos((u64::from(size) * 8_000_000_000).div_ceil(rate));
        if let Some([on, off]) = periods {
            let on_until = *flow
                .on_until
                .get_or_insert_with(|| self.now + on.sample(&mut flow.rng).0);
            if next >= on_until {
                next += off.sample(&mut flow.rng).0;
                flow.on_until = None;
            }
        }
        self.agenda.add(next, Event::Start(index));
    }

    pub(super) fn stop(&mut self, flow: usize) {
        match self.group(flow).traffic {
            Traffic::Messages { .. } => self.flows[flow]
                .connection
                .streams
                .iter_mut()
                .for_each(|stream| stream.stop()),
            _ => self.release(flow, Ending::Reset),
        }
        self.finish(flow);
    }

    pub(super) fn react(&mut self, node: Node, event: Socket) {
        let id = match event {
            Socket::Acceptable(listener) => {
                while let Ok(id) = self.hosts[node].endpoint.accept(listener) {
                    self.accept(node, id);
                }
                return;
            }
            Socket::Connected(id)
            | Socket::Readable(id)
            | Socket::Writable(id)
            | Socket::Failed(id) => id,
            _ => return,
        };
        let Some((flow, side)) = self.hosts[node].owner(id) else {
            return;
        };
        match event {
            Socket::Connected(_) => self.begin_writing(flow, side),
            Socket::Readable(_) => self.read(flow, side, id),
            Socket::Writable(_) => self.write(flow, side),
            _ => self.fail(flow),
        }
    }

    fn accept(&mut self, node: Node, id: ConnectionId) {
        let ends = self.hosts[node].endpoint.addrs(id).ok();
        let awaited = ends.and_then(|(_, remote)| {
            let flow = self.flow_at(remote)?;
            let connection = &self.flows[flow].connection;
            (connection.port == remote.port() && connection.id(Side::Sender).is_none())
                .then_some(flow)
        });
        let host = &mut self.hosts[node];
        let Some(flow) = awaited else {
            return host.endpoint.abort(id);
        };
        host.adopt(id, flow, Side::Sender);
        self.flows[flow].connection.ids[Side::Sender as usize] = Some(id);
        if let (Some(trace), Ok(info)) = (&mut self.flows[flow].trace, host.endpoint.info(id)) {
            trace.last_window = Some((info.cwnd, info.ssthresh));
        }
        self.begin_writing(flow, Side::Sender);
        self.read(flow, Side::Sender, id);
    }

    fn begin_writing(&mut self, index: usize, side: Side) {
        let group = self.group(index);
        let (traffic, flow) = (&group.traffic, &mut self.flows[index]);
        let opened = flow.connection.opened;
        let (stream, seed) = (flow.connection.stream(side), flow.seeds[side as usize]);
        if side == Side::Sender && traffic.is_bulk() {
            stream.keep_ahead(self.scenario.endpoint.mtu.into());
        }
        match (traffic, side) {
            _ if flow.finished.is_some() => {}
            (Traffic::Messages { messages, .. }, Side::Sender) => {
                let origin = if group.own_clock { opened } else { self.now };
                let missed = self.now - origin;
                let writes = (messages.writes(seed)).skip_while(move |it| it.write.at < missed);
                stream.follow(origin, Box::new(writes))
            }
            (
                Traffic::Messages {
                    reply: Some(reply), ..
                },
                Side::Receiver,
            ) => stream.follow(self.now, reply.writes(seed)),
            (Traffic::Transfer(bytes), Side::Sender) => stream.offer(bytes.unwrap_or(u64::MAX)),
            (Traffic::Exchanges { request, .. }, Side::Receiver) => stream.offer(*request),
            _ => {}
        }
        if side == Side::Sender && !traffic.is_background() && flow.finished.is_none() {
            flow.busy_since = Some(self.now);
        }
        self.write(index, side);
    }

    pub(super) fn write_when_due(&mut self, flow: usize, side: Side) {
        if self.flows[flow]
            .connection
            .stream(side)
            .alarm
            .rings(self.now)
        {
            self.write(flow, side);
            self.touch(self.node(flow, side));
        }
    }

    /// Writes at most one new message, so that the stack sees each write by itself.
    fn write(&mut self, index: usize, side: Side) {
        let node = self.node(index, side);
        let (endpoint, flow) = (&mut self.hosts[node].endpoint, &mut self.flows[index]);
        let Some(id) = flow.connection.id(side) else {
            return;
        };
        let stream = flow.connection.stream(side);
        if !stream.flush(self.now, endpoint, id) {
            return;
        }
        if let Some(message) = stream.begin_message(self.now) {
            self.tallies[flow.group].writes +=
                u64::from(message.timed && side == Side::Sender && self.phase == Phase::Measuring);
            if !stream.flush(self.now, endpoint, id) {
                return;
            }
        }
        let due = stream.next_due().map(|due| due.max(self.now));
        stream
            .alarm
            .set(due, Event::Write(index, side), &mut self.agenda);
    }

    fn read(&mut self, index: usize, side: Side, id: ConnectionId) {
        let (node, traffic) = (self.node(index, side), &self.group(index).traffic);
        let flow = &mut self.flows[index];
        let bytes = flow
            .connection
            .stream(side.other())
            .read(&mut self.hosts[node].endpoint, id);
        let tally = &mut self.tallies[flow.group];
        if side == Side::Receiver {
            flow.count_received(bytes, self.phase);
        }
        (flow.connection).deliver(self.now, side.other(), bytes, &self.measured, tally);
        if bytes == 0 || !flow.connection.stream(side.other()).is_complete() {
            return;
        }
        match (traffic, side) {
            (Traffic::Exchanges { response, .. }, Side::Sender) => {
                flow.connection
                    .stream(side)
                    .offer(response.sample(&mut flow.rng).0.max(1));
                flow.busy_since = Some(self.now);
                self.write(index, side);
            }
            (Traffic::Exchanges { .. } | Traffic::Transfer(_), Side::Receiver) => {
                if self.phase == Phase::Measuring {
                    tally.completion.record(self.now - flow.connection.opened);
                }
                self.release(index, Ending::Close);
                self.go_on(index);
            }
            _ => {}
        }
    }

    fn fail(&mut self, flow: usize) {
        self.tallies[self.flows[flow].group].failed += 1;
        self.release(flow, Ending::Reset);
        self.go_on(flow);
    }

    /// After a connection has ended, either think before the next, or finish.
    fn go_on(&mut self, flow: usize) {
        let Traffic::Exchanges { think, .. } = self.group(flow).traffic else {
            return self.finish(flow);
        };
        let Time(pause) = think.sample(&mut self.flows[flow].rng);
        self.agenda.add(
            self.now + pause.max(Duration::from_micros(1)),
            Event::Start(flow),
        );
    }

    fn finish(&mut self, flow: usize) {
        if self.flows[flow].finished.is_some() {
            return;
        }
        self.flows[flow].finished = Some(self.now);
        self.flows[flow].rest(self.now, &self.measured);
        if !self.group(flow).traffic.is_background() {
            self.unfinished -= 1;
            if self.unfinished == 0 {
                self.agenda.add(self.now, Event::End);
            }
        }
    }

    fn release(&mut self, flow: usize, ending: Ending) {
        self.collect_counts(flow);
        self.collect_loss(flow);
        self.flows[flow].rest(self.now, &self.measured);
        let mut connection = mem::take(&mut self.flows[flow].connection);
        connection.abandon(
            self.now,
            &self.measured,
            &mut self.tallies[self.flows[flow].group],
        );
        for side in Side::BOTH {
            let Some(id) = connection.id(side) else {
                continue;
            };
            let node = self.node(flow, side);
            let host = &mut self.hosts[node];
            host.disown(id);
            match ending {
                Ending::Close => host.endpoint.close(id),
                Ending::Reset => host.endpoint.abort(id),
            }
            self.touch(node);
        }
    }
}
