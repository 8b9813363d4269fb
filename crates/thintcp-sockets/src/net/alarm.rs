//! Wakes the driver at a deadline: exactly on Linux, and elsewhere up to a millisecond late.

use std::future::pending;
use std::io;

use thintcp_core::Instant;

pub(super) use self::system::Alarm;

async fn tokio_sleep(now: Instant, deadline: Option<Instant>) -> io::Result<()> {
    match deadline {
        Some(deadline) => tokio::time::sleep(deadline - now).await,
        None => pending().await,
    }
    Ok(())
}

#[cfg(any(target_os = "linux", target_os = "android"))]
mod system {
    use std::io;
    use std::os::fd::{AsFd, OwnedFd};

    use thintcp_core::Instant;
    use thintcp_io::device::Clock;
    use thintcp_io::plumbing::{Timer, is_tokio, watch};
    use tokio::io::unix::AsyncFd;

    /// `None` on tokio's clock.
    pub(in crate::net) struct Alarm(Option<(AsyncFd<OwnedFd>, Timer)>);

    impl Alarm {
        pub(in crate::net) fn new(clock: Clock) -> io::Result<Self> {
            if is_tokio(clock) {
                return Ok(Self(None));
            }
            let timer = Timer::new()?;
            Ok(Self(Some((watch(timer.as_fd())?, timer))))
        }

        /// Returns when it will ring: at `deadline`, or before.
        pub(in crate::net) fn set(
            &mut self,
            now: Instant,
            deadline: Instant,
        ) -> io::Result<Instant> {
            match &mut self.0 {
                Some((_, timer)) => timer.ring_by(now, deadline),
                None => Ok(deadline),
            }
        }

        pub(in crate::net) async fn ring(
            &self,
            now: Instant,
            at: Option<Instant>,
        ) -> io::Result<()> {
            match &self.0 {
                Some((fd, _)) => fd.readable().await.map(|mut rung| rung.clear_ready()),
                None => super::tokio_sleep(now, at).await,
            }
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod system {
    use std::io;

    use thintcp_core::Instant;
    use thintcp_io::device::Clock;

    pub(in crate::net) struct Alarm;

    impl Alarm {
        pub(in crate::net) fn new(_: Clock) -> io::Result<Self> {
            Ok(Self)
        }

        pub(in crate::net) fn set(&mut self, _: Instant, deadline: Instant) -> io::Result<Instant> {
            Ok(deadline)
        }

        pub(in crate::net) async fn ring(
            &self,
            now: Instant,
            at: Option<Instant>,
        ) -> io::Result<()> {
            super::tokio_sleep(now, at).await
        }
    }
}
