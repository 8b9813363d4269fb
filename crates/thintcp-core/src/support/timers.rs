//! One deadline for each connection, earliest first.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use crate::Instant;

/// A wide heap is shallow, and a node's children share a cache line.
const ARITY: usize = 4;
const ABSENT: u32 = u32::MAX;
/// Above this, the heap shrinks as connections fall idle.
const KEPT_CAPACITY: usize = 256;

/// A heap that knows where each slot is in it, so that deadlines can move.
#[derive(Debug, Default)]
pub(crate) struct TimerQueue {
    heap: Vec<(Instant, u32)>,
    places: Vec<u32>,
}

impl TimerQueue {
    pub(crate) fn next(&self) -> Option<Instant> {
        self.heap.first().map(|&(at, _)| at)
    }

    pub(crate) fn pop_due(&mut self, now: Instant) -> Option<usize> {
        let slot = self.heap.first().filter(|&&(at, _)| at <= now)?.1 as usize;
        self.set(slot, None);
        Some(slot)
    }

    pub(crate) fn set(&mut self, slot: usize, deadline: Option<Instant>) {
        if slot >= self.places.len() {
            self.places.resize(slot + 1, ABSENT);
        }
        // Most writes leave a connection's deadline as it was.
        if self.heap.get(self.places[slot] as usize).map(|&(at, _)| at) == deadline {
            return;
        }
        match (core::mem::replace(&mut self.places[slot], ABSENT), deadline) {
            (ABSENT, None) => {}
            (ABSENT, Some(at)) => {
                self.heap.push((at, slot as u32));
                self.settle(self.heap.len() - 1, (at, slot as u32));
            }
            (place, Some(at)) => self.settle(place as usize, (at, slot as u32)),
            (place, None) => {
                if let Some(last) = self
                    .heap
                    .pop()
                    .filter(|_| (place as usize) < self.heap.len())
                {
                    self.settle(place as usize, last);
                }
                if self.heap.capacity() > KEPT_CAPACITY.max(4 * self.heap.len()) {
                    self.heap.shrink_to(self.heap.capacity() / 2);
                }
            }
        }
    }

    /// Moves the vacancy at `place` up or down to where `entry` belongs, and fills it.
    fn settle(&mut self, mut place: usize, entry: (Instant, u32)) {
        while let Some(parent) = place
            .checked_sub(1)
            .map(|place| place / ARITY)
            .filter(|&parent| entry.0 < self.heap[parent].0)
        {
            self.put(place, self.heap[parent]);
            place = parent;
        }
        while let Some(child) = self.earliest_child(place)
            && self.heap[child].0 < entry.0
        {
            self.put(place, self.heap[child]);
            place = child;
        }
        self.put(place, entry);
    }

    fn earliest_child(&self, place: usize) -> Option<usize> {
        let first = ARITY * place + 1;
        // Which child is the earliest is a toss-up, so this must compile without branches.
        if let Some([a, b, c, d]) = self.heap.get(first..first + ARITY) {
            let left = (a.0.min(b.0), usize::from(b.0 < a.0));
            let right = (c.0.min(d.0), 2 + usize::from(d.0 < c.0));
            return Some(first + select_unpredictable(right.0 < left.0, right.1, left.1));
        }
        (first..self.heap.len()).min_by_key(|&child| self.heap[child].0)
    }

    fn put(&mut self, place: usize, entry: (Instant, u32)) {
        self.heap[place] = entry;
        self.places[entry.1 as usize] = place as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::Random;

    #[test]
    fn always_knows_the_earliest_deadline() {
        let mut random = Random::new([3; 32]);
        let (mut queue, mut deadlines) = (TimerQueue::default(), [None; 50]);
        for _ in 0..5_000 {
            let slot = random.bits() as usize % deadlines.len();
            deadlines[slot] =
                (random.fraction() < 0.8).then(|| Instant::from_nanos(random.bits() % 1000));
            queue.set(slot, deadlines[slot]);
            if let Some(due) = queue.pop_due(Instant::from_nanos(100)) {
                assert_eq!(deadlines[due], crate::time::earliest(deadlines));
                deadlines[due] = None;
            }
            assert_eq!(queue.next(), crate::time::earliest(deadlines));
        }
    }
}
