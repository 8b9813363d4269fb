//! The metrics port, which a new daemon takes over from one that drains.

use std::{io, thread};

use super::Supervisor;
use crate::config::HostPort;
use crate::error::{Error, Result};
use crate::{http, status};

impl Supervisor<'_> {
    pub(super) fn start_metrics(&mut self) -> Result {
        self.wanted_port = self
            .config
            .settings
            .metrics
            .as_ref()
            .map(HostPort::resolve)
            .transpose()?;
        if let Err(error) = self.open_metrics() {
            // A shadow may overlap with one in another container, whose socket it cannot see.
            let alone = self.daemon.relay.is_some() && self.directory.sockets(false).len() == 1;
            let failure = Error::new("cannot open the metrics port").cause(&error);
            if alone || error.kind() != io::ErrorKind::AddrInUse {
                return Err(
                    failure.fix("give --metrics a free port on one of the host's addresses")
                );
            }
            self.log.warn(
                &failure
                    .fix("none if another daemon has it: it is handed over when that one drains"),
            );
        }
        Ok(())
    }

    fn open_metrics(&mut self) -> io::Result<()> {
        if let Some(addresses) = &self.wanted_port {
            *self.daemon.metrics() = Some(http::Port::open(addresses, self.daemon.clone())?);
            self.wanted_port = None;
        }
        Ok(())
    }

    pub(super) fn claim_metrics_port(&mut self) {
        if self.open_metrics().is_ok() {
            return;
        }
        let sockets = self.directory.sockets(false);
        // Ask from another thread. A suspended daemon does not answer, and waiting for it here
        // would let our lease run out.
        thread::spawn(move || {
            sockets
                .iter()
                .for_each(|path| drop(status::ask(path, "yield")))
        });
    }
}
