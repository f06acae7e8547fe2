//! The conversation as rows: taking messages in, reading them, and loading only some of them.

mod carried;
pub(crate) mod instructions;
mod intake;
pub(crate) mod log;
pub(crate) mod partial;
