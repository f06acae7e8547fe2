//! Counts and times, for Prometheus.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use ctxmem_engine::{SentContext, Spending};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::failure::{Code, Outcome};

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;

pub(crate) struct Metrics {
    requests: Family<Labels, Counter>,
    response_seconds: Family<Labels, Histogram>,
    tokens_before: Family<Labels, Counter>,
    tokens_after: Family<Labels, Counter>,
    memory_bytes: Family<Labels, Gauge>,
    learning_calls: Counter,
    learning_tokens: Family<Labels, Counter>,
    learning_waiting: Gauge,
    pub fit_seconds: Histogram,
    pub refits: Counter,
    pub lookups: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 12));
        Self {
            requests: Family::default(),
            response_seconds: Family::new_with_constructor(seconds),
            tokens_before: Family::default(),
            tokens_after: Family::default(),
            memory_bytes: Family::default(),
            learning_calls: Counter::default(),
            learning_tokens: Family::default(),
            learning_waiting: Gauge::default(),
            fit_seconds: seconds(),
            refits: Counter::default(),
            lookups: Counter::default(),
        }
    }
}

impl Metrics {
    pub(crate) fn count_tokens(&self, sent: &SentContext) {
        let (before, after) = (sent.receipt.original_tokens, sent.receipt.tokens);
        let labels = vec![("source", sent.source.to_owned())];
        self.tokens_before
            .get_or_create(&labels)
            .inc_by(before as u64);
        self.tokens_after
            .get_or_create(&labels)
            .inc_by(after as u64);
    }

    pub(crate) fn set_memory(&self, parts: &[(&str, usize)]) {
        for &(part, bytes) in parts {
            let labels = vec![("part", part.to_owned())];
            self.memory_bytes.get_or_create(&labels).set(bytes as i64);
        }
    }

    pub(crate) fn set_learning(&self, spending: Spending, waiting: usize) {
        let raise = |counter: &Counter, to: usize| {
            counter.inner().fetch_max(to as u64, Ordering::Relaxed);
        };
        raise(&self.learning_calls, spending.calls);
        for (kind, tokens) in [
            ("prompt", spending.prompt_tokens),
            ("completion", spending.completion_tokens),
        ] {
            raise(
                &self
                    .learning_tokens
                    .get_or_create(&vec![("kind", kind.to_owned())]),
                tokens,
            );
        }
        self.learning_waiting.set(waiting as i64);
    }

    pub(crate) fn text(&self) -> Outcome<String> {
        let mut registry = Registry::with_prefix("ctxmem");
        // A metric is named after its field.
        macro_rules! register {
            ($($field:ident: $help:literal,)*) => {
                $(registry.register(stringify!($field), $help, self.$field.clone());)*
            };
        }
        register! {
            requests: "Requests answered",
            response_seconds: "Time until a response's headers",
            tokens_before: "Prompt tokens before fitting",
            tokens_after: "Prompt tokens after fitting",
            memory_bytes: "Memory that requests have reserved and caches hold",
            learning_calls: "Calls to the model that learns",
            learning_tokens: "Tokens of those calls",
            learning_waiting: "Messages that wait for the model to learn from them",
            fit_seconds: "Time to store and fit a proxied request",
            refits: "Requests fitted again after the provider found them too long",
            lookups: "Rounds of search and expand calls that the proxy answered",
        }
        let mut text = String::new();
        encode(&mut text, &registry).map_err(|cause| Code::Internal.because(cause))?;
        Ok(text)
    }
}

/// Counts a request under its route's pattern, since its path may hold a name.
pub(crate) async fn measure(
    State(metrics): State<Arc<Metrics>>,
    request: Request,
    next: Next,
) -> Response {
    let route = request
        .extensions()
        .get()
        .map_or("other", MatchedPath::as_str)
        .to_owned();
    let (method, start) = (request.method().clone(), Instant::now());
    let response = next.run(request).await;
    let (status, time) = (response.status().as_u16(), start.elapsed());
    tracing::debug!("{method} {route}: {status} after {time:.0?}");
    let mut labels = vec![("route", route)];
    metrics
        .response_seconds
        .get_or_create(&labels)
        .observe(time.as_secs_f64());
    labels.push(("status", status.to_string()));
    metrics.requests.get_or_create(&labels).inc();
    response
}
