//! The followed connections: by slot, and by addresses.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;
use core::ops::{Index, IndexMut};

use hashbrown::HashTable;
use slab::Slab;

use super::stream::Stream;
use super::{Figures, Followed};
use crate::conn::Flow;
use crate::support::{Key, Prefetch};
use crate::{Config, Counters, Instant};

/// A stream, with the follower's notes on it.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) stream: Stream,
    pub(super) counters: Counters,
    /// Its index. There are no more watches than ports.
    watch: u16,
    /// What its timer is set to.
    pub(super) deadline: Option<Instant>,
    pub(super) is_ready: bool,
    /// The gaps in the capture that it knows of.
    pub(super) gaps: u32,
}

impl Entry {
    pub(super) fn new(stream: Stream, watch: usize, gaps: u32) -> Self {
        Self {
            stream,
            counters: Counters::default(),
            watch: watch as u16,
            deadline: None,
            is_ready: false,
            gaps,
        }
    }

    pub(super) fn watch(&self) -> usize {
        self.watch.into()
    }

    pub(super) fn set_watch(&mut self, watch: usize) {
        self.watch = watch as u16;
    }

    /// Leaves out the counters that most packets do not change.
    pub(super) fn prefetch(&self, prefetch: Prefetch) {
        prefetch(&self.stream);
        black_box((
            self.watch,
            self.counters.packets_sent,
            self.counters.bytes_acked,
        ));
    }

    pub(super) fn add_to(&self, figures: &mut Figures) {
        figures.followed += 1;
        figures.counters += self.counters;
        figures.protected += self.stream.meter.protected;
        figures.unprotected += self.stream.meter.unprotected;
    }

    pub(super) fn describe(&self, now: Instant, config: &Config) -> Followed {
        let stream = &self.stream;
        let mut lateness = stream.meter.protected;
        lateness += stream.meter.unprotected;
        Followed {
            local: stream.flow.local(),
            remote: stream.flow.remote(),
            age: now - stream.began,
            is_protected: stream.is_protected(),
            srtt: stream.rtt.smoothed().map(Into::into),
            loss: stream.loss.share(),
            copies_planned: stream.copier.copies_planned(config),
            counters: self.counters,
            lateness,
        }
    }
}

#[derive(Debug)]
pub(super) struct Table {
    /// Boxed, so that the slab's spare capacity stays small.
    entries: Slab<Box<Entry>>,
    slots: HashTable<u32>,
    /// Keyed, so that peers cannot choose addresses that collide.
    key: Key,
}

impl Table {
    pub(super) fn new(key: Key) -> Self {
        Self {
            entries: Slab::new(),
            slots: HashTable::new(),
            key,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| &**entry)
    }

    pub(super) fn slots(&self) -> Vec<usize> {
        self.entries.iter().map(|(slot, _)| slot).collect()
    }

    pub(super) fn get(&self, slot: usize) -> Option<&Entry> {
        self.entries.get(slot).map(|entry| &**entry)
    }

    pub(super) fn hash(&self, flow: &Flow) -> u64 {
        self.key.hash(flow)
    }

    pub(super) fn find(&self, hash: u64, flow: &Flow) -> Option<usize> {
        let is_for = |&slot: &u32| self[slot as usize].stream.flow == *flow;
        self.slots.find(hash, is_for).map(|&slot| slot as usize)
    }

    /// A slot whose hash is alike. That needs no look at its entry.
    pub(super) fn guess(&self, hash: u64) -> Option<usize> {
        self.slots.find(hash, |_| true).map(|&slot| slot as usize)
    }

    pub(super) fn insert(&mut self, entry: Entry) -> usize {
        let hash = self.hash(&entry.stream.flow);
        let slot = self.entries.insert(Box::new(entry));
        let rehash = |&slot: &u32| self.key.hash(self.entries[slot as usize].stream.flow);
        self.slots.insert_unique(hash, slot as u32, rehash);
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) -> Box<Entry> {
        let entry = self.entries.remove(slot);
        let hash = self.hash(&entry.stream.flow);
        if let Ok(link) = (self.slots).find_entry(hash, |&other| other as usize == slot) {
            link.remove();
        }
        entry
    }
}

impl Index<usize> for Table {
    type Output = Entry;

    fn index(&self, slot: usize) -> &Entry {
        &self.entries[slot]
    }
}

impl IndexMut<usize> for Table {
    fn index_mut(&mut self, slot: usize) -> &mut Entry {
        &mut self.entries[slot]
    }
}
