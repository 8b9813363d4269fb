//! A stack's recorded input, and its replay.

use std::hint::black_box;
use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

use thintcp_core::Instant;

use crate::record::Session;
use crate::{Stack, Work};

pub(crate) static DATA: [u8; 16 << 10] = [0x5a; 16 << 10];

#[derive(Debug)]
pub(crate) enum Call {
    /// With the packet at these bytes of the tape.
    Receive(Range<usize>),
    Write {
        connection: usize,
        len: usize,
    },
    Poll,
}

/// Every call that a stack took during some [`Work`].
#[derive(Debug)]
pub struct Tape<S> {
    pub(crate) work: Work,
    pub(crate) calls: Vec<(Instant, Call)>,
    pub(crate) packets: Vec<u8>,
    /// The calls before this one open the connections and warm them up.
    pub(crate) measured_from: usize,
    /// The bytes that the stack sent in answer to the others.
    pub(crate) sent: usize,
    stack: PhantomData<S>,
}

impl<S: Stack> Tape<S> {
    /// Plays `work` against a real peer.
    pub fn record(work: Work) -> Self {
        let mut tape = Self {
            work,
            calls: Vec::new(),
            packets: Vec::new(),
            measured_from: 0,
            sent: 0,
            stack: PhantomData,
        };
        Session::new(&mut tape).run();
        tape
    }

    /// Brings a fresh stack to the start of the measured part.
    pub fn cue(&self) -> Cued<'_, S> {
        let mut stack = S::new(&self.work);
        self.feed(&mut stack, &self.calls[..self.measured_from]);
        Cued { tape: self, stack }
    }

    /// Replays the measured part once, and returns how long that took.
    pub fn time(&self) -> Duration {
        let (cued, began) = (self.cue(), std::time::Instant::now());
        let _dropped_afterwards = cued.play();
        began.elapsed()
    }

    fn feed(&self, stack: &mut S, calls: &[(Instant, Call)]) -> usize {
        let mut sent = 0;
        for (now, call) in calls {
            match call {
                Call::Receive(bytes) => stack.receive(*now, &self.packets[bytes.clone()]),
                Call::Write { connection, len } => {
                    _ = stack.write(*now, *connection, &DATA[..*len])
                }
                Call::Poll => {
                    _ = black_box(stack.poll(*now, |packet| sent += black_box(packet).len()))
                }
            }
        }
        sent
    }
}

/// A stack that is ready for the measured part of its tape.
#[derive(Debug)]
pub struct Cued<'a, S> {
    tape: &'a Tape<S>,
    stack: S,
}

impl<S: Stack> Cued<'_, S> {
    /// Replays the measured part.
    ///
    /// # Panics
    ///
    /// If the stack does not send as much as it did for its real peer.
    pub fn play(self) -> S {
        let Self { tape, mut stack } = self;
        let sent = tape.feed(&mut stack, &tape.calls[tape.measured_from..]);
        assert_eq!(sent, tape.sent, "the replay differs from the recording");
        stack
    }
}
