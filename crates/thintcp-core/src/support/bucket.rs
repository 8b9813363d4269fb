//! Rate limiting.

use crate::Instant;

/// A token bucket that starts full. It stores only its debt, so the rate and
/// the depth may change from call to call.
#[derive(Debug, Default)]
pub(crate) struct TokenBucket {
    spent: f64,
    refilled_at: Instant,
}

impl TokenBucket {
    /// The tokens at hand in a bucket `depth` deep that gains `rate` each second.
    pub(crate) fn available(&mut self, now: Instant, rate: f64, depth: f64) -> f64 {
        let gained = rate * now.since(self.refilled_at).as_secs_f64();
        self.spent = (self.spent - gained).max(0.0);
        self.refilled_at = now;
        depth - self.spent
    }

    /// Takes tokens, running into debt if there are too few.
    pub(crate) fn spend(&mut self, tokens: f64) {
        self.spent += tokens;
    }

    /// Writes off whatever has been spent beyond `tokens`.
    pub(crate) fn limit_debt(&mut self, tokens: f64) {
        self.spent = self.spent.min(tokens);
    }
}
