//! Packets that both captures hold, and what they tell about the two places.
//!
//! A packet is known by its sequence numbers and timestamp, which a NAT leaves alone.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::clock::Fit;
use super::far_off;
use crate::file::Capture;
use crate::segment::Segment;
use crate::{Analyzer, Clock, Error, Micros};

/// The far packets with the lowest hashes are the sample.
const MAX_SAMPLE: usize = 1 << 16;

/// A source and a destination.
type Way = (SocketAddr, SocketAddr);

#[derive(Clone, Copy)]
struct Sighting {
    at: Micros,
    way: Way,
    vantage: u64,
}

struct Sample {
    far: Sighting,
    near: Option<Sighting>,
    /// A capture has several packets like it, so their times cannot be paired.
    is_ambiguous: bool,
}

pub(super) struct Matching {
    fit: Fit,
    /// The near capture's names for the far one's.
    names: HashMap<Way, Way>,
    /// Whether packets between two hosts pass the near capture first.
    leaves_near: HashMap<(IpAddr, IpAddr), bool>,
    /// The times of the near capture and of the far one, by the near clock.
    spans: [RangeInclusive<Micros>; 2],
}

/// Gives `visit` each segment with its hash, and returns the times that the capture covers.
fn scan(
    mut capture: Capture<'_>,
    mut visit: impl FnMut(u64, &Segment, Sighting),
) -> Result<(Micros, Micros), Error> {
    let mut span = (Micros::MAX, 0);
    while let Some(segment) = capture.next_segment()? {
        let Segment {
            at,
            src,
            dst,
            vantage,
            ..
        } = segment;
        span = (span.0.min(at), span.1.max(at));
        let hash = FixedState::default().hash_one((segment.seq, segment.ack, segment.stamp()));
        visit(
            hash,
            &segment,
            Sighting {
                at,
                way: (src, dst),
                vantage,
            },
        );
    }
    Ok(span)
}

fn hosts((src, dst): Way) -> (IpAddr, IpAddr) {
    (src.ip(), dst.ip())
}

impl Matching {
    pub(super) fn new(
        analyzer: &Analyzer,
        near: Capture<'_>,
        far: Capture<'_>,
    ) -> Result<Self, Error> {
        let mut samples: BTreeMap<u64, Sample> = BTreeMap::new();
        let far_span = scan(far, |hash, _, far| {
            let fresh = Sample {
                far,
                near: None,
                is_ambiguous: false,
            };
            samples
                .entry(hash)
                .and_modify(|known| known.is_ambiguous |= known.far.vantage == far.vantage)
                .or_insert(fresh);
            if samples.len() > MAX_SAMPLE {
                samples.pop_last();
            }
        });
        let far_span = far_span.map_err(far_off)?;
        let near_span = scan(near, |hash, segment, near| {
            if let Some(sample) = samples.get_mut(&hash).filter(|_| analyzer.wants(segment)) {
                sample.is_ambiguous |= sample
                    .near
                    .is_some_and(|known| known.vantage == near.vantage);
                sample.near.get_or_insert(near);
            }
        })?;

        let unique = samples.values().filter(|sample| !sample.is_ambiguous);
        let mut pairs: Vec<_> = unique.filter_map(|it| Some((it.near?, it.far))).collect();
        pairs.sort_by_key(|(near, _)| near.at);
        let leaves_near = vote(&pairs);
        let points = |outward: bool| -> Vec<_> {
            let going = pairs
                .iter()
                .filter(|(near, _)| leaves_near.get(&hosts(near.way)) == Some(&outward));
            going
                .map(|(near, far)| (near.at, far.at - near.at))
                .collect()
        };
        let fit = Fit::new(&points(true), &points(false)).ok_or(Error::Unrelated)?;
        let both_ways = |(near, far): &(Sighting, Sighting)| {
            [
                (far.way, near.way),
                ((far.way.1, far.way.0), (near.way.1, near.way.0)),
            ]
        };
        Ok(Self {
            names: pairs.iter().flat_map(both_ways).collect(),
            leaves_near,
            spans: [
                near_span.0..=near_span.1,
                fit.near_time(far_span.0)..=fit.near_time(far_span.1),
            ],
            fit,
        })
    }

    pub(super) fn clock(&self) -> Clock {
        self.fit.clock()
    }

    /// A far segment, with the near capture's clock and addresses.
    pub(super) fn translate(&self, mut segment: Segment) -> Segment {
        segment.at = self.fit.near_time(segment.at);
        if let Some(&way) = self.names.get(&(segment.src, segment.dst)) {
            (segment.src, segment.dst) = way;
        }
        segment
    }

    pub(super) fn leaves_near(&self, segment: &Segment) -> Option<bool> {
        self.leaves_near
            .get(&hosts((segment.src, segment.dst)))
            .copied()
    }

    /// Whether the capture at the other end was running when a packet that left at `at` was due.
    pub(super) fn sees_arrival(&self, at: Micros, leaves_near: bool) -> bool {
        let span = &self.spans[usize::from(leaves_near)];
        at + 2 * self.fit.one_way() >= *span.start() && at <= *span.end()
    }
}

/// Finds which way each pair of hosts sends. The far stamp less the near one is
/// the clocks' offset plus the delay on the way out, and less it on the way back.
/// Only neighbours in time are compared, as the offset drifts.
fn vote(pairs: &[(Sighting, Sighting)]) -> HashMap<(IpAddr, IpAddr), bool> {
    let mut latest = HashMap::default();
    let mut votes: HashMap<_, i64> = HashMap::default();
    for (near, far) in pairs {
        let ((src, dst), difference) = (hosts(near.way), far.at - near.at);
        latest.insert((src, dst), difference);
        if let Some(back) = latest.get(&(dst, src)) {
            let vote = (difference - back).signum();
            *votes.entry((src, dst)).or_default() += vote;
            *votes.entry((dst, src)).or_default() -= vote;
        }
    }
    let decided = votes.into_iter().filter(|&(_, votes)| votes != 0);
    decided.map(|(hosts, votes)| (hosts, votes > 0)).collect()
}
