//! Prints thintcp's performance as ratios to its peers, measured in the same run.
//!
//! `scripts/bench` installs the peers, builds this and runs it. It needs root,
//! and uses only network namespaces of its own.

mod bulk;
mod device_limit;
mod downloads;
mod in_memory;
mod library;
mod players;
mod proxy;
mod relay;
mod row;
mod shadow;

use std::process::ExitCode;

use rustix::process::{Resource, geteuid, getrlimit, setrlimit};

use row::Row;

/// A name for the command line, and what measures its rows.
type Part = (&'static str, fn() -> Vec<Row>);

const PARTS: &[Part] = &[
    ("core", in_memory::rows),
    ("library", library::rows),
    ("shadow", shadow::player_rows),
    ("shadow-downloads", shadow::download_rows),
    ("relay", relay::bulk_rows),
    ("players", relay::player_rows),
    ("far-players", relay::far_player_rows),
    ("neighbour", relay::neighbour_rows),
    ("threads", relay::thread_rows),
    ("downloads", downloads::rows),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<_> = PARTS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "error: there is no part {unknown:?}\n  fix:   name none, or some of: {}",
            names.join(", ")
        );
        return ExitCode::from(2);
    }
    if !geteuid().is_root() {
        eprintln!("error: cannot make network namespaces\n  fix:   run this as root");
        return ExitCode::from(2);
    }
    let mut descriptors = getrlimit(Resource::Nofile);
    descriptors.current = descriptors.maximum;
    setrlimit(Resource::Nofile, descriptors).expect("a soft limit may rise to the hard one");

    println!("{}", row::HEADER);
    let mut all_met = true;
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|part| part == name) {
            for row in measure() {
                println!("{row}");
                all_met &= row.is_met();
            }
        }
    }
    ExitCode::from(u8::from(!all_met))
}
