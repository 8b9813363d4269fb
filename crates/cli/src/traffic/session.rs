//! One end of one connection.

use std::io;
use std::time::SystemTime;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Decoder, Encoder, Part};

const SMALL_READ: usize = 2048;
const LARGE_READ: usize = 256 * 1024;

struct Session {
    part: Part,
    opened: SystemTime,
    peer_ended: Notify,
}

pub(super) async fn play<S: AsyncRead + AsyncWrite>(
    stream: io::Result<S>,
    part: Part,
    number: u64,
) {
    let session = Session {
        part,
        opened: SystemTime::now(),
        peer_ended: Notify::new(),
    };
    let outcome = async {
        let (reader, writer) = tokio::io::split(stream?);
        session.part.tally.update(|report| report.connections += 1);
        tokio::try_join!(session.receive(reader), session.send(writer, number))
    };
    if let Err(error) = outcome.await {
        session.part.tally.update(|report| report.fail(&error));
    }
}

impl Session {
    async fn send(&self, mut writer: impl AsyncWrite + Unpin, number: u64) -> io::Result<()> {
        let (mut encoder, mut bytes) = (Encoder::default(), Vec::new());
        let start = Instant::now();
        let mut writes = (self.part.writes)(number);
        let mut end = std::pin::pin!(self.told_to_end());
        loop {
            let write = writes.next();
            if write.is_none() && self.part.leads {
                break;
            }
            let due = async {
                match write.map(|write| (start + write.at, write.size)) {
                    Some((at, size)) if at <= Instant::now() => size,
                    Some((at, size)) => {
                        sleep_until(at).await;
                        size
                    }
                    None => std::future::pending().await,
                }
            };
            let size = tokio::select! {
                biased;
                () = &mut end => break,
                size = due => size,
            };
            let now = SystemTime::now();
            encoder.message(size, now, &mut bytes);
            let measured = self.measures(now);
            self.part
                .tally
                .update(|report| report.send(bytes.len(), measured));
            writer.write_all(&bytes).await?;
            bytes.clear();
        }
        encoder.end(&mut bytes);
        self.part
            .tally
            .update(|report| report.bytes_sent += bytes.len() as u64);
        writer.write_all(&bytes).await?;
        writer.shutdown().await
    }

    async fn told_to_end(&self) {
        tokio::select! {
            () = self.part.stopped() => {}
            () = self.peer_ended.notified(), if !self.part.leads => {}
        }
    }

    async fn receive(&self, mut reader: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut decoder = Decoder::default();
        let mut buffer = vec![0; SMALL_READ];
        loop {
            let count = reader.read(&mut buffer).await?;
            if count == 0 {
                break;
            }
            let now = SystemTime::now();
            self.part.tally.update(|report| {
                report.bytes_received += count as u64;
                decoder.feed(&buffer[..count], now, |sent| {
                    report.receive(self.measures(sent).then(|| now.duration_since(sent).ok()));
                })
            })?;
            if count == buffer.len() {
                buffer.resize(LARGE_READ.min(2 * count), 0);
            }
        }
        self.peer_ended.notify_one();
        let cut = || io::Error::new(io::ErrorKind::UnexpectedEof, "the stream was cut short");
        decoder.has_ended().then_some(()).ok_or_else(cut)
    }

    fn measures(&self, written: SystemTime) -> bool {
        self.part.measured.includes(written, self.opened)
    }
}
