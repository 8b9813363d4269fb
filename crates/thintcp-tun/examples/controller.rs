//! A congestion controller of one's own, raced against CUBIC on a lossy link in memory.
//!
//! ```text
//! cargo run --example controller
//! ```

use std::error::Error;
use std::time::Duration;

use thintcp_tun::device::memory::{self, LinkConfig, Loss};
use thintcp_tun::proto::cc::{Ack, Congestion, Controller, Window};
use thintcp_tun::{Algorithm, Stack};
use tokio::io::AsyncWriteExt;
use tokio::time::Instant;

/// Like Reno, but a loss while there is no queue is taken for noise.
#[derive(Debug, Default)]
struct QueueAware {
    queueing: bool,
}

impl Controller for QueueAware {
    fn on_ack(&mut self, window: &mut Window, ack: &Ack) {
        self.queueing = ack.srtt > ack.min_rtt.mul_f64(1.25);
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

/// The Mbit/s of a 5 MB transfer over 20 Mbit/s, with 40 ms of RTT and 1% loss.
async fn goodput(algorithm: Algorithm) -> Result<f64, Box<dyn Error>> {
    let mut link = LinkConfig::default();
    link.delay = Duration::from_millis(20);
    link.rate = Some(20_000_000);
    link.loss = Loss::Random(0.01);
    let (near, far) = memory::pair(link, 1)?;
    let client = Stack::new(near, ["10.0.0.1".parse()?])?;
    let server = Stack::new(far, ["10.0.0.2".parse()?])?;

    let listener = server.bind("10.0.0.2:7000").await?;
    let mut sender = client.connect("10.0.0.2:7000").await?;
    let (mut receiver, _) = listener.accept().await?;
    sender.set_congestion(algorithm)?;

    let began = Instant::now();
    tokio::spawn(async move { sender.write_all(&vec![0; 5_000_000]).await });
    let bytes = tokio::io::copy(&mut receiver, &mut tokio::io::sink()).await?;
    Ok(bytes as f64 * 8e-6 / began.elapsed().as_secs_f64())
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), Box<dyn Error>> {
    let own = Algorithm::custom("queue-aware", QueueAware::default);
    for algorithm in [Algorithm::default(), own] {
        let name = algorithm.name();
        println!("{name}: {:.1} Mbit/s", goodput(algorithm).await?);
    }
    Ok(())
}
