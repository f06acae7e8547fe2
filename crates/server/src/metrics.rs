//! Counts and times, for Prometheus.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use ctxmem_engine::Spending;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::app::App;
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
    registry: Registry,
}

impl Default for Metrics {
    fn default() -> Self {
        fn added<M: Metric + Clone>(to: &mut Registry, name: &str, help: &str, metric: M) -> M {
            to.register(name, help, metric.clone());
            metric
        }
        let seconds: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 12));
        let mut registry = Registry::with_prefix("ctxmem");
        let all = &mut registry;
        Self {
            requests: added(all, "requests", "Requests answered", Family::default()),
            response_seconds: added(
                all,
                "response_seconds",
                "Time until a response's headers",
                Family::new_with_constructor(seconds),
            ),
            tokens_before: added(
                all,
                "tokens_before",
                "Prompt tokens before fitting",
                Family::default(),
            ),
            tokens_after: added(
                all,
                "tokens_after",
                "Prompt tokens after fitting",
                Family::default(),
            ),
            memory_bytes: added(
                all,
                "memory_bytes",
                "Memory that requests have reserved and caches hold",
                Family::default(),
            ),
            learning_calls: added(
                all,
                "learning_calls",
                "Calls to the model that learns",
                Counter::default(),
            ),
            learning_tokens: added(
                all,
                "learning_tokens",
                "Tokens of those calls",
                Family::default(),
            ),
            learning_waiting: added(
                all,
                "learning_waiting",
                "Messages that wait for the model to learn from them",
                Gauge::default(),
            ),
            fit_seconds: added(
                all,
                "fit_seconds",
                "Time to store and fit a proxied request",
                seconds(),
            ),
            refits: added(
                all,
                "refits",
                "Requests fitted again after the provider found them too long",
                Counter::default(),
            ),
            lookups: added(
                all,
                "lookups",
                "Rounds of search and expand calls that the proxy answered",
                Counter::default(),
            ),
            registry,
        }
    }
}

impl Metrics {
    pub(crate) fn count_tokens(&self, source: &str, before: usize, after: usize) {
        let labels = vec![("source", source.to_owned())];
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
        let mut text = String::new();
        encode(&mut text, &self.registry).map_err(|cause| Code::Internal.because(cause))?;
        Ok(text)
    }
}

/// Counts a request under its route's pattern, since its path may hold a name.
pub(crate) async fn measure(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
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
    app.metrics
        .response_seconds
        .get_or_create(&labels)
        .observe(time.as_secs_f64());
    labels.push(("status", status.to_string()));
    app.metrics.requests.get_or_create(&labels).inc();
    response
}
