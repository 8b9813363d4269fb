//! Finds out whom an incoming packet is for.

use alloc::vec;
use alloc::vec::Vec;
use core::net::IpAddr;

use super::Endpoint;
use crate::conn::{Flow, reset_for};
use crate::wire::icmp::{self, Message, Unreachable};
use crate::wire::ip;
use crate::wire::tcp::{self, Flags, Segment};
use crate::{Checksum, DropReason, Error, Instant, State, Verdict};

/// Packets that may wait to be sent outside any connection: resets, cookies, ICMP and UDP.
const MAX_REPLIES: usize = 1024;

impl Endpoint {
    /// Takes one IPv4 or IPv6 packet. It may be larger than the MTU, if the device has
    /// merged segments. No packet can cause a panic.
    #[inline]
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8], checksum: Checksum) -> Verdict {
        self.advance_clock(now);
        self.receive(packet, checksum, false)
    }

    fn receive(&mut self, packet: &[u8], checksum: Checksum, reassembled: bool) -> Verdict {
        self.route(packet, checksum, reassembled)
            .unwrap_or_else(|reason| self.discard(packet, checksum, reason))
    }

    #[cold]
    fn discard(&mut self, packet: &[u8], checksum: Checksum, reason: DropReason) -> Verdict {
        self.pass_on(packet, checksum, reason)
            .unwrap_or_else(|reason| {
                self.shared.stats.count_drop(reason);
                Verdict::Dropped(reason)
            })
    }

    #[inline(always)]
    fn route(
        &mut self,
        bytes: &[u8],
        checksum: Checksum,
        reassembled: bool,
    ) -> Result<Verdict, DropReason> {
        let packet = ip::Packet::parse(bytes)?;
        let ip::Header {
            src, dst, protocol, ..
        } = packet.header;
        if !self.shared.config.owns(dst) {
            return Err(DropReason::NotOurs);
        }
        if !ip::is_unicast(src) {
            return Err(DropReason::Malformed);
        }
        let elsewhere = |shard| Verdict::Elsewhere {
            shard,
            packet: bytes.to_vec(),
        };
        match (packet.fragment, protocol) {
            (Some(_), _) if reassembled => Err(DropReason::Fragment),
            // Only the first fragment has ports, so one shard reassembles for all.
            (Some(_), _)
                if self
                    .shared
                    .config
                    .shard
                    .is_some_and(|shard| shard.index != 0) =>
            {
                Ok(elsewhere(0))
            }
            (Some(fragment), _) => match self.fragments.insert(self.now, &packet, fragment)? {
                Some(whole) => Ok(self.receive(&whole, Checksum::Unverified, true)),
                None => Ok(Verdict::Handled),
            },
            (None, ip::TCP) => {
                let (mut segment, options) = Segment::parse(&packet, checksum)?;
                segment.tcp.read_options(options);
                let flow = Flow {
                    local_port: segment.tcp.dst_port,
                    remote_port: segment.tcp.src_port,
                    local_ip: dst,
                    remote_ip: src,
                };
                match self.other_shard(flow) {
                    Some(shard) => Ok(elsewhere(shard)),
                    None => self
                        .handle_segment(flow, &segment)
                        .map(|()| Verdict::Handled),
                }
            }
            (None, ip::ICMP_V4 | ip::ICMP_V6) => Ok(self
                .handle_icmp(&packet)?
                .map_or(Verdict::Handled, elsewhere)),
            (None, ip::UDP) => self
                .handle_datagram(bytes, &packet, checksum)
                .map(|()| Verdict::Handled),
            (None, _) => Err(DropReason::Unsupported),
        }
    }

    /// The shard that owns `flow`, unless it is this one.
    pub(super) fn other_shard(&self, flow: Flow) -> Option<usize> {
        let shard = self.shared.config.shard.as_ref()?;
        Some(shard.owner(flow.local(), flow.remote())).filter(|&owner| owner != shard.index)
    }

    /// Returns the shard that the message concerns, if it is another.
    fn handle_icmp(&mut self, packet: &ip::Packet) -> Result<Option<usize>, DropReason> {
        match Message::parse(packet)? {
            // An answer from here would make every host behind a VPN look alive.
            Message::EchoRequest(_)
                if self.unhandled.is_some()
                    && !self.shared.config.addresses.contains(&packet.header.dst) =>
            {
                return Err(DropReason::Unsupported);
            }
            Message::EchoRequest(body) => {
                let (reply, id) = (
                    icmp::echo_reply(&packet.header, body),
                    self.shared.random.bits() as u32,
                );
                for piece in ip::fragment(reply, self.shared.config.mtu.into(), id) {
                    self.queue_reply(packet.header.src, piece);
                }
            }
            Message::Error {
                problem,
                local,
                remote,
                seq,
            } => {
                let flow = Flow::new(local, remote);
                if let Some(shard) = self.other_shard(flow) {
                    return Ok(Some(shard));
                }
                let slot = self.table.find(flow).ok_or(DropReason::BadIcmp)?;
                self.drive(slot, |conn, cx| conn.handle_icmp(cx, problem, seq))?;
            }
            Message::UdpError {
                problem,
                local,
                remote,
            } => self.handle_udp_error(problem, local, remote)?,
        }
        Ok(None)
    }

    #[inline(always)]
    fn handle_segment(&mut self, flow: Flow, segment: &Segment) -> Result<(), DropReason> {
        let result = self.deliver(flow, segment);
        if result == Err(DropReason::NoConnection) {
            self.reset(segment);
        }
        result
    }

    #[inline(always)]
    fn deliver(&mut self, flow: Flow, segment: &Segment) -> Result<(), DropReason> {
        let (syn, ack, rst) = (
            segment.has(Flags::SYN),
            segment.has(Flags::ACK),
            segment.has(Flags::RST),
        );
        let opens = syn && !ack && !rst;
        let slot = match self.table.find(flow) {
            Some(slot) if opens && self.gives_way(slot, segment) => None,
            found => found,
        };
        let slot = match slot {
            Some(slot) => slot,
            None if flow.local() == flow.remote() => return Err(DropReason::Malformed),
            None => match self
                .listeners
                .find(flow.local())
                .ok_or(DropReason::NoConnection)?
            {
                listener if opens => return self.handle_syn(listener, flow, segment),
                listener if ack && !syn && !rst => self.redeem_cookie(listener, flow, segment)?,
                _ if ack => return Err(DropReason::NoConnection),
                _ if rst => return self.requests.withdraw(flow, segment),
                _ => return Err(DropReason::OutOfWindow),
            },
        };
        self.drive(slot, |conn, cx| conn.handle_segment(cx, segment))
    }

    /// Ends a finished connection if `syn` may take over its addresses.
    fn gives_way(&mut self, slot: usize, syn: &Segment) -> bool {
        let conn = &self.table[slot].conn;
        let yields = conn.state() == State::Closed || conn.yields_to(self.now, syn);
        if yields {
            self.drive(slot, |conn, _| conn.expire());
            self.table.unlink(slot);
        }
        yields
    }

    /// Answers a segment with a reset, unless it is one.
    pub(super) fn reset(&mut self, segment: &Segment) {
        if !segment.has(Flags::RST) {
            self.shared.stats.resets_sent += 1;
            self.reply(segment, reset_for(segment));
        }
    }

    /// Answers a segment without keeping any state.
    pub(super) fn reply(&mut self, to: &Segment, mut header: tcp::Header) {
        (header.src_port, header.dst_port) = (to.tcp.dst_port, to.tcp.src_port);
        let ip = ip::Header::new(to.ip.dst, to.ip.src, ip::TCP);
        let mut packet = vec![0; ip.len() + header.len()];
        tcp::emit(&ip, &header, (&[], &[]), &mut packet);
        self.queue_reply(ip.dst, packet);
    }

    pub(super) fn send_unreachable(&mut self, of: &ip::Header, what: Unreachable, packet: &[u8]) {
        let error = icmp::unreachable(of, what, packet, self.shared.config.mtu);
        self.queue_reply(of.src, error);
    }

    pub(super) fn check_reply_room(&self, packets: usize) -> Result<(), Error> {
        match self.replies.len() + packets <= MAX_REPLIES {
            true => Ok(()),
            false => Err(Error::WouldBlock),
        }
    }

    /// Without room, the packet is lost.
    pub(super) fn queue_reply(&mut self, destination: IpAddr, packet: Vec<u8>) {
        if self.replies.len() < MAX_REPLIES {
            self.replies.push_back((destination, packet));
        }
    }
}
