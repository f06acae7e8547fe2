//! The request log, and the savings that it adds up to.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_engine::memory::parse_time_zone;
use ctxmem_engine::{Savings, SavingsReport};
use ctxmem_message::Timestamp;
use ctxmem_store::{LoggedRequest, RequestFilter, RequestOutcome, RequestSource};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Path, Query};
use super::paging::{Page, Paging};
use super::shapes;
use crate::app::App;
use crate::failure::Outcome;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Selection {
    /// Those with this `x-ctxmem-run`.
    run: Option<String>,
    project: Option<String>,
    conversation: Option<String>,
    /// Those from this time on.
    #[param(value_type = Option<String>, format = DateTime)]
    since: Option<Timestamp>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Narrowing {
    /// running, answered, failed, refused, cancelled or unknown.
    #[param(value_type = Option<String>)]
    outcome: Option<RequestOutcome>,
    /// proxy or chat.
    #[param(value_type = Option<String>)]
    source: Option<RequestSource>,
    /// Plain text in the question, conversation, project, model or error.
    q: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Days {
    /// Where days start: a name such as Europe/Lisbon, or an offset. The default is UTC.
    timezone: Option<String>,
}

/// One request to a model.
#[derive(Serialize, ToSchema)]
pub(super) struct RequestEntry {
    #[serde(flatten)]
    #[schema(value_type = shapes::LoggedRequest)]
    request: LoggedRequest,
    /// Null unless it came through the proxy and has ended.
    #[schema(value_type = Option<shapes::Savings>)]
    savings: Option<Savings>,
}

impl RequestEntry {
    fn new(request: LoggedRequest, app: &App) -> Self {
        let counts = request.source == Some(RequestSource::Proxy)
            && request.outcome != RequestOutcome::Running;
        let savings = counts.then(|| Savings::of(&request, &app.prices));
        Self { request, savings }
    }
}

impl From<Selection> for RequestFilter {
    fn from(selection: Selection) -> Self {
        Self {
            run: selection.run,
            project: selection.project,
            conversation: selection.conversation,
            since: selection.since,
            ..Self::default()
        }
    }
}

/// List requests to models, newest first
#[utoipa::path(get, path = "/api/requests", params(Selection, Narrowing, Paging), responses((status = OK, description = "A page.", body = Page<RequestEntry>)))]
pub(super) async fn list_requests(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Query(selection): Query<Selection>,
    Query(narrowing): Query<Narrowing>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<RequestEntry>>> {
    let filter = RequestFilter {
        outcome: narrowing.outcome,
        source: narrowing.source,
        text: narrowing.q,
        ..selection.into()
    };
    let range = paging.range()?;
    let requests = user.requests(&filter, range.start, range.len()).await?;
    let entry = |request| RequestEntry::new(request, &app);
    Ok(Json(paging.page(requests.into_iter().map(entry))))
}

/// Read one request
#[utoipa::path(get, path = "/api/requests/{id}", params(("id" = String, Path)), responses((status = OK, description = "The request.", body = RequestEntry)))]
pub(super) async fn get_request(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(id): Path<String>,
) -> Outcome<Json<RequestEntry>> {
    Ok(Json(RequestEntry::new(user.request(&id).await?, &app)))
}

/// Add up what the proxy saved, by day and project
#[utoipa::path(get, path = "/api/savings", params(Selection, Days), responses((status = OK, description = "The savings.", body = shapes::SavingsReport)))]
pub(super) async fn savings(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Query(selection): Query<Selection>,
    Query(days): Query<Days>,
) -> Outcome<Json<SavingsReport>> {
    let zone = days.timezone.as_deref().map(parse_time_zone).transpose()?;
    let (filter, zone) = (selection.into(), zone.unwrap_or(TimeZone::UTC));
    let report = SavingsReport::read(&user, &filter, &app.prices, &zone).await?;
    Ok(Json(report))
}
