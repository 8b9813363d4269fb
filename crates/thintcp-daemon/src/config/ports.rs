//! A port, or a range of them, as operators type it.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use thintcp_settings::ValueError;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ports {
    pub(crate) first: u16,
    pub(crate) last: u16,
}

impl Ports {
    pub(crate) fn one(port: u16) -> Self {
        Self {
            first: port,
            last: port,
        }
    }

    pub(crate) fn range(self) -> RangeInclusive<u16> {
        self.first..=self.last
    }

    pub(crate) fn count(self) -> usize {
        self.range().len()
    }

    /// Splits `[HOST:]FIRST-LAST` into `[HOST:]FIRST` and the range, if it ends in one.
    pub(super) fn split_off(text: &str) -> Result<(&str, Option<Self>), ValueError> {
        let ports = text.rsplit(':').next().unwrap_or(text);
        match ports.split_once('-') {
            Some((first, last)) if first.trim().parse::<u32>().is_ok() => {
                let start = &text[..text.len() - last.len() - 1];
                Ok((start.trim_end(), Some(ports.parse()?)))
            }
            _ => Ok((text, None)),
        }
    }
}

impl From<&RangeInclusive<u16>> for Ports {
    fn from(range: &RangeInclusive<u16>) -> Self {
        Self {
            first: *range.start(),
            last: *range.end(),
        }
    }
}

impl FromStr for Ports {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match [first, last].map(|port| port.trim().parse()) {
            [Ok(first @ 1..), Ok(last)] if first <= last => Ok(Self { first, last }),
            [Ok(first), Ok(last @ 1..)] if first > last => Err(ValueError::new(
                format!("the range {text:?} runs backwards"),
                format!("write {last}-{first}"),
            )),
            _ => Err(ValueError::new(
                format!("{text:?} is neither a port nor a range of ports"),
                "write ports from 1 to 65535, as in 7000 or 7100-7199",
            )),
        }
    }
}

impl Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count() {
            1 => write!(f, "{}", self.first),
            _ => write!(f, "{}-{}", self.first, self.last),
        }
    }
}
