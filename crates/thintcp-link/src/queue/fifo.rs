//! One line of packets, under any discipline that keeps their order.

use std::collections::VecDeque;

use fastrand::Rng;
use thintcp_core::Instant;

use super::codel::CoDel;
use super::pie::Pie;
use super::red::Red;
use super::{Waiting, mark, mark_or_drop};
use crate::stats::Ledger;
use crate::summary::flow;
use crate::{DropCause, Queue};

#[derive(Debug)]
pub(super) enum Manager {
    DropTail,
    Red { red: Red, choke: bool },
    CoDel(CoDel),
    Pie(Pie),
}

#[derive(Debug)]
pub(crate) struct Fifo {
    waiting: VecDeque<Waiting>,
    limit: usize,
    ecn: bool,
    manager: Manager,
}

impl Fifo {
    pub(super) fn new(queue: &Queue, manager: Manager) -> Self {
        Self {
            waiting: VecDeque::new(),
            limit: queue.limit,
            ecn: queue.ecn,
            manager,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn push(
        &mut self,
        now: Instant,
        mut packet: Vec<u8>,
        idle_packets: f64,
        rng: &mut Rng,
        ledger: &mut Ledger,
    ) {
        let mut admit = self.waiting.len() < self.limit;
        match &mut self.manager {
            Manager::Red { red, choke } => {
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
            Manager::Pie(pie) => {
                if admit && pie.signals(now, self.waiting.len(), rng) {
                    admit = self.ecn && pie.may_mark() && mark(&mut packet, ledger);
                }
            }
            Manager::DropTail | Manager::CoDel(_) => {}
        }
        if admit {
            self.waiting.push_back(Waiting { since: now, packet });
        } else {
            ledger.drop(now, DropCause::Congestion, packet);
        }
    }

    pub(super) fn pop(&mut self, now: Instant, ledger: &mut Ledger) -> Option<Waiting> {
        let mut next = self.waiting.pop_front()?;
        let (waited, is_last) = (now - next.since, self.waiting.is_empty());
        match &mut self.manager {
            Manager::CoDel(codel) => {
                if codel.signals(now, waited, is_last) {
                    next.packet = mark_or_drop(now, next.packet, self.ecn, ledger)?;
                }
            }
            Manager::Pie(pie) => pie.on_departure(now, waited, is_last),
            Manager::DropTail | Manager::Red { .. } => {}
        }
        Some(next)
    }
}

/// CHOKe's draw: removes a random waiting packet if it is of `packet`'s flow.
fn draw_sibling(waiting: &mut VecDeque<Waiting>, packet: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let index = rng.choice(0..waiting.len())?;
    if flow(&waiting[index].packet) != flow(packet) {
        return None;
    }
    waiting.remove(index).map(|sibling| sibling.packet)
}
