//! What the protocol asks of the allocator.

use thintcp_benches::{Tape, Thintcp, Work, idle_cost};
use thintcp_core::follow::{Follower, Outgoing, Watch};
use thintcp_core::{Checksum, Config, EndpointConfig, Instant, Redundancy};

#[test]
fn the_steady_state_allocates_nothing() {
    let works = [
        ("plain", Work::messages(Redundancy::Off)),
        ("bundled", Work::messages(Redundancy::Rdb)),
        ("repeated", Work::messages(Redundancy::Fixed(3))),
        ("many", Work::messages(Redundancy::Off).among(1000, 10)),
        ("download", Work::download()),
        ("upload", Work::upload()),
    ];
    for (name, work) in works {
        let tape = Tape::<Thintcp>::record(work);
        let cued = tape.cue();
        let heap = allocation_counter::measure(|| drop(cued.play()));
        assert_eq!(heap.count_total, 0, "{name}");
    }
}

#[test]
fn an_idle_connection_is_small_and_sets_no_timer() {
    let (bytes, wakes) = idle_cost(10_000);
    assert!((500..=1536).contains(&bytes), "{bytes} bytes");
    assert!(!wakes);
}

/// A segment of a player's connection, without its checksums.
fn segment(player: u16, is_outgoing: bool, position: u32, payload: usize) -> Vec<u8> {
    let mut ends = [
        ([192, 0, 2, 1], 7000u16),
        ([10, 0, (player >> 8) as u8, player as u8], 50_000),
    ];
    let mut numbers = [position, 0];
    if !is_outgoing {
        ends.reverse();
        numbers.reverse();
    }
    let parts: [&[u8]; 11] = [
        &[0x45, 0],
        &(40 + payload as u16).to_be_bytes(),
        &[0, 0, 0x40, 0, 64, 6, 0, 0],
        &ends[0].0,
        &ends[1].0,
        &ends[0].1.to_be_bytes(),
        &ends[1].1.to_be_bytes(),
        &numbers[0].to_be_bytes(),
        &numbers[1].to_be_bytes(),
        &[0x50, 0x18, 0xff, 0xff, 0, 0, 0, 0],
        &vec![0; payload],
    ];
    parts.concat()
}

#[test]
fn a_followed_player_is_small() {
    const PLAYERS: u16 = 1000;
    for redundancy in [Redundancy::Adaptive, Redundancy::Fixed(3)] {
        let mut config = Config::default();
        config.redundancy = redundancy;
        let watches = vec![Watch::new(7000..=7000, config)];
        let mut follower = Follower::new(EndpointConfig::default(), watches, [1; 32]).unwrap();
        let heap = allocation_counter::measure(|| {
            // A write every 50 ms, and its ACK 40 ms later.
            for millis in (0..4540).step_by(10) {
                let (now, sent) = (
                    Instant::from_nanos(millis * 1_000_000),
                    millis as u32 / 50 * 120,
                );
                for player in 0..PLAYERS {
                    if millis % 50 == 0 {
                        let packet = segment(player, true, sent, 120);
                        follower.handle_outgoing(now, Outgoing::new(&packet, Checksum::Trusted));
                    } else if millis % 50 == 40 {
                        follower.handle_incoming(now, &segment(player, false, sent + 120, 0));
                    }
                }
                follower.transmit(now, |_, _| ());
            }
        });
        assert_eq!(follower.stats().connections, PLAYERS.into());
        let bytes = heap.bytes_current / i64::from(PLAYERS);
        println!("{redundancy}: {bytes} bytes");
        assert!((500..=2048).contains(&bytes), "{redundancy}: {bytes} bytes");
    }
}
