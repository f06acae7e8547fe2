//! Finding what was said, and reading the original.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_context::Handle;
use ctxmem_engine::{Portion, Reference};
use ctxmem_message::LocalTime;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Body, ChatChoice, Query, transcript};
use super::fit::messages;
use super::paging::{Page, Paging};
use super::receipts;
use crate::admission::estimate;
use crate::app::App;
use crate::failure::{Failure, Outcome};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct SearchQuery {
    /// Plain text, with no operators.
    q: String,
    /// Searches this conversation alone.
    conversation: Option<String>,
}

/// The best passage of a message that matches.
#[derive(Serialize, ToSchema)]
pub(super) struct Match {
    /// For `/api/expand`.
    handle: String,
    conversation: String,
    index: usize,
    role: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    timestamp: Option<LocalTime>,
    text: String,
    score: f32,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ExpandQuery {
    /// Such as `m12.kqa`, `m3-40`, `a2.v1` or `trip/m12`.
    handle: String,
    /// Needed unless the handle names one, or a receipt is given.
    conversation: Option<String>,
    /// Reads the messages as this receipt's request had them, whatever was edited since.
    receipt: Option<String>,
    /// Only these lines, such as `20-60`.
    lines: Option<String>,
    /// Only the lines that match.
    search: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExpandRequest {
    /// The one that `/api/fit` or `/api/compare` was given.
    #[schema(value_type = Value)]
    transcript: Box<RawValue>,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
    /// Likewise.
    query: Option<String>,
    handle: String,
    lines: Option<String>,
    search: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Original {
    /// Exactly the original if it was read whole, and numbered lines otherwise.
    text: String,
    /// That a newer version exists, or that no line matched.
    notice: Option<String>,
}

/// Search the stored messages, best first
#[utoipa::path(get, path = "/api/search", params(SearchQuery, Paging), responses((status = OK, description = "A page.", body = Page<Match>)))]
pub(super) async fn search(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Query(asked): Query<SearchQuery>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<Match>>> {
    let (range, within) = (paging.range_of_matches()?, asked.conversation.as_deref());
    let search = app.agent.engine().search();
    let found = search
        .conversations(&user, within, &asked.q, range.end)
        .await?;
    Ok(Json(paging.page(found.into_iter().skip(range.start).map(
        |found| Match {
            handle: Reference::of_found(&found).to_string(),
            index: found.index,
            role: found.message.role().to_string(),
            timestamp: found.message.local_time(),
            conversation: found.conversation,
            text: found.text,
            score: found.score,
        },
    ))))
}

/// Read the original behind a handle
#[utoipa::path(get, path = "/api/expand", params(ExpandQuery), responses((status = OK, description = "The original.", body = Original)))]
pub(super) async fn expand(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Query(asked): Query<ExpandQuery>,
) -> Outcome<Json<Original>> {
    let reference: Reference = asked.handle.parse()?;
    let portion = Portion::chosen(asked.lines.as_deref(), asked.search.as_deref())?;
    let mut conversation = asked.conversation;
    if let (Some(id), None) = (&asked.receipt, reference.conversation()) {
        let stored = user.receipt(id).await?;
        if let Some(handle) = reference.messages()
            && let Some(whole) = receipts::expand_as_sent(&app, &user, &stored, handle).await?
        {
            let text = portion.of(whole)?;
            let notice = portion.notice(&text);
            return Ok(Json(Original { text, notice }));
        }
        conversation = Some(stored.conversation);
    }
    let name = reference.conversation().or(conversation.as_deref());
    let name = name.ok_or_else(|| Failure::invalid("give the handle's conversation"))?;
    let conversation = user.open(name).await?;
    if let Some(range) = reference.messages().map(|handle| handle.range()) {
        let bytes = conversation.bytes(range).await?;
        app.admission.reserve(estimate::for_reading(bytes)).await?;
    }
    let reading = reference.read(&user, &conversation, &portion).await?;
    Ok(Json(Original {
        text: reading.text,
        notice: reading.notice,
    }))
}

/// Read the original behind a handle, from a transcript that is not stored
#[utoipa::path(post, path = "/api/expand", request_body = ExpandRequest, responses((status = OK, description = "The original.", body = Original)))]
pub(super) async fn expand_transcript(
    State(app): State<Arc<App>>,
    Body(asked): Body<ExpandRequest>,
) -> Outcome<Json<Original>> {
    let portion = Portion::chosen(asked.lines.as_deref(), asked.search.as_deref())?;
    let handle: Handle = asked.handle.parse()?;
    let expand = async move || {
        let messages = messages(
            transcript(&asked.transcript, asked.chat.as_ref())?.messages(),
            asked.query,
        );
        let text = portion.of(handle.expand_to_text(&messages)?)?;
        let notice = portion.notice(&text);
        Ok(Json(Original { text, notice }))
    };
    app.workers.fit(expand).await
}
