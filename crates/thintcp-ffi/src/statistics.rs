//! A connection's figures, laid out for C.

use std::ffi::c_char;
use std::time::Duration;

use thintcp_core::Info;

/// A connection's figures. Those of loss are for what this end sends.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Statistics {
    /// The smoothed round-trip time in microseconds; 0 until it is known.
    pub rtt_us: u64,
    /// Bytes sent, each counted once.
    pub bytes_sent: u64,
    /// Bytes received in order.
    pub bytes_received: u64,
    /// Bytes given to `thintcp_send` that the peer has yet to acknowledge.
    pub bytes_pending: u64,
    /// Bytes sent as copies.
    pub redundant_bytes: u64,
    /// Lost packets whose data arrived in a copy.
    pub losses_repaired: u64,
    /// Packets sent again because they seemed lost.
    pub retransmissions: u64,
    /// The share of recent packets that were lost, from 0 to 1.
    pub loss: f64,
    /// The peer's address and port when the connection opened, ending in a NUL.
    pub peer: [c_char; 64],
}

impl From<Info> for Statistics {
    fn from(info: Info) -> Self {
        let (mut peer, counters) = ([0; 64], info.counters);
        let text = info.remote.to_string();
        for (slot, byte) in peer[..63].iter_mut().zip(text.bytes()) {
            *slot = byte as c_char;
        }
        Self {
            rtt_us: info.srtt.as_ref().map_or(0, Duration::as_micros) as u64,
            bytes_sent: counters.bytes_sent,
            bytes_received: counters.bytes_received,
            bytes_pending: info.unsent + info.in_flight,
            redundant_bytes: counters.redundant_bytes,
            losses_repaired: counters.losses_repaired,
            retransmissions: counters.retransmissions,
            loss: info.loss.recent,
            peer,
        }
    }
}
