//! The working state, which needs nothing of a fit.

mod markdown;
pub(crate) mod part;
pub(crate) mod working_state;
