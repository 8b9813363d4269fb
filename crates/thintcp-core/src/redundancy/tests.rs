//! The parts of the policy that one connection's packets cannot isolate.

use super::audit::{Ack, RepeatAudit};
use super::budget::tcp_rate;
use super::guard::{DelaySample, Guard};
use super::policy::Policy;
use super::rhythm::Rhythm;
use crate::context::{Context, Shared};
use crate::estimate::LossWindow;
use crate::support::Random;
use crate::time::Span;
use crate::{Config, ConnectionId, Counters, EndpointConfig, Instant, Protection};

const MIN_RTT: Span = Span::from_millis(50);

fn at(millis: u64) -> Instant {
    Instant::from_tick(1_000_000 + millis)
}

struct Host(Shared, Config, Counters);

impl Host {
    fn new() -> Self {
        let shared = Shared::new(EndpointConfig::default(), Random::new([0; 32]));
        Self(shared, Config::default(), Counters::default())
    }

    fn at(&mut self, millis: u64) -> Context<'_> {
        Context {
            now: at(millis),
            id: ConnectionId {
                slot: 0,
                generation: 0,
            },
            config: &self.1,
            counters: &mut self.2,
            shared: &mut self.0,
        }
    }

    /// For a second from `start`, `queued` of `all` other streams see a queue.
    fn crowd(&mut self, start: u64, queued: usize, all: usize) {
        let mut guards: alloc::vec::Vec<_> = (0..all).map(|_| Guard::default()).collect();
        for time in (start..start + 1000).step_by(50) {
            for (index, guard) in guards.iter_mut().enumerate() {
                let rtt = if index < queued { 100 } else { 50 };
                guard.on_delay(&mut self.at(time), exactly(rtt), MIN_RTT);
            }
        }
    }
}

fn exactly(millis: u64) -> DelaySample {
    let rtt = Span::from_millis(millis);
    DelaySample {
        at_least: rtt,
        at_most: rtt,
    }
}

#[test]
fn a_newcomer_believes_five_streams_that_are_a_fifth_of_all() {
    for (queued, all, believed) in [(5, 25, true), (4, 4, false), (5, 26, false)] {
        let (mut host, mut guard) = (Host::new(), Guard::default());
        host.crowd(0, queued, all);
        guard.on_start(&host.at(1000));
        assert_eq!(
            guard.on_message(&mut host.at(1000), &LossWindow::default()),
            believed
        );
    }
}

#[test]
fn only_a_newcomer_does_and_only_while_they_say_so() {
    let (mut host, none) = (Host::new(), LossWindow::default());
    let [mut veteran, mut newcomer] = [(); 2].map(|()| Guard::default());
    veteran.on_start(&host.at(0));
    host.crowd(100, 5, 5);
    newcomer.on_start(&host.at(1100));
    assert!(!veteran.on_message(&mut host.at(1100), &none));
    assert!(newcomer.on_message(&mut host.at(1100), &none));
    assert!(!newcomer.on_message(&mut host.at(1600), &none));

    host.crowd(20_000, 5, 5);
    assert!(newcomer.on_message(&mut host.at(21_000), &none));
}

#[test]
fn a_loss_is_blamed_on_a_rising_queue_or_on_the_hold_in_which_it_was_sent() {
    let (mut host, mut guard) = (Host::new(), Guard::default());
    let blamed = [0, 50, 100].map(|time| {
        guard.on_delay(&mut host.at(time), exactly(100), MIN_RTT);
        guard.explains_loss(at(time), at(0))
    });
    assert_eq!(blamed, [false, false, true]);

    let mut guard = Guard::default();
    guard.hold(at(0));
    assert!(guard.sees_congestion(at(1999)) && guard.forbids_copies(at(1999)));
    assert!(guard.explains_loss(at(2100), at(1999)) && !guard.explains_loss(at(2100), at(2000)));
}

#[test]
fn only_loss_that_is_heavy_beyond_doubt_begins_a_pause_and_heavy_loss_joins_it() {
    let mut host = Host::new();
    let mut pauses = |lost, sent| {
        let mut guard = Guard::default();
        guard.on_message(&mut host.at(0), &LossWindow { sent, lost });
        guard.forbids_copies(at(0))
    };
    // 25 less three deviations is 10.
    assert!(!pauses(24.0, 100.0) && pauses(26.0, 100.0));
    assert!(pauses(11.0, 100.0) && !pauses(9.0, 100.0) && !pauses(3.0, 10.0));
}

#[test]
fn an_earlier_connections_loss_can_only_add_copies() {
    let repeats = |known_loss| {
        let mut policy = Policy::default();
        policy.start(&Host::new().at(0), known_loss);
        policy.plan(at(0), Protection::High).repeats
    };
    // 5%, the mean of 5% and 8%, and of 5% and at most 10%, each to a power below 0.00001.
    assert_eq!(
        [None, Some(0.0), Some(0.08), Some(0.9)].map(repeats),
        [3, 3, 4, 4]
    );
}

#[test]
fn copies_are_bounded_and_false_alarms_are_taken_back() {
    let mut policy = Policy::default();
    (0..20).for_each(|_| policy.on_loss(at(0), at(0), Some(false)));
    let plan = policy.plan(at(0), Protection::Normal);
    assert_eq!(
        (plan.repeats, plan.rides, policy.measured_loss()),
        (4, 5, 0.5)
    );
    policy.on_false_alarm(10);
    policy.on_unanswered(at(0), 40);
    assert_eq!(policy.measured_loss(), 0.5);
}

#[test]
fn a_loss_after_a_long_clean_run_outweighs_the_history() {
    let (mut host, mut policy) = (Host::new(), Policy::default());
    (0..2).for_each(|_| policy.on_loss(at(0), at(0), None));
    (0..400).for_each(|_| policy.on_message(&mut host.at(0)));
    policy.on_loss(at(0), at(0), None);
    // A tenth of the old losses remains, among an eighth of the messages and the prior's 40.
    assert!((policy.measured_loss() - 1.2 / 90.0).abs() < 1e-6);
}

#[test]
fn the_next_write_is_foreseen_only_in_a_regular_stream() {
    let wait = |wobble: u64| {
        let mut rhythm = Rhythm::default();
        (0..=100)
            .for_each(|index| rhythm.on_write(at(50 * index + wobble * (index % 2)), 10, 1000));
        rhythm
            .next_write()
            .map(|next| next.since(at(5000)).as_micros() / 1000)
    };
    assert_eq!([0, 2, 10].map(wait), [Some(50), Some(54), None]);
}

#[test]
fn the_fair_rate_is_that_of_rfc_5348() {
    // 1500 / (0.1 √(0.2/3) + 0.4 × 3 √(0.3/8) × 0.1 × 1.32)
    assert_eq!(tcp_rate(1500.0, 0.1, 0.4, 0.1) as u64, 26_551);
}

/// Repeats of the bytes up to 100 have left at 10 and 30 ms, and one up to 200 at 40 ms.
fn audit() -> RepeatAudit {
    let mut audit = RepeatAudit::default();
    for (time, end) in [(10, 100), (30, 100), (40, 200)] {
        audit.on_repeat(at(time), end);
    }
    audit
}

fn ack(position: u64, for_new_data: bool, echo: Option<u64>) -> Ack {
    Ack {
        position,
        carries_data: false,
        for_new_data,
        peer_sends_dsack: true,
        echoed_tick: echo.map(|millis| at(millis).tick()),
        min_rtt: MIN_RTT,
    }
}

#[test]
fn an_answer_is_timed_from_the_repeats_that_may_have_drawn_it() {
    let bounds = |now, ack| {
        let delay = audit().on_ack(at(now), ack).0.unwrap().delay?;
        Some([delay.at_least, delay.at_most].map(|bound| bound.as_micros() / 1000))
    };
    assert_eq!(bounds(100, ack(100, false, Some(30))), Some([70, 70]));
    assert_eq!(bounds(100, ack(100, false, None)), Some([70, 90]));
    assert_eq!(bounds(65, ack(100, false, None)), Some([55, 55]));
    // A repeat that repaired a loss may have had its ACK delayed.
    assert_eq!(bounds(100, ack(100, true, Some(10))), None);
}

#[test]
fn the_originals_ack_is_no_answer_however_late_it_comes() {
    for echo in [Some(0), None] {
        assert!(audit().on_ack(at(100), ack(100, true, echo)).0.is_none());
    }
}

#[test]
fn repeats_that_the_ack_has_passed_went_unanswered() {
    let unanswered = |position| audit().on_ack(at(100), ack(position, true, Some(0))).1;
    assert_eq!([100, 200, 300].map(unanswered), [0, 2, 3]);
}
