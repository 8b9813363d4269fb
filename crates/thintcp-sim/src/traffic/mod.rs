//! What thin applications write, and when. Live tools use it too.
//!
//! ```
//! use thintcp_sim::traffic::Profile;
//!
//! let profile: Profile = "tick20".parse()?;
//! let writes: Vec<_> = profile.writes(7).take(3).collect();
//! assert_eq!(writes[1].size, 120);
//! assert_eq!((writes[2].at - writes[1].at).as_millis(), 50);
//! # Ok::<(), thintcp_settings::ValueError>(())
//! ```

mod distribution;
mod profile;

pub use distribution::{Distribution, Unit};
pub use profile::{Profile, Write, Writes};
