//! Long-term memories.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_engine::memory::{Decision, Forgotten, Memory, MemoryId, Metadata, Note, Order};
use ctxmem_store::{Source, User};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Body, Path, Query, UserMemory};
use super::paging::{Page, Paging};
use super::shapes;
use crate::app::App;
use crate::failure::{Failure, Outcome};

/// Only this many of a memory's newest sources are read, since each costs a query.
const MAX_PASSAGES: usize = 20;
const COUNTED_MATCHES: usize = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct MemoryQuery {
    /// Searches for this plain text.
    q: Option<String>,
    /// fact, preference, rule or decision.
    kind: Option<String>,
    /// user, project:NAME or conversation:NAME.
    scope: Option<String>,
    /// Includes superseded and expired memories.
    history: Option<bool>,
    /// Only pinned ones, or only the others.
    pinned: Option<bool>,
    /// Only those with these fields, as a JSON object.
    metadata: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Memories {
    #[serde(flatten)]
    #[schema(value_type = Page<shapes::Memory>)]
    page: Page<Memory>,
    /// How many there are on all pages. Of a search, at most 500 are counted.
    total: usize,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewMemory {
    text: String,
    /// fact, preference, rule or decision. It is guessed if it is not given.
    kind: Option<String>,
    /// user, which is the default, project:NAME or conversation:NAME.
    scope: Option<String>,
    /// Puts it in every context.
    pinned: Option<bool>,
    #[schema(minimum = 0, maximum = 1)]
    importance: Option<f32>,
    /// A span such as 12h or 30d, a date, a time, or never.
    expires: Option<String>,
    #[schema(value_type = Option<shapes::Metadata>)]
    metadata: Option<Metadata>,
    /// The memories that it takes the place of.
    replaces: Option<Vec<u64>>,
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
pub(super) struct ForgetQuery {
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
#[utoipa::path(get, path = "/api/memories", params(MemoryQuery, Paging), responses((status = OK, description = "A page.", body = Memories)))]
pub(super) async fn list_memories(
    UserMemory(memory): UserMemory,
    Query(wanted): Query<MemoryQuery>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Memories>> {
    let mut filter = memory.current();
    if let Some(kind) = wanted.kind {
        filter = filter.kind(kind.parse()?);
    }
    if let Some(scope) = wanted.scope {
        filter = filter.scope(scope.parse()?);
    }
    if let Some(pinned) = wanted.pinned {
        filter = filter.pinned(pinned);
    }
    if let Some(json) = &wanted.metadata {
        let fields = serde_json::from_str(json).map_err(|cause| {
            Failure::invalid(format_args!("metadata is a JSON object of fields: {cause}"))
        });
        filter = filter.metadata(fields?);
    }
    if wanted.history == Some(true) {
        filter = filter.with_history();
    }
    let Some(query) = wanted.q.filter(|query| !query.trim().is_empty()) else {
        let range = paging.range()?;
        let listed = memory.list(&filter, Order::Newest, range.start, range.len());
        let (page, total) = (paging.page(listed.await?), memory.count(&filter).await?);
        return Ok(Json(Memories { page, total }));
    };
    let range = paging.range_of_matches()?;
    let found = memory.search(&query, &filter, range.end.max(COUNTED_MATCHES));
    let found = found.await?;
    let total = found.len().min(COUNTED_MATCHES);
    let page = paging.page(found.into_iter().skip(range.start).map(|hit| hit.memory));
    Ok(Json(Memories { page, total }))
}

/// Remember a text as it is given. It merges only with equal text
#[utoipa::path(post, path = "/api/memories", request_body = NewMemory, responses((status = CREATED, description = "What became of it.", body = shapes::Decision)))]
pub(super) async fn add_memory(
    State(app): State<Arc<App>>,
    UserMemory(memory): UserMemory,
    Body(new): Body<NewMemory>,
) -> Outcome<(StatusCode, Json<Decision>)> {
    let mut note = Note::new(new.text)
        .pinned(new.pinned == Some(true))
        .scope(new.scope.as_deref().unwrap_or("user").parse()?)
        .metadata(new.metadata.unwrap_or_default())
        .expires_as(new.expires.as_deref().unwrap_or("never"), memory.now())?;
    if let Some(kind) = new.kind {
        note = note.kind(kind.parse()?);
    }
    if let Some(importance) = new.importance {
        note = note.importance(importance);
    }
    for id in new.replaces.unwrap_or_default() {
        note = note.replaces(MemoryId::new(id));
    }
    let decision = app
        .workers
        .fit(async move || Ok(memory.add(note).await?))
        .await?;
    Ok((StatusCode::CREATED, Json(decision)))
}

/// Read a memory with its sources and history
#[utoipa::path(get, path = "/api/memories/{id}", params(("id" = u64, Path)), responses((status = OK, description = "The memory.", body = Lineage)))]
pub(super) async fn get_memory(
    ActingUser(user): ActingUser,
    UserMemory(memory): UserMemory,
    Path(id): Path<String>,
) -> Outcome<Json<Lineage>> {
    let found = memory.get(id.parse()?).await?;
    let (sources, mut passages) = (&found.memory.sources, Vec::new());
    for source in &sources[sources.len().saturating_sub(MAX_PASSAGES)..] {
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
    UserMemory(memory): UserMemory,
    Path(id): Path<String>,
    Body(edit): Body<MemoryEdit>,
) -> Outcome<Json<Memory>> {
    if edit.text.is_none() && edit.pinned.is_none() {
        return Err(Failure::invalid("give text, pinned or both"));
    }
    let change = async move || {
        let changed = memory.change(id.parse()?, edit.text.as_deref(), edit.pinned);
        Ok(Json(changed.await?))
    };
    app.workers.fit(change).await
}

/// Erase a memory, and hide its words in the stored conversations
#[utoipa::path(delete, path = "/api/memories/{id}", params(("id" = u64, Path), ForgetQuery), responses((status = OK, description = "What was forgotten.", body = shapes::Forgotten)))]
pub(super) async fn forget_memory(
    State(app): State<Arc<App>>,
    UserMemory(memory): UserMemory,
    Path(id): Path<String>,
    Query(how): Query<ForgetQuery>,
) -> Outcome<Json<Forgotten>> {
    let forget = async move || {
        let purge = how.purge == Some(true);
        Ok(Json(memory.forget(id.parse()?, purge).await?))
    };
    app.workers.fit(forget).await
}
