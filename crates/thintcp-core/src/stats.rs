//! What an endpoint and its connections count.

use core::ops::AddAssign;

/// Defines [`Counters`] and its sum from one list of fields.
macro_rules! counters {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// Running totals of one connection, or of many.
        ///
        /// Packets are counted as the wire carries them, after segmentation offload.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Counters {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl AddAssign for Counters {
            fn add_assign(&mut self, other: Self) {
                $(self.$field += other.$field;)*
            }
        }
    };
}

counters! {
    /// Packets of every kind sent.
    packets_sent,
    /// Packets received.
    packets_received,
    /// Bytes sent, with IP and TCP headers.
    wire_bytes_sent,
    /// Packets sent that carried data, new or old.
    data_packets_sent,
    /// Stream bytes sent, each counted once.
    bytes_sent,
    /// Stream bytes that the peer acknowledged.
    bytes_acked,
    /// Stream bytes received in order.
    bytes_received,
    /// Packets sent to repair a suspected loss. Copies are not among them.
    retransmissions,
    /// Payload sent to repair a suspected loss.
    bytes_retransmitted,
    /// Retransmissions of data that had arrived after all, by LEAST.
    needless_retransmissions,
    /// Expiries of the retransmission timer.
    timeouts,
    /// Tail loss probes sent.
    tail_probes,
    /// Fast recoveries begun.
    recoveries,
    /// Window reductions taken back because nothing had been lost.
    undos,
    /// Window reductions that ECN asked for.
    ecn_reductions,
    /// Packets that carried copies along with new data.
    bundles,
    /// Packets sent on a timer only to carry copies.
    repeats,
    /// Payload sent as copies.
    redundant_bytes,
    /// Lost packets whose data arrived in a copy.
    losses_repaired,
    /// Times that adaptive redundancy stood down because the path looked congested.
    withdrawals,
}

/// Defines [`DropReason`], its list and its names from one table.
macro_rules! drop_reasons {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Why an incoming packet was discarded.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DropReason {
            $($(#[$doc])* $variant,)*
        }

        impl DropReason {
            /// Every reason.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// A stable name in snake case, for logs and metrics.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

drop_reasons! {
    /// It could not be parsed, or came from an address that cannot send.
    Malformed = "malformed",
    /// A checksum was wrong.
    Checksum = "checksum",
    /// It was not TCP, UDP for a socket, or an ICMP message that matters here.
    Unsupported = "unsupported",
    /// It was addressed to someone else.
    NotOurs = "not_ours",
    /// It was a fragment that overlapped another or broke a reassembly limit.
    Fragment = "fragment",
    /// It belonged to no connection or listener.
    NoConnection = "no_connection",
    /// Its sequence number was outside the receive window.
    OutOfWindow = "out_of_window",
    /// It acknowledged data that was never sent, or data from long ago.
    BadAck = "bad_ack",
    /// Its timestamp was too old (PAWS).
    StaleTimestamp = "stale_timestamp",
    /// It was a reset or a SYN that may have been forged ([RFC 5961]).
    ///
    /// [RFC 5961]: https://www.rfc-editor.org/rfc/rfc5961
    Challenged = "challenged",
    /// It was an ICMP error about data that is not in flight ([RFC 5927]).
    ///
    /// [RFC 5927]: https://www.rfc-editor.org/rfc/rfc5927
    BadIcmp = "bad_icmp",
    /// Its data would have needed too much memory or left too many holes.
    BufferLimit = "buffer_limit",
    /// It was for a listener whose queue of finished handshakes was full.
    BacklogFull = "backlog_full",
    /// It would have opened more than `max_connections`.
    ConnectionLimit = "connection_limit",
    /// It would have opened more than `max_connections_per_address`.
    AddressLimit = "address_limit",
    /// It would have opened connections faster than `max_accept_rate`.
    RateLimit = "rate_limit",
}

/// A snapshot of an endpoint's gauges and counters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Connections in any state, handshakes and TIME-WAIT included.
    pub connections: usize,
    /// Bytes allocated for stream data.
    pub buffer_memory: usize,
    /// Handshakes that listeners completed, and requests that were admitted.
    pub accepted: u64,
    /// Handshakes that `connect` completed.
    pub connected: u64,
    /// Attempts to connect that a limit turned away.
    pub refused: u64,
    /// Resets sent.
    pub resets_sent: u64,
    /// SYNs answered without keeping state, because a backlog was full.
    pub syn_cookies_sent: u64,
    /// Connections opened from a SYN cookie.
    pub syn_cookies_accepted: u64,
    /// ACKs sent in answer to a segment that may have been forged ([RFC 5961]).
    ///
    /// [RFC 5961]: https://www.rfc-editor.org/rfc/rfc5961
    pub challenge_acks: u64,
    /// Handshakes in which the peer's MSS was too small to be honoured.
    pub tiny_mss_offers: u64,
    /// ACKs that ended within a segment, as ACK splitting does.
    pub split_acks: u64,
    /// SACK blocks that were empty, or about data that was never sent.
    pub bad_sack_blocks: u64,
    /// Probes of a window that the peer keeps closed.
    pub window_probes: u64,
    /// Connections reset because the peer went silent, or never finished closing.
    pub timed_out: u64,
    /// The counters of all connections, past and present.
    pub totals: Counters,
    dropped: [u64; DropReason::ALL.len()],
}

impl Stats {
    /// How many packets were discarded for this reason.
    pub fn dropped(&self, reason: DropReason) -> u64 {
        self.dropped[reason as usize]
    }

    pub(crate) fn count_drop(&mut self, reason: DropReason) {
        self.dropped[reason as usize] += 1;
    }
}

/// Sums the shards of one stack.
impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.connections += other.connections;
        self.buffer_memory += other.buffer_memory;
        self.accepted += other.accepted;
        self.connected += other.connected;
        self.refused += other.refused;
        self.resets_sent += other.resets_sent;
        self.syn_cookies_sent += other.syn_cookies_sent;
        self.syn_cookies_accepted += other.syn_cookies_accepted;
        self.challenge_acks += other.challenge_acks;
        self.tiny_mss_offers += other.tiny_mss_offers;
        self.split_acks += other.split_acks;
        self.bad_sack_blocks += other.bad_sack_blocks;
        self.window_probes += other.window_probes;
        self.timed_out += other.timed_out;
        self.totals += other.totals;
        for (sum, count) in self.dropped.iter_mut().zip(other.dropped) {
            *sum += count;
        }
    }
}
