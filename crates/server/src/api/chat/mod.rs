//! A turn in a stored conversation.

mod repeats;
mod sessions;
mod turn;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;
use utoipa::ToSchema;

pub(crate) use self::sessions::Sessions;
use self::turn::{Progress, Turn};
use super::extract::{Acting, Body, Named};
use crate::app::App;
use crate::choices::{self, CONVERSATION, Choices};
use crate::events::{self, event};
use crate::failure::{Code, Failure, Outcome};

const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(15);
pub(super) const PRIVATE: &str =
    "this conversation is of a proxy client that named no user: it can be read, but not continued";

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ChatRequest {
    message: String,
    /// It is started if there is none of this name. With no name, a new one is.
    conversation: Option<String>,
    /// The client's own name for this message, which makes a retry safe.
    id: Option<String>,
    /// Answers with the events start, text, tool, and then done or error.
    stream: Option<bool>,
    budget: Option<usize>,
    strategy: Option<String>,
    /// Puts the conversation in this project, to which recall then keeps.
    project: Option<String>,
    /// A name such as Europe/Lisbon, or an offset such as -08:00.
    timezone: Option<String>,
}

/// Say something, and get the model's reply
#[utoipa::path(post, path = "/api/chat", request_body = ChatRequest, responses((status = OK, description = "The message and the reply are stored.", content((Turn = "application/json"), (String = "text/event-stream")))))]
pub(super) async fn chat(
    State(app): State<Arc<App>>,
    Acting(user): Acting,
    named: Named,
    headers: HeaderMap,
    Body(mut asked): Body<ChatRequest>,
) -> Outcome<Response> {
    if asked.message.trim().is_empty() {
        return Err(Failure::invalid("the message is empty"));
    }
    let choices =
        Choices::new(asked.budget, asked.strategy.as_deref())?.or(Choices::from_headers(&headers)?);
    asked.conversation = asked
        .conversation
        .or(choices::text(&headers, CONVERSATION)?);
    if let (None, Some(id)) = (&asked.conversation, &asked.id) {
        asked.conversation = repeats::conversation_for(id, &asked.message, named.user.is_some());
    }
    asked.project = asked.project.or(choices::text(&headers, choices::PROJECT)?);
    let agent = choices.agent(&app.agent);
    let agent = choices::remembering(agent, &headers, asked.timezone.take())?;
    let is_stream = asked.stream == Some(true);
    // The turn is cancelled when the receiver is dropped. What waits in between is one reply at most.
    let (sender, mut progress) = mpsc::unbounded_channel();
    let shared = app.clone();
    app.workers.spawn(async move {
        let (app, along) = (shared.clone(), sender.clone());
        let take = async move || turn::take(&app, &agent, &user, &asked, &along).await;
        _ = sender.send(Progress::Ended(
            shared.workers.turn(take).await.map(Box::new),
        ));
    });
    loop {
        match progress.recv().await {
            Some(Progress::Ended(ended)) if !is_stream || ended.is_err() => {
                return Ok(Json(ended?).into_response());
            }
            Some(first) if is_stream => return Ok(streamed(first, progress)),
            Some(_) => {}
            None => return Err(Code::Internal.because("the turn broke off")),
        }
    }
}

fn streamed(first: Progress, rest: mpsc::UnboundedReceiver<Progress>) -> Response {
    let rest = stream::unfold(rest, |mut rest| async move {
        match tokio::time::timeout(KEEP_ALIVE_EVERY, rest.recv()).await {
            Ok(progress) => Some((written(progress?), rest)),
            Err(_) => Some((events::KEEP_ALIVE.to_owned(), rest)),
        }
    });
    let all = stream::iter([written(first)])
        .chain(rest)
        .map(Ok::<_, Infallible>);
    // The second header keeps nginx from holding the events back.
    let headers = [
        (CONTENT_TYPE.as_str(), events::CONTENT_TYPE),
        ("x-accel-buffering", "no"),
    ];
    (headers, axum::body::Body::from_stream(all)).into_response()
}

fn written(progress: Progress) -> String {
    match progress {
        Progress::Started(name) => event(Some("start"), &json!({"conversation": name})),
        Progress::Text(text) => event(Some("text"), &json!({"text": text})),
        Progress::Tool(call) => event(Some("tool"), &call),
        Progress::Ended(Ok(turn)) => event(Some("done"), &turn),
        Progress::Ended(Err(failure)) => event(Some("error"), &failure.into_body()),
    }
}
