//! The most that an offloading TUN device carries to or from a kernel socket: a peer that
//! keeps no data. It writes headers before a constant payload, and drops what it reads.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;

use rustix::event::{PollFd, PollFlags, poll};
use smoltcp::wire::{IpProtocol, Ipv4Packet, Ipv4Repr, TcpPacket, TcpRepr, TcpSeqNumber, checksum};
use thintcp_tun::device::Tun;

use crate::bulk::Meter;
use crate::library::{KERNEL, OURS};

const OFFLOAD_LEN: usize = 10;
const IP_LEN: usize = 20;
const BATCH_LEN: usize = 256 << 10;
const MSS: u16 = 1460;
const PAYLOAD_LEN: usize = 44 * MSS as usize;
/// MSS 1460, a no-op, and a window scale that makes our window 4 MB.
const SYN_OPTIONS: [u8; 8] = [2, 4, 5, 180, 1, 3, 3, 6];

/// Receives until the meter is done, and returns Gbit/s.
pub fn receive(tun: Tun) -> Option<f64> {
    let (mut peer, mut meter) = (Peer::connect(tun), Meter::local());
    loop {
        peer.wait();
        let len = peer.read()?;
        if !meter.add(len) {
            peer.resetting = true;
            peer.write(0, &[], 0);
            return Some(meter.gigabits());
        }
        if peer.kernel.is_some() {
            peer.write(0, &[], 0);
        }
    }
}

/// Sends until the kernel resets the stream.
pub fn send(tun: Tun) -> Option<f64> {
    let mut peer = Peer::connect(tun);
    loop {
        peer.read()?;
        let room = if peer.window_end > peer.next {
            peer.window_end - peer.next
        } else {
            0
        };
        if room >= usize::from(MSS) {
            let len = room.min(PAYLOAD_LEN);
            peer.write(len, &[], len);
        } else {
            peer.wait();
        }
    }
}

struct Peer {
    device: File,
    input: Vec<u8>,
    packet: Vec<u8>,
    next: TcpSeqNumber,
    window_end: TcpSeqNumber,
    /// The number that we acknowledge, and the kernel's window scale.
    kernel: Option<(TcpSeqNumber, u8)>,
    resetting: bool,
}

impl Peer {
    fn connect(tun: Tun) -> Self {
        let mut peer = Self {
            device: OwnedFd::from(tun).into(),
            input: vec![0; OFFLOAD_LEN + usize::from(u16::MAX)],
            packet: vec![7; OFFLOAD_LEN + IP_LEN + 20 + PAYLOAD_LEN],
            next: TcpSeqNumber(0),
            window_end: TcpSeqNumber(0),
            kernel: None,
            resetting: false,
        };
        peer.write(1, &SYN_OPTIONS, 0);
        peer
    }

    fn wait(&self) {
        poll(&mut [PollFd::new(&self.device, PollFlags::IN)], None).unwrap();
    }

    /// Takes a batch of packets, and returns how much data they brought. `None` at a reset.
    fn read(&mut self) -> Option<usize> {
        let mut data_len = 0;
        while data_len < BATCH_LEN
            && let Ok(len) = self.device.read(&mut self.input)
        {
            let ip = Ipv4Packet::new_checked(&self.input[OFFLOAD_LEN..len]);
            let Some(ip) = ip.ok().filter(|ip| ip.version() == 4) else {
                continue;
            };
            let tcp = TcpPacket::new_checked(ip.payload()).unwrap();
            (!tcp.rst()).then_some(())?;
            if let Some((next, _)) = self
                .kernel
                .as_mut()
                .filter(|(next, _)| *next == tcp.seq_number())
            {
                *next += tcp.payload().len();
                data_len += tcp.payload().len();
            }
            let scale = self.kernel.map_or(0, |(_, scale)| scale);
            self.window_end = tcp.ack_number() + (usize::from(tcp.window_len()) << scale);
            if tcp.syn() {
                let (from, to) = (ip.src_addr().into(), ip.dst_addr().into());
                let trusted = smoltcp::phy::ChecksumCapabilities::ignored();
                let scale = TcpRepr::parse(&tcp, &from, &to, &trusted)
                    .unwrap()
                    .window_scale;
                self.kernel = Some((tcp.seq_number() + 1, scale.unwrap()));
            }
        }
        Some(data_len)
    }

    /// Sends a segment that takes up `numbers` sequence numbers.
    fn write(&mut self, numbers: usize, options: &[u8], payload_len: usize) {
        let tcp_header_len = 20 + options.len();
        let header = Ipv4Repr {
            src_addr: OURS,
            dst_addr: *KERNEL.ip(),
            next_header: IpProtocol::Tcp,
            payload_len: tcp_header_len + payload_len,
            hop_limit: 64,
        };
        let packet = &mut self.packet[..OFFLOAD_LEN + IP_LEN + header.payload_len];
        let (offload, ip) = packet.split_at_mut(OFFLOAD_LEN);
        // The checksum is left to the kernel, and so is cutting TCP over IPv4 at the MSS.
        offload[..2].copy_from_slice(&[1, u8::from(payload_len > MSS.into())]);
        let fields = [(IP_LEN + tcp_header_len) as u16, MSS, IP_LEN as u16, 16];
        offload[2..].copy_from_slice(fields.map(u16::to_ne_bytes).as_flattened());
        header.emit(
            &mut Ipv4Packet::new_unchecked(&mut *ip),
            &Default::default(),
        );

        let mut tcp = TcpPacket::new_unchecked(&mut ip[IP_LEN..]);
        tcp.set_src_port(50_000);
        tcp.set_dst_port(KERNEL.port());
        tcp.set_seq_number(self.next);
        tcp.set_ack_number(self.kernel.map_or(TcpSeqNumber(0), |(ack, _)| ack));
        tcp.set_header_len(tcp_header_len as u8);
        tcp.clear_flags();
        tcp.set_syn(self.kernel.is_none());
        tcp.set_ack(self.kernel.is_some());
        tcp.set_rst(self.resetting);
        tcp.set_window_len(u16::MAX);
        tcp.options_mut().copy_from_slice(options);
        let len = header.payload_len as u32;
        tcp.set_checksum(checksum::pseudo_header_v4(
            &OURS,
            KERNEL.ip(),
            IpProtocol::Tcp,
            len,
        ));
        self.device.write_all(packet).unwrap();
        self.next += numbers;
    }
}
