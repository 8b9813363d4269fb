//! FlowQueue-CoDel ([RFC 8290]): a queue for each flow, served in turn, with sparse flows first.
//!
//! [RFC 8290]: https://www.rfc-editor.org/rfc/rfc8290

use std::collections::VecDeque;

use thintcp_core::Instant;

use super::codel::CoDel;
use super::{Waiting, mark_or_drop};
use crate::stats::Ledger;
use crate::summary::flow_hash;
use crate::{DropCause, Queue};

/// The defaults of §5.2.5 and §5.2.4. The quantum is less its Ethernet header, which we lack.
const QUEUES: usize = 1024;
const QUANTUM: i64 = 1500;
/// The most that one overflow drops (§4.1).
const MAX_SHED: usize = 64;

#[derive(Debug)]
pub(crate) struct FqCoDel {
    queues: Vec<FlowQueue>,
    /// The active queues, by index, in the order of their turns.
    new: VecDeque<usize>,
    old: VecDeque<usize>,
    len: usize,
    limit: usize,
    ecn: bool,
    salt: u64,
}

#[derive(Debug)]
struct FlowQueue {
    waiting: VecDeque<Waiting>,
    bytes: usize,
    credits: i64,
    is_active: bool,
    codel: CoDel,
}

impl FlowQueue {
    fn pop(&mut self) -> Option<Waiting> {
        let first = self.waiting.pop_front()?;
        self.bytes -= first.packet.len();
        Some(first)
    }
}

impl FqCoDel {
    pub(super) fn new(queue: &Queue, salt: u64) -> Self {
        let empty = |_| FlowQueue {
            waiting: VecDeque::new(),
            bytes: 0,
            credits: 0,
            is_active: false,
            codel: CoDel::new(queue),
        };
        Self {
            queues: (0..QUEUES).map(empty).collect(),
            new: VecDeque::new(),
            old: VecDeque::new(),
            len: 0,
            limit: queue.limit,
            ecn: queue.ecn,
            salt,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// §4.1.
    pub(super) fn push(&mut self, now: Instant, packet: Vec<u8>, ledger: &mut Ledger) {
        let index = (flow_hash(&packet, self.salt) % QUEUES as u64) as usize;
        let queue = &mut self.queues[index];
        queue.bytes += packet.len();
        queue.waiting.push_back(Waiting { since: now, packet });
        if !queue.is_active {
            (queue.is_active, queue.credits) = (true, QUANTUM);
            self.new.push_back(index);
        }
        self.len += 1;
        if self.len > self.limit {
            self.shed(now, ledger);
        }
    }

    /// Makes room at the cost of the flow that holds the most bytes.
    fn shed(&mut self, now: Instant, ledger: &mut Ledger) {
        let size = |&&index: &&usize| (self.queues[index].bytes, self.queues[index].waiting.len());
        let Some(&fattest) = self.new.iter().chain(&self.old).max_by_key(size) else {
            return;
        };
        let queue = &mut self.queues[fattest];
        let count = (queue.waiting.len() / 2).clamp(1, MAX_SHED);
        for victim in std::iter::from_fn(|| queue.pop()).take(count) {
            self.len -= 1;
            ledger.drop(now, DropCause::Congestion, victim.packet);
        }
    }

    /// Removes the packet whose turn it is, and returns it unless it is dropped (§4.2).
    pub(super) fn pop(&mut self, now: Instant, ledger: &mut Ledger) -> Option<Waiting> {
        loop {
            let is_new = !self.new.is_empty();
            let list = if is_new { &mut self.new } else { &mut self.old };
            let index = *list.front()?;
            let queue = &mut self.queues[index];
            if queue.credits <= 0 {
                queue.credits += QUANTUM;
            } else if let Some(mut next) = queue.pop() {
                self.len -= 1;
                if queue.codel.signals(now, now - next.since, self.len == 0) {
                    next.packet = mark_or_drop(now, next.packet, self.ecn, ledger)?;
                }
                queue.credits -= next.packet.len() as i64;
                return Some(next);
            } else {
                queue.codel.rest();
                // An empty new queue waits a round among the old. If it could
                // come back as new at once, it could starve them.
                queue.is_active = is_new;
            }
            list.pop_front();
            if queue.is_active {
                self.old.push_back(index);
            }
        }
    }
}
