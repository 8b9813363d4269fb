//! Copies bytes both ways between the game and the server.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

const BUFFER_LEN: usize = 128 << 10;

/// When the bridge's work is done.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Until {
    BothEnd,
    /// For standard output, whose reader sees its end only when this process exits.
    ServerEnds,
}

/// Passes on each side's bytes and its end. An error means that a stream was cut short.
pub(super) async fn bridge(
    (from_game, to_game): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    (from_server, to_server): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    until: Until,
) -> io::Result<()> {
    let up = copy(from_game, to_server);
    let down = copy(from_server, to_game);
    if until == Until::BothEnd {
        let (up, down) = tokio::try_join!(up, down)?;
        return up.and(down);
    }
    tokio::select! {
        down = down => down?,
        Err(error) = up => Err(error),
    }
}

/// Reads a stream, and leaves it free to be asked for its figures meanwhile.
pub(super) struct SharedReader<'a>(pub(super) &'a thintcp_tun::TcpStream);

impl AsyncRead for SharedReader<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            ready!(self.0.poll_read_ready(cx))?;
            match self.0.try_read_buf(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                read => return Poll::Ready(read.map(drop)),
            }
        }
    }
}

/// The outer error is the reader's, and the inner one the writer's. That one must not end the
/// other direction: a server's last words before it hangs up often say why it does.
async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
) -> io::Result<io::Result<()>> {
    let mut buffer = Vec::with_capacity(BUFFER_LEN);
    while from.read_buf(&mut buffer).await? > 0 {
        let write = async {
            to.write_all(&buffer).await?;
            to.flush().await
        };
        if let Err(error) = write.await {
            return Ok(Err(error));
        }
        buffer.clear();
    }
    Ok(to.shutdown().await)
}
