//! Each impairment, seen from the two ends of a link.

use std::time::Duration;

use smoltcp::wire::Ipv4Packet;
use thintcp_core::Instant;
use thintcp_link::{Capacity, Discipline, DropCause, Link, LinkConfig, Loss, Queue, Summary};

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
    assert!(final_wait(Discipline::FqCoDel) < ms(40));
}

#[test]
fn ecn_capable_packets_are_marked_instead_of_dropped() {
    for (discipline, count) in [
        (Discipline::Red, 2500),
        (Discipline::CoDel, 2500),
        (Discipline::FqCoDel, 2500),
        // PIE drops once a tenth is marked, which a flow that never yields soon reaches.
        (Discipline::Pie, 1200),
    ] {
        let mut link = overloaded(discipline);
        let arrivals = play(&mut link, count, |number| {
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

/// The mean milliseconds that these packets of [`play`] took.
fn mean_wait<'a>(arrivals: impl IntoIterator<Item = &'a Arrival>) -> f64 {
    let wait = |arrival: &Arrival| (arrival.at - at(arrival.number.into())).as_secs_f64();
    let waits: Vec<_> = arrivals.into_iter().map(wait).collect();
    1e3 * waits.iter().sum::<f64>() / waits.len() as f64
}

#[test]
fn pie_holds_the_delay_at_its_target() {
    for target in [15, 60] {
        let mut link = link(|c| {
            (c.rate, c.queue) = (Some(800_000), Queue::new(Discipline::Pie, 1000));
            c.queue.pie_target = ms(target);
        });
        let arrivals = steady(&mut link, 30_000);
        assert_near(mean_wait(&arrivals[10_000..]), target as f64);
    }
}

#[test]
fn pie_lets_a_short_burst_pass_even_after_an_idle_week() {
    let mut link = link(|c| (c.rate, c.queue) = (Some(500_000), Queue::new(Discipline::Pie, 500)));
    steady(&mut link, 3000);
    let dropped = link.stats().dropped();
    for number in 0..140 {
        link.send(at(7 * 86_400_000 + number), packet(1, 0, 125));
    }
    assert!(dropped > 0 && link.stats().dropped() == dropped);
}

#[test]
fn fq_codel_shares_the_rate_by_bytes_and_serves_a_sparse_flow_first() {
    // Flows 1 and 2 offer 2.4 and 3.6 Mbit/s to a link of 2.
    let run = |discipline| {
        let mut link = link(|c| (c.rate, c.queue) = (Some(2_000_000), Queue::new(discipline, 100)));
        let arrivals = play(&mut link, 10_000, |n| match n % 50 {
            0 => packet(0, n, 100),
            turn if turn % 5 == 1 => packet(1, n, 1500),
            _ => packet(2, n, 577),
        });
        let of = |port| arrivals.iter().filter(move |arrival| arrival.port == port);
        let ratio = (1500 * of(1).count()) as f64 / (577 * of(2).count()) as f64;
        (ratio, of(0).count(), mean_wait(of(0)))
    };
    let (ratio, sparse, wait) = run(Discipline::FqCoDel);
    assert_near(ratio, 1.0);
    // It waits only for the packet on the wire, which takes up to 6 ms.
    assert!(sparse == 200 && wait < 6.0, "{sparse} after {wait} ms");

    let (ratio, sparse, wait) = run(Discipline::CoDel);
    assert!((ratio - 1.0).abs() > 0.15 && sparse < 200 && wait > 6.0);
}

/// The milliseconds at which packets arrive, given when they are sent and their lengths.
fn departures(capacity: Capacity, packets: &[(u64, u16)]) -> Vec<u64> {
    let mut link = link(|c| c.capacity = Some(capacity));
    for &(time, len) in packets {
        link.send(at(time), packet(1, 0, len));
    }
    let arrivals = std::iter::from_fn(|| link.receive_timed(at(1_000_000)));
    (arrivals.map(|arrival| (arrival.at.as_nanos() + 500_000) / 1_000_000)).collect()
}

#[test]
fn steps_take_turns_stall_and_repeat() {
    let steps = || Capacity::steps([(1_000_000, ms(3)), (0, ms(10)), (250_000, ms(8))]).unwrap();
    // The fifth packet is half sent when the rate changes.
    let packets = [(0, 125), (0, 125), (0, 125), (0, 125), (0, 250), (0, 125)];
    assert_eq!(departures(steps(), &packets), [1, 2, 3, 17, 22, 23]);
    assert_eq!(departures(steps(), &[(2105, 125)]), [2117]);
}

#[test]
fn a_trace_delivers_as_mahimahi_does() {
    let trace = || Capacity::from_mahimahi(&b"5\n5\n8\n20\n"[..]).unwrap();
    assert_eq!(departures(trace(), &[(0, 1500); 6]), [5, 5, 8, 20, 25, 25]);
    // Small packets share an opportunity, and one that does not fit ends in the next.
    assert_eq!(departures(trace(), &[(6, 700); 3]), [8, 8, 20]);
    // What finds the queue empty is not saved up.
    assert_eq!(departures(trace(), &[(0, 100), (6, 100)]), [5, 8]);
}

#[test]
fn a_trace_reads_the_same_however_it_was_saved() {
    let read = |text: &str| Capacity::from_mahimahi(text.as_bytes()).map_err(|e| e.to_string());
    for text in [
        "\u{feff}0\r\n 12 \r\n\r\n",
        "# LTE\n0.0\n1.2e+01",
        "0\r12\r",
    ] {
        assert_eq!(read(text), Ok(read("0\n12\n").unwrap()), "{text:?}");
    }
    for (text, words) in [
        ("1\n\n1.5", "line 3"),
        ("7\n3", "3 comes after 7"),
        ("-1", "not a time"),
        ("1.000", "not a time"),
        ("1,2", "not a time"),
        ("99999999999", "not a time"),
        ("0\n0", "lasts no time"),
        ("", "lasts no time"),
    ] {
        assert!(read(text).unwrap_err().contains(words), "{text:?}");
    }
}

#[test]
fn settings_out_of_range_are_named() {
    let mut config = LinkConfig::default();
    config.loss = Loss::Random(5.0);
    let error = Link::new(config, 0).unwrap_err();
    assert_eq!(error.to_string(), "loss must be from 0% to 100%");
}
