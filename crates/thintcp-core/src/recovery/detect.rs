//! The steps that recovery takes on each ACK.

use super::{Board, Delivery, Dsack, Frto, LossRecovery, Outcome, Phase, Tallies};
use crate::Recovery;
use crate::cc::Cause;
use crate::context::Context;
use crate::send::Fate;

/// Duplicate ACKs, or SACKed segments, that prove a loss ([RFC 5681 §3.2]).
///
/// [RFC 5681 §3.2]: https://www.rfc-editor.org/rfc/rfc5681#section-3.2
pub(super) const DUPLICATE_THRESHOLD: usize = 3;

impl LossRecovery {
    pub(crate) fn on_ack(
        &mut self,
        cx: &mut Context,
        board: &mut Board,
        delivery: &Delivery,
    ) -> Outcome {
        self.rack.on_ack(delivery, board.flight);
        let calm = cx.takes_fast_paths() && self.is_calm(board, delivery);
        let recovering = self.phase == Phase::Fast;
        if !calm || self.tallies.is_some() {
            let Tallies { counting, prr } = self.tallies();
            counting.on_ack(delivery, board.mss, recovering);
            prr.on_ack(delivery.bytes);
        }
        match calm {
            true => Outcome::default(),
            false => self.follow_losses(cx, board, delivery),
        }
    }

    /// Undoes, ends or begins a recovery, as the ACK calls for.
    #[inline(never)]
    fn follow_losses(
        &mut self,
        cx: &mut Context,
        board: &mut Board,
        delivery: &Delivery,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let spurious_timeout = self.frto.on_ack(delivery, board, self.until);
        if self.undo.on_ack(cx.config, delivery, board.flight) && cx.config.undo || spurious_timeout
        {
            self.take_back(board);
            outcome.undo = true;
        } else if self.phase_is_over(board, delivery) {
            outcome.recovered = true;
            if (self.mode, self.phase) == (Recovery::NewReno, Phase::Fast) {
                // Avoids a burst (RFC 6582 §3.2, step 3).
                outcome.ceiling = Some(board.flight.size().max(board.mss) + board.mss);
            }
            self.finish(board);
        }

        if self.probe.on_ack(delivery, board.flight.acked()) && self.begin_reduction(board.flight) {
            outcome.reduce = Some(Cause::RepairedLoss);
        }
        let cause = self.detect(cx, board, delivery);
        self.respond(board, cause, &mut outcome);
        outcome
    }

    /// Whether an ACK is the usual kind, with no loss behind it and none in sight. Skipping the
    /// rest saves a twentieth of a small message's time, and the memory for the tallies.
    fn is_calm(&self, board: &Board, delivery: &Delivery) -> bool {
        self.phase == Phase::Open
            && !delivery.is_duplicate
            && board.flight.sacked().is_empty()
            && !matches!(delivery.dsack, Some(Dsack::Needless(_)))
            && !(self.undo.is_pending() || self.probe.is_pending() || board.retransmit_early)
            && self.rack.is_calm(board.flight)
    }

    /// Marks what has outlived RACK's reordering window.
    pub(crate) fn on_timeout(&mut self, cx: &mut Context, board: &mut Board) -> Outcome {
        let mut outcome = Outcome::default();
        if self.rack.deadline().is_some_and(|at| at <= cx.now) {
            self.rack.detect(cx, board, self.is_repairing());
            self.respond(board, Cause::Loss, &mut outcome);
        }
        outcome
    }

    fn phase_is_over(&self, board: &Board, delivery: &Delivery) -> bool {
        let acked = board.flight.acked();
        match self.phase {
            Phase::Open => false,
            Phase::Fast if self.mode == Recovery::Reno => delivery.advance > 0,
            // The peer echoes a mark until data sent after the reduction reaches it.
            Phase::Reduced => acked > self.until,
            Phase::Fast | Phase::Resending => acked >= self.until,
        }
    }

    fn finish(&mut self, board: &Board) {
        if self.is_repairing() {
            self.rack.on_recovered();
        }
        self.until = self.until.min(board.flight.acked());
        (self.phase, self.frto, self.urgent) = (Phase::Open, Frto::Off, false);
    }

    fn take_back(&mut self, board: &mut Board) {
        board.flight.unmark(Fate::Lost);
        board.log.judge_again();
        self.rack.on_undo();
        self.tallies().counting.on_undo();
        self.undo.cancel();
        self.finish(board);
    }

    /// Marks losses by the rules of the mode. Returns the cause to report if any began.
    fn detect(&mut self, cx: &mut Context, board: &mut Board, delivery: &Delivery) -> Cause {
        let duplicates = self.tallies().counting.duplicates();
        let thin = cx.config.thin_fast_retransmit
            && board.flight.records().len() <= cx.config.thin_threshold as usize;
        let mut head_is_lost = delivery.is_duplicate && thin;
        match self.mode {
            Recovery::Rack => {
                if matches!(delivery.dsack, Some(Dsack::Needless(_))) && self.undo.trusts_dsacks() {
                    self.rack.widen_window(board.flight);
                }
                self.rack.detect(cx, board, self.is_repairing());
            }
            Recovery::Sack | Recovery::Fack => {
                head_is_lost |= duplicates >= DUPLICATE_THRESHOLD;
                let beyond = board.flight.forward_ack() - board.flight.acked();
                if self.mode == Recovery::Sack {
                    self.tallies().counting.mark_below_third_sack(cx, board);
                } else if head_is_lost
                    || self.is_repairing()
                    || beyond > DUPLICATE_THRESHOLD as u64 * board.mss
                {
                    self.tallies()
                        .counting
                        .mark_below(cx, board, board.flight.forward_ack());
                }
            }
            Recovery::Reno | Recovery::NewReno if self.phase == Phase::Fast => {
                // Only NewReno is still here after a partial ACK, which points at the next hole.
                self.urgent |= delivery.advance > 0 && board.mark_lost(cx, 0);
            }
            Recovery::Reno => head_is_lost |= duplicates == DUPLICATE_THRESHOLD,
            Recovery::NewReno => {
                head_is_lost |= duplicates == DUPLICATE_THRESHOLD
                    && !self.tallies().counting.may_echo_timeout(board.flight);
            }
        }
        let Some(&head) = board
            .flight
            .head()
            .filter(|_| self.phase != Phase::Resending)
        else {
            return Cause::Loss;
        };
        // Without SACK nothing else could show that a retransmission was lost too.
        let eligible =
            head.retransmissions == 0 || (!self.uses_sack() && self.phase != Phase::Fast);
        if head_is_lost && eligible {
            self.urgent |= board.mark_lost(cx, 0);
        }
        let overdue = board.retransmit_early && cx.now.since(head.last_sent) > board.rtt.fine_rto();
        if self.tallies().counting.is_vegas_checkpoint(delivery)
            && overdue
            && board.mark_lost(cx, 0)
        {
            self.urgent = true;
            return Cause::EarlyLoss;
        }
        Cause::Loss
    }

    /// Begins fast recovery if anything is marked lost.
    fn respond(&mut self, board: &Board, cause: Cause, outcome: &mut Outcome) {
        let Some(lost) = board.flight.lost().first().filter(|_| !self.is_repairing()) else {
            return;
        };
        if self.phase == Phase::Open || self.is_after_reduction(lost.start) {
            outcome.reduce = Some(cause);
            self.undo.begin(board.flight.acked());
        }
        outcome.began = true;
        self.tallies().prr.begin(board.flight.size());
        self.tallies()
            .counting
            .on_fast_recovery(board.mss, lost.end);
        self.enter(Phase::Fast, board.flight);
    }
}
