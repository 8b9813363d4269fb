//! Thin streams, by name or by their sizes and gaps.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use fastrand::Rng;
use thintcp_settings::{Size, Time, ValueError, choose, deserialize_from_str};

use super::Distribution::{self, Exponential, Fixed, LogNormal};

/// The sizes of an application's messages, and the gaps between them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Profile {
    size: Distribution<Size>,
    gap: Distribution<Time>,
}

const fn ms(millis: u64) -> Time {
    Time(Duration::from_millis(millis))
}

const fn profile(bytes: u64, gap: Distribution<Time>) -> Profile {
    Profile {
        size: Fixed(Size(bytes)),
        gap,
    }
}

/// Mean sizes and gaps are those of Evensen 2008, table 2.1, as are the median
/// gaps of the log-normal ones. tick20 stands for a game that runs at 20 Hz.
const NAMED: [(&str, Profile); 9] = [
    ("bzflag", profile(30, Exponential(ms(24)))),
    ("skype", profile(236, Fixed(ms(34)))),
    ("tick20", profile(120, Fixed(ms(50)))),
    ("wow", profile(26, Exponential(ms(314)))),
    ("anarchy", profile(98, Exponential(ms(632)))),
    ("ssh", profile(48, LogNormal(ms(159), ms(323)))),
    ("rdp", profile(111, LogNormal(ms(159), ms(318)))),
    ("halo3", profile(247, LogNormal(ms(33), ms(36)))),
    ("casa", profile(175, Exponential(ms(7287)))),
];

impl Profile {
    /// The largest message. A distribution's tail is cut off here.
    pub const MAX_SIZE: usize = 1 << 24;

    /// A profile of one's own.
    pub fn new(size: Distribution<Size>, gap: Distribution<Time>) -> Result<Self, ValueError> {
        if !(1..=Self::MAX_SIZE as u64).contains(&size.mean().0) {
            return Err(ValueError::new(
                format!("size cannot be {size}"),
                "use a size from 1B to 16MiB",
            ));
        }
        if gap.mean().0 < Duration::from_micros(10) {
            return Err(ValueError::new(
                format!("gap cannot be {gap}"),
                "use a gap of 10us or more",
            ));
        }
        Ok(Self { size, gap })
    }

    /// The names that [`FromStr`] knows.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|(name, _)| *name)
    }

    /// The sizes of its messages.
    pub fn size(&self) -> Distribution<Size> {
        self.size
    }

    /// The gaps between its messages.
    pub fn gap(&self) -> Distribution<Time> {
        self.gap
    }

    /// An endless stream of writes, the same for the same seed. The first comes
    /// at a random point within one mean gap, so that streams do not lock in phase.
    pub fn writes(&self, seed: u64) -> Writes {
        let mut rng = Rng::with_seed(seed).fork();
        let next_at = self.gap.mean().0.mul_f64(rng.f64());
        Writes {
            profile: *self,
            rng,
            next_at,
        }
    }
}

impl FromStr for Profile {
    type Err = ValueError;

    /// A name, or `SIZE every GAP`, such as `120B every 50ms`.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        if let Some((size, gap)) = text.split_once(" every ") {
            return Self::new(size.parse()?, gap.parse()?);
        }
        let name = match text.replace([' ', '-', '_'], "").to_lowercase().as_str() {
            "anarchyonline" => "anarchy",
            "worldofwarcraft" => "wow",
            "halo" => "halo3",
            _ => text,
        };
        choose("profile", name, &NAMED)
    }
}

deserialize_from_str!(Profile);

impl Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMED.iter().find(|(_, profile)| profile == self) {
            Some((name, _)) => f.pad(name),
            None => f.pad(&format!("{} every {}", self.size, self.gap)),
        }
    }
}

/// One message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Write {
    /// When it is written, counted from the start of its stream.
    pub at: Duration,
    /// Its bytes, at least one.
    pub size: usize,
}

impl From<thintcp_analyze::Write> for Write {
    fn from(captured: thintcp_analyze::Write) -> Self {
        Self {
            at: captured.at,
            size: captured.size as usize,
        }
    }
}

/// The writes of a [`Profile`]. The iterator never ends.
#[derive(Debug, Clone)]
pub struct Writes {
    profile: Profile,
    rng: Rng,
    next_at: Duration,
}

impl Iterator for Writes {
    type Item = Write;

    fn next(&mut self) -> Option<Write> {
        let size = self.profile.size.sample(&mut self.rng).0;
        let size = size.clamp(1, Profile::MAX_SIZE as u64) as usize;
        let at = self.next_at;
        self.next_at = at.saturating_add(self.profile.gap.sample(&mut self.rng).0);
        Some(Write { at, size })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_the_writes_and_their_phase() {
        let skype: Profile = "Skype".parse().unwrap();
        let first = |seed| skype.writes(seed).take(5).collect::<Vec<_>>();
        assert_eq!(first(1), first(1));
        assert_ne!(first(1)[0].at, first(2)[0].at);
    }

    #[test]
    fn profiles_parse_by_title_and_by_shape() {
        let name = |text: &str| text.parse::<Profile>().map(|profile| profile.to_string());
        assert_eq!(name("World of Warcraft").unwrap(), "wow");
        assert_eq!(name("Halo 3").unwrap(), "halo3");
        assert_eq!(name("40 every exp:0.05s").unwrap(), "40 B every exp:50 ms");
        assert!(
            name("doom")
                .unwrap_err()
                .to_string()
                .contains("bzflag, skype")
        );
        assert!(name("40B every 0").is_err());
    }
}
