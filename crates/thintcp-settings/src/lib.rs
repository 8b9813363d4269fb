//! What users type, read the same way in flags, scenarios and config files.
//!
//! ```
//! use thintcp_settings::{Rate, Share, Time};
//!
//! assert_eq!("130ms".parse::<Time>()?, "0.13 s".parse()?);
//! assert_eq!("5%".parse::<Share>()?, "0.05".parse()?);
//! assert_eq!("10Mbit".parse::<Rate>()?, "10 Mbit/s".parse()?);
//! assert!("130".parse::<Time>().is_err());
//! # Ok::<(), thintcp_settings::ValueError>(())
//! ```

mod capacity;
mod controllers;
pub mod error;
mod file;
mod link;
mod optional;
mod recording;
mod tcp;
mod units;
mod value;

pub use capacity::{Rates, TraceName};
pub use controllers::{controller, register_controller};
pub use file::{FileError, Source};
pub use link::{Aqm, FirewallRule, GilbertElliott, LinkSettings, Period};
pub use recording::RecordingName;
pub use tcp::TcpSettings;
pub use units::{Count, Rate, Share, Size, Time};
pub use value::{List, Switch, ValueError, choose, parsed};
