//! Results, errors and functions as they cross into and out of JavaScript.

use std::sync::Arc;

use ctxmem_sdk::{ErrorKind, Summariser};
use napi::Status;
use napi::bindgen_prelude::Promise;
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;
use serde_json::json;

/// `async (prompt) => reply`. It is weak, so that it does not keep the process alive.
pub(crate) type Callback = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;

pub(crate) fn summariser(callback: Callback) -> Summariser {
    let callback = Arc::new(callback);
    Summariser::new(move |prompt| {
        let callback = Arc::clone(&callback);
        async move {
            let reply = async { callback.call_async_catch(prompt).await?.await };
            reply.await.map_err(|error| error.reason.clone())
        }
    })
}

/// An error whose message is JSON, from which `lib/errors.js` makes one of the right class.
pub(crate) fn thrown(error: ctxmem_sdk::Error) -> napi::Error {
    let mut fields = json!({"kind": error.kind.to_string(), "message": error.message});
    if let ErrorKind::Budget { budget, needed } = error.kind {
        fields["budget"] = budget.into();
        fields["needed"] = needed.into();
    }
    napi::Error::from_reason(fields.to_string())
}

/// [`ctxmem_sdk::Fitted`] as an object.
#[napi(object)]
pub struct Fitted {
    /// A JSON array.
    pub messages: String,
    /// A JSON object, if the input was a request.
    pub request: Option<String>,
    /// A JSON object.
    pub receipt: String,
    /// The receipt as text.
    pub report: String,
    /// What was repaired, and what the sender has to do.
    pub notes: Vec<String>,
}

impl From<ctxmem_sdk::Fitted> for Fitted {
    fn from(fitted: ctxmem_sdk::Fitted) -> Self {
        Self {
            messages: fitted.messages,
            request: fitted.request,
            receipt: fitted.receipt,
            report: fitted.report,
            notes: fitted.notes,
        }
    }
}
