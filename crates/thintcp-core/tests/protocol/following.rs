//! Copies from beside a TCP that knows nothing of them.

use std::time::Duration;

use thintcp_core::Redundancy::{Adaptive, Fixed, Off, Rdb};
use thintcp_core::follow::{Figures, Follower, Outgoing, Route, Watch};
use thintcp_core::{Checksum, Config, EndpointConfig, Recovery};

use crate::support::followed::{Tap, follower, rewrite, write};
use crate::support::*;

const TICK: Duration = ms(50);

/// A stream past its first second, whose peer uses SACK and has acknowledged all up to 101.
fn known(redundancy: thintcp_core::Redundancy) -> Tap {
    let mut tap = Tap::new(redundancy);
    tap.shakes_hands(ms(130));
    tap.sends(write(1..101)).copies_in(ms(130));
    tap.receives(ack(101).sack(1..101)).copies_in(secs(1));
    tap
}

fn lossy_game(followers: Vec<Follower>, loss: f64) -> Pair {
    let mut pair = Pair::connected(config(|_| ()), Faults::lossy(ms(65), loss));
    pair.server.followers = followers;
    pair
}

fn protecting(seed: u8) -> Follower {
    follower(Config::default(), 0.0, seed)
}

fn figures(follower: &Follower) -> Figures {
    follower.figures().next().unwrap().1
}

fn late(latencies: &[Duration]) -> usize {
    latencies.iter().filter(|&&took| took > ms(125)).count()
}

#[test]
fn a_write_is_repeated_on_time_with_the_newest_headers() {
    for mut tap in [Tap::new(Fixed(3)), Tap::new(Fixed(3)).over_ipv6()] {
        tap.sends(write(1..201).stamp(500).echo(7).window(10).ecn(2));
        assert_eq!(tap.copies_in(ms(9)), []);
        let newest = |segment: Segment| segment.ack(41).stamp(509).echo(8).window(20);
        tap.sends(newest(ack(0).seq(201)).sack(60..70));
        let expected = newest(write(1..201)).sack_permitted(false).ecn(0);
        assert_eq!(tap.copies_in(ms(1)), std::slice::from_ref(&expected));
        tap.receives(ack(1).sack(0..1));
        assert_eq!(tap.copies_in(ms(19)), []);
        assert_eq!(tap.copies_in(ms(1)), [expected]);
        assert_eq!(tap.copies_in(secs(5)), []);
    }
}

#[test]
fn a_copy_keeps_the_route_the_class_the_flow_label_and_the_ecn_counter() {
    let mut tap = Tap::new(Fixed(2)).over_ipv6();
    let mut packet = rewrite(&tap.packet(write(1..50).with(CWR)), |tcp| tcp[12] |= 1);
    packet[..4].copy_from_slice(&[0x6b, 0x81, 0x23, 0x45]);
    packet[7] = 9;
    let mut outgoing = Outgoing::new(&packet, Checksum::Unverified);
    outgoing.route = Route::new(4, b"a link's header").unwrap();
    tap.follower.handle_outgoing(tap.now, outgoing);
    let mut sent = Vec::new();
    (tap.follower).transmit(tap.now + ms(10), |route, copy| {
        sent.push((*route, copy.to_vec()))
    });
    assert_eq!(sent, [(outgoing.route, packet.clone())]);
}

#[test]
fn older_writes_follow_a_new_one_in_a_packet_of_their_own() {
    let mut tap = known(Rdb);
    assert_eq!(tap.sends(write(101..201)).ranges_in(TICK), []);
    assert_eq!(tap.sends(write(201..301)).ranges_in(TICK), [(101, 201)]);
    tap.sends(write(301..310)).sends(write(310..401));
    assert_eq!(tap.ranges_in(TICK), [(101, 301)]);
    tap.receives(ack(301));
    assert_eq!(tap.sends(write(401..501)).ranges_in(TICK), [(301, 401)]);
}

#[test]
fn a_write_that_waited_in_the_capture_is_no_older_write() {
    let mut tap = known(Rdb);
    tap.sends(write(101..201));
    tap.now += ms(8);
    assert_eq!(tap.ranges_in(ms(40)), []);
}

#[test]
fn the_upkeep_of_many_streams_seldom_wakes_the_driver() {
    let mut tap = Tap::new(Off);
    for port in 1..=1000 {
        tap.peer.set_port(port);
        tap.sends(write(1..101)).receives(ack(101));
        tap.packets_in(ms(1));
    }
    let mut wakes = 0;
    while let Some(at) = tap.follower.next_deadline() {
        tap.follower.transmit(at, |_, _| ());
        wakes += 1;
    }
    assert_eq!(tap.follower.stats().connections, 0);
    assert!(wakes < 100, "{wakes}");
}

#[test]
fn doubt_ends_the_copies_of_the_bytes_that_are_held() {
    let with_option = |option: &'static [u8]| {
        move |tap: &mut Tap| {
            let packet = rewrite(&tap.packet(ack(1).seq(201)), |tcp| {
                tcp[12] += 4 * option.len() as u8;
                tcp.extend(option);
            });
            tap.sends_packet(&packet);
        }
    };
    let signed = with_option(&[19, 18, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1]);
    let multipath = with_option(&[30, 4, 0x20, 0]);
    let counted_marks = with_option(&[172, 2, 1, 1]);
    type Case<'a> = (&'a str, &'a dyn Fn(&mut Tap), bool);
    let cases: [Case; 12] = [
        ("nothing", &|_| (), true),
        ("Accurate ECN", &counted_marks, true),
        ("a blind reset", &|tap| _ = tap.receives(rst(2)), true),
        (
            "an ACK of too much",
            &|tap| _ = tap.receives(ack(900)),
            true,
        ),
        ("an exact reset", &|tap| _ = tap.receives(rst(1)), false),
        ("the host's reset", &|tap| _ = tap.sends(rst(201)), false),
        ("a new handshake", &|tap| _ = tap.sends(syn_ack()), false),
        ("lost packets", &|tap| tap.follower.handle_gap(), false),
        ("unseen bytes", &|tap| _ = tap.sends(ack(1).seq(300)), false),
        ("a signature", &signed, false),
        ("an unknown option", &multipath, false),
        (
            "urgent data",
            &|tap| _ = tap.sends(ack(1).seq(201).with(0x20)),
            false,
        ),
    ];
    for (name, event, is_copied) in cases {
        let mut tap = known(Fixed(2));
        event(tap.sends(write(101..201)));
        assert_eq!(!tap.packets_in(secs(1)).is_empty(), is_copied, "{name}");
    }
}

#[test]
fn a_retransmission_with_other_bytes_replaces_those_that_were_held() {
    let mut tap = known(Fixed(2));
    tap.sends(write(101..201)).origins.0 += 1;
    assert_eq!(tap.sends(write(110..150)).ranges_in(secs(1)), [(110, 150)]);
}

#[test]
fn a_connection_that_was_signed_once_is_never_copied() {
    let mut tap = Tap::new(Fixed(2));
    let signed = rewrite(&tap.packet(write(1..101)), |tcp| {
        tcp[12] += 0x10;
        tcp.splice(20..20, [29, 4, 0, 0]);
    });
    tap.sends_packet(&signed).sends(write(101..201));
    assert_eq!(tap.copies_in(secs(1)), []);
    assert!(!tap.follower.connections().next().unwrap().is_protected);
}

#[test]
fn a_damaged_segment_is_not_given_a_good_checksum() {
    for (checksum, copies) in [(Checksum::Unverified, 0), (Checksum::Trusted, 1)] {
        let mut tap = Tap::new(Fixed(2));
        let mut packet = tap.packet(write(1..101));
        packet[36] ^= 1;
        (tap.follower).handle_outgoing(tap.now, Outgoing::new(&packet, checksum));
        assert_eq!(tap.copies_in(secs(1)).len(), copies);
    }
}

#[test]
fn copies_are_cut_to_the_size_that_is_known_to_pass() {
    let mut tap = known(Adaptive);
    let packet = tap.packet(write(101..2601));
    let mut offloaded = Outgoing::new(&packet, Checksum::Trusted);
    offloaded.segment_size = Some(1000);
    tap.follower.handle_outgoing(tap.now, offloaded);
    assert_eq!(
        tap.ranges_in(ms(15)),
        [(101, 1101), (1101, 2101), (2101, 2601)]
    );

    for (offers, expected) in [
        (None, 500),
        (Some((1460, 1460)), 1200),
        (Some((200, 1460)), 200),
        (Some((1460, 700)), 700),
    ] {
        let mut tap = Tap::new(Fixed(2));
        if let Some((peer, host)) = offers {
            tap.receives(syn().mss(peer)).sends(syn_ack().mss(host));
        }
        (0..14).for_each(|nth| _ = tap.sends(write(1 + 100 * nth..101 + 100 * nth)));
        let largest = tap.copies_in(TICK).iter().map(|copy| copy.len).max();
        assert_eq!(largest, Some(expected));
    }
}

#[test]
fn without_sack_a_write_draws_one_duplicate_ack_at_most() {
    for (mut tap, copies) in [(Tap::new(Fixed(5)), 1), (known(Fixed(5)), 4)] {
        assert_eq!(tap.sends(write(101..201)).copies_in(ms(200)).len(), copies);
    }
    let mut tap = Tap::new(thintcp_core::Redundancy::Rdb);
    for nth in 0..8 {
        let next = write(1 + 200 * nth..201 + 200 * nth);
        assert_eq!(tap.sends(next).copies_in(ms(20)), []);
    }
    let plain = config(|config| config.recovery = Recovery::NewReno);
    let mut pair = Pair::connected(plain, Faults::delay(ms(65)));
    pair.server.followers = vec![follower(config(|c| c.redundancy = Fixed(5)), 0.0, 1)];
    pair.play(200, 100, TICK);
    assert!(figures(&pair.server.followers[0]).counters.redundant_bytes >= 19_000);
    assert_eq!(pair.server.info().counters.retransmissions, 0);
}

#[test]
fn the_adaptive_policy_begins_with_one_repeat_for_each_write() {
    let mut tap = Tap::new(Adaptive);
    for position in [1, 101, 201] {
        let next = write(position..position + 100);
        assert_eq!(tap.sends(next).copies_in(ms(130)).len(), 1);
        tap.receives(ack(position + 100).sack(1..101));
    }
    tap.copies_in(secs(1));
    assert!(tap.sends(write(301..401)).copies_in(ms(130)).len() > 1);
}

#[test]
fn a_handshake_is_timed_unless_a_part_of_it_came_twice() {
    let srtt_after = |again: fn(&mut Tap)| {
        let mut tap = Tap::new(Adaptive);
        tap.receives(syn().mss(1460)).sends(syn_ack());
        again(&mut tap);
        tap.copies_in(ms(30));
        tap.receives(ack(7)).copies_in(ms(50));
        tap.receives(ack(1)).sends(write(1..101));
        tap.follower.connections().next().unwrap().srtt
    };
    assert_eq!(srtt_after(|_| ()), Some(ms(80)));
    assert_eq!(srtt_after(|tap| _ = tap.sends(syn_ack())), None);
    assert_eq!(srtt_after(|tap| _ = tap.receives(syn().mss(1460))), None);
}

#[test]
fn a_flood_of_syns_does_not_erase_a_finished_handshake() {
    let mut tap = Tap::new(Adaptive);
    let player = tap.peer;
    tap.shakes_hands(ms(80));
    for port in 1..20_000 {
        tap.peer.set_port(port);
        tap.receives(syn().mss(1460)).sends(syn_ack());
    }
    tap.peer = player;
    let seen = tap.sends(write(1..101)).follower.connections().next();
    assert_eq!(seen.unwrap().srtt, Some(ms(80)));
}

#[test]
fn forged_packets_draw_no_more_copies_and_take_no_memory() {
    let mut tap = known(Adaptive);
    tap.sends(write(101..201))
        .sends(write(201..301))
        .copies_in(secs(1));
    let forge = |round| {
        tap.receives(ack(101).sack(201..301).sack(round..round + 50));
        tap.copies_in(ms(1)).len()
    };
    // The first ends a silence, and so lets out the one repeat that was overdue.
    assert_eq!((0..1000).map(forge).sum::<usize>(), 1);
    for port in 1..1000 {
        tap.peer.set_port(port);
        tap.receives(syn())
            .sends(syn_ack())
            .receives(write(1..50))
            .sends(rst(1));
    }
    assert_eq!(tap.follower.stats().connections, 1);
}

#[test]
fn no_sequence_of_packets_gets_a_wrong_byte_copied() {
    let mut copies = 0;
    for seed in 0..150 {
        let dice = &mut Dice(seed);
        let mut tap = Tap::drawn(dice);
        (0..300).for_each(|_| tap.take_drawn_step(dice));
        tap.check_that_all_is_freed();
        copies += tap.follower.stats().totals.repeats;
    }
    assert!(copies > 5000, "{copies}");
}

#[test]
fn loss_is_hidden_from_the_peer_and_measured() {
    let bare = lossy_game(Vec::new(), 0.05).play(3000, 120, TICK);
    let mut pair = lossy_game(vec![protecting(1)], 0.05);
    let followed = pair.play(3000, 120, TICK);
    assert!(
        late(&bare) > 300 && late(&followed) <= 3,
        "{}",
        late(&followed)
    );
    assert!(followed[2970] <= ms(80), "{:?}", followed[2970]);
    let seen = pair.server.followers[0].connections().next().unwrap();
    assert!((0.035..0.07).contains(&seen.loss), "{seen:?}");
    assert!(seen.srtt.unwrap().abs_diff(ms(130)) < ms(10), "{seen:?}");
    assert!(
        seen.lateness.messages >= 2990 && seen.lateness.late <= 6,
        "{seen:?}"
    );
}

/// The host does not wait for the follower. So a write may leave first, though it is seen after the copy.
#[test]
fn a_write_that_overtakes_a_copy_is_no_sign_of_loss() {
    let repaired_if_overtaken_after = |wait| {
        let mut tap = known(Fixed(2));
        for start in (101..12_101).step_by(200) {
            let (middle, end) = (start + 100, start + 200);
            let copies = tap.sends(write(start..middle)).ranges_in(ms(10) + wait);
            assert_eq!(copies, [(start, middle)]);
            tap.sends(write(middle..end)).copies_in(ms(120) - wait);
            tap.receives(ack(middle)).copies_in(ms(10) + wait);
            tap.receives(ack(end))
                .receives(ack(end).sack(start..middle));
            tap.copies_in(ms(10));
            tap.receives(ack(end).sack(middle..end)).copies_in(secs(1));
        }
        figures(&tap.follower).counters.losses_repaired
    };
    assert_eq!(repaired_if_overtaken_after(ms(1)), 0);
    assert!(repaired_if_overtaken_after(ms(8)) > 0);
}

#[test]
fn an_observer_sends_nothing_and_counts_what_the_peer_suffered() {
    for (loss, gap) in [(0.01, TICK), (0.03, ms(20)), (0.03, ms(400))] {
        let mut pair = lossy_game(vec![follower(Config::default(), 1.0, 1)], loss);
        let suffered = late(&pair.play(4000, 120, gap)) as f64;
        let Figures {
            counters,
            protected,
            unprotected,
            ..
        } = figures(&pair.server.followers[0]);
        assert_eq!((counters.redundant_bytes, protected.messages), (0, 0));
        let (counted, avoidable) = (unprotected.late as f64, unprotected.avoidable as f64);
        let case = format!("{loss}, {gap:?}: {unprotected:?} of {suffered}");
        // What waits for the host's window is late too, and cannot be seen.
        assert!((0.6..1.1).contains(&(counted / suffered)), "{case}");
        assert!((0.85..=1.0).contains(&(avoidable / counted)), "{case}");
    }
}

#[test]
fn a_share_of_the_connections_is_left_as_a_control() {
    let unprotected_ports = |seed| {
        let mut tap = Tap::new(Adaptive);
        tap.follower = follower(Config::default(), 0.2, seed);
        for port in 1..=1000 {
            tap.peer.set_port(port);
            tap.sends(write(1..11));
        }
        let copied = tap.copies_in(ms(15)).len();
        let left = tap.follower.connections().filter(|seen| !seen.is_protected);
        let ports: Vec<_> = left.map(|seen| seen.remote.port()).collect();
        assert_eq!(copied + ports.len(), 1000);
        ports
    };
    assert!((150..250).contains(&unprotected_ports(1).len()));
    assert_eq!(unprotected_ports(1), unprotected_ports(2));
}

#[test]
fn a_download_gets_no_copies_however_slow_it_is() {
    for (loss, mode) in [(0.0, Adaptive), (0.05, Adaptive), (0.05, Fixed(3))] {
        let mut pair = lossy_game(
            vec![follower(config(|c| c.redundancy = mode), 0.0, 1)],
            loss,
        );
        pair.download(2_000_000);
        let copied = figures(&pair.server.followers[0]).counters.redundant_bytes;
        assert!(copied < 10_000, "{loss}: {copied}");
        // The game that follows is protected.
        assert!(late(&pair.play(300, 120, TICK)) <= 6);
    }
}

#[test]
fn only_the_hosts_own_download_makes_its_packets_needless() {
    let flood =
        |tap: &mut Tap, acks| (0..acks).for_each(|nth| _ = tap.receives(ack(100_000 + nth)));
    let mut tap = known(Adaptive);
    flood(&mut tap, 300);
    assert_eq!(tap.follower.take_fast_download(), None);
    // The capture has left out the large packets between these.
    tap.sends(write(90_001..91_001));
    // A few are enough to show that it goes on.
    for acks in [300, 20] {
        flood(&mut tap, acks);
        assert!(tap.follower.take_fast_download().is_some());
        assert_eq!(tap.follower.take_fast_download(), None);
    }
    tap.copies_in(TICK);
    tap.sends(write(91_001..91_101));
    flood(&mut tap, 300);
    assert_eq!(tap.follower.take_fast_download(), None);
}

#[test]
fn fixed_copies_keep_to_the_fair_rate_and_the_cap() {
    let rate_of = |loss, change: fn(&mut Config)| {
        let mut settings = config(|config| config.redundancy = Fixed(8));
        change(&mut settings);
        let mut pair = lossy_game(vec![follower(settings, 0.0, 1)], loss);
        pair.play(1200, 600, TICK);
        figures(&pair.server.followers[0]).counters.wire_bytes_sent / 60
    };
    let [clean, lossy] = [0.0, 0.15].map(|loss| rate_of(loss, |_| ()));
    assert!(clean > 50_000 && lossy < 30_000, "{clean} {lossy}");
    let capped = rate_of(0.0, |config| config.max_redundant_rate = Some(2000));
    assert!((14_000..15_300).contains(&capped), "{capped}");
}

#[test]
fn two_followers_send_the_copies_of_one_and_either_takes_over() {
    let copies = |pair: &Pair| -> Vec<u64> {
        let of = |follower| figures(follower).counters.redundant_bytes;
        pair.server.followers.iter().map(of).collect()
    };
    let mut alone = lossy_game(vec![protecting(1)], 0.05);
    alone.play(1000, 120, TICK);
    let mut pair = lossy_game(vec![protecting(1), protecting(2)], 0.05);
    assert!(late(&pair.play(1000, 120, TICK)) <= 5);
    let (one, each) = (copies(&alone)[0], copies(&pair));
    assert!(
        each.iter().sum::<u64>() < one * 11 / 10,
        "{each:?} for {one}"
    );

    pair.server.followers.remove(usize::from(each[1] > each[0]));
    pair.play(15, 120, TICK);
    assert!(late(&pair.play(300, 120, TICK)) <= 1);
}

#[test]
fn a_reload_keeps_the_connections_and_figures_of_the_ports_that_stay() {
    let mut tap = known(Fixed(2));
    let watch = |ports, unprotected| {
        let mut watch = Watch::new(ports, config(|config| config.redundancy = Fixed(2)));
        watch.unprotected = unprotected;
        watch
    };
    let reload =
        |tap: &mut Tap, watches| tap.follower.reconfigure(EndpointConfig::default(), watches);
    reload(&mut tap, vec![watch(80..=80, 0.0), watch(7000..=7000, 1.0)]).unwrap();
    assert_eq!(tap.sends(write(101..201)).copies_in(TICK), []);
    assert_eq!(
        tap.follower.figures().nth(1).unwrap().1.protected.messages,
        1
    );

    let twice = reload(
        &mut tap,
        vec![watch(6000..=7000, 0.0), watch(7000..=8000, 0.0)],
    );
    assert!(
        twice
            .unwrap_err()
            .to_string()
            .contains("port 7000 is watched twice")
    );
    reload(&mut tap, vec![watch(80..=80, 0.0)]).unwrap();
    assert_eq!(tap.sends(write(201..301)).follower.stats().connections, 0);
}

#[test]
fn a_connection_is_let_go_when_its_fin_is_acknowledged() {
    let (mut tap, (hook, closed)) = (known(Fixed(2)), std::sync::mpsc::channel());
    tap.follower
        .set_close_hook(move |followed| hook.send(followed).unwrap());
    let last = tap.sends(write(101..201).with(FIN)).copies_in(TICK);
    assert_eq!((last[0].len, last[0].flags), (100, ACK | PSH));
    assert_eq!(tap.receives(ack(201)).follower.stats().connections, 1);
    assert_eq!(tap.receives(ack(202)).follower.stats().connections, 0);
    assert_eq!(closed.try_recv().unwrap().counters.bytes_acked, 200);
    assert_eq!(figures(&tap.follower).followed, 1);
}

#[test]
fn a_resend_that_is_seen_first_does_not_shorten_the_round_trip() {
    let mut tap = Tap::new(Adaptive);
    for (position, rtt) in [(1, 100), (101, 130)] {
        tap.sends(write(position..position + 100))
            .copies_in(ms(rtt));
        tap.receives(ack(position + 100));
    }
    assert_eq!(
        tap.follower.connections().next().unwrap().srtt,
        Some(ms(130))
    );
}

#[test]
fn another_followers_copy_is_known_by_its_age_without_timestamps() {
    let mut tap = known(Fixed(3));
    tap.sends(write(101..201)).copies_in(ms(4));
    tap.receives(ack(201))
        .sends(write(201..301))
        .copies_in(ms(9));
    assert_eq!(tap.sends(write(201..301)).copies_in(TICK), []);
}

#[test]
fn the_hosts_tail_probe_is_not_taken_for_another_followers_copy() {
    for has_stamps in [false, true] {
        let mut tap = known(Fixed(2));
        let mut sends_after = |range, stamp, then| {
            let mut segment = write(range);
            segment.stamp = has_stamps.then_some(stamp);
            tap.sends(segment).ranges_in(then)
        };
        sends_after(101..201, 2000, ms(300));
        sends_after(201..301, 2300, ms(30));
        // The timeout runs from the oldest write, and the probe holds the newest.
        sends_after(201..301, 2330, ms(20));
        let copies = sends_after(301..401, 2350, ms(20));
        assert!(copies.iter().any(|copy| copy.1 == 401), "{has_stamps}");
    }
}

/// Twenty writes have gone unanswered, and the host has retransmitted the first.
fn in_outage(redundancy: thintcp_core::Redundancy) -> Tap {
    let mut tap = known(redundancy);
    for start in (101..2101).step_by(100) {
        tap.sends(write(start..start + 100).stamp(start as u32))
            .copies_in(TICK);
    }
    assert_eq!(tap.copies_in(secs(3)), [], "before the host waits");
    tap.sends(write(101..201).stamp(9000));
    tap
}

#[test]
fn a_host_that_backs_off_is_nudged_once_a_second_until_it_would_give_up() {
    let mut tap = in_outage(Adaptive);
    assert_eq!(tap.ranges_in(ms(999)), []);
    assert_eq!(tap.ranges_in(ms(2001)), [(101, 601); 3]);
    tap.copies_in(secs(100));
    tap.sends(write(101..201).stamp(112_000));
    assert_eq!(tap.copies_in(secs(100)).len(), 12);
    for mode in [Off, Fixed(3)] {
        let mut tap = in_outage(mode);
        assert_eq!(tap.copies_in(secs(5)), []);
    }
}

#[test]
fn the_ack_of_a_nudge_draws_the_rest_and_does_not_time_the_path() {
    let mut tap = in_outage(Adaptive);
    let srtt = |tap: &Tap| tap.follower.connections().next().unwrap().srtt;
    let before = srtt(&tap);
    tap.copies_in(ms(1130));
    tap.receives(ack(601).echo(9000));
    assert_eq!(tap.ranges_in(ms(1)), [(601, 1101)]);
    tap.copies_in(ms(129));
    tap.receives(ack(1101).echo(9000));
    assert_eq!(srtt(&tap), before);
}

#[test]
fn two_followers_nudge_as_often_as_one() {
    let [one, two] = [1, 2].map(|count| {
        let mut pair = lossy_game((1..=count).map(protecting).collect(), 0.0);
        pair.play(40, 120, TICK);
        pair.server.faults.loss = 1.0;
        pair.server.wanted += 120;
        pair.run_for(secs(3));
        let repeats = |pair: &Pair| -> u64 {
            let followers = pair.server.followers.iter();
            followers.map(|it| figures(it).counters.repeats).sum()
        };
        let before = repeats(&pair);
        pair.run_for(secs(40));
        repeats(&pair) - before
    });
    assert!(one >= 30 && two <= one + 5, "{two} for {one}");
}
