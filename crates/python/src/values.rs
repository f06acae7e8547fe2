//! What crosses to Python besides text.

use ctxmem_sdk::{Fitted, Summariser};
use pyo3::prelude::*;

/// The arguments of `ctxmem.Context`.
pub(crate) type Parts = (String, Option<String>, String, String, Vec<String>);

pub(crate) fn parts(fitted: Fitted) -> Parts {
    (
        fitted.messages,
        fitted.request,
        fitted.receipt,
        fitted.report,
        fitted.notes,
    )
}

/// The function runs on the thread of the call that needs it, outside the runtime, so that it may
/// itself call ctxmem.
pub(crate) fn summariser(function: Py<PyAny>) -> Summariser {
    Summariser::new(move |prompt| {
        let reply = tokio::task::block_in_place(|| {
            Python::attach(|py| {
                let reply = function.call1(py, (prompt,));
                let text = reply.and_then(|reply| reply.extract::<String>(py));
                text.map_err(|cause| cause.to_string())
            })
        });
        std::future::ready(reply)
    })
}
