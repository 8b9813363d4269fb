//! The packets that wait for the wire, under one of the disciplines.

use std::collections::VecDeque;

use fastrand::Rng;
use thintcp_core::{Instant, router};

use crate::codel::CoDel;
use crate::red::Red;
use crate::stats::Ledger;
use crate::summary::flow;
use crate::{Discipline, DropCause, Queue};

#[derive(Debug)]
enum Manager {
    DropTail,
    Red { red: Red, choke: bool },
    CoDel(CoDel),
}

#[derive(Debug)]
pub(crate) struct Backlog {
    waiting: VecDeque<(Instant, Vec<u8>)>,
    limit: usize,
    ecn: bool,
    manager: Manager,
}

impl Backlog {
    pub(crate) fn new(queue: &Queue) -> Self {
        let manager = match queue.discipline {
            Discipline::DropTail => Manager::DropTail,
            Discipline::Red => Manager::Red {
                red: Red::new(queue),
                choke: false,
            },
            Discipline::Choke => Manager::Red {
                red: Red::new(queue),
                choke: true,
            },
            Discipline::CoDel => Manager::CoDel(CoDel::new(queue)),
        };
        Self {
            waiting: VecDeque::new(),
            limit: queue.limit,
            ecn: queue.ecn,
            manager,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// When the packet at the front came.
    pub(crate) fn oldest(&self) -> Option<Instant> {
        self.waiting.front().map(|(since, _)| *since)
    }

    /// Takes or drops an arrival. The wire has been idle for as long as
    /// `idle_packets` like it would take.
    pub(crate) fn push(
        &mut self,
        now: Instant,
        mut packet: Vec<u8>,
        idle_packets: f64,
        rng: &mut Rng,
        ledger: &mut Ledger,
    ) {
        let mut admit = self.waiting.len() < self.limit;
        if let Manager::Red { red, choke } = &mut self.manager {
            red.observe(self.waiting.len(), idle_packets);
            if *choke
                && red.is_congested()
                && let Some(sibling) = draw_sibling(&mut self.waiting, &packet, rng)
            {
                ledger.drop(now, DropCause::Congestion, sibling);
                admit = false;
            } else if admit && red.signals(rng) {
                admit = self.ecn && !red.is_overloaded() && mark(&mut packet, ledger);
            }
        }
        if admit {
            self.waiting.push_back((now, packet));
        } else {
            ledger.drop(now, DropCause::Congestion, packet);
        }
    }

    /// Removes the packet at the front, and returns it unless it is dropped.
    pub(crate) fn pop(&mut self, now: Instant, ledger: &mut Ledger) -> Option<Vec<u8>> {
        let (since, mut packet) = self.waiting.pop_front()?;
        if let Manager::CoDel(codel) = &mut self.manager
            && codel.signals(now, now - since, self.waiting.is_empty())
            && !(self.ecn && mark(&mut packet, ledger))
        {
            ledger.drop(now, DropCause::Congestion, packet);
            return None;
        }
        Some(packet)
    }
}

fn mark(packet: &mut [u8], ledger: &mut Ledger) -> bool {
    let marked = router::mark_congestion(packet);
    ledger.stats.marked += u64::from(marked);
    marked
}

/// CHOKe's draw: removes a random waiting packet if it is of `packet`'s flow.
fn draw_sibling(
    waiting: &mut VecDeque<(Instant, Vec<u8>)>,
    packet: &[u8],
    rng: &mut Rng,
) -> Option<Vec<u8>> {
    let index = rng.choice(0..waiting.len())?;
    if flow(&waiting[index].1) != flow(packet) {
        return None;
    }
    waiting.remove(index).map(|(_, sibling)| sibling)
}
