//! One direction of a network link: its queue, rate, delay and loss.
//!
//! A [`Link`] reads no clock and does no I/O, so the simulator, the live
//! emulator and the in-memory device all impair packets in the same way. The
//! same seed and the same calls give the same result.
//!
//! A packet first meets the [`Firewall`] and the policer, and waits in the
//! [`Queue`]. It then takes its time on the wire, where it may be lost or
//! corrupted, and travels for the delay. A [`Recording`] adds loss and delay
//! that change over time, and a [`Capacity`] a rate that does.
//!
//! ```
//! use std::time::Duration;
//! use thintcp_core::Instant;
//! use thintcp_link::{Link, LinkConfig};
//!
//! let mut config = LinkConfig::default();
//! config.delay = Duration::from_millis(65);
//! let mut link = Link::new(config, 1)?;
//!
//! link.send(Instant::ZERO, b"any IP packet".to_vec());
//! assert_eq!(link.receive(Instant::ZERO), None);
//!
//! let arrival = link.next_deadline().unwrap();
//! assert_eq!(arrival - Instant::ZERO, Duration::from_millis(65));
//! assert_eq!(link.receive(arrival).unwrap(), b"any IP packet");
//! # Ok::<(), thintcp_link::ConfigError>(())
//! ```

mod capacity;
mod config;
mod firewall;
mod link;
mod loss;
mod players;
mod policer;
mod queue;
mod recording;
mod stats;
mod summary;
mod table;
mod text;
mod transmitter;

pub use capacity::Capacity;
pub use config::{ConfigError, Discipline, Firewall, LinkConfig, Loss, Queue};
pub use link::{Arrival, Link};
pub use recording::{Conditions, Direction, Preset, Recording, RecordingError, Row, Stretch};
pub use stats::{DropCause, Dropped, LinkStats};
pub use summary::Summary;
