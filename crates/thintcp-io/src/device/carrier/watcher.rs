//! Wakes the stack when a datagram arrives, on Windows, where a device has no descriptor to offer.

use std::io;
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::thread::{self, JoinHandle};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use crate::util::wait;
use crate::windows::FineTimers;

const SOCKET: Token = Token(0);
const STOP: Token = Token(1);

/// A thread that waits on the socket, until this is dropped.
pub(super) struct Watcher {
    stack: Arc<OnceLock<Waker>>,
    stop: mio::Waker,
    thread: Option<JoinHandle<()>>,
    _timers: FineTimers,
}

impl Watcher {
    pub(super) fn start(socket: &mut UdpSocket) -> io::Result<Self> {
        let mut poll = Poll::new()?;
        let registry = poll.registry();
        registry.register(socket, SOCKET, Interest::READABLE)?;
        let stop = mio::Waker::new(registry, STOP)?;
        let stack = Arc::new(OnceLock::<Waker>::new());
        let waker = Arc::clone(&stack);
        let watch = move || {
            let mut events = Events::with_capacity(2);
            while wait(&mut poll, &mut events, None).is_ok()
                && events.iter().all(|event| event.token() != STOP)
            {
                if let Some(waker) = waker.get() {
                    waker.wake_by_ref();
                }
            }
        };
        let thread = thread::Builder::new().name("thintcp-carrier".into());
        Ok(Self {
            stack,
            stop,
            thread: Some(thread.spawn(watch)?),
            _timers: FineTimers::request(),
        })
    }

    pub(super) fn set_waker(&self, waker: Waker) {
        // A datagram may have come while there was nobody to tell.
        self.stack.get_or_init(|| waker).wake_by_ref();
    }
}

impl Drop for Watcher {
    /// Waits for the thread, since a library may be unloaded right after this.
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.stop.wake(), self.thread.take()) {
            let _ = thread.join();
        }
    }
}
