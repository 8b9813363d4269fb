//! Numbers with units. A bare number that could mean two things is refused.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use crate::{ValueError, deserialize_from_str};

/// A span of time: `130ms`, `0.13 s`, `250us`, `10min`, `1h`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Duration);

/// A share from 0 to 1: `5%` or `0.05`.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Share(pub f64);

/// Bits per second: `10Mbit`, `10 Mbit/s`, `10Mbps`, `200kB/s`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate(pub u64);

/// Bytes: `1400`, `120B`, `50kB`, `4MiB`. A kB is 1,000 bytes and a KiB 1,024.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

/// A whole number of things.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub u32);

deserialize_from_str!(Time, Share, Rate, Size, Count);

impl Rate {
    /// The same rate in bytes per second, rounded up.
    pub fn bytes_per_second(self) -> u64 {
        self.0.div_ceil(8)
    }
}

/// Above any real setting, and low enough that sums of them cannot overflow.
const LARGEST: f64 = 1e17;

/// A number and the unit after it, with the examples that an error offers.
struct Quantity<'a> {
    text: &'a str,
    number: f64,
    unit: &'a str,
    examples: &'static str,
}

impl<'a> Quantity<'a> {
    fn split(text: &'a str, examples: &'static str) -> Result<Self, ValueError> {
        let text = text.trim();
        let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        let unit = text[digits.len()..].trim();
        let quantity = Self {
            text,
            number: 0.0,
            unit,
            examples,
        };
        match digits.replace('_', "").parse::<f64>() {
            Ok(number) if number >= 0.0 => Ok(Self { number, ..quantity }),
            Ok(_) => Err(quantity.error("is negative")),
            Err(_) if digits.contains(',') => Err(ValueError::new(
                format!("{text:?} has a comma in its number"),
                "write decimals with a point, and no separator for thousands",
            )),
            Err(_) => Err(quantity.error("is not a number with a unit")),
        }
    }

    fn error(&self, problem: &str) -> ValueError {
        let remedy = format!("write it like {}", self.examples);
        ValueError::new(format!("{:?} {problem}", self.text), remedy)
    }

    /// Asks which of two readings of a bare number is meant.
    fn ambiguous(&self, first: &str, second: &str) -> ValueError {
        let Self { text, number, .. } = self;
        let remedy = format!("write \"{number}{first}\" or \"{number}{second}\"");
        ValueError::new(format!("{text:?} needs a clear unit"), remedy)
    }

    fn times(&self, factor: f64) -> Result<u64, ValueError> {
        match (self.number * factor).round() {
            value if value > LARGEST => Err(self.error("is too large")),
            0.0 if self.number > 0.0 => Err(self.error("is too small")),
            value => Ok(value as u64),
        }
    }
}

/// Splits `kB` into 1,000 and `B`.
fn split_prefix(unit: &str) -> (f64, &str) {
    let Some(power) = (1..).zip(['k', 'm', 'g', 't']).find_map(|(power, letter)| {
        unit.starts_with([letter, letter.to_ascii_uppercase()])
            .then_some(power)
    }) else {
        return (1.0, unit);
    };
    match unit[1..].strip_prefix(['i', 'I']) {
        Some(rest) => (1024_f64.powi(power), rest),
        None => (1000_f64.powi(power), &unit[1..]),
    }
}

impl FromStr for Time {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let quantity = Quantity::split(text, "\"130ms\", \"2s\" or \"10min\"")?;
        let nanos = match quantity.unit.to_lowercase().as_str() {
            "" if quantity.number > 0.0 => return Err(quantity.ambiguous("ms", "s")),
            "" | "ns" => 1.0,
            "us" | "µs" | "μs" | "usec" => 1e3,
            "ms" | "msec" | "millisecond" | "milliseconds" => 1e6,
            "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
            "m" | "min" | "mins" | "minute" | "minutes" => 60e9,
            "h" | "hour" | "hours" => 3600e9,
            "d" | "day" | "days" => 86400e9,
            _ => return Err(quantity.error("has no unit of time")),
        };
        quantity
            .times(nanos)
            .map(|nanos| Self(Duration::from_nanos(nanos)))
    }
}

impl FromStr for Share {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let quantity = Quantity::split(text, "\"5%\" or 0.05")?;
        let number = quantity.number;
        match quantity.unit {
            "%" | "" if number > 100.0 => Err(quantity.error("is more than 100%")),
            "%" => Ok(Self(number / 100.0)),
            "" if number < 1.0 => Ok(Self(number)),
            "" => Err(ValueError::new(
                format!("{:?} needs a clear unit", quantity.text),
                format!("write \"{number}%\", or a fraction below 1"),
            )),
            _ => Err(quantity.error("is not a share")),
        }
    }
}

impl FromStr for Rate {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let quantity = Quantity::split(text, "\"10Mbit\" or \"200kB/s\"")?;
        let (scale, unit) = split_prefix(quantity.unit);
        let prefix = &quantity.unit[..quantity.unit.len() - unit.len()];
        let lowercase = unit.to_lowercase();
        let bits = match lowercase.trim_end_matches("/sec").trim_end_matches("/s") {
            "bit" | "bits" => 1.0,
            "byte" | "bytes" => 8.0,
            // Only the letter's case tells bits from bytes, so capitals throughout say nothing.
            "b" | "bps" if unit.ends_with('S') => {
                return Err(quantity.ambiguous(&format!("{prefix}bit/s"), &format!("{prefix}B/s")));
            }
            "b" | "bps" if unit.starts_with('B') => 8.0,
            "b" | "bps" => 1.0,
            "" if quantity.number == 0.0 => 1.0,
            "" => {
                let prefix = if prefix.is_empty() { "M" } else { prefix };
                return Err(quantity.ambiguous(&format!("{prefix}bit/s"), &format!("{prefix}B/s")));
            }
            _ => return Err(quantity.error("has no unit of rate")),
        };
        quantity.times(scale * bits).map(Self)
    }
}

impl FromStr for Size {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let quantity = Quantity::split(text, "\"120B\", \"50kB\" or \"4MiB\"")?;
        let (scale, unit) = split_prefix(quantity.unit);
        match unit.to_lowercase().as_str() {
            "" | "b" | "byte" | "bytes" => quantity.times(scale).map(Self),
            _ => Err(quantity.error("has no unit of size")),
        }
    }
}

impl FromStr for Count {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        text.trim().parse().map(Self).map_err(|_| {
            let remedy = format!(
                "write a whole number from 0 to {}, without a unit",
                u32::MAX
            );
            ValueError::new(format!("{text:?} is not a count"), remedy)
        })
    }
}

/// Writes `value` in the largest of `units` that leaves it at 1 or more.
fn write_scaled(f: &mut fmt::Formatter<'_>, value: f64, units: &[(f64, &str)]) -> fmt::Result {
    let fitting = units.iter().rfind(|(scale, _)| value >= *scale);
    let (scale, unit) = fitting.unwrap_or(&units[0]);
    f.pad(&format!("{} {unit}", value / scale))
}

impl Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_scaled(f, self.0.as_nanos() as f64, &[(1e6, "ms"), (1e9, "s")])
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}%", (self.0 * 1e12).round() / 1e10))
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (1.0, "bit/s"),
            (1e3, "kbit/s"),
            (1e6, "Mbit/s"),
            (1e9, "Gbit/s"),
        ];
        write_scaled(f, self.0 as f64, &units)
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_scaled(
            f,
            self.0 as f64,
            &[(1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB")],
        )
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use super::*;

    #[track_caller]
    fn all_mean<T>(spellings: &[&str], value: T)
    where
        T: FromStr<Err = ValueError> + Display + Debug + PartialEq + Copy,
    {
        for text in spellings
            .iter()
            .copied()
            .chain([value.to_string().as_str()])
        {
            assert_eq!(text.parse(), Ok(value), "{text}");
        }
    }

    fn refusal<T: FromStr<Err = ValueError> + Debug>(text: &str) -> String {
        text.parse::<T>().unwrap_err().to_string()
    }

    #[test]
    fn spellings_agree() {
        all_mean(
            &["130ms", "0.13s", " 130 MS ", "130000µs", "1.3e2ms"],
            Time(Duration::from_millis(130)),
        );
        all_mean(&["0", "0s"], Time(Duration::ZERO));
        all_mean(&["5%", "0.05", "5 %", ".05"], Share(0.05));
        all_mean(
            &[
                "10Mbit",
                "10 Mbit/s",
                "10mbps",
                "10Mb/s",
                "1.25MB/s",
                "10 MBIT/S",
            ],
            Rate(10_000_000),
        );
        all_mean(&["4096", "4KiB", "4.096 kb", "4_096 bytes"], Size(4096));
    }

    #[test]
    fn a_number_with_two_readings_asks_for_its_unit() {
        assert!(refusal::<Time>("130").ends_with("write \"130ms\" or \"130s\""));
        assert!(refusal::<Share>("1").contains("\"1%\""));
        assert!(refusal::<Rate>("10").ends_with("\"10Mbit/s\" or \"10MB/s\""));
        assert!(refusal::<Rate>("10 KBPS").ends_with("\"10Kbit/s\" or \"10KB/s\""));
    }

    #[test]
    fn nonsense_is_named() {
        assert!(refusal::<Time>("5%").contains("no unit of time"));
        assert!(refusal::<Time>("-5ms").contains("negative"));
        assert!(refusal::<Time>("1e999s").contains("too large"));
        assert!(refusal::<Time>("").contains("not a number"));
        assert!(refusal::<Share>("NaN").contains("not a number"));
        assert!(refusal::<Share>("0,5%").contains("comma"));
        assert!(refusal::<Share>("101%").contains("more than 100%"));
        assert!(refusal::<Rate>("10ms").contains("no unit of rate"));
        assert!(refusal::<Size>("10Mbit").contains("no unit of size"));
    }
}
