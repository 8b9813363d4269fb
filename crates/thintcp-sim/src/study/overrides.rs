//! Values from outside the file, and what in the file stands in their way.

use toml::de::{DeTable, DeValue};

/// Keys that say the same thing in different ways.
const RIVALS: [&[&str]; 3] = [
    &["rtt", "delay"],
    &["rate", "rates", "trace"],
    &["redundancy", "copies"],
];

/// Values for one key from outside the file. Several make a sweep.
#[derive(Debug, Clone)]
pub struct Override {
    pub(super) origin: String,
    pub(super) key: String,
    pub(super) values: Vec<String>,
}

impl Override {
    /// Gives `values` to a dotted `key`, such as `path.loss`.
    pub fn new(key: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        Self {
            origin: key.into(),
            key: key.into(),
            values,
        }
    }

    /// Names the place that errors in these values blame, such as a flag.
    #[must_use]
    pub fn origin(mut self, origin: impl Into<String>) -> Self {
        self.origin = origin.into();
        self
    }

    /// Removes the file's value for this setting, by its other names.
    pub(super) fn make_way(&self, root: &mut DeTable<'_>) {
        if let Some((table, key)) = self.key.split_once('.')
            && let Some(DeValue::Table(table)) = root.get_mut(table).map(|table| table.get_mut())
        {
            rivals(key).for_each(|rival| drop(table.remove(rival)));
        }
    }

    /// Warns of each flow or direction whose own value is stronger, unless `all` replace that too.
    pub(super) fn warnings(&self, root: &DeTable<'_>, all: &[Self]) -> Vec<String> {
        let Some((table, key)) = self.key.split_once('.') else {
            return Vec::new();
        };
        let is_replaced = |place: &str, key: &str| {
            let ending = format!(".{}.{key}", place.rsplit('.').next().unwrap_or(place));
            all.iter().any(|other| other.key.ends_with(&ending))
        };
        let mut warnings = Vec::new();
        for (place, stronger) in stronger_tables(root, table) {
            for key in [key].into_iter().chain(rivals(key)) {
                if stronger.get(key).is_some() && !is_replaced(&place, key) {
                    warnings.push(format!(
                        "{} does not replace the file's {place}.{key}; set that key to change it",
                        self.origin
                    ));
                }
            }
        }
        warnings
    }
}

fn rivals(key: &str) -> impl Iterator<Item = &str> {
    let names = RIVALS.into_iter().find(|names| names.contains(&key));
    (names.into_iter().flatten().copied()).filter(move |other| *other != key)
}

/// The tables that take precedence over the top-level one called `name`, with their paths.
fn stronger_tables<'a, 'i>(root: &'a DeTable<'i>, name: &str) -> Vec<(String, &'a DeValue<'i>)> {
    let top = |key: &str| Some(root.get(key)?.get_ref());
    match name {
        "path" => ["forward", "reverse"]
            .into_iter()
            .filter_map(|way| Some((format!("path.{way}"), top("path")?.get(way)?.get_ref())))
            .collect(),
        "tcp" => (1..)
            .zip(
                top("flow")
                    .and_then(DeValue::as_array)
                    .into_iter()
                    .flatten(),
            )
            .filter_map(|(number, flow)| {
                Some((
                    format!("flow.{number}.tcp"),
                    flow.get_ref().get("tcp")?.get_ref(),
                ))
            })
            .collect(),
        _ => Vec::new(),
    }
}
