//! Both ends of one live connection. They share a thread, so no time stamp crosses the link.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::pending;
use std::io;
use std::iter::{self, Peekable};
use std::ops::Range;
use std::rc::Rc;

use thintcp_sim::latency::Latencies;
use thintcp_sim::live::{Connection, Measurement, Script};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, sleep_until};

use super::hosts::{Ends, Listener};

const CHUNK: usize = 1 << 14;

pub(super) struct Player {
    group: usize,
    start: Instant,
    stop: Option<Instant>,
    /// What the server writes, and what the client does.
    streams: [RefCell<Stream>; 2],
}

/// One direction, measured as the simulator measures it.
struct Stream {
    script: Peekable<Script>,
    measured: Range<Instant>,
    /// When the writer's handshake ended, and when the connection did.
    opened: Option<Instant>,
    closed: Option<Instant>,
    offered: u64,
    delivered: u64,
    measured_bytes: u64,
    /// The end and the due time of each measured message under way.
    under_way: VecDeque<(u64, Instant)>,
    latencies: Latencies,
}

impl Stream {
    fn new(script: Script, measured: Range<Instant>) -> Self {
        Self {
            script: script.peekable(),
            measured,
            opened: None,
            closed: None,
            offered: 0,
            delivered: 0,
            measured_bytes: 0,
            under_way: VecDeque::new(),
            latencies: Latencies::default(),
        }
    }

    fn next_due(&mut self) -> Option<Instant> {
        self.opened?.checked_add(self.script.peek()?.at)
    }

    /// Takes the next message, whose latency counts from `due`, and returns its size.
    fn begin_message(&mut self, due: Instant) -> u64 {
        let Some(message) = self.script.next() else {
            return 0;
        };
        self.offered += message.size;
        if message.timed && self.measured.contains(&due) {
            self.under_way.push_back((self.offered, due));
        }
        message.size
    }

    fn deliver(&mut self, now: Instant, bytes: u64) {
        self.delivered += bytes;
        self.measured_bytes += bytes * u64::from(self.measured.contains(&now));
        let complete = (self.under_way).partition_point(|&(end, _)| end <= self.delivered);
        for (_, due) in self.under_way.drain(..complete) {
            self.latencies.record(now - due);
        }
    }

    fn next_measured(&mut self) -> Option<Instant> {
        self.next_due().filter(|due| *due < self.measured.end)
    }

    fn is_complete(&mut self) -> bool {
        self.script.peek().is_none() && self.delivered == self.offered
    }
}

impl Player {
    pub(super) fn new(connection: Connection, origin: Instant, measured: Range<Instant>) -> Self {
        let stream = |script| RefCell::new(Stream::new(script, measured.clone()));
        Self {
            group: connection.group,
            start: origin + connection.start,
            stop: connection.stop.map(|stop| origin + stop),
            streams: connection.scripts.map(stream),
        }
    }

    pub(super) async fn play(self: Rc<Self>, ends: Ends) -> io::Result<()> {
        sleep_until(self.start).await;
        let client = async {
            self.run_end(1, ends.client.connect(ends.server).await?)
                .await
        };
        let server = async {
            match ends.listener {
                Listener::Thintcp(listener) => self.run_end(0, listener.accept().await?.0).await,
                Listener::Kernel(listener) => self.run_end(0, listener.accept().await?.0).await,
            }
        };
        let outcome = tokio::select! {
            outcome = client => outcome,
            outcome = server => outcome,
            () = self.stopped() => Ok(()),
        };
        self.streams[0].borrow_mut().closed = Some(Instant::now());
        outcome
    }

    /// Ends the scripts at the flow's `stop`, and returns once no measured message is under way.
    async fn stopped(&self) {
        match self.stop {
            Some(stop) => sleep_until(stop).await,
            None => pending().await,
        }
        for stream in &self.streams {
            stream.borrow_mut().script = (Box::new(iter::empty()) as Script).peekable();
        }
        if self.owes() {
            pending().await
        }
    }

    /// Returns when both directions have been delivered.
    async fn run_end(&self, end: usize, socket: impl AsyncRead + AsyncWrite) -> io::Result<()> {
        let (reader, writer) = tokio::io::split(socket);
        self.streams[end].borrow_mut().opened = Some(Instant::now());
        tokio::select! {
            Err(error) = write(&self.streams[end], writer) => Err(error),
            outcome = self.read(1 - end, reader) => outcome,
        }
    }

    async fn read(&self, from: usize, mut reader: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut buffer = vec![0; CHUNK];
        while !(self.streams.iter()).all(|stream| stream.borrow_mut().is_complete()) {
            match reader.read(&mut buffer).await? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                len => (self.streams[from].borrow_mut()).deliver(Instant::now(), len as u64),
            }
        }
        Ok(())
    }

    /// Whether one of the server's measured messages has yet to arrive.
    pub(super) fn owes(&self) -> bool {
        let mut stream = self.streams[0].borrow_mut();
        stream.closed.is_none()
            && (!stream.under_way.is_empty() || stream.next_measured().is_some())
    }

    /// Messages that never arrived count with the time that they have waited.
    pub(super) fn settle(&self, measurement: &mut Measurement) {
        let stream = &mut *self.streams[0].borrow_mut();
        let end = stream.closed.unwrap_or_else(Instant::now);
        while let Some(due) = stream.next_measured().filter(|due| *due < end) {
            stream.begin_message(due);
        }
        for (_, due) in stream.under_way.drain(..) {
            stream.latencies.record(end - due);
        }
        let since = stream.opened.unwrap_or(end).max(stream.measured.start);
        let busy = end.min(stream.measured.end) - since;
        measurement.add(self.group, stream.measured_bytes, busy, &stream.latencies);
    }
}

async fn write(stream: &RefCell<Stream>, mut writer: impl AsyncWrite + Unpin) -> io::Result<()> {
    static ZEROS: [u8; CHUNK] = [0; CHUNK];
    let next_due = || stream.borrow_mut().next_due();
    while let Some(mut due) = next_due() {
        if due > Instant::now() {
            sleep_until(due).await;
            // The timer rounds up to a millisecond, which is not TCP's doing.
            due = Instant::now();
        }
        let mut left = stream.borrow_mut().begin_message(due);
        while left > 0 {
            let len = left.min(CHUNK as u64);
            writer.write_all(&ZEROS[..len as usize]).await?;
            left -= len;
        }
    }
    Ok(())
}
