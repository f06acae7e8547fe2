//! The native module of the Python package: `ctxmem-sdk` with the GIL released.

mod error;
mod fitter;
mod memory;
mod runtime;
mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::error::raised;

/// Runs the `ctxmem` command, which `program` starts.
#[pyfunction]
fn run_command(py: Python<'_>, program: PathBuf, arguments: Vec<OsString>) -> u8 {
    ctxmem::set_program(program);
    let all = std::iter::once("ctxmem".into()).chain(arguments).collect();
    py.detach(|| ctxmem::run(all))
}

#[pyfunction]
fn lookup_tools(format: &str) -> PyResult<String> {
    ctxmem_sdk::lookup_tools(format).map_err(raised)
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<fitter::Fitter>()?;
    module.add_class::<memory::Memory>()?;
    module.add_function(wrap_pyfunction!(lookup_tools, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
