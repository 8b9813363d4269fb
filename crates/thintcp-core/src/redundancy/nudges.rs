//! What a follower sends while its host backs off.
//!
//! An endpoint's timeout stops doubling, so its stream resumes soon after an outage. A host's does
//! not. So a follower sends the oldest records by itself, in a *nudge*, whose ACK wakes the host.

use core::ops::Range;

use super::budget::Funds;
use super::room::Room;
use super::{Copier, LONGEST_THIN_TIMEOUT, View, is_adaptive};
use crate::Instant;
use crate::context::Context;
use crate::send::Record;

impl Copier {
    /// When the oldest record will have waited for too long, since it last left and since `earliest`.
    pub(crate) fn nudge_at(cx: &Context, view: &View, earliest: Instant) -> Option<Instant> {
        let head = (view.flight.head()).filter(|head| is_adaptive(cx.config) && head.is_thin())?;
        let at = head.last_sent.max(earliest) + view.rtt.rto(cx.config).max(LONGEST_THIN_TIMEOUT);
        (at.max(cx.now) < view.stalled_since? + cx.config.user_timeout).then_some(at)
    }

    /// The records of a nudge. It stands for a retransmission, so only the operator's caps limit it.
    pub(crate) fn nudge(&mut self, cx: &mut Context, view: &View) -> Range<usize> {
        let mut funds = Funds::UNLIMITED;
        self.caps.limit(&mut funds, cx, view.mss);
        let bytes = (funds.bytes.saturating_sub(view.headers)).min(view.largest_repeat);
        0..Room::new(cx.config, bytes).extend_forward(view, 0, Record::is_thin)
    }
}
