//! A conversation's working state.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_context::{StatePart, WorkingState};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{ActingUser, Body, HeaderOptions, Path};
use crate::app::App;
use crate::failure::Outcome;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewState {
    /// The whole state. It may take up to half the budget.
    markdown: String,
}

/// What stands at the front of every context, and is never compacted.
#[derive(Serialize, ToSchema)]
#[schema(as = WorkingState)]
pub(super) struct Shown {
    markdown: String,
    /// The entries under goal, constraints, findings, done, todo and next.
    parts: BTreeMap<&'static str, Vec<String>>,
}

fn shown(state: &WorkingState) -> Json<Shown> {
    let entries = |&part: &StatePart| {
        (
            part.as_str(),
            state.items(part).into_iter().map(str::to_owned).collect(),
        )
    };
    Json(Shown {
        markdown: state.to_string(),
        parts: StatePart::ALL.iter().map(entries).collect(),
    })
}

/// Read the working state
#[utoipa::path(get, path = "/api/state/{conversation}", params(("conversation" = String, Path)), responses((status = OK, description = "The state.", body = Shown)))]
pub(super) async fn get_state(
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
) -> Outcome<Json<Shown>> {
    let info = user.open(&name).await?.info().await?;
    Ok(shown(&WorkingState::parse(&info.state)))
}

/// Replace the working state
#[utoipa::path(put, path = "/api/state/{conversation}", params(("conversation" = String, Path)), request_body = NewState, responses((status = OK, description = "It is stored.", body = Shown)))]
pub(super) async fn set_state(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
    HeaderOptions(options): HeaderOptions,
    Body(new): Body<NewState>,
) -> Outcome<Json<Shown>> {
    let agent = options.apply_to(&app.agent);
    let set = async move || {
        let state = WorkingState::parse(&new.markdown);
        agent
            .resume(user.name(), &name)
            .await?
            .set_state(&state)
            .await?;
        Ok(shown(&state))
    };
    app.workers.fit(set).await
}
