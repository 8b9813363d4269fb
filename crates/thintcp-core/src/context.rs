//! What a connection borrows from its endpoint for the length of one call.

use alloc::boxed::Box;

use crate::redundancy::Crowd;
use crate::support::{Memory, Random};
use crate::{Config, ConnectionId, Counters, EndpointConfig, Instant, Stats, Trace};

/// Receives every [`Trace`] of an endpoint's connections.
pub type Observer = Box<dyn FnMut(Instant, ConnectionId, Trace) + Send>;

/// The state that an endpoint's connections share.
pub(crate) struct Shared {
    pub(crate) config: EndpointConfig,
    pub(crate) memory: Memory,
    pub(crate) random: Random,
    pub(crate) crowd: Crowd,
    pub(crate) stats: Stats,
    pub(crate) observer: Option<Observer>,
}

impl Shared {
    pub(crate) fn new(config: EndpointConfig, random: Random) -> Self {
        Self {
            memory: Memory {
                used: 0,
                limit: config.max_buffer_memory,
            },
            config,
            random,
            crowd: Crowd::default(),
            stats: Stats::default(),
            observer: None,
        }
    }
}

pub(crate) struct Context<'a> {
    pub(crate) now: Instant,
    pub(crate) id: ConnectionId,
    pub(crate) config: &'a Config,
    pub(crate) counters: &'a mut Counters,
    pub(crate) shared: &'a mut Shared,
}

impl Context<'_> {
    /// Reports to the observer. The event is built only if there is one.
    #[inline]
    pub(crate) fn trace(&mut self, event: impl FnOnce() -> Trace) {
        if let Some(observer) = &mut self.shared.observer {
            observer(self.now, self.id, event());
        }
    }
}
