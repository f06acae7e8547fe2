//! Making one message smaller: a `[COMPRESSED]` marker, and what fits of the original under it.

mod arguments;
mod excerpt;
pub(crate) mod forms;
pub(crate) mod marker;
