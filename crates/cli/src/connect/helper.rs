//! Takes the game's connections, and carries each to the server.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::pending;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use thintcp_tun::{Info, Stack};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

use super::bridge::{SharedReader, Until, bridge};
use super::dialler::{Carried, Dialler};
use crate::error::{Context, Result};

/// After a failed accept. Its cause, such as a lack of descriptors, would be met again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// How long the last bytes of standard input may take to reach a server that has closed.
const PARTING: Duration = Duration::from_secs(2);

/// How long a closed connection keeps its UDP socket, to answer a FIN whose ACK was lost.
const TIME_WAIT: Duration = Duration::from_secs(5);

/// What all connections share.
#[derive(Debug)]
pub(crate) struct Helper {
    pub(crate) dialler: Dialler,
    /// How often a connection's figures are shown. With `None`, only trouble is.
    pub(crate) report_every: Option<Duration>,
    /// Shows a line to the player.
    pub(crate) say: fn(&dyn Display),
}

impl Helper {
    pub(crate) async fn serve(self, listener: TcpListener) {
        let (helper, own) = (Arc::new(self), listener.local_addr().ok());
        for number in 1_u64.. {
            match listener.accept().await {
                Ok((game, _)) => {
                    let (helper, name) = (Arc::clone(&helper), format!("connection {number}"));
                    tokio::spawn(async move {
                        if let Err(error) = helper.serve_game(&name, game, own).await {
                            (helper.say)(&error.at(name));
                        }
                    });
                }
                Err(error) => {
                    (helper.say)(&format_args!("cannot take a connection: {error}"));
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    async fn serve_game(&self, name: &str, mut game: TcpStream, own: Option<SocketAddr>) -> Result {
        const WHAT: &str = "cannot set up the game's connection";
        game.set_nodelay(true).context(WHAT)?;
        // Until the stream ends in good order, closing resets it. The game would otherwise take
        // one that was cut short for a whole one, even if this process is killed.
        game.set_zero_linger().context(WHAT)?;
        let stack = self.carry(name, game.split(), Until::BothEnd, own).await?;
        close_gently(&game).context(WHAT)?;
        drop(game);
        if stack.is_some() {
            sleep(TIME_WAIT).await;
        }
        Ok(())
    }

    pub(super) async fn serve_stdio(&self) -> Result {
        let stdio = (tokio::io::stdin(), tokio::io::stdout());
        let stack = self
            .carry("thintcp", stdio, Until::ServerEnds, None)
            .await?;
        if let Some(stack) = stack {
            // The server has said all that it will, so this cannot change the outcome.
            let _ = stack.shutdown(PARTING).await;
        }
        Ok(())
    }

    /// Returns the connection's stack, if it has one. That may still be delivering its close.
    async fn carry(
        &self,
        name: &str,
        game: (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
        until: Until,
        own: Option<SocketAddr>,
    ) -> Result<Option<Stack>> {
        const BROKE: &str = "the connection broke off";
        let addresses = self.dialler.resolve().await?;
        let Some(Carried { mut stream, stack }) = self.dialler.carried(&addresses).await? else {
            (self.say)(&format_args!(
                "{name}: no answer over UDP from port {}, so falling back to plain TCP. \
                 The next connection tries UDP again.",
                self.dialler.carrier_port
            ));
            let mut server = self.dialler.plain(&addresses, own).await?;
            server.set_zero_linger().context(BROKE)?;
            bridge(game, server.split(), until).await.context(BROKE)?;
            self.tell(name, "closed");
            return close_gently(&server).map(|()| None).context(BROKE);
        };

        self.tell(name, "protected both ways, over UDP");
        stream.set_zero_linger().context(BROKE)?;
        let (from_server, to_server) = stream.split();
        let stream = from_server.as_ref();
        let outcome = tokio::select! {
            outcome = bridge(game, (SharedReader(stream), to_server), until) => outcome,
            never = self.keep_reporting(name, stream) => match never {},
        };
        if let Ok(info) = stream.info() {
            self.tell(name, format_args!("closed; {}", figures(&info)));
        }
        let closed = outcome.and_then(|()| stream.set_linger(None));
        closed.map(|()| Some(stack)).context(BROKE)
    }

    async fn keep_reporting(&self, name: &str, stream: &thintcp_tun::TcpStream) -> Infallible {
        while let Some(interval) = self.report_every {
            sleep(interval).await;
            if let Ok(info) = stream.info() {
                self.tell(name, figures(&info));
            }
        }
        pending().await
    }

    fn tell(&self, name: &str, news: impl Display) {
        if self.report_every.is_some() {
            (self.say)(&format_args!("{name}: {news}"));
        }
    }
}

/// Only a sender learns of its losses, so those of the other direction are in the server's log.
fn figures(info: &Info) -> String {
    let rtt = info.srtt.unwrap_or_default().as_secs_f64() * 1e3;
    let (repaired, resent) = (info.counters.losses_repaired, info.counters.retransmissions);
    format!("RTT {rtt:.0} ms, {repaired} losses repaired by copies, {resent} packets resent")
}

fn close_gently(stream: &TcpStream) -> io::Result<()> {
    socket2::SockRef::from(stream).set_linger(None)
}

/// Writes a line to standard error. A game must not end because nobody reads that.
pub(super) fn say(line: &dyn Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
