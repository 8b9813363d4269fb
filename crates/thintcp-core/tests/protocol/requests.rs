//! The listener for all ports, and SYNs that wait for the application's decision.

use thintcp_core::{DropReason, Error, Event, Refusal, Request, State, Verdict};

use crate::support::*;

fn intercepting(backlog: usize) -> Script {
    let mut t = Script::new(|endpoint| {
        endpoint.any_address = true;
        endpoint.max_connections = 2;
        endpoint.connection = config(|_| {});
    });
    t.local = "198.51.100.7:443".parse().unwrap();
    t.listener = Some(t.endpoint.intercept(backlog, None).unwrap());
    t
}

fn next_request(t: &mut Script) -> Result<Request, Error> {
    t.endpoint.next_request(t.listener.unwrap())
}

#[test]
fn one_listener_takes_every_port_that_has_no_other() {
    let mut t = Script::new(|_| {});
    let all = t.endpoint.listen_on_all_ports(16, None).unwrap();
    assert_eq!(t.endpoint.intercept(16, None), Err(Error::AddrInUse));
    t = t.listen(16);
    for (port, listener) in [(1, all), (7000, t.listener.unwrap()), (65_535, all)] {
        t.local.set_port(port);
        t.inject(syn().seq(0)).expect(syn_ack()).inject(ack(1));
        let id = t.endpoint.accept(listener).unwrap();
        assert_eq!(t.endpoint.addrs(id), Ok((t.local, t.peer)));
    }
}

#[test]
fn repeated_syns_are_one_request_and_the_latest_is_answered() {
    let mut t = intercepting(16);
    t.inject(syn().stamp(100));
    assert_eq!(t.events(), [Event::Acceptable(t.listener.unwrap())]);
    let request = next_request(&mut t).unwrap();
    assert_eq!((request.local, request.remote), (t.local, t.peer));

    t.at(secs(1)).inject(syn().seq(0).stamp(1100));
    assert_eq!(t.events(), []);
    assert_eq!(next_request(&mut t), Err(Error::WouldBlock));

    t.expect_silence_until(secs(2));
    t.id = Some(t.endpoint.admit(t.now(), request).unwrap());
    t.write(10).expect(syn_ack().echo(1100)).expect_nothing();
    t.at(ms(2010)).inject(ack(1).echo(2000)).expect(data(1..11));
    t.expect_state(State::Established);
    let stats = t.endpoint.stats();
    assert_eq!((stats.accepted, stats.connected), (1, 0));
    assert_eq!(t.endpoint.admit(t.now(), request), Err(Error::TimedOut));
}

#[test]
fn a_client_learns_why_it_was_refused() {
    for (refusal, error) in [
        (Refusal::Reset, Error::Refused),
        (Refusal::HostUnreachable, Error::HostUnreachable),
        (Refusal::NetworkUnreachable, Error::NetworkUnreachable),
    ] {
        for mut client in [Script::new(|_| {}), Script::new(|_| {}).over_ipv6()] {
            let (now, mut t) = (client.now(), intercepting(16));
            client.id = client.endpoint.connect(now, None, client.peer, None).ok();
            t.inject_packet(&client.next_packet().unwrap());
            let request = next_request(&mut t).unwrap();
            t.endpoint.refuse(request, refusal);
            client.inject_packet(&t.next_packet().unwrap());
            assert_eq!(client.error(), Some(error.clone()));
            assert_eq!(t.endpoint.next_deadline(), None);
        }
    }
}

#[test]
fn requests_are_bounded_in_number_and_in_time() {
    let mut t = intercepting(2);
    for (port, verdict) in [
        (1, Verdict::Handled),
        (2, Verdict::Handled),
        (3, Verdict::Dropped(DropReason::BacklogFull)),
    ] {
        t.peer.set_port(port);
        assert_eq!(t.at(secs(port.into())).inject(syn()).verdict, verdict);
    }
    let [first, second] = [(); 2].map(|()| next_request(&mut t).unwrap());

    t.expect_silence_until(secs(31));
    assert_eq!(t.endpoint.admit(t.now(), first), Err(Error::TimedOut));
    assert_eq!(t.inject(syn()).verdict, Verdict::Handled);
    assert!(t.endpoint.admit(t.now(), second).is_ok());
}

#[test]
fn only_an_exact_reset_withdraws_a_request() {
    for (seq, stands) in [(2, true), (1, false)] {
        let mut t = intercepting(16);
        t.inject(syn()).inject(rst(seq)).expect_nothing();
        assert_eq!(next_request(&mut t).is_ok(), stands);
    }
}

#[test]
fn a_limit_that_is_reached_meanwhile_resets_the_request() {
    let mut t = intercepting(16);
    for port in 1..=3 {
        t.peer.set_port(port);
        t.inject(syn());
    }
    for _ in 0..2 {
        let request = next_request(&mut t).unwrap();
        t.endpoint.admit(t.now(), request).unwrap();
        t.next_packet().unwrap();
    }
    let request = next_request(&mut t).unwrap();
    let outcome = t.endpoint.admit(t.now(), request);
    assert_eq!(outcome, Err(Error::TooManyConnections));
    t.expect(flags(RST | ACK));
}

#[test]
fn closing_the_listener_resets_those_who_wait() {
    let mut t = intercepting(16);
    t.inject(syn());
    t.endpoint.unlisten(t.listener.unwrap());
    t.expect(flags(RST | ACK));
    assert_eq!(t.endpoint.next_deadline(), None);
}
