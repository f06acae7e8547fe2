//! `ctxmem._native.Fitter`.

use std::thread::ThreadId;

use ctxmem_sdk::{Error, ErrorKind};
use pyo3::prelude::*;
use tokio::sync::Mutex;

use crate::error::raised;
use crate::runtime::wait;
use crate::values::{self, Parts};

#[pyclass(frozen, module = "ctxmem._native")]
pub(crate) struct Fitter {
    inner: Mutex<ctxmem_sdk::Fitter>,
    /// The thread that has the lock. A summariser that called its own fitter would wait for ever.
    holder: Mutex<Option<ThreadId>>,
}

impl Fitter {
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl AsyncFnOnce(&mut ctxmem_sdk::Fitter) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        wait(py, async move || {
            let thread = Some(std::thread::current().id());
            if *self.holder.lock().await == thread {
                return Err(ErrorKind::Input.because("a summariser cannot call its own fitter"));
            }
            let mut fitter = self.inner.lock().await;
            *self.holder.lock().await = thread;
            let outcome = work(&mut fitter).await;
            *self.holder.lock().await = None;
            outcome
        })
    }
}

#[pymethods]
impl Fitter {
    #[new]
    fn new(py: Python<'_>, settings: &str, summariser: Option<Py<PyAny>>) -> PyResult<Self> {
        let summariser = summariser.map(values::summariser);
        let inner = py.detach(|| ctxmem_sdk::Fitter::new(settings, summariser));
        Ok(Self {
            inner: Mutex::new(inner.map_err(raised)?),
            holder: Mutex::default(),
        })
    }

    fn update(&self, py: Python<'_>, input: &[u8]) -> PyResult<()> {
        self.with(py, async |fitter| fitter.update(input))
    }

    fn extend(&self, py: Python<'_>, messages: &str) -> PyResult<()> {
        self.with(py, async |fitter| fitter.extend(messages))
    }

    fn count(&self, py: Python<'_>) -> PyResult<usize> {
        self.with(py, async |fitter| fitter.count())
    }

    fn set_state(&self, py: Python<'_>, state: &str) -> PyResult<()> {
        self.with(py, async |fitter| {
            fitter.set_state(state);
            Ok(())
        })
    }

    fn fit(&self, py: Python<'_>, query: Option<&str>) -> PyResult<Parts> {
        let fitted = self.with(py, async |fitter| fitter.fit(query).await);
        fitted.map(values::parts)
    }

    fn expand(&self, py: Python<'_>, handle: &str) -> PyResult<String> {
        self.with(py, async |fitter| fitter.expand(handle))
    }

    fn run_tool(&self, py: Python<'_>, name: &str, arguments: &str) -> PyResult<String> {
        self.with(py, async |fitter| fitter.run_tool(name, arguments).await)
    }
}
