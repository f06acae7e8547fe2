//! The receipts of the contexts that were sent.

use axum::Json;
use ctxmem_context::Handle;
use ctxmem_engine::SentMessages;
use ctxmem_message::{Message, Role, Timestamp};
use ctxmem_store::{RequestOutcome, StoredReceipt, User};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Path, Query};
use super::paging::{Page, Paging};
use super::shapes;
use crate::admission::estimate;
use crate::app::App;
use crate::failure::{Code, Outcome};

const NOT_KEPT: &str = "[the client has replaced this message, and this form of it is not kept]";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ReceiptQuery {
    /// Lists this conversation's alone.
    conversation: Option<String>,
}

/// The figures of one context.
#[derive(Serialize, ToSchema)]
pub(super) struct ReceiptEntry {
    id: String,
    conversation: String,
    #[schema(value_type = String, format = DateTime)]
    created: Timestamp,
    #[serde(flatten)]
    #[schema(inline)]
    figures: Figures,
}

/// Where a context was sent from.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Source {
    Proxy,
    Chat,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Figures {
    #[schema(inline)]
    source: Source,
    /// The model that the request named.
    model: Option<String>,
    strategy: String,
    budget: usize,
    /// The size of the context.
    tokens: usize,
    /// The size of the whole conversation.
    original_tokens: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Details {
    #[schema(value_type = shapes::Receipt)]
    receipt: Value,
    /// The model's text, once it has ended.
    reply: Option<String>,
    /// The usage as it was reported.
    #[schema(value_type = Option<Object>)]
    usage: Option<Value>,
}

/// One context, and what came of it.
#[derive(Serialize, ToSchema)]
pub(super) struct ReceiptRecord {
    #[serde(flatten)]
    entry: ReceiptEntry,
    #[serde(flatten)]
    #[schema(inline)]
    details: Details,
}

fn read<T: DeserializeOwned>(stored: &StoredReceipt) -> Outcome<T> {
    serde_json::from_str(&stored.body).map_err(|cause| {
        Code::Internal.because(format_args!(
            "the receipt {} is damaged: {cause}",
            stored.id
        ))
    })
}

fn entry(stored: StoredReceipt) -> Outcome<ReceiptEntry> {
    let figures = read(&stored)?;
    Ok(ReceiptEntry {
        id: stored.id,
        conversation: stored.conversation,
        created: stored.created,
        figures,
    })
}

/// List receipts, newest first
#[utoipa::path(get, path = "/api/receipts", params(ReceiptQuery, Paging), responses((status = OK, description = "A page.", body = Page<ReceiptEntry>)))]
pub(super) async fn list_receipts(
    ActingUser(user): ActingUser,
    Query(asked): Query<ReceiptQuery>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<ReceiptEntry>>> {
    let range = paging.range()?;
    let stored = user
        .receipts(asked.conversation.as_deref(), range.start, range.len())
        .await?;
    let entries: Vec<_> = stored.into_iter().map(entry).collect::<Outcome<_>>()?;
    Ok(Json(paging.page(entries)))
}

/// Read a receipt
#[utoipa::path(get, path = "/api/receipts/{id}", params(("id" = String, Path)), responses((status = OK, description = "The receipt.", body = ReceiptRecord)))]
pub(super) async fn get_receipt(
    ActingUser(user): ActingUser,
    Path(id): Path<String>,
) -> Outcome<Json<ReceiptRecord>> {
    let stored = user.receipt(&id).await?;
    Ok(Json(ReceiptRecord {
        details: read(&stored)?,
        entry: entry(stored)?,
    }))
}

/// What a stored receipt says of its request's history. Those of the chat, and older ones, say nothing.
#[derive(Deserialize)]
struct History {
    #[serde(default)]
    messages: SentMessages,
    reply: Option<String>,
}

/// The text of the messages that `handle` named in the receipt's request, if the receipt tells.
pub(super) async fn expand_as_sent(
    app: &App,
    user: &User,
    stored: &StoredReceipt,
    handle: Handle,
) -> Outcome<Option<String>> {
    let History { messages: sent, .. } = read(stored)?;
    if sent.is_empty() {
        return Ok(None);
    }
    let (conversation, mut found) = (user.open(&stored.conversation).await?, Vec::new());
    // Mostly they are still in their places.
    for within in [handle.range(), 0..usize::MAX] {
        let bytes = conversation.bytes(within.clone()).await?;
        app.admission.reserve(estimate::for_reading(bytes)).await?;
        found = sent.find(handle.range(), &conversation, within).await?;
        if found.iter().all(Option::is_some) {
            break;
        }
    }
    let has_ends = [found.first(), found.last()].map(|end| end.is_some_and(Option::is_some));
    let or_note = |found: Option<Message>| found.unwrap_or_else(|| Message::system(NOT_KEPT));
    let messages = Vec::from_iter(found.into_iter().map(or_note));
    if has_ends == [true; 2] {
        handle.check(&messages)?;
    }
    Ok(Some(handle.to_text(&messages)))
}

/// The model's whole answer to the newest request of a conversation, if that ended with `last`.
pub(super) async fn last_reply(
    user: &User,
    conversation: &str,
    last: Option<&Message>,
) -> Outcome<Option<String>> {
    let newest = user.receipts(Some(conversation), 0, 1).await?.pop();
    let (Some(stored), Some(last)) = (newest, last) else {
        return Ok(None);
    };
    let History { messages, reply } = read(&stored)?;
    let request = user.request(&stored.id).await;
    let is_whole = request.is_ok_and(|request| request.outcome == RequestOutcome::Answered);
    Ok(reply.filter(|_| is_whole && last.role() != Role::Assistant && messages.ends_with(last)))
}
