//! Runs one scenario under several settings.

use thintcp_sim::Run;

use crate::support::runs;

/// The bits per second of one tick20 player without copies.
pub const PLAYER: u32 = 172 * 8 * 20;

pub fn sweep<const N: usize>(text: &str, tcp: [&str; N]) -> [Run; N] {
    let cases = tcp.map(|setting| format!("[[case]]\nname = \"{setting}\"\ntcp.{setting}"));
    (runs(&format!("{text}\n{}", cases.join("\n"))).try_into()).unwrap()
}

pub fn off_and_on(text: &str) -> [Run; 2] {
    sweep(text, ["redundancy = 'off'", "redundancy = 'adaptive'"])
}
