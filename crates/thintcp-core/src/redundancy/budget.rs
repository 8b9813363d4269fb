//! Keeps the accounts for what may be spent: the operator's caps, a fair share of the
//! path, and the guard's allowance.

use alloc::boxed::Box;

use super::View;
use super::guard::Allowance;
use crate::Instant;
use crate::context::Context;
use crate::support::TokenBucket;

/// The seconds of spending that each bucket can save up. The fair share must pay for a
/// lump and its copies at once.
const CAP_BURST: f64 = 0.25;
const FAIR_BURST: f64 = 2.0;
/// An allowance can be saved up for this many packets.
const CREDIT_PACKETS: f32 = 4.0;
/// The weight of each packet in the smoothed spending.
const SMOOTHING: f32 = 0.25;

pub(super) struct Funds {
    /// The redundant bytes that may be sent now.
    pub(super) bytes: u64,
    /// No limit is close, so dearer copies than the first are affordable too.
    pub(super) plentiful: bool,
}

impl Funds {
    pub(super) const UNLIMITED: Self = Self {
        bytes: u64::MAX,
        plentiful: true,
    };

    fn limit(&mut self, available: f64, depth: f64) {
        self.bytes = self.bytes.min(available as u64);
        self.plentiful &= available > depth / 2.0;
    }

    fn limit_by(&mut self, bucket: &mut TokenBucket, now: Instant, rate: f64, depth: f64) {
        bucket.limit_debt(2.0 * depth);
        self.limit(bucket.available(now, rate, depth), depth);
    }

    #[inline(never)]
    fn limit_by_cap(&mut self, bucket: &mut TokenBucket, now: Instant, rate: u64, mss: u64) {
        // Even a low cap must be able to save up for one packet.
        let depth = (CAP_BURST * rate as f64).max(rate.min(mss) as f64);
        self.limit_by(bucket, now, rate as f64, depth);
    }
}

/// The operator's caps on the copies of one connection, and of all. They hold in any mode.
#[derive(Debug, Default)]
pub(super) struct Caps {
    own: Option<Box<TokenBucket>>,
}

impl Caps {
    #[inline(always)]
    pub(super) fn limit(&mut self, funds: &mut Funds, cx: &mut Context, mss: u64) {
        if let Some(rate) = cx.config.max_redundant_rate {
            funds.limit_by_cap(self.own.get_or_insert_default(), cx.now, rate, mss);
        }
        if let Some(rate) = cx.shared.config.max_redundant_rate {
            funds.limit_by_cap(&mut cx.shared.crowd.cap, cx.now, rate, mss);
        }
    }

    pub(super) fn charge(&mut self, cx: &mut Context, redundant: u64) {
        if let Some(own) = &mut self.own {
            own.spend(redundant as f64);
        }
        if cx.shared.config.max_redundant_rate.is_some() {
            cx.shared.crowd.cap.spend(redundant as f64);
        }
    }
}

/// What the adaptive policy lets one stream spend.
#[derive(Debug)]
pub(crate) struct Budget {
    pub(super) allowance: Allowance,
    /// The share of messages that are expected to begin a loss event. It sets the fair rate.
    pub(crate) loss_events: f32,
    /// Pays for everything that a thin stream puts on the wire. Only copies wait for it.
    fair_share: TokenBucket,
    /// The bytes that a limited allowance has earned and not spent.
    credit: f32,
    /// The smoothed bytes of one plain packet, and of the copies that come with it.
    plain: f32,
    redundant: f32,
}

impl Budget {
    pub(crate) fn new() -> Self {
        Self {
            allowance: Allowance::FULL,
            loss_events: 0.0,
            fair_share: TokenBucket::default(),
            credit: 0.0,
            plain: 0.0,
            redundant: 0.0,
        }
    }

    #[inline(never)]
    pub(super) fn limit(&mut self, funds: &mut Funds, cx: &Context, view: &View) {
        self.limit_to_fair_rate(funds, cx, view);
        if self.allowance.is_limited() {
            funds.limit(self.credit.into(), (CREDIT_PACKETS * self.plain).into());
        }
    }

    /// Whether the stream has lately sent no more than a TCP with full segments would.
    pub(crate) fn is_within_fair_rate(&mut self, cx: &Context, view: &View) -> bool {
        let mut funds = Funds::UNLIMITED;
        self.limit_to_fair_rate(&mut funds, cx, view);
        funds.bytes > 0
    }

    fn limit_to_fair_rate(&mut self, funds: &mut Funds, cx: &Context, view: &View) {
        let rate = tcp_rate(
            (view.mss + view.headers) as f64,
            view.rtt.smoothed_or_default().as_secs_f64(),
            view.rtt.rto(cx.config).as_secs_f64(),
            self.loss_events.into(),
        );
        funds.limit_by(&mut self.fair_share, cx.now, rate, FAIR_BURST * rate);
    }

    /// The bytes that have lately gone to copies, for each other byte.
    pub(super) fn spending(&self) -> f32 {
        self.redundant / self.plain.max(1.0)
    }

    /// Books a packet of a thin stream: `plain` bytes that it would have sent anyway, and
    /// `redundant` ones.
    pub(crate) fn book(&mut self, plain: u64, redundant: u64) {
        self.fair_share.spend((plain + redundant) as f64);
        let (plain, redundant, ratio) = (plain as f32, redundant as f32, self.allowance.ratio);
        if plain > 0.0 {
            self.plain += SMOOTHING * (plain - self.plain);
            self.redundant *= 1.0 - SMOOTHING;
        }
        self.redundant += SMOOTHING * redundant;
        self.credit = match ratio.is_finite() && ratio > 0.0 {
            true => (self.credit + ratio * plain - redundant).min(CREDIT_PACKETS * self.plain),
            false => 0.0,
        };
    }
}

/// The bytes per second of a TCP that sends packets of `size` and loses a share `loss` of
/// them ([RFC 5348 §3.1]). [RFC 4828] grants small packets the same rate in bytes.
///
/// [RFC 5348 §3.1]: https://www.rfc-editor.org/rfc/rfc5348#section-3.1
/// [RFC 4828]: https://www.rfc-editor.org/rfc/rfc4828
fn tcp_rate(size: f64, rtt: f64, rto: f64, loss: f64) -> f64 {
    let p = loss.clamp(1e-3, 1.0);
    let timeouts = rto * 3.0 * libm::sqrt(3.0 * p / 8.0) * p * (1.0 + 32.0 * p * p);
    size / (rtt * libm::sqrt(2.0 * p / 3.0) + timeouts)
}
