//! smoltcp behind the same calls: CUBIC, Nagle off, and timestamps on, so that both
//! stacks exchange the same packets.

use smoltcp::iface::{self, Interface, SocketHandle, SocketSet};
use smoltcp::phy::{self, DeviceCapabilities, Medium};
use smoltcp::socket::tcp;
use smoltcp::wire::{HardwareAddress, IpCidr};
use thintcp_core::Instant;

use crate::stack::{MTU, SERVER};
use crate::work::Traffic;
use crate::{Stack, Work};

/// smoltcp 0.14.
pub struct Smoltcp {
    interface: Interface,
    sockets: SocketSet<'static>,
    handles: Vec<SocketHandle>,
    buffer: Vec<u8>,
    /// It answers some packets at once, and these wait for the next poll.
    answers: Vec<u8>,
    answer_ends: Vec<usize>,
    reads: bool,
}

fn clock(now: Instant) -> smoltcp::time::Instant {
    smoltcp::time::Instant::from_micros((now.as_nanos() / 1000).cast_signed())
}

impl Stack for Smoltcp {
    fn new(work: &Work) -> Self {
        let mut buffer = vec![0; MTU];
        let mut interface = Interface::new(
            iface::Config::new(HardwareAddress::Ip),
            &mut Port::new(None, &mut buffer, |_| {}),
            clock(Instant::ZERO),
        );
        interface.update_ip_addrs(|addresses| {
            addresses
                .push(IpCidr::new(SERVER.ip().into(), 0))
                .expect("room for one address")
        });
        let size = if work.traffic == Traffic::Messages {
            1024
        } else {
            work.config.send_buffer
        };
        let mut sockets = SocketSet::new(Vec::new());
        let listen = |_| {
            let ring = || tcp::SocketBuffer::new(vec![0; size]);
            let mut socket = tcp::Socket::new(ring(), ring());
            socket.set_nagle_enabled(false);
            socket.set_tsval_generator(Some(|| 1));
            socket.set_congestion_control(tcp::CongestionControl::Cubic);
            socket.listen(SERVER.port()).expect("a closed socket");
            sockets.add(socket)
        };
        let handles = (0..work.connections).map(listen).collect();
        Self {
            interface,
            sockets,
            handles,
            buffer,
            answers: Vec::new(),
            answer_ends: Vec::new(),
            reads: work.traffic == Traffic::Upload,
        }
    }

    fn receive(&mut self, now: Instant, packet: &[u8]) {
        let mut port = Port::new(Some(packet), &mut self.buffer, |answer| {
            self.answers.extend_from_slice(answer);
            self.answer_ends.push(self.answers.len());
        });
        self.interface
            .poll_ingress_single(clock(now), &mut port, &mut self.sockets);
    }

    fn write(&mut self, _: Instant, connection: usize, data: &[u8]) -> usize {
        self.sockets
            .get_mut::<tcp::Socket>(self.handles[connection])
            .send_slice(data)
            .unwrap_or(0)
    }

    fn poll(&mut self, now: Instant, mut send: impl FnMut(&[u8])) -> Option<Instant> {
        let mut start = 0;
        for end in self.answer_ends.drain(..) {
            send(&self.answers[std::mem::replace(&mut start, end)..end]);
        }
        self.answers.clear();
        if self.reads {
            let socket = self.sockets.get_mut::<tcp::Socket>(self.handles[0]);
            while socket.recv_slice(&mut self.buffer).is_ok_and(|len| len > 0) {}
        }
        self.interface.poll(
            clock(now),
            &mut Port::new(None, &mut self.buffer, send),
            &mut self.sockets,
        );
        let at = self.interface.poll_at(clock(now), &self.sockets)?;
        Some(Instant::from_nanos(
            at.total_micros().cast_unsigned() * 1000,
        ))
    }
}

/// A device with at most one packet to give.
struct Port<'a, F> {
    arriving: Option<&'a [u8]>,
    buffer: &'a mut [u8],
    send: F,
}

impl<'a, F: FnMut(&[u8])> Port<'a, F> {
    fn new(arriving: Option<&'a [u8]>, buffer: &'a mut [u8], send: F) -> Self {
        Self {
            arriving,
            buffer,
            send,
        }
    }
}

struct Arrived<'a>(&'a [u8]);

impl<F: FnMut(&[u8])> phy::Device for Port<'_, F> {
    type RxToken<'a>
        = Arrived<'a>
    where
        Self: 'a;
    type TxToken<'a>
        = &'a mut Self
    where
        Self: 'a;

    fn receive(&mut self, _: smoltcp::time::Instant) -> Option<(Arrived<'_>, &mut Self)> {
        Some((Arrived(self.arriving.take()?), self))
    }

    fn transmit(&mut self, _: smoltcp::time::Instant) -> Option<&mut Self> {
        Some(self)
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        (capabilities.medium, capabilities.max_transmission_unit) = (Medium::Ip, MTU);
        capabilities
    }
}

impl phy::RxToken for Arrived<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

impl<S: FnMut(&[u8])> phy::TxToken for &mut Port<'_, S> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, write: F) -> R {
        let result = write(&mut self.buffer[..len]);
        (self.send)(&self.buffer[..len]);
        result
    }
}
