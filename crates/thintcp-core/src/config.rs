//! Settings of a connection and of an endpoint.

use alloc::vec::Vec;
use core::net::IpAddr;
use core::time::Duration;

use crate::cc::Algorithm;
use crate::wire::ip;
use crate::{AckMode, ConfigError, Protection, Recovery, Redundancy, Shard};

const MILLISECOND: Duration = Duration::from_millis(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 3600);

/// The smallest segment size that is honoured: it leaves room for data beside every option.
pub(crate) const MIN_MSS: u16 = 88;

/// The settings of one connection.
///
/// Options that the handshake negotiates (SACK, timestamps, window scaling, ECN and
/// CETEN signalling) keep their outcome when a live connection is reconfigured.
///
/// ```
/// use thintcp_core::{Config, Redundancy};
///
/// let mut config = Config::default();
/// config.redundancy = Redundancy::Rdb;
/// config.congestion = "vegas:alpha=2,beta=4".parse()?;
/// config.validate()?;
/// # Ok::<(), thintcp_core::ConfigError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// Whether a thin stream sends copies. Default: adaptive.
    pub redundancy: Redundancy,
    /// Adaptive redundancy calls a message late when it takes this much longer than the
    /// path itself. From 10 ms to 2 s. Default: 60 ms.
    pub lateness_goal: Duration,
    /// How rare adaptive redundancy makes late messages. Default: normal.
    pub protection: Protection,
    /// The most copied bytes in one packet. Default: as many as fit.
    pub max_bundle_bytes: Option<u32>,
    /// The most copied segments in one packet. Default: as many as fit.
    pub max_bundle_segments: Option<u32>,
    /// A hard cap on bytes per second spent on copies, the headers of repeats included.
    pub max_redundant_rate: Option<u64>,

    /// The congestion controller. Default: CUBIC.
    pub congestion: Algorithm,
    /// Pace even if the controller does not ask for it. Default: off.
    pub pacing: bool,
    /// The first congestion window, in segments. Default: 10 ([RFC 6928]).
    ///
    /// [RFC 6928]: https://www.rfc-editor.org/rfc/rfc6928
    pub initial_window: u32,
    /// Request and accept Explicit Congestion Notification ([RFC 3168]). Default: on.
    ///
    /// [RFC 3168]: https://www.rfc-editor.org/rfc/rfc3168
    pub ecn: bool,
    /// Learn the path's error rate from routers, on experimental code points.
    /// Both ends must set it. Default: off.
    pub ceten_signalling: bool,
    /// The share of packets that the path corrupts, for the CETEN controllers.
    /// It overrides what the peer echoes.
    pub error_rate: Option<f64>,
    /// The highest error rate believed from a peer. Default: 0.2.
    pub max_error_rate: f64,

    /// How loss is detected. Default: RACK-TLP.
    pub recovery: Recovery,
    /// Report duplicate segments, and heed such reports ([RFC 2883]). Default: on.
    ///
    /// [RFC 2883]: https://www.rfc-editor.org/rfc/rfc2883
    pub dsack: bool,
    /// Take back a reduction that DSACKs or timestamps prove needless
    /// ([RFC 3708], [RFC 3522]). Default: on.
    ///
    /// [RFC 3708]: https://www.rfc-editor.org/rfc/rfc3708
    /// [RFC 3522]: https://www.rfc-editor.org/rfc/rfc3522
    pub undo: bool,
    /// Send new data on the first two duplicate ACKs ([RFC 3042]). Default: on.
    ///
    /// [RFC 3042]: https://www.rfc-editor.org/rfc/rfc3042
    pub limited_transmit: bool,
    /// Detect spurious timeouts ([RFC 5682]). Default: on.
    ///
    /// [RFC 5682]: https://www.rfc-editor.org/rfc/rfc5682
    pub frto: bool,
    /// The least that the RTO exceeds the smoothed RTT by. Default: 200 ms.
    pub min_rto: Duration,
    /// The RTO fires on the next multiple of this. Default: 1 ms.
    pub timer_granularity: Duration,

    /// Do not double the RTO of a thin stream, for six tries (Paaby 2006). Default: off.
    pub thin_linear_timeouts: bool,
    /// Retransmit on a thin stream's first duplicate ACK (Paaby 2006). Default: off.
    pub thin_fast_retransmit: bool,
    /// Fill a thin stream's retransmissions with later data (Paaby 2006). Default: off.
    pub thin_fill: bool,
    /// Those three apply while at most this many packets are in flight. Default: 4.
    pub thin_threshold: u32,

    /// Offer timestamps ([RFC 7323]). Default: on.
    ///
    /// [RFC 7323]: https://www.rfc-editor.org/rfc/rfc7323
    pub timestamps: bool,
    /// Offer window scaling ([RFC 7323]). Default: on.
    ///
    /// [RFC 7323]: https://www.rfc-editor.org/rfc/rfc7323
    pub window_scaling: bool,
    /// When received data is acknowledged. Default: as Linux does.
    pub acks: AckMode,
    /// The longest that an ACK is held back. Default: 40 ms.
    pub ack_delay: Duration,
    /// Hold a small write while another is unacknowledged ([RFC 9293 §3.7.4]). Default: off.
    ///
    /// [RFC 9293 §3.7.4]: https://www.rfc-editor.org/rfc/rfc9293#section-3.7.4
    pub nagle: bool,

    /// Probe a peer that has been quiet. Default: off.
    pub keepalive: Option<Keepalive>,
    /// Give up when sent data goes unanswered for this long. Default: 120 s.
    pub user_timeout: Duration,
    /// Give up on a handshake after this long. Default: 30 s.
    pub handshake_timeout: Duration,
    /// Reset a released connection that makes no progress for this long. Default: 60 s.
    pub close_timeout: Duration,

    /// The most bytes held for sending. Default: 4 MiB.
    pub send_buffer: usize,
    /// The most bytes held for reading. Default: 4 MiB.
    pub recv_buffer: usize,
    /// Offers a window of 64 KiB at first, and then four round trips' worth of what is read.
    /// Off, all of `recv_buffer` is offered once the handshake is over. Default: on.
    pub recv_autotune: bool,
    /// A segment size below the one that the MTU allows, for both directions.
    pub max_segment_size: Option<u16>,
    /// The time to live, or hop limit. Default: 64.
    pub ttl: u8,
    /// The type of service, or traffic class. Its two ECN bits are ignored. Default: 0.
    pub tos: u8,

    /// For the simulated host of shadow mode. As in Linux, the congestion window counts packets,
    /// small retransmissions merge, any echo of an earlier timestamp undoes a reduction, and
    /// repeated loss does not lower the segment size.
    #[doc(hidden)]
    pub imitates_linux: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            redundancy: Redundancy::default(),
            lateness_goal: Duration::from_millis(60),
            protection: Protection::default(),
            max_bundle_bytes: None,
            max_bundle_segments: None,
            max_redundant_rate: None,
            congestion: Algorithm::default(),
            pacing: false,
            initial_window: 10,
            ecn: true,
            ceten_signalling: false,
            error_rate: None,
            max_error_rate: 0.2,
            recovery: Recovery::default(),
            dsack: true,
            undo: true,
            limited_transmit: true,
            frto: true,
            min_rto: Duration::from_millis(200),
            timer_granularity: MILLISECOND,
            thin_linear_timeouts: false,
            thin_fast_retransmit: false,
            thin_fill: false,
            thin_threshold: 4,
            timestamps: true,
            window_scaling: true,
            acks: AckMode::default(),
            ack_delay: Duration::from_millis(40),
            nagle: false,
            keepalive: None,
            user_timeout: Duration::from_secs(120),
            handshake_timeout: Duration::from_secs(30),
            close_timeout: Duration::from_secs(60),
            send_buffer: 4 << 20,
            recv_buffer: 4 << 20,
            recv_autotune: true,
            max_segment_size: None,
            ttl: ip::DEFAULT_TTL,
            tos: 0,
            imitates_linux: false,
        }
    }
}

impl Config {
    /// Checks that every setting is within its range.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let timeout = |name, value| ConfigError::check(name, value, MILLISECOND..=LONGEST_TIMEOUT);
        let up_to = |millis| MILLISECOND..=Duration::from_millis(millis);
        if let Redundancy::Fixed(copies) = self.redundancy {
            Redundancy::check_copies(copies.into())?;
        }
        let goals = Duration::from_millis(10)..=Duration::from_secs(2);
        ConfigError::check("lateness_goal", self.lateness_goal, goals)?;
        ConfigError::check("initial_window", self.initial_window, 1..=1000)?;
        ConfigError::check("error_rate", self.error_rate.unwrap_or(0.0), 0.0..=1.0)?;
        ConfigError::check("max_error_rate", self.max_error_rate, 0.0..=1.0)?;
        ConfigError::check("min_rto", self.min_rto, up_to(60_000))?;
        ConfigError::check("timer_granularity", self.timer_granularity, up_to(1000))?;
        ConfigError::check("thin_threshold", self.thin_threshold, 1..=1000)?;
        // RFC 9293 §3.8.6.3 sets the upper bound.
        ConfigError::check("ack_delay", self.ack_delay, up_to(500))?;
        if let Some(keepalive) = self.keepalive {
            timeout("keepalive.idle", keepalive.idle)?;
            timeout("keepalive.interval", keepalive.interval)?;
            ConfigError::check("keepalive.probes", keepalive.probes, 1..=255)?;
        }
        timeout("user_timeout", self.user_timeout)?;
        timeout("handshake_timeout", self.handshake_timeout)?;
        timeout("close_timeout", self.close_timeout)?;
        ConfigError::check("send_buffer", self.send_buffer, 1024..=1 << 30)?;
        ConfigError::check("recv_buffer", self.recv_buffer, 1024..=1 << 30)?;
        ConfigError::check(
            "max_segment_size",
            self.max_segment_size.unwrap_or(MIN_MSS),
            MIN_MSS..=u16::MAX,
        )?;
        ConfigError::check("ttl", self.ttl, 1..=u8::MAX)
    }

    pub(crate) fn offers_sack(&self) -> bool {
        !matches!(self.recovery, Recovery::Reno | Recovery::NewReno)
    }
}

/// When to probe a quiet peer, and when to give up on it ([RFC 9293 §3.8.4]).
///
/// [RFC 9293 §3.8.4]: https://www.rfc-editor.org/rfc/rfc9293#section-3.8.4
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Keepalive {
    /// The silence before the first probe.
    pub idle: Duration,
    /// The time between probes.
    pub interval: Duration,
    /// How many probes may go unanswered.
    pub probes: u32,
}

impl Keepalive {
    /// A dead peer is noticed after `idle + interval * probes`.
    pub fn new(idle: Duration, interval: Duration, probes: u32) -> Self {
        Self {
            idle,
            interval,
            probes,
        }
    }
}

/// The settings of an [`Endpoint`](crate::Endpoint).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EndpointConfig {
    /// The endpoint's own addresses. They answer pings, reset connections to closed
    /// ports, and are served by listeners on `0.0.0.0` and `::`.
    pub addresses: Vec<IpAddr>,
    /// Treat every unicast address as the endpoint's own, as a VPN does. Default: off.
    pub any_address: bool,
    /// The largest IP packet that the device carries. Default: 1500.
    pub mtu: u16,
    /// The device finishes TCP checksums; see [`Offload`](crate::Offload). Default: off.
    pub checksum_offload: bool,
    /// The device cuts large packets into segments. Needs `checksum_offload`. Default: off.
    pub segmentation_offload: bool,
    /// The settings of connections and listeners that are given none.
    pub connection: Config,
    /// The most connections, not counting those in TIME-WAIT. Default: 100,000.
    pub max_connections: usize,
    /// The most incoming connections from one remote address.
    pub max_connections_per_address: Option<usize>,
    /// The most incoming connections each second.
    pub max_accept_rate: Option<u32>,
    /// The most memory for stream data. Beyond it each connection may still hold 4 KiB in
    /// each direction, so that none stalls. Default: 1 GiB.
    pub max_buffer_memory: usize,
    /// The memory at which a UDP socket, or the queue of unhandled packets, drops what arrives.
    /// Each entry counts 128 bytes more than its length. Default: 1 MiB.
    pub datagram_buffer: usize,
    /// A hard cap on bytes per second spent on copies, over all connections.
    pub max_redundant_rate: Option<u64>,
    /// How many destinations' RTT and loss are remembered for later connections; 0 for none.
    /// Default: 4096.
    pub path_cache: usize,
    /// The endpoint's place among several that share the same addresses.
    pub shard: Option<Shard>,
}

impl Default for EndpointConfig {
    fn default() -> Self {
        Self {
            addresses: Vec::new(),
            any_address: false,
            mtu: 1500,
            checksum_offload: false,
            segmentation_offload: false,
            connection: Config::default(),
            max_connections: 100_000,
            max_connections_per_address: None,
            max_accept_rate: None,
            max_buffer_memory: 1 << 30,
            datagram_buffer: 1 << 20,
            max_redundant_rate: None,
            path_cache: 4096,
            shard: None,
        }
    }
}

impl EndpointConfig {
    /// Checks that every setting is within its range.
    pub fn validate(&self) -> Result<(), ConfigError> {
        if let Some(address) = self
            .addresses
            .iter()
            .find(|&&address| !ip::is_unicast(address))
        {
            return Err(ConfigError(alloc::format!(
                "{address} names no single host: use a unicast address"
            )));
        }
        if self.segmentation_offload && !self.checksum_offload {
            return Err(ConfigError(
                "segmentation_offload needs checksum_offload too".into(),
            ));
        }
        if let Some(shard) = &self.shard {
            shard.validate()?;
        }
        ConfigError::check("mtu", self.mtu, 256..=u16::MAX)?;
        ConfigError::check("max_connections", self.max_connections, 1..=1 << 28)?;
        ConfigError::check("datagram_buffer", self.datagram_buffer, 1024..=1 << 30)?;
        self.connection.validate()
    }

    pub(crate) fn owns(&self, address: IpAddr) -> bool {
        self.addresses.contains(&address) || (self.any_address && ip::is_unicast(address))
    }
}
