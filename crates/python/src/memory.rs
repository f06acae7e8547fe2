//! `ctxmem._native.Memory`.

use pyo3::prelude::*;

use crate::error::raised;
use crate::runtime::wait;
use crate::values::{self, Parts};

#[pyclass(frozen, module = "ctxmem._native")]
pub(crate) struct Memory(ctxmem_sdk::Memory);

#[pymethods]
impl Memory {
    #[new]
    fn new(py: Python<'_>, settings: &str, summariser: Option<Py<PyAny>>) -> PyResult<Self> {
        let summariser = summariser.map(values::summariser);
        let inner = py.detach(|| ctxmem_sdk::Memory::new(settings, summariser));
        inner.map(Self).map_err(raised)
    }

    fn call(&self, py: Python<'_>, method: &str, arguments: &str) -> PyResult<String> {
        wait(py, async || self.0.call(method, arguments).await)
    }

    fn context(&self, py: Python<'_>, arguments: &str) -> PyResult<Parts> {
        wait(py, async || self.0.context(arguments).await).map(values::parts)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
