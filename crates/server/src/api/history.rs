//! Stored conversations and their messages.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_message::{LocalTime, Message};
use ctxmem_store::{ConversationInfo, Deleted};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::extract::{ActingUser, Body, ChatChoice, Path, Query, transcript};
use super::paging::{Page, Paging};
use super::{receipts, shapes};
use crate::admission::estimate;
use crate::app::App;
use crate::failure::Outcome;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewConversation {
    /// A free name. One is made up if none is given.
    name: Option<String>,
    project: Option<String>,
    /// A conversation in any format that ctxmem reads, as JSON or as the text of a file.
    #[schema(value_type = Value)]
    messages: Box<RawValue>,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewMessages {
    /// Messages in any format that ctxmem reads.
    #[schema(value_type = Value)]
    messages: Box<RawValue>,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
    /// Nothing is stored unless the conversation has this many messages, which makes a retry safe.
    expected_length: Option<usize>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ForkRequest {
    /// A free name for the copy. One is made up if none is given.
    name: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Messages {
    #[schema(value_type = shapes::Conversation)]
    conversation: ConversationInfo,
    #[serde(flatten)]
    #[schema(inline)]
    page: Page<StoredMessage>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StoredMessage {
    /// Its place, from 0. Its handle is `m` and the next number.
    index: usize,
    role: String,
    name: Option<String>,
    text: String,
    #[schema(value_type = Option<String>, format = DateTime)]
    timestamp: Option<LocalTime>,
    tool_calls: Vec<Call>,
    /// The message as it came.
    message: Value,
}

/// A model's call of a tool.
#[derive(Serialize, ToSchema)]
pub(super) struct Call {
    name: String,
    arguments: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct DeleteQuery {
    /// Keeps what was learned from it, unless that is scoped to it.
    keep_memories: Option<bool>,
}

impl From<&ctxmem_message::ToolCall> for Call {
    fn from(call: &ctxmem_message::ToolCall) -> Self {
        Self {
            name: call.name().to_owned(),
            arguments: call.arguments().to_owned(),
        }
    }
}

impl StoredMessage {
    fn new((index, message): (usize, Message)) -> Self {
        Self {
            index,
            role: message.role().to_string(),
            name: message.name().map(str::to_owned),
            text: message.text().to_owned(),
            timestamp: message.local_time(),
            tool_calls: message.tool_calls().iter().map(Call::from).collect(),
            message: message.to_json(),
        }
    }
}

/// List conversations, the most recently active first
#[utoipa::path(get, path = "/api/history", params(Paging), responses((status = OK, description = "A page.", body = Page<shapes::Conversation>)))]
pub(super) async fn list_conversations(
    ActingUser(user): ActingUser,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Page<ConversationInfo>>> {
    let range = paging.range()?;
    Ok(Json(
        paging.page(user.conversations(range.start, range.len()).await?),
    ))
}

/// Store a conversation
#[utoipa::path(post, path = "/api/history", request_body = NewConversation, responses((status = CREATED, description = "It is stored.", body = shapes::Conversation)))]
pub(super) async fn create_conversation(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Body(new): Body<NewConversation>,
) -> Outcome<(StatusCode, Json<ConversationInfo>)> {
    let create = async move || {
        let (messages, transaction) = (
            messages_in(&new.messages, new.chat.as_ref())?,
            user.transaction()?,
        );
        let conversation = transaction
            .user()
            .import(new.name.as_deref(), messages)
            .await?;
        conversation.set_project(new.project.as_deref()).await?;
        transaction.commit().await?;
        Ok(conversation.info().await?)
    };
    Ok((StatusCode::CREATED, Json(app.workers.fit(create).await?)))
}

/// List a conversation's messages, oldest first
#[utoipa::path(get, path = "/api/history/{conversation}", params(("conversation" = String, Path), Paging), responses((status = OK, description = "A page.", body = Messages)))]
pub(super) async fn list_messages(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Outcome<Json<Messages>> {
    let (range, conversation) = (paging.range()?, user.open(&name).await?);
    let bytes = conversation.bytes(range.clone()).await?;
    app.admission.reserve(estimate::for_reading(bytes)).await?;
    let messages = conversation.messages(range.clone()).await?;
    Ok(Json(Messages {
        page: paging.page(range.zip(messages).map(StoredMessage::new)),
        conversation: conversation.info().await?,
    }))
}

/// Append messages, without an answer
#[utoipa::path(post, path = "/api/history/{conversation}", params(("conversation" = String, Path)), request_body = NewMessages, responses((status = OK, description = "They are stored.", body = shapes::Conversation)))]
pub(super) async fn append_messages(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
    Body(new): Body<NewMessages>,
) -> Outcome<Json<ConversationInfo>> {
    let append = async move || {
        let conversation = user.open(&name).await?;
        conversation.info().await?.check_not_proxied()?;
        conversation
            .append(
                new.expected_length,
                &messages_in(&new.messages, new.chat.as_ref())?,
            )
            .await?;
        Ok(Json(conversation.info().await?))
    };
    app.workers.fit(append).await
}

/// Copy a conversation, to go on in one that a client of the proxy writes
#[utoipa::path(post, path = "/api/history/{conversation}/fork", params(("conversation" = String, Path)), request_body = ForkRequest, responses((status = CREATED, description = "The copy, which is the user's own.", body = shapes::Conversation)))]
pub(super) async fn fork_conversation(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
    Body(asked): Body<ForkRequest>,
) -> Outcome<(StatusCode, Json<ConversationInfo>)> {
    let fork = async move || {
        let source = user.open(&name).await?;
        let copy = source.fork_as_own(asked.name.as_deref()).await?;
        let length = copy.info().await?.messages;
        let last = copy.messages(length.saturating_sub(1)..length).await?;
        // A client's last reply is stored only with its next request.
        if let Some(reply) = receipts::last_reply(&user, &name, last.first()).await? {
            copy.append(Some(length), &[Message::assistant(reply)])
                .await?;
        }
        Ok(copy.info().await?)
    };
    Ok((StatusCode::CREATED, Json(app.workers.fit(fork).await?)))
}

/// Delete a conversation, its branches, and what was learned only from them
#[utoipa::path(delete, path = "/api/history/{conversation}", params(("conversation" = String, Path), DeleteQuery), responses((status = OK, description = "It is deleted.", body = shapes::Deleted)))]
pub(super) async fn delete_conversation(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Path(name): Path<String>,
    Query(asked): Query<DeleteQuery>,
) -> Outcome<Json<Deleted>> {
    // On a worker, so that the caches are emptied even if the client hangs up.
    let shared = app.clone();
    let delete = async move || {
        let conversation = user.open(&name).await?;
        let deleted = if asked.keep_memories == Some(true) {
            conversation.delete_keeping_memories().await?
        } else {
            conversation.delete().await?
        };
        shared.evict(&deleted);
        Ok(Json(deleted))
    };
    app.workers.fit(delete).await
}

pub(super) fn messages_in(json: &RawValue, chat: Option<&ChatChoice>) -> Outcome<Vec<Message>> {
    match serde_json::from_str::<[(); 0]>(json.get()) {
        Ok(_) => Ok(Vec::new()),
        Err(_) => Ok(transcript(json, chat)?.messages().to_vec()),
    }
}
