//! What an endpoint's thin streams know and spend together.
//!
//! Streams to one address pool their evidence, and so do all addresses. An address speaks
//! in the crowd with one voice, however many streams it has and however fast they are.

mod address;
mod bottleneck;
mod bystanders;
mod evenness;
mod groups;
mod kinship;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::net::{IpAddr, Ipv6Addr};

use slab::Slab;

use self::address::{Address, Pool};
use self::bottleneck::Bottleneck;
use self::evenness::Evenness;
use self::groups::Groups;
use super::guard::{Allowance, FEW, Guard, Narrowness, Observation, Scope};
use super::traffic::Report;
use super::{Outcome, Tally};
use crate::Instant;
use crate::support::{Prefetch, TokenBucket};

/// Against the guess, the crowd weighs as much as this many messages for each other address.
const WEIGHT_OF_ADDRESS: f32 = 16.0;
/// One address must not decide for others. So two must each lose this share of what all lose together.
const PART_IN_LOSS: f32 = 0.25;

/// A stream's hold on its address's entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Seat(u32);

/// What the guards mean for one stream.
pub(super) struct Advice {
    pub(super) allowance: Allowance,
    /// It is limited for trouble that more streams than this one have.
    pub(super) is_shared_cut: bool,
    /// Copies are known to have caused the losses of messages sent before this.
    pub(super) tainted_until: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Crowd {
    /// Enforces the endpoint's cap on redundant bytes.
    pub(super) cap: TokenBucket,
    /// The driver cannot keep up, so nobody sends repeats.
    pub(crate) sheds_repeats: bool,
    addresses: Slab<Box<Address>>,
    seats: BTreeMap<IpAddr, Seat>,
    /// The losses of the addresses that no guard limits.
    pool: Pool,
    groups: Groups,
    bottleneck: Bottleneck,
    /// Of all addresses together, while they are few.
    evenness: Evenness,
}

impl Crowd {
    pub(super) fn join(&mut self, now: Instant, address: IpAddr) -> Seat {
        // One IPv6 customer has at least a /64 to choose addresses from.
        let key = match address {
            IpAddr::V4(_) => address,
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        };
        let new_seat = || Seat(self.addresses.insert(Box::new(Address::new(now, key))) as u32);
        let seat = *self.seats.entry(key).or_insert_with(new_seat);
        self.addresses[seat.0 as usize].streams += 1;
        seat
    }

    pub(super) fn leave(&mut self, seat: Seat) {
        let address = &mut self.addresses[seat.0 as usize];
        address.streams -= 1;
        if address.streams == 0 {
            self.groups.dismiss(address);
            self.seats.remove(&address.key);
            self.addresses.remove(seat.0 as usize);
        }
        if self.addresses.is_empty() {
            self.addresses = Slab::new();
        }
    }

    pub(super) fn prefetch(&self, seat: Seat, prefetch: Prefetch) {
        prefetch(&*self.addresses[seat.0 as usize]);
    }

    /// What to believe of a stream's path before its own evidence: what is known of its
    /// address, then of other addresses, and only then a guess.
    pub(super) fn prior(&self, seat: Option<Seat>) -> Tally {
        let others = self.addresses.len() - usize::from(seat.is_some());
        let crowd = self.pool.tally.at_most(others as f32 * WEIGHT_OF_ADDRESS);
        let prior = Tally::GUESS.plus(crowd).as_hearsay();
        match seat.map(|seat| &self.addresses[seat.0 as usize]) {
            Some(address) if address.streams > 1 => prior.plus(address.pool.tally).as_hearsay(),
            _ => prior,
        }
    }

    pub(super) fn advise(&mut self, now: Instant, seat: Seat) -> Advice {
        let count = self.addresses.len();
        let all_yield = self.bottleneck.calls_for_yielding(count);
        let address = &mut self.addresses[seat.0 as usize];
        self.groups.sort(now, address, count);
        let yields = (all_yield
            && address.bottleneck.has_delayed_latest()
            && !address.pool.tally.is_lossy())
            || address.bottleneck.calls_for_yielding(address.streams);
        let mut advice = advice_of(address, self.groups.guard_of(address));
        let as_bystander = self.groups.allowance_of_bystander(now, address, count);
        advice.allowance = advice.allowance.min(as_bystander);
        advice.tainted_until = (advice.tainted_until).max(self.groups.tainted_by_tie(address));
        advice.is_shared_cut |= as_bystander.is_limited();
        if yields {
            advice.allowance = advice.allowance.min(Allowance::NOTHING);
        }
        advice.allowance.repeats &= !self.sheds_repeats;
        advice
    }

    pub(super) fn observe(
        &mut self,
        now: Instant,
        seat: Seat,
        message: &Observation,
        outcome: &Outcome,
    ) {
        let (count, loss) = (self.addresses.len(), outcome.loss);
        let address = &mut *self.addresses[seat.0 as usize];
        // A lone stream knows a policer by its rate, and an earlier alarm would only get in the way.
        let shared = &Observation {
            lost: message.lost || outcome.lost_copy,
            ..*message
        };
        // For a single stream, its group's guard knows all that its own would, and more.
        if address.streams > 1 || address.group.is_none() || !address.guard.is_open() {
            let message = if address.streams > 1 { shared } else { message };
            (address.guard).observe(now, message, Scope::of(address.streams));
        }
        let advice = advice_of(address, self.groups.guard_of(address));
        (address.pool).count(message.sent_at, loss, advice.tainted_until);
        address.bottleneck.observe(now, message);
        if address.may_speak(now) {
            self.bottleneck.observe(now, message);
            if !advice.allowance.is_limited() {
                (self.pool).count(message.sent_at, loss, self.groups.tainted_until);
            }
            let testimony = &Observation {
                is_witness: address.guard.knows_link_is_narrow(),
                ..*shared
            };
            self.groups.observe(now, (seat, address), testimony, count);
        }
        address.kinship.note(shared);
    }

    /// Notes a write to a stream that gets nothing through, and so has no ACKs to report.
    pub(super) fn on_stuck_write(&mut self, now: Instant, seat: Seat) {
        let count = self.addresses.len();
        let address = &mut self.addresses[seat.0 as usize];
        if address.streams > 1 || address.group.is_none() {
            address
                .guard
                .on_stuck_write(now, Scope::of(address.streams));
        }
        if address.may_speak(now) {
            address.kinship.note(&Observation::stuck(now, 0.0));
            self.groups.sort(now, address, count);
            let tell = |guard: &mut Guard, scope| guard.on_stuck_write(now, scope);
            self.groups.tell_guard(now, address, count, tell);
        }
    }

    pub(super) fn on_narrow_link(&mut self, now: Instant, seat: Seat, link: Narrowness) {
        let address = &mut self.addresses[seat.0 as usize];
        // One stream does not decide for its address, though a policer puts a player's second
        // stream on trial too. A group's trial makes that of an address needless.
        let is_heard = match link {
            Narrowness::Overrun { .. } => address.streams == 1,
            Narrowness::Overflow { .. } => address.streams == 1 && address.group.is_none(),
            Narrowness::Policer { .. } => address.streams <= 2 && address.group.is_none(),
            Narrowness::Even { .. } => true,
        };
        if is_heard {
            address.guard.on_narrow_link(now, link);
        }
    }

    /// Looks for a policer in front of one address, or of a few that are all there is.
    pub(super) fn on_report(&mut self, now: Instant, seat: Seat, report: &Report) {
        let are_few = (2..=FEW).contains(&self.addresses.len());
        let Address {
            evenness, guard, ..
        } = &mut *self.addresses[seat.0 as usize];
        let has_acquitted = || guard.has_cleared_lasting_loss();
        if let Some(link) = evenness.observe(now, report, has_acquitted) {
            self.evenness = Evenness::default();
            self.on_narrow_link(now, seat, link);
        } else if are_few
            && let Some(link @ Narrowness::Even { loss, .. }) =
                self.evenness.observe(now, report, has_acquitted)
            && self.addresses_that_lose(PART_IN_LOSS * loss) > 1
        {
            for (_, address) in &mut self.addresses {
                address.guard.on_narrow_link(now, link);
            }
        }
    }

    fn addresses_that_lose(&self, share: f32) -> usize {
        let addresses = self.addresses.iter().map(|(_, address)| address);
        (addresses.filter(|address| address.pool.tally.loss() > share)).count()
    }

    pub(super) fn on_mark(&mut self, now: Instant, seat: Seat) {
        self.addresses[seat.0 as usize].guard.on_mark(now);
    }
}

/// The stricter of what an address's own guard says, and its group's.
fn advice_of(address: &Address, group: Option<&Guard>) -> Advice {
    let own = &address.guard;
    let is_limited = |guard: &Guard| guard.allowance().is_limited();
    let is_shared_cut = group.is_some_and(is_limited) || (address.streams > 1 && is_limited(own));
    let group = group.unwrap_or(own);
    Advice {
        is_shared_cut,
        // A group's pulse would learn nothing from members that hold their own copies back.
        allowance: match group.is_in_pulse() {
            true => group.allowance(),
            false => own.allowance().min(group.allowance()),
        },
        tainted_until: own.tainted_until().max(group.tainted_until()),
    }
}
