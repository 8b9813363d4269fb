//! Plays some work between a stack and a thintcp peer, which acknowledges as Linux does.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use thintcp_core::{EndpointConfig, Instant, Redundancy};
use thintcp_link::{Link, LinkConfig, Loss};

use crate::tape::{Call, DATA};
use crate::work::{MESSAGE_GAP, MESSAGE_LEN, Traffic};
use crate::{Stack, Tape, Thintcp};

const DELAY: Duration = Duration::from_millis(65);

pub(crate) struct Session<'a, S> {
    tape: &'a mut Tape<S>,
    now: Instant,
    stack: S,
    deadline: Option<Instant>,
    peer: Thintcp,
    to_peer: Link,
    to_stack: Link,
    arrivals: usize,
    messages: usize,
}

impl<'a, S: Stack> Session<'a, S> {
    pub(crate) fn new(tape: &'a mut Tape<S>) -> Self {
        let work = &tape.work;
        let mut config = EndpointConfig::default();
        config.any_address = true;
        config.connection.redundancy = Redundancy::Off;
        (config.connection.send_buffer, config.connection.recv_buffer) =
            (work.config.send_buffer, work.config.recv_buffer);
        let mut peer = Thintcp::with(config);
        for index in 0..work.connections as u32 {
            peer.connect(SocketAddr::new(
                Ipv4Addr::from_bits(0x0a00_0001 + index).into(),
                50_000,
            ));
        }

        let mut link = LinkConfig::default();
        (link.delay, link.rate, link.queue.limit) = (DELAY, work.rate, 200_000);
        (link.loss, link.data_only) = (Loss::Random(work.loss), true);
        let link = || Link::new(link.clone(), 1).expect("a valid link");
        Self {
            now: Instant::ZERO,
            stack: S::new(work),
            deadline: None,
            peer,
            to_peer: link(),
            to_stack: link(),
            arrivals: 0,
            messages: 0,
            tape,
        }
    }

    pub(crate) fn run(mut self) {
        self.run_until(self.now + 4 * DELAY);
        self.carry(self.tape.work.warm_up);
        (self.tape.measured_from, self.tape.sent) = (self.tape.calls.len(), 0);
        self.carry(self.tape.work.units);
        if self.tape.work.until_idle {
            self.run_until(self.now + Duration::from_secs(60));
        }
    }

    fn carry(&mut self, units: usize) {
        let (traffic, active, goal) = (
            self.tape.work.traffic,
            self.tape.work.active,
            self.arrivals + units,
        );
        if traffic == Traffic::Messages {
            for _ in 0..units {
                // The active connections are spread over the table.
                let stride = self.tape.work.connections / active;
                assert_eq!(
                    self.write(self.messages % active * stride, MESSAGE_LEN),
                    MESSAGE_LEN
                );
                self.messages += 1;
                self.poll_stack();
                self.run_until(self.now + MESSAGE_GAP / active as u32);
            }
            return;
        }
        while self.arrivals < goal {
            if traffic == Traffic::Upload {
                while self.peer.write(self.now, 0, &DATA) > 0 {}
            } else if self.write(0, DATA.len()) > 0 {
                self.poll_stack();
                continue;
            }
            assert!(
                self.step(Instant::from_nanos(u64::MAX)),
                "the transfer stalled"
            );
        }
    }

    fn run_until(&mut self, end: Instant) {
        while self.step(end) {}
        self.now = end;
    }

    /// Goes to the next event, unless that comes after `end`.
    fn step(&mut self, end: Instant) -> bool {
        let peer_deadline = self.peer.poll(self.now, |packet| {
            _ = self.to_stack.send(self.now, packet.to_vec())
        });
        let events = [
            self.deadline,
            peer_deadline,
            self.to_peer.next_deadline(),
            self.to_stack.next_deadline(),
        ];
        let Some(next) = events.into_iter().flatten().min().filter(|&at| at <= end) else {
            return false;
        };
        self.now = self.now.max(next);
        while let Some(packet) = self.to_peer.receive(self.now) {
            self.peer.receive(self.now, &packet);
        }
        let before = self.arrivals;
        while let Some(packet) = self.to_stack.receive(self.now) {
            self.stack.receive(self.now, &packet);
            let start = self.tape.packets.len();
            self.tape.packets.extend(packet);
            self.tape
                .calls
                .push((self.now, Call::Receive(start..self.tape.packets.len())));
            self.arrivals += 1;
        }
        if self.arrivals > before || self.deadline.is_some_and(|at| at <= self.now) {
            self.poll_stack();
        }
        true
    }

    fn write(&mut self, connection: usize, len: usize) -> usize {
        let len = self.stack.write(self.now, connection, &DATA[..len]);
        if len > 0 {
            self.tape
                .calls
                .push((self.now, Call::Write { connection, len }));
        }
        len
    }

    fn poll_stack(&mut self) {
        self.tape.calls.push((self.now, Call::Poll));
        self.deadline = self.stack.poll(self.now, |packet| {
            self.tape.sent += packet.len();
            self.to_peer.send(self.now, packet.to_vec());
        });
    }
}
