//! The controllers that a program has added to the built-in ones.

use std::str::FromStr;
use std::sync::{PoisonError, RwLock};

use serde::Deserializer;
use thintcp_core::ConfigError;
use thintcp_core::cc::Algorithm;

use crate::{ValueError, parsed};

/// Global, because serde and clap give a parser nothing but the text.
static REGISTERED: RwLock<Vec<Algorithm>> = RwLock::new(Vec::new());

/// Lets the key `cc` and the flag `--cc` name a controller of your own, in the whole process.
///
/// Its name must be new. That and its parameters' may have letters, digits, `-` and `_`.
pub fn register_controller(algorithm: Algorithm) -> Result<(), ValueError> {
    let name = algorithm.name();
    let is_typeable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let parameters = algorithm.parameters().map(|(name, _)| name);
    if let Some(name) = parameters.chain([name]).find(|name| !is_typeable(name)) {
        return Err(ValueError::new(
            format!("{name:?} cannot be a name in a scenario or a flag"),
            "begin with a letter, and use only letters, digits, - and _",
        ));
    }
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    if Algorithm::parse_among(name, &registered).is_ok() {
        let problem = format!("there is a controller called {name:?} already");
        return Err(ValueError::new(problem, "choose another name"));
    }
    registered.push(algorithm);
    Ok(())
}

/// A built-in or [registered](register_controller) controller, as in `vegas:alpha=2,beta=4`.
pub fn controller(text: &str) -> Result<Algorithm, ConfigError> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    Algorithm::parse_among(text, &registered)
}

struct Named(Algorithm);

impl FromStr for Named {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        controller(text).map(Self)
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Algorithm>, D::Error> {
    parsed(input).map(|Named(algorithm)| Some(algorithm))
}
