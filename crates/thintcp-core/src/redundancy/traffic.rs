//! The bytes that leave and arrive, as each ACK reports them to the crowd.

use core::ops::AddAssign;

use super::AuditedAck;

/// Without copies, the bytes that leave are within this of the plain ones.
pub(super) const HARDLY_COPIED: f32 = 1.4;

/// Sums over some time.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Traffic {
    /// On the wire: all bytes that left, those that were no copies, and all that arrived.
    pub(super) sent: f32,
    pub(super) plain: f32,
    pub(super) delivered: f32,
    /// The packets that those came in.
    pub(super) packets: f32,
    /// The payload that was new to the peer, and what of it had a packet dropped.
    pub(super) fresh: f32,
    pub(super) lost: f32,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.plain += other.plain;
        self.delivered += other.delivered;
        self.packets += other.packets;
        self.fresh += other.fresh;
        self.lost += other.lost;
    }
}

/// A stream's traffic since its last report.
#[derive(Debug, Clone, Copy)]
pub(super) struct Report {
    pub(super) traffic: Traffic,
    /// It is the first news of a drop, so a policer's bucket would be nearly empty now.
    pub(super) follows_drop: bool,
}

/// What a stream has yet to report.
#[derive(Debug, Default)]
pub(super) struct Reporter {
    sent: f32,
    plain: f32,
    lost: u16,
    /// A hole is open, so the news of a loss is that of its repair, and comes too late to time the drop.
    has_hole: bool,
}

impl Reporter {
    pub(super) fn on_sent(&mut self, wire: u64, redundant: u64) {
        self.sent += wire as f32;
        self.plain += (wire - redundant) as f32;
    }

    pub(super) fn on_loss(&mut self, bytes: u16) {
        self.lost = self.lost.saturating_add(bytes);
    }

    /// Takes an ACK that is the first to report so many `fresh` bytes.
    pub(super) fn on_ack(&mut self, ack: &AuditedAck, fresh: u64) -> Report {
        let (past, delivered) = (core::mem::take(self), ack.delivered(fresh));
        let shows_hole = !ack.advances() && fresh > 0;
        self.has_hole = shows_hole || (past.has_hole && !ack.advances());
        Report {
            traffic: Traffic {
                sent: past.sent,
                plain: past.plain,
                delivered: delivered as f32,
                packets: f32::from(delivered > 0) + f32::from(ack.answers_write_and_copy()),
                fresh: fresh as f32,
                lost: past.lost.into(),
            },
            follows_drop: (past.lost > 0 || shows_hole) && !past.has_hole,
        }
    }
}
