//! Erasing messages and passages.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use ctxmem_engine::memory::{Forgotten, LongTermMemory, MemoryOptions};
use serde::Deserialize;
use utoipa::ToSchema;

use super::extract::{ActingUser, Body};
use super::shapes;
use crate::app::App;
use crate::failure::{Failure, Outcome};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Erasure {
    /// The messages to erase, such as m12.kqa, m3-5 or NAME/m12.kqa.
    handle: Option<String>,
    /// The conversation of a handle that names none.
    conversation: Option<String>,
    /// With a handle, only this passage is erased there. Alone, it is erased wherever it stands.
    text: Option<String>,
}

/// Erase messages, a passage in them, or a text wherever it stands
#[utoipa::path(post, path = "/api/erase", request_body = Erasure, responses((status = OK, description = "What was erased.", body = shapes::Forgotten)))]
pub(super) async fn erase(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    Body(asked): Body<Erasure>,
) -> Outcome<Json<Forgotten>> {
    // A server without long-term memory still has messages to erase.
    let memory = app.agent.memory_of(&user);
    let memory = memory.unwrap_or_else(|| LongTermMemory::new(user, MemoryOptions::default()));
    let erase = async move || {
        let (conversation, text) = (asked.conversation.as_deref(), asked.text.as_deref());
        let erased = match (&asked.handle, conversation, text) {
            (Some(handle), ..) => {
                let reference: ctxmem_engine::Reference = handle.parse()?;
                reference.erase(&memory, conversation, text).await?
            }
            (None, None, Some(text)) => memory.erase_text(text).await?,
            (None, ..) => {
                return Err(Failure::invalid(
                    "give a handle, or else only the text to erase from all conversations",
                ));
            }
        };
        Ok(Json(erased))
    };
    app.workers.fit(erase).await
}
