//! Reassembly, SACK and DSACK blocks, delayed ACKs and timestamps.

use thintcp_core::{AckMode, DropReason, Redundancy, Verdict};

use crate::support::*;

fn established(acks: AckMode) -> Script {
    Script::established(config(|config| config.acks = acks))
}

#[test]
fn sack_blocks_list_the_newest_first_and_merge() {
    let mut t = established(AckMode::Delayed);
    t.inject(data(101..201)).expect(ack(1).sack(101..201));
    t.inject(data(501..601))
        .expect(ack(1).sack(501..601).sack(101..201));
    t.inject(data(301..401))
        .expect(ack(1).sack(301..401).sack(501..601).sack(101..201));
    t.inject(data(201..301))
        .expect(ack(1).sack(101..401).sack(501..601));
    t.inject(data(1..101))
        .expect(ack(401).sack(501..601))
        .read(1..401);
    t.inject(data(351..551))
        .expect(ack(601).sack(351..401))
        .read(401..601);
}

#[test]
fn a_duplicate_is_reported_once() {
    let mut t = established(AckMode::Immediate);
    t.inject(data(1..101)).expect(ack(101));
    t.inject(data(1..101)).expect(ack(101).sack(1..101));
    t.inject(data(201..401)).expect(ack(101).sack(201..401));
    t.inject(data(301..401))
        .expect(ack(101).sack(301..401).sack(201..401));
    t.inject(data(101..201)).expect(ack(401));
}

#[test]
fn dsack_can_be_switched_off() {
    let mut t = Script::established(config(|config| config.dsack = false));
    t.inject(data(1..101))
        .expect(ack(101))
        .inject(data(1..101))
        .expect(ack(101));
}

#[test]
fn every_duplicate_draws_an_ack_whatever_the_challenge_limit() {
    let mut t = established(AckMode::Immediate);
    t.inject(data(1..101)).expect(ack(101));
    for _ in 0..500 {
        t.inject(data(1..101)).expect(ack(101).sack(1..101));
    }
}

#[test]
fn a_batch_of_segments_beyond_a_hole_draws_one_duplicate_ack_each() {
    let mut t = Script::listening(config(|_| {})).open(syn());
    for start in [101, 201, 301] {
        let packet = t.packet(data(start..start + 100));
        t.endpoint
            .handle_packet(t.now(), &packet, thintcp_core::Checksum::Unverified);
    }
    t.write(5)
        .expect(ack(1))
        .expect(ack(1))
        .expect(ack(1))
        .expect(data(1..6));
}

#[test]
fn with_sack_one_ack_reports_the_whole_batch() {
    let mut t = Script::established(config(|_| {}));
    for start in [101, 201, 301] {
        let packet = t.packet(data(start..start + 100));
        t.endpoint
            .handle_packet(t.now(), &packet, thintcp_core::Checksum::Unverified);
    }
    t.expect(ack(1).sack(101..401)).expect_nothing();
}

#[test]
fn delayed_acks_wait_for_a_second_segment_a_reply_or_the_timer() {
    let mut t = established(AckMode::Delayed);
    t.inject(data(1..1001))
        .at(ms(5))
        .inject(data(1001..2001))
        .expect(ack(2001));
    t.at(ms(10))
        .inject(data(2001..2011))
        .at(ms(20))
        .write(5)
        .expect(data(1..6).ack(2011));
    t.at(ms(70))
        .inject(data(2011..2021).ack(6))
        .at(ms(110))
        .expect(ack(2021));
}

#[test]
fn like_linux_it_delays_only_while_the_application_replies() {
    let mut t = established(AckMode::Linux);
    t.inject(data(1..11)).expect(ack(11));
    t.at(ms(5)).write(5).expect(data(1..6));
    t.at(ms(55))
        .inject(data(11..21).ack(6))
        .at(ms(95))
        .expect(ack(21));
    t.at(ms(200)).inject(data(21..31)).expect(ack(31));
}

#[test]
fn sack_blocks_that_do_not_fit_beside_data_are_left_out() {
    let mut t = established(AckMode::Immediate);
    t.inject(data(101..201)).expect(ack(1).sack(101..201));
    t.write(1100)
        .expect(data(1..1001))
        .expect(data(1001..1101).sack(101..201));
}

#[test]
fn the_echo_names_the_oldest_unacknowledged_segment() {
    let mut t = Script::with_timestamps(config(|config| config.acks = AckMode::Delayed));
    t.at(ms(1)).inject(data(1..1001).echo(0));
    t.at(ms(2))
        .inject(data(1001..2001).echo(0))
        .expect(ack(2001).echo(10_001));
    t.at(ms(3))
        .inject(data(3001..4001).echo(0))
        .expect(ack(2001).sack(3001..4001).echo(10_001));
    t.at(ms(4))
        .inject(data(2001..3001).echo(0))
        .expect(ack(4001).echo(10_004));
}

#[test]
fn paws_rejects_old_timestamps_but_not_after_weeks_of_silence() {
    let mut t = Script::with_timestamps(config(|_| {}));
    t.inject(data(1..11).echo(0).stamp(9_999)).expect(ack(1));
    assert_eq!(t.verdict, Verdict::Dropped(DropReason::StaleTimestamp));
    t.at(secs(25 * 24 * 3600))
        .inject(data(1..11).echo(0).stamp(9_999))
        .expect(ack(11));
}

#[test]
fn the_peers_timestamps_may_wrap() {
    let mut t = Script::listening(config(|_| {}));
    t.inject(syn().stamp(u32::MAX - 1)).expect(syn_ack());
    t.inject(data(1..11).echo(0).stamp(3))
        .expect(ack(11).echo(3));
}

#[test]
fn buffers_grow_with_need_and_are_freed_when_idle() {
    let mut pair = Pair::connected(config(|_| {}), Faults::delay(ms(20)));
    assert_eq!(pair.server.endpoint.stats().buffer_memory, 0);
    pair.download(3_000_000);
    assert!(pair.server.endpoint.stats().buffer_memory > 500_000);
    assert!(pair.client.info().receive_window > 500_000);

    pair.play(100, 100, ms(50));
    assert!(pair.server.endpoint.stats().buffer_memory <= 512);
    pair.run_for(secs(5));
    for side in [&pair.client, &pair.server] {
        assert_eq!(
            (
                side.endpoint.stats().buffer_memory,
                side.endpoint.next_deadline()
            ),
            (0, None)
        );
    }
}

/// A connection whose copies a congestion mark has stopped.
fn on_full_link(acks: AckMode) -> Script {
    let mut t = Script::listening(config(|config| {
        (config.redundancy, config.acks) = (Redundancy::Adaptive, acks)
    }));
    t.inject(syn().mss(1000).sack_permitted(true).with(ECE | CWR));
    t.expect(syn_ack().with(ECE)).inject(ack(1)).accept();
    t.write(10).drain();
    t.inject(ack(11).with(ECE)).write(10).drain();
    t.inject(ack(21));
    t
}

#[test]
fn on_a_full_link_only_a_first_hole_and_a_duplicate_are_reported_at_once() {
    let mut t = on_full_link(AckMode::Linux);
    t.inject(data(1..21)).expect_silence_until(ms(39));
    t.at(ms(40)).expect(ack(21));
    t.inject(data(41..61)).expect(ack(21).sack(41..61));
    t.inject(data(61..81)).expect_nothing();
    t.write(10).expect(data(21..31).ack(21).sack(41..81));
    t.inject(data(61..81))
        .expect(ack(21).sack(61..81).sack(41..81));
    t.inject(data(21..41)).expect_silence_until(ms(79));
    t.at(ms(80)).expect(ack(81));
}

#[test]
fn a_full_link_holds_back_neither_the_acks_of_an_upload_nor_immediate_ones() {
    let mut t = on_full_link(AckMode::Linux);
    t.inject(data(1001..2001)).expect(ack(1).sack(1001..2001));
    t.inject(data(2001..3001)).expect(ack(1).sack(1001..3001));
    on_full_link(AckMode::Immediate)
        .inject(data(1..21))
        .expect(ack(21));
}
