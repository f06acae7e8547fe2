//! The seven promises, seen through the public interface.

#![cfg(test)]

mod conversations;
mod cutting;
mod dialects;
mod facts;
mod promises;
mod recall;
mod refitting;
mod strategies;
mod summaries;
