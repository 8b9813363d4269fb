//! Narrow links whose players also send input, which changes when both ends acknowledge.

#[path = "support/compare.rs"]
mod compare;
mod support;

use compare::{PLAYER, off_and_on};
use support::{late, one_run};

/// There is room for bundles, unless an ACK that waits for the next input passes for a queue.
#[test]
fn copies_return_as_they_do_without_input() {
    for shadow in [false, true] {
        let [silent, with_input] = ["none", "20B every 70ms"].map(|reply| {
            late(&one_run(&format!(
                "warm_up = '70s'\nduration = '30s'\nrepeats = 4\nshadow = {shadow}
                path = {{ rtt = '100ms', loss = '2%', rate = '{}bit', queue = 100 }}
                flow = [{{ profile = 'tick20', count = 10, reply = '{reply}' }}]",
                10 * PLAYER * 100 / 35
            )))
        });
        assert!(
            with_input <= silent + 10.0,
            "{shadow}: {with_input} for {silent}"
        );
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
