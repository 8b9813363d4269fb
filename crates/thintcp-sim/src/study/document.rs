//! Edits to parsed TOML, which keep each key's place in the file for errors.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use thintcp_settings::TcpSettings;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

pub(super) type Span = Range<usize>;
pub(super) type Value<'a> = Spanned<DeValue<'a>>;
pub(super) type Key<'a> = Spanned<DeString<'a>>;

/// Sets the key at the end of `path` to `value`.
#[derive(Debug, Clone)]
pub(super) struct Edit<'a> {
    pub(super) path: Vec<Key<'a>>,
    pub(super) value: Value<'a>,
}

impl Edit<'_> {
    pub(super) fn dotted_path(&self) -> String {
        self.path
            .iter()
            .map(|key| key.get_ref().as_ref())
            .collect::<Vec<_>>()
            .join(".")
    }
}

/// No setting lies deeper than `flow.NAME.tcp.KEY`; this bounds the recursion on one that claims to.
const MAX_DEPTH: usize = 8;

pub(super) fn split_path<'a>(dotted: &str, span: &Span) -> Vec<Key<'a>> {
    dotted
        .splitn(MAX_DEPTH, '.')
        .map(|part| Spanned::new(span.clone(), Cow::Owned(part.trim().to_owned())))
        .collect()
}

/// Every value under `table` that is no table itself. A quoted key with dots counts as a path.
pub(super) fn leaves<'a>(table: &DeTable<'a>) -> Vec<Edit<'a>> {
    let mut edits = Vec::new();
    for (key, value) in table {
        let path = split_path(key.get_ref(), &key.span());
        match value.get_ref() {
            DeValue::Table(inner) => edits.extend(leaves(inner).into_iter().map(|edit| Edit {
                path: [path.clone(), edit.path].concat(),
                value: edit.value,
            })),
            _ => edits.push(Edit {
                path,
                value: value.clone(),
            }),
        }
    }
    edits
}

/// In a list of tables, the one with this `name` or this number, counting from 1.
fn select(items: &[Value<'_>], selector: &str) -> Option<usize> {
    let named = |item: &Value<'_>| {
        item.get_ref()
            .get("name")
            .and_then(|name| name.get_ref().as_str())
            == Some(selector)
    };
    let numbered = || {
        selector
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|&index| index < items.len())
    };
    items.iter().position(named).or_else(numbered)
}

/// Whether `key` is a setting of every flow, even if one of them has it for a name.
fn is_setting(key: &str, rest: &[Key<'_>], value: &Value<'_>) -> bool {
    match rest {
        [] => !value.get_ref().is_table(),
        [last] => {
            ["tcp", "receiver"].contains(&key)
                && TcpSettings::KEYS.contains(&last.get_ref().as_ref())
        }
        _ => false,
    }
}

/// Puts `value` at `path` below `target`, making tables on the way. Where the
/// path crosses a list and selects none of its tables, it applies to all.
pub(super) fn set<'a>(target: &mut Value<'a>, path: &[Key<'a>], value: &Value<'a>) {
    let Some((key, rest)) = path.split_first() else {
        *target = value.clone();
        return;
    };
    match target.get_mut() {
        DeValue::Array(items) => {
            match select(items, key.get_ref()).filter(|_| !is_setting(key.get_ref(), rest, value)) {
                Some(index) => set(&mut items.as_mut()[index], rest, value),
                None => items.iter_mut().for_each(|item| set(item, path, value)),
            }
        }
        DeValue::Table(table) => {
            let empty = Spanned::new(key.span(), DeValue::Table(DeTable::new()));
            set(table.entry(key.clone()).or_insert(empty), rest, value);
        }
        _ => {
            *target = Spanned::new(key.span(), DeValue::Table(DeTable::new()));
            set(target, path, value);
        }
    }
}

/// Where the deepest part of a dotted `path` that exists was written.
pub(super) fn locate(root: &Value<'_>, path: &str) -> Option<Span> {
    let (mut value, mut span) = (root, None);
    for key in path.split('.').filter(|key| !key.is_empty()) {
        let next = match value.get_ref() {
            DeValue::Array(items) => key
                .parse::<usize>()
                .ok()
                .and_then(|number| items.get(number.checked_sub(1)?)),
            other => other.get(key),
        };
        let Some(next) = next else { break };
        (value, span) = (next, Some(next.span()));
    }
    span
}

/// Moves each link's own settings into a table `both`. Serde's `flatten` would
/// do the same, but it loses line numbers and lets unknown keys pass.
pub(super) fn gather_link_settings(root: &mut Value<'_>) {
    let DeValue::Table(root) = root.get_mut() else {
        return;
    };
    if let Some(path) = root.get_mut("path") {
        gather(path);
    }
    if let Some(DeValue::Array(links)) = root.get_mut("link").map(Spanned::get_mut) {
        links.iter_mut().for_each(gather);
    }
}

fn gather(link: &mut Value<'_>) {
    let span = link.span();
    let DeValue::Table(table) = link.get_mut() else {
        return;
    };
    let stays = |(key, _): &(Key<'_>, Value<'_>)| {
        ["between", "forward", "reverse"].contains(&key.get_ref().as_ref())
    };
    let (kept, both): (Vec<_>, Vec<_>) = mem::take(table).into_iter().partition(stays);
    table.extend(kept);
    let both = DeValue::Table(both.into_iter().collect());
    table.insert(
        Spanned::new(span.clone(), "both".into()),
        Spanned::new(span, both),
    );
}
