//! What one group's trouble may cost the addresses outside it.
//!
//! A wide step cuts their copies for some seconds. If that ends the group's trouble twice, or once
//! among a few, they share its link, and stay limited with it. A small minority never costs the
//! others their bundles.

use super::groups::GroupId;
use crate::Instant;
use crate::redundancy::guard::{Allowance, FEW, Scope};
use crate::time::Span;

/// After a wide step that did not help, the next must wait. One step can miss the effect, so the
/// first waits are short.
const BETWEEN_STEPS: [Span; 4] = [
    Span::from_secs(1),
    Span::from_secs(2),
    Span::from_secs(8),
    Span::from_secs(60),
];
/// After this long without one, the waits start from the shortest again.
const FORGOTTEN: Span = Span::from_secs(300);
/// Two steps that helped count together within this time.
const CONFIRMATION: Span = Span::from_secs(60);

/// The addresses that were seated by some time get a group's allowance, or `least` if that is more.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tie {
    pub(super) group: GroupId,
    pub(super) seated_by: Instant,
    pub(super) least: Allowance,
}

#[derive(Debug, Default)]
pub(super) struct Bystanders {
    /// When a wide step was last under way, unless it helped.
    cut_at: Option<Instant>,
    /// Which of [`BETWEEN_STEPS`] follows it.
    wait: usize,
    helped_at: Option<Instant>,
    pub(super) tie: Option<Tie>,
    /// The last tie whose group was set free.
    lapsed: Option<Tie>,
}

impl Bystanders {
    /// What a wide step leaves them. Where they are far more, a cut to bundles is enough to show.
    pub(super) fn allowance_beside(group: Scope) -> Allowance {
        let is_large = group.streams > FEW && 3 * group.streams >= group.others;
        match is_large || group.streams >= group.others {
            true => Allowance::NOTHING,
            false => Allowance::BUNDLES,
        }
    }

    pub(super) fn may_be_cut(&self, now: Instant) -> bool {
        (self.cut_at).is_none_or(|at| now.since(at) >= BETWEEN_STEPS[self.wait])
    }

    /// Notes that a wide step is under way, and whether it has just `begun`.
    pub(super) fn on_cut(&mut self, now: Instant, begun: bool) {
        let last = self.cut_at.replace(now);
        if begun {
            self.wait = match last.is_some_and(|at| now.since(at) < FORGOTTEN) {
                true => (self.wait + 1).min(BETWEEN_STEPS.len() - 1),
                false => 0,
            };
        }
    }

    pub(super) fn on_dissolved(&mut self, group: GroupId) {
        self.lapsed = self.tie.take_if(|tie| tie.group == group).or(self.lapsed);
    }

    /// Trouble that is back so soon is on the same link, and need not wait for another wide step.
    pub(super) fn on_new_group(&mut self, now: Instant, group: GroupId) {
        let is_recent = self
            .helped_at
            .is_some_and(|at| now.since(at) < CONFIRMATION);
        let revived = self.lapsed.take().filter(|_| is_recent);
        self.tie = self.tie.or(revived.map(|tie| Tie { group, ..tie }));
    }

    /// Notes that a wide step has ended the trouble of `group`.
    pub(super) fn on_helped(&mut self, now: Instant, group: GroupId, scope: Scope) {
        self.cut_at = None;
        let earlier = (self.helped_at.replace(now)).filter(|&at| now.since(at) < CONFIRMATION);
        // Where all earlier addresses share the link, newcomers most likely do too. Among a few,
        // waiting for a second step would leave the group to suffer the others' copies.
        let is_enough = scope.is_large_majority()
            || scope.streams + scope.others <= FEW
            || self.tie.is_some_and(|tie| tie.group == group);
        if let Some(seated_by) = is_enough.then_some(now).or(earlier) {
            self.tie = Some(Tie {
                group,
                seated_by,
                least: Self::allowance_beside(scope),
            });
        }
    }
}
