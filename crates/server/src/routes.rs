//! Every route, and what stands in front of it.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::{from_fn, from_fn_with_state, map_request};
use axum::response::IntoResponse;
use axum::routing::{any, get};
use axum::{Json, Router};
use ctxmem_store::Error;
use http::header::CONTENT_TYPE;
use http::{Method, Uri};
use serde_json::{Value, json};

use crate::app::App;
use crate::failure::{Code, Failure, Outcome};
use crate::{access, admission, api, metrics, page, proxy};

pub(crate) fn all(app: &Arc<App>) -> Router {
    let (api, document) = api::routes();
    let needing_a_key = api
        .route("/v1/{*rest}", any(proxy::forward))
        .route("/metrics", get(prometheus))
        .route_layer(from_fn(admission::hold))
        .route_layer(from_fn_with_state(app.gate.clone(), access::require_key));
    let routes = needing_a_key
        .route("/", get(page::file))
        .route("/web/{*file}", get(page::file))
        .route("/api/openapi.json", get(Json(document)))
        .route("/healthz", get(health))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method);
    let routes: Router = access::guard(routes, &app.gate)
        .layer(from_fn_with_state(app.metrics.clone(), metrics::measure))
        .with_state(app.clone());
    // The path has to change before a route is chosen.
    let lift = |request: Request| async { ctxmem_proxy::lift_path_options(request) };
    Router::new()
        .fallback_service(routes)
        .layer(map_request(lift))
}

async fn health(State(app): State<Arc<App>>) -> Outcome<Json<Value>> {
    // Anyone may ask, so the cause goes to the log alone.
    app.agent.store().check().await.map_err(|cause| {
        tracing::warn!("{cause}");
        Code::Unavailable.because(match cause {
            Error::Busy => "the database cannot be written: another write is holding it",
            Error::Disk(_) => "the database cannot be written: its disk is full or failing",
            Error::Unreachable { .. } => "the database does not answer",
            _ => "the database cannot be written",
        })
    })?;
    Ok(Json(json!({"status": "ok"})))
}

async fn prometheus(State(app): State<Arc<App>>) -> Outcome<impl IntoResponse> {
    // The other figures matter most when the store is down.
    let waiting = app.agent.store().waiting().await.unwrap_or_default();
    app.metrics.set_learning(
        app.agent.learning_spending().unwrap_or_default(),
        waiting.iter().map(|(_, messages)| messages).sum(),
    );
    app.metrics.set_memory(&[
        ("requests", app.admission.reserved_bytes()),
        ("proxy_cache", app.relay.cached_bytes()),
        ("chat_cache", app.sessions.bytes()),
        ("vector_cache", app.agent.engine().cached_bytes()),
    ]);
    Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], app.metrics.text()?))
}

async fn unknown(uri: Uri) -> Failure {
    Code::NotFound.because(format_args!(
        "there is no route {}: the proxy is under /v1, and /api/openapi.json lists the API",
        uri.path()
    ))
}

async fn wrong_method(method: Method, uri: Uri) -> Failure {
    Code::MethodNotAllowed.because(format_args!("{} does not take {method}", uri.path()))
}
