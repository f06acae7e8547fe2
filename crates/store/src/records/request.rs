//! The rows of the request log.

use ctxmem_budget::BilledTokens;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// Where a request came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestSource {
    /// The proxy.
    Proxy,
    /// The API's chat.
    Chat,
}

/// How a request ended.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestOutcome {
    /// It has not ended yet.
    #[default]
    Running,
    /// The model's reply came whole.
    Answered,
    /// The provider gave an error, could not be reached, or broke off.
    Failed,
    /// ctxmem did not send it.
    Refused,
    /// The client hung up.
    Cancelled,
    /// It is older than the log, or its server stopped before it ended.
    Unknown,
}

/// What a request was billed for, and what it would have been.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestUsage {
    /// Each call as the provider reported it. All but the last are lookup rounds.
    pub calls: Vec<BilledTokens>,
    /// The client's own request forwarded uncut, with the cache that it would have had.
    pub baseline: BilledTokens,
}

/// One request to a model. Its JSON is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedRequest {
    /// Its id, which its receipt has too.
    pub id: String,
    /// When it came in.
    pub created: Timestamp,
    /// Where it came in, unless it is older than the log.
    pub source: Option<RequestSource>,
    /// How it ended.
    pub outcome: RequestOutcome,
    /// The HTTP status that its client got.
    pub status: Option<u32>,
    /// The code of its error, such as `budget_too_small`.
    pub code: Option<String>,
    /// The tag that groups the requests of one run of a client.
    pub run: Option<String>,
    /// The project that it named.
    pub project: Option<String>,
    /// The model that it named.
    pub model: Option<String>,
    /// The name of its conversation, while that exists.
    pub conversation: Option<String>,
    /// The opening of the newest user message. It goes with the conversation, and at any forgetting.
    pub question: Option<String>,
    /// The message of its error, kept for as long as the question.
    pub error: Option<String>,
    /// The budget that it was fitted to.
    pub budget: Option<usize>,
    /// The size of what was sent, as ctxmem counts.
    pub tokens: Option<usize>,
    /// The size that it had uncut, likewise.
    pub original_tokens: Option<usize>,
    /// Only a proxied request has it, and only if the provider reported any.
    pub usage: Option<RequestUsage>,
}

/// The conversation that a request's texts come from.
#[derive(Clone, Copy, Debug)]
pub struct RequestOrigin {
    /// Its [id](crate::Conversation::id).
    pub conversation: u64,
    /// Its revision when they were read. If that has changed they are not stored, so that a slow
    /// request cannot bring forgotten words back.
    pub revision: u64,
}

/// Which requests to read. A request has to match every field that is given.
#[derive(Clone, Debug, Default)]
pub struct RequestFilter {
    /// Came in here.
    pub source: Option<RequestSource>,
    /// Ended so.
    pub outcome: Option<RequestOutcome>,
    /// Has this tag.
    pub run: Option<String>,
    /// Named this project.
    pub project: Option<String>,
    /// Belongs to the conversation of this name.
    pub conversation: Option<String>,
    /// Came in at this time or later.
    pub since: Option<Timestamp>,
    /// Holds this plain text in its question, conversation, project, model or error.
    pub text: Option<String>,
}
