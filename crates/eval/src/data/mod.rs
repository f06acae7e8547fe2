//! Conversations with labelled questions: generated, or read from a file.

mod case;
mod event;
mod generate;
pub(crate) mod project;
mod read;
pub(crate) mod research;
mod series;
pub(crate) mod stories;
mod write;

pub use case::Dataset;
pub(crate) use case::{Case, Probe, Step};
pub(crate) use event::{Event, StoreTest};
pub use generate::Recipe;
