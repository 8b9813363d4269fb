//! One typed value, from a flag or from a file.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, Visitor};

/// A value cannot be understood. It prints as `problem; remedy`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {remedy}")]
pub struct ValueError {
    problem: String,
    remedy: String,
}

impl ValueError {
    /// Says what is wrong, and what to write instead.
    pub fn new(problem: impl Display, remedy: impl Display) -> Self {
        Self {
            problem: problem.to_string(),
            remedy: remedy.to_string(),
        }
    }

    /// What is wrong. If settings do not fit together or are out of range, it
    /// begins with the name of one of them.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// What to write instead.
    pub fn remedy(&self) -> &str {
        &self.remedy
    }

    /// For errors of other crates, which name the allowed values themselves.
    pub(crate) fn refused(error: impl Display) -> Self {
        Self::new(error, "change this setting")
    }
}

/// Looks `text` up among `choices`, ignoring letter case, spaces, `-` and `_`.
/// The error calls it an unknown `what`, and lists the names.
pub fn choose<T: Clone>(what: &str, text: &str, choices: &[(&str, T)]) -> Result<T, ValueError> {
    let plain = |name: &str| name.replace([' ', '-', '_'], "").to_lowercase();
    let wanted = plain(text);
    match choices.iter().find(|(name, _)| plain(name) == wanted) {
        Some((_, value)) => Ok(value.clone()),
        None => {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            let remedy = format!("use one of: {}", names.join(", "));
            Err(ValueError::new(format!("unknown {what} {text:?}"), remedy))
        }
    }
}

/// On or off: also `true` or `false`, and `yes` or `no`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Switch(pub bool);

impl FromStr for Switch {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.trim().to_lowercase().as_str() {
            "on" | "true" | "yes" => Ok(Self(true)),
            "off" | "false" | "no" => Ok(Self(false)),
            _ => Err(ValueError::new(
                format!("{text:?} is neither on nor off"),
                "write true or false",
            )),
        }
    }
}

/// Several values: an array, or text with commas between them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct List<T>(pub Vec<T>);

impl<T: FromStr> FromStr for List<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.split(',')
            .map(|item| item.trim().parse())
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl<'de, T: Deserialize<'de> + FromStr<Err: Display>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AsList(PhantomData))
    }
}

struct AsList<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + FromStr<Err: Display>> Visitor<'de> for AsList<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<List<T>, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(List)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<List<T>, E> {
        AsText(PhantomData).visit_str(text)
    }
}

/// Deserializes a string, number or boolean through `T`'s [`FromStr`], so that
/// a file accepts exactly what a flag does. For `#[serde(deserialize_with)]`.
pub fn parsed<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    deserializer.deserialize_any(AsText(PhantomData))
}

/// Implements `Deserialize` for each named type through its `FromStr`.
#[macro_export]
macro_rules! deserialize_from_str {
    ($($name:ty),+) => {$(
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(input: D) -> ::std::result::Result<Self, D::Error> {
                $crate::parsed(input)
            }
        }
    )+};
}

deserialize_from_str!(Switch);

struct AsText<T>(PhantomData<T>);

impl<T: FromStr<Err: Display>> Visitor<'_> for AsText<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a single value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.trim()
            .parse()
            .map_err(|error: T::Err| match error.to_string() {
                message if message.contains("; ") => E::custom(message),
                message => E::custom(ValueError::refused(message)),
            })
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<T, E> {
        self.visit_str(&value.to_string())
    }
}
