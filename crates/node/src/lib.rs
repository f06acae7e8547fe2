//! The native module of the Node package. It passes JSON text between `lib/` and `ctxmem-sdk`.

mod fitter;
mod memory;
mod values;

pub use fitter::{Fitter, lookup_tools};
pub use memory::Memory;
pub use values::Fitted;
