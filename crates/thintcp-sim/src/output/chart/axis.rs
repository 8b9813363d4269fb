//! Scales, and ticks at round numbers.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// One side of a [`Chart`](super::Chart). Its title should give the unit.
#[derive(Debug, Clone)]
pub struct Axis {
    pub(super) title: String,
    scale: Scale,
}

#[derive(Debug, Clone)]
enum Scale {
    FromZero,
    Fitted,
    Logarithmic,
    Percentile,
    Categories(Vec<String>),
}

impl Axis {
    fn new(title: impl Into<String>, scale: Scale) -> Self {
        Self {
            title: title.into(),
            scale,
        }
    }

    /// Linear, from zero up.
    pub fn from_zero(title: impl Into<String>) -> Self {
        Self::new(title, Scale::FromZero)
    }

    /// Linear, just around the values.
    pub fn fitted(title: impl Into<String>) -> Self {
        Self::new(title, Scale::Fitted)
    }

    /// Logarithmic.
    pub fn logarithmic(title: impl Into<String>) -> Self {
        Self::new(title, Scale::Logarithmic)
    }

    /// For shares below 1, with as much room from 99% to 99.9% as from 0 to 90%.
    pub fn percentile(title: impl Into<String>) -> Self {
        Self::new(title, Scale::Percentile)
    }

    /// For the values 0, 1, 2 and so on, shown by these names.
    pub fn categories(title: impl Into<String>, names: &[&str]) -> Self {
        Self::new(
            title,
            Scale::Categories(names.iter().map(|&name| name.into()).collect()),
        )
    }

    /// Where `value` lies along the axis, on an even scale.
    pub(super) fn place(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Logarithmic => value.max(1e-3).log10(),
            Scale::Percentile => -(1.0 - value).max(1e-9).log10(),
            Scale::FromZero => value.max(0.0),
            Scale::Fitted | Scale::Categories(_) => value,
        }
    }

    /// A ruler that holds all of `values`.
    pub(super) fn ruler(&self, values: impl Iterator<Item = f64>) -> Ruler {
        let places = values
            .map(|value| self.place(value))
            .filter(|place| place.is_finite());
        let (low, high) = places
            .map(|place| (place, place))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        match &self.scale {
            Scale::FromZero => linear(0.0, high),
            Scale::Fitted => linear(low, high),
            Scale::Logarithmic => logarithmic(low - 0.05, high + 0.05),
            Scale::Percentile => {
                let nines = high.ceil().max(1.0) as usize;
                let percent = |nines: usize| {
                    format!(
                        "{:.*}%",
                        nines.saturating_sub(2),
                        100.0 - 10_f64.powi(2 - nines as i32)
                    )
                };
                Ruler {
                    range: 0.0..nines as f64,
                    ticks: (0..=nines)
                        .map(|nines| (nines as f64, percent(nines)))
                        .collect(),
                }
            }
            Scale::Categories(names) => {
                let ticks = names
                    .iter()
                    .enumerate()
                    .step_by(names.len().div_ceil(12).max(1));
                let room = 96 / names.len().clamp(1, 12);
                let ticks = ticks
                    .map(|(index, name)| (index as f64, super::shorten(name, room + 2)))
                    .collect();
                Ruler {
                    range: -0.5..names.len() as f64 - 0.5,
                    ticks,
                }
            }
        }
    }
}

fn linear(low: f64, high: f64) -> Ruler {
    let high = if high > low { high } else { low + 1.0 };
    let rough = (high - low) / 7.0;
    let decade = 10_f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|factor| factor * decade)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * decade);
    let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
    let (first, last) = (
        (low / step).floor() as i64,
        (high / step - 1e-9).ceil() as i64,
    );
    let ticks = (first..=last)
        .map(|index| index as f64 * step)
        .map(|tick| (tick, format!("{tick:.decimals$}")));
    Ruler {
        range: first as f64 * step..last as f64 * step,
        ticks: ticks.collect(),
    }
}

fn logarithmic(low: f64, high: f64) -> Ruler {
    let factors: &[f64] = match high - low {
        ..0.8 => &[1.0, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0],
        ..1.6 => &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
        ..3.5 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let decades = low.floor() as i32..=high.ceil() as i32;
    let values = decades.flat_map(|decade| {
        factors
            .iter()
            .map(move |factor| factor * 10_f64.powi(decade))
    });
    let ticks = values.map(|value| (value.log10(), ((value * 1e6).round() / 1e6).to_string()));
    Ruler {
        range: low..high,
        ticks: ticks
            .filter(|(place, _)| (low..=high).contains(place))
            .collect(),
    }
}

/// An even scale with ticks of our own choice, as plotters takes it.
#[derive(Debug, Clone)]
pub(super) struct Ruler {
    range: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Ranged for Ruler {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, place: &f64, (first, last): (i32, i32)) -> i32 {
        let share = (place - self.range.start) / (self.range.end - self.range.start);
        first + (share.clamp(0.0, 1.0) * f64::from(last - first)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let wanted = !hint.weight().allow_light_points();
        self.ticks
            .iter()
            .filter(|_| wanted)
            .map(|(place, _)| *place)
            .collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Ruler {
    fn format_ext(&self, place: &f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| tick == place)
            .map(|(_, label)| label.clone())
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> String {
        let ticks = axis.ruler(values.into_iter()).ticks;
        ticks
            .into_iter()
            .map(|(_, label)| label)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(labels(&Axis::from_zero(""), [3.0, 9.4]), "0 2 4 6 8 10");
        assert_eq!(
            labels(&Axis::fitted(""), [5.02, 5.41]),
            "5.0 5.1 5.2 5.3 5.4 5.5"
        );
        assert_eq!(
            labels(&Axis::logarithmic(""), [65.0, 3000.0]),
            "100 200 500 1000 2000"
        );
        assert_eq!(
            labels(&Axis::percentile(""), [0.0, 0.9995]),
            "0% 90% 99% 99.9% 99.99%"
        );
    }
}
