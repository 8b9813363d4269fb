//! The kinds of traffic that a flow can carry.

use std::iter::repeat_n;
use std::sync::Arc;

use thintcp_settings::{Size, Time};

use crate::traffic::{Distribution, Profile, Write};

#[derive(Debug)]
pub(crate) enum Traffic {
    /// A thin stream, and perhaps one back.
    Messages {
        messages: Messages,
        reply: Option<Messages>,
    },
    /// As fast as TCP allows, for this many bytes or without end.
    Transfer(Option<u64>),
    /// Again and again: connect, ask, read the response, close and think.
    Exchanges {
        request: u64,
        response: Distribution<Size>,
        think: Distribution<Time>,
    },
    /// UDP that ignores congestion, perhaps in on and off periods.
    Datagrams {
        rate: u64,
        size: u16,
        periods: Option<[Distribution<Time>; 2]>,
    },
}

#[derive(Debug)]
pub(crate) enum Messages {
    Drawn { profile: Profile, burst: usize },
    Listed(Arc<[Write]>),
}

/// A write, and whether its latency is measured. A lump's is not.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Message {
    pub(crate) write: Write,
    pub(crate) timed: bool,
}

impl Messages {
    pub(crate) fn writes(&self, seed: u64) -> Box<dyn Iterator<Item = Message> + Send> {
        match *self {
            Self::Drawn { profile, burst } => {
                Box::new(profile.writes(seed).flat_map(move |write| {
                    let timed = !profile.is_lump(&write);
                    repeat_n(Message { write, timed }, if timed { burst } else { 1 })
                }))
            }
            Self::Listed(ref writes) => {
                let writes = Arc::clone(writes);
                Box::new((0..writes.len()).map(move |index| Message {
                    write: writes[index],
                    timed: true,
                }))
            }
        }
    }
}

impl Traffic {
    /// Whether the sender writes as fast as TCP allows.
    pub(crate) fn is_bulk(&self) -> bool {
        matches!(self, Self::Transfer(_) | Self::Exchanges { .. })
    }

    /// Load that does not keep a run going once its transfers have finished.
    pub(crate) fn is_background(&self) -> bool {
        matches!(self, Self::Exchanges { .. } | Self::Datagrams { .. })
    }
}
