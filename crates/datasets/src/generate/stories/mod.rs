//! Seeded scripts that run over several conversations, users or weeks.

mod bank;
pub(crate) mod checkpoints;
pub(crate) mod decay;
pub(crate) mod isolation;
pub(crate) mod lifecycle;
pub(crate) mod memory;
mod outline;
pub(crate) mod recall;
#[cfg(test)]
mod tests;
mod writer;
