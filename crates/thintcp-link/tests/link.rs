//! Each impairment, seen from the two ends of a link.

use std::time::Duration;

use smoltcp::wire::Ipv4Packet;
use thintcp_core::Instant;
use thintcp_link::{Discipline, DropCause, Link, LinkConfig, Loss, Queue, Summary};

const ECT: u8 = 0b10;
const CE: u8 = 0b11;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn at(millis: u64) -> Instant {
    Instant::ZERO + ms(millis)
}

fn link(change: impl FnOnce(&mut LinkConfig)) -> Link {
    let mut config = LinkConfig::default();
    change(&mut config);
    Link::new(config, 7).unwrap()
}

/// A TCP packet of `len` bytes in all, from `port`, with `number` as its sequence number.
fn packet(port: u16, number: u32, len: u16) -> Vec<u8> {
    let mut bytes = vec![0; len.into()];
    bytes[..20].copy_from_slice(&[
        0x45, 0, 0, 0, 0, 0, 0x40, 0, 64, 6, 0, 0, 10, 0, 0, 1, 10, 0, 0, 2,
    ]);
    bytes[2..4].copy_from_slice(&len.to_be_bytes());
    bytes[20..22].copy_from_slice(&port.to_be_bytes());
    bytes[24..28].copy_from_slice(&number.to_be_bytes());
    bytes[32] = 5 << 4;
    Ipv4Packet::new_unchecked(&mut bytes).fill_checksum();
    bytes
}

struct Arrival {
    at: Instant,
    port: u16,
    number: u32,
    ecn: u8,
}

/// Sends `make(0)`, `make(1)`... one each millisecond, and empties the link.
fn play(link: &mut Link, count: u32, make: impl Fn(u32) -> Vec<u8>) -> Vec<Arrival> {
    let mut arrivals = Vec::new();
    let mut receive_until = |link: &mut Link, end: Instant| {
        while let Some(at) = link.next_deadline().filter(|&at| at <= end) {
            if let Some(bytes) = link.receive(at) {
                let summary = Summary::of(&bytes).unwrap();
                let (port, number) = (summary.source.port(), summary.sequence);
                arrivals.push(Arrival {
                    at,
                    port,
                    number,
                    ecn: bytes[1] & CE,
                });
            }
        }
    };
    for number in 0..count {
        receive_until(link, at(number.into()));
        link.send(at(number.into()), make(number));
    }
    receive_until(link, Instant::from_nanos(u64::MAX));
    arrivals
}

fn steady(link: &mut Link, count: u32) -> Vec<Arrival> {
    play(link, count, |number| packet(1, number, 125))
}

fn numbers(arrivals: &[Arrival]) -> Vec<u32> {
    arrivals.iter().map(|arrival| arrival.number).collect()
}

fn mean_loss_run(arrivals: &[Arrival]) -> f64 {
    let gaps = arrivals
        .windows(2)
        .map(|pair| pair[1].number - pair[0].number - 1);
    let runs: Vec<u32> = gaps.filter(|&gap| gap > 0).collect();
    f64::from(runs.iter().sum::<u32>()) / runs.len() as f64
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 0.15,
        "{actual} is not near {expected}"
    );
}

#[test]
fn packets_leave_at_the_rate_and_a_full_queue_drops() {
    let mut link = link(|c| (c.rate, c.delay, c.queue.limit) = (Some(100_000), ms(5), 2));
    let times: Vec<_> = steady(&mut link, 5)
        .iter()
        .map(|arrival| arrival.at)
        .collect();
    assert_eq!(times, [at(15), at(25), at(35)]);
    assert_eq!((link.stats().congested, link.stats().longest_queue), (2, 2));
}

#[test]
fn loss_and_corruption_are_counted_apart() {
    let mut link = link(|c| (c.loss, c.corruption) = (Loss::Random(0.05), 0.02));
    let arrivals = steady(&mut link, 50_000);
    let stats = link.stats();
    assert_near(stats.lost as f64, 2500.0);
    assert_near(stats.corrupted as f64, 950.0);
    assert_eq!(arrivals.len() as u64 + stats.data_dropped, 50_000);
}

#[test]
fn gilbert_elliott_loses_in_runs() {
    let loss = Loss::GilbertElliott {
        enter: 0.02,
        leave: 0.25,
        good: 0.0,
        bad: 1.0,
    };
    let mut link = link(|c| c.loss = loss);
    assert_near(mean_loss_run(&steady(&mut link, 50_000)), 4.0);
    assert_near(link.stats().lost as f64, 50_000.0 * 0.02 / 0.27);
}

#[test]
fn bursts_have_their_share_and_length() {
    let mut link = link(|c| {
        c.loss = Loss::Bursts {
            share: 0.2,
            mean: ms(30),
            per_connection: true,
        }
    });
    assert_near(mean_loss_run(&steady(&mut link, 100_000)), 30.0);
    assert_near(link.stats().lost as f64, 20_000.0);
}

#[test]
fn connections_share_bursts_only_if_told_to() {
    let pairs_that_arrive = |per_connection| {
        let mut link = link(|c| {
            c.loss = Loss::Bursts {
                share: 0.5,
                mean: ms(30),
                per_connection,
            }
        });
        let arrivals = play(&mut link, 50_000, |n| packet((n % 2) as u16, n, 125));
        arrivals
            .windows(2)
            .filter(|pair| pair[0].number + 1 == pair[1].number)
            .count() as f64
    };
    assert_near(pairs_that_arrive(true), 12_500.0);
    assert_near(pairs_that_arrive(false), 25_000.0);
}

#[test]
fn outages_and_scripts_drop_exactly_their_packets() {
    let mut timed = link(|c| c.loss = Loss::Outages(vec![ms(1)..ms(3), ms(4)..ms(5)]));
    assert_eq!(numbers(&steady(&mut timed, 6)), [0, 3, 5]);

    let mut scripted = link(|c| (c.loss, c.keep_dropped) = (Loss::Scripted(vec![4, 1]), true));
    assert_eq!(numbers(&steady(&mut scripted, 5)), [1, 2, 4]);
    let first = scripted.take_dropped().unwrap();
    assert_eq!((first.at, first.cause), (at(0), DropCause::Loss));
}

#[test]
fn data_only_spares_bare_acks() {
    let mut link = link(|c| (c.loss, c.data_only) = (Loss::Random(1.0), true));
    assert_eq!(
        numbers(&play(&mut link, 4, |n| packet(1, n, 40 + n as u16 % 2))),
        [0, 2]
    );
    assert_eq!(link.stats().data_packets, 2);
}

#[test]
fn jitter_keeps_order_and_reordering_breaks_it() {
    let arrivals = steady(&mut link(|c| (c.delay, c.jitter) = (ms(20), ms(5))), 1000);
    assert!(numbers(&arrivals).is_sorted());
    let delays: Vec<_> = arrivals
        .iter()
        .map(|a| a.at - at(a.number.into()))
        .collect();
    assert!(delays.iter().all(|delay| (ms(15)..=ms(25)).contains(delay)));
    assert!(delays.iter().any(|delay| *delay != delays[0]));

    let arrivals = steady(&mut link(|c| (c.reorder, c.duplicate) = (0.1, 0.5)), 1000);
    assert!(!numbers(&arrivals).is_sorted());
    assert_near(arrivals.len() as f64, 1500.0);
}

#[test]
fn oversized_packets_draw_an_icmp_error_except_in_a_black_hole() {
    let answer = link(|c| c.mtu = Some(576))
        .send(at(0), packet(1, 0, 577))
        .unwrap();
    assert_eq!(answer[20..22], [3, 4]);
    assert_eq!(answer[26..28], 576_u16.to_be_bytes());

    let mut hole = link(|c| (c.mtu, c.black_hole) = (Some(576), true));
    assert_eq!(hole.send(at(0), packet(1, 0, 577)), None);
    assert_eq!((hole.next_deadline(), hole.stats().too_big), (None, 1));
}

/// A link that carries 95% of what [`steady`] offers.
fn overloaded(discipline: Discipline) -> Link {
    link(|c| (c.rate, c.queue) = (Some(950_000), Queue::new(discipline, 300)))
}

#[test]
fn active_queues_stay_shorter_than_drop_tail() {
    let final_wait = |discipline| {
        let last = steady(&mut overloaded(discipline), 30_000).pop().unwrap();
        last.at - at(last.number.into())
    };
    assert!(final_wait(Discipline::DropTail) > ms(300));
    assert!((ms(50)..ms(160)).contains(&final_wait(Discipline::Red)));
    assert!(final_wait(Discipline::CoDel) < ms(40));
}

#[test]
fn ecn_capable_packets_are_marked_instead_of_dropped() {
    for discipline in [Discipline::Red, Discipline::CoDel] {
        let mut link = overloaded(discipline);
        let arrivals = play(&mut link, 2500, |number| {
            let mut bytes = packet(1, number, 125);
            bytes[1] = ECT;
            Ipv4Packet::new_unchecked(&mut bytes).fill_checksum();
            bytes
        });
        let marked = arrivals.iter().filter(|arrival| arrival.ecn == CE).count() as u64;
        assert!(marked > 0);
        assert_eq!((link.stats().marked, link.stats().dropped()), (marked, 0));
    }
}

#[test]
fn choke_drops_from_the_flow_that_fills_the_queue() {
    let small_flow_losses = |discipline| {
        let arrivals = play(&mut overloaded(discipline), 40_000, |n| {
            packet((n % 20 == 0).into(), n, 125)
        });
        2000 - arrivals.iter().filter(|arrival| arrival.port == 1).count()
    };
    assert!(small_flow_losses(Discipline::Choke) * 3 < small_flow_losses(Discipline::Red));
}

#[test]
fn settings_out_of_range_are_named() {
    let mut config = LinkConfig::default();
    config.loss = Loss::Random(5.0);
    let error = Link::new(config, 0).unwrap_err();
    assert_eq!(error.to_string(), "loss must be from 0% to 100%");
}
