//! One thread's event loop: a device queue, an endpoint, and their sessions.

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::task::Wake;
use std::time::Duration;

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll};
use thintcp_core::{EndpointConfig, Event as TcpEvent, Instant};
use thintcp_io::device::Device;
use thintcp_io::plumbing::{Engine, Stray, Timer, wait};

use crate::admission::Admission;
use crate::lag::Lag;
use crate::listeners::Listeners;
use crate::pipe::CHUNK_LEN;
use crate::plan::{Duty, Plan};
use crate::sessions::{Context, EventHook, Reporter, Sessions};
use crate::{Connection, Error, Event, Stats};

/// The tokens that are no session's.
pub(crate) mod token {
    use mio::Token;

    pub(super) const DEVICE: Token = Token(usize::MAX);
    pub(super) const TIMER: Token = Token(usize::MAX - 1);
    pub(super) const DOORBELL: Token = Token(usize::MAX - 2);
    pub(crate) const LISTENERS: Token = Token(usize::MAX - 3);
}

/// Socket events, and packets from other threads, that one turn takes.
const BATCH: usize = 64;
/// Packets that may wait for the thread that they belong to.
const HANDOVER_QUEUE_LEN: usize = 1024;

/// How many turns skip `look_for_answers` after it found nothing, so that an idle device does
/// not cost a wasted `read` for each packet sent.
const LOOKS_SKIPPED: u8 = 8;

pub(crate) type Job = Box<dyn FnOnce(&mut Shard) + Send>;

/// How other threads reach a shard.
#[derive(Clone)]
pub(crate) struct Mailbox {
    jobs: Sender<Job>,
    packets: SyncSender<Stray>,
    doorbell: Arc<Doorbell>,
}

impl Mailbox {
    /// If the shard has ended, the job is dropped.
    pub(crate) fn post(&self, job: Job) {
        if self.jobs.send(job).is_ok() {
            self.doorbell.wake_by_ref();
        }
    }
}

struct Doorbell(mio::Waker);

impl Wake for Doorbell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // Writing to an eventfd that we hold open does not fail.
        let _ = self.0.wake();
    }
}

/// The sources that may have more for us. Each stays set until it would block.
#[derive(Default, PartialEq)]
struct Pending {
    device: bool,
    mail: bool,
    listeners: bool,
    output: bool,
}

pub(crate) struct Shard {
    duty: Duty,
    engine: Engine,
    poll: Poll,
    timer: Timer,
    pending: Pending,
    looks_to_skip: u8,
    lag: Lag,
    jobs: Receiver<Job>,
    packets: Receiver<Stray>,
    /// Every shard's mailbox, by its index.
    pub(crate) peers: Vec<Mailbox>,
    listeners: Listeners,
    sessions: Sessions,
    scratch: Box<[u8]>,
    reporter: Reporter,
    /// While draining: how many shards have yet to finish.
    undrained: Option<Arc<AtomicUsize>>,
    stopped: bool,
}

impl Shard {
    pub(crate) fn new(
        duty: Duty,
        device: Box<dyn Device>,
        config: EndpointConfig,
        admission: Admission,
        hook: EventHook,
    ) -> Result<(Self, Mailbox), Error> {
        let (poll, timer) = (Poll::new()?, Timer::new()?);
        let registry = poll.registry();
        let watch = |fd, token| registry.register(&mut SourceFd(&fd), token, Interest::READABLE);
        watch(timer.as_fd().as_raw_fd(), token::TIMER)?;
        if let Some(fd) = device.descriptor() {
            watch(fd.as_raw_fd(), token::DEVICE)?;
        }
        let doorbell = Arc::new(Doorbell(mio::Waker::new(registry, token::DOORBELL)?));
        let (jobs, packets) = (mpsc::channel(), mpsc::sync_channel(HANDOVER_QUEUE_LEN));
        let engine = Engine::new(device, config, Arc::clone(&doorbell).into())?;
        let shard = Self {
            lag: Lag::new(engine.now()),
            duty,
            engine,
            poll,
            timer,
            pending: Pending {
                device: true,
                ..Pending::default()
            },
            looks_to_skip: 0,
            jobs: jobs.1,
            packets: packets.1,
            peers: Vec::new(),
            listeners: Listeners::new(duty),
            sessions: Sessions::new(admission),
            scratch: vec![0; CHUNK_LEN].into(),
            reporter: Reporter {
                hook,
                stats: Stats::default(),
            },
            undrained: None,
            stopped: false,
        };
        Ok((
            shard,
            Mailbox {
                jobs: jobs.0,
                packets: packets.0,
                doorbell,
            },
        ))
    }

    pub(crate) fn run(mut self) {
        let outcome = self.serve();
        self.reset_all();
        if let Err(error) = outcome {
            self.reporter.report(Event::DeviceFailed { error });
        }
    }

    fn serve(&mut self) -> io::Result<()> {
        let mut events = Events::with_capacity(BATCH);
        let mut backlog_since = None;
        while !self.stopped {
            let (deadline, timeout) = self.prepare_to_wait()?;
            wait(&mut self.poll, &mut events, timeout)?;
            let woke = self.engine.now();
            let due = backlog_since.or(deadline).map_or(woke, |due| woke.min(due));
            // A full batch leaves events behind, which go on waiting.
            backlog_since = (events.iter().count() == BATCH).then_some(due);
            events.iter().for_each(|event| self.note(event));
            self.take_input()?;
            let sent_before = self.engine.packets_sent;
            self.relay();
            if self.engine.packets_sent > sent_before {
                self.look_for_answers()?;
            }
            self.hand_over_strays();
            self.check_drained();
            self.lag.record(due, self.engine.now());
            self.engine.endpoint.shed_repeats(self.lag.sheds());
        }
        Ok(())
    }

    /// Sets the timer. Returns when the next turn is due, and the timeout for the wait, which is
    /// zero while there is work.
    fn prepare_to_wait(&mut self) -> io::Result<(Option<Instant>, Option<Duration>)> {
        let now = self.engine.now();
        if self.pending != Pending::default() || self.sessions.queued() > 0 {
            return Ok((Some(now), Some(Duration::ZERO)));
        }
        let deadlines = [self.engine.next_deadline(), self.sessions.next_deadline()];
        let Some(deadline) = deadlines.into_iter().flatten().min() else {
            return Ok((None, None));
        };
        // It may be long past, as a way of saying "at once", so the lag counts only from now.
        if deadline <= now {
            return Ok((Some(now), Some(Duration::ZERO)));
        }
        self.timer.ring_by(now, deadline)?;
        Ok((Some(deadline), None))
    }

    fn note(&mut self, event: &mio::event::Event) {
        match event.token() {
            token::TIMER => {}
            token::DEVICE => self.pending.device = true,
            token::LISTENERS => self.pending.listeners = true,
            // The doorbell is also the waker of a device that has no descriptor.
            token::DOORBELL => (self.pending.mail, self.pending.device) = (true, true),
            _ => self.sessions.on_socket_event(event),
        }
    }

    fn take_input(&mut self) -> io::Result<()> {
        if self.pending.mail {
            self.read_mail();
        }
        let now = self.engine.now();
        if self.pending.device || self.engine.device_is_due(now) {
            self.pending.device = self.engine.receive(now)?;
        }
        if self.pending.listeners {
            let (mut cx, sessions, listeners) = self.parts(now);
            self.pending.listeners = listeners.accept_outbound(sessions, &mut cx);
        }
        self.engine.run_timers(now);
        self.sessions.run_timers(now);
        self.dispatch_events(now);
        Ok(())
    }

    /// Reads the device right after sending, without waiting for epoll. Under load, or with a
    /// peer on this machine, the ACK is already there, and this saves a turn of the loop.
    fn look_for_answers(&mut self) -> io::Result<()> {
        if self.pending.device || self.pending.output {
            return Ok(());
        }
        if self.looks_to_skip > 0 {
            self.looks_to_skip -= 1;
            return Ok(());
        }
        let (now, before) = (self.engine.now(), self.engine.packets_received);
        self.pending.device = self.engine.receive(now)?;
        if self.engine.packets_received == before {
            self.looks_to_skip = LOOKS_SKIPPED;
        } else {
            self.flush(now);
        }
        Ok(())
    }

    fn read_mail(&mut self) {
        while let Ok(job) = self.jobs.try_recv() {
            job(self);
        }
        let now = self.engine.now();
        let mut count = 0;
        for stray in self.packets.try_iter().take(BATCH) {
            self.engine
                .endpoint
                .handle_packet(now, &stray.packet, stray.checksum);
            count += 1;
        }
        self.pending.mail = count == BATCH;
    }

    /// Gives each queued session one step, and sends its packets at once, so that they do not
    /// wait for all the other sessions.
    fn relay(&mut self) {
        self.pending.output = false;
        for _ in 0..self.sessions.queued() {
            let now = self.engine.now();
            let (mut cx, sessions, _) = self.parts(now);
            sessions.step(&mut cx);
            self.pending.output = self.pending.output || self.engine.transmit(now);
        }
        self.flush(self.engine.now());
    }

    fn flush(&mut self, now: Instant) {
        self.pending.output = self.pending.output || self.engine.transmit(now);
        self.pending.output |= self.dispatch_events(now);
    }

    /// Returns whether there were any.
    fn dispatch_events(&mut self, now: Instant) -> bool {
        let (mut cx, sessions, listeners) = self.parts(now);
        let mut any = false;
        while let Some(event) = cx.endpoint.poll_event() {
            any = true;
            match event {
                TcpEvent::Acceptable(id) => listeners.accept_inbound(id, sessions, &mut cx),
                TcpEvent::Finished(id) => sessions.on_connection_event(id, true),
                TcpEvent::Connected(id)
                | TcpEvent::Readable(id)
                | TcpEvent::Writable(id)
                | TcpEvent::Failed(id) => sessions.on_connection_event(id, false),
                _ => {}
            }
        }
        any
    }

    fn hand_over_strays(&mut self) {
        let strays = &mut self.engine.strays;
        strays.sort_by_key(|stray| stray.shard);
        let mut strays = strays.drain(..).peekable();
        while let Some(stray) = strays.next() {
            let shard = stray.shard;
            let peer = &self.peers[shard];
            match peer.packets.try_send(stray) {
                Ok(()) => self.reporter.stats.handed_over += 1,
                Err(_) => self.reporter.stats.device_send_drops += 1,
            }
            if strays.peek().is_none_or(|next| next.shard != shard) {
                peer.doorbell.wake_by_ref();
            }
        }
    }

    fn check_drained(&mut self) {
        let idle = |_: &mut _| {
            self.sessions.len() == 0 && !self.pending.output && self.engine.endpoint.is_idle()
        };
        if let Some(undrained) = self.undrained.take_if(idle)
            && undrained.fetch_sub(1, Ordering::AcqRel) == 1
        {
            self.reporter.report(Event::Drained);
        }
    }

    fn parts(&mut self, now: Instant) -> (Context<'_>, &mut Sessions, &mut Listeners) {
        let cx = Context {
            now,
            endpoint: &mut self.engine.endpoint,
            registry: self.poll.registry(),
            scratch: &mut self.scratch,
            reporter: &mut self.reporter,
        };
        (cx, &mut self.sessions, &mut self.listeners)
    }
}

/// The jobs that the relay's handle posts.
impl Shard {
    /// Returns the plan with its ports resolved.
    pub(crate) fn apply(&mut self, mut plan: Plan) -> Result<Plan, Error> {
        let mut config = plan.config_for(self.duty);
        config
            .shard
            .clone_from(&self.engine.endpoint.config().shard);
        self.engine.reconfigure(config)?;
        let (mut cx, sessions, listeners) = self.parts(self.engine.now());
        listeners.apply(&mut plan.bindings, cx.endpoint, cx.registry)?;
        sessions.reconfigure(&mut cx, &plan.bindings);
        Ok(plan)
    }

    pub(crate) fn drain(&mut self, undrained: Arc<AtomicUsize>) {
        self.dispatch_events(self.engine.now());
        // This fails only if a kernel listener cannot be deregistered. Its events are then
        // ignored.
        let _ = self
            .listeners
            .apply(&mut [], &mut self.engine.endpoint, self.poll.registry());
        if self.duty == Duty::Carrier {
            // A player who gets no session falls back to plain TCP, and one who is reset does
            // not. A carrier's claim cannot fail.
            let _ = self.engine.withdraw_addresses();
        }
        self.undrained = Some(undrained);
    }

    pub(crate) fn reset_all(&mut self) {
        let (mut cx, sessions, _) = self.parts(self.engine.now());
        sessions.close_all(&mut cx);
        self.engine.reset_all();
    }

    pub(crate) fn stop(&mut self) {
        self.stopped = true;
    }

    pub(crate) fn connections(&self) -> Vec<Connection> {
        self.sessions
            .snapshots(self.engine.now(), &self.engine.endpoint)
    }

    pub(crate) fn stats(&self) -> Stats {
        let mut stats = self.reporter.stats.clone();
        stats.tcp = self.engine.endpoint.stats();
        stats.relayed = self.sessions.len();
        stats.lag = self.lag.mean();
        stats.shedding_threads = self.lag.sheds().into();
        stats.device_send_drops += self.engine.send_drops;
        stats
    }
}
