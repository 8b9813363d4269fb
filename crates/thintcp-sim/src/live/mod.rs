//! Joins a study to the command that also runs it live. This is not for users, and may change.

mod comparison;
mod trial;

pub use self::comparison::{Comparison, Measurement, Platform};
pub use self::trial::{Connection, Message, Script, Trial};
