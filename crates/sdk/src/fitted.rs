//! A context as JSON text.

use ctxmem_context::Receipt;
use ctxmem_message::Rendered;
use serde_json::{Value, json};

use crate::{Error, json};

/// What to send, and the account of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fitted {
    /// A JSON array, in the dialect of the input.
    pub messages: String,
    /// If the input was a whole request, that request with these messages.
    pub request: Option<String>,
    /// A JSON object.
    pub receipt: String,
    /// The receipt as a few lines of text.
    pub report: String,
    /// What the reader skipped or repaired, and what the sender has to do.
    pub notes: Vec<String>,
}

impl Fitted {
    pub(crate) fn new(
        rendered: &Rendered,
        is_request: bool,
        receipt: &Receipt,
        notes: Vec<String>,
    ) -> Result<Self, Error> {
        let (mut messages, mut request) = (rendered.to_line(), None);
        if is_request {
            let body = rendered.clone().into_value();
            let list = match body.get("messages").or(body.get("input")) {
                Some(Value::String(text)) => &json!([{"role": "user", "content": text}]),
                Some(list) => list,
                None => &json!([]),
            };
            request = Some(std::mem::replace(&mut messages, list.to_string()));
        }
        Ok(Self {
            messages,
            request,
            receipt: json::write(receipt)?,
            report: receipt.to_string(),
            notes,
        })
    }
}
