//! The packets that wait for the wire, under one of the disciplines.

mod codel;
mod fifo;
mod fq_codel;
mod pie;
mod red;

use fastrand::Rng;
use thintcp_core::{Instant, router};

use self::codel::CoDel;
use self::fifo::{Fifo, Manager};
use self::fq_codel::FqCoDel;
use self::pie::Pie;
use self::red::Red;
use crate::stats::Ledger;
use crate::{Discipline, DropCause, Queue};

#[derive(Debug)]
pub(crate) struct Waiting {
    pub(crate) since: Instant,
    pub(crate) packet: Vec<u8>,
}

#[derive(Debug)]
pub(crate) enum Backlog {
    Fifo(Fifo),
    PerFlow(FqCoDel),
}

impl Backlog {
    /// `salt` decides which flows share a queue, where they have queues of their own.
    pub(crate) fn new(queue: &Queue, salt: u64) -> Self {
        let manager = match queue.discipline {
            Discipline::DropTail => Manager::DropTail,
            Discipline::Red | Discipline::Choke => Manager::Red {
                red: Red::new(queue),
                choke: queue.discipline == Discipline::Choke,
            },
            Discipline::CoDel => Manager::CoDel(CoDel::new(queue)),
            Discipline::Pie => Manager::Pie(Pie::new(queue.pie_target)),
            Discipline::FqCoDel => return Self::PerFlow(FqCoDel::new(queue, salt)),
        };
        Self::Fifo(Fifo::new(queue, manager))
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Fifo(fifo) => fifo.len(),
            Self::PerFlow(queues) => queues.len(),
        }
    }

    /// Takes or drops an arrival. The wire has been idle for as long as
    /// `idle_packets` like it would take.
    pub(crate) fn push(
        &mut self,
        now: Instant,
        packet: Vec<u8>,
        idle_packets: f64,
        rng: &mut Rng,
        ledger: &mut Ledger,
    ) {
        match self {
            Self::Fifo(fifo) => fifo.push(now, packet, idle_packets, rng, ledger),
            Self::PerFlow(queues) => queues.push(now, packet, ledger),
        }
    }

    /// Removes the packet whose turn it is, and returns it unless it is dropped.
    pub(crate) fn pop(&mut self, now: Instant, ledger: &mut Ledger) -> Option<Waiting> {
        match self {
            Self::Fifo(fifo) => fifo.pop(now, ledger),
            Self::PerFlow(queues) => queues.pop(now, ledger),
        }
    }
}

fn mark(packet: &mut [u8], ledger: &mut Ledger) -> bool {
    let marked = router::mark_congestion(packet);
    ledger.stats.marked += u64::from(marked);
    marked
}

/// Signals congestion with a packet, and returns it if a mark was enough.
fn mark_or_drop(
    now: Instant,
    mut packet: Vec<u8>,
    ecn: bool,
    ledger: &mut Ledger,
) -> Option<Vec<u8>> {
    if ecn && mark(&mut packet, ledger) {
        return Some(packet);
    }
    ledger.drop(now, DropCause::Congestion, packet);
    None
}
