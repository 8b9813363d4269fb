//! The kernel's end of a bulk stream.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use socket2::SockRef;

/// The size of every read and write, for thintcp and its peers alike.
pub const BLOCK_LEN: usize = 128 << 10;
const WARM_UP: Duration = Duration::from_millis(200);
const SPAN: Duration = Duration::from_secs(1);

/// Counts the bytes that arrive in a span of time after a warm-up.
pub struct Meter {
    from: Instant,
    span: Duration,
    bytes: usize,
}

impl Meter {
    pub fn new(warm_up: Duration, span: Duration) -> Self {
        Self {
            from: Instant::now() + warm_up,
            span,
            bytes: 0,
        }
    }

    /// For a stream without loss or delay.
    pub fn local() -> Self {
        Self::new(WARM_UP, SPAN)
    }

    /// Returns whether to go on.
    pub fn add(&mut self, bytes: usize) -> bool {
        let now = Instant::now();
        let running = now < self.from + self.span;
        if running && now >= self.from {
            self.bytes += bytes;
        }
        running
    }

    pub fn gigabits(&self) -> f64 {
        self.bytes as f64 * 8.0 / self.span.as_secs_f64() / 1e9
    }
}

/// Writes until the stream is reset.
pub fn source(mut stream: TcpStream) {
    let block = vec![7; BLOCK_LEN];
    while stream.write_all(&block).is_ok() {}
}

/// Reads until the meter is done, resets the stream, and returns Gbit/s.
pub fn sink(mut stream: TcpStream, mut meter: Meter) -> f64 {
    SockRef::from(&stream)
        .set_linger(Some(Duration::ZERO))
        .unwrap();
    // A stream that stalls counts as slow.
    stream
        .set_read_timeout(Some(Duration::from_millis(100)))
        .unwrap();
    let mut block = vec![0; BLOCK_LEN];
    let mut read = || match stream.read(&mut block) {
        Ok(len @ 1..) => len,
        Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => 0,
        end => panic!("the stream ended early: {end:?}"),
    };
    while meter.add(read()) {}
    meter.gigabits()
}

/// The rate from one kernel socket to another, in Gbit/s.
pub fn transfer(from: TcpStream, to: TcpStream, meter: Meter) -> f64 {
    let sender = from.try_clone().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| source(sender));
        let rate = sink(to, meter);
        // The reset may be lost on the way. This fails if it has arrived.
        let _ = from.shutdown(std::net::Shutdown::Both);
        rate
    })
}
