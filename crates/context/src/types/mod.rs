//! The values that all other layers pass to each other. None of them knows a history.

pub(crate) mod draft;
pub(crate) mod error;
pub(crate) mod expand;
pub(crate) mod fact_kind;
pub(crate) mod frame;
pub(crate) mod handle;
pub(crate) mod options;
pub(crate) mod past;
pub(crate) mod past_passages;
mod report;
pub(crate) mod row;
pub(crate) mod shelf_life;
pub(crate) mod summary;
pub(crate) mod wording;

pub mod receipt;
