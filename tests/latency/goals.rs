//! What the default settings must reach, and whether they did.

use std::collections::BTreeMap;

use thintcp_cli::lab::Score;

use crate::entrant::Entrant;

/// The bytes of IPv4's and TCP's headers, with timestamps.
const HEADER: f64 = 52.0;

/// One case's results.
#[derive(Default)]
pub struct Results {
    pub scores: BTreeMap<Entrant, Score>,
    /// Linux's bytes per message with the same traffic and no loss, if that was measured.
    pub lossless: Option<f64>,
}

/// A bound on one of the default's figures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    P99(f64),
    P999(f64),
    /// At most this many ms above Linux's.
    P99OverLinux(f64),
    /// Late messages per 1,000.
    Late(f64),
    /// At most this many more of them than Linux has.
    LateOverLinux(f64),
    NoLaterThanOff,
    /// `rdb` must not be both sooner and cheaper.
    UnbeatenByRdb,
    BytesOverLossless(f64),
    BytesOverLinux(f64),
    BytesOverOff(f64),
    NoPlayerDropped,
    /// At least this share of the download's speed beside Linux.
    DownloadOverLinux(f64),
    /// Bounds on shadow mode instead.
    ShadowP99(f64),
    ShadowP999(f64),
    ShadowNoLaterThanRelay,
    /// At most a header for each message above the relay's bytes.
    ShadowBytes,
}

/// A goal as it was measured.
pub struct Target {
    pub what: &'static str,
    pub value: f64,
    pub bound: f64,
    pub is_floor: bool,
}

impl Target {
    fn at_most(what: &'static str, value: f64, bound: f64) -> Self {
        Self {
            what,
            value,
            bound,
            is_floor: false,
        }
    }

    pub fn is_met(&self) -> bool {
        if self.is_floor {
            self.value >= self.bound
        } else {
            self.value <= self.bound
        }
    }
}

impl Goal {
    /// `None` if a contender that it refers to did not play.
    pub fn judge(self, results: &Results) -> Option<Target> {
        let of = |entrant| results.scores.get(&entrant);
        let linux = || of(Entrant::Cubic);
        let shadow = || of(Entrant::Shadow);
        let ours = of(Entrant::Default)?;
        let (ms, late) = (ours.outcome.latency_ms, ours.late_per_1000);
        let (what, value, bound) = match self {
            Self::P99(bound) => ("p99", ms.p99, bound),
            Self::P999(bound) => ("p99.9", ms.p999, bound),
            Self::P99OverLinux(more) => ("p99", ms.p99, linux()?.outcome.latency_ms.p99 + more),
            Self::Late(bound) => ("late per 1,000", late, bound),
            Self::LateOverLinux(more) => (
                "late per 1,000, against Linux",
                late,
                linux()?.late_per_1000 + more,
            ),
            Self::NoLaterThanOff => (
                "late per 1,000, against off",
                late,
                with_noise(of(Entrant::Off)?),
            ),
            Self::UnbeatenByRdb => return Some(against_rdb(ours, of(Entrant::Rdb)?)),
            Self::BytesOverLossless(bound) => (
                "bytes over lossless",
                bytes(ours) / results.lossless?,
                bound,
            ),
            Self::BytesOverLinux(bound) => {
                ("bytes over Linux's", bytes(ours) / bytes(linux()?), bound)
            }
            Self::BytesOverOff(bound) => (
                "bytes over off's",
                bytes(ours) / bytes(of(Entrant::Off)?),
                bound,
            ),
            Self::ShadowP99(bound) => ("shadow's p99", shadow()?.outcome.latency_ms.p99, bound),
            Self::ShadowP999(bound) => ("shadow's p99.9", shadow()?.outcome.latency_ms.p999, bound),
            Self::ShadowNoLaterThanRelay => (
                "shadow's late per 1,000",
                shadow()?.late_per_1000,
                with_noise(ours),
            ),
            Self::ShadowBytes => ("shadow's bytes", bytes(shadow()?), bytes(ours) + HEADER),
            Self::NoPlayerDropped => ("players dropped", ours.outcome.dropped_players as f64, 0.0),
            Self::DownloadOverLinux(bound) => {
                let share = speed(ours) / speed(linux()?);
                let target = Target::at_most("download over Linux's", share, bound);
                return Some(Target {
                    is_floor: true,
                    ..target
                });
            }
        };
        Some(Target::at_most(what, value, bound))
    }
}

/// Either will do: to be no dearer than `rdb`, or to be no later.
fn against_rdb(ours: &Score, rdb: &Score) -> Target {
    let cost = Target::at_most("bytes over rdb's", bytes(ours) / bytes(rdb), 1.02);
    if cost.is_met() {
        return cost;
    }
    let what = "late per 1,000, against the cheaper rdb";
    Target::at_most(what, ours.late_per_1000, with_noise(rdb))
}

/// Late messages come in clusters, so equal contenders differ by more than a count's own error.
fn with_noise(score: &Score) -> f64 {
    1.1 * score.late_per_1000 + 0.5
}

fn bytes(score: &Score) -> f64 {
    score.outcome.bytes_per_message.unwrap_or(f64::NAN)
}

fn speed(score: &Score) -> f64 {
    score.outcome.download_mbit_s.unwrap_or(f64::NAN)
}
