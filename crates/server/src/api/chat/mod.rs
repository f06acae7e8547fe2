//! A turn in a stored conversation.

mod log;
mod repeats;
mod sessions;
mod turn;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use ctxmem_proxy::sse::{self, event};
use futures_util::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use serde_json::json;
use tokio::sync::mpsc;

pub(crate) use self::sessions::Sessions;
pub(super) use self::turn::PRIVATE;
use self::turn::{ChatReply, ChatRequest, Progress};
use super::extract::{ActingUser, Body, HeaderOptions, NamedUser};
use crate::app::App;
use crate::failure::{Code, Failure, Outcome};

const KEEP_ALIVE_EVERY: Duration = Duration::from_secs(15);
/// Say something, and get the model's reply
#[utoipa::path(post, path = "/api/chat", request_body = ChatRequest, responses((status = OK, description = "The message and the reply are stored.", content((ChatReply = "application/json"), (String = "text/event-stream")))))]
pub(super) async fn chat(
    State(app): State<Arc<App>>,
    ActingUser(user): ActingUser,
    named: NamedUser,
    HeaderOptions(mut options): HeaderOptions,
    Body(mut asked): Body<ChatRequest>,
) -> Outcome<Response> {
    if asked.message.trim().is_empty() {
        return Err(Failure::invalid("the message is empty"));
    }
    options.budget = asked.budget.or(options.budget);
    options.set_strategy(asked.strategy.as_deref())?;
    options.set_time_zone(asked.timezone.as_deref())?;
    let agent = options.apply_to(&app.agent);
    asked.project = asked.project.or(options.project);
    asked.conversation = asked.conversation.or(options.conversation);
    if let (None, Some(id)) = (&asked.conversation, &asked.id) {
        asked.conversation = repeats::conversation_for(id, &asked.message, named.user.is_some());
    }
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
            Err(_) => Some((sse::KEEP_ALIVE.to_owned(), rest)),
        }
    });
    let all = stream::iter([written(first)])
        .chain(rest)
        .map(Ok::<_, Infallible>);
    // The second header keeps nginx from holding the events back.
    let headers = [
        (CONTENT_TYPE.as_str(), sse::CONTENT_TYPE),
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
