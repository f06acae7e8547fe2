//! Errors as the exceptions of `ctxmem.errors`.

use ctxmem_sdk::{Error, ErrorKind};
use pyo3::prelude::*;

pub(crate) fn raised(Error { kind, message, .. }: Error) -> PyErr {
    let exception = Python::attach(|py| -> PyResult<PyErr> {
        let errors = py.import("ctxmem.errors")?;
        let class = match kind {
            ErrorKind::Budget { budget, needed } => {
                let made = errors.call_method1("BudgetError", (message, budget, needed));
                return made.map(PyErr::from_value);
            }
            ErrorKind::Input => "InputError",
            ErrorKind::Setting => "SettingError",
            ErrorKind::NotFound => "NotFoundError",
            ErrorKind::Store => "StoreError",
            ErrorKind::Model => "ModelError",
        };
        errors
            .call_method1(class, (message,))
            .map(PyErr::from_value)
    });
    exception.unwrap_or_else(|failure| failure)
}
