//! The sockets behind a lock, and the thread that drives them if the game does not.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread::{self, JoinHandle};

use thintcp_io::plumbing::wait;

use crate::Code;
use crate::sockets::{Result, Sockets};

/// Owns listeners and connections. Any thread may call on it, and several at once.
pub struct Context {
    sockets: Arc<Mutex<Sockets>>,
    driver: Option<(Arc<Doorbell>, JoinHandle<()>)>,
}

struct Doorbell {
    bell: mio::Waker,
    stop: AtomicBool,
}

impl Wake for Doorbell {
    fn wake(self: Arc<Self>) {
        // Ringing a bell that we hold open does not fail.
        let _ = self.bell.wake();
    }
}

impl Context {
    pub(crate) fn polled() -> Self {
        let sockets = Arc::new(Mutex::new(Sockets::new(Waker::noop().clone(), None)));
        let driver = None;
        Self { sockets, driver }
    }

    pub(crate) fn threaded() -> Result<Self> {
        let poll = mio::Poll::new()?;
        let doorbell = Arc::new(Doorbell {
            bell: mio::Waker::new(poll.registry(), mio::Token(0))?,
            stop: AtomicBool::new(false),
        });
        let registry = Some(poll.registry().try_clone()?);
        let sockets = Arc::new(Mutex::new(Sockets::new(doorbell.clone().into(), registry)));
        let (driven, rung) = (Arc::clone(&sockets), Arc::clone(&doorbell));
        let thread = thread::Builder::new().name("thintcp".into());
        let thread = thread.spawn(move || drive(poll, &driven, &rung.stop))?;
        let driver = Some((doorbell, thread));
        Ok(Self { sockets, driver })
    }

    /// After a panic the sockets may be in any state, so every later call fails.
    pub(crate) fn with<T>(&self, call: impl FnOnce(&mut Sockets) -> Result<T>) -> Result<T> {
        call(&mut *self.sockets.lock().map_err(|_| Code::Internal)?)
    }

    /// With a thread of its own it does nothing: a turn here could leave input that no event
    /// would bring that thread back to.
    pub(crate) fn poll(&self) -> Result {
        self.with(|sockets| {
            if self.driver.is_none() {
                sockets.turn();
            }
            Ok(())
        })
    }
}

fn drive(mut poll: mio::Poll, sockets: &Mutex<Sockets>, stop: &AtomicBool) {
    let mut events = mio::Events::with_capacity(64);
    while !stop.load(Ordering::Acquire) {
        let Ok(timeout) = sockets.lock().map(|mut sockets| sockets.turn()) else {
            return;
        };
        if let Err(error) = wait(&mut poll, &mut events, timeout) {
            // Poisons the lock, so that the game hears of it.
            let _held = sockets.lock();
            panic!("thintcp cannot wait for input: {error}");
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some((doorbell, thread)) = self.driver.take() {
            doorbell.stop.store(true, Ordering::Release);
            doorbell.wake();
            // A panic has been reported by every call since.
            let _ = thread.join();
        }
    }
}
