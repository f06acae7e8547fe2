//! The limit on each client's requests.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use http::header::RETRY_AFTER;

use crate::failure::Code;

/// Clients that have been quiet are forgotten once in this many requests.
const SWEEP_EVERY: u32 = 1 << 14;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Client {
    Key(String),
    Address(IpAddr),
}

pub(crate) struct Rate {
    per_minute: NonZeroU32,
    limiter: DefaultKeyedRateLimiter<Client>,
    requests: AtomicU32,
}

impl Rate {
    pub(crate) fn new(per_minute: NonZeroU32) -> Self {
        let limiter = RateLimiter::keyed(Quota::per_minute(per_minute));
        Self {
            per_minute,
            limiter,
            requests: AtomicU32::new(0),
        }
    }

    /// The 429 response, if the client is over its limit.
    pub(crate) fn refusal(&self, client: &Client) -> Option<Response> {
        if self
            .requests
            .fetch_add(1, Ordering::Relaxed)
            .is_multiple_of(SWEEP_EVERY)
        {
            self.limiter.retain_recent();
        }
        let wait = self
            .limiter
            .check_key(client)
            .err()?
            .wait_time_from(self.limiter.clock().now());
        let (seconds, limit) = (wait.as_secs() + 1, self.per_minute);
        let failure = Code::RateLimited.because(format_args!(
            "over the limit of {limit} requests a minute: try again in {seconds} s"
        ));
        Some(([(RETRY_AFTER, seconds.to_string())], failure).into_response())
    }
}
