//! How large the host's segments are, and so how large a copy may be.
//!
//! A connection may be joined long after its handshake, and the host may have lowered its
//! segment size since. So the size is learnt from the segments themselves.

use crate::config::MIN_MSS;
use crate::conn::Flow;
use crate::redundancy::LUMP;
use crate::wire::captured::{Captured, Template};
use crate::wire::ip;
use crate::wire::tcp::{self, Flags};

/// The MTU that is assumed for the fair rate, until a full segment shows the real one.
const USUAL_MTU: u16 = 1500;

#[derive(Debug)]
pub(super) struct Sizes {
    headers: u16,
    /// The payload that is safe without evidence: what the handshake offered, or if that was not
    /// seen, what fits the smallest MTU of any path.
    floor: u16,
    /// The largest segment seen, and whether the host could not have made it larger.
    largest: u16,
    largest_is_full: bool,
    /// Full segments since the last short one.
    full_run: u8,
}

impl Sizes {
    pub(super) fn new(flow: &Flow, template: &Template, offer: Option<u16>) -> Self {
        let headers = template.len(flow) as u16;
        let options = headers - (ip::base_len(flow.local_ip) + tcp::HEADER_LEN) as u16;
        let offered = offer.map(|mss| mss.max(MIN_MSS) - options);
        Self {
            headers,
            floor: offered.unwrap_or(ip::min_mtu(flow.local_ip) - headers),
            largest: 0,
            largest_is_full: false,
            full_run: 0,
        }
    }

    pub(super) fn headers(&self) -> u64 {
        self.headers.into()
    }

    /// The largest payload that is known to pass.
    pub(super) fn safe_mss(&self) -> u64 {
        self.mss_or(self.floor)
    }

    pub(super) fn likely_mss(&self) -> u64 {
        self.mss_or(USUAL_MTU - self.headers)
    }

    fn mss_or(&self, guess: u16) -> u64 {
        match self.largest_is_full {
            true => self.largest.into(),
            false => self.largest.max(guess).into(),
        }
    }

    /// Learns from new data, which the device may yet cut to `segment_size`. Returns whether
    /// it belongs to a download: the host only fills one segment after another while the
    /// application has more waiting, however slowly the path takes them.
    pub(super) fn on_data(&mut self, captured: &Captured, segment_size: Option<u16>) -> bool {
        let len = captured.len as u16;
        let cut = segment_size.filter(|&size| size > 0 && size < len);
        let size = cut.unwrap_or(len);
        // The last segment of a write carries PSH (RFC 9293 §3.9.1.2).
        let is_full = cut.is_some() || (!captured.segment.has(Flags::PSH) && size >= MIN_MSS);
        // A segment that is short by no more than this may just have made room for SACK blocks.
        let has_shrunk = size.saturating_add(tcp::MAX_OPTIONS_LEN as u16) < self.largest
            && (cut.is_some() || (is_full && size >= self.floor));
        if size > self.largest || has_shrunk {
            (self.largest, self.largest_is_full) = (size, is_full);
        }
        self.largest_is_full |= is_full && size == self.largest;

        let counts = is_full || (self.largest_is_full && size == self.largest);
        let full = if counts { len / size } else { 0 };
        let run = u64::from(self.full_run) + u64::from(full);
        let ends_short = full * size < len;
        self.full_run = if ends_short { 0 } else { run.min(LUMP) as u8 };
        run >= LUMP
    }

    /// Notes bytes that were not seen, which is what becomes of a fast download's.
    pub(super) fn on_unseen(&mut self, bytes: u64) {
        self.full_run = (u64::from(self.full_run) + bytes / self.likely_mss()).min(LUMP) as u8;
    }
}
