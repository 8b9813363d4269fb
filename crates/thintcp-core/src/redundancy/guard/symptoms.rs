//! Tells trouble from what a path does every day: loss above its usual rate, or a queue
//! that stands.

use super::Narrowness;
use super::plateau::Plateau;
use super::sample::Sample;
use super::verdict::Conviction;

/// The usual loss is an average over this long, or over so many messages if that is longer.
/// It starts high, since the first ACKs to arrive are those that met no loss.
const USUAL_PERIODS: f32 = 40.0;
const USUAL_MESSAGES: f32 = 300.0;
const FIRST_USUAL_LOSS: f32 = 0.07;
/// Above this, only a trial can make loss usual.
pub(super) const PLAUSIBLE_LOSS: f32 = 0.08;
/// More is never usual, or a stream that is locked out would raise no alarm again.
const WORST_USUAL_LOSS: f32 = 0.45;
/// Trouble is half as much again as the usual loss, up to this, and a step more. A *wary*
/// guard, which has seen copies congest the path before, looks for less.
const MOST_TOLERANCE: f32 = 0.06;
const LOSS_STEP: f32 = 0.04;
const WARY_LOSS_STEP: f32 = 0.01;
/// The log-likelihood ratios at which that loss is a hint, and an alarm (Page's CUSUM test).
const HINT: f32 = 2.0;
const ALARM: f32 = 12.0;
const WARY_ALARM: f32 = 6.0;
/// A new load that overflows a link does so by far, and at once.
const NEW_LOSS_STEP: f32 = 0.1;
const NEW_ALARM: f32 = 7.0;
/// A lone stream's heavy loss is nearly always a bad spell, in which it needs its copies most.
const LONE_LOSS_STEP: f32 = 0.35;
const LONE_ALARM: f32 = 24.0;
/// In a new stream it may as well be a policer, such as those that throttle mobile plans.
const NEW_LONE_LOSS_STEP: f32 = 0.25;
const NEW_LONE_ALARM: f32 = 10.0;
/// Loss that has lingered is known as well as from this many messages.
const LINGERING_MESSAGES: f32 = 200.0;
/// It would take this much random loss each way to drop as many bytes as a policer does.
const POLICED_LOSS: f32 = 0.3;

/// A thin stream alone can hardly fill a link, so its delay must rise this far to be suspect.
/// Less will do until the path has carried it for a while, since it may be a throttled one.
/// Streams whose delay rises together share a link ([RFC 8382]), and less will do for them.
///
/// [RFC 8382]: https://www.rfc-editor.org/rfc/rfc8382
const LONE_QUEUE: f32 = 160.0;
const NEW_LONE_QUEUE: f32 = 100.0;
const SHARED_QUEUE: f32 = 30.0;
pub(super) const WARY_QUEUE: f32 = 20.0;
/// A queue that never falls is suspect from here on, where it begins to make messages late.
const PLATEAU_QUEUE: f32 = 45.0;
/// A queue must show in this many periods in a row. A stall, whose ACKs all come at once,
/// shows in one or two.
const STANDING: u8 = 3;
/// A queue that neither grows nor is a [`Plateau`] is most likely a download's. It is put on trial
/// only after this many periods.
const LASTING: u8 = 60;
/// The share of an excused queue that is forgotten in each period without it.
const FADING: f32 = 0.01;

/// How ready a guard is to raise an alarm.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Usual,
    /// The path has yet to show that it carries these streams.
    NewLoad,
    /// Copies are known to congest it.
    Wary,
}

/// A share of messages lost, and a queue in milliseconds.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Trouble {
    pub(super) loss: f32,
    pub(super) queue: f32,
    /// The latest queue, even if it did not count as trouble.
    pub(super) delay: f32,
}

/// Trouble that calls for a trial.
#[derive(Debug, Clone, Copy)]
pub(super) struct Alarm {
    /// The messages that showed it.
    pub(super) evidence: Sample,
    /// The loss that was to be expected, if theirs was too high.
    pub(super) usual_loss: Option<f32>,
    pub(super) queued: bool,
    pub(super) narrowness: Option<Narrowness>,
    /// The loss has lasted for longer than a bad spell would.
    pub(super) has_lingered: bool,
    /// The only trouble is a queue that has not fallen for seconds.
    pub(super) is_plateau: bool,
}

#[derive(Debug)]
pub(super) struct Symptoms {
    /// What the path does without our help.
    own_loss: f32,
    own_queue: f32,
    /// The loss that the last trial found.
    tried_loss: f32,
    loss_score: f32,
    queued_periods: u8,
    /// The queue when it had just begun to stand.
    queue_at_first: f32,
    plateau: Plateau,
    recent: Sample,
}

fn heavy_loss(usual: f32, step: f32) -> f32 {
    usual + (usual / 2.0).min(MOST_TOLERANCE) + step
}

impl Default for Symptoms {
    fn default() -> Self {
        Self {
            own_loss: FIRST_USUAL_LOSS,
            own_queue: 0.0,
            tried_loss: 0.0,
            loss_score: 0.0,
            queued_periods: 0,
            queue_at_first: 0.0,
            plateau: Plateau::default(),
            recent: Sample::default(),
        }
    }
}

impl Symptoms {
    pub(super) fn are_present(&self) -> bool {
        self.loss_score >= HINT || self.queued_periods > 0
    }

    /// Whether there are none, and no very heavy loss has been excused either.
    pub(super) fn are_absent(&self) -> bool {
        !self.are_present() && self.own_loss < 2.0 * PLAUSIBLE_LOSS
    }

    /// The queue above which a message shows trouble. It is `suspect` if other streams have
    /// it too, or if copies have only just caused one.
    pub(super) fn queue_limit(&self, suspect: bool, stance: Stance) -> f32 {
        let rise = match stance {
            Stance::Wary => WARY_QUEUE,
            _ if suspect => SHARED_QUEUE,
            Stance::NewLoad => NEW_LONE_QUEUE,
            Stance::Usual => LONE_QUEUE,
        };
        self.above_own_queue(rise)
    }

    fn above_own_queue(&self, rise: f32) -> f32 {
        1.25 * self.own_queue + rise
    }

    pub(super) fn spending(&self) -> f32 {
        self.recent.spending()
    }

    pub(super) fn own_loss(&self) -> f32 {
        self.own_loss
    }

    pub(super) fn own_queue(&self) -> f32 {
        self.own_queue
    }

    pub(super) fn copy_baseline(&mut self, other: &Self) {
        self.excuse(other.own_loss, other.own_queue);
        self.tried_loss = other.tried_loss;
    }

    /// Accepts whatever `other` accepts, too.
    pub(super) fn tolerate(&mut self, other: &Self) {
        self.own_loss = self.own_loss.max(other.own_loss);
        self.tried_loss = self.tried_loss.max(other.tried_loss);
        self.own_queue = self.own_queue.max(other.own_queue);
    }

    /// Accepts this much trouble as the path's own.
    fn excuse(&mut self, loss: f32, queue: f32) {
        let loss = loss.min(WORST_USUAL_LOSS);
        *self = Self {
            own_loss: loss,
            tried_loss: loss,
            own_queue: queue,
            ..Self::default()
        };
    }

    /// Accepts the trouble that the copies have left behind.
    pub(super) fn on_conviction(&mut self, conviction: &Conviction) {
        let (left, usual) = (conviction.left, self.own_loss);
        // A trial for a queue alone is too short to measure the loss.
        let is_measured = conviction.loss > 0.0 && left.loss < usual;
        let loss = if is_measured { left.loss } else { usual };
        self.accept(Trouble { loss, ..left });
    }

    /// Accepts the `trouble` that a trial has ended with. A long route stays known, or it would raise
    /// an alarm of its own, whose acquittal would undo a conviction.
    pub(super) fn accept(&mut self, trouble: Trouble) {
        let route = Some(self.own_queue.min(trouble.delay)).filter(|&route| route > SHARED_QUEUE);
        self.excuse(trouble.loss, trouble.queue.max(route.unwrap_or(0.0)));
    }

    /// Takes the messages of one period.
    pub(super) fn judge(&mut self, period: &Sample, stance: Stance) -> Option<Alarm> {
        if period.messages == 0.0 {
            return None;
        }
        // About the last 40 messages, and no fewer than the last two periods.
        let kept = (1.0 - period.messages / 40.0).max(0.5);
        self.recent.extend(kept, period);
        let (lossy, wary) = (self.score_loss(period, stance), stance == Stance::Wary);
        let is_acute = self.score_queue(period, stance) || lossy;
        let is_plateau = !is_acute && self.score_plateau(period);
        if !(is_acute || is_plateau) {
            self.learn_loss(period, wary);
            return None;
        }
        let evidence = self.recent;
        if !wary && !evidence.has_copies() {
            let loss = if lossy {
                evidence.loss()
            } else {
                self.own_loss
            };
            self.excuse(loss, evidence.queue().unwrap_or(0.0).max(self.own_queue));
            return None;
        }
        Some(Alarm {
            evidence,
            usual_loss: (lossy || evidence.loss() > heavy_loss(self.own_loss, LOSS_STEP))
                .then_some(self.own_loss),
            queued: self.queued_periods > 1 || is_plateau,
            narrowness: None,
            has_lingered: false,
            is_plateau,
        })
    }

    /// The alarm for this much `loss`, which has lingered.
    pub(super) fn alarm_for(&self, loss: f32) -> Alarm {
        Alarm {
            evidence: self.recent.with_loss(LINGERING_MESSAGES, loss),
            usual_loss: Some(loss / 3.0),
            queued: false,
            narrowness: None,
            has_lingered: true,
            is_plateau: false,
        }
    }

    /// Takes what a stream has found of its `link`.
    pub(super) fn judge_narrow_link(&self, link: Narrowness) -> Option<Alarm> {
        let narrowness = Some(link);
        let alarm_for_loss = |loss| {
            Some(Alarm {
                narrowness,
                ..self.alarm_for(loss)
            })
        };
        let (queue, is_excused) = match link {
            Narrowness::Overrun { queue } => (queue, false),
            Narrowness::Overflow { queue } => (queue, queue < self.queue_limit(true, Stance::Wary)),
            // Its holes keep back the news of its losses, so it is tried like loss that has lingered.
            Narrowness::Policer { .. } => return alarm_for_loss(POLICED_LOSS),
            Narrowness::Even { loss, .. } => return alarm_for_loss(loss),
        };
        let evidence = self.recent.with_queue(queue, queue.min(NEW_LONE_QUEUE));
        (evidence.has_copies() && !is_excused).then_some(Alarm {
            evidence,
            usual_loss: None,
            queued: true,
            narrowness,
            has_lingered: false,
            is_plateau: false,
        })
    }

    fn learn_loss(&mut self, period: &Sample, wary: bool) {
        let weight = (period.messages / USUAL_MESSAGES).min(1.0 / USUAL_PERIODS);
        let learnt = self.own_loss + weight * (period.loss() - self.own_loss);
        // While copies creep back, a slow rise is the very thing to look out for.
        let highest = match wary && period.has_copies() {
            true => self.tried_loss.min(PLAUSIBLE_LOSS),
            false => self.tried_loss.max(PLAUSIBLE_LOSS),
        };
        self.own_loss = learnt.min(highest.max(self.own_loss));
    }

    fn score_loss(&mut self, period: &Sample, stance: Stance) -> bool {
        let (step, alarm) = match (stance, !period.is_shared()) {
            (Stance::Wary, _) => (WARY_LOSS_STEP, WARY_ALARM),
            (Stance::NewLoad, true) => (NEW_LONE_LOSS_STEP, NEW_LONE_ALARM),
            (Stance::NewLoad, false) => (NEW_LOSS_STEP, NEW_ALARM),
            (Stance::Usual, true) => (LONE_LOSS_STEP, LONE_ALARM),
            (Stance::Usual, false) => (LOSS_STEP, ALARM),
        };
        if period.lost == 0.0 && self.loss_score == 0.0 {
            return false;
        }
        let usual = self.own_loss.max(1e-3);
        let heavy = heavy_loss(usual, step);
        let ratio = period.lost * libm::logf(heavy / usual)
            + (period.messages - period.lost) * libm::logf((1.0 - heavy) / (1.0 - usual));
        // An outage reports all its losses at once, and congestion keeps on. So no single
        // period counts for much.
        let most = (period.messages / 10.0).clamp(1.5, 3.0);
        self.loss_score = (self.loss_score + ratio.min(most)).max(0.0);
        self.loss_score >= alarm
    }

    fn score_plateau(&mut self, period: &Sample) -> bool {
        let limit = period.queue_limit.min(self.above_own_queue(PLATEAU_QUEUE));
        let stands = (period.queue()).is_some_and(|queue| self.plateau.judge(period, queue, limit));
        if stands {
            self.recent.queue_limit = limit;
        }
        stands
    }

    fn score_queue(&mut self, period: &Sample, stance: Stance) -> bool {
        let Some(queue) = period.queue() else {
            return false;
        };
        self.own_queue -= FADING * (self.own_queue - queue).max(0.0);
        self.queued_periods = match period.is_queued() {
            true => self.queued_periods.saturating_add(1),
            false => 0,
        };
        if self.queued_periods < STANDING {
            self.queue_at_first = queue;
            return false;
        }
        let grows = queue > self.queue_at_first + period.queue_limit / 2.0;
        let is_long = queue > 3.0 * period.queue_limit;
        // A young stream has stopped its copies by itself, and must not resume them into this.
        let is_left_over = stance == Stance::NewLoad && !period.has_copies();
        grows || is_long || is_left_over || stance == Stance::Wary || self.queued_periods >= LASTING
    }
}
