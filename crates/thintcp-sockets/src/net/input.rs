//! Tells the driver that its device has input.

use std::future::pending;
use std::io;

use thintcp_io::device::Device;

/// The device's descriptor. A device without one, as any is on Windows, uses its waker.
pub(super) struct Input {
    #[cfg(unix)]
    descriptor: Option<tokio::io::unix::AsyncFd<std::os::fd::OwnedFd>>,
}

impl Input {
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub(super) fn new(device: &dyn Device) -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            descriptor: (device.descriptor())
                .map(thintcp_io::plumbing::watch)
                .transpose()?,
        })
    }

    pub(super) async fn arrival(&self) -> io::Result<()> {
        #[cfg(unix)]
        if let Some(descriptor) = &self.descriptor {
            use tokio::io::Interest;
            // A TUN device that is deleted signals nothing but an error.
            let interest = Interest::READABLE | Interest::ERROR;
            // Clear readiness before the device is read. Clearing it afterwards would miss a
            // packet that arrives in between.
            descriptor.ready(interest).await?.clear_ready();
            return Ok(());
        }
        pending().await
    }
}
