//! Reassembles IP fragments, in bounded memory ([RFC 791], [RFC 8200 §4.5]).
//!
//! [RFC 791]: https://www.rfc-editor.org/rfc/rfc791
//! [RFC 8200 §4.5]: https://www.rfc-editor.org/rfc/rfc8200#section-4.5

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::time::Duration;

use crate::support::RangeSet;
use crate::wire::ip::{self, Ecn, Fragment, Header};
use crate::{DropReason, Instant};

/// Datagrams under reassembly at once. A new one displaces the oldest.
const MAX_DATAGRAMS: usize = 64;
/// Enough for the largest datagram over the smallest MTU.
const MAX_FRAGMENTS: u8 = 128;
const LIFETIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
struct Datagram {
    header: Header,
    id: u32,
    expires_at: Instant,
    /// Room for an IP header, then the payload.
    packet: Vec<u8>,
    held: RangeSet,
    fragments: u8,
    len: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Defragmenter {
    /// Oldest first.
    datagrams: VecDeque<Datagram>,
}

impl Defragmenter {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.datagrams.is_empty()
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.datagrams.front().map(|datagram| datagram.expires_at)
    }

    pub(super) fn expire(&mut self, now: Instant) {
        self.datagrams.retain(|datagram| datagram.expires_at > now);
    }

    /// Adds a fragment, and returns the whole packet if that completes it.
    pub(super) fn insert(
        &mut self,
        now: Instant,
        packet: &ip::Packet,
        fragment: Fragment,
    ) -> Result<Option<Vec<u8>>, DropReason> {
        let name = |header: &Header, id| (header.src, header.dst, header.protocol, id);
        let known = self.datagrams.iter().position(|datagram| {
            name(&datagram.header, datagram.id) == name(&packet.header, fragment.id)
        });
        let index = known.unwrap_or_else(|| self.begin(now, packet.header, fragment.id));

        let complete = self.datagrams[index].add(packet, fragment);
        if complete == Ok(false) {
            return Ok(None);
        }
        let datagram = self.datagrams.remove(index);
        complete.map(|_| datagram.map(Datagram::finish))
    }

    fn begin(&mut self, now: Instant, header: Header, id: u32) -> usize {
        if self.datagrams.len() == MAX_DATAGRAMS {
            self.datagrams.pop_front();
        }
        self.datagrams.push_back(Datagram {
            header: Header {
                survival: None,
                ..header
            },
            id,
            expires_at: now + LIFETIME,
            packet: Vec::new(),
            held: RangeSet::default(),
            fragments: 0,
            len: None,
        });
        self.datagrams.len() - 1
    }
}

impl Datagram {
    /// Returns whether the datagram is complete. An error spoils all of it.
    fn add(&mut self, packet: &ip::Packet, fragment: Fragment) -> Result<bool, DropReason> {
        let (start, end) = (fragment.offset, fragment.offset + packet.payload.len());
        let place = self.header.len() + start..self.header.len() + end;
        let overlapped = self
            .held
            .at_or_after(start as u64)
            .filter(|held| held.start < end as u64);
        if let Some(held) = overlapped {
            // Only a plain duplicate is harmless (RFC 5722).
            let same = held.start <= start as u64
                && end as u64 <= held.end
                && self.packet[place] == *packet.payload;
            return if same {
                Ok(false)
            } else {
                Err(DropReason::Fragment)
            };
        }
        self.fragments += 1;
        let well_formed = match fragment.more {
            true => start < end && packet.payload.len().is_multiple_of(8),
            false => self.len.replace(end).is_none(),
        };
        self.held.insert(start as u64..end as u64);
        let extent = self
            .held
            .last()
            .map_or(end, |held| end.max(held.end as usize));
        let limit = ip::max_payload(self.header.src).min(self.len.unwrap_or(usize::MAX));
        if !well_formed || self.fragments > MAX_FRAGMENTS || extent > limit {
            return Err(DropReason::Fragment);
        }

        self.packet.resize(self.packet.len().max(place.end), 0);
        self.packet[place].copy_from_slice(packet.payload);
        // A mark on any fragment is a mark on the whole (RFC 3168 §5.3).
        if packet.header.ecn == Ecn::Congested {
            self.header.ecn = Ecn::Congested;
        }
        Ok(self.len == Some(self.held.bytes() as usize))
    }

    fn finish(mut self) -> Vec<u8> {
        self.header.emit(&mut self.packet);
        self.packet
    }
}
