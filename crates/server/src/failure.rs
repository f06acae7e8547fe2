//! The one shape of every error that the server itself answers with.

use std::error::Error as _;
use std::fmt::Display;

use axum::Json;
use axum::response::{IntoResponse, Response};
use ctxmem_message::ReadError;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Outcome<T> = Result<T, Failure>;

/// What went wrong, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    InvalidRequest,
    BudgetTooSmall,
    InvalidKey,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    Conflict,
    TooLarge,
    UnsupportedMediaType,
    UpgradeRequired,
    RateLimited,
    Internal,
    NotImplemented,
    Unavailable,
    UpstreamFailed,
    UpstreamTimeout,
    ProxyLoop,
}

impl Code {
    pub(crate) fn because(self, message: impl Display) -> Failure {
        Failure {
            code: self,
            message: message.to_string(),
            chats: None,
        }
    }

    /// As it stands in an error's JSON.
    pub(crate) fn name(self) -> String {
        let json = serde_json::json!(self);
        json.as_str().unwrap_or_default().to_owned()
    }

    pub(crate) fn status(self) -> StatusCode {
        match self {
            Self::InvalidRequest | Self::BudgetTooSmall => StatusCode::BAD_REQUEST,
            Self::InvalidKey => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
            Self::Conflict => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::UnsupportedMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Self::UpgradeRequired => StatusCode::UPGRADE_REQUIRED,
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::NotImplemented => StatusCode::NOT_IMPLEMENTED,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::UpstreamFailed => StatusCode::BAD_GATEWAY,
            Self::UpstreamTimeout => StatusCode::GATEWAY_TIMEOUT,
            Self::ProxyLoop => StatusCode::LOOP_DETECTED,
        }
    }

    /// The name that providers give this class of error.
    fn class(self) -> &'static str {
        match self {
            Self::InvalidKey => "authentication_error",
            Self::Forbidden => "permission_error",
            Self::NotFound => "not_found_error",
            Self::TooLarge => "request_too_large",
            Self::RateLimited => "rate_limit_error",
            _ if self.status().is_server_error() => "api_error",
            _ => "invalid_request_error",
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Failure {
    pub code: Code,
    message: String,
    chats: Option<Vec<ExportedChat>>,
}

/// One chat of an export that holds several.
#[derive(Clone, Debug, Serialize, ToSchema)]
struct ExportedChat {
    /// Its place in the export, from 1.
    number: usize,
    id: String,
    title: String,
    messages: usize,
}

/// An error, in a shape that both OpenAI's and Anthropic's SDKs read.
#[derive(Serialize, ToSchema)]
#[schema(as = Error)]
pub(crate) struct ErrorBody {
    /// Always `error`.
    r#type: &'static str,
    #[schema(inline)]
    error: Detail,
}

#[derive(Serialize, ToSchema)]
struct Detail {
    /// The class of error, as providers name it.
    r#type: &'static str,
    code: Code,
    /// The cause, for people.
    message: String,
    /// What `chat` can choose from, if that is the cause.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline)]
    chats: Option<Vec<ExportedChat>>,
}

impl Failure {
    pub(crate) fn invalid(message: impl Display) -> Self {
        Code::InvalidRequest.because(message)
    }

    pub(crate) fn into_body(self) -> ErrorBody {
        let Self {
            code,
            message,
            chats,
        } = self;
        if code == Code::Internal {
            tracing::error!("{message}");
        }
        ErrorBody {
            r#type: "error",
            error: Detail {
                r#type: code.class(),
                code,
                message,
                chats,
            },
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        // SDKs retry any status from 500 up, unless they are told that it is of no use.
        let is_final = matches!(self.code, Code::ProxyLoop | Code::NotImplemented);
        let advice = is_final.then_some([("x-should-retry", "false")]);
        (self.code.status(), advice, Json(self.into_body())).into_response()
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        let ReadError::ChatNotChosen { problem, chats } = error else {
            return Self::invalid(format_args!("cannot read the conversation: {error}"));
        };
        let chats = chats.into_iter().map(|chat| ExportedChat {
            number: chat.number,
            id: chat.id,
            title: chat.title,
            messages: chat.messages,
        });
        let advice = "give `chat` the number, id or title of one of those in `error.chats`";
        Self {
            chats: Some(chats.collect()),
            ..Self::invalid(format_args!("{problem}: {advice}"))
        }
    }
}

impl From<ctxmem_engine::Error> for Failure {
    fn from(error: ctxmem_engine::Error) -> Self {
        use ctxmem_engine::Error::*;
        match error {
            Context(error) => error.into(),
            Model(error) => error.into(),
            Store(error) => error.into(),
            MessageTooLarge { .. } => Code::BudgetTooSmall.because(error),
            NoSuchMessage { .. } => Code::NotFound.because(error),
            Busy(_) => Code::Conflict.because(error),
            Memory(_) | Input(_) | Brief(_) => Self::invalid(error),
            StillTooLong { .. } | Subtask(_) => Code::UpstreamFailed.because(error),
            _ => match error.source() {
                Some(cause) => Code::Internal.because(format_args!("{error}: {cause}")),
                None => Code::Internal.because(error),
            },
        }
    }
}

impl From<ctxmem_engine::memory::Error> for Failure {
    fn from(error: ctxmem_engine::memory::Error) -> Self {
        ctxmem_engine::Error::from(error).into()
    }
}

impl From<ctxmem_proxy::Error> for Failure {
    fn from(error: ctxmem_proxy::Error) -> Self {
        use ctxmem_proxy::Error::*;
        match error {
            Connection(error) => error.into(),
            Input(_) => Self::invalid(error),
            Loop => Code::ProxyLoop.because(error),
            WebSocket => Code::UpgradeRequired.because(error),
            _ => Code::UpstreamFailed.because(error),
        }
    }
}

impl From<ctxmem_context::Error> for Failure {
    fn from(error: ctxmem_context::Error) -> Self {
        use ctxmem_context::Error::*;
        match error {
            BudgetTooSmall { .. } | OverBudget { .. } => Code::BudgetTooSmall,
            NoSuchMessage { .. } => Code::NotFound,
            _ => Code::InvalidRequest,
        }
        .because(error)
    }
}

impl From<ctxmem_llm::Error> for Failure {
    fn from(error: ctxmem_llm::Error) -> Self {
        match error {
            ctxmem_llm::Error::Timeout(_) => Code::UpstreamTimeout,
            ctxmem_llm::Error::InvalidRequest(_) => Code::InvalidRequest,
            _ => Code::UpstreamFailed,
        }
        .because(error)
    }
}

impl From<ctxmem_store::Error> for Failure {
    fn from(error: ctxmem_store::Error) -> Self {
        use ctxmem_store::Error::*;
        match error {
            NoSuchUser(_)
            | NoSuchConversation(_)
            | NoSuchCheckpoint(_)
            | NoSuchMessage { .. }
            | NoSuchArtifact { .. }
            | NoSuchMemory(_)
            | NoSuchReceipt(_)
            | NoSuchRequest(_) => Code::NotFound,
            ConversationExists(_) | CheckpointExists(_) | Conflict { .. } | Proxied(_) => {
                Code::Conflict
            }
            TooLarge { .. } => Code::TooLarge,
            Invalid { .. } => Code::InvalidRequest,
            Busy | Unreachable { .. } | TakenOver => Code::Unavailable,
            _ => Code::Internal,
        }
        .because(error)
    }
}
