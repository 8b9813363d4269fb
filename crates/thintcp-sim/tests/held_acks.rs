//! Players whose ACKs wait: Linux's while it sends input, and those of Windows always.

#[path = "support/compare.rs"]
mod compare;
mod support;

use compare::{PLAYER, off_and_on};
use support::{late, one_run};

const DELAYED: &str = "receiver.acks = 'delayed'";
const SLOW_TIMER: &str = "receiver.acks = 'delayed', receiver.ack_delay = '100ms'";
const OLD_STACK: &str = "receiver = { acks = 'delayed', ack_delay = '200ms', timestamps = false }";

/// There is room for bundles, unless an ACK's wait passes for a queue.
#[test]
fn copies_return_to_a_narrow_link() {
    for shadow in [false, true] {
        for player in ["reply = '20B every 70ms'", SLOW_TIMER] {
            let [off, on] = off_and_on(&format!(
                "warm_up = '70s'\nduration = '30s'\nrepeats = 12\nshadow = {shadow}
                path = {{ rtt = '100ms', loss = '2%', rate = '{}bit', queue = 100 }}
                flow = [{{ profile = 'tick20', count = 10, {player} }}]",
                10 * PLAYER * 100 / 35
            ))
            .map(|run| late(&run));
            assert!(on < off / 2.0, "{shadow}, {player}: {on} for {off}");
        }
    }
}

/// The link has room for the game only while its ACKs ride on its writes.
#[test]
fn the_acks_of_input_do_not_keep_a_link_full() {
    let [off, on] = off_and_on(
        "warm_up = '40s'\nduration = '30s'\nrepeats = 6
        path = { recording = 'wifi', rate = '630kbit', queue = 20 }
        flow = [{ size = 60, gap = 'uniform:27ms:39ms', reply = '20B every 33ms', count = 20 }]",
    )
    .map(|run| late(&run));
    assert!(on <= 1.1 * off + 5.0, "{on} for {off}");
}

/// Exact repeats alone would cost a header each. Behind the firewall, nothing else arrives.
#[test]
fn bundles_are_used_wherever_they_pass() {
    for timestamps in [true, false] {
        let play = |path: &str| {
            one_run(&format!(
                "warm_up = '12s'\nduration = '25s'\n{DELAYED}\nreceiver.timestamps = {timestamps}
                path = {{ rtt = '130ms', {path} }}\nflow = [{{ profile = 'tick20', count = 40 }}]"
            ))
        };
        let bytes = play("loss = '0.3%'").all.wire_bytes_per_message.unwrap();
        let with_a_repeat_each = if timestamps { 2.0 * 172.0 } else { 2.0 * 160.0 };
        assert!(bytes < 0.95 * with_a_repeat_each, "{timestamps}: {bytes}");
        for firewall in ["no-overlap", "no-old-bytes"] {
            let late = late(&play(&format!("loss = '5%', firewall = '{firewall}'")));
            assert!(late <= 2.0, "{timestamps}, {firewall}: {late}");
        }
    }
}

/// Each packet of merged writes is alone in flight, and waits for the whole timer.
#[test]
fn a_long_ack_timer_does_not_keep_writes_merged() {
    let run = one_run(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 24
        path = {{ rtt = '50ms', rate = '104kbit', queue = 20 }}
        flow = [{{ size = 120, gap = 'uniform:40ms:60ms', count = 2, {OLD_STACK} }}]"
    ));
    assert!(late(&run) <= 1.0, "{}", late(&run));
}

/// An outage leaves repeats unanswered, which must not pass for losses that a first repeat has repaired.
#[test]
fn outages_are_recognised_without_timestamps() {
    let [with, without] = [true, false].map(|timestamps| {
        late(&one_run(&format!(
            "warm_up = '12s'\nduration = '60s'\n{DELAYED}\nreceiver.timestamps = {timestamps}
            path = {{ recording = 'satellite' }}
            flow = [{{ profile = 'tick20', count = 100 }}]"
        )))
    });
    assert!(without <= 1.2 * with, "{without} for {with}");
}

/// Here those unanswered repeats are the only sign of trouble.
#[test]
fn a_full_link_shows_through_a_long_ack_timer() {
    let [off, on] = off_and_on(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 2
        path = {{ rtt = '60ms', loss = '0.5%', rate = '{}bit', queue = 20 }}
        flow = [{{ size = 120, gap = 'uniform:40ms:60ms', count = 40, {OLD_STACK} }}]",
        40 * PLAYER * 100 / 35
    ))
    .map(|run| late(&run));
    assert!(on <= off + 5.0, "{on} for {off}");
}

/// One ACK for a write and its trailer must not pass for a lost ACK, which would excuse the dropped trailers.
#[test]
fn shadow_mode_notices_a_policer() {
    for player in ["reply = '20B every 33ms'", DELAYED] {
        let run = one_run(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = 8\nshadow = true
            path = {{ rtt = '90ms', police = '660kbit' }}
            flow = [{{ size = 200, gap = 'uniform:20ms:30ms', count = 4, {player} }}]"
        ));
        assert!(late(&run) <= 10.0, "{player}: {}", late(&run));
    }
}

/// A trailer waits for an ACK that may come in time. If that is held, a repeat takes the trailer's place.
#[test]
fn shadow_mode_costs_at_most_a_header_more() {
    let [relay, shadow] = [false, true].map(|shadow| {
        let run = one_run(&format!(
            "warm_up = '12s'\nduration = '25s'\nshadow = {shadow}\npath.recording = 'mobile'
            flow = [{{ profile = 'tick20', count = 40, reply = '40B every 50ms' }}]"
        ));
        run.all.wire_bytes_per_message.unwrap()
    });
    assert!(shadow <= relay + 52.0, "{shadow} for {relay}");
}

/// Delayed ACKs hide most of these drops, so this still misses `off`, which has none late. Where missing
/// answers count only once, about 100 are.
#[test]
fn drops_at_a_short_queue_show_through_delayed_acks() {
    let run = one_run(&format!(
        "warm_up = '20s'\nduration = '30s'\nrepeats = 20\n{DELAYED}\nreceiver.timestamps = false
        path = {{ rtt = '240ms', jitter = '3ms', rate = '870kbit', queue = 5 }}
        flow = [{{ size = 200, gap = 'uniform:20ms:30ms', count = 4 }}]"
    ));
    assert!(late(&run) <= 50.0, "{}", late(&run));
}

/// A backlog drains in steps of two messages then, which must not look as if someone's download had ended.
#[test]
fn one_ack_for_two_writes_does_not_excuse_a_narrow_link() {
    for (shadow, player) in [(false, DELAYED), (true, "reply = '20B every 50ms'")] {
        let [off, on] = off_and_on(&format!(
            "warm_up = '20s'\nduration = '30s'\nrepeats = 24\nshadow = {shadow}
            path = {{ rtt = '160ms', rate = '126kbit', queue = 50 }}
            flow = [{{ size = 200, gap = 'uniform:20ms:30ms', {player} }}]"
        ))
        .map(|run| late(&run));
        assert!(on <= 1.1 * off + 5.0, "{player}: {on} for {off}");
    }
}
