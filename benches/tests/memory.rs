//! What the protocol asks of the allocator.

use thintcp_benches::{Tape, Thintcp, Work, idle_cost};
use thintcp_core::Redundancy;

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
    let (bytes, wakes) = idle_cost(1000);
    assert!((500..=1536).contains(&bytes), "{bytes} bytes");
    assert!(!wakes);
}
