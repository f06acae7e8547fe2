//! A circuit breaker, so that a summariser that keeps failing stops costing money.

use std::time::{Duration, Instant};

const FAILURES_IN_A_ROW: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(300);
const MOST_DOUBLINGS: u32 = 8;

#[derive(Debug, Default)]
pub(crate) struct Breaker {
    failures: u32,
    last: Option<(Instant, String)>,
}

impl Breaker {
    /// Why no call may be made now. After a pause, one call is let through to try.
    pub(crate) fn refusal(&self, now: Instant) -> Option<String> {
        let doublings = self.failures.checked_sub(FAILURES_IN_A_ROW)?;
        let (at, reason) = self.last.as_ref()?;
        let pause = FIRST_PAUSE * 2u32.pow(doublings.min(MOST_DOUBLINGS));
        (now < *at + pause).then(|| {
            format!(
                "not tried, after {} failures in a row; the last: {reason}",
                self.failures
            )
        })
    }

    pub(crate) fn record(&mut self, failure: Option<&str>, now: Instant) {
        self.failures = failure.map_or(0, |_| self.failures.saturating_add(1));
        self.last = failure.map(|reason| (now, reason.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_until_a_success() {
        let start = Instant::now();
        let mut breaker = Breaker::default();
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
