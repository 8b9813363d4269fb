//! Prints how many packets one core simulates each second, from 10 flows to 1,000.

use std::time::Instant;

use thintcp_settings::{FileError, Source};
use thintcp_sim::Study;

/// About as many packets for each number of flows.
fn scenarios(flows: u32) -> [(&'static str, String); 2] {
    let (seconds, queue) = (20_000 / flows, 5 * flows);
    let thin = format!(
        "duration = '{seconds}s'
        path = {{ rtt = '130ms', loss = '5%' }}
        flow = [{{ profile = 'bzflag', count = {flows}, tcp.redundancy = 'rdb' }}]"
    );
    let bulk = format!(
        "duration = '{seconds}s'
        path = {{ rtt = '50ms', rate = '{flows}Mbit', queue = {queue} }}
        flow = [{{ transfer = 'endless', count = {flows}, tcp.send_buffer = '64kB' }}]"
    );
    [("thin", thin), ("bulk", bulk)]
}

fn main() -> Result<(), FileError> {
    for flows in [10, 100, 1000] {
        for (kind, text) in scenarios(flows) {
            // One combination and one seed keep the study on one thread.
            let study = Study::parse(&Source::new(kind, text))?;
            let start = Instant::now();
            let packets = study.run().runs[0].simulated_packets;
            let speed = packets as f64 / start.elapsed().as_secs_f64();
            println!("{flows:>5} {kind} flows: {speed:>8.0} packets/s");
        }
    }
    Ok(())
}
