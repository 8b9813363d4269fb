//! Two captures of the same traffic, one from each end of its path.
//!
//! A first reading finds packets that both hold, and from them the clocks'
//! difference. A second walks through both in the order of the corrected times.

mod clock;
mod journey;
mod matching;

use std::collections::VecDeque;
use std::io::{self, Read};

pub(crate) use self::journey::Journey;
use self::matching::Matching;
use crate::file::Capture;
use crate::segment::{ACK, RST, Segment};
use crate::tracker::{Place, Tracker};
use crate::{Analyzer, Error, Micros, Report, Warning};

/// Arrivals are handled this much late, so that what remains of the clocks'
/// error cannot put one before its departure.
const ARRIVAL_LAG: Micros = 50_000;
const MAX_WAITING: usize = 1 << 16;

fn open<'a, R: Read + 'a>(
    source: &mut impl FnMut() -> io::Result<R>,
) -> Result<Capture<'a>, Error> {
    Capture::new(source().map_err(Error::Io)?)
}

fn far_off(error: Error) -> Error {
    Error::Far(Box::new(error))
}

pub(crate) fn analyze<A: Read, B: Read>(
    analyzer: &Analyzer,
    mut near: impl FnMut() -> io::Result<A>,
    mut far: impl FnMut() -> io::Result<B>,
) -> Result<Report, Error> {
    let matching = Matching::new(analyzer, open(&mut near)?, open(&mut far).map_err(far_off)?)?;
    let (mut near, mut far) = (open(&mut near)?, open(&mut far).map_err(far_off)?);
    let mut walk = Walk {
        matching: &matching,
        near: Tracker::new(analyzer.writes),
        far: Tracker::new(0),
        arrivals: VecDeque::new(),
    };
    let mut next_far = || {
        let segment = far.next_segment().map_err(far_off)?;
        Ok(segment.map(|segment| matching.translate(segment)))
    };
    let mut heads = (near.next_segment()?, next_far()?);
    loop {
        match heads {
            (Some(segment), other) if other.is_none_or(|other| segment.at <= other.at) => {
                if analyzer.wants(&segment) {
                    walk.on_near(&segment);
                }
                heads.0 = near.next_segment()?;
            }
            (_, Some(segment)) => {
                walk.on_far(&segment);
                heads.1 = next_far()?;
            }
            _ => break,
        }
    }
    walk.arrive_until(Micros::MAX);

    let mut report = walk.near.report(&near);
    report.clock = Some(matching.clock());
    report.warnings.extend(
        far.warnings()
            .map(|warning| Warning::Far(Box::new(warning))),
    );
    Ok(report)
}

struct Walk<'a> {
    matching: &'a Matching,
    near: Tracker,
    /// Only tells which of the far packets are duplicates.
    far: Tracker,
    arrivals: VecDeque<(Place, Segment)>,
}

impl Walk<'_> {
    fn on_near(&mut self, segment: &Segment) {
        if let Some(place) = self.near.add(segment) {
            self.follow(place, segment, true);
        }
    }

    fn on_far(&mut self, segment: &Segment) {
        if let Some(place) = self.near.find(segment.src, segment.dst)
            && self.far.add(segment).is_some()
        {
            self.follow(place, segment, false);
        }
    }

    fn follow(&mut self, place: Place, segment: &Segment, seen_near: bool) {
        self.arrive_until(segment.at - ARRIVAL_LAG);
        let Some(leaves_near) = self.matching.leaves_near(segment) else {
            return;
        };
        if segment.has(RST) {
            return;
        }
        if leaves_near != seen_near {
            return self
                .arrivals
                .extend((segment.len > 0).then_some((place, *segment)));
        }
        // An ACK is the receiver's word on what it has, so it waits in line with the arrivals.
        self.arrivals.extend(
            segment
                .has(ACK)
                .then_some((place, Segment { len: 0, ..*segment })),
        );
        if segment.len > 0 && self.matching.sees_arrival(segment.at, leaves_near) {
            let (direction, opposite) = self.near.directions(place);
            let size = direction.segment_size(segment, opposite);
            let journey = &mut direction.journey;
            journey
                .get_or_insert_with(|| Box::new(Journey::new(segment)))
                .on_departure(segment, size);
        }
    }

    fn arrive_until(&mut self, time: Micros) {
        while let Some(&(place, segment)) = self.arrivals.front()
            && (segment.at <= time || self.arrivals.len() > MAX_WAITING)
        {
            self.arrivals.pop_front();
            let (direction, opposite) = self.near.directions(place);
            match (segment.len, &mut direction.journey, &mut opposite.journey) {
                (0, _, Some(journey)) => journey.on_ack(&segment),
                (1.., Some(journey), _) => journey.on_arrival(&segment),
                _ => {}
            }
        }
    }
}
