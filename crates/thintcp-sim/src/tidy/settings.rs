//! Swept values as numbers: `path.rtt = "0.02 s"` becomes 20 in the column `path_rtt_ms`.

use thintcp_settings::{LinkSettings, Rate, Share, Size, Switch, TcpSettings, Time, controller};

use crate::output::Cell;
use crate::study::Point;

/// The columns that tell a study's combinations apart.
pub(crate) struct Settings {
    columns: Vec<String>,
    /// For each combination.
    rows: Vec<Vec<Cell>>,
}

/// How a column's name ends, and how its values are read.
type Unit = (&'static str, fn(&str) -> Option<Cell>);

const MILLISECONDS: Unit = ("_ms", |text| {
    number(text.parse::<Time>().ok()?.0.as_nanos() as f64 / 1e6)
});
const PERCENT: Unit = ("_percent", |text| {
    // A hundred times 0.07 is not quite 7.
    number((text.parse::<Share>().ok()?.0 * 1e14).round() / 1e12)
});
const MBIT_S: Unit = ("_mbit_s", |text| {
    number(text.parse::<Rate>().ok()?.0 as f64 / 1e6)
});
const BYTES: Unit = ("_bytes", |text| number(text.parse::<Size>().ok()?.0 as f64));
const PACKETS: Unit = ("_packets", |text| number(text.trim().parse().ok()?));
const COUNT: Unit = ("", PACKETS.1);
const SWITCH: Unit = ("", |text| {
    Some(Cell::Text(text.parse::<Switch>().ok()?.0.to_string()))
});

fn number(value: f64) -> Option<Cell> {
    Some(Cell::Number(value, None))
}

/// The key decides, since a value such as `0` or `100` could be of several kinds.
fn unit_of(key: &str) -> Option<Unit> {
    let (tables, last) = key.rsplit_once('.').unwrap_or(("", key));
    let kind = match (tables.split('.').next(), last.trim()) {
        (Some("path" | "link"), last) => LinkSettings::value_name(last)?,
        (_, "duration" | "warm_up" | "warmup" | "sample_interval") => "TIME",
        (_, "start" | "spread" | "stop" | "gap" | "think" | "on" | "off") => "TIME",
        (_, "mtu" | "size" | "transfer" | "response" | "request" | "packet") => "SIZE",
        (_, "rate") => "RATE",
        (_, "repeats" | "count" | "burst") => "N",
        (_, "ipv6" | "path_cache" | "one_address" | "own_clock" | "shadow") => "on|off",
        (_, last) => TcpSettings::value_name(last)?,
    };
    Some(match kind {
        "TIME" => MILLISECONDS,
        "SHARE" => PERCENT,
        "RATE" => MBIT_S,
        "SIZE" => BYTES,
        "PACKETS" => PACKETS,
        "N" => COUNT,
        "on|off" => SWITCH,
        _ => return None,
    })
}

fn identifier(key: &str) -> String {
    key.replace(|c: char| !c.is_alphanumeric(), "_")
}

impl Settings {
    pub(crate) fn new(points: &[Point]) -> Self {
        let mut settings = Self {
            columns: Vec::new(),
            rows: vec![Vec::new(); points.len()],
        };
        for (axis, (key, _)) in points[0].settings.iter().enumerate() {
            let values = points.iter().map(|point| point.settings[axis].1.as_str());
            // Every row has its own seed already.
            if key != "seed" {
                settings.add_axis(key, &values.collect::<Vec<_>>());
            }
        }
        settings
    }

    pub(crate) fn columns(&self) -> &[String] {
        &self.columns
    }

    /// A combination's number, counting from 1, and its values.
    pub(crate) fn of(&self, point: usize) -> (usize, &[Cell]) {
        (point + 1, &self.rows[point])
    }

    fn add_axis(&mut self, key: &str, values: &[&str]) {
        let name = identifier(key);
        let read = |(ending, read): Unit| {
            let cells: Vec<_> = values.iter().map(|value| read(value)).collect();
            cells.iter().any(Option::is_some).then_some((ending, cells))
        };
        let typed = unit_of(key).and_then(read);
        // Text stays where some value is no single number, such as "endless" or "exp:20ms".
        if (typed.as_ref()).is_none_or(|(_, cells)| cells.contains(&None)) {
            self.add(name.clone(), values.iter().map(|&value| Some(value.into())));
        }
        if let Some((ending, cells)) = typed {
            self.add(format!("{}{ending}", name.trim_end_matches(ending)), cells);
        }
        if key.ends_with(".cc") && values.iter().any(|value| value.contains(':')) {
            self.add_parameters(&name, values);
        }
    }

    /// The controller's bare name, and a column for each parameter that any of the values changes.
    fn add_parameters(&mut self, name: &str, values: &[&str]) {
        let algorithms: Vec<_> = values.iter().map(|value| controller(value).ok()).collect();
        let each = || algorithms.iter().map(Option::as_ref);
        let bare_names = each().map(|algorithm| Some(algorithm?.name().into()));
        self.add(format!("{name}_name"), bare_names);

        let mut changed = Vec::new();
        for algorithm in each().flatten() {
            let defaults = controller(algorithm.name()).unwrap_or_else(|_| algorithm.clone());
            for (own, default) in algorithm.parameters().zip(defaults.parameters()) {
                if own != default && !changed.contains(&own.0) {
                    changed.push(own.0);
                }
            }
        }
        for wanted in changed {
            let cells = each().map(|it| number(it?.parameters().find(|own| own.0 == wanted)?.1));
            self.add(format!("{name}_{}", identifier(wanted)), cells);
        }
    }

    fn add(&mut self, mut name: String, cells: impl IntoIterator<Item = Option<Cell>>) {
        // The flows "a-b" and "a_b" would give the same name, and the tables have those two.
        while self.columns.contains(&name) || ["flow", "link"].contains(&name.as_str()) {
            name.push('_');
        }
        self.columns.push(name);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(cell.unwrap_or(Cell::Empty));
        }
    }
}
