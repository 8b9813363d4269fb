//! Random sizes and gaps.

use std::f64::consts::TAU;
use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use fastrand::Rng;
use thintcp_settings::{Size, Time, ValueError, deserialize_from_str};

/// What a [`Distribution`] can be of: a [`Size`] or a [`Time`].
pub trait Unit: Copy + Display + FromStr<Err = ValueError> {
    /// The value in bytes or nanoseconds.
    fn to_number(self) -> f64;
    /// The nearest value, which is never below zero.
    fn from_number(number: f64) -> Self;
}

impl Unit for Size {
    fn to_number(self) -> f64 {
        self.0 as f64
    }

    fn from_number(number: f64) -> Self {
        Self(number.round() as u64)
    }
}

impl Unit for Time {
    fn to_number(self) -> f64 {
        self.0.as_nanos() as f64
    }

    fn from_number(number: f64) -> Self {
        Self(Duration::from_nanos(number.round() as u64))
    }
}

/// How a size or a gap varies. Each variant shows how it is typed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Distribution<T> {
    /// `50ms`: always the same.
    Fixed(T),
    /// `exp:24ms`: exponential, with this mean.
    Exponential(T),
    /// `uniform:10ms:50ms`: anywhere between the two.
    Uniform(T, T),
    /// `normal:100B:20B`: mean and standard deviation, cut off at zero.
    Normal(T, T),
    /// `lognormal:159ms:323ms`: median and mean.
    LogNormal(T, T),
    /// `pareto:2kB:10kB`: least value and mean, with a heavy tail.
    Pareto(T, T),
}

deserialize_from_str!(Distribution<Size>, Distribution<Time>);

impl<T: Unit> Distribution<T> {
    /// The mean.
    pub fn mean(&self) -> T {
        match *self {
            Self::Fixed(mean)
            | Self::Exponential(mean)
            | Self::Normal(mean, _)
            | Self::LogNormal(_, mean)
            | Self::Pareto(_, mean) => mean,
            Self::Uniform(low, high) => T::from_number(low.to_number().midpoint(high.to_number())),
        }
    }

    pub(crate) fn sample(&self, rng: &mut Rng) -> T {
        let mean = self.mean().to_number();
        T::from_number(match *self {
            Self::Fixed(value) => return value,
            Self::Exponential(_) => mean * exponential(rng),
            Self::Uniform(low, high) => {
                low.to_number() + rng.f64() * (high.to_number() - low.to_number())
            }
            Self::Normal(_, deviation) => mean + deviation.to_number() * normal(rng),
            Self::LogNormal(median, _) => {
                let sigma = (2.0 * (mean / median.to_number()).ln()).sqrt();
                median.to_number() * (sigma * normal(rng)).exp()
            }
            Self::Pareto(least, _) => {
                let shape = mean / (mean - least.to_number());
                least.to_number() * (exponential(rng) / shape).exp()
            }
        })
    }
}

fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.f64()).ln()
}

/// The Box–Muller transform.
fn normal(rng: &mut Rng) -> f64 {
    (2.0 * exponential(rng)).sqrt() * (TAU * rng.f64()).cos()
}

impl<T: Unit> FromStr for Distribution<T> {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let Some((name, values)) = text.split_once(':') else {
            return text.parse().map(Self::Fixed);
        };
        let values: Vec<T> = values
            .split(':')
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        let rising = |a: T, b: T| a.to_number() <= b.to_number();
        let positive = |a: T| a.to_number() > 0.0;
        match (name.trim().to_lowercase().as_str(), &values[..]) {
            ("fixed", &[value]) => Ok(Self::Fixed(value)),
            ("exp" | "exponential", &[mean]) => Ok(Self::Exponential(mean)),
            ("uniform", &[a, b]) if rising(a, b) => Ok(Self::Uniform(a, b)),
            ("normal", &[a, b]) => Ok(Self::Normal(a, b)),
            ("lognormal", &[a, b]) if positive(a) && rising(a, b) => Ok(Self::LogNormal(a, b)),
            ("pareto", &[a, b]) if positive(a) && rising(a, b) => Ok(Self::Pareto(a, b)),
            _ => Err(ValueError::new(
                format!("{text:?} is not a distribution"),
                "write a single value, exp:MEAN, normal:MEAN:DEVIATION, or, with the smaller value \
                 first, uniform:LOW:HIGH, lognormal:MEDIAN:MEAN or pareto:LEAST:MEAN",
            )),
        }
    }
}

impl<T: Unit> Display for Distribution<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(value) => value.fmt(f),
            Self::Exponential(mean) => write!(f, "exp:{mean}"),
            Self::Uniform(a, b) => write!(f, "uniform:{a}:{b}"),
            Self::Normal(a, b) => write!(f, "normal:{a}:{b}"),
            Self::LogNormal(a, b) => write!(f, "lognormal:{a}:{b}"),
            Self::Pareto(a, b) => write!(f, "pareto:{a}:{b}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_have_the_stated_mean_and_the_expected_median() {
        let cases = [
            ("1kB", 1000),
            ("exp:1kB", 693),
            ("uniform:500:1500", 1000),
            ("normal:1kB:100", 1000),
            ("LogNormal: 600 : 1kB", 600),
            ("pareto:750:1kB", 892),
        ];
        for (text, median) in cases {
            let distribution: Distribution<Size> = text.parse().unwrap();
            assert_eq!(distribution.to_string().parse(), Ok(distribution));

            let mut rng = Rng::with_seed(1);
            let mut sizes: Vec<u64> = (0..20_000)
                .map(|_| distribution.sample(&mut rng).0)
                .collect();
            sizes.sort_unstable();
            assert!(
                (sizes.iter().sum::<u64>() / 20_000).abs_diff(1000) < 30,
                "{text}"
            );
            assert!(sizes[10_000].abs_diff(median) < 30, "{text}");
        }
    }

    #[test]
    fn impossible_parameters_are_refused() {
        for text in [
            "uniform:2s:1s",
            "lognormal:0:1s",
            "exp:1s:2s",
            "zipf:1s",
            "exp:24",
        ] {
            assert!(text.parse::<Distribution<Time>>().is_err(), "{text}");
        }
    }
}
