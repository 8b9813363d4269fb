//! One direction's data, from its departure in one capture to its arrival in the other.

use std::collections::{BTreeMap, VecDeque};

use crate::report::percent;
use crate::segment::{Segment, ahead};
use crate::{Delivery, Micros};

/// The most segments remembered while they are under way.
const MAX_UNDER_WAY: usize = 1 << 17;
/// A segment that has not arrived this long after a later one never will.
const PATIENCE: Micros = 2_000_000;

pub(crate) struct Journey {
    /// The sequence number of position zero.
    origin: u32,
    sent: i64,
    /// The receiver has everything before this.
    delivered: i64,
    /// The start, end and first departure of each run of bytes not yet delivered.
    undelivered: VecDeque<(i64, i64, Micros)>,
    /// The starts and ends of what arrived beyond a gap.
    early: BTreeMap<i64, i64>,
    /// Segments that have not arrived, by start, end and serial number, with their departures.
    under_way: BTreeMap<(i64, i64, u64), Micros>,
    arrived: u64,
    /// The serial number of the latest departure that is known to have arrived.
    latest_arrived: Option<u64>,
    delivery: Delivery,
}

impl Journey {
    pub(super) fn new(first: &Segment) -> Self {
        Self {
            origin: first.data_seq(),
            sent: 0,
            delivered: 0,
            undelivered: VecDeque::new(),
            early: BTreeMap::new(),
            under_way: BTreeMap::new(),
            arrived: 0,
            latest_arrived: None,
            delivery: Delivery::default(),
        }
    }

    fn position(&self, seq: u32) -> i64 {
        self.sent + ahead(seq, self.origin.wrapping_add(self.sent as u32))
    }

    pub(super) fn on_departure(&mut self, segment: &Segment, segment_size: u32) {
        let start = self.position(segment.data_seq());
        let end = start + i64::from(segment.len);
        for from in (start..end).step_by(segment_size as usize) {
            let to = end.min(from + i64::from(segment_size));
            self.under_way
                .insert((from, to, self.delivery.sent), segment.at);
            self.delivery.sent += 1;
            if self.under_way.len() > MAX_UNDER_WAY {
                self.under_way.pop_first();
            }
        }
        if end > self.sent {
            if self.undelivered.len() == MAX_UNDER_WAY {
                self.undelivered.pop_front();
            }
            self.undelivered
                .push_back((start.max(self.sent), end, segment.at));
            self.sent = end;
        }
    }

    pub(super) fn on_arrival(&mut self, segment: &Segment) {
        let start = self.position(segment.data_seq());
        let end = start + i64::from(segment.len);
        // The receiver may have merged several segments into this packet.
        let mut from = start;
        while from < end
            && let Some((&key, _)) = self
                .under_way
                .range((from, from, 0)..=(from, end, u64::MAX))
                .next_back()
        {
            self.under_way.remove(&key);
            self.arrived += 1;
            self.latest_arrived = self.latest_arrived.max(Some(key.2));
            from = key.1;
        }
        while let Some(first) = self.under_way.first_entry()
            && first.key().1 <= self.delivered
            && segment.at - first.get() > PATIENCE
        {
            first.remove();
        }

        if self.early.len() < MAX_UNDER_WAY || start <= self.delivered {
            let known = self.early.entry(start).or_insert(end);
            *known = end.max(*known);
        }
        self.deliver_in_order(segment.at);
    }

    /// The receiver's ACK covers what its capture may have missed, which then has no latency.
    pub(super) fn on_ack(&mut self, segment: &Segment) {
        self.delivered = self
            .delivered
            .max(self.position(segment.ack).min(self.sent));
        self.deliver_in_order(segment.at);
    }

    fn deliver_in_order(&mut self, now: Micros) {
        let before = self.delivered;
        while let Some(first) = self
            .early
            .first_entry()
            .filter(|first| *first.key() <= self.delivered)
        {
            self.delivered = self.delivered.max(first.remove());
        }
        while let Some(&(start, end, left)) = self.undelivered.front() {
            let bytes = (end.min(self.delivered) - start.max(before)).max(0);
            self.delivery
                .latency_ms
                .record_time(now - left, bytes.unsigned_abs());
            if end > self.delivered {
                break;
            }
            self.undelivered.pop_front();
        }
    }

    pub(crate) fn finish(mut self) -> Delivery {
        // What left after the last arrival may have been under way when the capture ended.
        self.delivery.sent = self.latest_arrived.map_or(0, |serial| serial + 1);
        self.delivery.lost = self.delivery.sent - self.arrived;
        self.delivery.loss_percent = percent(self.delivery.lost, self.delivery.sent);
        self.delivery
    }
}
