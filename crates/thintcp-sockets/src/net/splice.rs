//! Copies between two streams, with no buffer for a direction that is idle.

use std::cell::Cell;
use std::future::poll_fn;
use std::io;
use std::mem::take;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::TcpStream;

/// All that the driver takes from its device in one batch. Each further write would wake the
/// other end's reader once more, which costs more than the copy.
const BUFFER_LEN: usize = 320 << 10;

thread_local! {
    /// The buffer that this thread's copies take turns with.
    static BUFFER: Cell<Option<Vec<u8>>> = const { Cell::new(None) };
}

impl TcpStream {
    /// Copies both ways between this stream and `other` until both have ended, and passes on
    /// each end. Returns how many bytes went to `other`, and how many came from it.
    ///
    /// It is [`tokio::io::copy_bidirectional`] for a proxy with many connections: it moves up
    /// to 320 KiB at a time, but keeps only the bytes that the receiving side has no room for.
    ///
    /// If `other` fails, this stream is reset once what was copied has been delivered, so that
    /// its peer cannot take half a download for the whole. To tell `other`'s peer of a failure
    /// here, reset `other` when an error is returned.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future resets this stream in the same way.
    pub fn splice<S>(self, other: &mut S) -> impl Future<Output = io::Result<(u64, u64)>>
    where
        S: AsyncRead + AsyncWrite + Unpin + ?Sized,
    {
        let mut splice = Splice {
            stream: self,
            outward: Direction::default(),
            inward: Direction::default(),
        };
        poll_fn(move |cx| splice.poll(cx, other))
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
    /// Bytes that were read, and that the writer had no room for.
    held: Bytes,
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
            let mut held = take(&mut self.held);
            let written = self.poll_write_all(cx, to, &mut held);
            self.held = if held.is_empty() { Bytes::new() } else { held };
            ready!(written)?;

            let mut buffer = BUFFER.take().unwrap_or_else(|| vec![0; BUFFER_LEN]);
            let copied = self.poll_copy(cx, from, to, &mut buffer);
            BUFFER.set(Some(buffer));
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
        buffer: &mut [u8],
    ) -> Poll<io::Result<()>> {
        loop {
            let mut room = ReadBuf::new(buffer);
            if Pin::new(&mut *from).poll_read(cx, &mut room)?.is_pending() {
                // A writer such as TLS holds bytes back, for which the reader may be waiting.
                if self.needs_flush {
                    ready!(Pin::new(to).poll_flush(cx))?;
                    self.needs_flush = false;
                }
                return Poll::Pending;
            }
            let mut bytes = room.filled();
            if bytes.is_empty() {
                return Poll::Ready(Ok(()));
            }
            if self.poll_write_all(cx, to, &mut bytes)?.is_pending() {
                self.held = Bytes::copy_from_slice(bytes);
                return Poll::Pending;
            }
        }
    }

    fn poll_write_all(
        &mut self,
        cx: &mut Context<'_>,
        to: &mut (impl AsyncWrite + Unpin + ?Sized),
        bytes: &mut impl Buf,
    ) -> Poll<io::Result<()>> {
        while bytes.has_remaining() {
            let written = ready!(Pin::new(&mut *to).poll_write(cx, bytes.chunk()))?;
            if written == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            bytes.advance(written);
            self.copied += written as u64;
            self.needs_flush = true;
        }
        Poll::Ready(Ok(()))
    }
}
