//! Studies a congestion controller of one's own, and writes a report and tidy tables.
//!
//! ```text
//! cargo run --release -p thintcp-sim --example own_controller -- DIRECTORY
//! ```

use std::error::Error;
use std::path::PathBuf;

use thintcp_sim::cc::{Ack, Algorithm, Congestion, Controller, Window};
use thintcp_sim::{Source, Study, register_controller};

const SCENARIO: &str = r#"
    name = "Is a loss without a queue only noise?"
    warm_up = "5s"
    duration = "20s"
    repeats = 3
    path = { rtt = "40ms", queue = 60, forward.rates = "20Mbit for 4s then 5Mbit for 2s" }
    receiver.recv_autotune = false
    flow = [{ transfer = "endless", count = 2 }]

    [sweep]
    tcp.cc = ["reno", "patient", "patient:slack=1"]
    path.forward.loss = [0, "0.5%", "2%"]
"#;

/// Reno, except that it yields only if the RTT is above its least by a share of `slack`.
#[derive(Debug)]
struct Patient {
    slack: f64,
    queueing: bool,
}

impl Controller for Patient {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        self.queueing = ack.srtt > ack.min_rtt.mul_f64(1.0 + self.slack);
        let acked = window.segments_in(ack.delivered);
        match (ack.may_grow, window.in_slow_start()) {
            (false, _) => {}
            (true, true) => window.slow_start(acked),
            (true, false) => window.grow(acked / window.segments()),
        }
    }

    fn on_congestion(&mut self, window: &mut Window, _: &Congestion) {
        let kept = if self.queueing { 0.5 } else { 1.0 };
        window.reduce_to(kept * window.segments());
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let directory: PathBuf = std::env::args_os().nth(1).ok_or("name a directory")?.into();
    let parameters = [("slack", 0.25, 0.0..=10.0)];
    register_controller(Algorithm::tunable("patient", parameters, |[slack]| {
        let queueing = false;
        Patient { slack, queueing }
    }))?;

    let study = Study::parse(&Source::new("example", SCENARIO))?;
    let report = study.traced(true).run_tidy(&directory)?;
    std::fs::write(directory.join("report.html"), report.to_html())?;
    print!("{}", report.to_text());
    Ok(())
}
