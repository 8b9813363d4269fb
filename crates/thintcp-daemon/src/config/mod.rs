//! The command line and the config file, merged.

mod ports;
mod settings;
mod values;

use std::path::PathBuf;

use thintcp_settings::{Source, TcpSettings};

pub(crate) use self::ports::Ports;
pub(crate) use self::settings::Limits;
pub use self::settings::{Listener, Settings};
pub(crate) use self::values::{HostPort, Listen};
use crate::error::{Error, Result};

/// Where the daemon's settings come from. The file is read again at each reload.
#[derive(Debug, Clone)]
pub struct Sources {
    /// The config file.
    pub file: Option<PathBuf>,
    /// The flags that override the file's listener.
    pub listener: Listener,
    /// The flags that override the rest of the file.
    pub settings: Settings,
}

/// What the operator asked for.
#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub(crate) settings: Settings,
    /// The relay's listeners. There are none if the daemon only shadows.
    pub(crate) listeners: Vec<Placed>,
    /// Those that name ports for shadow mode.
    pub(crate) watched: Vec<Placed>,
}

/// A listener with all its TCP settings, and the place where it was written.
#[derive(Debug, Clone)]
pub(crate) struct Placed {
    pub(crate) listener: Listener,
    place: Option<String>,
}

impl Placed {
    /// Names the listener's line in an error, if it comes from a file.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }
}

impl Config {
    pub(crate) fn load(sources: &Sources) -> Result<Self> {
        let file = sources.file.as_deref().map(Source::read).transpose()?;
        Self::merge(file.as_ref(), sources)
    }

    pub(crate) fn merge(file: Option<&Source>, sources: &Sources) -> Result<Self> {
        let mut settings: Settings = file.map(Source::parse).transpose()?.unwrap_or_default();
        settings.override_with(&sources.settings);

        let mut listeners = Vec::new();
        for written in std::mem::take(&mut settings.listener) {
            let found = file.map(|file| file.error(Some(written.span()), "", ""));
            let place = found.and_then(|at| Some(format!("{}, line {}", at.file, at.line?)));
            let listener = written.into_inner();
            listeners.push(Placed { listener, place });
        }
        let in_file = |listener| Placed {
            listener,
            place: file.map(|file| file.name().to_owned()),
        };
        let has_ports = |placed: &&Placed| !placed.listener.ports.is_empty();
        let mut watched: Vec<_> = listeners.iter().filter(has_ports).cloned().collect();
        listeners.retain(|placed| !has_ports(&placed) || placed.listener.backend.is_some());
        if !sources.settings.ports.is_empty() {
            watched.clear();
        }
        if !settings.ports.is_empty() {
            let ports = std::mem::take(&mut settings.ports);
            watched.insert(
                0,
                in_file(Listener {
                    ports,
                    ..Listener::default()
                }),
            );
        }

        let flags = &sources.listener;
        if listeners.len() > 1 && (flags.backend.is_some() || !flags.listen.is_empty()) {
            return Err(
                Error::new("--backend and --listen cannot override several listeners")
                    .fix("change the listener in the file instead"),
            );
        }
        let shadows = !settings.shadow.is_empty() || !watched.is_empty();
        let relays = flags.asks_for_relay() || settings.asks_for_relay();
        if listeners.is_empty() && (relays || !shadows) {
            listeners.push(in_file(Listener::default()));
        }
        for Placed { listener, .. } in listeners.iter_mut().chain(&mut watched) {
            listener.override_with(flags);
            let layers = [&settings.tcp, &listener.tcp, &sources.settings.tcp];
            listener.tcp = layers
                .into_iter()
                .fold(TcpSettings::default(), |all, next| all.merge(next));
        }
        Ok(Self {
            settings,
            listeners,
            watched,
        })
    }
}
