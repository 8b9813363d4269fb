//! Notices a standing queue that vanishes at once, as a download's does when it ends.
//!
//! A link that copies can fill is busy for a fifth of the time even without them. So it cannot shorten
//! a queue by more than four times the time between two ACKs. A queue that goes faster was someone else's.

/// A fall counts as far as it exceeds this many times the time that it took.
const TOO_FAST: f32 = 6.0;
/// A shorter one may be jitter.
const LEAST: f32 = 80.0;
/// A queue also drains unseen while a stream sends nothing. So one message counts for at most so
/// many of the gaps between writes, and it takes more than that.
const GAPS_PER_MESSAGE: f32 = 1.5;
const LEAST_GAPS: f32 = 2.0;
/// So it does in a stall, which is a wait for an ACK of this much more than a gap.
const STALL: f32 = 100.0;

/// The milliseconds around one timed message.
#[derive(Debug, Clone, Copy)]
pub(in crate::redundancy) struct Timing {
    /// Above the least RTT.
    pub(in crate::redundancy) delay: f32,
    /// Since the message before that was timed or lost.
    pub(in crate::redundancy) spacing: f32,
    /// Between two writes, as a rule.
    pub(in crate::redundancy) gap: f32,
    /// Its ACK has waited for a repair, which is no stall.
    pub(in crate::redundancy) was_lost: bool,
}

/// In whole milliseconds, to keep a stream small.
#[derive(Debug, Default)]
pub(super) struct Collapse {
    /// The delay, as far as it has lasted for as long as it is.
    standing: u16,
    /// How far that has just fallen too fast.
    fallen: u16,
}

impl Collapse {
    /// Returns the milliseconds of queue that have vanished with this message.
    pub(super) fn measure(&mut self, timing: Timing) -> f32 {
        let Timing { spacing, gap, .. } = timing;
        if spacing > gap + STALL && !timing.was_lost {
            *self = Self::default();
            return 0.0;
        }
        let (stood, had_fallen) = (f32::from(self.standing), f32::from(self.fallen));
        let standing = timing.delay.min(stood + spacing.min(gap + STALL));
        let fall = (stood - standing).min(GAPS_PER_MESSAGE * gap);
        let fallen = (had_fallen + fall - TOO_FAST * spacing).max(0.0);
        (self.standing, self.fallen) = (standing as u16, fallen as u16);

        let least = LEAST.max(LEAST_GAPS * gap);
        let counted = |fall: f32| if fall > least { fall } else { 0.0 };
        (counted(fallen) - counted(had_fallen)).max(0.0)
    }

    /// The length of the queue that is vanishing, once most of it has.
    pub(super) fn whole_queue(&self) -> Option<f32> {
        (self.standing < self.fallen / 2).then(|| f32::from(self.standing) + f32::from(self.fallen))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What vanishes of a queue of 500 ms at 20 Hz, with these spacings and delays.
    fn vanished(end: impl IntoIterator<Item = (f32, f32)>) -> f32 {
        let mut collapse = Collapse::default();
        let measure = |(spacing, delay)| {
            collapse.measure(Timing {
                delay,
                spacing,
                gap: 50.0,
                was_lost: false,
            })
        };
        [(50.0, 500.0); 20]
            .into_iter()
            .chain(end)
            .map(measure)
            .sum()
    }

    /// A backlog of 500 ms, whose ACKs come `spacing` apart.
    fn backlog(spacing: f32) -> impl Iterator<Item = (f32, f32)> {
        (1..20).map(move |nth| (spacing, (500.0 - nth as f32 * (50.0 - spacing)).max(0.0)))
    }

    #[test]
    fn a_queue_vanishes_only_on_a_link_that_is_too_wide_for_copies_to_fill() {
        assert!(vanished(backlog(0.5)) > 450.0);
        assert_eq!(vanished(backlog(10.0)), 0.0);
    }

    #[test]
    fn a_queue_that_has_drained_unseen_has_not_vanished() {
        let after_pause = [(1.0, 0.0)];
        assert_eq!(vanished(after_pause), 0.0);
        let after_stall = [(400.0, 850.0)].into_iter().chain(backlog(0.5));
        assert_eq!(vanished(after_stall), 0.0);
    }
}
