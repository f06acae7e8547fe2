//! Measures ways of managing context at the same budget: what each remembers, and what it costs.
//!
//! An [`Experiment`] is a definition of data, arms and metrics. A [`Harness`] plays it through
//! ctxmem's own code, and returns a [`Run`](record::Run) with figures and failed samples.
//!
//! ```
//! use ctxmem_context::strategy::{Managed, Truncate};
//! use ctxmem_eval::{Arm, Experiment, Harness};
//! use ctxmem_llm::Client;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), ctxmem_eval::Error> {
//! let experiment = Experiment::built_in("main")?
//!     .with_turns(40)
//!     .with_budgets([1_000])
//!     .with_arms([Arm::new(Truncate), Arm::new(Managed)]);
//! let run = Harness::new(Client::offline()).run(&experiment).await?;
//!
//! let reached = |arm| run.row(arm, 1_000).map(|row| row.figures["fact"].mean);
//! assert!(reached("managed") > reached("truncate"));
//! # Ok(())
//! # }
//! ```

pub mod data;
mod error;
mod experiment;
mod gateway;
mod harness;
pub mod record;
mod score;
mod statistics;
mod subject;

pub use error::Error;
pub use experiment::{Arm, Experiment};
pub use harness::{Estimate, Harness, Progress};
