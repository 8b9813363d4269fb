//! Copies between two streams, with no buffer for a direction that is idle.

use std::cell::Cell;
use std::future::poll_fn;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::TcpStream;

/// Two offloaded packets' worth.
const BUFFER_LEN: usize = 128 << 10;

thread_local! {
    /// The buffer that this thread's copies take turns with.
    static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl TcpStream {
    /// Copies both ways between this stream and `other` until both have ended, and passes on
    /// each end. Returns how many bytes went to `other`, and how many came from it.
    ///
    /// It is [`tokio::io::copy_bidirectional`] for a proxy with many connections: it moves
    /// 128 KiB at a time, but holds a buffer only while the receiving side is full.
    ///
    /// If `other` fails, this stream is reset once what was copied has been delivered, so that
    /// its peer cannot take half a download for the whole. To tell `other`'s peer of a failure
    /// here, reset `other` when an error is returned.
    ///
    /// # Cancel safety
    ///
    /// Once polled, dropping the future resets this stream in the same way.
    pub async fn splice<S>(self, other: &mut S) -> io::Result<(u64, u64)>
    where
        S: AsyncRead + AsyncWrite + Unpin + ?Sized,
    {
        let mut splice = Splice {
            stream: self,
            outward: Direction::default(),
            inward: Direction::default(),
        };
        poll_fn(|cx| splice.poll(cx, other)).await
    }
}

struct Splice {
    stream: TcpStream,
    /// From `stream` to the other.
    outward: Direction,
    inward: Direction,
}

impl Splice {
    fn poll<S>(&mut self, cx: &mut Context<'_>, other: &mut S) -> Poll<io::Result<(u64, u64)>>
    where
        S: AsyncRead + AsyncWrite + Unpin + ?Sized,
    {
        // Both get their turn before an error counts: a side may have answered, and then reset.
        // Read `other` first: once a write has taken a kernel socket's error, a read sees a clean end.
        let inward = self.inward.poll(cx, other, &mut self.stream);
        let outward = self.outward.poll(cx, &mut self.stream, other);
        match (outward?, inward?) {
            (Poll::Ready(sent), Poll::Ready(received)) => Poll::Ready(Ok((sent, received))),
            // Nobody reads the stream any more, so its failure would go unseen.
            (Poll::Ready(_), Poll::Pending) => self.stream.0.poll_failure(cx).map(Err),
            (Poll::Pending, _) => Poll::Pending,
        }
    }
}

impl Drop for Splice {
    fn drop(&mut self) {
        if self.inward.phase != Phase::Done {
            self.stream.0.reset_after_delivery();
        }
    }
}

#[derive(Default)]
struct Direction {
    /// Unallocated between polls, unless some of it is `unwritten`.
    buffer: Vec<u8>,
    unwritten: Range<usize>,
    copied: u64,
    needs_flush: bool,
    phase: Phase,
}

#[derive(Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Copying,
    ShuttingDown,
    Done,
}

impl Direction {
    fn poll(
        &mut self,
        cx: &mut Context<'_>,
        from: &mut (impl AsyncRead + Unpin + ?Sized),
        to: &mut (impl AsyncWrite + Unpin + ?Sized),
    ) -> Poll<io::Result<u64>> {
        if self.phase == Phase::Copying {
            if self.buffer.is_empty() {
                self.buffer = Some(SPARE.take())
                    .filter(|spare| !spare.is_empty())
                    .unwrap_or_else(|| vec![0; BUFFER_LEN]);
            }
            let copied = self.poll_copy(cx, from, to);
            if self.unwritten.is_empty() {
                SPARE.set(std::mem::take(&mut self.buffer));
            }
            ready!(copied)?;
            self.phase = Phase::ShuttingDown;
        }
        if self.phase == Phase::ShuttingDown {
            ready!(Pin::new(to).poll_shutdown(cx))?;
            self.phase = Phase::Done;
        }
        Poll::Ready(Ok(self.copied))
    }

    /// Ready once `from` has ended.
    fn poll_copy(
        &mut self,
        cx: &mut Context<'_>,
        from: &mut (impl AsyncRead + Unpin + ?Sized),
        to: &mut (impl AsyncWrite + Unpin + ?Sized),
    ) -> Poll<io::Result<()>> {
        loop {
            while !self.unwritten.is_empty() {
                let bytes = &self.buffer[self.unwritten.clone()];
                let written = ready!(Pin::new(&mut *to).poll_write(cx, bytes))?;
                if written == 0 {
                    return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
                }
                self.unwritten.start += written;
                self.copied += written as u64;
                self.needs_flush = true;
            }
            let mut room = ReadBuf::new(&mut self.buffer);
            if Pin::new(&mut *from).poll_read(cx, &mut room)?.is_pending() {
                // A writer such as TLS holds bytes back, for which the reader may be waiting.
                if self.needs_flush {
                    ready!(Pin::new(to).poll_flush(cx))?;
                    self.needs_flush = false;
                }
                return Poll::Pending;
            }
            self.unwritten = 0..room.filled().len();
            if self.unwritten.is_empty() {
                return Poll::Ready(Ok(()));
            }
        }
    }
}
