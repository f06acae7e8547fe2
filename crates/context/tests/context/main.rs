//! The seven promises, seen through the public interface.

#![cfg(test)]

mod conversations;
mod cutting;
mod dialects;
mod facts;
mod memories;
mod promises;
mod prompt_cache;
mod recall;
mod refitting;
mod resuming;
mod state;
mod strategies;
mod summaries;
mod work;
