//! A circuit breaker, so that a model that keeps failing stops costing time and money.

use std::time::{Duration, Instant};

const FAILURES_IN_A_ROW: u32 = 3;
const MAX_DOUBLINGS: u32 = 8;

/// Refuses calls for a while after three failures in a row.
#[derive(Debug)]
pub struct Breaker {
    first_pause: Duration,
    failures: u32,
    last: Option<(Instant, String)>,
}

impl Breaker {
    /// Each further failure doubles the pause, up to 256 times the first.
    pub fn new(first_pause: Duration) -> Self {
        Self {
            first_pause,
            failures: 0,
            last: None,
        }
    }

    /// Why no call may be made now. After a pause, one call is let through to try.
    pub fn refusal(&self, now: Instant) -> Option<String> {
        let doublings = self.failures.checked_sub(FAILURES_IN_A_ROW)?;
        let (at, reason) = self.last.as_ref()?;
        let pause = self.first_pause * 2u32.pow(doublings.min(MAX_DOUBLINGS));
        (now < *at + pause).then(|| {
            format!(
                "not tried, after {} failures in a row; the last: {reason}",
                self.failures
            )
        })
    }

    /// Records how a call went: why it failed, if it did.
    pub fn record(&mut self, failure: Option<&str>, now: Instant) {
        self.failures = failure.map_or(0, |_| self.failures.saturating_add(1));
        self.last = failure.map(|reason| (now, reason.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_PAUSE: Duration = Duration::from_secs(300);

    #[test]
    fn pauses_grow_until_a_success() {
        let start = Instant::now();
        let mut breaker = Breaker::new(FIRST_PAUSE);
        for _ in 0..FAILURES_IN_A_ROW {
            assert_eq!(breaker.refusal(start), None);
            breaker.record(Some("HTTP 500"), start);
        }
        assert!(breaker.refusal(start).unwrap().contains("HTTP 500"));

        let later = start + FIRST_PAUSE;
        assert_eq!(breaker.refusal(later), None);
        breaker.record(Some("HTTP 500"), later);
        assert!(breaker.refusal(later + FIRST_PAUSE).is_some());

        breaker.record(None, later);
        assert_eq!(breaker.refusal(later), None);
    }
}
