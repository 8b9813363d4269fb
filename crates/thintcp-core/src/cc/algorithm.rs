//! Choosing a controller and its parameters.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeInclusive;
use core::str::FromStr;

use super::{
    Controller, bbr, bic, ceten_a, ceten_c, cubic, highspeed, htcp, hybla, reno, scalable, vegas,
    westwood,
};
use crate::ConfigError;
use crate::choices::same_name;

/// The values of a controller's parameters, in the order that it lists them.
pub(super) type Values = [f64; 5];

/// One number that tunes a controller. A switch is 0 or 1.
pub(super) struct Parameter {
    pub(super) name: &'static str,
    pub(super) default: f64,
    /// `None` for a switch.
    pub(super) range: Option<RangeInclusive<f64>>,
}

impl Parameter {
    pub(super) const fn number(
        name: &'static str,
        default: f64,
        range: RangeInclusive<f64>,
    ) -> Self {
        Self {
            name,
            default,
            range: Some(range),
        }
    }

    pub(super) const fn switch(name: &'static str, default: bool) -> Self {
        Self {
            name,
            default: default as u8 as f64,
            range: None,
        }
    }

    fn check(&self, value: f64) -> Result<(), ConfigError> {
        match &self.range {
            Some(range) => ConfigError::check(self.name, value, range.clone()),
            None if value == 0.0 || value == 1.0 => Ok(()),
            None => Err(ConfigError(format!(
                "{} is {value}, but must be 0 or 1",
                self.name
            ))),
        }
    }
}

/// The description of a built-in controller.
pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) build: fn(Values) -> Box<dyn Controller>,
}

const BUILT_IN: [&BuiltIn; 12] = [
    &reno::RENO,
    &cubic::CUBIC,
    &htcp::HTCP,
    &vegas::VEGAS,
    &hybla::HYBLA,
    &ceten_a::CETEN_A,
    &ceten_c::CETEN_C,
    &bic::BIC,
    &westwood::WESTWOOD,
    &highspeed::HIGHSPEED,
    &scalable::SCALABLE,
    &bbr::BBR,
];

/// A congestion control algorithm with its parameters: a recipe for [`Controller`]s.
///
/// It is written as a name, with any parameters after a colon.
///
/// ```
/// use thintcp_core::cc::Algorithm;
///
/// let parsed: Algorithm = "vegas:alpha=2,beta=4".parse()?;
/// let built = "vegas".parse::<Algorithm>()?.with("alpha", 2.0)?.with("beta", 4.0)?;
/// assert_eq!(parsed, built);
/// # Ok::<(), thintcp_core::ConfigError>(())
/// ```
#[derive(Clone)]
pub struct Algorithm(Recipe);

#[derive(Clone)]
enum Recipe {
    BuiltIn(&'static BuiltIn, Values),
    Custom(Arc<Custom>, Arc<[f64]>),
}

/// The description of a caller's controller.
struct Custom {
    name: &'static str,
    parameters: Vec<Parameter>,
    build: Box<Factory>,
}

type Factory = dyn Fn(&[f64]) -> Box<dyn Controller> + Send + Sync;

impl Algorithm {
    /// The names of the built-in algorithms.
    pub const NAMES: &[&str] = &{
        let mut names = [""; BUILT_IN.len()];
        let mut index = 0;
        while index < names.len() {
            names[index] = BUILT_IN[index].name;
            index += 1;
        }
        names
    };

    /// An algorithm of the caller's own. `factory` runs once for each connection.
    pub fn custom<C: Controller + 'static>(
        name: &'static str,
        factory: impl Fn() -> C + Send + Sync + 'static,
    ) -> Self {
        Self::tunable(name, [], move |[]| factory())
    }

    /// Like [`custom`](Self::custom), with parameters: each has a name, a default and a range.
    /// `factory` gets their values in the same order.
    pub fn tunable<C: Controller + 'static, const N: usize>(
        name: &'static str,
        parameters: [(&'static str, f64, RangeInclusive<f64>); N],
        factory: impl Fn([f64; N]) -> C + Send + Sync + 'static,
    ) -> Self {
        let defaults = parameters.iter().map(|(_, default, _)| *default).collect();
        let number = |(name, default, range)| Parameter::number(name, default, range);
        let custom = Custom {
            name,
            parameters: parameters.map(number).into(),
            build: Box::new(move |values| Box::new(factory(core::array::from_fn(|i| values[i])))),
        };
        Self(Recipe::Custom(Arc::new(custom), defaults))
    }

    /// Like [`str::parse`], where the name may also be that of one of `others`.
    pub fn parse_among(text: &str, others: &[Self]) -> Result<Self, ConfigError> {
        let (name, settings) = text.split_once(':').unwrap_or((text, ""));
        let known =
            || (BUILT_IN.map(Self::with_defaults).into_iter()).chain(others.iter().cloned());
        let find = |name| known().find(|known| same_name(name, known.name()));
        // Westwood+ is often written with its plus.
        let named = find(name).or_else(|| find(name.trim().trim_end_matches('+')));
        let named = named.ok_or_else(|| {
            ConfigError::unknown("congestion controller", name, known().map(|it| it.name()))
        })?;
        let mut settings = settings
            .split(',')
            .map(str::trim)
            .filter(|setting| !setting.is_empty());
        settings.try_fold(named, |algorithm, setting| {
            let parsed = setting
                .split_once('=')
                .and_then(|(name, value)| Some((name, value.trim().parse().ok()?)));
            let (name, value) = parsed.ok_or_else(|| {
                ConfigError(format!("{setting:?} is no parameter: write NAME=NUMBER"))
            })?;
            algorithm.with(name, value)
        })
    }

    fn with_defaults(built_in: &'static BuiltIn) -> Self {
        let default = |index| {
            built_in
                .parameters
                .get(index)
                .map_or(0.0, |parameter: &Parameter| parameter.default)
        };
        Self(Recipe::BuiltIn(built_in, core::array::from_fn(default)))
    }

    /// The name, without parameters.
    pub fn name(&self) -> &'static str {
        match &self.0 {
            Recipe::BuiltIn(built_in, _) => built_in.name,
            Recipe::Custom(custom, _) => custom.name,
        }
    }

    /// The name and the value of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.settings().map(|(known, value)| (known.name, value))
    }

    fn settings(&self) -> impl Iterator<Item = (&Parameter, f64)> {
        let (parameters, values) = match &self.0 {
            Recipe::BuiltIn(built_in, values) => (built_in.parameters, &values[..]),
            Recipe::Custom(custom, values) => (&custom.parameters[..], &values[..]),
        };
        parameters.iter().zip(values.iter().copied())
    }

    /// Sets a parameter. Switches take 0 or 1.
    pub fn with(mut self, parameter: &str, value: f64) -> Result<Self, ConfigError> {
        let name = self.name();
        let (known, values) = match &mut self.0 {
            Recipe::BuiltIn(built_in, values) => (built_in.parameters, &mut values[..]),
            Recipe::Custom(custom, values) => (&custom.parameters[..], Arc::make_mut(values)),
        };
        if known.is_empty() {
            return Err(ConfigError(format!(
                "{name} has no parameters: remove {parameter:?}"
            )));
        }
        let Some(index) = known
            .iter()
            .position(|known| same_name(parameter, known.name))
        else {
            let names = known.iter().map(|known| known.name);
            return Err(ConfigError::unknown(
                &format!("{name} parameter"),
                parameter,
                names,
            ));
        };
        known[index].check(value)?;
        values[index] = value;
        Ok(self)
    }

    /// Whether it behaves as Reno unless the path's error rate is known.
    pub fn needs_error_rate(&self) -> bool {
        matches!(self.0, Recipe::BuiltIn(built_in, _) if [ceten_a::CETEN_A.name, ceten_c::CETEN_C.name].contains(&built_in.name))
    }

    pub(crate) fn build(&self) -> Box<dyn Controller> {
        match &self.0 {
            Recipe::BuiltIn(built_in, values) => (built_in.build)(*values),
            Recipe::Custom(custom, values) => (custom.build)(values),
        }
    }
}

impl Default for Algorithm {
    /// CUBIC.
    fn default() -> Self {
        Self::with_defaults(&cubic::CUBIC)
    }
}

impl PartialEq for Algorithm {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Recipe::BuiltIn(a, ours), Recipe::BuiltIn(b, theirs)) => {
                a.name == b.name && ours == theirs
            }
            (Recipe::Custom(a, ours), Recipe::Custom(b, theirs)) => {
                Arc::ptr_eq(a, b) && ours == theirs
            }
            _ => false,
        }
    }
}

impl FromStr for Algorithm {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        Self::parse_among(text, &[])
    }
}

/// Prints what `FromStr` reads back; parameters at their defaults are left out.
impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = alloc::string::String::from(self.name());
        let changed = (self.settings()).filter(|(parameter, value)| parameter.default != *value);
        for (index, (parameter, value)) in changed.enumerate() {
            let separator = if index == 0 { ':' } else { ',' };
            text += &format!("{separator}{}={value}", parameter.name);
        }
        f.pad(&text)
    }
}

impl fmt::Debug for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Algorithm({self})")
    }
}
