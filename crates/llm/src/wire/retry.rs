//! Whether to try again, and when.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::Error;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);
const MAX_JITTER: f64 = 0.25;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

/// A failed attempt. Its error may still hold secrets that the server echoed.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) is_retryable: bool,
}

impl Failure {
    pub(crate) fn retryable(error: Error) -> Self {
        Self {
            error,
            is_retryable: true,
        }
    }

    /// The wait before the next attempt, or `None` if there should be none.
    pub(crate) fn wait(&self, retries_made: u32) -> Option<Duration> {
        match self.error {
            _ if !self.is_retryable => None,
            Error::Api {
                retry_after: Some(wait),
                ..
            } => (wait <= MAX_RETRY_AFTER).then_some(wait),
            _ => Some(backoff(retries_made, fastrand::f64())),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            is_retryable: false,
        }
    }
}

fn backoff(retries_made: u32, random: f64) -> Duration {
    let full = FIRST_BACKOFF
        .saturating_mul(2_u32.saturating_pow(retries_made))
        .min(MAX_BACKOFF);
    full.mul_f64(1.0 - MAX_JITTER * random)
}

pub(crate) fn is_retryable_status(status: u16, headers: &HeaderMap) -> bool {
    match header(headers, "x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => matches!(status, 408 | 409 | 429 | 500..),
    }
}

/// The wait that the server asks for. None, or one that is over already, leaves it to the backoff.
pub(crate) fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let number = |name| {
        header(headers, name)?
            .parse::<f64>()
            .ok()
            .filter(|n| *n >= 0.0)
    };
    let seconds = number("retry-after-ms")
        .map(|ms| ms / 1000.0)
        .or(number(RETRY_AFTER.as_str()));
    let wait = match seconds {
        Some(seconds) => Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
        None => {
            let date = httpdate::parse_http_date(header(headers, RETRY_AFTER.as_str())?).ok()?;
            date.duration_since(now).ok()?
        }
    };
    (!wait.is_zero()).then_some(wait)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_to_eight_seconds_less_up_to_a_quarter() {
        let millis = |random| [0, 1, 2, 3, 4, 5, 99].map(|n| backoff(n, random).as_millis());
        assert_eq!(millis(0.0), [500, 1000, 2000, 4000, 8000, 8000, 8000]);
        assert_eq!(millis(1.0), [375, 750, 1500, 3000, 6000, 6000, 6000]);
    }

    #[test]
    fn the_retry_after_is_read_in_each_form() {
        let now = httpdate::parse_http_date("Mon, 02 Mar 2026 10:00:00 GMT").unwrap();
        for (ms, after, expected) in [
            ("250", "9", Some(250)),
            ("soon", "1.5", Some(1500)),
            ("", "Mon, 02 Mar 2026 10:00:30 GMT", Some(30_000)),
            ("", "Mon, 02 Mar 2026 09:00:00 GMT", None),
            ("-4", "NaN", None),
            ("", "0", None),
            ("", "1e300", Some(Duration::MAX.as_millis())),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("retry-after-ms", ms.parse().unwrap());
            headers.insert(RETRY_AFTER, after.parse().unwrap());
            assert_eq!(
                retry_after(&headers, now).map(|wait| wait.as_millis()),
                expected,
                "{after}"
            );
        }
    }
}
