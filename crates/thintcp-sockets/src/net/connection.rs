//! The calls on one connection that never wait. Streams and their halves are built on them.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use thintcp_core::{Config, ConnectionId, Endpoint, Error, Info, State as TcpState};
use thintcp_io::plumbing::lock;
use tokio::io::{Interest, Ready};

use super::Stack;
use super::state::{Signals, State};

pub(super) struct Connection {
    stack: Stack,
    id: ConnectionId,
    pub(super) signals: Signals,
    pub(super) local: SocketAddr,
    pub(super) peer: SocketAddr,
    pub(super) linger: Mutex<Option<Duration>>,
    read_shut: AtomicBool,
}

impl Connection {
    /// Takes charge of an id that `accept` or `connect` has just returned.
    pub(super) fn adopt(
        stack: &Stack,
        state: &mut State,
        id: ConnectionId,
        linger: Option<Duration>,
    ) -> Result<Self, Error> {
        let (local, peer) = state.engine.endpoint.addrs(id)?;
        Ok(Self {
            stack: stack.clone(),
            id,
            signals: state.streams.entry(id).or_default().clone(),
            local,
            peer,
            linger: Mutex::new(linger),
            read_shut: AtomicBool::new(false),
        })
    }

    pub(super) fn check_connected(&self) -> io::Result<()> {
        self.stack.shared().query(|endpoint| {
            endpoint.error(self.id).map_or(Ok(()), Err)?;
            match endpoint.info(self.id)?.state {
                TcpState::SynSent | TcpState::SynReceived => Err(Error::WouldBlock),
                _ => Ok(()),
            }
        })
    }

    /// As `SHUT_RD` does in Linux: from now on, a read that would wait sees the end instead.
    pub(super) fn stop_waiting_for_input(&self) {
        self.read_shut.store(true, Ordering::SeqCst);
        self.signals.read.raise();
    }

    fn unread<'a>(&self, endpoint: &'a Endpoint) -> Result<(&'a [u8], &'a [u8]), Error> {
        match endpoint.peek(self.id) {
            Err(Error::WouldBlock) if self.read_shut.load(Ordering::SeqCst) => Ok((&[], &[])),
            unread => unread,
        }
    }

    /// Offers the unread bytes to `take`, which says how many it took.
    pub(super) fn peek(&self, take: impl FnMut(&[u8]) -> usize) -> io::Result<usize> {
        let shared = self.stack.shared();
        shared.query(|endpoint| Ok(offer(self.unread(endpoint)?, take)))
    }

    pub(super) fn read(&self, take: impl FnMut(&[u8]) -> usize) -> io::Result<usize> {
        self.stack.shared().call(|state, _| {
            let endpoint = &mut state.engine.endpoint;
            let taken = offer(self.unread(endpoint)?, take);
            endpoint.consume(self.id, taken);
            Ok(taken)
        })
    }

    /// The parts leave together, in one packet if they fit.
    pub(super) fn write(&self, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        self.stack.shared().call(|state, now| {
            let mut total = 0;
            for part in parts.iter().filter(|part| !part.is_empty()) {
                let written = match state.engine.endpoint.write(now, self.id, part) {
                    Err(error) if total == 0 => return Err(error),
                    written => written.unwrap_or(0),
                };
                total += written;
                if written < part.len() {
                    break;
                }
            }
            Ok(total)
        })
    }

    /// Which of `interest` would not block. An error is ready too: the next call reports it.
    pub(super) fn readiness(&self, interest: Interest) -> io::Result<Ready> {
        self.stack.shared().query(|endpoint| {
            let mut ready = Ready::EMPTY;
            if interest.is_readable() {
                ready |= match self.unread(endpoint) {
                    Err(Error::WouldBlock) => Ready::EMPTY,
                    Ok(([], [])) | Err(_) => Ready::READABLE | Ready::READ_CLOSED,
                    Ok(_) => Ready::READABLE,
                };
            }
            if interest.is_writable() {
                ready |= match endpoint.send_capacity(self.id) {
                    Ok(0) => Ready::EMPTY,
                    Ok(_) => Ready::WRITABLE,
                    Err(_) => Ready::WRITABLE | Ready::WRITE_CLOSED,
                };
            }
            if interest.is_error() && endpoint.error(self.id).is_some() {
                ready |= Ready::ERROR;
            }
            (!ready.is_empty())
                .then_some(ready)
                .ok_or(Error::WouldBlock)
        })
    }

    pub(super) async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        let readiness = || self.readiness(interest);
        tokio::select! {
            biased;
            ready = self.signals.read.retry(readiness) => ready,
            ready = self.signals.write.retry(readiness), if interest.is_writable() => ready,
        }
    }

    /// As in tokio, this succeeds on a connection that has failed: nothing is left to close.
    pub(super) fn shut_down(&self) -> io::Result<()> {
        self.stack.shared().call(|state, _| {
            // Whoever waits for room to write must now fail instead.
            state.due.push(self.signals.write.clone());
            match state.engine.endpoint.error(self.id) {
                Some(_) => Ok(()),
                None => state.engine.endpoint.shutdown(self.id),
            }
        })
    }

    /// As in Linux, a socket whose connection has failed is no longer connected.
    pub(super) fn check_alive(&self) -> io::Result<()> {
        let shared = self.stack.shared();
        shared.query(|endpoint| {
            endpoint
                .error(self.id)
                .map_or(Ok(()), |_| Err(Error::Closed))
        })
    }

    pub(super) fn error(&self) -> Option<io::Error> {
        let shared = self.stack.shared();
        shared
            .query(|endpoint| endpoint.error(self.id).map_or(Ok(()), Err))
            .err()
    }

    /// Ready once the connection has failed. It takes the place of a polled read.
    pub(super) fn poll_failure(&self, cx: &mut Context<'_>) -> Poll<io::Error> {
        let failure = || self.error().ok_or(io::ErrorKind::WouldBlock.into());
        let failure = self.signals.read.poll(cx, failure);
        failure.map(|(Ok(error) | Err(error))| error)
    }

    /// Lets go of the connection, so that dropping it does nothing more.
    pub(super) fn reset_after_delivery(&self) {
        self.stack.shared().update(|state, _| {
            if state.streams.remove(&self.id).is_some() {
                state.engine.endpoint.abort_after_delivery(self.id);
            }
        });
    }

    pub(super) fn info(&self) -> io::Result<Info> {
        self.stack.shared().query(|endpoint| endpoint.info(self.id))
    }

    pub(super) fn config(&self) -> io::Result<Config> {
        let shared = self.stack.shared();
        shared.query(|endpoint| endpoint.connection_config(self.id).cloned())
    }

    pub(super) fn set_config(&self, config: Config) -> io::Result<()> {
        let shared = self.stack.shared();
        shared.call(|state, now| state.engine.endpoint.configure(now, self.id, config))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let linger = *lock(&self.linger);
        if let (Some(limit), Ok(mut config)) = (linger, self.config()) {
            config.close_timeout = limit;
            // If the linger time is out of range, the default close timeout applies.
            let _ = self.set_config(config);
        }
        self.stack
            .shared()
            .update(|state, _| match state.streams.remove(&self.id) {
                Some(_) if linger == Some(Duration::ZERO) => state.engine.endpoint.abort(self.id),
                Some(_) => state.engine.endpoint.close(self.id),
                None => {}
            });
    }
}

fn offer((front, back): (&[u8], &[u8]), mut take: impl FnMut(&[u8]) -> usize) -> usize {
    let taken = take(front);
    if taken == front.len() {
        taken + take(back)
    } else {
        taken
    }
}

/// A callback for [`Connection::read`] that fills `buffer`.
pub(super) fn filling(mut buffer: impl bytes::BufMut) -> impl FnMut(&[u8]) -> usize {
    move |bytes| {
        let len = bytes.len().min(buffer.remaining_mut());
        buffer.put_slice(&bytes[..len]);
        len
    }
}

/// A callback for [`Connection::read`] that fills one buffer after the other.
pub(super) fn scattering<'a>(
    buffers: &'a mut [io::IoSliceMut<'_>],
) -> impl FnMut(&[u8]) -> usize + 'a {
    let mut rest: Vec<&mut [u8]> = buffers.iter_mut().map(|buffer| &mut **buffer).collect();
    move |bytes| {
        let fill = |taken, buffer: &mut &mut [u8]| taken + filling(buffer)(&bytes[taken..]);
        rest.iter_mut().fold(0, fill)
    }
}
