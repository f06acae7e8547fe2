//! Memory for apps that call the model themselves: adding messages, and getting what to send.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_context::{MemoryBlock, Receipt};
use ctxmem_engine::memory::{Added, LongTermMemory, Metadata, Place};
use ctxmem_message::{Dialect, Rendered};
use ctxmem_proxy::Options;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::chat::PRIVATE;
use super::extract::{ActingUser, Body, ChatChoice, HeaderOptions, UserMemory};
use super::history::messages_in;
use super::shapes;
use crate::app::App;
use crate::failure::{Code, Failure, Outcome};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AddRequest {
    /// The new messages alone, in any format that ctxmem reads.
    #[schema(value_type = Value)]
    messages: Box<RawValue>,
    /// Which chat to read, of an export that holds several.
    chat: Option<ChatChoice>,
    /// It is started if there is none of this name. With no name, a new one is.
    conversation: Option<String>,
    /// Puts the conversation in this project.
    project: Option<String>,
    /// A name such as Europe/Lisbon, or an offset such as -08:00.
    timezone: Option<String>,
    /// For the memories that are learned.
    #[schema(value_type = Option<shapes::Metadata>)]
    metadata: Option<Metadata>,
    /// With false, they are never learned from, nor recalled in another conversation.
    learn: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RecallRequest {
    /// The user's message.
    query: String,
    /// The most tokens that the block may have.
    #[schema(default = 1500)]
    budget: Option<usize>,
    /// The conversation that the app has in its prompt already, which is not quoted.
    conversation: Option<String>,
    /// Keeps to this project's conversations. The default is the conversation's project.
    project: Option<String>,
    timezone: Option<String>,
    /// Gives only memories that have these fields, and no quotes.
    #[schema(value_type = Option<shapes::Metadata>)]
    metadata: Option<Metadata>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ContextRequest {
    conversation: String,
    /// A user message to end with, which is not stored.
    query: Option<String>,
    budget: Option<usize>,
    strategy: Option<String>,
    timezone: Option<String>,
    /// openai, which is the default, responses or anthropic.
    format: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StoredContext {
    /// What to send to the model.
    #[schema(value_type = Vec<Value>)]
    messages: Rendered,
    #[schema(value_type = shapes::Receipt)]
    receipt: Receipt,
}

fn place(options: Options, metadata: Option<Metadata>) -> Place {
    let mut place = Place::default().metadata(metadata.unwrap_or_default());
    if let Some(name) = options.conversation {
        place = place.conversation(name);
    }
    if let Some(name) = options.project {
        place = place.project(name);
    }
    if let Some(zone) = options.time_zone {
        place = place.time_zone(zone);
    }
    place
}

/// Store messages and learn from them, without an answer
#[utoipa::path(post, path = "/api/messages", request_body = AddRequest, responses((status = OK, description = "They are stored.", body = shapes::Added)))]
pub(super) async fn add_messages(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    UserMemory(memory): UserMemory,
    HeaderOptions(mut options): HeaderOptions,
    Body(new): Body<AddRequest>,
) -> Outcome<Json<Added>> {
    options.conversation = new.conversation.or(options.conversation);
    options.project = new.project.or(options.project);
    options.set_time_zone(new.timezone.as_deref())?;
    if let Some(name) = &options.conversation
        && let Ok(stored) = user.open(name).await
    {
        stored.info().await?.check_not_proxied()?;
    }
    let learns = new.learn != Some(false) && !options.no_learning;
    let place = place(options, new.metadata);
    let is_on = app.agent.learns();
    let add = async move || {
        let messages = messages_in(&new.messages, new.chat.as_ref())?;
        if learns && !is_on {
            return Ok(Json(memory.store_messages(&place, messages).await?));
        }
        let added = memory.add_messages(&place, messages, learns).await?;
        memory.learn_in_background();
        Ok(Json(added))
    };
    app.workers.fit(add).await
}

/// Get the memories, and the quotes from the user's conversations, that bear on a message
#[utoipa::path(post, path = "/api/recall", request_body = RecallRequest, responses((status = OK, description = "The block, and what it shows.", body = shapes::MemoryBlock)))]
pub(super) async fn recall(
    State(app): State<Arc<App>>,
    UserMemory(memory): UserMemory,
    HeaderOptions(mut options): HeaderOptions,
    Body(asked): Body<RecallRequest>,
) -> Outcome<Json<MemoryBlock>> {
    let settings = app.agent.settings().clone();
    let settings = settings.with_budget(asked.budget.unwrap_or(LongTermMemory::BLOCK_TOKENS));
    options.conversation = asked.conversation.or(options.conversation);
    options.project = asked.project.or(options.project);
    options.set_time_zone(asked.timezone.as_deref())?;
    let place = place(options, asked.metadata);
    let recall = async move || Ok(Json(memory.block(place, &asked.query, &settings).await?));
    app.workers.fit(recall).await
}

/// Get a stored conversation's context, fitted to a budget and with what memory recalls
#[utoipa::path(post, path = "/api/context", request_body = ContextRequest, responses((status = OK, description = "The context and its receipt.", body = StoredContext)))]
pub(super) async fn context(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    HeaderOptions(mut options): HeaderOptions,
    Body(asked): Body<ContextRequest>,
) -> Outcome<Json<StoredContext>> {
    options.budget = asked.budget.or(options.budget);
    options.set_strategy(asked.strategy.as_deref())?;
    options.set_time_zone(asked.timezone.as_deref())?;
    let dialect = match asked.format.map(|name| name.to_lowercase()).as_deref() {
        None | Some("openai") => Dialect::OpenAiChat,
        Some("responses") => Dialect::OpenAiResponses,
        Some("anthropic") => Dialect::Anthropic,
        Some(_) => return Err(Failure::invalid("format is openai, responses or anthropic")),
    };
    let agent = options.apply_to(&app.agent).with_tools(false);
    let shared = app.clone();
    let fit = async move || {
        let mut session = agent.resume(user.name(), &asked.conversation).await?;
        if session.conversation().is_private().await? {
            return Err(Code::Forbidden.because(PRIVATE));
        }
        let (sessions, admission) = (&shared.sessions, &shared.admission);
        sessions.swap_in(admission, &agent, &mut session).await?;
        let context = match &asked.query {
            Some(query) => session.context_for(query).await?,
            None => session.context().await?,
        };
        sessions.keep(&agent, session);
        Ok(Json(StoredContext {
            messages: Rendered::array(&context.messages, dialect),
            receipt: context.receipt,
        }))
    };
    app.workers.fit(fit).await
}
