//! Waiting for a call with the GIL released.

use std::sync::{Mutex, PoisonError};

use ctxmem_sdk::Error;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::error::raised;

/// The runtime, and the process that made it: its thread does not outlive a fork.
static RUNTIME: Mutex<Option<(&Runtime, u32)>> = Mutex::new(None);

/// Runs `work` on this thread. The runtime's own thread only serves sockets, timers and background tasks.
pub(crate) fn wait<T: Send>(
    py: Python<'_>,
    work: impl AsyncFnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let runtime = runtime()?;
    py.detach(|| runtime.block_on(work())).map_err(raised)
}

fn runtime() -> std::io::Result<&'static Runtime> {
    let mut current = RUNTIME.lock().unwrap_or_else(PoisonError::into_inner);
    match *current {
        Some((runtime, process)) if process == std::process::id() => Ok(runtime),
        _ => {
            let runtime = Builder::new_multi_thread()
                .worker_threads(1)
                .enable_all()
                .build()?;
            let runtime = &*Box::leak(Box::new(runtime));
            *current = Some((runtime, std::process::id()));
            Ok(runtime)
        }
    }
}
