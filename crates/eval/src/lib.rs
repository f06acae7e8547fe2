#![doc = include_str!("../README.md")]

mod any_case;
mod error;
#[cfg(feature = "harness")]
mod experiment;
#[cfg(feature = "harness")]
mod gateway;
#[cfg(feature = "harness")]
mod harness;
#[cfg(feature = "harness")]
mod outcome;
pub mod record;
#[cfg(feature = "harness")]
mod score;
#[cfg(feature = "harness")]
mod statistics;
#[cfg(feature = "harness")]
mod subject;

pub use ctxmem_datasets as data;
pub use error::Error;
#[cfg(feature = "harness")]
pub use experiment::{Arm, Experiment};
#[cfg(feature = "harness")]
pub use harness::{Estimate, Harness, Progress};
