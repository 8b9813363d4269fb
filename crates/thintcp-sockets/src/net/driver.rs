//! The task that serves a stack's device and timers.

use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use thintcp_core::Instant;
use thintcp_io::device::Device;
use thintcp_io::plumbing::lock;

use super::alarm::Alarm;
use super::input::Input;
use super::signal::Signal;
use super::state::{Phase, Shared, State, Stop};

/// What the driver waits on, besides its doorbell.
pub(super) struct Sources {
    input: Input,
    alarm: Alarm,
}

impl Sources {
    pub(super) fn new(device: &dyn Device) -> io::Result<Self> {
        Ok(Self {
            input: Input::new(device)?,
            alarm: Alarm::new(device.capabilities().clock)?,
        })
    }
}

/// `sources` must be the first field, since it holds the device open. Otherwise `shutdown`
/// could return while the device's name is still taken.
pub(super) struct Driver {
    sources: Sources,
    owner: Owner,
    due: Vec<Arc<Signal>>,
}

enum Next {
    /// A batch was cut short. Others get a turn before the next one.
    Yield,
    Sleep {
        now: Instant,
        alarm: Option<Instant>,
    },
}

impl Driver {
    pub(super) fn new(shared: Arc<Shared>, sources: Sources) -> Self {
        Self {
            sources,
            owner: Owner {
                shared,
                why: Stop::RuntimeGone,
            },
            due: Vec::new(),
        }
    }

    pub(super) async fn run(mut self) {
        let Break(why) = self.serve().await;
        self.owner.why = why;
    }

    async fn serve(&mut self) -> ControlFlow<Stop, std::convert::Infallible> {
        let mut readable = true;
        loop {
            match self.turn(&mut readable)? {
                Next::Yield => {
                    tokio::task::yield_now().await;
                    readable = true;
                }
                Next::Sleep { now, alarm } => readable = or_stop(self.sleep(now, alarm).await)?,
            }
        }
    }

    /// Returns whether the device may have input.
    async fn sleep(&self, now: Instant, alarm: Option<Instant>) -> io::Result<bool> {
        tokio::task::coop::consume_budget().await;
        tokio::select! {
            biased;
            arrived = self.sources.input.arrival() => arrived?,
            rung = self.sources.alarm.ring(now, alarm) => return rung.map(|()| false),
            () = self.owner.shared.doorbell.0.notified() => {}
        }
        Ok(true)
    }

    fn turn(&mut self, readable: &mut bool) -> ControlFlow<Stop, Next> {
        let mut state = lock(&self.owner.shared.state);
        let now = state.engine.now();
        if *readable || state.engine.device_is_due(now) {
            *readable = or_stop(state.engine.receive(now))?;
        }
        let now = state.engine.now();
        state.engine.run_timers(now);
        let backlog = state.engine.transmit(now);
        state.collect_events();
        let next = if *readable || backlog {
            Next::Yield
        } else {
            let now = state.engine.now();
            let alarm = state
                .next_deadline()
                .map(|at| self.sources.alarm.set(now, at));
            state.alarm = or_stop(alarm.transpose())?;
            Next::Sleep {
                now,
                alarm: state.alarm,
            }
        };
        check_closing(&state, now, backlog)?;
        std::mem::swap(&mut state.due, &mut self.due);
        drop(state);
        self.due.drain(..).for_each(|signal| signal.raise());
        Continue(next)
    }
}

fn check_closing(state: &State, now: Instant, backlog: bool) -> ControlFlow<Stop> {
    match state.phase {
        Phase::Closing { .. } if !backlog && state.engine.endpoint.is_idle() => Break(Stop::Closed),
        Phase::Closing {
            deadline: Some(deadline),
        } if deadline <= now => Break(Stop::Overdue),
        _ => Continue(()),
    }
}

fn or_stop<T>(result: io::Result<T>) -> ControlFlow<Stop, T> {
    result.map_or_else(|error| Break(Stop::DeviceFailed(error)), Continue)
}

/// Stops the stack however the driver ends, so that nobody waits on it for ever.
struct Owner {
    shared: Arc<Shared>,
    why: Stop,
}

impl Drop for Owner {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        state.engine.reset_all();
        state.engine.close_device();
        state.close_sockets();
        state.phase = Phase::Stopped(std::mem::replace(&mut self.why, Stop::RuntimeGone));
        let due = std::mem::take(&mut state.due);
        drop(state);
        due.iter().for_each(|signal| signal.raise());
        self.shared.stopped.raise();
    }
}
