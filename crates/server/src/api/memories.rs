//! Long-term memories.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_engine::memory::{
    Decision, Forgotten, Kind, Memory, MemoryId, Note, Order, Scope, parse_expiry,
};
use ctxmem_store::{Source, User};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{Acting, Body, Path, Query, Remembering};
use super::paging::{Page, Paging};
use super::shapes;
use crate::app::App;
use crate::failure::{Failure, Outcome};

/// Of a memory's sources, the newest so many are read.
const MOST_PASSAGES: usize = 20;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Wanted {
    /// Searches for this plain text.
    q: Option<String>,
    /// fact, preference, rule or decision.
    #[param(value_type = Option<String>)]
    kind: Option<Kind>,
    /// user, project:NAME or conversation:NAME.
    #[param(value_type = Option<String>)]
    scope: Option<Scope>,
    /// Includes superseded and expired memories.
    history: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewMemory {
    text: String,
    /// fact, preference, rule or decision. It is guessed if it is not given.
    #[schema(value_type = Option<String>)]
    kind: Option<Kind>,
    /// user, which is the default, project:NAME or conversation:NAME.
    #[schema(value_type = Option<String>)]
    scope: Option<Scope>,
    /// Puts it in every context.
    pinned: Option<bool>,
    #[schema(minimum = 0, maximum = 1)]
    importance: Option<f32>,
    /// A span such as 12h or 30d, a date, or a time.
    expires: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MemoryEdit {
    /// The new wording. The old one stays in its history.
    text: Option<String>,
    pinned: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Thoroughness {
    /// Erases its words from the log too, and does not only hide them.
    purge: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Lineage {
    #[schema(value_type = shapes::Memory)]
    memory: Memory,
    /// What it superseded, newest first.
    #[schema(value_type = Vec<shapes::Memory>)]
    predecessors: Vec<Memory>,
    /// Where it was said.
    #[schema(inline)]
    passages: Vec<Passage>,
}

#[derive(Serialize, ToSchema)]
struct Passage {
    conversation: String,
    /// The message's index.
    message: usize,
    text: String,
}

/// List memories, newest first, or search them
#[utoipa::path(get, path = "/api/memories", params(Wanted, Paging), responses((status = OK, description = "A page.", body = Page<shapes::Memory>)))]
pub(super) async fn list_memories(
    Remembering(memory): Remembering,
    Query(wanted): Query<Wanted>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<Memory>>> {
    let mut filter = memory.current();
    filter = wanted
        .kind
        .into_iter()
        .fold(filter, |filter, kind| filter.kind(kind));
    filter = wanted
        .scope
        .into_iter()
        .fold(filter, |filter, scope| filter.scope(scope));
    if wanted.history == Some(true) {
        filter = filter.with_history();
    }
    let Some(query) = wanted.q.filter(|query| !query.trim().is_empty()) else {
        let range = paging.range()?;
        return Ok(Json(
            paging.page(
                memory
                    .list(&filter, Order::Newest, range.start, range.len())
                    .await?,
            ),
        ));
    };
    let range = paging.range_of_matches()?;
    let found = memory.search(&query, &filter, range.end).await?;
    Ok(Json(
        paging.page(
            found
                .into_iter()
                .skip(range.start)
                .map(|found| found.memory),
        ),
    ))
}

/// Remember a text, which merges with a duplicate and supersedes what it replaces
#[utoipa::path(post, path = "/api/memories", request_body = NewMemory, responses((status = CREATED, description = "What became of it.", body = shapes::Decision)))]
pub(super) async fn add_memory(
    State(app): State<Arc<App>>,
    Remembering(memory): Remembering,
    Body(new): Body<NewMemory>,
) -> Outcome<(StatusCode, Json<Decision>)> {
    let expires = new
        .expires
        .map(|when| parse_expiry(&when, memory.now()))
        .transpose()?;
    let mut note = Note::new(new.text).pinned(new.pinned == Some(true));
    note = new.kind.into_iter().fold(note, Note::kind);
    note = new.scope.into_iter().fold(note, Note::scope);
    note = new.importance.into_iter().fold(note, Note::importance);
    note = expires.into_iter().fold(note, Note::expires);
    let decision = app
        .workers
        .fit(async move || Ok(memory.add(note).await?))
        .await?;
    Ok((StatusCode::CREATED, Json(decision)))
}

/// Read a memory with its sources and history
#[utoipa::path(get, path = "/api/memories/{id}", params(("id" = u64, Path)), responses((status = OK, description = "The memory.", body = Lineage)))]
pub(super) async fn get_memory(
    Acting(user): Acting,
    Remembering(memory): Remembering,
    Path(id): Path<u64>,
) -> Outcome<Json<Lineage>> {
    let found = memory.get(MemoryId::new(id)).await?;
    let (sources, mut passages) = (&found.memory.sources, Vec::new());
    for source in &sources[sources.len().saturating_sub(MOST_PASSAGES)..] {
        passages.extend(passage(&user, source).await?);
    }
    Ok(Json(Lineage {
        memory: found.memory,
        predecessors: found.predecessors,
        passages,
    }))
}

async fn passage(user: &User, source: &Source) -> Outcome<Option<Passage>> {
    let conversation = user.open(&source.conversation).await?;
    let messages = conversation
        .messages(source.message..source.message + 1)
        .await?;
    Ok(messages.first().map(|message| Passage {
        conversation: source.conversation.clone(),
        message: source.message,
        text: message
            .text()
            .get(source.span.clone())
            .unwrap_or(message.text())
            .to_owned(),
    }))
}

/// Reword, pin or unpin a memory
#[utoipa::path(patch, path = "/api/memories/{id}", params(("id" = u64, Path)), request_body = MemoryEdit, responses((status = OK, description = "The memory as it is now.", body = shapes::Memory)))]
pub(super) async fn edit_memory(
    State(app): State<Arc<App>>,
    Remembering(memory): Remembering,
    Path(id): Path<u64>,
    Body(edit): Body<MemoryEdit>,
) -> Outcome<Json<Memory>> {
    if edit.text.is_none() && edit.pinned.is_none() {
        return Err(Failure::invalid("give text, pinned or both"));
    }
    let change = async move || {
        let changed = memory.change(MemoryId::new(id), edit.text.as_deref(), edit.pinned);
        Ok(Json(changed.await?))
    };
    app.workers.fit(change).await
}

/// Erase a memory, and hide its words in the stored conversations
#[utoipa::path(delete, path = "/api/memories/{id}", params(("id" = u64, Path), Thoroughness), responses((status = OK, description = "What was forgotten.", body = shapes::Forgotten)))]
pub(super) async fn forget_memory(
    State(app): State<Arc<App>>,
    Remembering(memory): Remembering,
    Path(id): Path<u64>,
    Query(how): Query<Thoroughness>,
) -> Outcome<Json<Forgotten>> {
    let forget = async move || {
        Ok(Json(
            memory
                .forget(MemoryId::new(id), how.purge == Some(true))
                .await?,
        ))
    };
    app.workers.fit(forget).await
}
