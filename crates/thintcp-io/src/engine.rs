//! An endpoint joined to its device: the packet path that the sockets and the relay share.

use std::io;
use std::net::IpAddr;
use std::task::Waker;

use thintcp_core::{Checksum, ConfigError, Endpoint, EndpointConfig, Instant, Verdict};

use crate::device::{Capabilities, Device, MAX_PACKET_LEN, Outgoing};
use crate::util::random_bytes;

/// What one call may move, so that neither a flood nor a bulk flow holds up
/// timers and thin streams for more than a fraction of a millisecond. Input gets
/// more packets than output, since each packet sent may draw an answer.
const RECEIVE_BUDGET: Budget = Budget {
    packets: 128,
    bytes: 256 << 10,
};
const TRANSMIT_BUDGET: Budget = Budget {
    packets: 64,
    bytes: 256 << 10,
};

struct Budget {
    packets: usize,
    bytes: usize,
}

impl Budget {
    /// Counts one packet, and returns whether the batch must end with it.
    fn exhausted_by(&mut self, len: usize) -> bool {
        self.packets -= 1;
        self.bytes = self.bytes.saturating_sub(len);
        self.packets == 0 || self.bytes == 0
    }
}

/// Why an [`Engine`] could not start or take new settings.
#[derive(Debug)]
pub enum SetupError {
    /// A setting is out of range.
    Config(ConfigError),
    /// The device or the system refused.
    Device(io::Error),
}

/// A packet that belongs to another shard.
pub struct Stray {
    /// The index of its owner.
    pub shard: usize,
    /// The whole IP packet.
    pub packet: Vec<u8>,
    /// What the device said of its checksum.
    pub checksum: Checksum,
}

/// Moves packets between an endpoint and a device, in bounded batches.
pub struct Engine {
    /// The protocol.
    pub endpoint: Endpoint,
    /// `None` once it is closed.
    device: Option<Box<dyn Device>>,
    capabilities: Capabilities,
    /// A copy of the endpoint's addresses, which cannot be read while it lends a payload.
    addresses: Vec<IpAddr>,
    buffer: Box<[u8]>,
    /// Packets for other shards, which the caller must pass on.
    pub strays: Vec<Stray>,
    /// Packets taken from the device.
    pub packets_received: u64,
    /// Packets that the endpoint has produced.
    pub packets_sent: u64,
    /// Packets that the device refused.
    pub send_drops: u64,
}

impl Engine {
    /// Starts an endpoint with the device's MTU and offloads. The device gets `waker`.
    pub fn new(
        mut device: Box<dyn Device>,
        config: EndpointConfig,
        waker: Waker,
    ) -> Result<Self, SetupError> {
        let capabilities = device.capabilities();
        let seed = random_bytes().map_err(SetupError::Device)?;
        let endpoint =
            Endpoint::new(fit(config, capabilities), seed).map_err(SetupError::Config)?;
        device.set_waker(waker);
        let mut engine = Self {
            endpoint,
            device: Some(device),
            capabilities,
            addresses: Vec::new(),
            buffer: vec![0; MAX_PACKET_LEN].into(),
            strays: Vec::new(),
            packets_received: 0,
            packets_sent: 0,
            send_drops: 0,
        };
        engine.claim_addresses()?;
        Ok(engine)
    }

    /// Changes the endpoint's settings, and tells the device of new addresses.
    pub fn reconfigure(&mut self, config: EndpointConfig) -> Result<(), SetupError> {
        let config = fit(config, self.capabilities);
        self.endpoint
            .reconfigure(config)
            .map_err(SetupError::Config)?;
        self.claim_addresses()
    }

    fn claim_addresses(&mut self) -> Result<(), SetupError> {
        let config = self.endpoint.config();
        self.addresses.clone_from(&config.addresses);
        let Some(device) = &mut self.device else {
            return Ok(());
        };
        device
            .claim(&config.addresses, config.any_address)
            .map_err(SetupError::Device)
    }

    /// Tells the device that the endpoint answers for no address. A carrier then opens no session.
    pub fn withdraw_addresses(&mut self) -> io::Result<()> {
        let device = self.device.as_mut();
        device.map_or(Ok(()), |device| device.claim(&[], false))
    }

    /// The time on the device's clock.
    #[inline]
    pub fn now(&self) -> Instant {
        self.capabilities.clock.now()
    }

    /// Takes a batch of packets from the device. Returns whether more may be waiting.
    pub fn receive(&mut self, now: Instant) -> io::Result<bool> {
        let Some(device) = &mut self.device else {
            return Ok(false);
        };
        let mut budget = RECEIVE_BUDGET;
        loop {
            let mut len = 0;
            let received = device.receive(now, &mut |packet, checksum| {
                len += packet.len();
                self.packets_received += 1;
                let verdict = self.endpoint.handle_packet(now, packet, checksum);
                self.strays.extend(stray(verdict, checksum));
            });
            match received {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(false),
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ if budget.exhausted_by(len) => return Ok(true),
                _ => {}
            }
        }
    }

    /// Whether the device wants [`receive`](Self::receive) called, whatever its descriptor says.
    #[inline]
    pub fn device_is_due(&self, now: Instant) -> bool {
        self.device_deadline()
            .is_some_and(|deadline| deadline <= now)
    }

    /// Runs the endpoint's timers, if any is due.
    #[inline]
    pub fn run_timers(&mut self, now: Instant) {
        if self
            .endpoint
            .next_deadline()
            .is_some_and(|deadline| deadline <= now)
        {
            self.endpoint.handle_timeout(now);
        }
    }

    /// Gives the device a batch of packets. Returns whether more may be waiting.
    pub fn transmit(&mut self, now: Instant) -> bool {
        let Some(device) = &mut self.device else {
            return false;
        };
        let mut budget = TRANSMIT_BUDGET;
        while let Some((transmit, mut rest)) =
            self.endpoint.poll_transmit_vectored(now, &mut self.buffer)
        {
            let is_ours = self.addresses.contains(&transmit.destination);
            if is_ours || !self.capabilities.vectored {
                transmit.gather(&mut self.buffer, std::mem::take(&mut rest));
            }
            let len = transmit.len - rest[0].len() - rest[1].len();
            let packet = Outgoing {
                bytes: &self.buffer[..len],
                rest,
                destination: transmit.destination,
                offload: transmit.offload,
            };
            if is_ours {
                let verdict =
                    self.endpoint
                        .handle_packet(now, &self.buffer[..len], Checksum::Trusted);
                self.strays.extend(stray(verdict, Checksum::Trusted));
            } else if device.send(now, packet).is_err() {
                self.send_drops += 1;
            }
            self.packets_sent += 1;
            if budget.exhausted_by(transmit.len) {
                return true;
            }
        }
        false
    }

    /// Resets every connection, and sends the resets.
    pub fn reset_all(&mut self) {
        self.endpoint.abort_all();
        while self.transmit(self.now()) {}
    }

    /// Drops the device. Nothing is sent or received after this.
    pub fn close_device(&mut self) {
        self.device = None;
    }

    /// The earlier of the endpoint's and the device's deadlines.
    #[inline]
    pub fn next_deadline(&self) -> Option<Instant> {
        self.endpoint
            .next_deadline()
            .into_iter()
            .chain(self.device_deadline())
            .min()
    }

    #[inline]
    fn device_deadline(&self) -> Option<Instant> {
        self.device.as_ref()?.next_deadline()
    }
}

fn fit(mut config: EndpointConfig, device: Capabilities) -> EndpointConfig {
    config.mtu = device.mtu;
    config.checksum_offload = device.offload;
    config.segmentation_offload = device.offload;
    config
}

fn stray(verdict: Verdict, checksum: Checksum) -> Option<Stray> {
    match verdict {
        Verdict::Elsewhere { shard, packet } => Some(Stray {
            shard,
            packet,
            checksum,
        }),
        _ => None,
    }
}

/// The `std::io` error that the kernel's TCP gives in the same case.
#[inline]
pub fn io_error(error: thintcp_core::Error) -> io::Error {
    use io::ErrorKind as Kind;
    use thintcp_core::Error;
    let kind = match error {
        Error::WouldBlock => return Kind::WouldBlock.into(),
        Error::Closed => Kind::NotConnected,
        Error::Reset => Kind::ConnectionReset,
        Error::Refused => Kind::ConnectionRefused,
        Error::TimedOut => Kind::TimedOut,
        Error::Aborted => Kind::ConnectionAborted,
        Error::HostUnreachable => Kind::HostUnreachable,
        Error::NetworkUnreachable => Kind::NetworkUnreachable,
        Error::Shutdown => Kind::BrokenPipe,
        Error::AddrInUse => Kind::AddrInUse,
        Error::AddrNotAvailable => Kind::AddrNotAvailable,
        Error::TooManyConnections => Kind::QuotaExceeded,
        Error::Config(_) | Error::TooLong { .. } | Error::NotIp => Kind::InvalidInput,
        _ => Kind::Other,
    };
    io::Error::new(kind, error)
}
