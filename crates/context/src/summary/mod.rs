//! Summaries: picked by code, or written by a model and checked by code.

mod candidates;
pub(crate) mod check;
pub(crate) mod extractive;
mod numbers;
pub(crate) mod request;
pub(crate) mod source;
