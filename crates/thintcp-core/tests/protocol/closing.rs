//! Closing and resetting (RFC 9293 §3.6).

use thintcp_core::{Error, Event, State};

use crate::support::*;

fn established() -> Script {
    Script::established(config(|_| {}))
}

/// We closed first, and the peer's FIN came at 60 ms.
fn in_time_wait() -> Script {
    let mut t = established();
    t.shutdown().expect(fin(1)).expect_state(State::FinWait1);
    t.at(ms(50)).inject(ack(2)).expect_state(State::FinWait2);
    t.at(ms(60))
        .inject(fin(1))
        .expect(ack(2))
        .expect_state(State::TimeWait);
    t
}

#[test]
fn time_wait_lasts_a_minute_from_the_last_fin() {
    let mut t = in_time_wait();
    t.at(secs(10)).inject(fin(1)).expect(ack(2).sack(1..2));
    t.expect_silence_until(ms(69_999))
        .expect_state(State::TimeWait);
    t.expect_silence_until(secs(70)).expect_state(State::Closed);
    assert_eq!(t.error(), None);
}

#[test]
fn time_wait_survives_a_reset_and_an_old_syn_but_yields_to_a_new_one() {
    let mut t = in_time_wait();
    t.inject(rst(2)).expect_state(State::TimeWait);
    t.inject(syn()).expect(ack(2));
    t.inject(syn().seq(5000))
        .expect(syn_ack().ack(5001))
        .expect_state(State::Closed);
}

#[test]
fn passive_close_keeps_our_direction_open() {
    let mut t = established();
    t.inject(data(1..6).with(FIN))
        .expect(ack(7))
        .expect_state(State::CloseWait);
    t.read(1..6).read(6..6);
    t.write(10)
        .expect(data(1..11))
        .shutdown()
        .expect(fin(11))
        .expect_state(State::LastAck);
    t.events();
    t.at(ms(50)).inject(ack(12)).expect_state(State::Closed);
    assert_eq!(t.events(), [Event::Finished(t.id.unwrap())]);
}

#[test]
fn half_close_keeps_reading() {
    let mut t = established();
    t.shutdown().expect(fin(1)).at(ms(50)).inject(ack(2));
    assert_eq!(
        t.endpoint.write(t.now(), t.id.unwrap(), b"x"),
        Err(Error::Shutdown)
    );
    t.at(secs(3600))
        .inject(data(1..11))
        .expect(ack(11))
        .read(1..11);
}

#[test]
fn simultaneous_close() {
    let mut t = established();
    t.shutdown().expect(fin(1));
    t.at(ms(25))
        .inject(fin(1).ack(1))
        .expect(ack(2))
        .expect_state(State::Closing);
    t.at(ms(50)).inject(ack(2)).expect_state(State::TimeWait);
}

#[test]
fn a_fin_that_overtakes_data_waits_for_it() {
    let mut t = established();
    t.inject(fin(11))
        .expect(ack(1))
        .expect_state(State::Established);
    assert_eq!(
        t.endpoint.read(t.id.unwrap(), &mut [0; 1]),
        Err(Error::WouldBlock)
    );
    t.inject(data(1..11))
        .expect(ack(12))
        .expect_state(State::CloseWait)
        .read(1..11)
        .read(11..11);
}

#[test]
fn write_shutdown_and_close_at_once_deliver_although_the_fin_is_lost_twice() {
    let mut t = established();
    t.write(1500)
        .shutdown()
        .close()
        .expect(data(1..1001))
        .expect(data(1001..1501).with(FIN));
    t.at(ms(50)).inject(ack(1001));
    t.at(ms(250)).expect(data(1001..1501).with(FIN));
    t.at(ms(500)).expect(data(1001..1501).with(FIN));
    t.at(ms(550))
        .inject(fin(1).ack(1502))
        .expect(ack(2))
        .expect_silence_until(secs(61));
    assert_eq!(t.endpoint.stats().connections, 0);
}

#[test]
fn closing_with_unread_data_delivers_and_then_resets() {
    let mut t = established();
    t.inject(data(1..6)).expect(ack(6));
    t.write(10).close().expect(data(1..11));
    t.at(ms(50)).inject(ack(11)).expect(rst(11).with(ACK));
}

#[test]
fn data_for_a_closed_connection_draws_a_reset() {
    let mut t = established();
    t.close().expect(fin(1)).at(ms(50)).inject(ack(2));
    t.inject(data(1..6)).expect(rst(2).with(ACK));
}

#[test]
fn abort_after_delivery_sends_no_fin() {
    let mut t = established();
    t.write(10);
    t.endpoint.abort_after_delivery(t.id.unwrap());
    t.expect(data(1..11))
        .at(ms(50))
        .inject(ack(11))
        .expect(rst(11).with(ACK));
}

#[test]
fn data_before_a_reset_is_read_before_the_error() {
    let mut t = established();
    t.inject(data(1..6))
        .expect(ack(6))
        .inject(rst(6))
        .expect_nothing();
    let id = t.id.unwrap();
    assert_eq!(t.events(), [Event::Readable(id), Event::Failed(id)]);
    assert_eq!(t.endpoint.write(t.now(), id, b"x"), Err(Error::Reset));
    assert_eq!(
        t.read(1..6).endpoint.read(id, &mut [0; 1]),
        Err(Error::Reset)
    );
}

#[test]
fn a_peer_that_never_finishes_closing_is_reset() {
    let mut t = established();
    t.close().expect(fin(1)).at(ms(50)).inject(ack(2));
    t.at(secs(30)).inject(ack(2));
    t.at(ms(60_050)).expect(rst(2).with(ACK)).expect_nothing();
    let stats = t.endpoint.stats();
    assert_eq!((stats.connections, stats.timed_out), (0, 1));
}
