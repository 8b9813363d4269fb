//! Finds the addresses that share a bottleneck, by trouble that they have at the same
//! time ([RFC 8382]).
//!
//! One guard watches all addresses. When it starts a trial, those that show the trouble
//! form a *group*, which takes that guard along, and the verdict binds the group alone.
//! But a full link may spare the very streams that fill it. So trouble that outlasts the
//! group's own copies gets a *wide* step, which cuts those of the bystanders too.
//!
//! [RFC 8382]: https://www.rfc-editor.org/rfc/rfc8382

use slab::Slab;

use super::Seat;
use super::address::Address;
use super::bystanders::{Bystanders, Tie};
use super::kinship::Kinship;
use crate::Instant;
use crate::redundancy::guard::{Allowance, FEW, Guard, Observation, Scope, Trial};
use crate::time::Span;

/// An address with this many more of the recent losses than all others together is not heard.
const LOUD: u8 = 3;
/// Among no more addresses than this, one has most of the losses of a shared link, too.
const ALL_HEARD: usize = 3;
/// For this long after a trial begins, addresses that have yet to join it start no second one.
const GATHERING: Span = Span::from_secs(1);
/// Only so long does loss make an address join. Sooner or later, any path has a run of it.
const JOINING: Span = Span::from_secs(2);
/// The weight of each message in a group's recent loss.
const LOSS_WEIGHT: f32 = 1.0 / 16.0;
/// Loss is *widespread* if even the addresses that lose too little to join a group lose this share.
/// Cutting only the others would then leave a full link full. Each message has the second figure's weight.
const WIDESPREAD: f32 = 0.115;
const LIGHT_LOSS_WEIGHT: f32 = 1.0 / 128.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct GroupId(usize);

#[derive(Debug)]
struct Group {
    guard: Guard,
    members: usize,
    /// The trials that it had before the latest.
    earlier_trials: u8,
    /// The share of its latest messages that were lost.
    loss: f32,
}

impl Group {
    fn new(guard: Guard) -> Self {
        Self {
            guard,
            members: 0,
            earlier_trials: 0,
            loss: 0.0,
        }
    }

    /// Whether one of so many `addresses` shows the trouble that the group is on trial for.
    /// Loss that `is_widespread` needs no sign of its own.
    fn admits(
        &self,
        now: Instant,
        kinship: &Kinship,
        addresses: usize,
        is_widespread: bool,
    ) -> bool {
        // A link that half of them share is most likely the server's own.
        let is_minority = 2 * self.members < addresses;
        let doubt = if is_minority { self.earlier_trials } else { 0 };
        self.guard.trial().is_some_and(|trial| {
            let may_share = is_widespread && kinship.may_meet_queue();
            let is_lossy = (trial.is_for_loss() && (may_share || kinship.loses_heavily(doubt)))
                || (trial.has_queue() && kinship.may_overflow_queue());
            (is_lossy && trial.age(now) < JOINING) || (trial.has_queue() && kinship.is_queued())
        })
    }

    /// Takes a member's message. Returns whether that member should leave. Of two, neither can be
    /// the odd one.
    fn disowns(&mut self, kinship: &mut Kinship, message: &Observation) -> bool {
        if self.guard.trial().is_some_and(Trial::has_late_queue) {
            kinship.on_group_queue();
        }
        kinship.compare(message, self.loss);
        self.loss += LOSS_WEIGHT * (f32::from(message.lost) - self.loss);
        self.members > 2 && kinship.is_elsewhere(self.members)
    }
}

#[derive(Debug, Default)]
pub(super) struct Groups {
    /// Watches the addresses that are in no group.
    watch: Guard,
    groups: Slab<Group>,
    grouped: usize,
    /// The recent loss of the addresses that are in no group, and do not lose heavily.
    light_loss: f32,
    /// The group whose trial began or widened last. Addresses may join it while that lasts.
    on_trial: Option<GroupId>,
    bystanders: Bystanders,
    /// Who may have most of the recent losses, and its lead (Boyer and Moore's majority vote).
    loudest: Option<(Seat, u8)>,
    /// When a group was last found to have caused its losses.
    pub(super) tainted_until: Instant,
}

impl Groups {
    /// The guard of the group that `address` is in.
    pub(super) fn guard_of(&self, address: &Address) -> Option<&Guard> {
        Some(&self.groups[address.group?.0].guard)
    }

    fn trial(&self) -> Option<&Trial> {
        self.groups[self.on_trial?.0].guard.trial()
    }

    fn is_cutting_all(&self, now: Instant) -> bool {
        self.trial().is_some_and(|trial| trial.cuts_others(now))
    }

    /// What the trouble of other groups leaves to `address`, which is one of so many `addresses`.
    pub(super) fn allowance_of_bystander(
        &self,
        now: Instant,
        address: &Address,
        addresses: usize,
    ) -> Allowance {
        let of_wide_step = self.allowance_in_wide_step(now, addresses);
        (self
            .allowance_by_tie(address)
            .into_iter()
            .chain(of_wide_step))
        .fold(Allowance::FULL, Allowance::min)
    }

    fn tie_of(&self, address: &Address) -> Option<Tie> {
        (self.bystanders.tie).filter(|tie| address.seated_at <= tie.seated_by)
    }

    /// An address that gives up all its copies for a group shares its link. So the losses that the
    /// group has blamed on copies were the address's too.
    pub(super) fn tainted_by_tie(&self, address: &Address) -> Instant {
        match self.tie_of(address) {
            Some(tie) if tie.least == Allowance::NOTHING => {
                self.groups[tie.group.0].guard.tainted_until()
            }
            _ => Instant::ZERO,
        }
    }

    fn allowance_by_tie(&self, address: &Address) -> Option<Allowance> {
        let tie = self.tie_of(address)?;
        let allowance = self.groups[tie.group.0].guard.allowance();
        Some(match allowance.ratio < tie.least.ratio {
            true => tie.least,
            false => allowance,
        })
    }

    fn allowance_in_wide_step(&self, now: Instant, addresses: usize) -> Option<Allowance> {
        let trial = self.trial().filter(|trial| trial.cuts_others(now))?;
        Some(match trial.is_deserted(now) {
            true => Allowance::BUNDLES,
            false => Bystanders::allowance_beside(self.scope_of(now, self.on_trial?, addresses)),
        })
    }

    /// Takes `address` out of a group that is free again, or into one whose trouble it shares.
    pub(super) fn sort(&mut self, now: Instant, address: &mut Address, addresses: usize) {
        // Only its members' messages end a trial, so one that nobody has joined never would.
        if let Some(group) = self.on_trial.filter(|_| !self.is_gathering(now)) {
            self.dissolve_if_empty(group);
        }
        if let Some(guard) = self.guard_of(address).filter(|guard| guard.is_open()) {
            // It need not repeat the group's trial alone.
            address.guard.inherit(guard);
            self.dismiss(address);
        }
        // Among a few, a wide step reaches the others soon enough.
        let is_widespread = self.light_loss > WIDESPREAD && addresses > FEW;
        if let Some(group) = self.on_trial
            && address.group.is_none()
            && self.groups[group.0].admits(now, &address.kinship, addresses, is_widespread)
        {
            address.kinship.on_joined();
            address.group = Some(group);
            self.groups[group.0].members += 1;
            self.grouped += 1;
        }
    }

    pub(super) fn dismiss(&mut self, address: &mut Address) {
        if let Some(group) = address.group.take() {
            self.groups[group.0].members -= 1;
            self.grouped -= 1;
            self.dissolve_if_empty(group);
        }
    }

    fn dissolve_if_empty(&mut self, group: GroupId) {
        if self.groups[group.0].members == 0 {
            self.watch.inherit(&self.groups.remove(group.0).guard);
            self.on_trial.take_if(|other| *other == group);
            self.bystanders.on_dissolved(group);
        }
    }

    /// Takes a message to `address`, which is one of so many `addresses`.
    pub(super) fn observe(
        &mut self,
        now: Instant,
        (seat, address): (Seat, &mut Address),
        message: &Observation,
        addresses: usize,
    ) {
        if let Some(group) = address.group
            && self.groups[group.0].disowns(&mut address.kinship, message)
        {
            self.dismiss(address);
        }
        if address.group.is_none() && !address.kinship.loses_heavily(0) {
            self.light_loss += LIGHT_LOSS_WEIGHT * (f32::from(message.lost) - self.light_loss);
        }
        // One address's loss is heard only once its own trial has shown that it lasts.
        let is_muted = message.lost
            && address.group.is_none()
            && addresses > ALL_HEARD
            && self.is_too_loud(seat)
            && !address.guard.has_lasting_loss();
        if !is_muted {
            self.tell_guard(now, address, addresses, |guard, scope| {
                guard.observe(now, message, scope)
            });
        }
    }

    /// Has `tell` inform the guard that is responsible for `address`.
    pub(super) fn tell_guard(
        &mut self,
        now: Instant,
        address: &Address,
        addresses: usize,
        tell: impl FnOnce(&mut Guard, Scope),
    ) {
        if let Some(group) = address.group {
            let scope = self.scope_of(now, group, addresses);
            let guard = &mut self.groups[group.0].guard;
            let before = guard.trial().map(Trial::is_wide);
            tell(guard, scope);
            self.tainted_until = self.tainted_until.max(guard.tainted_until());
            let after = guard.trial().map(Trial::is_wide);
            if guard.take_blame_for_all() {
                self.bystanders.on_helped(now, group, scope);
            } else if after == Some(true) {
                self.bystanders.on_cut(now, after > before);
            }
            if before.is_none() && after.is_some() {
                let earlier = &mut self.groups[group.0].earlier_trials;
                *earlier = earlier.saturating_add(1);
            }
            if after > before {
                self.announce(now, group);
            }
        } else if addresses - self.grouped > 1 && !self.is_gathering(now) {
            tell(&mut self.watch, Scope::of(addresses - self.grouped));
            if let Some(guard) = self.watch.split_off_trial() {
                let group = self.groups.insert(Group::new(guard));
                self.bystanders.on_new_group(now, GroupId(group));
                self.announce(now, GroupId(group));
            }
        }
    }

    fn scope_of(&self, now: Instant, group: GroupId, addresses: usize) -> Scope {
        let members = self.groups[group.0].members;
        let others = addresses - members;
        // One address must not decide for others, unless it may be all that can show harm.
        let is_alone = members < 2 && addresses > FEW;
        let is_due = self.bystanders.may_be_cut(now) && !self.is_cutting_all(now);
        Scope {
            streams: members,
            others,
            may_widen: others > 0 && !is_alone && is_due,
        }
    }

    /// Opens a group's trial to other addresses, unless that would cut a wide step short.
    fn announce(&mut self, now: Instant, group: GroupId) {
        if self.is_cutting_all(now) {
            self.dissolve_if_empty(group);
        } else if let Some(earlier) = self.on_trial.replace(group) {
            self.dissolve_if_empty(earlier);
        }
    }

    fn is_gathering(&self, now: Instant) -> bool {
        self.trial().is_some_and(|trial| trial.age(now) < GATHERING) || self.is_cutting_all(now)
    }

    /// Counts a loss of `seat`'s. One bad path must not put others on trial.
    fn is_too_loud(&mut self, seat: Seat) -> bool {
        self.loudest = match self.loudest {
            Some((leader, lead)) if leader == seat => Some((seat, (lead + 1).min(4 * LOUD))),
            Some((leader, lead @ 1..)) => Some((leader, lead - 1)),
            _ => Some((seat, 1)),
        };
        (self.loudest).is_some_and(|(leader, lead)| leader == seat && lead >= LOUD)
    }
}
