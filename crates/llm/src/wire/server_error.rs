//! Reading the errors that servers send, in each of their shapes.

use std::time::SystemTime;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::overflow;
use super::retry::{self, Failure};
use crate::Error;

const RETRYABLE_KINDS: [&str; 5] = [
    "server_error",
    "api_error",
    "overloaded",
    "rate_limit",
    "timeout",
];

/// What a response with a status other than 2xx says, such as [`Error::ContextTooLong`]. Unlike
/// this crate's other errors it may repeat a key, since the key is not known here.
pub fn response_error(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Error {
    from_response(status, headers, body).error
}

/// The failure that a response with a status other than 2xx stands for.
pub(crate) fn from_response(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Failure {
    let text = String::from_utf8_lossy(body);
    let json = serde_json::from_str(&text).unwrap_or_else(|_| Value::from(text.trim()));
    let details = details(&json);
    let message = match message(details) {
        _ if status.is_redirection() => "a redirect that is not followed, since only 307 and 308 \
            within one origin are: set the base URL to the final address"
            .to_owned(),
        message if message.is_empty() => status.canonical_reason().unwrap_or("no message").into(),
        message => message,
    };
    let status = status.as_u16();
    if let Some(error) = overflow::recognise(details, &message) {
        return error.into();
    }
    Failure {
        is_retryable: status != 402
            && !is_out_of_credit(details)
            && retry::is_retryable_status(status, headers),
        error: Error::Api {
            status: Some(status),
            code: code(details),
            message,
            retry_after: retry::retry_after(headers, SystemTime::now()),
        },
    }
}

/// Whether the JSON of a 2xx response, or of one of its events, is an error all the same.
pub(crate) fn is_error(json: &Value) -> bool {
    let json = json.get(0).unwrap_or(json);
    json["error"]
        .as_object()
        .is_some_and(|error| !error.is_empty())
        || json["error"]
            .as_str()
            .is_some_and(|error| !error.is_empty())
        || json["object"] == "error"
        || json["type"] == "error"
}

/// The failure that an error inside a 2xx response stands for.
pub(crate) fn from_payload(json: &Value) -> Failure {
    let details = details(json);
    let message = message(details);
    if let Some(error) = overflow::recognise(details, &message) {
        return error.into();
    }
    let code = code(details);
    let has_retryable_status = code
        .as_deref()
        .and_then(|code| code.parse().ok())
        .is_some_and(|status| {
            status < 600 && retry::is_retryable_status(status, &HeaderMap::new())
        });
    let has_retryable_kind = ["code", "type"]
        .iter()
        .filter_map(|key| details[key].as_str())
        .any(|kind| RETRYABLE_KINDS.iter().any(|known| kind.contains(known)));
    Failure {
        is_retryable: (has_retryable_status || has_retryable_kind) && !is_out_of_credit(details),
        error: Error::Api {
            status: None,
            code,
            message,
            retry_after: None,
        },
    }
}

/// The error proper, which is under `error`, at the top level, in a list of one, or in the
/// `response` of a failed Responses stream.
fn details(json: &Value) -> &Value {
    let json = json.get(0).unwrap_or(json);
    json.get("error")
        .or_else(|| json.pointer("/response/error"))
        .filter(|error| error.is_object())
        .unwrap_or(json)
}

fn message(details: &Value) -> String {
    let text = [
        &details["message"],
        &details["error"],
        &details["detail"],
        details,
    ]
    .into_iter()
    .find_map(Value::as_str);
    text.map_or_else(|| details.to_string(), str::to_owned)
}

fn code(details: &Value) -> Option<String> {
    match &details["code"] {
        Value::String(code) => Some(code.clone()),
        Value::Number(code) => Some(code.to_string()),
        _ => details["type"].as_str().map(str::to_owned),
    }
}

fn is_out_of_credit(details: &Value) -> bool {
    details["code"] == "insufficient_quota" || details["type"] == "insufficient_quota"
}
