#![doc = include_str!("../README.md")]

mod arguments;
mod error;
mod fitted;
mod fitter;
mod history;
mod json;
mod memory;
mod summariser;

pub use error::{Error, ErrorKind};
pub use fitted::Fitted;
pub use fitter::{Fitter, lookup_tools};
pub use memory::Memory;
pub use summariser::Summariser;
