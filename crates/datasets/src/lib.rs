#![doc = include_str!("../README.md")]

mod case;
mod dataset;
mod error;
mod event;
mod generate;
mod language;
mod probe;
mod read;
pub mod research;
mod write;

pub use case::{Case, Step};
pub use dataset::Dataset;
pub use error::Error;
pub use event::{Event, StoreTest, Verdict};
pub use generate::{DataPlan, Recipe, Script};
pub use language::Language;
pub use probe::Probe;
