//! How a trial has ended.

use super::Narrowness;
use super::symptoms::Trouble;
use crate::time::Span;

#[derive(Debug, Clone, Copy)]
pub(super) enum Verdict {
    Ours(Conviction),
    NotOurs {
        stayed: Trouble,
        /// It was someone else's queue, or one with little loss that was no longer with the copies
        /// than without.
        is_level: bool,
        /// A cut to bundles was enough to tell, or the queue was someone else's. Otherwise the trouble may
        /// be the after-effect of an overload, which only the return of the copies can show.
        is_certain: bool,
    },
}

/// The trouble went with the copies, or is of a kind that outlasts them.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Conviction {
    /// The loss that they are blamed for, and what was left without them.
    pub(super) loss: f32,
    pub(super) left: Trouble,
    /// The trial's longest queue.
    pub(super) peak: f32,
    /// The ratio that is blamed for it, if that is a lone stream's and no loss went with the copies.
    pub(super) spending: Option<f32>,
    /// The ratio that passed, and how long the trouble outlasted the copies.
    pub(super) safe: f32,
    pub(super) took: Span,
    pub(super) is_certain: bool,
    /// Several streams waited in a long queue, and it has gone.
    pub(super) drained_shared_queue: bool,
    /// A queue has gone that was too long for a bad spell or a new route.
    pub(super) drained_backlog: bool,
    /// Several waited in a long queue, and could not merge their writes to drain it.
    pub(super) is_swamped: bool,
    /// A stream has measured that the link is too narrow: this one, or a group's witness.
    pub(super) is_attested: bool,
    /// The loss had lasted for longer than a bad spell would.
    pub(super) has_lingered: bool,
    /// What the link had shown before the trial.
    pub(super) narrowness: Option<Narrowness>,
    /// It took the wide step.
    pub(super) by_all: bool,
}
