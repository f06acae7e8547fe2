//! Reading the parts of a request, with errors in the API's shape.

use std::sync::Arc;

use axum::extract::{self, FromRequest, FromRequestParts, Request};
use ctxmem_engine::memory::LongTermMemory;
use ctxmem_message::{Format, ReadOptions, Transcript, decode_text};
use ctxmem_proxy::{Options, USER_HEADER};
use ctxmem_store::User;
use http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::access::Grant;
use crate::app::App;
use crate::bodies;
use crate::failure::{Code, Failure, Outcome};

/// The user whom the request acts for, once its key is known to allow that.
pub(super) struct ActingUser(pub User);

/// That user's long-term memory.
pub(super) struct UserMemory(pub LongTermMemory);

/// What the request's headers choose. The fields of its body win over them.
pub(super) struct HeaderOptions(pub Options);

/// A JSON body. Any content type will do, since other sites are kept out by their origin.
pub(super) struct Body<T>(pub T);

pub(super) struct Query<T>(pub T);

pub(super) struct Path<T>(pub T);

/// The user whom the request names, if any.
#[derive(Deserialize)]
pub(super) struct NamedUser {
    pub user: Option<String>,
}

impl<S: Send + Sync> FromRequestParts<S> for NamedUser {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Outcome<Self> {
        let Query(Self { user }) = Query::from_request_parts(parts, state).await?;
        match (Options::user_in(&parts.headers)?, user) {
            (Some(one), Some(other)) if one != other => Err(Failure::invalid(format_args!(
                "{USER_HEADER} and ?user= name different users"
            ))),
            (one, other) => Ok(Self {
                user: one.or(other),
            }),
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for HeaderOptions {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Outcome<Self> {
        Ok(Self(Options::from_headers(&parts.headers)?))
    }
}

impl FromRequestParts<Arc<App>> for ActingUser {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Outcome<Self> {
        let named = NamedUser::from_request_parts(parts, app).await?.user;
        let grant = parts.extensions.get::<Grant>();
        let grant = grant.ok_or_else(|| Code::Internal.because("the route checks no key"))?;
        Ok(Self(app.agent.store().user(&grant.user(named)?)?))
    }
}

impl FromRequestParts<Arc<App>> for UserMemory {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Outcome<Self> {
        let ActingUser(user) = ActingUser::from_request_parts(parts, app).await?;
        let memory = app.agent.memory_of(&user).map(Self);
        memory.ok_or_else(|| {
            Code::NotImplemented.because("this server runs without long-term memory")
        })
    }
}

impl<T: DeserializeOwned> FromRequest<Arc<App>> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &Arc<App>) -> Outcome<Self> {
        let (head, body) = request.into_parts();
        let (bytes, _) = bodies::whole(app, &head.headers, body).await?;
        let text = decode_text(&bytes).map_err(unreadable)?;
        serde_json::from_str(&text).map(Self).map_err(unreadable)
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Failure::invalid(format_args!("cannot read the body: {cause}"))
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Outcome<Self> {
        let query = extract::Query::try_from_uri(&parts.uri);
        Ok(Self(
            query
                .map_err(|cause| Failure::invalid(cause.body_text()))?
                .0,
        ))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Outcome<Self> {
        let path = extract::Path::from_request_parts(parts, state).await;
        Ok(Self(
            path.map_err(|cause| Failure::invalid(cause.body_text()))?.0,
        ))
    }
}

/// One chat of an export: its number from 1, or its id, its title or a part of that.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "`chat` is a number, an id or a title")]
pub(super) enum ChatChoice {
    Number(usize),
    Name(String),
}

/// A conversation in a body: JSON, or the text of a file as one string.
pub(super) fn transcript(json: &RawValue, chat: Option<&ChatChoice>) -> Outcome<Transcript> {
    transcript_as(json, chat, None)
}

/// The same in a given format.
pub(super) fn transcript_as(
    json: &RawValue,
    chat: Option<&ChatChoice>,
    format: Option<Format>,
) -> Outcome<Transcript> {
    let file = serde_json::from_str::<String>(json.get()).ok();
    let mut options = match chat {
        Some(ChatChoice::Number(number)) => ReadOptions::default().chat(number.to_string()),
        Some(ChatChoice::Name(name)) => ReadOptions::default().chat(name),
        None => ReadOptions::default(),
    };
    if let Some(format) = format {
        options = options.format(format);
    }
    let text = file.as_deref().unwrap_or(json.get());
    Ok(Transcript::parse_with(text.as_bytes(), &options)?)
}
